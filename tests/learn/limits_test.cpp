#include <kernsel/learn/propose.hpp>

#include "learn/helpers.hpp"

namespace kernsel::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

TimingTable specialists_and_an_all_rounder() {
  return line_of({"low", "high", "all_rounder", "useless"}, [](std::int64_t n) {
    return n <= 2000 ? std::vector{1.0, 4.0, 1.25, 5.0} : std::vector{4.0, 1.0, 1.25, 5.0};
  });
}

TEST(Quality, InterpolatesThePercentile) {
  const Quality quality = quality_of({1, 0.25, 0.5});
  EXPECT_DOUBLE_EQ(quality.geometric_mean, 0.5);
  EXPECT_DOUBLE_EQ(quality.fifth_percentile, 0.275);
  EXPECT_DOUBLE_EQ(quality.worst, 0.25);
}

TEST(Pruning, TwoSpecialistsReplaceTheAllRounder) {
  const std::vector<PruningStep> curve = must(pruning_curve(specialists_and_an_all_rounder()));
  ASSERT_EQ(curve.size(), 2U);
  EXPECT_THAT(curve[0].solutions, ElementsAre("all_rounder"));
  EXPECT_NEAR(curve[0].quality.geometric_mean, 0.8, 1e-9);
  EXPECT_THAT(curve[1].solutions, UnorderedElementsAre("low", "high"));
  EXPECT_EQ(curve[1].quality.worst, 1);
}

TEST(Pruning, ALibraryHoldsAsManyAsWereAskedFor) {
  LearnOptions options = using_model(Model::forest);
  const auto kept = [&](std::size_t count, std::int64_t n) {
    options.keep = count;
    return ranking_for(must(learn(specialists_and_an_all_rounder(), options)), {{n}});
  };
  EXPECT_THAT(kept(1, 100), ElementsAre("all_rounder"));
  EXPECT_THAT(kept(2, 150), ElementsAre("low", "high"));
  EXPECT_THAT(kept(3, 3050), ElementsAre("high", "all_rounder", "low"));
  EXPECT_EQ(kept(9, 3050).size(), 4U);
}

TEST(Pruning, ServingEveryProblemComesBeforeASmallGain) {
  const TimingTable table =
      table_of({"a", "a_variant", "only_one"},
               {{1, {1, 1.1, 0}}, {2, {1, 1.1, 0}}, {3, {1.1, 1, 0}}, {4, {0, 0, 1}}});
  const std::vector<PruningStep> curve = must(pruning_curve(table));
  EXPECT_EQ(curve.at(0).uncovered, 1U);
  EXPECT_THAT(curve.at(1).solutions, UnorderedElementsAre("a", "only_one"));
}

TEST(Pruning, TheCurveRisesToOneOnRandomTables) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    const TimingTable table = line_of({"a", "b", "c", "d", "e", "f"}, [&](std::int64_t) {
      std::vector<double> times{1.5};
      while (times.size() < 6) times.push_back(1 + static_cast<double>(random() % 100) / 200);
      return times;
    });
    double last = 0;
    for (const PruningStep& step : must(pruning_curve(table))) {
      EXPECT_GT(step.quality.geometric_mean, std::exchange(last, step.quality.geometric_mean));
    }
    EXPECT_EQ(last, 1);
  }
}

TEST(Suspects, OneBadTimeIsFoundAndSpoilsNoNeighbour) {
  for (const auto& [bad_solution, factor] : {std::pair(std::size_t{1}, 0.01), {0, 50}}) {
    TimingTable table = line_of({"fast", "slow", "slower"}, [](std::int64_t n) {
      const auto work = static_cast<double>(n);
      return std::vector{work, 1.1 * work, 1.5 * work};
    });
    EXPECT_THAT(must(find_suspects(table)), IsEmpty());
    double& time_us = table.entries[19 * 3 + bad_solution].time_us;
    const double true_time = std::exchange(time_us, time_us * factor);

    const std::vector<Suspect> suspects = must(find_suspects(table));
    ASSERT_EQ(suspects.size(), 1U);
    EXPECT_EQ(suspects[0].problem, AnyProblem{{2000}});
    EXPECT_EQ(suspects[0].solution, table.solutions[bad_solution]);
    EXPECT_NEAR(suspects[0].expected_us, true_time, 1);
    const PruningStep one = must(pruning_curve(table)).at(0);
    EXPECT_THAT(one.solutions, ElementsAre("fast"));
    EXPECT_EQ(one.uncovered, 0U);
    for (const Model model : {Model::forest, Model::nearest}) {
      const auto library = must(learn(table, using_model(model)));
      for (const std::int64_t n : {1968, 1999, 2001, 2032}) {
        EXPECT_EQ(pick_for(library, n), "fast") << name_of(model) << " " << n << " " << factor;
      }
    }
  }
}

