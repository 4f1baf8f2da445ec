#include <kernsel/results/results_store.hpp>
#include <kernsel/tree/library_file.hpp>

#include "learn/helpers.hpp"

namespace kernsel::test {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAreArray;

const Library<Tiled>& tiled_forest() {
  static const auto library = must(learn<Tiled>(tiled_timings(150), using_model(Model::forest)));
  return library;
}

TEST(Learn, EveryModelBeatsTheSingleBestOnUnseenProblems) {
  const TimingTable training = tiled_timings(40);
  const TimingTable unseen = tiled_timings(200, 2);
  for (const Model model : {Model::ensemble, Model::forest, Model::mlp, Model::nearest}) {
    const auto library = must(learn(training, using_model(model)));
    const HeldOutQuality quality = must(evaluate(library, training, unseen));
    // On so few problems a network scores from 0.92 to 0.95, by its seed.
    EXPECT_GT(quality.learned.geometric_mean, 0.9) << name_of(model);
    EXPECT_LT(quality.single_best.geometric_mean, 0.9);
  }
}

TEST(Learn, AMeasuredProblemGetsItsMeasuredOrder) {
  const TimingTable table = tiled_timings(150);
  for (std::size_t i = 0; i < table.problems.size(); i += 10) {
    const auto problem = from_any<Tiled>(table.problems[i]);
    double last = 0;
    for (const Selection& selection :
         must(Selector<Tiled>(tiled_forest(), {}).find_top_solutions({problem}, tile_count))) {
      const auto& names = table.solutions;
      const auto tile =
          std::find(names.begin(), names.end(), selection.solution->name) - names.begin();
      const double time = tiled_time_us(problem, static_cast<std::uint32_t>(tile));
      EXPECT_GE(time, std::exchange(last, time));
      EXPECT_EQ(selection.origin, Origin::exact);
    }
  }
}

TEST(Learn, SaysWhenAProblemLiesOutsideWhatWasMeasured) {
  const Selection inside = best_for(tiled_forest(), {false, 300, 300});
  EXPECT_EQ(inside.origin, Origin::model);
  EXPECT_FALSE(inside.extrapolated);
  EXPECT_GT(inside.confidence, 0.8);
  EXPECT_LT(inside.confidence, 1);

  const Selection near = best_for(tiled_forest(), {false, 16000, 300});
  const Selection far = best_for(tiled_forest(), {false, 16000000, 300});
  EXPECT_TRUE(near.extrapolated);
  EXPECT_LT(near.confidence, inside.confidence);
  EXPECT_LT(far.confidence, near.confidence);
  for (const std::int64_t size : {std::int64_t{0}, std::int64_t{-5}, INT64_MAX, INT64_MIN}) {
    EXPECT_TRUE(best_for(tiled_forest(), {true, size, size}).extrapolated) << size;
  }
}

TEST(Learn, ACornerThatNoMeasurementReachesIsOutside) {
  const TimingTable table{schema_of<Tiled>(),
                          {},
                          {{{0, 1, 1000}}, {{0, 1000, 1}}, {{0, 30, 30}}, {{0, 2, 2}}},
                          {},
                          {"a"},
                          {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}, {3, 0, 1}}};
  const auto library = must(learn<Tiled>(table, using_model(Model::forest)));
  EXPECT_FALSE(best_for(library, {false, 10, 10}).extrapolated);
  EXPECT_TRUE(best_for(library, {false, 900, 900}).extrapolated);

  const Selection other_kind = best_for(library, {true, 10, 10});
  EXPECT_TRUE(other_kind.extrapolated);
  EXPECT_EQ(other_kind.confidence, 0);
}

TEST(Learn, RanksEverySolutionEvenThoseThatTheModelDoesNotScore) {
  std::vector<std::string> names;
  names.reserve(120);
  for (int i = 0; i < 120; ++i) names.push_back(fmt::format("s{}", i));
  const TimingTable table = line_of(names, [&](std::int64_t n) {
    std::vector<double> times;
    for (std::int64_t i = 0; i < 120; ++i)
      times.push_back(static_cast<double>(50 + std::abs(i - n / 400)));
    return times;
  });
  for (const Model model : {Model::forest, Model::nearest}) {
    const auto library = must(learn(table, using_model(model)));
    for (const std::int64_t n : {1000, 1050}) {
      std::vector<std::string> ranking = ranking_for(library, {{n}});
      EXPECT_EQ(ranking.front(), "s2");
      EXPECT_EQ(ranking.back(), "s119");
      EXPECT_EQ(std::set(ranking.begin(), ranking.end()).size(), names.size());
    }
  }
}

