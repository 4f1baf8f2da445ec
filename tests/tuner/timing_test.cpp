#include <cmath>
#include <limits>

#include "fixtures.hpp"

namespace kernsel::test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

class SingleTiming : public Simulation {
 protected:
  SingleTiming() { options.timing = Timing::fixed_average; }

  /// The check's launch and one warm-up come first, and then `times`, over and over.
  ScaleEngine sequence(const std::string& name, const std::vector<double>& times) {
    return scripted(name, [times](int launch) {
      return launch < 2 ? 1.0 : times[static_cast<std::size_t>(launch - 2) % times.size()];
    });
  }

  /// It notes each launch with `global.benchmarking` set, which needs 1000 bytes.
  ScaleEngine primable(bool priming_fails) {
    return engine<Scale, ScaleArgs>("primable")
        .knob("global.benchmarking", {0, 1})
        .needs([](const Scale&, int priming) { return Needs{priming == 1 ? 1000U : 0U}; })
        .launch([=](const Scale& scale, const ScaleArgs& args, HostStream, int priming) {
          const Cost cost = [&](int) -> Result<double> {
            if (priming == 1 && priming_fails) return fail(ErrorCode::runtime, "no cache");
            return 5.0;
          };
          return spend(priming == 1 ? "priming" : "run", cost, scale, args);
        });
  }
};

TEST(Statistics, RobustTimeDropsOnlySlowOutliers) {
  EXPECT_DOUBLE_EQ(statistics_of(std::vector<double>{10, 11, 12, 13, 100}).robust, 11.5);
  EXPECT_DOUBLE_EQ(statistics_of(std::vector<double>{10, 10, 10, 10, 100}).robust, 28);
  EXPECT_DOUBLE_EQ(statistics_of(std::vector<double>{1, 99, 100, 101, 102}).robust, 80.6);
  const SampleStatistics pair = statistics_of(std::vector<double>{2, 6});
  EXPECT_EQ(std::tuple(pair.min, pair.mean, pair.median, pair.deviation), std::tuple(2, 4, 4, 2));
  EXPECT_EQ(statistics_of(std::vector<double>(3, 0.1)).mean, 0.1);
}

TEST_F(SingleTiming, BadOptionsAreNamedEvenWithoutARuntime) {
  engines = {steady("a", 1)};
  const auto error_with = [&](Timing timing, const std::function<void(TuneOptions&)>& change) {
    TuneOptions changed;
    changed.timing = timing;
    change(changed);
    return error_of(make_tuner(nullptr, engines, make_scale_args, changed));
  };
  constexpr Timing stable = Timing::run_until_stable;
  EXPECT_THAT(error_with(stable, [](auto& o) { o.warmup_iterations = -1; }),
              mentions("warmup_iterations", "-1"));
  EXPECT_THAT(error_with(stable, [](auto& o) { o.window_size = 1; }), mentions("window_size"));
  EXPECT_THAT(error_with(stable, [](auto& o) { o.max_iterations = 2; }),
              mentions("max_iterations"));
  for (const double threshold : {0.0, 1.0, -0.5, not_a_number}) {
    EXPECT_THAT(error_with(stable, [&](auto& o) { o.stability_threshold = threshold; }),
                mentions("stability_threshold", "above 0"));
  }
  const auto no_iterations = [](TuneOptions& o) { o.timed_iterations = 0; };
  EXPECT_THAT(error_with(Timing::fixed_average, no_iterations), mentions("timed_iterations"));
  EXPECT_THAT(error_with(stable, no_iterations), mentions("runtime is null"));
  EXPECT_THAT(error_with(stable, [](auto& o) { o.excluded_engines = {"b"}; }),
              mentions("excluded_engines", "did you mean 'a'"));
}

TEST_F(SingleTiming, RunsUntilTheWindowIsStable) {
  options.timing = Timing::run_until_stable;
  options.max_iterations = 10;
  engines = {sequence("constant", {10}), sequence("late", {5, 9, 5, 10, 10, 10}),
             sequence("never", {10, 20})};
  const ProblemReport report = tune_one();
  const auto stop = [&](const char* name) {
    return std::pair(entry_of(report, name).samples, entry_of(report, name).stop_reason);
  };
  EXPECT_EQ(stop("constant"), std::pair(3U, StopReason::converged));
  EXPECT_EQ(stop("late"), std::pair(6U, StopReason::converged));
  EXPECT_EQ(stop("never"), std::pair(10U, StopReason::sample_limit));
  EXPECT_THAT(result_of(report, "late").samples, ::testing::ElementsAre(5, 9, 5, 10, 10, 10));
}

