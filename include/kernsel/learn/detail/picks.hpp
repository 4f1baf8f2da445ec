#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include <kernsel/learn/detail/draws.hpp>
#include <kernsel/learn/detail/learn_knobs.hpp>
#include <kernsel/learn/quality.hpp>
#include <kernsel/results/detail/times.hpp>
#include <kernsel/tree/selector.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

struct ScoredPick {
  double score = 0;  ///< The best time over the time of the pick.
  Evidence evidence;
  bool untimed = false;      ///< Nobody knows how it would have done.
  bool passed_over = false;  ///< An earlier choice had no cell, and was taken not to apply.
};

/// What a library would run for each problem. A pick that failed there, or was never tried there,
/// is no success: it scores as the slowest, and at most a half.
inline Result<std::vector<ScoredPick>> picks_of(const Library<AnyProblem>& library,
                                                const Device& device, const Times& times,
                                                const std::vector<AnyEngine>& engines = {}) {
  SelectOptions uncached;
  uncached.cache_bytes = 0;
  const Selector<AnyProblem> selector(library, device, uncached);
  const TableNeeds table(times, engines);
  std::vector<ScoredPick> picks;
  for (const ProblemTimes& row : times.rows) {
    ScoredPick pick{row.slowest(), {}};
    const auto applies = [&](const Solution& solution) {
      const auto position = times.position_of(solution.name);
      const bool result =
          position ? table.needs(row, row.problem, *position).has_value() : times.gaps_are_untried;
      pick.passed_over =
          pick.passed_over || (!result && (!position || row.find(*position) == nullptr));
      return result;
    };
    KERNSEL_ASSIGN(const Ranking top, selector.find_top_solutions({row.problem}, 1, applies));
    if (!top.empty()) {
      const auto position = times.position_of(top.front().solution->name);
      const Cell* const cell = position ? row.find(*position) : nullptr;
      pick.evidence = static_cast<const Evidence&>(top.front());
      pick.untimed = cell == nullptr;
      pick.score = cell != nullptr && cell->has_time() ? cell->relative : std::min(pick.score, 0.5);
    }
    picks.push_back(pick);
  }
  return picks;
}

inline Quality quality_of_picks(Span<ScoredPick> picks, bool with_untimed = true) {
  std::vector<double> scores;
  for (const ScoredPick& pick : picks) {
    if (with_untimed || !pick.untimed) scores.push_back(pick.score);
  }
  return quality_of(std::move(scores));
}

inline std::size_t count_untimed(Span<ScoredPick> picks) {
  return static_cast<std::size_t>(std::count_if(
      picks.begin(), picks.end(), [](const ScoredPick& pick) { return pick.untimed; }));
}

/// Deals the problems into at most `count` folds at random, keeping together those that agree in
/// the fields at `family`. Returns how many folds there are.
inline std::uint32_t deal_folds(Times& times, const std::vector<std::size_t>& family,
                                std::size_t count, std::uint64_t seed) {
  std::map<std::vector<std::int64_t>, std::vector<ProblemTimes*>> families;
  for (ProblemTimes& row : times.rows) families[values_at(row.problem, family)].push_back(&row);
  std::vector<const std::vector<ProblemTimes*>*> order;
  order.reserve(families.size());
  for (const auto& [values, members] : families) order.push_back(&members);
  Draws(seed).shuffle(order);
  std::vector<std::size_t> sizes(std::min(count, order.size()));
  for (const std::vector<ProblemTimes*>* members : order) {
    const auto smallest = std::min_element(sizes.begin(), sizes.end());
    *smallest += members->size();
    for (ProblemTimes* member : *members)
      member->fold = static_cast<std::uint32_t>(smallest - sizes.begin());
  }
  return static_cast<std::uint32_t>(sizes.size());
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
