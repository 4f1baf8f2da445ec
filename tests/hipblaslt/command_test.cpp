#include "made_up.hpp"
#include "support/tool.hpp"

namespace kernsel::test {

class Command : public ::testing::Test {
 protected:
  static Json selected(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"select", "--format", "json"});
    const ToolRun run = run_tool(arguments);
    EXPECT_EQ(run.exit_code, 0) << run.err;
    return Json::parse(run.out);
  }

  static std::string complaint(const std::vector<std::string>& arguments) {
    const ToolRun run = run_tool(arguments);
    EXPECT_EQ(run.exit_code, 1);
    EXPECT_EQ(run.out, "");
    return run.err;
  }

  const TemporaryFolder folder;
  const std::string master = write_master(folder);
  const std::string problems = folder.write("problems.csv", "m,n,k\n2,5,4000\n0,1,1\n8,8,8\n");
};

TEST_F(Command, SelectKeepsEveryRowInItsPlace) {
  const Json answer = selected({folder.path(), problems, "--device", "mi210", "--top", "3"});
  ASSERT_EQ(answer.size(), 3U);
  EXPECT_EQ(
      answer[0]["solutions"][0],
      Json({{"name", "s11_GSU7"}, {"index", 11}, {"origin", "nearest"}, {"workspace", 28672}}));
  EXPECT_EQ(answer[0]["solutions"][2]["origin"], "fallback");
  EXPECT_EQ(answer[1]["solutions"], Json::array());
  EXPECT_EQ(answer[2]["solutions"][0]["origin"], "exact");
  EXPECT_EQ(selected({master, problems, "-d", "mi210", "--top", "3", "--no-top-up"})[0]["solutions"]
                .size(),
            1U);
  EXPECT_EQ(selected({master, problems, "-d", "mi210", "--all", "kind"})[1]["solutions"].size(),
            4U);
  EXPECT_THAT(run_tool({"select", master, problems, "-d", "mi210"}).out,
              mentions("origin", "s11_GSU7", "none: ", "exact"));
}

TEST_F(Command, SelectTakesOneProblemByFlags) {
  const Json answer = selected(
      {master, "-d", "gfx90a:110", "-m", "2", "-n", "5", "-k", "4000", "--workspace", "0"});
  EXPECT_EQ(answer[0]["solutions"][0]["index"], 10);
}

TEST_F(Command, SelectPrintsOnlyTimes) {
  std::istringstream lines(run_tool({"select", master, problems, "-d", "mi210", "--time"}).out);
  std::vector<std::string> names;
  for (std::string name, value; lines >> name >> value;) names.push_back(name);
  EXPECT_THAT(names, ElementsAre("first_answer_ns", "new_problem_median_ns", "new_problem_p99_ns",
                                 "new_problem_mean_ns", "repeated_problem_median_ns",
                                 "repeated_problem_p99_ns", "repeated_problem_mean_ns", "clock_ns",
                                 "peak_rss_kib"));
}

TEST_F(Command, PackKeepsTheAnswersInBothForms) {
  const Json expected = selected({master, problems, "-d", "mi210", "--top", "5"});
  for (const char* name : {"packed.kernsel", "packed.json"}) {
    ASSERT_EQ(
        run_tool({"pack", folder.path(), "--device", "mi210", "-o", folder.path(name)}).exit_code,
        0);
    EXPECT_EQ(selected({folder.path(name), problems, "--top", "5"}), expected);
  }
  EXPECT_THAT(complaint({"pack", master, "-d", "mi300x", "-o", folder.path("x")}),
              mentions("nothing for gfx942:304", "gfx90a"));
}

TEST_F(Command, ExplainAndInspectShowTheTree) {
  EXPECT_THAT(
      run_tool({"explain", master, "-d", "mi250x", "-m", "2", "-n", "5", "-k", "4000",
                "--workspace", "9"})
          .out,
      mentions("selected: s10_GSU1", "grid", "refused: s11_GSU7", "28672 bytes of workspace"));
  EXPECT_THAT(run_tool({"inspect", master}).out,
              mentions("gfx90a:104", "solutions: 4", "lazy: tuned"));
  EXPECT_THAT(run_tool({"inspect", master, "--index", "11"}).out,
              mentions("kernel: s11", "part: general"));
}

TEST_F(Command, BadInputExitsWithOne) {
  EXPECT_THAT(complaint({"select", master, problems}), mentions("--device", "gfx90a:104"));
  EXPECT_THAT(complaint({"select", master, problems, "-d", "mi211"}),
              mentions("did you mean 'mi210'"));
  EXPECT_THAT(complaint({"select", master, "-d", "mi210"}), mentions("problem"));
  EXPECT_THAT(
      complaint({"select", master, folder.write("bad.csv", "m,n,k\n1,x,1\n"), "-d", "mi210"}),
      mentions("bad.csv", "line 2"));
  EXPECT_THAT(complaint({"select", problems, problems}),
              mentions("problems.csv", "not a kernsel library"));
  EXPECT_THAT(complaint({"select", master, problems, "--top", "many"}), mentions("--top"));
  folder.write("general.dat", "");
  EXPECT_THAT(complaint({"select", master, problems, "-d", "mi210"}),
              mentions("general.dat", "empty"));
}

}  // namespace kernsel::test
