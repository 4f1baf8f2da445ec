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

TEST_F(Command, EachMarksAnEstimate) {
  Json novel = whole_solution(5);
  novel["sizeMapping"]["novelty"] = 1;
  const std::string library = folder.write("novel.dat", dat({novel}, single(5)));
  const std::string one = folder.write("one.csv", "m,n,k,trans_a\n2,5,4000,N\n");
  const auto said = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {one, "-d", "mi210"});
    EXPECT_THAT(complaint(arguments), mentions("'novelty'", "--estimate-unknown"));
    arguments.emplace_back("--estimate-unknown");
    const ToolRun run = run_tool(arguments);
    EXPECT_EQ(run.exit_code, 0) << run.err;
    return run.out + run.err;
  };
  for (const char* command : {"select", "explain", "report", "export"})
    EXPECT_THAT(said({command, library}), mentions("kernsel's estimate")) << command;
  EXPECT_THAT(said({"diff", master, library}), mentions("kernsel's estimate"));
  EXPECT_THAT(said({"select", library, "--format", "json"}), mentions("\"estimated\": true"));
  EXPECT_THAT(said({"select", library, "--format", "csv"}), mentions(",estimated\n", "GSU1,1\n"));
  EXPECT_THAT(run_tool({"select", master, one, "-d", "mi210", "--format", "csv"}).out,
              mentions(",solution\n"));
}

TEST_F(Command, ALogOfRocblasIsAskedAsRocblasAsks) {
  const std::string library = folder.write(
      "rocblas.dat", dat({rocblas_solution(0, {test_of("DeterministicMode", false)}),
                          rocblas_solution(1, {test_of("Fp16AltImpl")}),
                          rocblas_solution(2, {test_of("CEqualsD")}), rocblas_solution(3)},
                         euclidean({{8, 8, 8, 0}, {8, 8, 9, 1}, {8, 8, 10, 2}, {8, 8, 11, 3}})));
  const std::string log =
      folder.write("run.log",
                   "rocblas-bench -f gemm -r f32_r -m 8 -n 8 -k 8 --atomics_allowed\n"
                   "rocblas-bench -f gemm_ex -r f32_r -m 8 -n 8 -k 8 --flags 4\n"
                   "rocblas-bench -f gemm -r f32_r -m 8 -n 8 -k 8\n"
                   "rocblas-bench -f gemm_ex -r f32_r -m 8 -n 8 -k 8 --transposeA C\n"
                   "rocblas-bench -f gemm -r f32_r -m 8 -n 1 -k 8 --transposeA T\n");
  const Json answers = selected({library, log, "-d", "mi210"});
  for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(answers[i]["solutions"][0]["index"], i);
  const ToolRun report = run_tool({"report", library, log, "-d", "mi210"});
  EXPECT_THAT(report.out, mentions("in 1 problem, goes to rocBLAS's matrix-vector kernels"));
  EXPECT_EQ(report.err, "");
  for (const char* command : {"select", "explain", "report"}) {
    EXPECT_THAT(run_tool({command, master, log, "-d", "mi210"}).err,
                mentions("run.log, line 1", "rocBLAS logged", "is hipBLASLt's"));
  }
  const std::string conjugates = folder.write("c.csv", "m,n,k,type,trans_a\n8,8,8,c32,C\n");
  EXPECT_THAT(selected({library, conjugates})[0]["problem"].dump(), mentions("conjugate_a=1"));
}

TEST_F(Command, ExportCarriesRocblasWinners) {
  const auto build = [&](const char* file, const std::vector<std::pair<int, const char*>>& names) {
    std::vector<Json> held;
    std::vector<Indices> entries;
    for (const auto& [index, name] : names) {
      held.emplace_back(rocblas_solution(index))["name"] = name;
      entries.push_back({index, 8, 8, index});
    }
    return folder.write(file, dat(held, euclidean(entries)));
  };
  const std::string old = build("old.dat", {{40, "stays"}, {41, "goes"}});
  const std::string now = build("new.dat", {{40, "comes"}, {7, "stays"}});
  const auto carried = [&](const std::string& version, int first, int second) {
    const std::string results = folder.write(
        "results.csv", fmt::format("Validator,ROCBLAS_VERSION,{}\n"
                                   "GemmTunableOp_float_NN,nn_8_8_8,Gemm_Rocblas_{},0.5\n"
                                   "GemmTunableOp_float_NN,nn_9_9_9,Gemm_Rocblas_{},0.5\n",
                                   version, first, second));
    const ToolRun run = run_tool({"export", master, results, "-d", "mi210", "--format", "tunableop",
                                  "--rocblas", now, "--rocblas-from", old, "--like",
                                  folder.write("like.csv", "Validator,ROCBLAS_VERSION,5.2.0.b\n")});
    return run.out + run.err;
  };
  const auto is_carried =
      mentions("nn_8_8_8,Gemm_Rocblas_-18,0.5", "lacks its solution, goes", "1 carried");
  EXPECT_THAT(carried("4.4.0.a", 41, 42), is_carried);
  EXPECT_THAT(carried("5.2.0.a", -51, -52), is_carried);
  EXPECT_THAT(carried("5.2.0.a", -9, 41), mentions("Gemm_Rocblas_-9,", "41 is not the number"));
  EXPECT_THAT(carried("5.0.0.a", -51, -52), mentions("not known how rocBLAS '5.0.0.a' numbers"));
  EXPECT_THAT(complaint({"export", now, problems}), mentions("rocBLAS's library", "--rocblas"));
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
