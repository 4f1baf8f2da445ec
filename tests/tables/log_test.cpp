#include "workload_text.hpp"

namespace kernsel::test {
namespace {

constexpr std::string_view whole_command =
    "hipblaslt-bench --api_method c -m 3584 -n 48 -k 1792 --lda 1800 --ldb 1792 --ldc 3584 --ldd "
    "3584 "
    "--transA T --transB N --a_type bf16_r --b_type bf16_r --c_type f32_r --d_type f32_r "
    "--bias_vector "
    "--alpha -1.0 --compute_type f32_r --activation_type relu";
constexpr const char* its_problem =
    "1 x TN 3584x48x1792 bf16>f32 bias_type=f32 activation=relu lda=1800\n";

TEST(Log, JoinsACommandWhereverItIsWrapped) {
  for (std::size_t width = 24; width < whole_command.size(); ++width) {
    std::string by_letters;
    for (std::size_t at = 0; at < whole_command.size(); at += width)
      by_letters.append(whole_command.substr(at, width)) += '\n';
    // The last piece of a value, alone on a second line, cannot be told from other output.
    if (width + 4 < whole_command.size())
      EXPECT_EQ(problems_in(by_letters), its_problem) << by_letters;

    for (const std::string ending : {"\n", " \\\n  ", "\\\r\n", " \n\n", " ^\n", "\n[rank0]: "}) {
      std::string by_words = ending.back() == ' ' && ending[0] == '\n' ? "[rank0]: " : "";
      std::size_t used = 0;
      for (const std::string_view word : detail::split(whole_command, ' ')) {
        const bool wraps = used + word.size() > width;
        by_words.append(used == 0 ? "" : wraps ? ending : " ").append(word);
        used = (wraps ? 0 : used) + word.size() + 1;
      }
      EXPECT_EQ(problems_in(by_words), its_problem) << by_words;
    }
  }
}

TEST(Log, TakesNoOtherOutputForTheRestOfACommand) {
  for (const char* other : {"python train.py --batch_size 32", "./run --transA N", "done",
                            "# hipblaslt-bench -m 1 \\\n  --transA N", "epoch 3 --verbose"}) {
    EXPECT_EQ(workload_in(fmt::format("{}\n{}\n", whole_command, other)), its_problem) << other;
  }
}

TEST(Log, EndsACommandWhereAShellWould) {
  const std::string command = "hipblaslt-bench -m 3584 -n 48 -k 1792 --precision bf16_r";
  for (const char* rest :
       {" 2>&1 | head -n 20", " | grep -m 1 Winner", "|tail -n 3", " && sort -k 2", "; sort -k 2",
        " &", " > out.txt", " &>log", " # -n 3", "` -n 3"}) {
    EXPECT_EQ(workload_in(command + rest), "1 x NN 3584x48x1792 bf16\n") << rest;
  }
  EXPECT_EQ(workload_in(command + " > out.txt --transA=T && " + command),
            "1 x TN 3584x48x1792 bf16\n1 x NN 3584x48x1792 bf16\n");
  EXPECT_EQ(workload_in(command + "\xC2\xA0--transA\xC2\xA0T"), "1 x TN 3584x48x1792 bf16\n");
  EXPECT_THAT(workload_in(command + " -n 20"), mentions("-n twice"));
}

TEST(Log, CountsWhatUniqAndRayMerged) {
  const std::string small = "hipblaslt-bench -m 8 -n 8 -k 8 -r bf16_r";
  const auto calls_in = [](const std::string& text) { return std::stoi(workload_in(text)); };
  EXPECT_EQ(calls_in("    640 " + small), 640);
  EXPECT_EQ(calls_in("12 [rank0]: ./" + small), 12);
  EXPECT_EQ(calls_in("      3 GemmTunableOp_Half_TN,tn_2_2_2"), 3);
  EXPECT_EQ(calls_in("      3 - {function: matmul, M: 8, N: 8, K: 8, call_count: 5}"), 15);
  EXPECT_EQ(
      calls_in(
          small + "\n\x1b[36m(Worker pid=7)\x1b[0m " + small +
          "\x1b[32m [repeated 500x across cluster] (Ray deduplicates logs by default.)\x1b[0m"),
      501);
  for (const char* no_count : {"     7\t", "7: ", "1767225600 ", "20260101 12:00:00 "}) {
    EXPECT_EQ(calls_in(no_count + small), 1) << no_count;
  }
  EXPECT_THAT(workload_in("  640 " + small), mentions("uniq -c"));
}

TEST(Log, UnderstandsEachFlagThatChangesTheProblem) {
  const auto hipblaslt = [](const std::string& flags) {
    return workload_in("hipblaslt-bench -m 8 -n 8 -k 8 -r f16_r " + flags).substr(17);
  };
  EXPECT_EQ(hipblaslt("--gradient --use_e --activation_type gelu"),
            "activation=dgelu e_type=f16 gradient=1\n");
  EXPECT_EQ(hipblaslt("--gradient --activation_type relu"), "activation=drelu gradient=1\n");
  EXPECT_EQ(hipblaslt("--batch_mode 1 --splitk 4"), "strided_batched=0 split_k=4\n");
  EXPECT_EQ(hipblaslt("--compute_input_typeA f8_r --bias_vector --bias_type default"),
            "input_a_type=f8 bias_type=f16\n");
  EXPECT_EQ(hipblaslt("--scaleA 3"), "mx_block_a=32\n");
  EXPECT_EQ(hipblaslt("--scaleA 4 --scaleB 4"), "mx_block_a=16 mx_block_b=16\n");
  EXPECT_EQ(hipblaslt("--scaleB 5"), "mx_block_b=32 mx_scale_type=f8\n");
  EXPECT_EQ(hipblaslt("--scaleA 6"), "mx_block_a=16 mx_scale_type=f8\n");
  EXPECT_EQ(hipblaslt("--scaleA 8"), "mx_block_a=16 mx_scale_type=e5m3\n");
  EXPECT_EQ(hipblaslt("--scaleA 1001"), "mx_block_a=32 mx_scale_type=e8_swizzled\n");
  EXPECT_EQ(workload_in("rocblas-bench -f gemm -r f32_r -m 9 -n 9 -k 9 --math_mode 1\n"
                        "rocblas-bench -f gemm -r f64_r -m 8 -n 8 -k 8 --math_mode 1 --flags 2\n"),
            "1 x NN 9x9x9 f32 xf32=1 c_is_d=1\n1 x NN 8x8x8 f64 c_is_d=1 metric=cu_efficiency\n");
}

TEST(Log, ReportsWhatItDoesNotUnderstandOrAssumes) {
  const std::string sizes = "hipblaslt-bench -m 8 -n 8 -k 8 ";
  EXPECT_THAT(workload_in(sizes + "--scaleA 1006"), mentions("line 1", "1006 is not known"));
  EXPECT_EQ(workload_in(sizes + "-r h --novel 1\n" + sizes + "-r h --novel 2 -transA T\n"),
            "2 x NN 8x8x8 f16\nw, line 1: the flag 'novel' is not known, and is ignored\n"
            "w, line 2: the word '-transA' is not known, and is ignored\nw, line 2: the word 'T' "
            "is not known, and is ignored\n");
  EXPECT_THAT(workload_in(sizes + "--a_type f8_r --b_type f8_r"),
              mentions("f8>f16", "no type is f16"));
  EXPECT_THAT(workload_in("- {function: matmul, M: 8, N: 8, K: 8, novel: 1}"),
              mentions("key 'novel'"));
  EXPECT_THAT(workload_in("m,n,k,lda,sparsity\n1,1,1,1,2\n"), mentions("column 'sparsity'"));
  EXPECT_THAT(workload_in("m,n,k,lda\n1,1,1,1\n", WorkloadOptions()),
              mentions("f32 is assumed", "--type"));
}

TEST(Log, SaysHowToGetAFormatThatIsRead) {
  const std::string trace =
      "[2026-01-02 03:04:05][HIPBLASLT][77][Trace][rocblaslt_matmul] A=0x1000 Adesc=[type=R_16BF "
      "rows=8 cols=8 ld=8]\n";
  EXPECT_THAT(workload_in(trace), mentions("HIPBLASLT_LOG_MASK=32"));
  EXPECT_THAT(workload_in(trace + "rocblas-bench -f gemm -r s -m 1 -n 1 -k 1"),
              mentions("1 x NN", "HIPBLASLT_LOG_MASK=32"));
  EXPECT_EQ(workload_in(trace + std::string(whole_command)), its_problem);
  EXPECT_THAT(workload_in("rocblas_sgemm,N,N,8,8,8,1,0x1,8\n"), mentions("ROCBLAS_LAYER=2"));
  EXPECT_THAT(workload_in("---\nTests:\n- name: mine\n  function:\n    matmul: *types\n"),
              mentions("line 2", "test-suite YAML is not read"));
  EXPECT_THAT(workload_in("hipblaslt-bench --yaml sizes.yaml"), mentions("'sizes.yaml'"));
  EXPECT_EQ(workload_in("trans_a,m,n,k\n"), "w has a header but no rows");
  EXPECT_THAT(workload_in("Validator,PT_VERSION,2.9\n"), mentions("holds no problems"));
}

TEST(Log, ReadsWhatRocblasPrints) {
  EXPECT_EQ(workload_in("transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,input_type,output_"
                        "type,compute_type,solution_index\n"
                        "T,N,3584,48,1,1792,1,0,1792,1792,3584,bf16_r,f32_r,f32_r,66850\n"),
            "1 x TN 3584x48x1792 bf16>f32\n");
  EXPECT_EQ(
      workload_in(
          "Query device "
          "success\nfunction,a_type,transA,transB,M,N,K,alpha,lda,beta,ldb,ldc,rocblas-Gflops,us\n"
          "gemm,f32_c,N,N,96,96,96,(1: 0),96,(0: 0),96,96,500,14\n\n"
          "function,a_type,transA,M,N,alpha,lda,rocblas-Gflops,us\ngemv,f32_r,N,8,8,1,8,1,1\n"),
      "1 x NN 96x96x96 c32 c_is_d=1\n");
}

TEST(Log, TakesAitersTypesFromItsNames) {
  const char* const table =
      "gfx,cu_num,M,N,K,libtype,kernelId,splitK,us,kernelName\ngfx942,304,40,3584,1792,ck,3,0,9.5,"
      "a8w8_rowwise_256\n";
  EXPECT_THAT(workload_in(table, WorkloadOptions()),
              mentions("1 x TN 3584x40x1792 f8_fnuz>bf16 scale_ab=vector\n", "'a8w8'"));
  EXPECT_EQ(workload_in(table, {{}, DataType::i8}),
            "1 x TN 3584x40x1792 i8>bf16 scale_ab=vector\n");
  EXPECT_THAT(
      workload_in("M,N,K\n1,2,32\n", {Layout::row_major}, "a8w8/a4w4_blockscale_untuned_gemm.csv"),
      mentions("TN 2x1x32 f4>bf16 mx_block_a=32 mx_block_b=32\n"));
  EXPECT_THAT(
      workload_in(
          "(Worker pid=9) [aiter] shape is M:40, N:3584, K:1792, not found tuned config in "
          "/c/a8w8_blockscale_tuned_gemm.csv, will use default config!\n"
          "[aiter] shape is M:9, N:8, K:8 dtype='torch.bfloat16' otype='torch.float32' bias=True, "
          "scaleAB=False, bpreshuffle=False, not found tuned config in t.csv\n"
          "[aiter] shape is B:2, M:1, N:8, K:8, q_dtype_w:torch.int8, not found tuned config in "
          "CKGEMM, will use default config!\n"
          "[aiter] shape is M:7, N:7, K:7, found padded_M: 8, N:7, K:7 is tuned on cu_num = 304\n",
          WorkloadOptions()),
      ::testing::StartsWith(
          "1 x TN 3584x40x1792 f8>bf16 mx_block_a=128 mx_block_b=128 mx_scale_type=f32\n"
          "1 x TN 8x9x8 bf16>f32 bias_type=f32\n1 x TN 8x1x8 batch=2 i8>bf16\nw, line 1"));
}

TEST(Log, TurnsInductorsRowMajorProductsIntoBlas) {
  EXPECT_EQ(
      workload_in("AUTOTUNE addmm(50x32, 50x1024, 1024x32)\nstrides: [0, 1], [1024, 1], [1, 1024]\n"
                  "dtypes: torch.float16, torch.float16, torch.float16\n  addmm 0.0102 ms 100.0% \n"
                  "SingleProcess AUTOTUNE benchmarking takes 0.1 seconds\n"
                  "AUTOTUNE convolution(1x3x8x8, 4x3x3x3)\n  convolution 0.1 ms 100.0%\n"
                  "AUTOTUNE bmm(3x5x6, 3x6x7)\nstrides: [30, 1, 5], [48, 8, 1]\ndtypes: "
                  "torch.bfloat16, torch.bfloat16\n"),
      "1 x TN 32x50x1024 f16 bias_type=f16\n1 x NT 7x5x6 batch=3 bf16 lda=8\n");
  EXPECT_THAT(workload_in("AUTOTUNE mm(48x1792, 1792x3584)\n"),
              mentions("NN 3584x48x1792", "no strides"));
  EXPECT_THAT(workload_in("AUTOTUNE mm(48x17, 1792x3584)\n"),
              mentions("line 1", "not those of a product"));
}

TEST(Log, GivesMiopensConvolutionsNamedFields) {
  const auto log = TextSource::memory(
      "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convfp16 -n 6 -c 48 -H 96 -W 95 "
      "-k 80 -y 3 -x 2 -p 1 -q 0 "
      "-u 2 -v 1 -l 1 -j 1 -m conv -g 4 -F 1 -t 1\n"
      "./bin/MIOpenDriver bnorm -n 6 -c 48 -H 96 -W 96 -m 1\n"
      "MIOpenDriver convbfp16 -n 1 -c 2 --in_d 3 -H 4 -W 5 -k 6 --fil_d 2 -y 1 -x 1 \\\n "
      "--in_layout NDHWC -F 6\n");
  const auto all = must(read_workload_of(convolution_schema(), {log}));
  std::string texts;
  for (const auto& entry : all.entries)
    texts += detail::problem_text(convolution_schema(), entry.request.problem) + "\n";
  EXPECT_EQ(texts,
            "forward f16 n=6 c=48 96x95 k=80 filter=3x2 pad=1x0 stride=2x1 groups=4\n"
            "backward_data bf16 n=1 c=2 3x4x5 k=6 filter=2x1x1 in_layout=channels_last\n"
            "backward_weights bf16 n=1 c=2 3x4x5 k=6 filter=2x1x1 in_layout=channels_last\n");
  EXPECT_EQ(all.entries[0].work, 2.0 * 6 * 80 * 12 * (48 * 94) * 6);

  const Schema learned{"",
                       {{"c"},
                        {"h"},
                        {"w"},
                        {"k"},
                        {"dtype", Role::kind, {"bf16", "fp16"}},
                        {"direction", Role::kind}}};
  EXPECT_EQ(learned.text(must(read_problem_list(learned, log)).at(0).request.problem),
            "c=48 h=96 w=95 k=80 dtype=fp16 direction=0");
  EXPECT_THAT(error_of(read_workload({log})), mentions("only convolutions"));
}

}  // namespace
}  // namespace kernsel::test
