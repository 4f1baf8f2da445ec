#include <random>
#include <thread>

#include "support/dispatch.hpp"

namespace kernsel::test {

using std::chrono::milliseconds;

class Live : public ::testing::Test {
 protected:
  SumDispatcher make() {
    SumDispatcher dispatcher(runtime, {plain("simple"), tiled(), split()}, options);
    dispatcher.on_miss([this](const Request<Sum>& request, Probe*, AnyStream,
                              milliseconds budget) -> Result<std::string> {
      tuned.push_back(request.problem.rows);
      budgets.push_back(budget);
      KERNSEL_TRY(runtime->synchronize(nullptr));
      return winner();
    });
    return dispatcher;
  }

  std::shared_ptr<kernsel::testing::TestRuntime> runtime =
      std::make_shared<kernsel::testing::TestRuntime>(host_runtime(1));
  DispatchOptions options;
  std::function<std::string()> winner = [] { return "tiled[block=8]"; };
  std::vector<std::int64_t> tuned;
  std::vector<milliseconds> budgets;
};

TEST_F(Live, TunesEachMissOnceAndLaunchesTheWinner) {
  const auto dispatcher = make();
  for (const int rows : {1, 2, 1, 2, 3}) EXPECT_EQ(launched(dispatcher, {sum(rows)}), "tiled");
  EXPECT_THAT(tuned, ElementsAre(1, 2, 3));
  EXPECT_EQ(dispatcher.counters()[Origin::exact], 5U);
  EXPECT_EQ(must(dispatcher.find_best_solution(sum(1))).policy, pins_policy_name);
}

TEST_F(Live, TheThreeSwitchesAreIndependent) {
  for (unsigned on = 0; on < 8; ++on) {
    options.use_results = (on & 1U) != 0;
    options.record_misses = (on & 2U) != 0;
    options.tune_on_miss = (on & 4U) != 0;
    tuned.clear();
    auto dispatcher = make();
    must(dispatcher.pin(sum(1), "split"));
    EXPECT_EQ(must(dispatcher.find_best_solution(sum(1))).solution,
              options.use_results ? "split" : "simple");
    EXPECT_EQ(launched(dispatcher, {sum(2)}),
              options.use_results && options.tune_on_miss ? "tiled" : "simple");
    EXPECT_EQ(dispatcher.misses().size(), options.record_misses ? 1U : 0U);
    EXPECT_EQ(tuned.size(), options.tune_on_miss ? 1U : 0U);
  }
}

TEST_F(Live, TuningStopsWhenItsBudgetIsSpent) {
  options.tuning_budget = milliseconds(5);
  winner = [] {
    std::this_thread::sleep_for(milliseconds(5));
    return "tiled";
  };
  const auto dispatcher = make();
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "tiled");
  EXPECT_EQ(launched(dispatcher, {sum(2)}), "simple");
  EXPECT_THAT(budgets, ElementsAre(milliseconds(5)));
}

TEST_F(Live, TuningThatFailsIsReportedAndTheLaunchGoesAhead) {
  const auto dispatcher = make();
  winner = []() -> std::string { throw std::runtime_error("out of luck"); };
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "simple");
  winner = [] { return "tiled[block=7]"; };
  EXPECT_EQ(launched(dispatcher, {sum(2)}), "simple");
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "simple");
  EXPECT_THAT(tuned, ElementsAre(1, 2));
  EXPECT_THAT(dispatcher.warnings(), ElementsAre(mentions("rows=1", "out of luck"),
                                                 mentions("rows=2", "7 is not one of")));
}

TEST_F(Live, ATunerMayLaunchThroughTheDispatcherThatCalledIt) {
  const auto dispatcher = make();
  winner = [&] { return launched(dispatcher, {sum(1)}) == "simple" ? "tiled" : "split"; };
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "tiled");
}

TEST_F(Live, AMissDuringCaptureIsNotedAndTunedAfterwards) {
  const auto dispatcher = make();
  runtime->set_capturing(true);
  EXPECT_EQ(launched(dispatcher, {sum(5)}), "simple");
  EXPECT_THAT(tuned, IsEmpty());
  const std::vector<Miss<Sum>> misses = dispatcher.misses();
  ASSERT_EQ(misses.size(), 1U);
  EXPECT_EQ(misses[0].request.problem.rows, 5);
  EXPECT_TRUE(misses[0].during_capture);
  runtime->set_capturing(false);
  EXPECT_EQ(launched(dispatcher, {sum(5)}), "tiled");
}

