#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <kernsel/results/results_store.hpp>
#include <kernsel/tree/builder.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct WinnersTree {
  std::vector<SolutionSpec> solutions;
  NodeSpec root;
};

inline Result<WinnersTree> winners_tree(const ResultsStore& store, const ResultsScope& scope) {
  constexpr std::size_t ranked_per_problem = 4;
  KERNSEL_ASSIGN(const std::vector<Winner> winners, store.winners(scope));
  if (winners.empty()) {
    return fail(ErrorCode::not_found, "{}: no {} problem has a {} time on {}", store.path(),
                scope.schema.name, name_of(scope.cache_mode), scope.device.name());
  }
  std::map<std::string, std::uint32_t> versions;
  std::vector<nodes::Entry> entries;
  for (const Winner& winner : winners) {
    KERNSEL_ASSIGN(std::vector<Measurement> all, store.measurements(scope, winner.problem));
    const auto place = [&](const Measurement& entry) {
      return std::tuple(entry.outcome, entry.solution != winner.measurement.solution,
                        entry.time_us);
    };
    std::stable_sort(all.begin(), all.end(), [&](const Measurement& a, const Measurement& b) {
      return place(a) < place(b);
    });
    // Beyond the first few, one is kept only if it serves a caller with less workspace.
    std::uint64_t least_workspace = Limits::unlimited;
    for (std::size_t rank = 0; rank < all.size() && all[rank].time_us > 0; ++rank) {
      if (rank >= ranked_per_problem && all[rank].workspace >= least_workspace) continue;
      least_workspace = std::min(least_workspace, all[rank].workspace);
      entries.push_back({winner.problem.values, all[rank].solution});
      versions[all[rank].solution] = all[rank].engine_version;
    }
  }
  WinnersTree tree;
  for (const auto& [name, version] : versions) {
    tree.solutions.emplace_back(name).engine_version = version;
  }
  tree.root = nodes::hardware(
      {{device_condition_of(scope.device), nodes::exact(scope.schema.names(), entries)}});
  return tree;
}

}  // namespace detail

/// An exact table, for the scope's device, of each tuned problem's winner and its runners-up.
/// It has no answer for any other problem: `learn` makes a library that has.
template <class Problem = AnyProblem>
Result<Library<Problem>> winners_library(const ResultsStore& store, const ResultsScope& scope) {
  KERNSEL_ASSIGN(const detail::WinnersTree tree, detail::winners_tree(store, scope));
  return build_library<Problem>(scope.schema, tree.solutions, tree.root);
}

KERNSEL_DETAIL_END_NAMESPACE
