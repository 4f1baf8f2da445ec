#include <cmath>
#include <random>

#include "helpers.hpp"

namespace kernsel::test {

static const nodes::Names both_sizes{"rows", "columns"};

TEST(ProblemRows, FallThroughInOrder) {
  const auto selector = selector_of(nodes::problem_rows(
      {{field("type") == "f16" && field("rows") >= 8,
        nodes::exact(both_sizes, {{{8, 8}, "tuned"}})},
       {field("columns").multiple_of(4) || field("rows") < 2, nodes::single("vector")},
       {field("type").one_of({Shape::Type::f32, "f16"}) && field("rows") != 3,
        nodes::single("float")}}));
  EXPECT_THAT(top_names(selector, {{8, 8, Shape::Type::f16}}),
              ElementsAre("tuned", "vector", "float"));
  EXPECT_THAT(top_names(selector, {{9, 7, Shape::Type::f16}}), ElementsAre("float"));
  EXPECT_THAT(top_names(selector, {{1, 7, Shape::Type::i8}}), ElementsAre("vector"));
  EXPECT_THAT(top_names(selector, {{3, 7}}), IsEmpty());
}

TEST(ProblemRows, ContradictoryEqualitiesMatchNothing) {
  const auto selector = selector_of(
      nodes::problem_rows({{field("type") == 0 && field("type") == 1, nodes::single("s")},
                           {field("type") == 256, nodes::single("s")}}));
  EXPECT_EQ(best_name(selector, {{1, 1, Shape::Type::f32}}), "");
  EXPECT_EQ(best_name(selector, {{1, 1, Shape::Type::f16}}), "");
}

static Selector<Shape> strategies(SelectOptions options = {}) {
  return selector_of(nodes::in_order({nodes::single("equality", Origin::exact),
                                      nodes::single("range", Origin::range),
                                      nodes::single("prediction", Origin::model)}),
                     {}, any_gpu, std::move(options));
}

static Request<Shape> scheduled(Scheduling scheduling) {
  Request<Shape> request;
  request.limits.scheduling = scheduling;
  return request;
}

TEST(ProblemRows, P1StrategiesAnswerInOrder) {
  EXPECT_THAT(top_names(strategies(), {}, 3), ElementsAre("equality", "range", "prediction"));
}

TEST(ProblemRows, P2DynamicSchedulingLeavesThePrediction) {
  EXPECT_THAT(top_names(strategies(), scheduled(Scheduling::dynamic)), ElementsAre("prediction"));
  EXPECT_EQ(best_name(strategies(), scheduled(Scheduling::automatic)), "prediction");
  SelectOptions forced;
  forced.forced_scheduling = Scheduling::dynamic;
  EXPECT_THAT(top_names(strategies(forced)), ElementsAre("prediction"));
  SelectOptions models;
  models.models_only = true;
  EXPECT_THAT(top_names(strategies(models)), ElementsAre("prediction"));
}

TEST(ProblemRows, P3ForcedStaticSchedulingKeepsAll) {
  SelectOptions forced;
  forced.forced_scheduling = Scheduling::static_only;
  for (const Scheduling asked : {Scheduling::standard, Scheduling::dynamic}) {
    EXPECT_THAT(top_names(strategies(forced), scheduled(asked)),
                ElementsAre("equality", "range", "prediction"));
  }
}

TEST(ProblemMap, AsksOneBranchAndListsAllForTheDevice) {
  const auto selector = selector_of(nodes::problem_map(
      {"type"}, {{{"f32"}, nodes::single("wide")}, {{"f16"}, nodes::single("half")}}));
  EXPECT_THAT(top_names(selector, {{1, 1, Shape::Type::f16}}), ElementsAre("half"));
  EXPECT_THAT(top_names(selector, {{1, 1, Shape::Type::i8}}), IsEmpty());
  EXPECT_THAT(names_of(must(selector.find_all_solutions({}))), ElementsAre("wide"));
  EXPECT_THAT(names_of(must(selector.find_all_solutions({}, SearchType::device_only))),
              ElementsAre("wide", "half"));
}

TEST(Exact, OffersEqualKeysInOrder) {
  const auto selector = selector_of(
      nodes::exact(both_sizes, {{{2, 3}, "first"}, {{3, 2}, "other"}, {{2, 3}, "second"}}));
  EXPECT_THAT(top_names(selector, {{2, 3}}), ElementsAre("first", "second"));
  EXPECT_EQ(best_name(selector, {{2, 4}}), "");
  const Selection best = must(selector.find_best_solution({{3, 2}}));
  EXPECT_EQ(best.origin, Origin::exact);
  EXPECT_EQ(best.fitness, 0);
}

TEST(Range, R1BoundsAreInclusive) {
  const auto library = must(testing::library<GemmProblem>(nodes::range(
      {"m", "n", "batch", "k"}, {{{128, 768, 1024, 1408, -1, -1, 49024, 49280}, "boxed"}})));
  const Selector<GemmProblem> selector(library, any_gpu);
  const auto hits = [&](std::int64_t GemmProblem::*size, std::int64_t value) {
    GemmProblem gemm;
    gemm.m = 128, gemm.n = 1024, gemm.k = 49024;
    gemm.*size = value;
    return best_name(selector, {gemm}) == "boxed";
  };
  using G = GemmProblem;
  EXPECT_TRUE(hits(&G::batch, 1) && hits(&G::batch, 99));
  EXPECT_TRUE(hits(&G::m, 768) && hits(&G::n, 1408) && hits(&G::k, 49280));
  EXPECT_FALSE(hits(&G::m, 10) || hits(&G::m, 769) || hits(&G::n, 10) || hits(&G::n, 1409));
  EXPECT_FALSE(hits(&G::k, 16) || hits(&G::k, 49285));
}

TEST(Range, TriesOverlappingBoxes) {
  const auto selector = selector_of(nodes::range({"rows"}, {{{1, 10}, "even"}, {{5, -1}, "any"}}),
                                    {{"even", field("rows").multiple_of(2)}});
  EXPECT_EQ(best_name(selector, {{6}}), "even");
  EXPECT_EQ(best_name(selector, {{7}}), "any");
}

TEST(Nearest, ComparesInLogSpaceByDefault) {
  const std::vector<nodes::Entry> entries{{{7, 7}, "small"}, {{1023, 1023}, "large"}};
  EXPECT_EQ(best_name(selector_of(nodes::nearest(both_sizes, entries)), {{255, 255}}), "large");
  EXPECT_EQ(best_name(selector_of(nodes::nearest(both_sizes, entries, Distance::euclidean)),
                      {{255, 255}}),
            "small");
  const auto selector = selector_of(nodes::nearest(both_sizes, entries));
  EXPECT_DOUBLE_EQ(must(selector.find_best_solution({{7, 15}})).fitness, 1);
  EXPECT_FALSE(must(selector.find_best_solution({{7, 15}})).extrapolated);
  EXPECT_TRUE(must(selector.find_best_solution({{7, 5000}})).extrapolated);
}

static double plain_distance(Distance distance, std::array<double, 2> a, std::array<double, 2> b) {
  double sum = 0;
  for (std::size_t i = 0; i < 2; ++i) {
    const double p = a[i] / (a[0] + a[1]);
    const double q = b[i] / (b[0] + b[1]);
    if (distance == Distance::log) sum += std::pow(std::log2((1 + a[i]) / (1 + b[i])), 2);
    if (distance == Distance::euclidean) sum += std::pow(a[i] - b[i], 2);
    if (distance == Distance::manhattan) sum += std::abs(a[i] - b[i]);
    if (distance == Distance::ratio) sum += std::abs(std::log(a[i] / b[i])) + 0.5;
    if (distance == Distance::jensen_shannon)
      sum += (p * std::log(2 * p / (p + q)) + q * std::log(2 * q / (p + q))) / 2;
  }
  return distance == Distance::log ? std::sqrt(sum) : sum;
}

TEST(Nearest, AgreesWithAScanUnderEveryDistance) {
  std::mt19937 random(1);
  const auto any_size = [&] {
    return 1 + static_cast<std::int64_t>(random() % (2U << random() % 12));
  };
  std::vector<nodes::Entry> entries(300);
  for (nodes::Entry& entry : entries)
    entry = {{any_size(), any_size()}, std::to_string(random() % 20)};
  const auto real = [](std::int64_t a, std::int64_t b) {
    return std::array{static_cast<double>(a), static_cast<double>(b)};
  };
  for (std::size_t kind = 0; kind < detail::distance_names.size(); ++kind) {
    const auto distance = static_cast<Distance>(kind);
    const auto selector =
        selector_of(nodes::nearest(both_sizes, entries, distance), {{"0", field("rows") < 0}});
    for (int trial = 0; trial < 40; ++trial) {
      const Shape shape{any_size(), any_size()};
      std::vector<double> nearest(20, 1e300);
      for (const auto& [key, name] : entries) {
        double& known = nearest[std::stoul(name)];
        if (name != "0")
          known = std::min(known, plain_distance(distance, real(shape.rows, shape.columns),
                                                 real(key[0], key[1])));
      }
      std::sort(nearest.begin(), nearest.end());
      const Ranking top = must(selector.find_top_solutions({shape}, 4));
      ASSERT_EQ(top.size(), 4U);
      for (std::size_t i = 0; i < 4; ++i)
        EXPECT_NEAR(top[i].fitness, nearest[i], 1e-9) << detail::distance_names[kind];
    }
  }
}

TEST(Pool, IsOnlyListed) {
  const auto selector =
      selector_of(nodes::pool({"half", "small"}),
                  {{"half", field("type") == "f16"}, {"small", field("rows") < 2}});
  EXPECT_THAT(top_names(selector), IsEmpty());
  EXPECT_THAT(must(selector.find_all_solutions({})), IsEmpty());
  EXPECT_THAT(names_of(must(selector.find_all_solutions({{9}}, SearchType::kind_only))),
              ElementsAre("small"));
  EXPECT_THAT(names_of(must(selector.find_all_solutions({}, SearchType::device_only))),
              ElementsAre("half", "small"));
}

TEST(OwnNodeKind, IsAskedSavedAndLoaded) {
  const NodeKind<Shape> by_aspect{"by_aspect", [](const Shape& shape, Offers& offers) {
                                    const bool tall =
                                        shape.rows > offers.parameters()[0] * shape.columns;
                                    offers.offer(tall ? 0 : 1);
                                    offers.offer(tall ? 1 : 0);
                                  }};
  const NodeSpec root = nodes::of_kind("by_aspect", {"tall", "wide"}, {4});
  const auto library = must(build_library<Shape>({"tall", "wide"}, root, {by_aspect}));

  const TemporaryFolder folder;
  must(save_library(library, folder.path("own")));
  const Selector<Shape> selector(must(load_library<Shape>(folder.path("own"), {by_aspect})),
                                 any_gpu);
  EXPECT_THAT(top_names(selector, {{9, 2}}), ElementsAre("tall", "wide"));
  EXPECT_THAT(top_names(selector, {{8, 2}}, 1), ElementsAre("wide"));
  EXPECT_THAT(error_of(load_library<Shape>(folder.path("own"))),
              mentions("own", "unknown node type 'by_aspect'"));
}

TEST(Builder, NamesTheMistake) {
  const auto error = [](const NodeSpec& root,
                        const std::vector<SolutionSpec>& solutions = {"tiled"}) {
    return error_of(build_library<Shape>(solutions, root));
  };
  const NodeSpec tiled = nodes::single("tiled");
  EXPECT_THAT(error(nodes::in_order({tiled, nodes::single("tilde")})),
              mentions("rows[1]", "'tilde'", "did you mean 'tiled'"));
  EXPECT_THAT(error(nodes::exact({"colums"}, {})), mentions("'colums'", "'columns'"));
  EXPECT_THAT(error(nodes::exact(both_sizes, {{{1}, "tiled"}})),
              mentions("entries[0]", "2 values"));
  EXPECT_THAT(error(nodes::problem_rows({{field("type") == "f17", tiled}})), mentions("'f17'"));
  EXPECT_THAT(error(nodes::problem_rows({{field("rows").multiple_of(0), tiled}})),
              mentions("multiple_of"));
  EXPECT_THAT(error(nodes::problem_map({"type"}, {{{1}, tiled}, {{"f16"}, tiled}})),
              mentions("two branches", "f16"));
  EXPECT_THAT(error(tiled, {"tiled", "tiled"}), mentions("two solutions", "tiled"));
  NodeSpec deep = tiled;
  for (int i = 0; i < 32; ++i) deep = nodes::in_order({deep});
  EXPECT_THAT(error(deep), mentions("32 deep"));
}

}  // namespace kernsel::test
