#include <random>

#include "support/files.hpp"
#include "workload_text.hpp"

namespace kernsel::test {
namespace {

TEST(Workload, ReadsTunableOpFiles) {
  EXPECT_EQ(workload_in("Validator,PT_VERSION,2.9.1\n"
                        "GemmTunableOp_Half_TN,tn_200_100_20,Gemm_Hipblaslt_TN_7,inf\n"
                        "gemmtunableop_half_tn;TN_200_100_20_LD_20_20_200;Default;0,5\n"
                        "GemmAndBiasTunableOp_tf32_NT,nt_90_10_20_ld_96_10_90,Gemm_Rocblas_-4,0.1\n"
                        "GemmStridedBatchedTunableOp_BFloat16_NN,nn_8_8_8_B_3_ld_8_8_8\n"
                        "ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2_Half_TN,"
                        "tn_2_2_2_ld_2_2_2_rw_1_bias_BFloat16\n"),
            "2 x TN 200x100x20 f16\n"
            "1 x NT 90x10x20 f32 bias_type=f32 xf32=1 lda=96\n"
            "1 x NN 8x8x8 batch=3 bf16\n"
            "1 x TN 2x2x2 f8_fnuz*bf8>f16 bias_type=bf16 scale_ab=vector\n");
}

TEST(Workload, FindsBenchCommandsAmongOtherOutput) {
  EXPECT_EQ(problems_in(
                "step 1, \"loss 0.3\n- a list\n  that goes on\nnow running hipblaslt-bench twice\n"
                "[rank0]: hipblaslt-bench -m 64 -n 32 -k 16  --alpha -1.0 --transA T --bias_vector "
                "--a_type bf16_r --b_type bf16_r --c_type bf16_r --d_type bf16_r --bias_type f32_r "
                "--new 1\n"
                "hipblaslt-bench -m 9 -n 9 -k 9 -r f32_r --bias_type non-supported type --scaleA 2 "
                "--compute_type xf32_r\n"
                "./rocblas-bench -f gemv -r f32_r -m 5 -n 5\n"
                "#./rocblas-bench -f gemm -m 5 -n 5 -k 5\n"
                "./rocblas-bench -f gemm_ex -r h --transposeB T -m 4 -n 4 -k 4 --batch 2 "
                "--compute_type s\n"
                "./rocblas-bench -f gemm -r h -m 3 -n 3 -k 3 -i 50\n"
                "hipblaslt-bench -m 2 -n 2 -k 2 -m 1 -n 1 -k 1 --grouped_gemm\n"),
            "1 x TN 64x32x16 bf16 bias_type=f32\n"
            "1 x NN 9x9x9 f32 scale_ab=vector xf32=1\n"
            "1 x NT 4x4x4 batch=2 f16\n"
            "1 x NN 3x3x3 f16 compute_type=f16 c_is_d=1\n"
            "1 x NN 2x2x2 f16 grouped=1\n"
            "1 x NN 1x1x1 f16 grouped=1\n");
}

TEST(Workload, ReadsBenchFlagsInAnyOrderAndNoticesLinesRunTogether) {
  EXPECT_EQ(workload_in("hipblaslt-bench -m 3 -n 2 -k 1 --alpha 1 --transA T\n"
                        "hipblaslt-bench --transA T --alpha 1 -k 1 -n 2 -m 3\n"
                        "hipblaslt-bench -m 2 -n 2 -k 1 --alpha 1 --transA T\n"
                        "hipblaslt-bench -m 1 -n 2 -k 1 # --alpha 1 --transA T\n"
                        "hipblaslt-bench -m 9 --alpha 1 hipblaslt-bench -m 8 -n 8 -k 8\n"),
            "2 x TN 3x2x1 f16\n1 x TN 2x2x1 f16\n1 x NN 1x2x1 f16\n"
            "w, line 1: a matrix with no type is f16, as in hipblaslt-bench\n"
            "w, line 5: the line has -m twice, as if two calls were run together; left out\n");
}

TEST(Workload, AddsUpTheCallsOfProfilesInAnyYamlStyle) {
  EXPECT_EQ(problems_in(
                "- {function: matmul, M: 8, N: 8, K: 8, a_type: f16_r, bias_type: f32_r, "
                "bias_vector: false, compute_type: c_f32_r, beta: 0, call_count: 3}\n"
                "- {function: matmul, M: 8, N: 8, K: 8,\n  a_type: f16_r, call_count: 4}\n"
                "- rocblas_function: rocblas_dgemm_strided_batched\n  transA: 'T'\n  M: 2\n  N: 2\n"
                "  K: 2\n  extra: [1, {M: 9}]\n  batch_count: 5\n"
                "- { rocblas_function: \"rocblas_saxpy\", N: 5, call_count: 1 }\n"),
            "7 x NN 8x8x8 f16\n1 x TN 2x2x2 batch=5 f64 c_is_d=1\n");
}

TEST(Workload, FollowsTheChangingHeadersOfAnOverrideFile) {
  std::vector<std::int64_t> indices;
  const WorkloadFacts facts = must(detail::for_each_workload_row(
      TextSource::memory("Git Version: abc\n"
                         "    transA,m,n,k,soulution_index\n    T,1,2,3,40\n"
                         "    transA,us,m,n,k,solution_index\n    N,2.5e+01,4,5,6,41\n"
                         "    transA,us,m,n,k,solution_index,CUs\n    N,1,7,8,9,42,304\n"),
      {}, {[&](const detail::WorkloadRow& row) {
        indices.push_back(*row.winner.index + row.request.problem.m);
      }}));
  EXPECT_EQ(indices, (std::vector<std::int64_t>{41, 45, 49}));
  EXPECT_EQ(facts.git_version, "abc");
}

TEST(Workload, ReadsTransformerEnginesCache) {
  EXPECT_EQ(workload_in("dev_cap,m,n,k,trans_a,type_a,type_b,type_d,bias_type,aux_type,epi\n"
                        "905,9,9,9,T,float8e4m3,float8e5m2,bfloat16,float32,-,-\n"
                        "904,8,8,8,T,float8e4m3,float8e4m3,float16,float32,-,bgradb\n"),
            "1 x TN 9x9x9 f8*bf8>bf16 scale_ab=scalar\n"
            "1 x TN 8x8x8 f8_fnuz>f16 bias_type=f32 bias_source=B scale_ab=scalar gradient=1\n");
}

TEST(Workload, AsksForTheLayoutOnlyWhereNoColumnSettlesIt) {
  EXPECT_THAT(workload_in("M,N,K\n1,2,3\n"), mentions("--layout row-major", "--layout blas"));
  EXPECT_EQ(workload_in("B,M,N,K\n4, 1, 2, 3\n", Layout::row_major), "1 x TN 2x1x3 batch=4 f32\n");
  EXPECT_EQ(workload_in("M,N,K\n1,2,3\n", Layout::blas), "1 x NN 1x2x3 f32\n");
  EXPECT_EQ(workload_in("M,N,K,solidx\n1,2,3,9\n", Layout::blas), "1 x TN 1x2x3 f32\n");
  EXPECT_EQ(workload_in("cu_num,M,N,K,q_dtype_w,Split K\n80,1,2,3,torch.int8,3\n", Layout::blas),
            "1 x TN 2x1x3 i8>bf16\n");
  EXPECT_EQ(workload_in("M,N,K,bias,dtype,outdtype,scaleAB\n"
                        "1,2,3,True,torch.bfloat16,torch.float32,False\n"),
            "1 x TN 2x1x3 bf16>f32 bias_type=f32\n");
}

TEST(Workload, ReportsAnImpossibleRowAndGoesOn) {
  EXPECT_EQ(workload_in("m,n,k,lda\n8,8,8,4\n8,-1,8,8\n8,8\n0,8,8,8\n2,2,2,2\n8,8,1,1\n"),
            "1 x NN 8x8x1 f32 lda=1\n1 x NN 2x2x2 f32\n"
            "w, line 2: lda is 4, below the matrix's 8 rows; left out\n"
            "w, line 3, column 'n': -1 is negative; left out\n"
            "w, line 4: the row has 2 cells, but the header has 4; left out\n"
            "w, line 5: m is 0, so there is nothing to compute; left out\n"
            "w, line 7: lda is 1, below the matrix's 8 rows, which BLAS forbids; kept, as the "
            "matrix has only one column\n");
  EXPECT_THAT(workload_in("hipblaslt-bench -m 1 -n 1 -k 1\nhipblaslt-bench -m 1 -n\n"
                          "- {function: matmul, M: [\nGemmTunableOp_Half_TN,tn_1_2\n"),
              mentions("1 x NN", "line 2: n has no value", "line 3: the YAML", "line 4"));
  EXPECT_THAT(workload_in("hipblaslt-bench -m 1\n"), mentions("line 1", "no row is usable"));
  EXPECT_THAT(workload_in("hello\n"), mentions("holds no problems"));
}

TEST(Workload, WarnsOfAColumnThatIsNearlyAKnownOne) {
  EXPECT_THAT(workload_in("m,n,k,lda,bach\n1,1,1,1,8\n"), mentions("'bach'", "mean 'batch'"));
}

TEST(Workload, CountsEveryLineOfALongLog) {
  std::string log;
  for (int i = 0; i < 3000; ++i) log += fmt::format("hipblaslt-bench -m {} -n 1 -k 1\n", i % 3 + 1);
  EXPECT_EQ(problems_in(log), "1000 x NN 3x1x1 f16\n1000 x NN 2x1x1 f16\n1000 x NN 1x1x1 f16\n");
}

TEST(Workload, SurvivesItsOwnCsvWithEveryField) {
  std::mt19937 random(2);
  const Schema schema = schema_of<GemmProblem>();
  Workload<GemmProblem> workload;
  for (std::int64_t i = 1; i <= 200; ++i) {
    AnyProblem any;
    for (const Field& field : schema.fields) {
      const std::size_t count = field.labels.empty() ? 2 : field.labels.size();
      std::string text = field.text(static_cast<std::int64_t>(random() % count));
      if (text == "xf32" || text == "swish") text = "none";  // Synonyms are read as one.
      any.values.push_back(field.role == Role::kind ? *field.parse(text) : i);
    }
    GemmProblem gemm = from_any<GemmProblem>(any);
    if (gemm.a_type == DataType::none) gemm.a_type = DataType::f16;
    if (gemm.activation == Activation::gelu || gemm.activation == Activation::relu)
      gemm.gradient = false;
    Limits limits;
    limits.workspace = i % 2 == 0 ? Limits::unlimited : random();
    workload.entries.push_back({{gemm.completed(), limits}, random()});
  }
  const std::string csv = detail::workload_csv(workload);
  const auto rows = must(read_gemm_list(TextSource::memory(csv)));
  ASSERT_EQ(rows.size(), workload.entries.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& entry = workload.entries[i];
    ASSERT_EQ(schema.text(to_any(rows[i].request.problem)),
              schema.text(to_any(entry.request.problem)));
    ASSERT_EQ(rows[i].request.limits.workspace, entry.request.limits.workspace);
    ASSERT_EQ(rows[i].calls, entry.calls);
  }
}

TEST(Workload, GivesTheTunerItsProblemsInOneCall) {
  const TemporaryFolder folder;
  const std::string path = folder.write("untuned.csv",
                                        "GemmTunableOp_Half_TN,tn_2_2_2\n"
                                        "GemmTunableOp_Half_TN,tn_64_8_8\n");
  const auto read = [&]() -> Result<std::vector<GemmProblem>> {
    KERNSEL_ASSIGN(std::vector<GemmProblem> problems, kernsel::read_problems(path));
    return problems;
  };
  EXPECT_EQ(must(read()).at(0).m, 64);
}

TEST(Workload, GivesThePublishedCountOfEachRealFile) {
  const std::string folder = shared_path("data/workloads/");
  SKIP_WITHOUT(folder);
  // The rows of its table: | `file` | rows | problems | ...
  const std::string readme = contents_of(folder + "README.md");
  int files = 0;
  for (const std::string_view line : detail::split(readme, '\n')) {
    const auto cells = detail::split(line, '|');
    if (cells.size() != 8 || !detail::starts_with(line, "| `")) continue;
    const std::string name(detail::split(cells[1], '`')[1]);
    const Layout layout = detail::starts_with(name, "aiter") ? Layout::row_major : Layout::blas;
    const auto workload = must(read_workload({folder + name}, {layout}));
    EXPECT_EQ(std::to_string(workload.entries.size()), detail::trimmed(cells[3])) << name;
    EXPECT_EQ(std::to_string(must(read_gemm_list(folder + name)).size()), detail::trimmed(cells[2]))
        << name;
    ++files;
  }
  EXPECT_GE(files, 20);
}

}  // namespace
}  // namespace kernsel::test