TEST(Learn, TheFileDependsOnTheSeedButNotOnThreadsOrTheOrderOfRows) {
  TimingTable table = tiled_timings(30);
  const auto file = [&](std::size_t threads, std::uint64_t seed, std::optional<Model> model = {}) {
    return must(library_bytes(must(learn(table, {{}, model, {}, seed, threads}))));
  };
  const std::string first = file(1, 0);
  EXPECT_NE(file(1, 0, Model::forest), file(1, 1, Model::forest));
  std::reverse(table.problems.begin(), table.problems.end());
  std::reverse(table.solutions.begin(), table.solutions.end());
  for (TimingTable::Entry& entry : table.entries) {
    entry = {29 - entry.problem, tile_count - 1 - entry.solution, entry.time_us};
  }
  EXPECT_EQ(file(3, 0), first);
}

TEST(Learn, CrossValidationChoosesTheModelThatSuitsTheTable) {
  // Alignment decides, and neighbours disagree, so the nearest one is nearly always wrong.
  const TimingTable table = line_of({"aligned", "any"}, [](std::int64_t n) {
    return std::vector{n % 8 == 0 ? 1.0 : 1.9, 1.4};
  });
  const LearnReport report = must(learn_and_report(table)).reports.at(0);
  ASSERT_EQ(report.trials.size(), 2U);
  EXPECT_EQ(report.model, Model::forest);
  EXPECT_GT(report.trials[0].quality.geometric_mean, 0.99);
  EXPECT_LT(report.trials[1].quality.geometric_mean, 0.9);
  EXPECT_THAT(report.text(), mentions("model: forest", "% ahead of nearest in 5-fold"));

  // Winners change so often that trees, with two problems or more in a leaf, blur them.
  std::vector<std::pair<std::int64_t, std::vector<double>>> rows;
  std::vector<std::string> names;
  for (std::size_t cluster = 0; cluster < 20; ++cluster) {
    names.push_back(fmt::format("s{:02}", cluster));
    std::vector<double> times(20, 1.9);
    times[cluster] = 1;
    for (std::int64_t i = 0; i < 2; ++i)
      rows.emplace_back((std::int64_t{1000} << cluster) + 1 + 2 * i, times);
  }
  EXPECT_EQ(must(learn_and_report(table_of(names, rows))).reports.at(0).model, Model::nearest);
}

TEST(Learn, AFeatureOfTheUsersOwnRevealsAPatternAndIsSaved) {
  const TimingTable table = line_of({"thirds", "any"}, [](std::int64_t n) {
    return std::vector{n % 3 == 0 ? 1.0 : 1.9, 1.4};
  });
  LearnOptions options = using_model(Model::forest);
  options.features = {"n % 3"};
  const auto library = must(library_as<AnyProblem>(must(learn(table, options))));
  for (std::int64_t n = 1001; n < 1020; ++n) {
    EXPECT_EQ(pick_for(library, n), n % 3 == 0 ? "thirds" : "any") << n;
  }
}

TEST(Learn, DroppedIsSlowWhereUntriedIsUnknown) {
  // `quick` wins wherever it was measured in full, which is at every third size.
  TimingTable table = line_of({"quick", "steady"}, [](std::int64_t n) {
    return std::vector{n % 300 == 0 ? 1.0 : 0, 1.3};
  });
  EXPECT_EQ(pick_for(must(learn(table, using_model(Model::forest))), 1950), "quick");
  for (const Outcome outcome : {Outcome::dropped, Outcome::failed}) {
    TimingTable raced = table;
    for (std::uint32_t row = 0; row < 40; ++row) {
      if (row % 3 != 2)
        raced.entries.push_back({row, 0, outcome == Outcome::dropped ? 2.2 : 0, outcome});
    }
    const auto library = must(learn(raced, using_model(Model::forest)));
    EXPECT_EQ(pick_for(library, 1950), "steady");
    EXPECT_EQ(pick_for(library, 1800), "quick");
  }
}

TEST(Learn, WinningAgainstWeakRivalsDoesNotMakeASolutionTheBest) {
  // Each problem tried one pair. `second` wins far more often than `first`, which alone beats it.
  std::mt19937 random(1);
  std::vector<std::pair<std::int64_t, std::vector<double>>> rows;
  for (std::int64_t n = 1001; n < 1400; n += 2) {
    const auto pair = random() % 8;
    rows.emplace_back(n, pair == 0 ? std::vector{1.0, 1.2, 0.0} : std::vector{0.0, 1.2, 1.8});
  }
  const auto library =
      must(learn(table_of({"first", "second", "third"}, rows), using_model(Model::forest)));
  int right = 0;
  for (std::int64_t n = 1002; n < 1400; n += 4) right += pick_for(library, n) == "first" ? 1 : 0;
  EXPECT_GE(right, 95);
}

