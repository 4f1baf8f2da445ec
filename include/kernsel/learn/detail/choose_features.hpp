#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <kernsel/learn/detail/train_forest.hpp>
#include <kernsel/model/detail/derived_features.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Features with their values on the measured problems.
struct FeatureTable {
  std::vector<Feature> features;
  std::vector<Column> columns;
  std::size_t simple = 0;  ///< Those before the products and ratios, which a network can form.
};

inline ProblemType any_problem_type(const Schema& schema) {
  return {schema, key_layout<AnyProblem>};
}

/// Runs the very code that a library will run. The features' formulas are known to be sound.
class FeatureEvaluator {
 public:
  FeatureEvaluator(const Schema& schema, const std::vector<Feature>& features)
      : state_(std::make_shared<State>(schema, features)) {}

  [[nodiscard]] Column evaluate(const AnyProblem& problem) const {
    Column values(state_->features.size());
    state_->features.evaluate(AnyKey(problem, {}).data(), values.data());
    return values;
  }

 private:
  struct State {
    State(const Schema& schema, const std::vector<Feature>& wanted)
        : type(any_problem_type(schema)),
          features(in, type, arena.map({{"features", stored(wanted, arena)}}), "features") {}

    ProblemType type;
    Arena arena;
    Reader in{"", arena};
    DerivedFeatures features;
  };

  std::shared_ptr<const State> state_;
};

/// Adds the features that vary and repeat no other, up to `most` in all.
inline void add_features(FeatureTable& table, const std::vector<Feature>& features,
                         const Schema& schema, const std::vector<AnyProblem>& problems,
                         std::size_t most) {
  const FeatureEvaluator evaluator(schema, features);
  std::vector<Column> columns(features.size(), Column(problems.size()));
  for (std::size_t row = 0; row < problems.size(); ++row) {
    const Column values = evaluator.evaluate(problems[row]);
    for (std::size_t i = 0; i < values.size(); ++i) columns[i][row] = values[i];
  }
  for (std::size_t i = 0; i < features.size() && table.features.size() < most; ++i) {
    const auto [low, high] = std::minmax_element(columns[i].begin(), columns[i].end());
    if (*low == *high || std::count(table.columns.begin(), table.columns.end(), columns[i]) != 0) {
      continue;
    }
    table.features.push_back(features[i]);
    table.columns.push_back(std::move(columns[i]));
  }
}

/// The user's formulas, the log of each size, a flag for each value of a kind, and the alignment of
/// each size.
inline std::vector<Feature> simple_features(const Schema& schema,
                                            const std::vector<AnyProblem>& problems,
                                            const std::vector<std::string>& formulas) {
  constexpr std::size_t max_flags = 12;
  std::vector<Feature> features;
  features.reserve(formulas.size());
  for (const std::string& formula : formulas) features.push_back({Feature::Form::formula, formula});
  const std::vector<std::string> sizes = schema.names(Role::size);
  for (const std::string& size : sizes) features.push_back({Feature::Form::log, size});
  for (const std::size_t position : positions_of(schema, Role::kind)) {
    const std::string& kind = schema.fields[position].name;
    std::set<std::int64_t> values;
    for (const AnyProblem& problem : problems) values.insert(problem.values[position]);
    if (values.size() > max_flags) {
      features.push_back({Feature::Form::log, kind});
      continue;
    }
    if (values.size() == 2) values.erase(values.begin());
    for (const std::int64_t value : values) {
      features.push_back({Feature::Form::equals, kind, {}, value});
    }
  }
  for (const std::string& size : sizes) features.push_back({Feature::Form::alignment, size});
  features.resize(std::min(features.size(), DerivedFeatures::max_count));
  return features;
}

inline std::vector<Feature> varying_features(const Schema& schema,
                                             const std::vector<AnyProblem>& problems,
                                             const std::vector<std::string>& formulas) {
  constexpr std::size_t most = 128;
  FeatureTable table;
  add_features(table, simple_features(schema, problems, formulas), schema, problems, most);
  return table.features;
}

inline std::vector<Feature> pair_features(const std::vector<Feature>& simple) {
  constexpr std::size_t max_paired = 20;
  std::vector<std::string> sizes;
  std::vector<Feature> pairs;
  for (const Feature& feature : simple) {
    if (feature.form != Feature::Form::log || sizes.size() == max_paired) continue;
    for (const std::string& earlier : sizes) {
      pairs.push_back({Feature::Form::product, earlier, feature.field});
      pairs.push_back({Feature::Form::ratio, earlier, feature.field});
    }
    sizes.push_back(feature.field);
  }
  return pairs;
}

/// Keeps the simple features, and the `count` others that a small forest gains most from.
inline void keep_useful_pairs(FeatureTable& table, const Targets& targets, std::size_t count,
                              Draws& draws) {
  if (table.features.size() <= table.simple + count) return;
  constexpr TreeShape shape{10, 128, 48};
  constexpr float rate = 0.3F;
  constexpr std::size_t trees = 12;
  Booster pilot(table.columns, targets, shape, rate, draws);
  pilot.add_trees(trees);
  const std::vector<double>& gains = pilot.gains();
  std::vector<std::uint32_t> order = sorted_positions(gains.size(), [&](auto a, auto b) {
    return a < table.simple || b < table.simple ? a < b : gains[a] > gains[b];
  });
  order.resize(table.simple + count);
  FeatureTable kept{{}, {}, table.simple};
  for (const std::uint32_t feature : order) {
    kept.features.push_back(table.features[feature]);
    kept.columns.push_back(std::move(table.columns[feature]));
  }
  table = std::move(kept);
}

inline FeatureTable choose_features(const Times& times, const Targets& targets,
                                    const std::vector<std::string>& formulas, Draws& draws) {
  constexpr std::size_t pairs_kept = 32;
  FeatureTable table;
  const std::vector<AnyProblem> problems = times.problems();
  add_features(table, simple_features(times.schema, problems, formulas), times.schema, problems,
               Forest::max_features - pairs_kept);
  table.simple = table.features.size();
  add_features(table, pair_features(table.features), times.schema, problems,
               DerivedFeatures::max_count);
  keep_useful_pairs(table, targets, pairs_kept, draws);
  return table;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
