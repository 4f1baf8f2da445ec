#include <kernsel/tune/tune.hpp>

#include "fixtures.hpp"

namespace kernsel::test {
namespace {

class TunedDispatch : public Simulation {
 protected:
  std::vector<float> x = std::vector<float>(8, 3);
  std::vector<float> y = std::vector<float>(8, -1);
  ScaleArgs live{2, x.data(), y.data()};

  static double by_size(int n, int a, int b) { return 500.0 + 100 * std::abs(a - n) + 100 * b; }
};

TEST_F(TunedDispatch, WinnersBecomeAnExactTable) {
  Dispatcher dispatcher(runtime, {grid(4, by_size)});
  must(must(tune(dispatcher, {{1}, {3}}, make_scale_args, store)).status());
  must(must(tune(dispatcher, {{2}}, make_scale_args, store)).status());
  for (const int n : {1, 2, 3}) {
    const Pick pick = must(dispatcher.find_best_solution(Scale{n}));
    EXPECT_EQ(std::pair(pick.solution, pick.origin),
              std::pair(fmt::format("grid[a={},b=0]", n), Origin::exact));
  }
  EXPECT_EQ(must(dispatcher.find_best_solution(Scale{4})).origin, Origin::fallback);
  must(dispatcher(Scale{3}, live, nullptr));
  EXPECT_EQ(order.back(), "grid[a=3,b=0]");
}

TEST_F(TunedDispatch, TheTableServesCallersWithLessWorkspace) {
  engines = {steady("slowest", 9000)};
  for (int i = 0; i < 5; ++i)
    engines.push_back(steady(fmt::format("big{}", i), 500 + i * 10, Needs{99}));
  engines.push_back(steady("frugal", 2000));
  Dispatcher<Scale, ScaleArgs> dispatcher(runtime, engines);
  must(tune(dispatcher, {{8}}, make_scale_args, store));
  Request<Scale> request{{8}};
  EXPECT_EQ(must(dispatcher.find_best_solution(request)).solution, "big0");
  request.limits.workspace = 0;
  EXPECT_EQ(must(dispatcher.find_best_solution(request)).solution, "frugal");
}

TEST_F(TunedDispatch, AChangedEnginesWinnerIsNotUsed) {
  engines = {steady("second", 600), steady("first", 500)};
  tune_one();
  const auto library = must(winners_library<Scale>(store, must(tuner()).scope()));
  Dispatcher changed(runtime, {steady("first", 500, {}, 2), steady("second", 600)});
  must(changed.use(library));
  EXPECT_EQ(must(changed.find_best_solution(Scale{8})).solution, "second");
}

TEST_F(TunedDispatch, AMissIsTunedOnceOnScratchBuffers) {
  int on_live_buffers = 0;
  const auto watched =
      engine<Scale, ScaleArgs>("watched")
          .knob("speed", {1, 2})
          .launch([&](const Scale& scale, const ScaleArgs& args, HostStream, int speed) {
            on_live_buffers += args.y == y.data() ? 1 : 0;
            EXPECT_EQ(args.x[0] * args.alpha, 6);
            return spend(
                std::to_string(speed), [=](int) { return 1000.0 / speed; }, scale, args);
          });
  Dispatcher dispatcher(runtime, {watched});
  const auto copy_args = [](const Scale& scale, const ScaleArgs& missed,
                            kernsel::Scratch& scratch) {
    const auto count = static_cast<std::size_t>(scale.n);
    const float* x_copy = scratch.input<float>(count, {kernsel::DataType::f32, missed.x});
    return ScaleArgs{missed.alpha, x_copy, scratch.output<float>(count)};
  };
  const kernsel::Status ready = kernsel::tune_on_miss(dispatcher, copy_args, store);
  must(ready);
  must(dispatcher(Scale{8}, live, nullptr));
  EXPECT_EQ(std::pair(order.back(), on_live_buffers), std::pair(std::string("2"), 1));
  EXPECT_EQ(y, std::vector<float>(8, 6));
  order.clear();
  must(dispatcher(Scale{8}, live, nullptr));
  EXPECT_THAT(order, ::testing::ElementsAre("2"));
}

TEST_F(TunedDispatch, WhatTheDispatcherMayNotRunIsNeverLaunched) {
  Needs atomic;
  atomic.notes = Notes::nondeterministic;
  engines = {steady("slow", 900), steady("atomic", 100, atomic), steady("allowed", 500),
             steady("forbidden", 100), steady("excluded", 100)};
  DispatchOptions filters;
  filters.excluded_engines = {"excluded"};
  filters.limits.deterministic_only = true;
  Dispatcher<Scale, ScaleArgs> first(runtime, engines, filters);
  must(tune_on_miss(first, make_scale_args, store));
  auto dispatcher = std::move(first);
  must(dispatcher.use(Overrides{{{{}, "forbidden", {}, true}}}));

  must(dispatcher(Scale{8}, live, nullptr));
  EXPECT_EQ(order.back(), "allowed");
  const ProblemReport report = must(tune(dispatcher, {{4}}, make_scale_args, store)).problems.at(0);
  EXPECT_EQ(winner_of(report), "allowed");
  EXPECT_THAT(entry_of(report, "forbidden").message, mentions("override rule 0"));
  EXPECT_THAT(order, ::testing::Each(::testing::AnyOf("slow", "allowed")));
}

TEST_F(TunedDispatch, NeedsARuntime) {
  Dispatcher dispatcher(runtime->device(), {steady("only", 500)});
  EXPECT_THAT(error_of(tune(dispatcher, {{1}}, make_scale_args, store)), mentions("runtime"));
  EXPECT_THAT(error_of(tune_on_miss(dispatcher, make_scale_args, store)), mentions("runtime"));
}

}  // namespace
}  // namespace kernsel::test
