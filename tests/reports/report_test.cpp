#include <kernsel/results/results_store.hpp>

#include "hipblaslt/made_up.hpp"
#include "libraries.hpp"

namespace kernsel::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(ProblemsCommand, MergesFilesHeaviestFirst) {
  const TemporaryFolder folder;
  const std::string log = folder.write("a.log",
                                       "hipblaslt-bench -m 8 -n 8 -k 8\nloss 0.1\n"
                                       "hipblaslt-bench -m 8 -n 8 -k 8 --beta 1\n"
                                       "hipblaslt-bench -m 8 -n -8 -k 8\n");
  const std::string table = folder.write("b.csv", "M,N,K\n16,32,64\n");
  const ToolRun asked = run_tool({"problems", log, table});
  EXPECT_EQ(asked.exit_code, 1);
  EXPECT_THAT(asked.err, mentions("a.log, line 4", "b.csv, line 1", "--layout"));
  const auto rows = json_of({"problems", log, table, "--layout", "row-major", "--type", "bf16"});
  EXPECT_EQ(column_of(rows, "m"), "32 8 ");
  EXPECT_EQ(column_of(rows, "calls"), "1 2 ");
  EXPECT_EQ(column_of(rows, "a_type"), "bf16 f16 ");
  const std::string csv = folder.write("c.csv", run_tool({"problems", log, "--format", "csv"}).out);
  EXPECT_EQ(json_of({"problems", csv}), json_of({"problems", log}));
}

struct CoverageReport : ::testing::Test {
  TemporaryFolder folder;
  std::string library = saved_gemms(
      folder, "l.kernsel", {{"<script>alert(1)</script>"}, {"=1+1", field("m").multiple_of(8)}},
      nodes::hardware({{{"gfx90a", 104},
                        nodes::in_order({nodes::exact({"m"}, {{{50}, "<script>alert(1)</script>"}}),
                                         nodes::nearest({"m"}, {{{64}, "=1+1"}})})}}));
  std::string workload =
      folder.write("w.csv", "trans_a,m,n,k,calls\nN,50,1,1,1\nN,16,1,1,2\nN,11,1,1,1\nN,7,1,1,1\n");
};

TEST_F(CoverageReport, SharesOutTheWorkAndNamesTheConditionOfEachHole) {
  const auto report = json_of({"report", library, workload, "--device", "gfx90a:104"});
  EXPECT_EQ(column_of(report["coverage"], "standing"), "tuned guessed borrowed unserved ");
  EXPECT_EQ(column_of(report["coverage"], "work"), "0.5 0.32 0 0.18 ");
  ASSERT_EQ(report["holes"].size(), 1U);
  EXPECT_EQ(report["holes"][0]["problems"], 2);
  EXPECT_THAT(report["holes"][0]["condition"].get<std::string>(), mentions("m", "multiple of 8"));
  EXPECT_EQ(column_of(report["tune_first"], "work"), "0.32 0.11 0.07 ");
  EXPECT_EQ(column_of(report["tune_first"], "distance"), "3.125 null null ");
  EXPECT_NEAR(report["tune_first"][2]["tuned_after"], 1, 1e-9);

  const auto borrowed = json_of({"report", library, workload, "--device", "gfx90a:110"});
  EXPECT_EQ(column_of(borrowed["coverage"], "work"), "0 0 0.82 0.18 ");
}

TEST_F(CoverageReport, KeepsNamesAsTextInThePageAndInCsv) {
  const ToolRun run = run_tool({"report", library, workload, "--device", "gfx90a:104", "--format",
                                "csv", "-o", folder.path("page.html")});
  EXPECT_THAT(run.out, mentions(",'=1+1,"));
  const std::string page = contents_of(folder.path("page.html"));
  EXPECT_THAT(page, mentions("&#60;script&#62;alert(1)", "<svg"));
  EXPECT_THAT(page, Not(HasSubstr("<script>alert")));
  EXPECT_THAT(page, Not(HasSubstr("://")));
}

TEST_F(CoverageReport, NeitherReplacesAnInputNorReportsOnALibraryAlone) {
  const std::string before = contents_of(workload);
  EXPECT_THAT(run_tool({"report", library, workload, "--device", "mi210", "-o", workload}).err,
              mentions("replace an input"));
  EXPECT_EQ(contents_of(workload), before);
  EXPECT_THAT(run_tool({"report", library}).err, mentions("name a workload"));
}

