#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include <kernsel/learn/detail/fit.hpp>
#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/detail/measured_ranges.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

using Kind = std::vector<std::int64_t>;

inline std::map<Kind, std::vector<const Sample*>> by_kind(const Samples& samples) {
  const std::vector<std::size_t> kinds = positions_of(samples.schema, Role::kind);
  std::map<Kind, std::vector<const Sample*>> groups;
  for (const Sample& row : samples.rows) groups[values_at(row.problem, kinds)].push_back(&row);
  return groups;
}

/// For each kind, `make(sizes, entries)`, where each problem has entries for its `most` fastest.
template <class Make>
NodeSpec tables_by_kind(const Samples& samples, std::size_t most, const Make& make) {
  const std::vector<std::size_t> sizes = positions_of(samples.schema, Role::size);
  std::vector<nodes::Branch> branches;
  for (const auto& [kind, rows] : by_kind(samples)) {
    std::vector<nodes::Entry> entries;
    for (const Sample* row : rows) {
      for (const Grade& grade : row->ranked(most)) {
        entries.push_back({values_at(row->problem, sizes), samples.solutions[grade.solution]});
      }
    }
    branches.push_back(
        {{kind.begin(), kind.end()}, make(samples.schema.names(Role::size), entries)});
  }
  const nodes::Names kinds = samples.schema.names(Role::kind);
  return kinds.empty() ? branches.front().node : nodes::problem_map(kinds, branches);
}

/// What MeasuredRanges loads.
inline Value stored_ranges(const Samples& samples, Arena& arena) {
  const std::vector<std::size_t> sizes = positions_of(samples.schema, Role::size);
  std::vector<Value> stored_rows;
  for (const auto& [kind, rows] : by_kind(samples)) {
    std::vector<std::int64_t> least = values_at(rows.front()->problem, sizes);
    std::vector<std::int64_t> greatest = least;
    std::vector<double> products;
    for (const Sample* row : rows) {
      double product = 1;
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        const std::int64_t size = row->problem.values[sizes[i]];
        least[i] = std::min(least[i], size);
        greatest[i] = std::max(greatest[i], size);
        product = MeasuredRanges::times(product, size);
      }
      products.push_back(product);
    }
    const auto [low, high] = std::minmax_element(products.begin(), products.end());
    stored_rows.push_back(
        arena.map({{"kind", arena.list(std::vector<Value>(kind.begin(), kind.end()))},
                   {"least", arena.array<std::int64_t>(least)},
                   {"greatest", arena.array<std::int64_t>(greatest)},
                   {"product", arena.list({*low, *high})}}));
  }
  return arena.map({{"kinds", arena.texts(samples.schema.names(Role::kind))},
                    {"sizes", arena.texts(samples.schema.names(Role::size))},
                    {"rows", arena.list(stored_rows)}});
}

inline ForestWeights scaled(ForestWeights forest, float share) {
  forest.step *= share;
  for (float& base : forest.base) base *= share;
  return forest;
}

inline NetworkWeights scaled(NetworkWeights network, float share) {
  for (float& weight : network.dense.weight) weight *= share;
  for (float& bias : network.dense.bias) bias *= share;
  return network;
}

inline NodeSpec learned_spec(const Samples& measured, const Fit& fit, Model model) {
  constexpr float network_share_of_ensemble = 0.5F;
  float network_share = model == Model::mlp ? 1 : network_share_of_ensemble;
  if (model == Model::forest || !fit.network) network_share = 0;
  std::vector<Feature> features = fit.features;
  if (network_share == 1) features.resize(fit.simple_features);
  return node_spec([&](const Document&, Arena& arena) {
    std::vector<Member> fields{{"type", "learned"},
                               {"solutions", arena.texts(measured.names_of(fit.scored))},
                               {"features", stored(features, arena)},
                               {"measured", stored_ranges(measured, arena)}};
    if (fit.forest && network_share < 1) {
      fields.push_back({"forest", stored_forest(scaled(*fit.forest, 1 - network_share), arena)});
    }
    if (fit.network && network_share > 0) {
      fields.push_back({"mlp", stored(scaled(*fit.network, network_share), arena)});
    }
    return arena.map(fields);
  });
}

inline NodeSpec order_spec(const nodes::Names& solutions) {
  return node_spec([&](const Document&, Arena& arena) {
    return arena.map({{"type", "order"}, {"solutions", arena.texts(solutions)}});
  });
}

/// A model, and then the kept solutions that it may not offer.
inline std::vector<NodeSpec> model_specs(const Samples& measured, const Samples& trusted,
                                         const Fit& fit, Model model) {
  if (model == Model::nearest) {
    const auto nearest = [](const nodes::Names& sizes, const std::vector<nodes::Entry>& entries) {
      return nodes::nearest(sizes, entries);
    };
    return {tables_by_kind(trusted.only(fit.kept), 1, nearest),
            order_spec(measured.names_of(fit.kept))};
  }
  std::vector<NodeSpec> specs{learned_spec(measured, fit, model)};
  std::vector<std::uint32_t> unscored;
  for (const std::uint32_t solution : fit.kept) {
    if (std::count(fit.scored.begin(), fit.scored.end(), solution) == 0)
      unscored.push_back(solution);
  }
  if (!unscored.empty()) specs.push_back(order_spec(measured.names_of(unscored)));
  return specs;
}

/// The tree of one device: exact tables by kind, and then the model. One model serves all kinds, so
/// that each learns from the others.
inline NodeSpec device_spec(const Samples& measured, const Samples& trusted, const Fit& fit,
                            Model model) {
  constexpr std::size_t max_ranked = 16;
  std::vector<NodeSpec> specs = model_specs(measured, trusted, fit, model);
  specs.insert(specs.begin(), tables_by_kind(measured.only(fit.kept), max_ranked, nodes::exact));
  return nodes::in_order(specs);
}

inline std::vector<SolutionSpec> solution_specs(std::vector<std::string> names) {
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return {names.begin(), names.end()};
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
