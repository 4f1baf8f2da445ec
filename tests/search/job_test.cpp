#include <kernsel/cluster/detail/job_folder.hpp>

#include "support/results.hpp"
#include "support/tool.hpp"

namespace kernsel::test {
namespace {

/// Runs simulated_job.cpp, which has 12 problems with 16 solutions each.
class Jobs : public ::testing::Test {
 protected:
  struct Log {
    std::map<std::int64_t, std::set<int>> ranks_of;  ///< Who launched kernels on each problem.
    std::size_t recorded = 0;
  };

  void SetUp() override {
    if (program.empty()) GTEST_SKIP() << "MPI is absent";
  }

  /// With no ranks, it runs without mpirun.
  ToolRun run(int ranks, const std::string& arguments = "") {
    std::filesystem::remove(folder.path("log"));
    const std::string mpirun = shell_quoted(KERNSEL_SOURCE_DIR "/tests/search/mpirun-here");
    const std::string line = fmt::format(
        "cd {} && {} {} folder=job log=log {} </dev/null >out 2>err", shell_quoted(folder.path()),
        ranks == 0 ? "" : fmt::format("{} -n {}", mpirun, ranks), shell_quoted(program), arguments);
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), contents_of(folder.path("out")), contents_of(folder.path("err"))};
  }

  [[nodiscard]] Log log() const {
    Log result;
    std::map<int, std::size_t> recorded;
    std::ifstream lines(folder.path("log"));
    std::string event;
    int rank = 0;
    for (std::int64_t value = 0; lines >> event >> rank >> value;) {
      if (event == "launched") result.ranks_of[value].insert(rank);
      if (event == "recorded") recorded[rank] = static_cast<std::size_t>(value);
    }
    for (const auto& each : recorded) result.recorded += each.second;
    return result;
  }

  [[nodiscard]] ResultsStore results(const std::string& job = "job") const {
    return must(ResultsStore::open(folder.path(job + "/results.db"), {true}));
  }

  /// The winner of each problem is the one that simulated_job.cpp makes fastest.
  void expect_right_winners(std::size_t devices = 1) const {
    const std::vector<ResultsScope> scopes = must(results().scopes());
    EXPECT_EQ(scopes.size(), devices);
    for (const ResultsScope& scope : scopes) {
      const std::vector<Winner> winners = must(results().winners(scope));
      EXPECT_EQ(winners.size(), 12U);
      for (const Winner& winner : winners) {
        const std::int64_t length = winner.problem.values[0];
        EXPECT_EQ(winner.measurement.solution,
                  fmt::format("sleeper[a={},b={}]", length % 4, length / 4 % 4));
      }
    }
  }

  static constexpr std::size_t all_entries = 12 * 16;
  TemporaryFolder folder;
#ifdef KERNSEL_SIMULATED_JOB
  const std::string program = KERNSEL_SIMULATED_JOB;
#else
  const std::string program;
#endif
};

TEST_F(Jobs, EachProblemGoesToOneRankAndARerunMeasuresNothing) {
  const ToolRun first = run(3, "sleep=0.01");
  ASSERT_EQ(first.exit_code, 0) << first.err;
  expect_right_winners();
  EXPECT_EQ(log().recorded, all_entries);
  for (const auto& [problem, ranks] : log().ranks_of) EXPECT_EQ(ranks.size(), 1U) << problem;
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path("job")), {}), 1);

  EXPECT_EQ(run(1).exit_code, 0);
  EXPECT_EQ(log().recorded, 0U);
  expect_right_winners();
}

TEST_F(Jobs, EachDeviceModelTunesEveryProblem) {
  const ToolRun mixed = run(3, "odd_rank=1 oddity=device");
  EXPECT_THAT(mixed.out, mentions("rank 1 problems 12 ")) << mixed.err;
  expect_right_winners(2);
}