TEST_F(CoverageReport, DiffTellsAnotherSolutionFromAnotherIndex) {
  const std::string next =
      saved_gemms(folder, "next.kernsel", {{"other"}, {"third"}, {"=1+1"}},
                  nodes::exact({"m"}, {{{50}, "other"}, {{16}, "=1+1"}, {{11}, "third"}}));
  const auto forward = json_of({"diff", library, next, workload, "--device", "gfx90a:104"});
  EXPECT_EQ(column_of(forward["problems"], "change"), "renumbered changed gained unserved ");
  const auto devices = json_of(
      {"diff", library, library, workload, "--device", "gfx90a:104", "--new-device", "gfx942:304"});
  EXPECT_EQ(column_of(devices["problems"], "change"), "lost lost unserved unserved ");
}

TEST_F(CoverageReport, DiffListsWhatIsNoLongerTunedWithTheClosestSolution) {
  const std::string before =
      saved_gemms(folder, "before", {{"t[x=1,y=1]"}}, nodes::exact({"m"}, {{{50}, "t[x=1,y=1]"}}));
  const std::string after =
      saved_gemms(folder, "after", {{"t[x=2,y=2]"}, {"t[x=1,y=2]"}},
                  nodes::nearest({"m"}, {{{1}, "t[x=2,y=2]"}, {{9999}, "t[x=1,y=2]"}}));
  const auto report =
      json_of({"diff", before, after, workload, "--to-tune", folder.path("again.csv")});
  EXPECT_EQ(column_of(report["lost"], "difference"), "y 1 -> 2 ");
  EXPECT_EQ(column_of(json_of({"problems", folder.path("again.csv")}), "m"), "50 ");
}

TEST_F(CoverageReport, WritesBenchCommandsThatMeanTheSameProblems) {
  const std::string any = saved_gemms(folder, "any", {{"any"}}, nodes::single("any"));
  const std::string table = folder.write("t.csv",
                                         "trans_a,m,n,k,batch,lda,a_type,d_type,epilogue,scale_ab,"
                                         "swizzle_a,compute_type,mx_block_a,mx_scale_type\n"
                                         "T,8,4,2,3,16,f8,bf16,gelu_bias,vector,1,f32,,\nN,8,4,2,1,"
                                         "8,f32,f32,dgelu_bgrad,none,0,xf32,,\n"
                                         "N,9,4,2,1,9,f4,f16,swish,none,0,f32,16,f8\nN,7,4,2,1,7,"
                                         "f32,f32,bgradb,none,0,f32_bf16_r,,\n");
  json_of({"report", any, table, "--to-tune", folder.path("tune.sh"), "--to-tune-as", "bench"});
  const ToolRun read_back = run_tool({"problems", folder.path("tune.sh"), "--format", "csv"});
  EXPECT_EQ(read_back.out, run_tool({"problems", table, "--format", "csv"}).out);
  EXPECT_EQ(read_back.err, "");
}

/// Its library has the sizes 8 and 9 in a table for 104 CUs, and a grid with 64x64x64.
struct OperatorReport : ::testing::Test {
  TemporaryFolder folder;
  std::string library = write_master(folder);

  static std::string call(int m, int n, int k, int index = 10) {
    return fmt::format("hipblaslt-bench -m {} -n {} -k {} -r f32_r --solution_index {}\n", m, n, k,
                       index);
  }
};

TEST_F(OperatorReport, RanksByTimeSoThatDecodingIsNotLast) {
  const std::string log =
      folder.write("log", call(4096, 4096, 4096) + "    400 " + call(4096, 1, 4096));
  const auto report = json_of({"report", library, log, "-d", "mi210", "-o", folder.path("page")});
  EXPECT_EQ(report["tune_first"][0]["problem"], "NN 4096x1x4096 f32");
  EXPECT_LT(report["tune_first"][0]["work"], 0.1);
  // 64 MiB of weights at 1.64 TB/s, and a launch.
  EXPECT_NEAR(report["problems"][0]["time_us"], 45, 1);
  const std::string page = contents_of(folder.path("page"));
  EXPECT_LT(page.find("Tune first"), page.find("<svg"));
}

