#include <random>

#include "fixtures.hpp"
#include "support/files.hpp"

namespace kernsel::test {
namespace {

using Race = Simulation;
using Budgets = Simulation;
using Reruns = Simulation;

double bowl(int /*n*/, int a, int b) {
  return 400 + 30.0 * (a - 7) * (a - 7) + 20.0 * (b - 3) * (b - 3);
}

TEST_F(Race, AHopelessKernelRunsOnceWhereverItIsListed) {
  engines = {steady("glacial", 2e7), steady("fast", 1e5), steady("slow", 3e5)};
  const ProblemReport report = tune_one();
  EXPECT_EQ(winner_of(report), "fast");
  EXPECT_EQ(std::pair(launches["glacial"], launches["slow"]), std::pair(1, 2));
  const Measurement glacial = entry_of(report, "glacial");
  EXPECT_EQ(std::tuple(glacial.outcome, glacial.stop_reason, glacial.time_us),
            std::tuple(Outcome::dropped, StopReason::too_slow, 2e7));
}

TEST_F(Race, OneDisturbedLaunchDropsNobody) {
  for (const int disturbed : {0, 1, 2, 3, 4, 5}) {
    launches.clear();
    engines = {steady("second", 1200),
               scripted("best", [=](int launch) { return launch == disturbed ? 9000.0 : 1000.0; })};
    EXPECT_EQ(winner_of(tune_one(1 + disturbed)), "best") << disturbed;
  }
}

TEST_F(Race, InterleavingSeesThroughDrift) {
  // The device slows by 0.5% with each launch, more than the gap between the two over a screening.
  std::vector<std::string> sampled;
  const auto drifting = [&](double time_us) {
    return [&, time_us](int) {
      if (runtime->is_sampling()) sampled.push_back(order.back());
      return time_us * (1 + 0.005 * static_cast<double>(order.size()));
    };
  };
  engines = {scripted("early", drifting(1000)), scripted("late", drifting(996))};
  options.tie = 0;
  const ProblemReport report = tune_one();
  EXPECT_GE(entry_of(report, "late").samples, 5U);
  EXPECT_NEAR(entry_of(report, "late").time_us / entry_of(report, "early").time_us, 0.996, 0.006);
  ASSERT_GE(sampled.size(), 4U);
  EXPECT_EQ(std::count(sampled.end() - 4, sampled.end(), "late"), 2);
}

TEST_F(Race, ReportsTiesAndKeepsTheIncumbent) {
  engines = {steady("holder", 1000), steady("behind", 1050)};
  EXPECT_EQ(winner_of(tune_one()), "holder");
  engines.insert(engines.begin(), steady("as_good", 998));
  const ProblemReport tied = tune_one();
  EXPECT_EQ(winner_of(tied), "holder");
  EXPECT_TRUE(result_of(tied, "as_good").tied);
  EXPECT_FALSE(result_of(tied, "behind").tied);
  engines.push_back(steady("better", 980));
  EXPECT_EQ(winner_of(tune_one()), "better");
  EXPECT_EQ(must(store.winners(must(tuner()).scope())).at(0).measurement.solution, "better");
}

TEST_F(Race, FindsTheBestUnderNoiseInATenthOfTheTime) {
  options.budget.evaluations = Budget::every_solution;
  for (unsigned seed = 1; seed <= 5; ++seed) {
    std::mt19937 random(seed);
    std::vector<double> truth(225);
    for (double& time : truth)
      time = 300 * std::exp(std::uniform_real_distribution(0.0, 2.0)(random));
    double spent = 0;
    engines = {grid(15, [&](int, int a, int b) {
      const double spike = random() % 50 == 0 ? 3 : 1;
      const double time = truth[static_cast<unsigned>(15 * a + b)] * spike *
                          std::normal_distribution(1.0, 0.01)(random);
      spent += time;
      return time;
    })};
    const Setting won = tune_one(static_cast<int>(seed)).winner()->setting;
    EXPECT_LT(truth[15 * won[0].value.as<std::size_t>() + won[1].value.as<std::size_t>()],
              1.01 * *std::min_element(truth.begin(), truth.end()));
    EXPECT_LT(spent, 10 * std::accumulate(truth.begin(), truth.end(), 0.0));
  }
}

TEST_F(Race, ShortKernelsAreBatchedUnlessCold) {
  engines = {steady("short", 2)};
  const Measurement warm = entry_of(tune_one(), "short");
  EXPECT_EQ(std::pair(warm.time_us, warm.cache_mode), std::pair(2.0, CacheMode::warm));
  EXPECT_GT(launches["short"], 100);
  launches.clear();
  options.cache_mode = CacheMode::cold;
  const ProblemReport cold = tune_one();
  EXPECT_EQ(cold.evaluations, 1U);
  EXPECT_EQ(entry_of(cold, "short").cache_mode, CacheMode::cold);
  const auto is_cold = [](const SampleOptions& sample) {
    return sample.cache_mode == CacheMode::cold;
  };
  EXPECT_EQ(std::count_if(runtime->samples.begin(), runtime->samples.end(), is_cold), 3 + 5);
  EXPECT_LE(launches["short"], 1 + 3 + 5 + 8);
}

TEST_F(Race, ASurveyTimesEverythingThatARaceDropped) {
  engines = {grid(15, bowl)};
  options.budget.evaluations = 20;
  options.strategy = exhaustive_search();
  tune_one();
  options = {};
  options.timing = Timing::survey;
  tune_one();
  const TimingTable table = must(store.timing_table(must(tuner()).scope()));
  EXPECT_EQ(table.entries.size(), 225U);
  for (const auto& entry : table.entries) EXPECT_EQ(entry.outcome, Outcome::timed);
}

TEST_F(Budgets, AMillionSettingsAreSearchedButNotListed) {
  engines = {
      grid(1000, [](int, int a, int b) { return 400.0 + std::abs(a - 700) + std::abs(b - 300); })};
  options.budget.evaluations = Budget::every_solution;
  EXPECT_THAT(error_of(tuner()), mentions("grid", "1000000", "10000"));
  options.budget.evaluations = 30;
  options.strategy = random_search();
  const ProblemReport report = tune_one();
  EXPECT_EQ(report.evaluations, 30U);
  EXPECT_LT(report.winner()->measurement.time_us, entry_of(report, "grid[a=0,b=0]").time_us / 2);
  EXPECT_EQ(tune_one().evaluations, 0U);
}

TEST_F(Budgets, TheDefaultSearchStartsFromASimilarProblemsWinner) {
  engines = {grid(10, bowl)};
  EXPECT_EQ(winner_of(tune_one(100)), "grid[a=7,b=3]");
  order.clear();
  options.budget.evaluations = 5;
  const ProblemReport report = tune_one(101);
  EXPECT_EQ(order.front(), "grid[a=7,b=3]");
  EXPECT_EQ(report.evaluations, 5U);
}

TEST_F(Budgets, SweepsNarrowTheSpaceAndOverlapsRunOnce) {
  engines = {grid(10, bowl), steady("unswept", 1)};
  options.sweeps = {{"grid", {{"a", {0, 7}}}}, {"grid", {{"a", {7}}, {"b", {0, 3}}}}};
  for (const int n : {1, 2}) {
    const ProblemReport report = tune_one(n);
    EXPECT_EQ(report.candidates.size(), 3U);
    EXPECT_EQ(winner_of(report), "grid[a=7,b=3]");
    options.strategy = random_search();
  }
}

TEST_F(Budgets, ASpentClockStillTimesOneSolution) {
  engines = {grid(4, bowl)};
  options.budget.time_per_problem = std::chrono::nanoseconds(1);
  const TuneReport report = must(must(tuner()).tune({{1}, {2}}, store));
  EXPECT_TRUE(report.cut_short);
  EXPECT_EQ(report.problems.at(1).evaluations, 1U);
  EXPECT_NE(report.problems.at(1).winner(), nullptr);
}

TEST_F(Budgets, AVastSpaceThatDoesNotApplyIsNotSiftedPastTheClock) {
  int asked = 0;
  const auto vast = engine<Scale, ScaleArgs>("vast")
                        .knob<int>({"a", 0, IntegerRange{0, 299}})
                        .knob<int>({"b", 0, IntegerRange{0, 299}})
                        .applies_if([&](const Scale&, int, int) { return ++asked < 0; })
                        .launch([](const Scale&, const ScaleArgs&, HostStream, int, int) {});
  engines = {vast, steady("plain", 500)};
  options.budget.time_per_problem = std::chrono::nanoseconds(1);
  EXPECT_EQ(winner_of(tune_one()), "plain");
  EXPECT_LT(asked, 20'000);
}

TEST_F(Budgets, CancellingKeepsWhatWasMeasuredAndARerunFinishes) {
  engines = {grid(10, bowl)};
  std::vector<TuneProgress> seen;
  options.progress = [&](const TuneProgress& progress) { seen.push_back(progress); };
  options.cancelled = [&] { return seen.size() == 25; };
  const TuneReport report = must(must(tuner()).tune({{1}, {2}}, store));
  EXPECT_TRUE(report.cut_short);
  EXPECT_EQ(report.problems.size(), 1U);
  EXPECT_EQ(report.problems.at(0).candidates.size(), 25U);
  EXPECT_THAT(seen.at(24).line(), mentions("0 of 2 problems", "25 evaluations", "left"));
  EXPECT_NEAR(seen.at(24).left.value().count(), 7 * seen.at(24).elapsed.count(), 1e-9);
  options.cancelled = nullptr;
  const ProblemReport rest = tune_one(1);
  EXPECT_EQ(rest.evaluations, 75U);
  EXPECT_EQ(winner_of(rest), "grid[a=7,b=3]");
}

TEST_F(Reruns, CheckOnlyTheWinnerAndAChangedEngineAloneIsStale) {
  engines = {steady("a", 1000), steady("b", 5000), steady("c", 9000)};
  tune_one();
  order.clear();
  std::reverse(engines.begin(), engines.end());
  EXPECT_EQ(winner_of(tune_one()), "a");
  EXPECT_THAT(order, ::testing::Each("a"));
  engines[0] = steady("c", 500, {}, 2);
  const ProblemReport report = tune_one();
  EXPECT_EQ(std::pair(winner_of(report), report.evaluations),
            std::pair(std::string("c"), std::uint64_t{1}));
}

TEST_F(Reruns, HoldTheFinalThatAKilledRunNeverReached) {
  engines = {steady("old", 1000)};
  tune_one();
  engines.push_back(steady("new", 950));
  // An exception from here ends the problem as a kill does, with the screening in the store.
  options.progress = [](const TuneProgress& progress) {
    if (progress.problems_done == 0) throw std::runtime_error("killed");
  };
  EXPECT_THAT(winner_of(tune_one()), mentions("killed"));
  options.progress = nullptr;
  EXPECT_EQ(winner_of(tune_one()), "new");
  order.clear();
  EXPECT_EQ(winner_of(tune_one()), "new");
  EXPECT_THAT(order, ::testing::Each("new"));
}

TEST_F(Reruns, AReadOnlyStoreAnswersThoughItHoldsNoFinal) {
  const TemporaryFolder folder;
  engines = {steady("a", 1000), steady("b", 1050)};
  store = must(ResultsStore::open(folder.path("results.db")));
  options.timing = Timing::survey;
  tune_one();
  store = must(ResultsStore::open(folder.path("results.db"), {true}));
  options.timing = Timing::race;
  order.clear();
  EXPECT_EQ(winner_of(tune_one()), "a");
  EXPECT_TRUE(order.empty());
}

TEST_F(Reruns, TheDroppedGetAnotherChanceWhenTheWinnerGoes) {
  engines = {steady("a", 1000), steady("b", 5000)};
  EXPECT_EQ(entry_of(tune_one(), "b").outcome, Outcome::dropped);
  options.excluded_engines = {"a"};
  EXPECT_EQ(winner_of(tune_one()), "b");
  EXPECT_EQ(must(store.winners(must(tuner()).scope())).at(0).measurement.solution, "a");
}

TEST_F(Reruns, WantOfMemoryIsNotHeldAgainstASolution) {
  engines = {steady("a", 1000), steady("hungry", 500, Needs{1'000'000})};
  runtime->max_allocation = 100'000;
  EXPECT_THAT(entry_of(tune_one(), "hungry").message, mentions("its workspace", "out of memory"));
  runtime->max_allocation = SIZE_MAX;
  EXPECT_EQ(winner_of(tune_one()), "hungry");
}

TEST_F(Race, ABrokenBuildEndsNothing) {
  using Made = Result<Launcher<Scale, ScaleArgs>>;
  const auto built = [](const char* name, const Made& made) {
    return engine<Scale, ScaleArgs>(name).prepare(
        [made](const Device&, const Setting&) { return made; });
  };
  engines = {built("wordy", fail(Error(ErrorCode::runtime, "error" + std::string(2 << 20, '!')))),
             built("empty", Launcher<Scale, ScaleArgs>()), steady("good", 500)};
  const ProblemReport report = tune_one();
  EXPECT_EQ(winner_of(report), "good");
  EXPECT_THAT(entry_of(report, "wordy").message, mentions("build: error!"));
  EXPECT_THAT(entry_of(report, "empty").message, mentions("empty launcher"));
}

TEST_F(Reruns, FailuresAreRememberedUnlessRetried) {
  engines = {steady("a", 1000), scripted("recovers", [](int launch) -> Result<double> {
               if (launch == 0) return fail(ErrorCode::runtime, "busy");
               return 500.0;
             })};
  tune_one();
  EXPECT_THAT(entry_of(tune_one(), "recovers").message, mentions("busy"));
  options.retry_failed = true;
  EXPECT_EQ(winner_of(tune_one()), "recovers");
}

}  // namespace
}  // namespace kernsel::test