TEST_F(SingleTiming, AFailedRunNamesItsIterationAndCause) {
  options.timed_iterations = 5;
  engines = {scripted("flaky", [](int launch) -> Result<double> {
    if (launch == 4) return fail(ErrorCode::runtime, "the bus fell off");
    return 3.0;
  })};
  const ProblemReport report = tune_one();
  EXPECT_EQ(result_of(report, "flaky").samples.size(), 2U);
  EXPECT_EQ(entry_of(report, "flaky").outcome, Outcome::failed);
  EXPECT_THAT(entry_of(report, "flaky").message, mentions("iteration 2", "the bus fell off"));
  EXPECT_EQ(report.error.value().code(), ErrorCode::runtime);
}

TEST_F(SingleTiming, RanksSuccessesAndListsFailuresLast) {
  engines = {steady("slow", 30), steady("fast", 10), steady("medium", 20),
             scripted("failed", [](int) -> Result<double> { throw std::runtime_error("oops"); })};
  std::vector<std::pair<std::string, int>> ranks;
  for (const CandidateResult& each : tune_one().candidates) {
    ranks.emplace_back(each.measurement.solution, each.rank);
  }
  EXPECT_EQ(ranks, (decltype(ranks){{"fast", 0}, {"medium", 1}, {"slow", 2}, {"failed", -1}}));
  EXPECT_EQ(launches["fast"], 1 + 1 + 10);
}

TEST_F(SingleTiming, TheRuntimesDeviceIsCurrentWhileASolutionIsPrepared) {
  const ScaleEngine inner = steady("inner", 5);
  engines = {
      engine<Scale, ScaleArgs>("loaded").prepare([&](const Device& device, const Setting& setting) {
        EXPECT_FALSE(runtime->current.expired());
        return inner.prepare(device, setting);
      })};
  EXPECT_EQ(winner_of(tune_one()), "loaded");
  EXPECT_TRUE(runtime->current.expired());
}

TEST_F(SingleTiming, OneLuckySampleDoesNotWin) {
  engines = {sequence("noisy", {1, 20, 20, 20, 20}), sequence("even", {10})};
  options.tie = 0;
  EXPECT_EQ(winner_of(tune_one()), "even");
}

TEST_F(SingleTiming, NegativeReadingsAreRetakenAFewTimes) {
  options.timed_iterations = 2;
  engines = {sequence("sometimes", {-1, 4}), sequence("always", {-1})};
  const ProblemReport report = tune_one();
  EXPECT_THAT(result_of(report, "sometimes").samples, ::testing::ElementsAre(4, 4));
  EXPECT_EQ(entry_of(report, "always").failure, FailureReason::bad_time);
  EXPECT_EQ(launches["always"], 2 + 1 + 8);
}

TEST_F(SingleTiming, ImpossibleTimesNeverWin) {
  engines = {steady("zero", 0), steady("negative", -1), steady("nan", not_a_number),
             steady("infinite", std::numeric_limits<double>::infinity()), steady("honest", 50)};
  int n = 1;
  for (const Timing timing :
       {Timing::race, Timing::survey, Timing::run_until_stable, Timing::fixed_average}) {
    options.timing = timing;
    const ProblemReport report = tune_one(++n);
    EXPECT_EQ(winner_of(report), "honest");
    for (const char* name : {"zero", "negative", "nan", "infinite"}) {
      EXPECT_EQ(entry_of(report, name).failure, FailureReason::bad_time) << name;
    }
  }
}

TEST_F(SingleTiming, IfOneCannotHideHostLatencyNoneDoes) {
  engines = {steady("plain", 10), scripted("synchronising", [this](int) {
               runtime->waits_for_stream = true;
               return 20.0;
             })};
  const ProblemReport report = tune_one();
  EXPECT_FALSE(result_of(report, "plain").device_only);
  EXPECT_FALSE(result_of(report, "synchronising").device_only);
  EXPECT_FALSE(runtime->samples.back().hide_host_latency);
}