TEST_F(Jobs, AutotuneSharesABudgetAndOneRankLearns) {
  const ToolRun tuned = run(3, "problems=60 timings=400");
  ASSERT_EQ(tuned.exit_code, 0) << tuned.err;
  EXPECT_THAT(tuned.out, mentions("stored", "verdict"));
  EXPECT_EQ(tuned.out.find("verdict"), tuned.out.rfind("verdict"));
  std::set<int> ranks;
  for (const auto& each : log().ranks_of) ranks.insert(each.second.begin(), each.second.end());
  EXPECT_EQ(ranks.size(), 3U);
  const std::size_t stored =
      must(results().timing_table(must(results().scopes()).at(0))).entries.size();
  EXPECT_GT(stored, 300U);
  EXPECT_LE(stored, 400U);
}

TEST_F(Jobs, AKilledJobGoesOnWithOtherRanks) {
  EXPECT_NE(run(3, "odd_rank=0 oddity=dies").exit_code, 0);
  const Log before = log();
  std::filesystem::copy(folder.path("job"), folder.path("copy"));
  must(detail::gather_parts(folder.path("copy")));
  const ResultsStore kept = results("copy");
  const std::size_t stored = must(kept.timing_table(must(kept.scopes()).at(0))).entries.size();
  EXPECT_GE(before.recorded, 25U);
  EXPECT_GE(stored, before.recorded);
  EXPECT_LT(stored, all_entries);

  folder.write("job/part-killed-at-birth.db", "");
  const ToolRun resumed = run(2);
  ASSERT_EQ(resumed.exit_code, 0) << resumed.err;
  EXPECT_EQ(log().recorded, all_entries - stored);
  expect_right_winners();
}

TEST_F(Jobs, OneRanksTroubleIsNamedAndHangsNoOther) {
  const auto error = [&](const std::string& oddity) {
    const ToolRun failed = run(2, "odd_rank=1 oddity=" + oddity);
    EXPECT_EQ(failed.exit_code, 1);
    return failed.err;
  };
  EXPECT_THAT(error("leaves"), ::testing::AnyOf(mentions("no GPU"), mentions("rank 1 left")));
  EXPECT_THAT(error("problems"), mentions("ranks 0 and 1 differ"));
  EXPECT_THAT(error("folder"), mentions("rank 1", "job-elsewhere", "shared"));
  EXPECT_THAT(error("broken"), mentions("rank 1", "3 failures in a row", "the GPU is lost"));
  EXPECT_EQ(must(results().winners(must(results().scopes()).at(0))).size(), 9U);
}

TEST_F(Jobs, ProblemsTooLargeForTheDeviceDoNotHoldUpTheRest) {
  const ToolRun shard = run(0, "shard=1/2 odd_rank=1 oddity=small");
  EXPECT_THAT(shard.out, mentions("problems 6 "));
  EXPECT_THAT(shard.err, mentions("it is too long"));
  EXPECT_GE(log().recorded, 16U);
}

TEST_F(Jobs, ShardsDivideTheProblemsAndMerge) {
  EXPECT_NE(run(0, "shard=1/3 odd_rank=1 oddity=dies").exit_code, 0);
  std::size_t recorded = log().recorded;
  std::vector<std::string> merge{"results", "merge", "--no-locks", "-o",
                                 folder.path("job/results.db")};
  for (int shard = 0; shard < 3; ++shard) {
    EXPECT_THAT(run(0, fmt::format("shard={}/3", shard)).out, mentions("problems 4 "));
    recorded += log().recorded;
    merge.push_back(folder.path(fmt::format("job/part-{}-of-3.db", shard)));
  }
  EXPECT_EQ(recorded, all_entries);
  EXPECT_EQ(run_tool(merge).err, "");
  expect_right_winners();

  EXPECT_EQ(run(0, "shard=0/1").exit_code, 0);
  EXPECT_EQ(log().recorded, 0U);
  EXPECT_THAT(run(0, "shard=3/3").err, mentions("from 0 to 2"));
  for (const char* shard : {"3", "1/0", "a/b", "1/2/3"}) {
    EXPECT_THAT(run(0, std::string("shard=") + shard).err, mentions("is not I/N"));
  }
}

}  // namespace
}  // namespace kernsel::test
