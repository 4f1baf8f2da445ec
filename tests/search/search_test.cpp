#include <random>
#include <set>

#include <kernsel/search/model_search.hpp>
#include <kernsel/search/strategies.hpp>

#include "support/results.hpp"

namespace kernsel::test {
namespace {

using ::testing::ElementsAre;
using TimeOf = std::function<std::optional<double>(const Point&)>;

Axis counting_axis(int count) {
  Axis axis{"knob", {}};
  for (int value = 1; value <= count; ++value) axis.values.push_back(value);
  return axis;
}

std::vector<Point> spend(Search& search, std::size_t budget, const TimeOf& time_of) {
  std::vector<Point> asked;
  while (asked.size() < budget) {
    const std::optional<Point> point = search.ask();
    if (!point) break;
    asked.push_back(*point);
    search.tell(*point, time_of(*point));
  }
  return asked;
}

/// Least, at 1, where every position is 6: a value of 7, which is not round.
std::optional<double> bowl(const Point& point) {
  double time = 1;
  for (const std::uint32_t position : point) time += std::pow(std::log2((position + 1) / 7.0), 2);
  return time;
}

TEST(Search, EveryStrategyTriesEachValidPointOnceAndEnds) {
  std::mt19937 random(1);
  const auto below = [&](std::uint32_t count) { return static_cast<int>(random() % count); };
  for (std::uint64_t seed = 1; seed <= 25; ++seed) {
    SearchSpace space;
    for (int axes = below(4); axes > 0; --axes) {
      Axis axis = counting_axis(below(4) + (seed % 8 == 0 ? 0 : 1));
      for (double& value : axis.values) value = below(3) == 0 ? below(5) - 2.5 : value - 1;
      axis.categorical = below(3) == 0;
      space.axes.push_back(axis);
    }
    std::map<Point, std::optional<double>> times;
    for (std::uint64_t number = 0; number < space.combinations(); ++number) {
      if (below(4) != 0) times[space.point_at(number)] = below(3) * std::pow(1e9, below(3) - 1);
    }
    space.is_valid = [&](const Point& point) { return times.count(point) != 0; };
    for (const Strategy& strategy : {exhaustive_search(), random_search(), model_search()}) {
      Search search(space, strategy, seed);
      const auto asked = spend(search, 1000, [&](const Point& point) { return times.at(point); });
      EXPECT_EQ(asked.size(), times.size()) << "seed " << seed;
      EXPECT_EQ(std::set(asked.begin(), asked.end()).size(), times.size()) << "seed " << seed;
      EXPECT_FALSE(search.gave_up());
    }
  }
}

TEST(Search, StartsComeFirstAndStoredTimesAreNotAskedAgain) {
  const SearchSpace space{{counting_axis(5)}, [](const Point& point) { return point[0] != 1; }};
  Search search(space, exhaustive_search(), 1, {{3}, {1}, {9}, {3}, {0, 0}, {2}});
  search.tell({2}, 5.0);
  EXPECT_THAT(spend(search, 9, bowl), ElementsAre(Point{3}, Point{0}, Point{4}));
}

TEST(Search, ImpossibleTimesAreFailures) {
  Search search({{counting_axis(5)}}, exhaustive_search());
  for (const double time : {0.0, -1.0, std::nan(""), HUGE_VAL}) search.tell(*search.ask(), time);
  EXPECT_EQ(search.best(), nullptr);
  search.tell(*search.ask(), 7.0);
  EXPECT_EQ(search.best()->point, Point{4});
}

TEST(Search, TheSeedDecidesTheOrder) {
  for (const Strategy& strategy : {random_search(), model_search()}) {
    const auto run = [&](std::uint64_t seed) {
      Search search({{counting_axis(20), counting_axis(20)}}, strategy, seed);
      return spend(search, 12, bowl);
    };
    EXPECT_EQ(run(1), run(1));
    EXPECT_NE(run(1), run(2));
  }
}

TEST(Search, AUserAddsAStrategy) {
  const SearchSpace space{{{"block", {64, 128, 256, 512}}, Axis::choices("layout", 2)},
                          [](const Point& point) { return point[0] < 3 || point[1] == 0; }};
  const auto measure = [](const Point& point) { return 10.0 - point[0] - point[1] * 0.5; };

  // Goes along one axis after another, from the best point so far.
  std::size_t axis = 0;
  std::uint32_t position = 0;
  const Strategy one_axis_at_a_time = [=](const Search& search) mutable -> std::optional<Point> {
    const std::vector<Axis>& axes = search.space().axes;
    if (axis == axes.size()) return std::nullopt;
    Point point = search.best() != nullptr ? search.best()->point : Point(axes.size());
    point[axis] = position++;
    if (position == axes[axis].values.size()) {
      ++axis;
      position = 0;
    }
    return point;
  };

  Search search(space, one_axis_at_a_time);
  while (const std::optional<Point> point = search.ask()) search.tell(*point, measure(*point));
  EXPECT_EQ(search.best()->point, (Point{3, 0}));
  EXPECT_EQ(search.evaluations().size(), 4U);
}

TEST(ModelSearch, SearchesAMillionSettingsWithoutBuildingThem) {
  std::size_t checks = 0;
  const SearchSpace space{std::vector<Axis>(6, counting_axis(10)), [&](const Point& point) {
                            ++checks;
                            return point[0] + point[1] < 16;
                          }};
  Search search(space, model_search());
  // A tenth of the settings fail.
  spend(search, 60, [](const Point& point) { return point[2] == 0 ? std::nullopt : bowl(point); });
  EXPECT_LT(*search.best()->time, 1.1);
  EXPECT_LT(checks, 100'000U);
}

TEST(ModelSearch, HandlesALongAxisAndAnUncountableSpace) {
  Search along({{counting_axis(20'000)}}, model_search());
  spend(along, 20,
        [](const Point& point) { return 1 + std::abs(std::log2((point[0] + 1) / 3e3)); });
  EXPECT_LT(*along.best()->time, 1.3);

  const SearchSpace vast{std::vector<Axis>(20, counting_axis(10))};
  ASSERT_EQ(vast.combinations(), SearchSpace::uncountable);
  Search search(vast, model_search());
  EXPECT_EQ(spend(search, 10, bowl).size(), 10U);
}

TEST(ModelSearch, GoesOnFromAStartInASpaceTooSparseToSample) {
  const SearchSpace space{std::vector<Axis>(12, counting_axis(10)), [](const Point& point) {
                            return std::count(point.begin() + 2, point.end(), 6U) == 10;
                          }};
  Point start(12, 6);
  start[0] = 0;
  Search search(space, model_search(), 1, {start});
  EXPECT_EQ(spend(search, 40, bowl).size(), 40U);
  EXPECT_EQ(search.best()->time, 1.0);
}

TEST(ModelSearch, LearnsFromMoreStoredTimesThanItsModelHolds) {
  const SearchSpace space{std::vector<Axis>(4, counting_axis(10))};
  Search search(space, model_search());
  for (std::uint64_t number = 1; number < space.combinations(); number += 17) {
    search.tell(space.point_at(number), bowl(space.point_at(number)));
  }
  const double before = *search.best()->time;
  spend(search, 4, bowl);
  EXPECT_LT(*search.best()->time, before);
}

}  // namespace
}  // namespace kernsel::test