TEST_F(SingleTiming, TheWorkspaceLimitExcludesAndEqualityFits) {
  options.limits.workspace = 128;
  engines = {steady("greedy", 1, Needs{222}), steady("exact", 2, Needs{128})};
  const ProblemReport report = tune_one();
  EXPECT_EQ(winner_of(report), "exact");
  const CandidateResult greedy = result_of(report, "greedy");
  EXPECT_EQ(
      std::tuple(greedy.rank, greedy.excluded, greedy.measurement.workspace, launches["greedy"]),
      std::tuple(-1, true, 222U, 0));
  EXPECT_THAT(greedy.measurement.message, mentions("222", "exceeds limit", "128"));
}

TEST_F(SingleTiming, FiltersThatExcludeEverythingStillGiveEachResult) {
  Needs atomic;
  atomic.notes = Notes::nondeterministic;
  engines = {steady("unlisted", 1), steady("barred", 1), steady("atomic", 1, atomic)};
  options.only_engines = {"barred", "atomic"};
  options.excluded_engines = {"barred"};
  options.limits.deterministic_only = true;
  const ProblemReport report = tune_one();
  EXPECT_EQ(report.error.value().code(), ErrorCode::invalid_value);
  EXPECT_THAT(winner_of(report), mentions("n=8", "3 excluded by the caller"));
  EXPECT_THAT(entry_of(report, "unlisted").message, mentions("only_engines"));
  EXPECT_THAT(entry_of(report, "barred").message, mentions("excluded_engines"));
  EXPECT_THAT(entry_of(report, "atomic").message, mentions("nondeterministic"));
  EXPECT_TRUE(order.empty());
}

TEST_F(SingleTiming, ACustomRankingMayOnlyReorder) {
  engines = {steady("fast", 1), steady("slow", 2)};
  using Order = std::vector<std::size_t>;
  options.ranking = [](const auto&) { return Order{1, 0}; };
  EXPECT_EQ(winner_of(tune_one(1)), "slow");
  options.ranking = [](const auto&) -> Order { throw std::runtime_error("undecided"); };
  const ProblemReport thrown = tune_one(2);
  EXPECT_EQ(winner_of(thrown), "fast");
  EXPECT_THAT(thrown.warnings.at(0), mentions("ranking", "undecided"));
  for (const Order& bad : {Order{1}, Order{1, 1}, Order{2, 0}}) {
    options.ranking = [&](const auto&) { return bad; };
    const ProblemReport report = tune_one(3);
    EXPECT_EQ(winner_of(report), "fast");
    EXPECT_THAT(report.warnings.at(0), mentions("each position"));
  }
}

TEST_F(SingleTiming, PrimingRunsOnceBeforeAnythingElse) {
  engines = {primable(false), steady("other", 9)};
  EXPECT_FALSE(result_of(tune_one(1), "primable").primed);
  EXPECT_EQ(launches["priming"], 0);
  order.clear();
  options.priming = Priming::abort_on_failure;
  const ProblemReport report = tune_one(2);
  EXPECT_EQ(std::pair(order.front(), launches["priming"]), std::pair(std::string("priming"), 1));
  EXPECT_TRUE(result_of(report, "primable").primed);
  EXPECT_FALSE(result_of(report, "other").primed);
}

TEST_F(SingleTiming, FailedPrimingAbortsOrIsNoted) {
  engines = {primable(true)};
  options.priming = Priming::abort_on_failure;
  EXPECT_THAT(error_of(must(tuner()).tune({{8}}, store)), mentions("priming", "no cache"));
  options.priming = Priming::measure_unprimed_on_failure;
  const CandidateResult result = result_of(tune_one(), "primable");
  EXPECT_EQ(std::tuple(result.rank, result.primed, result.not_primed, result.measurement.message),
            std::tuple(0, false, "no cache", ""));
}

TEST_F(SingleTiming, PrimingThatDoesNotFitIsSkipped) {
  engines = {primable(true)};
  options.priming = Priming::abort_on_failure;
  options.limits.workspace = 10;
  const CandidateResult result = result_of(tune_one(), "primable");
  EXPECT_EQ(result.rank, 0);
  EXPECT_THAT(result.not_primed, mentions("1000", "exceeds limit"));
}

}  // namespace
}  // namespace kernsel::test
