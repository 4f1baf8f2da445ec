#include <kernsel/workload/workload.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "libraries.hpp"

namespace kernsel::test {
namespace {

SolutionSpec indexed(const char* name, std::int64_t index, const Condition& when = {}) {
  SolutionSpec solution(name, when);
  solution.index = index;
  return solution;
}

std::string saved_build(const TemporaryFolder& folder, const std::string& name,
                        const std::vector<SolutionSpec>& solutions) {
  std::vector<NodeSpec> singles;
  singles.reserve(solutions.size());
  for (const SolutionSpec& solution : solutions) singles.push_back(nodes::single(solution.name));
  return saved_gemms(folder, name, solutions, nodes::in_order(singles));
}

/// `m:index` for each row of a tuning file.
std::string winners_in(const std::string& text) {
  std::string winners;
  must(detail::for_each_workload_row(
      TextSource::memory(text), {}, [&](const detail::WorkloadRow& row) {
        winners += fmt::format("{}:{} ", row.request.problem.m, row.winner.index.value_or(-1));
      }));
  return winners;
}

/// The new build prints more parameters in its names, as hipBLASLt 7 does.
struct Export : ::testing::Test {
  TemporaryFolder folder;
  std::string old_build =
      saved_build(folder, "old",
                  {indexed("Cijk_HAS_MT64x64x16_GSU1_WG16_16_1", 1),
                   indexed("Cijk_HAS_MT64x64x16_GSU2_WG16_16_1", 2), indexed("gone", 3),
                   indexed("narrowed", 4), indexed("Cijk_HAS_MT8x8x8_GSU1_WG8_8_1", 5)});
  std::string new_build = saved_build(folder, "new",
                                      {indexed("Cijk_HA_S_MT64x64x16_GSU2_IU1_WG16_16_1", 11),
                                       indexed("Cijk_HA_S_MT64x64x16_GSU1_IU1_WG16_16_1", 12),
                                       indexed("Cijk_HA_S_MT64x64x16_GSU1_IU1_WG16_8_1", 13),
                                       indexed("narrowed", 14, field("m").multiple_of(16)),
                                       indexed("Cijk_HA_S_MT8x8x8_GSU1_IU1_WG8_8_1", 15),
                                       indexed("Cijk_HA_S_MT8x8x8_GSU1_IU2_WG8_8_1", 16)});

