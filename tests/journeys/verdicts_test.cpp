#include <unistd.h>

#include "journeys/world.hpp"

namespace kernsel::test {
namespace {

using Verdicts = World;

TEST_F(Verdicts, AMendedReferenceFindsTheRightWinnerOnAPlainRerun) {
  const Engines all = engines({{"good", 200}, {"bad", 10, everywhere}, {"bad2", 12, everywhere}});
  reference_factor = 2;
  EXPECT_EQ(winner(all), "bad");
  reference_factor = 1;
  for (int rerun = 0; rerun < 2; ++rerun) EXPECT_EQ(winner(all), "good");
  EXPECT_EQ(must(store.bans(scope())).size(), 2U);
}

TEST_F(Verdicts, SoDoesAMendedEngineThatServedAsTheReference) {
  const auto winner_with = [&](const Kernel& plain) {
    auto tuner = must(make_tuner(runtime, engines({{"fast", 10}, {"mid", 20}, plain}), plain_args));
    return winner_of(must(tuner.tune({{1}}, store)).problems[0]);
  };
  EXPECT_EQ(winner_with({"plain", 500, everywhere}), "plain");
  EXPECT_EQ(winner_with({"plain", 500, {}, 0, 2}), "fast");
}

TEST_F(Verdicts, TheyFollowTheTolerance) {
  Engines all = engines({{"exact", 200}});
  all.push_back(engine<Shape, CopyArgs>("rough").launch(
      [&](const Shape&, const CopyArgs& args, AnyStream) { run("rough", 10, 1.01F, args); }));
  EXPECT_EQ(winner(all), "exact");
  tolerance = Tolerance{0.1, 0.1};
  EXPECT_EQ(winner(all), "rough");
  tolerance.reset();
  EXPECT_EQ(winner(all), "exact");
}

TEST_F(Verdicts, WhatAWrongWinnerDroppedIsRevived) {
  bool is_broken = false;
  const Engines all = engines(
      {{"fast", 10, [&](const Shape&) { return is_broken; }}, {"slow", 90}, {"slower", 300}});
  EXPECT_EQ(winner(all), "fast");
  is_broken = true;
  EXPECT_EQ(winner(all), "slow");
}

TEST_F(Verdicts, OneFailureOfTheTimerCostsNoSolution) {
  const Engines all = engines({{"slow", 20}, {"fast", 10}});
  for (int failing = 0; failing < 25; ++failing) {
    store = must(ResultsStore::in_memory());
    runtime->before_timing = {};
    auto tuner = must(make_tuner(runtime, all, checked_args));
    runtime->before_timing = [left = failing]() mutable {
      return left-- == 0 ? fail(ErrorCode::runtime, "the event was lost") : Status();
    };
    const TuneReport report = must(tuner.tune({{1}}, store));
    EXPECT_EQ(winner_of(report.problems[0]), "fast") << failing;
    EXPECT_TRUE(report.bans.empty());
  }
}

TEST_F(Verdicts, AWantOfMemoryIsForgottenByTheNextRun) {
  const Engines all = engines({{"slow", 20}, {"hungry", 10, {}, 1 << 20}});
  runtime->max_allocation = 1 << 19;
  EXPECT_EQ(winner(all), "slow");
  runtime->max_allocation = SIZE_MAX;
  EXPECT_EQ(winner(all), "hungry");
}

TEST_F(Verdicts, ALeaderThatCrashesInTheFinalLeavesTheNextBest) {
  const auto crashes = [&](const Shape&) {
    if (launches["flaky"] == 6) _exit(3);
    return false;
  };
  auto tuner = must(make_isolated_tuner(
      [&] { return runtime; }, engines({{"good", 3000}, {"flaky", 1000, crashes}}), checked_args));
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(winner_of(must(tuner.tune({{1}}, store)).problems[0]), "good");
}

TEST_F(Verdicts, AHangingReferenceHangsOnlyTwice) {
  const auto hangs = [&](const Shape&) {
    std::ofstream(folder.path("hangs"), std::ios::app) << 'x';
    return pause() != 0;
  };
  TuneOptions options;
  options.hang_time = Seconds(1);
  auto tuner = must(make_isolated_tuner(
      [&] { return runtime; }, engines({{"good", 20}, {"stuck", 10, hangs}}), plain_args, options));
  for (const ProblemReport& problem :
       must(tuner.tune(grid_of({1, 2, 3, 4, 5}, {1}), store)).problems)
    EXPECT_EQ(winner_of(problem), "good");
  EXPECT_EQ(contents_of(folder.path("hangs")), "xx");
}

TEST_F(Verdicts, NearEqualSolutionsHaveOneWinnerInEveryRun) {
  std::mt19937 random(1);
  const auto noisy = [&](const std::string& name, double time_us) {
    return engine<Shape, CopyArgs>(name).launch(
        [&, name, time_us](const Shape&, const CopyArgs& args, AnyStream) {
          double normal = 0;
          for (int i = 0; runtime->is_sampling() && i < 12; ++i)
            normal += static_cast<double>(random()) * 0x1p-32 - 0.5;
          run(name, time_us * (1 + 0.02 * normal), 1, args);
        });
  };
  for (const double second_us : {995.0, 1005.0}) {
    const Engines all{noisy("default", 2000), noisy("a", 1000), noisy("b", second_us)};
    std::set<std::string> winners;
    for (int run = 0; run < 60; ++run) {
      store = must(ResultsStore::in_memory());
      winners.insert(winner(all));
    }
    EXPECT_EQ(winners.size(), 1U) << second_us;
  }
}

}  // namespace
}  // namespace kernsel::test
