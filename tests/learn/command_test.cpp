#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/results/results_store.hpp>
#include <kernsel/tree/library_file.hpp>
#include <kernsel/workload/problem_list.hpp>

#include "learn/helpers.hpp"
#include "support/tool.hpp"

namespace kernsel::test {
namespace {

class LearnCommand : public ::testing::Test {
 protected:
  TemporaryFolder folder;
  std::string timings = folder.write("timings.csv", timing_table_csv(tiled_timings(24)));
  std::string output = folder.path("tiled.kernsel");
};

TEST_F(LearnCommand, WritesALibraryOfTheSolutionsKept) {
  const ToolRun run = run_tool({"learn", timings, "--kind", "transposed", "--keep", "3",
                                "--feature", "min(rows,columns),rows%8", "-o", output});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_THAT(run.out,
              mentions("24 problems, 3 of 9 solutions kept", "cross-validation", "keep 3"));
  EXPECT_EQ(ranking_for(must(load_library<Tiled>(output)), {true, 77, 99}).size(), 3U);
}

TEST_F(LearnCommand, TakesATableForEachDevice) {
  const ToolRun run = run_tool(
      {"learn", timings, timings, "--device", "mi210,mi300x", "--model", "nearest", "-o", output});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(must(load_library<Tiled>(output)).devices().size(), 2U);
  EXPECT_THAT(run_tool({"learn", timings, timings, "-o", output}).err,
              mentions("one --device for each"));
}

TEST_F(LearnCommand, TakesAResultsStore) {
  const TimingTable table = tiled_timings(5);
  {
    ResultsStore store = must(ResultsStore::open(folder.path("results.db")));
    for (const TimingTable::Entry& entry : table.entries) {
      Measurement measurement;
      measurement.solution = table.solutions[entry.solution];
      measurement.time_us = entry.time_us;
      must(store.record({table.schema, must(named_device("mi210"))}, table.problems[entry.problem],
                        measurement));
    }
  }
  const ToolRun run = run_tool({"learn", folder.path("results.db"), "-o", output});
  EXPECT_THAT(run.out, mentions("gfx90a:104: 5 problems")) << run.err;
  EXPECT_NE(
      run_tool({"learn", folder.path("results.db"), "--device", "mi300x", "-o", output}).exit_code,
      0);
}

TEST_F(LearnCommand, ProposesAProblemList) {
  const ToolRun run = run_tool({"learn", timings, "--kind", "transposed", "--propose", "6"});
  EXPECT_EQ(must(read_problem_list(schema_of<Tiled>(), TextSource::memory(run.out))).size(), 6U);

  const std::string wanted = folder.write("wanted.csv", "columns,rows,transposed\n5,7,1\n");
  EXPECT_EQ(run_tool({"learn", timings, "--propose", "6", "--among", wanted}).out,
            "transposed,rows,columns\n1,7,5\n");
}

TEST_F(LearnCommand, ABadTableNamesTheLineAndLeavesTheOutputAlone) {
  folder.write("tiled.kernsel", "precious");
  const auto error_for = [&](const char* table) {
    return run_tool({"learn", folder.write("bad.csv", table), "-o", output}).err;
  };
  EXPECT_THAT(error_for("n,variant\n1,a\n"), mentions("bad.csv, line 1", "time_us"));
  EXPECT_THAT(error_for("n,variant,time_us\n1,a,2\n2,a,slow\n"), mentions("line 3", "slow"));
  EXPECT_THAT(error_for("n,variant,time_us\n1,a,2\n1,b,3\n"), mentions("line 3", "too few rows"));
  EXPECT_EQ(contents_of(output), "precious");
  EXPECT_THAT(run_tool({"learn", timings, "-o", timings}).err, mentions("overwrite the timings"));
}

TEST_F(LearnCommand, EvaluatePrintsTheBaselines) {
  const ToolRun run = run_tool({"evaluate", timings, "--model", "nearest", "--hold-out", "Rows"});
  EXPECT_THAT(run.out, mentions("24 held-out problems in 5 folds", "geometric mean",
                                "5th percentile", "worst", "nearest neighbour", "single best"))
      << run.err;

  ASSERT_EQ(run_tool({"learn", timings, "--model", "nearest", "-o", output}).exit_code, 0);
  EXPECT_THAT(run_tool({"evaluate", timings, "--test", timings, "--library", output}).out,
              ::testing::ContainsRegex("kernsel +1.0000 +1.000 +1.000"));
}

}  // namespace
}  // namespace kernsel::test