  ToolRun run(const std::string& file, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {"export", new_build, folder.write("in", file), "--device", "gfx942:304"});
    return run_tool(arguments);
  }
};

TEST_F(Export, CarriesSolutionsAndListsEachThatItCannot) {
  const ToolRun carried = run(
      "Git Version: old\ntransA,m,n,k,solution_index,CUs\n"
      "T,1,1,1,1,304\nT,2,1,1,2,304\nT,3,1,1,3,304\nT,4,1,1,4,304\nT,5,1,1,5,304\nT,6,1,1,99,304\n"
      "T,7,1,1,1,80\nT,16,1,1,4,304\nT,17,1,1,,304\n",
      {"--from", old_build, "--git-version", "new", "--list", folder.path("list.csv")});
  EXPECT_EQ(winners_in(carried.out), "1:12 2:11 16:14 17:12 ");
  EXPECT_TRUE(detail::starts_with(carried.out, "Git Version: new\n"));
  EXPECT_THAT(carried.err, mentions("(line 5): the new library lacks its solution, gone",
                                    "(line 6): it no longer applies", "(line 7): 2 solutions",
                                    "(line 8): it does not fit the old library",
                                    "(line 9): it was tuned for another device", "3 carried",
                                    "1 picked", "5 left out"));
  EXPECT_THAT(contents_of(folder.path("list.csv")), mentions("TN 2x1x1 f32,4,carried,2,11,\n"));
}

TEST_F(Export, ExtendsOnlyToNearbySizesOfTheSameKindThatAreAdmitted) {
  const ToolRun extended =
      run("trans_a,m,n,k,solution_index\nT,64,8,8,14\nT,200,8,8,13\n"
          "T,80,8,8,\nT,110,8,8,\nT,65,8,8,\nT,16,8,8,\nN,64,8,8,\n",
          {"--extend"});
  EXPECT_EQ(winners_in(extended.out), "64:14 200:13 80:14 110:13 ");
  EXPECT_THAT(extended.err, mentions("(line 6): no nearby winner is admitted",
                                     "(line 7): no tuned problem", "(line 8): no tuned problem"));
}

TEST_F(Export, TakesThePicksOfALibraryWithFewerFields) {
  const auto learned =
      must(build_library({"", {{"m"}, {"n"}, {"k"}}}, {"narrowed", "gone"},
                         nodes::nearest({"m"}, {{{32}, "narrowed"}, {{2}, "gone"}})));
  must(save_library(learned, folder.path("learned")));
  const ToolRun picked =
      run("trans_a,m,n,k\nT,48,1,1\nT,3,1,1\n", {"--from", folder.path("learned")});
  EXPECT_EQ(winners_in(picked.out), "48:14 ");
}

TEST_F(Export, WritesTunableOpResultsAsTheNewPyTorchSpellsThem) {
  const std::string old_file =
      "Validator,PT_VERSION,2.4.0\nGemmTunableOp_Half_TN,tn_8_4_2,Gemm_Hipblaslt_TN_2,0.5\n"
      "GemmTunableOp_Half_TN,tn_9_4_2,Default,0.25\nGemmTunableOp_Half_TN,tn_7_4_2,Gemm_Rocblas_3,"
      "1\n";
  const std::string like = folder.write(
      "like",
      "Validator,PT_VERSION,2.9.1\nGemmTunableOp_float_NN,nn_1_1_1_ld_1_1_1,Gemm_Hipblaslt_7,1\n");
  const ToolRun carried =
      run(old_file, {"--from", old_build, "--format", "tunableop", "--like", like});
  EXPECT_EQ(carried.out,
            "Validator,PT_VERSION,2.9.1\n"
            "GemmTunableOp_Half_TN,tn_8_4_2_ld_2_2_8,Gemm_Hipblaslt_11,0.5\n"
            "GemmTunableOp_Half_TN,tn_9_4_2_ld_2_2_9,Default,0.25\n");
  EXPECT_THAT(carried.err, mentions("line 4", "rocblas"));
  EXPECT_THAT(run(old_file, {"--from", old_build, "--format", "tunableop"}).err,
              mentions("--like"));
}

TEST_F(Export, GivesBackTunableOpResultsThatStillHold) {
  const std::string file =
      "Validator,GCN_ARCH_NAME,gfx942:sramecc+:xnack-\n"
      "GemmAndBiasTunableOp_tf32_NT,nt_8_4_2_ld_16_4_8,Gemm_Hipblaslt_11,0.5\n"
      "GemmStridedBatchedTunableOp_BFloat16_NN,nn_8_4_2_B_1_ld_8_2_8,Gemm_Rocblas_-3,0.125\n"
      "ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2_Half_TN,tn_2_2_2_ld_2_2_2_rw_1_bias_Half,"
      "Gemm_Hipblaslt_12,1\n";
  EXPECT_EQ(run(file, {"--format", "tunableop"}).out, file);
}

TEST_F(Export, DescribesEachProblemInAnOverrideFileAsItWasGiven) {
  const std::string file =
      "trans_a,m,n,k,batch,lda,a_type,d_type,epilogue,scale_ab,swizzle_a,compute_type\n"
      "T,8,4,2,3,16,f8,bf16,gelu_bias,vector,1,f32\nN,8,4,2,1,8,f32,f32,dgelu_bgrad,none,0,xf32\n"
      "N,9,4,2,1,9,i8,i32,none,none,0,i32\nN,7,4,2,1,7,f32,f32,bgradb,none,0,f32_bf16_r\n";
  const std::string written = run(file, {}).out;
  EXPECT_EQ(detail::workload_csv(must(read_workload({TextSource::memory(written)}))),
            detail::workload_csv(must(read_workload({TextSource::memory(file)}))));
  // hipBLASLt 0.12 takes 37 cells by position.
  const auto cells = detail::split(detail::split(written, '\n')[6], ',');
  ASSERT_EQ(cells.size(), 37U);
  EXPECT_EQ(cells[17], "i8_r");
  EXPECT_EQ(cells[34], "11");
}

TEST_F(Export, NeverWritesOverItsInputOrMixesBuilds) {
  const std::string file = "Git Version: a\ntransA,m,n,k,solution_index\nT,1,1,1,11\n";
  EXPECT_THAT(run(file, {"-o", folder.path("in")}).err, mentions("replace an input"));
  EXPECT_EQ(contents_of(folder.path("in")), file);
  const std::string other = folder.write("other", "Git Version: b\ntransA,m,n,k\nT,2,1,1\n");
  EXPECT_THAT(run(file, {other}).err, mentions("another build"));
}

}  // namespace
}  // namespace kernsel::test