TEST_F(Live, NothingIsCompiledDuringCapture) {
  const SumDispatcher dispatcher(
      runtime, {plain("compiled", Needs{0, 0, 1, 0, Notes::runtime_compilation}), plain("simple")});
  runtime->set_capturing(true);
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "simple");
  runtime->set_capturing(false);
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "compiled");
  runtime->set_capturing(true);
  EXPECT_EQ(launched(dispatcher, {sum(2)}), "compiled");
}

TEST_F(Live, AFrozenDispatcherNeitherLearnsNorFallsBack) {
  options.frozen = true;
  auto dispatcher = make();
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "simple");
  EXPECT_THAT(tuned, IsEmpty());
  EXPECT_THAT(error_of(dispatcher.pin(sum(1), "tiled")), mentions("frozen"));
  Probe probe;
  probe.refusing = {"simple"};
  EXPECT_THAT(error_of(dispatcher(sum(1), &probe, nullptr)), mentions("rather not", "frozen"));
  EXPECT_EQ(probe.launches, 1);
}

TEST_F(Live, ADeterministicRequestNeverGetsAnAtomicKernel) {
  winner = [] { return "split"; };
  auto dispatcher = make();
  must(dispatcher.use(always("Atomics", {"split"})));
  must(dispatcher.use(Overrides{{{{"sum", {{"sizes", {any_size, any_size}}}}, "split"}}}));
  must(dispatcher.pin(sum(1), "split"));
  Limits limits;
  limits.deterministic_only = true;
  Probe probe;
  for (const int rows : {1, 2, 1, 2}) {
    EXPECT_EQ(launched(dispatcher, {sum(rows)}), "split");
    EXPECT_EQ(launched(dispatcher, {sum(rows), limits}), "simple");
    EXPECT_THAT(error_of(dispatcher.launch("split", {sum(rows), limits}, &probe, nullptr)),
                mentions("nondeterministic"));
  }
}

TEST_F(Live, KeepsALimitedNumberOfMissesAndSaysSo) {
  options.max_misses = 2;
  options.tune_on_miss = false;
  const auto dispatcher = make();
  for (const int rows : {1, 1, 2, 3}) launched(dispatcher, {sum(rows)});
  EXPECT_EQ(dispatcher.misses().size(), 2U);
  EXPECT_THAT(dispatcher.warnings(), ElementsAre(mentions("first 2 misses")));
}

TEST_F(Live, CountsEveryLaunchOfMoreThreadsThanItHasLanes) {
  detail::LaunchCounters counters;
  std::vector<std::thread> threads(300);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 100; ++i) counters.add(i % 4 == 0 ? Origin::model : Origin::borrowed);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(counters.read()[Origin::model], 7500U);
  EXPECT_EQ(counters.read()[Origin::borrowed], 22500U);
}

TEST(LaunchProperty, ALaunchRunsWhatSelectNamesThroughEvictionAndChange) {
  DispatchOptions options;
  options.cache_bytes = 4096;
  auto dispatcher = on_host({split(), tiled(), plain("simple")}, options);
  const std::array<const char*, 4> names{"split", "tiled[block=8]", "tiled[block=32]", "simple"};
  std::mt19937 random(7);
  const auto below = [&](unsigned bound) { return static_cast<unsigned>(random() % bound); };
  for (int step = 0; step < 3000; ++step) {
    Request<Sum> request{sum(1 + below(4), 8 + 8 * below(8))};
    request.limits.workspace = 200 * below(3);
    request.limits.alignment = below(4) == 0 ? 4 : 256;
    if (below(100) == 0) must(dispatcher.pin(request.problem, names[below(4)]));
    if (below(300) == 0) must(dispatcher.use(always("Mood", {names[below(4)]})));
    Probe probe;
    must(dispatcher(request, &probe, nullptr));
    const std::string knobs = probe.ran == "tiled" ? fmt::format("[block={}]", probe.block) : "";
    ASSERT_EQ(std::string(probe.ran) + knobs, must(dispatcher.find_best_solution(request)).solution)
        << step;
  }
}

}  // namespace kernsel::test