TEST(Suspects, AStepBetweenTwoRegionsIsNoSuspect) {
  EXPECT_THAT(must(find_suspects(specialists_and_an_all_rounder())), IsEmpty());
}

TEST(Proposals, LieWhereTheWinnerChanges) {
  std::vector<std::pair<std::int64_t, std::vector<double>>> rows;
  for (std::int64_t n = 1; n < std::int64_t{1} << 40; n *= 4) {
    rows.emplace_back(n, n < 1 << 19 ? std::vector{1.0, 1.5} : std::vector{1.5, 1.0});
  }
  const TimingTable table = table_of({"low", "high"}, rows);
  EXPECT_THAT(must(propose_problems(table, 1)), ElementsAre(AnyProblem{{1 << 19}}));

  const std::vector<AnyProblem> candidates{{{33}}, {{1 << 18}}, {{500'000}}, {{500'001}}};
  const std::vector<AnyProblem> proposed = must(propose_problems(table, 9, candidates));
  ASSERT_EQ(proposed.size(), 3U) << "the measured one is not proposed";
  EXPECT_GE(proposed[0].values[0], 500'000);
  EXPECT_EQ(proposed[1], AnyProblem{{33}}) << "a twin of the first adds little";
}

TEST(Proposals, KeepKindsDivisibilityAndDenseLeadingDimensions) {
  TimingTable table{
      {"", {{"type", Role::kind}, {"m"}, {"ld", Role::extra}}}, {}, {}, {}, {"a"}, {}};
  for (std::uint32_t i = 0; i < 10; ++i) {
    const std::int64_t m = 24 * (i * i * i + 1);
    table.problems.push_back({{i % 2 == 0 ? 1 : 9, m, m}});
    table.entries.push_back({i, 0, 1});
  }
  const std::vector<AnyProblem> proposed = must(propose_problems(table, 5));
  ASSERT_EQ(proposed.size(), 5U);
  for (const AnyProblem& problem : proposed) {
    EXPECT_TRUE(problem.values[0] == 1 || problem.values[0] == 9);
    EXPECT_EQ(problem.values[1] % 24, 0);
    EXPECT_EQ(problem.values[2], problem.values[1]);
  }
}

TEST(Evaluate, UsesTheGivenFoldsAndLeaksNothing) {
  TimingTable table = specialists_and_an_all_rounder();
  const LearnOptions options = using_model(Model::nearest);
  const HeldOutQuality drawn = must(evaluate(table, options));
  EXPECT_EQ(drawn.folds, 5U);
  EXPECT_GT(drawn.learned.geometric_mean, 0.9);
  EXPECT_NEAR(drawn.single_best.geometric_mean, 0.8, 1e-9);

  for (std::uint32_t row = 0; row < 40; ++row) table.folds.push_back(row / 20 * 7);
  const HeldOutQuality halves = must(evaluate(table, options));
  EXPECT_EQ(halves.folds, 2U);
  EXPECT_EQ(halves.extrapolated, 40U);
  EXPECT_NEAR(halves.learned.geometric_mean, 0.25, 1e-9);
}

TEST(Evaluate, HoldsOutWholeFamilies) {
  // Each number of rows has a winner of its own, which no other family gives away.
  TimingTable table{schema_of<Tiled>(), {}, {}, {}, {"a", "b", "c", "d", "e"}, {}};
  for (std::uint32_t row = 0; row < 50; ++row) {
    table.problems.push_back({{0, 16 << 2 * (row / 10), 100 + row % 10}});
    for (std::uint32_t i = 0; i < 5; ++i)
      table.entries.push_back({row, i, i == row / 10 ? 1.0 : 2.0});
  }
  const LearnOptions options = using_model(Model::nearest);
  EXPECT_EQ(must(evaluate(table, options)).learned.worst, 1);
  EXPECT_NEAR(must(evaluate(table, options, {"rows"})).learned.geometric_mean, 0.5, 1e-9);
  EXPECT_THAT(error_of(evaluate(table, options, {"transposed"})), mentions("the same transposed"));
  EXPECT_THAT(error_of(evaluate(table, options, {"row"})), mentions("did you mean 'rows'"));
}

}  // namespace
}  // namespace kernsel::test
