#include <kernsel/workload/autotune_main.hpp>

#include "journeys/world.hpp"

namespace kernsel::test {
namespace {

using Autotune = World;
using ::testing::Contains;

TEST_F(Autotune, AThousandTimingsGiveGoodPicksAndAnHonestEstimate) {
  Copy copy = dispatcher({tiled(), engines({{"plain", 1e6}})[0]});
  const AutotuneReport report =
      must(autotune(copy, some_shapes(), checked_args, store, timings(1000)));
  EXPECT_LE(report.timings, 1000U);
  const Quality truth = score(copy);
  EXPECT_GT(truth.geometric_mean, 0.93);
  EXPECT_LT(report.estimate.value_or(2), truth.geometric_mean + 0.05);
  EXPECT_GT(report.estimate.value_or(0), truth.geometric_mean - 0.1);
  EXPECT_THAT(report.text(), mentions("verdict: ", "one fixed solution"));

  const Pick inside = must(copy.find_best_solution({777, 777}));
  const Pick outside = must(copy.find_best_solution({1 << 22, 1 << 20}));
  EXPECT_TRUE(outside.extrapolated);
  EXPECT_LT(outside.confidence, inside.confidence);
  EXPECT_THAT(copy.explain({777, 777}), mentions("the nearest measured problem is m="));
  runtime->now_us = 0;
  launched(copy, {{1 << 22, 1 << 20}});
  EXPECT_LT(runtime->now_us, 1.5 * tile_us({1 << 22, 1 << 20}, {32, 128, 1, 1}));
}

TEST_F(Autotune, WhatIsLearnedFromASearchedStoreIsGoodToo) {
  TuneOptions options;
  options.budget.evaluations = 25;
  tuned({tiled()}, some_shapes(40), options);
  Copy copy = dispatcher({tiled()});
  must(copy.use(learn<Shape>(store), Strictness::strict));
  EXPECT_GT(score(copy).geometric_mean, 0.88);
}

TEST_F(Autotune, ItGoesOnFromTheStore) {
  Copy copy = dispatcher({tiled()});
  const std::uint64_t first =
      must(autotune(copy, some_shapes(), checked_args, store, timings(300))).timings;
  const AutotuneReport more =
      must(autotune(copy, some_shapes(), checked_args, store, timings(500)));
  EXPECT_EQ(more.stored, first);
  EXPECT_LE(more.stored + more.timings, 500U);
  EXPECT_GT(more.timings, 100U);
}

TEST_F(Autotune, AnAmpleBudgetTimesEverythingOfFewSolutions) {
  Copy copy = dispatcher(engines({{"a", 10}, {"b", 20}}));
  const AutotuneReport report =
      must(autotune(copy, grid_of({1, 2, 3, 4}, {1, 2, 3, 4}), checked_args, store, timings(1000)));
  EXPECT_TRUE(report.is_exhaustive);
  EXPECT_EQ(report.timings, 32U);
}

TEST_F(Autotune, NothingShipsThatIsWrongOnRaggedSizes) {
  const auto is_wrong = [](const Shape& shape, const Tile& tile) {
    return tile.height >= 16 && shape.m % 2 != 0;
  };
  Copy copy = dispatcher({tiled(is_wrong)});
  const AutotuneReport report =
      must(autotune(copy, some_shapes(), checked_args, store, timings(400)));
  EXPECT_THAT(report.text(), mentions("wrong output"));
  for (std::int64_t m = 3; m < 30000; m = 2 * m + 1)
    EXPECT_EQ(launched(copy, {{m, 500}}), "tiled") << m;
}

TEST_F(Autotune, AMendedReferenceChangesWhatShips) {
  Copy copy = dispatcher(engines({{"bad", 10, everywhere}, {"good", 20}}));
  reference_factor = 2;
  must(autotune(copy, some_shapes(20), checked_args, store, timings(100)));
  reference_factor = 1;
  must(autotune(copy, some_shapes(20), checked_args, store, timings(100)));
  for (const Shape& shape : some_shapes(40)) EXPECT_EQ(launched(copy, {shape}), "good");
}

TEST_F(Autotune, ABaselineIsLeftOnlyForAGain) {
  const auto vendor_us = [](const Shape& shape) { return 0.8 * tile_us(shape, {16, 64, 1, 2}); };
  Copy copy = dispatcher({tiled(), engine<Shape, CopyArgs>("vendor").launch(
                                       [&](const Shape& shape, const CopyArgs& args, AnyStream) {
                                         run("vendor", vendor_us(shape), 1, args);
                                       })});
  AutotuneOptions options;
  options.baseline = "vendor";
  EXPECT_THAT(
      must(autotune(copy, some_shapes(), checked_args, store, timings(1000), options)).text(),
      mentions("the baseline"));
  int behind = 0, ahead = 0;
  for (const Shape& shape : some_shapes(200, 5)) {
    runtime->now_us = 0;
    launched(copy, {shape});
    behind += runtime->now_us > 1.1 * vendor_us(shape) ? 1 : 0;
    ahead += runtime->now_us < 0.9 * vendor_us(shape) ? 1 : 0;
  }
  EXPECT_LE(behind, 4);
  EXPECT_GT(ahead, 20);
  options.baseline = "vendr";
  EXPECT_THAT(error_of(autotune(copy, some_shapes(), checked_args, store, timings(10), options)),
              mentions("baseline", "vendor"));
}

TEST_F(Autotune, ABaselineOutlivesItsVersion) {
  Copy copy = dispatcher(engines({{"vendor", 10}, {"own", 30}}));
  AutotuneOptions options;
  options.baseline = "vendor";
  const AutotuneReport report =
      must(autotune(copy, some_shapes(20), checked_args, store, timings(100), options));
  Copy upgraded = dispatcher(engines({{"vendor", 10, {}, 0, 2}, {"own", 30}}));
  must(upgraded.use(report.library));
  for (const Shape& shape : some_shapes(40)) EXPECT_EQ(launched(upgraded, {shape}), "vendor");
}

TEST_F(Autotune, AnotherDevicesResultsSaveTimings) {
  const auto score_with = [&](ResultsStore results, std::uint64_t count) {
    Copy copy = dispatcher({tiled()});
    must(autotune(copy, some_shapes(), checked_args, results, timings(count)));
    return score(copy).geometric_mean;
  };
  score_with(store, 1000);
  runtime->named = must(named_device("gfx950:256"));
  units = 48;
  EXPECT_GT(score_with(store, 120), score_with(must(ResultsStore::in_memory()), 120) + 0.02);
}

TEST_F(Autotune, NoiseDrawsAWarning) {
  std::mt19937 random(1);
  Copy copy = dispatcher({engine<Shape, CopyArgs>("noise")
                              .knob<int>({"a", 0, IntegerRange{0, 99}})
                              .launch([](const Shape&, const CopyArgs& args, AnyStream, int) {
                                copy_times(1, args);
                              })});
  runtime->before_timing = [&] {
    runtime->now_us = 1000 + static_cast<double>(random() % 2000);
    return Status();
  };
  EXPECT_THAT(must(autotune(copy, some_shapes(), checked_args, store, timings(800))).warnings,
              Contains(mentions("noise")));
}

TEST_F(Autotune, OnlyUnsureMissesAreTunedAndTheLibraryStays) {
  DispatchOptions options;
  options.tune_below_confidence = 0.3F;
  Copy copy = dispatcher({tiled()}, options);
  must(autotune(copy, some_shapes(), checked_args, store, timings(500)));
  const Pick before = must(copy.find_best_solution({777, 777}));
  TuneOptions brief;
  brief.budget.evaluations = 5;
  must(tune_on_miss(copy, checked_args, store, brief));
  launches.clear();
  launched(copy, {{777, 777}});
  EXPECT_EQ(launches["tiled"], 1);
  launched(copy, {{1 << 24, 1 << 24}});
  EXPECT_GT(launches["tiled"], 5);
  must(tune(copy, {{5, 5}}, checked_args, store, brief));
  EXPECT_EQ(must(copy.find_best_solution({5, 5})).origin, Origin::exact);
  EXPECT_EQ(must(copy.find_best_solution({777, 777})).solution, before.solution);
}

TEST_F(Autotune, ListedCandidatesAreBoundOnceForEachProblem) {
  struct Algorithm {
    int tile;
  };
  int binds = 0;
  const auto vendor =
      engine<Shape, CopyArgs>("vendor")
          .knob({"tile", 1, IntegerRange{1, 1 << 20}}, &Algorithm::tile)
          .candidates([](const Shape& shape, const Device&) {
            return std::vector<Setting>{{{"tile", 2}}, {{"tile", shape.m > 100 ? 32 : 4}}};
          })
          .bind([&](const Shape&, const Algorithm& algorithm) -> Result<Launcher<Shape, CopyArgs>> {
            ++binds;
            return Launcher<Shape, CopyArgs>(
                [this, algorithm](const Shape& shape, const CopyArgs& args, AnyStream) {
                  run("vendor", tile_us(shape, {algorithm.tile, 64, 1, 2}), 1, args);
                });
          });
  Copy copy = dispatcher({vendor});
  EXPECT_EQ(must(autotune(copy, some_shapes(50), checked_args, store, timings(200))).solutions, 4U);
  EXPECT_EQ(must(copy.find_best_solution({9999, 999})).solution, "vendor[tile=32]");
  binds = 0;
  for (int i = 0; i < 3; ++i) EXPECT_EQ(launched(copy, {{9999, 999}}), "vendor");
  EXPECT_EQ(binds, 1);
}

TEST_F(Autotune, ASpaceOfMillionsIsSampledAndWidened) {
  Copy copy = dispatcher(
      {engine<Shape, CopyArgs>("wide")
           .knob<int>({"a", 1, IntegerRange{1, 200}})
           .knob<int>({"b", 1, IntegerRange{1, 200}})
           .knob<int>({"c", 1, IntegerRange{1, 100}})
           .launch([&](const Shape&, const CopyArgs& args, AnyStream, int a, int b, int c) {
             run("wide",
                 100 + 30 * (std::pow(std::log(a / 40.0), 2) + std::pow(std::log(b / 150.0), 2) +
                             std::pow(std::log(c / 9.0), 2)),
                 1, args);
           })});
  must(autotune(copy, some_shapes(20), checked_args, store, timings(400)));
  runtime->now_us = 0;
  launched(copy, {{77, 77}});
  EXPECT_LT(runtime->now_us, 104);
}

TEST_F(Autotune, BadTasksAndBrokenProblemsAreNamed) {
  Copy copy = dispatcher(engines({{"a", 10}, {"b", 20}}));
  const auto error = [&](const WeightedProblems<Shape>& shapes, const AutotuneBudget& budget) {
    return error_of(autotune(copy, shapes, checked_args, store, budget));
  };
  EXPECT_THAT(error({}, timings(9)), mentions("no problem"));
  EXPECT_THAT(error({{1, 1}}, timings(0)), mentions("budget"));
  EXPECT_THAT(error({some_shapes(3), {1, -1, 1}}, timings(9)), mentions("weight of problem 1"));
  const auto picky = [&](const Shape& shape, Scratch& scratch) {
    if (shape.m == 2) throw std::runtime_error("no such size");
    return checked_args(shape, scratch);
  };
  EXPECT_THAT(must(autotune(copy, {{1, 1}, {2, 1}, {3, 1}}, picky, store, timings(9))).warnings,
              Contains(mentions("m=2", "no such size")));
  store = must(ResultsStore::in_memory());
  EXPECT_THAT(error_of(autotune(copy, {{2, 1}}, picky, store, timings(9))),
              mentions("m=2", "no such size"));
  reference_factor = 3;
  EXPECT_THAT(error({{1, 1}}, timings(9)), mentions("wrong output"));
  EXPECT_THAT(launched(copy, {{1, 1}}), mentions("wrong output"));
}

TEST_F(Autotune, AJobArraysPartsMakeOneLibrary) {
  for (const char* shard : {"0/2", "1/2"}) {
    Job job = must(shard_job(shard));
    auto tuner = must(make_tuner(runtime, Engines{tiled()}, checked_args));
    EXPECT_FALSE(must(autotune(job, tuner, some_shapes(), folder.path(), timings(800))));
  }
  for (const char* part : {"part-0-of-2.db", "part-1-of-2.db"})
    must(store.merge(must(ResultsStore::open(folder.path(part)))));
  Copy copy = dispatcher({tiled()});
  EXPECT_GT(must(autotune(copy, some_shapes(), checked_args, store, timings(900))).stored, 700U);
  EXPECT_GT(score(copy).geometric_mean, 0.9);
}

TEST_F(Autotune, TheShippedMainSurvivesACrashAndWritesALibrary) {
  const auto crashes = [](const Shape&) -> bool { _exit(3); };
  const Engines all = engines({{"crash", 1, crashes}, {"slow", 20}, {"fast", 10}});
  const auto main = [&](std::vector<std::string> words) {
    std::vector<char*> argv;
    argv.reserve(words.size());
    for (std::string& word : words) argv.push_back(word.data());
    return autotune_main(
        static_cast<int>(argv.size()), argv.data(), [&] { return runtime; }, all, checked_args);
  };
  const std::string shapes = folder.write("shapes.csv", "m,n\n1,2\n30,4\n500,6\n");
  EXPECT_EQ(main({"tune", shapes}), 1);
  EXPECT_EQ(main({"tune", shapes, "-o", folder.path("a.kernsel"), "--seconds", "soon"}), 1);
  ASSERT_EQ(main({"tune", shapes, "-o", folder.path("a.kernsel"), "--seconds", "30"}), 0);
  Copy copy = dispatcher(all);
  must(copy.use(load_library<Shape>(folder.path("a.kernsel")), Strictness::strict));
  EXPECT_EQ(launched(copy, {{8, 8}}), "fast");
}

}  // namespace
}  // namespace kernsel::test
