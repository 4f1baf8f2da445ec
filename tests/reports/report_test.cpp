#include <kernsel/results/results_store.hpp>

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
  EXPECT_EQ(column_of(report["tune_first"], "tuned_after"), "0.82 0.93 1 ");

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
  EXPECT_EQ(column_of(forward["problems"], "change"), "changed renumbered gained unserved ");
  const auto devices = json_of(
      {"diff", library, library, workload, "--device", "gfx90a:104", "--new-device", "gfx942:304"});
  EXPECT_EQ(column_of(devices["problems"], "change"), "lost lost unserved unserved ");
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
