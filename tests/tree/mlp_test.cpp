#include <cmath>
#include <random>

#include "helpers.hpp"

namespace kernsel::test {

static NetworkWeights constant_scores(const std::vector<float>& scores) {
  return {{0}, {1}, {}, {std::vector<float>(scores.size()), scores}};
}

TEST(Mlp, GoesStrictlyByScoreAfterARefusal) {
  const auto selector = selector_of(
      nodes::mlp({"rows"}, constant_scores({1, 2, 3, 9, 2}), {"1", "2", "3", "9", "2b"}),
      {{"9", field("rows") < 0}});
  EXPECT_THAT(top_names(selector), ElementsAre("3", "2", "2b", "1"));
  const Ranking ranking = must(selector.find_top_solutions({}, 5));
  EXPECT_TRUE(ranking.exhausted);
  EXPECT_EQ(ranking[0].fitness, -3);
  EXPECT_EQ(ranking[0].origin, Origin::model);
}

TEST(Mlp, RefusesBadWeightsByField) {
  const auto error = [](const NetworkWeights& weights) {
    return error_of(testing::library(nodes::mlp({"rows"}, weights, {"a"})));
  };
  const NetworkWeights::Layer one{{1}, {0}};
  const NetworkWeights::Layer two{{1, 1}, {0, 0}};
  EXPECT_THAT(error({{0}, {0}, {}, one}), mentions("scaler", "'scale' holds a zero"));
  EXPECT_THAT(error({{0, 0}, {1}, {}, one}), mentions("'mean' has 2"));
  EXPECT_THAT(error({{0}, {1}, {}, {{}, {}}}), mentions("dense", "'bias' has 0"));
  EXPECT_THAT(error({{0}, {1}, {{two, one, one}}, one}),
              mentions("res_blocks[0].linear2", "'weight'"));
  EXPECT_THAT(error({{0}, {1}, {{one, one, two}}, one}),
              mentions("'linear2' has 1 outputs and 'res' 2"));
  EXPECT_THAT(error({{0}, {1}, {}, {{NAN}, {0}}}), mentions("not finite"));
  EXPECT_THAT(error({{0}, {1}, {}, two}), mentions("2 outputs for 1 solutions"));
}

static std::vector<double> through(const NetworkWeights::Layer& layer,
                                   const std::vector<double>& x) {
  std::vector<double> y(layer.bias.begin(), layer.bias.end());
  for (std::size_t i = 0; i < layer.weight.size(); ++i)
    y[i / x.size()] += layer.weight[i] * x[i % x.size()];
  return y;
}

static std::vector<double> plain_scores(const NetworkWeights& weights, const Shape& shape) {
  std::vector<double> x{std::log2(1 + shape.rows), std::log2(1 + shape.columns)};
  for (std::size_t i = 0; i < 2; ++i) x[i] = (x[i] - weights.mean[i]) / weights.scale[i];
  for (const NetworkWeights::Block& block : weights.blocks) {
    std::vector<double> hidden = through(block.linear1, x);
    for (double& value : hidden) value = std::max(value, 0.0);
    const std::vector<double> deep = through(block.linear2, hidden);
    x = through(block.res, x);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::max(x[i] + deep[i], 0.0);
  }
  return through(weights.dense, x);
}

TEST(Mlp, EveryVectorPathGivesTheSameBits) {
  std::mt19937 random(2);
  const auto layer = [&](std::size_t inputs, std::size_t outputs) {
    NetworkWeights::Layer made{std::vector<float>(inputs * outputs), std::vector<float>(outputs)};
    for (auto* values : {&made.weight, &made.bias}) {
      for (float& value : *values) value = std::normal_distribution<float>(0, 0.3F)(random);
    }
    return made;
  };
  // The widths leave a last panel of every size.
  const NetworkWeights weights{
      {5, 6},
      {3, 2},
      {{layer(2, 7), layer(7, 30), layer(2, 30)}, {layer(30, 45), layer(45, 64), layer(30, 64)}},
      layer(64, 131)};
  nodes::Names names;
  for (int i = 0; i < 131; ++i) names.push_back(std::to_string(i));
  const auto library = must(testing::library(nodes::mlp({"rows", "columns"}, weights, names)));
  const auto scores = [&](Simd simd, const Shape& shape) {
    SelectOptions options;
    options.widest_simd = simd;
    options.cache_bytes = 0;
    std::vector<double> result(names.size());
    for (const Selection& each :
         must(Selector<Shape>(library, any_gpu, options).find_top_solutions({shape}, 999))) {
      result[static_cast<std::size_t>(each.solution->index)] = -each.fitness;
    }
    return result;
  };
  for (const Shape shape : {Shape{0, 0}, Shape{3, 70000}, Shape{512, 100}}) {
    const std::vector<double> portable = scores(Simd::portable, shape);
    EXPECT_THAT(portable,
                ::testing::Pointwise(::testing::DoubleNear(1e-3), plain_scores(weights, shape)));
    EXPECT_EQ(scores(Simd::avx2, shape), portable);
    EXPECT_EQ(scores(Simd::avx512, shape), portable);
  }
  RecordProperty("widest_simd", static_cast<int>(widest_simd()));
}

}  // namespace kernsel::test