TEST(Learn, ASolutionIsNotPreferredFarFromWhereItWasMeasured) {
  const TimingTable table = line_of({"small_only", "any"}, [](std::int64_t n) {
    return std::vector{n <= 1000 ? 1.0 : 0, 2.0};
  });
  const auto library = must(learn(table, using_model(Model::forest)));
  EXPECT_EQ(pick_for(library, 450), "small_only");
  EXPECT_THAT(ranking_for(library, {{3050}}), ElementsAre("any", "small_only"));
}

TEST(Learn, ASolutionThatOnlyFailedIsLeftOut) {
  TimingTable table = line_of({"a", "wrong"}, [](std::int64_t) { return std::vector{1.0, 0.0}; });
  table.entries.push_back({0, 1, 0, Outcome::failed});
  EXPECT_THAT(ranking_for(must(learn(table)), {{150}}), ElementsAre("a"));
}

TEST(Learn, TakesAStoreWithSeveralDevicesAndProblemTypes) {
  ResultsStore store = must(ResultsStore::in_memory());
  const Device small = must(named_device("mi210"));
  const Device large = must(named_device("mi300x"));
  const auto record = [&](const ResultsScope& scope, const AnyProblem& problem, const char* name,
                          double time_us) {
    Measurement measurement;
    measurement.solution = name;
    measurement.time_us = time_us;
    measurement.engine_version = 3;
    must(store.record(scope, problem, measurement));
  };
  for (std::int64_t rows = 100; rows <= 500; rows += 100) {
    for (const Device& device : {small, large}) {
      record({schema_of<Tiled>(), device}, {{0, rows, 8}}, "narrow", 2);
      record({schema_of<Tiled>(), device}, {{0, rows, 8}}, "wide", device.cu_count > 200 ? 1 : 3);
    }
  }
  EXPECT_EQ(must(learn(store)).devices().size(), 2U);

  record({{"other", {{"n"}}}, small}, {{1}}, "narrow", 1);
  EXPECT_THAT(error_of(learn(store)), mentions("several problem types", "other (n)", "tiled"));
  const Library<Tiled> library = must(learn<Tiled>(store));
  EXPECT_EQ(best_for(library, {false, 250, 8}, small).solution->name, "narrow");
  EXPECT_EQ(best_for(library, {false, 250, 8}, large).solution->name, "wide");
  EXPECT_EQ(must(library.solution_by_name("wide"))->engine_version, 3U);
  EXPECT_THAT(error_of(learn(must(ResultsStore::in_memory()))), mentions("no times"));
}

TEST(Learn, ProblemsNeedNoSizes) {
  TimingTable table = line_of({"even", "odd"}, [](std::int64_t n) {
    return std::vector{n % 200 == 0 ? 1.0 : 3.0, 2.0};
  });
  table.schema.fields[0].role = Role::kind;
  const auto library = must(learn(table));
  EXPECT_EQ(pick_for(library, 400), "even");
  EXPECT_EQ(pick_for(library, 500), "odd");
  EXPECT_THAT(ranking_for(library, {{7}}), UnorderedElementsAreArray(table.solutions));
}

TEST(Learn, ABadTableOrOptionNamesTheCause) {
  const auto error_after = [](const auto& change) {
    TimingTable table = tiled_timings(5);
    LearnOptions options;
    change(table, options);
    return error_of(learn(table, options));
  };
  EXPECT_THAT(error_after([](auto& table, auto&) { table.entries[0].time_us = NAN; }),
              mentions("tile_8x8", "rows=", "not a positive number"));
  EXPECT_THAT(error_after([](auto& table, auto&) { table.entries[3].problem = 5; }),
              mentions("entry 3"));
  EXPECT_THAT(error_after([](auto& table, auto&) { table.entries[1].solution = 0; }),
              mentions("two entries"));
  EXPECT_THAT(error_after([](auto& table, auto&) { table.problems[1] = table.problems[0]; }),
              mentions("twice"));
  EXPECT_THAT(error_after([](auto& table, auto&) { table.problems[1].values.clear(); }),
              mentions("problem 1 has 0 values"));
  EXPECT_THAT(error_after([](auto& table, auto&) { table.entries.resize(20); }),
              mentions("too few rows", "there are 3"));
  EXPECT_THAT(error_after([](auto&, auto& options) { options.keep = 0; }), mentions("keep"));
  EXPECT_THAT(error_after([](auto&, auto& options) { options.features = {"row * 2"}; }),
              mentions("formula 'row * 2'", "did you mean 'rows'"));
  EXPECT_TRUE(learn(tiled_timings(1), using_model(Model::nearest)));
}

}  // namespace
}  // namespace kernsel::test
