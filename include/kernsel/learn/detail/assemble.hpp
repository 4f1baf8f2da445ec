#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include <kernsel/learn/detail/fit.hpp>
#include <kernsel/results/detail/exact_table.hpp>
#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/detail/measured_ranges.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

using Kind = std::vector<std::int64_t>;

inline std::map<Kind, std::vector<const ProblemTimes*>> by_kind(const Times& times) {
  const std::vector<std::size_t> kinds = positions_of(times.schema, Role::kind);
  std::map<Kind, std::vector<const ProblemTimes*>> groups;
  for (const ProblemTimes& row : times.rows) groups[values_at(row.problem, kinds)].push_back(&row);
  return groups;
}

/// For each kind, a table of the nearest problem's winner.
inline NodeSpec nearest_spec(const Times& times) {
  const std::vector<std::size_t> sizes = positions_of(times.schema, Role::size);
  std::vector<nodes::Branch> branches;
  for (const auto& [kind, rows] : by_kind(times)) {
    std::vector<nodes::Entry> entries;
    for (const ProblemTimes* row : rows) {
      for (const Cell& cell : row->ranked(1))
        entries.push_back({values_at(row->problem, sizes), times.solutions[cell.solution]});
    }
    branches.push_back(
        {{kind.begin(), kind.end()}, nodes::nearest(times.schema.names(Role::size), entries)});
  }
  const nodes::Names kinds = times.schema.names(Role::kind);
  return kinds.empty() ? branches.front().node : nodes::problem_map(kinds, branches);
}

/// What MeasuredRanges loads.
inline Value stored_ranges(const Times& times, Arena& arena) {
  const std::vector<std::size_t> sizes = positions_of(times.schema, Role::size);
  std::vector<Value> stored_rows;
  for (const auto& [kind, rows] : by_kind(times)) {
    std::vector<std::int64_t> least = values_at(rows.front()->problem, sizes);
    std::vector<std::int64_t> greatest = least;
    std::vector<double> products;
    for (const ProblemTimes* row : rows) {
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
  return arena.map({{"kinds", arena.texts(times.schema.names(Role::kind))},
                    {"sizes", arena.texts(times.schema.names(Role::size))},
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

inline NodeSpec learned_spec(const Times& measured, const Fit& fit, Model model) {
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

inline constexpr std::string_view nothing_compared =
    "each problem has a time for only one solution, so nothing was compared and no score means "
    "anything: time several solutions on each";

/// What answers for the problems that were not measured.
struct ModelNodes {
  std::vector<NodeSpec> nodes;
  std::vector<std::string> kept;  ///< The solutions that they name, best overall first.
  /// Whether the model expects to beat the solution on the problem. Unset, it never does.
  std::function<bool(const AnyProblem&, const std::string& solution)> expects_better = {};
};

/// A model, and then the kept solutions that it may not offer.
inline ModelNodes model_nodes(const Times& measured, const Times& trusted, const Fit& fit,
                              Model model) {
  const std::vector<std::string> kept = measured.names_of(fit.kept);
  if (kept.empty()) return {};
  if (model == Model::nearest)
    return {{nearest_spec(trusted.only(fit.kept)), order_spec(kept)}, kept};
  std::vector<NodeSpec> specs{learned_spec(measured, fit, model)};
  std::vector<std::uint32_t> unscored;
  for (const std::uint32_t solution : fit.kept) {
    if (std::count(fit.scored.begin(), fit.scored.end(), solution) == 0)
      unscored.push_back(solution);
  }
  if (!unscored.empty()) specs.push_back(order_spec(measured.names_of(unscored)));
  return {specs, kept};
}

/// The same order of solutions for every problem.
inline ModelNodes fixed_order(const Times& times) {
  const std::vector<std::string> kept = times.names_of(kept_solutions(times, times, std::nullopt));
  return {{order_spec(kept)}, kept};
}

/// The fields that a model tells problems apart by.
inline std::vector<std::size_t> kinds_and_sizes(const Schema& schema) {
  std::vector<std::size_t> positions = positions_of(schema, Role::kind);
  for (const std::size_t size : positions_of(schema, Role::size)) positions.push_back(size);
  return positions;
}

/// The tree of one device: an exact table, and then the model. One model serves all kinds, so that
/// each learns from the others.
inline DeviceTree device_tree(const Times& measured, const ModelNodes& model,
                              const LearnOptions& options, std::optional<std::uint32_t> baseline) {
  // After a search, a slow solution that happened to be tried must not come before the model's.
  const double least_offered = measured.gaps_are_untried && !model.nodes.empty() ? 0.85 : 0;
  constexpr double clear_gain = 1.02;
  DeviceTree tree;
  tree.solutions = {model.kept.begin(), model.kept.end()};
  if (baseline) tree.baseline = measured.solutions[*baseline];
  const std::set<std::string> kept = tree.solutions;
  const std::vector<bool> shippable = measured.shippable();
  const auto cells_of = [&](const ProblemTimes& row, bool with_banned) {
    std::vector<Cell> cells;
    for (const Cell& cell : exact_cells(measured, row, [&](const Cell& each) {
           return (!options.keep || kept.count(measured.solutions[each.solution]) != 0) &&
                  (shippable[each.solution] || (with_banned && each.checked));
         })) {
      if (cells.empty() || cell.relative >= least_offered) cells.push_back(cell);
    }
    if (cells.empty()) return cells;
    const Cell* const own = baseline ? row.find(*baseline) : nullptr;
    if (own != nullptr && own->has_time() && own->time_us < clear_gain * cells[0].time_us) {
      cells.insert(cells.begin(), *own);
    } else if ((baseline && own == nullptr && measured.gaps_are_untried) ||
               (!cells[0].won && model.expects_better &&
                model.expects_better(row.problem, measured.solutions[cells[0].solution]))) {
      cells.clear();
    }
    return cells;
  };
  tree.add_bans(measured);
  tree.add_exact(measured, every_field(measured.schema),
                 [&](const ProblemTimes& row) { return cells_of(row, true); });
  // A problem that differs only in its extra fields was not run, so it gets no banned solution.
  if (const auto told_apart = kinds_and_sizes(measured.schema);
      told_apart.size() < measured.schema.fields.size()) {
    tree.add_exact(measured, told_apart,
                   [&](const ProblemTimes& row) { return cells_of(row, false); });
  }
  tree.nodes.insert(tree.nodes.end(), model.nodes.begin(), model.nodes.end());
  return tree;
}

/// The model alone, for any device.
inline Result<Library<AnyProblem>> library_of(const Schema& schema, const ModelNodes& model) {
  return build_library(schema, {model.kept.begin(), model.kept.end()},
                       nodes::in_order(model.nodes));
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