TEST_F(OperatorReport, CountsTheUsersOwnFileAsTuning) {
  const std::string log = folder.write(
      "log", "      3 " + call(128, 64, 128, 11) + call(64, 64, 64, 11) + call(32, 32, 32));
  for (const char* own :
       {"Validator,GCN_ARCH_NAME,gfx90a:xnack-\nGemmTunableOp_float_NN,nn_128_64_128_ld_128_128_"
        "128,Gemm_Hipblaslt_11,0.02\n"
        "GemmTunableOp_float_NN,nn_32_32_32_ld_32_32_32,Gemm_Hipblaslt_999,0.02\nGemmTunableOp_"
        "float_NN,nn_5_5_5_ld_5_5_5,Default,1\n",
        "Git Version: "
        "a\ntransA,m,n,k,lda,a_type,us,solution_index,CUs\nN,128,64,128,256,f32_r,20,11,104\nN,32,"
        "32,32,32,f32_r,20,999,104\nN,64,64,64,64,f32_r,1,10,110\n"}) {
    const auto report = json_of({"report", library, log, folder.write("own", own), "-d", "mi210"});
    EXPECT_EQ(column_of(report["problems"], "standing"), "your file guessed guessed ") << own;
    EXPECT_EQ(column_of(report["problems"], "calls"), "3 1 1 ");
    EXPECT_EQ(report["problems"][0]["time_us"], 20);
    EXPECT_EQ(report["problems"][0]["index"], 11);
    EXPECT_THAT(column_of(report["tune_first"], "problem"), Not(HasSubstr("128")));
    EXPECT_THAT(report["findings"].dump(),
                mentions("For 1 problem they name a solution that this library does not admit"));
    EXPECT_EQ(column_of(report["logged"], "problem"), "NN 64x64x64 f32 ");
  }
}

TEST_F(OperatorReport, SaysHowFarEachGuessIsAndWhichTableItTook) {
  const std::string log = folder.write("log", call(64, 96, 64) + call(10, 9, 9));
  const auto report = json_of({"report", library, log, "-d", "mi210"});
  EXPECT_EQ(column_of(report["problems"], "nearest"),
            "m=64 n=64 batch=1 k=64 m=9 n=9 batch=1 k=9 ");
  EXPECT_EQ(report["problems"][0]["distance"], 1.5);
  EXPECT_THAT(run_tool({"report", library, log, "-d", "gfx90a"}).out,
              mentions("(gfx90a:104, gfx90a)", "takes gfx90a, since no CU count"));
}

TEST_F(OperatorReport, SaysFirstThatTheDeviceIsMissingAndOffersNoTuning) {
  const std::string log = folder.write("log", call(8, 8, 8));
  const auto report = json_of({"report", library, log, "-d", "mi300x"});
  EXPECT_THAT(report["findings"][0].get<std::string>(),
              mentions("nothing for gfx942:304", "gfx90a"));
  EXPECT_FALSE(report.contains("tune_first"));
  EXPECT_EQ(run_tool({"report", library, log, "-d", "mi300x", "--to-tune", folder.path("list")})
                .exit_code,
            1);
  EXPECT_FALSE(std::filesystem::exists(folder.path("list")));
}

TEST(TimingReport, FindsWinnersLossesAndASuspect) {
  // `small` wins below 20 and `<b>` from there on; one time of `slow` is ten times too long.
  std::string csv = "n,variant,time_us\n";
  for (int n = 10; n < 40; ++n) {
    csv += fmt::format("{0},small,{1}\n{0},<b>,{2}\n{0},slow,{3}\n", n, n < 20 ? 10 : 12.5,
                       n < 20 ? 12.5 : 10, n == 30 ? 200 : 20);
  }
  const TemporaryFolder folder;
  const auto report = json_of({"report", folder.write("t.csv", csv), "-o", folder.path("t.html")});
  EXPECT_EQ(column_of(report["solutions"], "solution"), "<b> small slow ");
  EXPECT_EQ(column_of(report["solutions"], "wins"), "20 10 0 ");
  EXPECT_NEAR(report["pruning"][0]["geometric_mean"], std::cbrt(0.8), 1e-6);
  EXPECT_NEAR(report["pruning"][1]["worst"], 1, 1e-6);
  EXPECT_EQ(column_of(report["suspects"], "problem"), "n=30 ");
  const std::string page = contents_of(folder.path("t.html"));
  EXPECT_THAT(page, mentions("Winners", "Pruning curve", "Loss against the best"));
  EXPECT_THAT(page, Not(HasSubstr("<b>")));
  EXPECT_THAT(run_tool({"report", folder.path("t.csv"), "--axes", "m"}).err, mentions("'m'"));
}

TEST(TimingReport, ReadsOneScopeOfAResultsStore) {
  const TemporaryFolder folder;
  ResultsStore store = must(ResultsStore::open(folder.path("r.db")));
  for (const std::uint32_t cu_count : {104U, 110U}) {
    for (const char* name : {"a", "b"}) {
      Measurement measurement;
      measurement.solution = name;
      measurement.time_us = (cu_count == 104) == (name[0] == 'a') ? 1 : 2;
      must(store.record({{"sum", {{"n"}}}, {"gfx90a", cu_count}}, {{8}}, measurement));
    }
  }
  EXPECT_THAT(run_tool({"report", store.path()}).err, mentions("--device", "gfx90a:110"));
  const auto report = json_of({"report", store.path(), "--device", "gfx90a:110"});
  EXPECT_EQ(column_of(report["problems"], "winner"), "b ");
}

}  // namespace
}  // namespace kernsel::test
