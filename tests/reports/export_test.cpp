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
      TextSource::memory(text), {}, {[&](const detail::WorkloadRow& row) {
        winners += fmt::format("{}:{} ", row.request.problem.m, row.winner.index.value_or(-1));
      }}));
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
  EXPECT_THAT(contents_of(folder.path("list.csv")), mentions("TN 2x1x1 f32,4,carried,2,11,,\n"));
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

TEST_F(Export, NeverStatesTheVersionsOfAnotherBuildOverOldIndices) {
  const auto versions = [](const char* hipblaslt, const char* rocblas) {
    return fmt::format("Validator,HIPBLASLT_VERSION,{}\nValidator,ROCBLAS_VERSION,{}\n", hipblaslt,
                       rocblas);
  };
  const auto rows = [](int index) {
    return fmt::format(
        "GemmTunableOp_Half_TN,tn_8_4_2,Gemm_Hipblaslt_{},1\nGemmTunableOp_Half_TN,tn_9_4_2,Gemm_"
        "Rocblas_-4,1\n",
        index);
  };
  const std::string tuned = versions("1201-aaaa", "4.4") + rows(11);
  const std::string upgraded = folder.write("upgraded", versions("100100-bbbb", "5.1"));
  for (const std::vector<std::string>& flags :
       std::vector<std::vector<std::string>>{{"--like", upgraded, "--format", "tunableop"},
                                             {"--like", upgraded},
                                             {"--git-version", "bbbb"},
                                             {"--git-version", "aaaa-dirty"}}) {
    const ToolRun refused = run(tuned, flags);
    EXPECT_EQ(refused.out, "");
    EXPECT_THAT(refused.err, mentions("1201-aaaa", "--from"));
  }
  EXPECT_THAT(
      run("Git Version: a\ntransA,m,n,k,solution_index\nT,1,1,1,11\n", {"--git-version", "b"}).err,
      mentions("--from"));
  EXPECT_TRUE(detail::starts_with(run(tuned, {}).out, "Git Version: aaaa\n"));

  const std::string other_rocblas = folder.write("other", versions("1201-aaaa", "5.1"));
  EXPECT_EQ(winners_in(run(tuned, {"--like", other_rocblas, "--format", "tunableop"}).out),
            "8:11 ");
  const std::string same_rocblas = folder.write("same", versions("100100-bbbb", "4.4"));
  const std::string old_tuned = versions("1201-aaaa", "4.4") + rows(2);
  EXPECT_EQ(winners_in(run(old_tuned,
                           {"--like", same_rocblas, "--from", old_build, "--format", "tunableop"})
                           .out),
            "8:11 9:-4 ");
  EXPECT_THAT(run(old_tuned, {"--from", old_build, "--format", "tunableop"}).out,
              mentions("HIPBLASLT_VERSION,unknown"));
  const std::string other_device =
      folder.write("device", "Validator,GCN_ARCH_NAME,gfx90a:xnack-\n");
  EXPECT_THAT(run(rows(11), {"--like", other_device, "--format", "tunableop"}).err,
              mentions("gfx90a", "gfx942"));
}

TEST_F(Export, WritesTheWinnerThatHipblasltBenchMeasured) {
  const auto timing = [](int m, int us, int index) {
    return fmt::format(
        "[0]:transA,m,n,k,a_type,hipblaslt-Gflops,us\n    T,{},4,2,bf16_r,1,{}\n    --Solution "
        "index: {}\n",
        m, us, index);
  };
  const ToolRun written =
      run("hipBLASLt git version: bbbb\n" + timing(8, 31, 11) + timing(8, 22, 13) + "Winner: \n" +
              timing(8, 22, 13) + "Is supported 2 / Total solutions: 2\n" + timing(9, 1, 15) +
              timing(9, 2, 16),
          {"--git-version", "b"});
  EXPECT_EQ(winners_in(written.out), "8:13 9:15 ");
  EXPECT_EQ(written.err,
            "kernsel: 2 kept, 0 carried, 0 extended, 0 picked by the library, 0 left out\n");
  EXPECT_THAT(
      run("transA,M,N,K,input_type,output_type,solution_index\nT,8,4,2,bf16_r,bf16_r,11\n", {}).err,
      mentions("but 'rocblas'"));
}

TEST_F(Export, GivesPyTorchOnlyWhatItWillRunUnderTheWrittenKey) {
  SolutionSpec greedy = indexed("greedy", 1, field("m") == 64);
  greedy.needs.workspace = 76 << 20;
  new_build =
      saved_build(folder, "strict",
                  {greedy, indexed("needs_e", 2, field("e_type") == "f16"),
                   indexed("unscaled", 3, field("scale_ab") == "none" && field("a_type") == "f8"),
                   indexed("only_gelu", 4, field("activation") == "gelu"),
                   indexed("plain", 5, field("xf32") == 0 && field("activation") == "none"),
                   indexed("fused", 6, field("xf32") == 0)});
  const std::vector<std::string> tunableop{"--format", "tunableop"};
  const std::string table =
      "trans_a,m,n,k,a_type,epilogue\nT,64,1,1,f16,\nT,2,1,1,f16,gelu_aux\nT,3,1,1,f8,\nT,4,1,1,"
      "f16,gelu_bias\n";
  EXPECT_EQ(winners_in(run(table, {}).out), "64:1 2:2 3:3 4:4 ");
  EXPECT_EQ(winners_in(run(table, tunableop).out), "64:5 2:5 3:5 4:6 ");
  EXPECT_EQ(winners_in(run(table, {"--format", "tunableop", "--workspace", "80000000"}).out),
            "64:1 2:5 3:5 4:6 ");
  EXPECT_THAT(run("GemmTunableOp_Half_TN,tn_64_1_1,Gemm_Hipblaslt_1,1\n", tunableop).err,
              mentions("PyTorch would skip the GEMM", "workspace"));

  const std::string tf32 = "GemmTunableOp_tf32_TN,tn_8_1_1,Gemm_Hipblaslt_5,1\n";
  EXPECT_THAT(run(tf32, tunableop).err, mentions("an override file can hold it"));
  EXPECT_THAT(run(tf32, {}).out, mentions("xf32_r", ",5,gfx942"));
  const std::string conjugate =
      "GemmTunableOp_c10::complex<float>_TN,cn_64_64_64_ld_64_64_64,Gemm_Rocblas_-5,0.1\n";
  EXPECT_EQ(run(conjugate, tunableop).out, conjugate);
}

TEST_F(Export, OffersTheClosestSolutionAndListsWhatToTuneAgain) {
  old_build = saved_build(folder, "old",
                          {indexed("Cijk_HAS_MT64x32x16_GSU1_WG16_8_1", 1),
                           indexed("Cijk_HAS_MT64x64x16_GSU2_WG16_16_1", 2)});
  const std::string file = "transA,m,n,k,a_type,solution_index\nT,8,4,2,f16,1\nT,9,4,2,f16,2\n";
  const ToolRun offered = run(
      file, {"--from", old_build, "--to-tune", folder.path("again"), "--to-tune-as", "tunableop"});
  EXPECT_EQ(winners_in(offered.out), "9:11 ");
  EXPECT_THAT(offered.err, mentions("the closest is 13 (MT 64x32x16 -> 64x64x16)"));
  EXPECT_EQ(contents_of(folder.path("again")), "GemmTunableOp_Half_TN,tn_8_4_2_ld_2_2_8\n");
  EXPECT_EQ(winners_in(run(file, {"--from", old_build, "--closest"}).out), "8:13 9:11 ");
}

}  // namespace
}  // namespace kernsel::test
