#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include <kernsel/learn/detail/draws.hpp>
#include <kernsel/learn/detail/samples.hpp>
#include <kernsel/tree/selector.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

struct Pick {
  double score = 0;  ///< The best time over the time of the pick.
  Evidence evidence;
};

/// What a library picks for each sample, among the solutions that have a time there or that failed.
/// A failure, or no pick at all, scores as the slowest.
inline Result<std::vector<Pick>> picks_of(const Library<AnyProblem>& library, const Device& device,
                                          const Samples& samples) {
  SelectOptions uncached;
  uncached.cache_bytes = 0;
  const Selector<AnyProblem> selector(library, device, uncached);
  const std::vector<std::string>& names = samples.solutions;
  std::vector<Pick> picks;
  for (const Sample& sample : samples.rows) {
    const auto grade_of = [&](const Solution& solution) -> const Grade* {
      const auto name = std::lower_bound(names.begin(), names.end(), solution.name);
      if (name == names.end() || *name != solution.name) return nullptr;
      return sample.find(static_cast<std::uint32_t>(name - names.begin()));
    };
    const auto was_tried = [&](const Solution& solution) {
      const Grade* grade = grade_of(solution);
      return grade != nullptr && grade->outcome != Outcome::inadmissible;
    };
    KERNSEL_ASSIGN(const Ranking top, selector.find_top_solutions({sample.problem}, 1, was_tried));
    Pick pick{sample.slowest(), {}};
    if (!top.empty()) {
      pick = {std::max(pick.score, grade_of(*top.front().solution)->relative),
              static_cast<const Evidence&>(top.front())};
    }
    picks.push_back(pick);
  }
  return picks;
}

/// Deals the problems into at most `count` folds at random, keeping together those that agree in
/// the fields at `family`. Returns how many folds there are.
inline std::uint32_t deal_folds(Samples& samples, const std::vector<std::size_t>& family,
                                std::size_t count, std::uint64_t seed) {
  std::map<std::vector<std::int64_t>, std::vector<Sample*>> families;
  for (Sample& row : samples.rows) families[values_at(row.problem, family)].push_back(&row);
  std::vector<const std::vector<Sample*>*> order;
  order.reserve(families.size());
  for (const auto& [values, members] : families) order.push_back(&members);
  Draws(seed).shuffle(order);
  std::vector<std::size_t> sizes(std::min(count, order.size()));
  for (const std::vector<Sample*>* members : order) {
    const auto smallest = std::min_element(sizes.begin(), sizes.end());
    *smallest += members->size();
    for (Sample* member : *members)
      member->fold = static_cast<std::uint32_t>(smallest - sizes.begin());
  }
  return static_cast<std::uint32_t>(sizes.size());
}

/// The fields that a library tells problems apart by.
inline std::vector<std::size_t> kinds_and_sizes(const Schema& schema) {
  std::vector<std::size_t> positions = positions_of(schema, Role::kind);
  for (const std::size_t size : positions_of(schema, Role::size)) positions.push_back(size);
  return positions;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
