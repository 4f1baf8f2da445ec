#pragma once

#include <kernsel/learn/suspect.hpp>
#include <kernsel/results/detail/times.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// For each cell of `timed`, adds the octaves by which its time differs from what `neighbour`
/// suggests, once the shift that the solutions have in common is taken out.
inline void add_surprises(const ProblemTimes& timed, const ProblemTimes& neighbour,
                          std::vector<std::vector<double>>& surprises) {
  std::vector<std::pair<std::size_t, double>> shifts;
  auto other = neighbour.cells.begin();
  for (std::size_t i = 0; i < timed.cells.size(); ++i) {
    const Cell& cell = timed.cells[i];
    while (other != neighbour.cells.end() && other->solution < cell.solution) ++other;
    if (other == neighbour.cells.end()) break;
    if (other->solution != cell.solution || !cell.has_time() || !other->has_time()) continue;
    shifts.emplace_back(i, std::log2(cell.time_us) - std::log2(other->time_us));
  }
  if (shifts.size() < 2) return;
  std::vector<double> sorted;
  sorted.reserve(shifts.size() + 1);
  for (const auto& shift : shifts) sorted.push_back(shift.second);
  // An even vote is settled by the likelier story: that neighbours take about the same time.
  if (sorted.size() % 2 == 0) sorted.push_back(0);
  const auto median = sorted.begin() + static_cast<std::ptrdiff_t>(sorted.size() / 2);
  std::nth_element(sorted.begin(), median, sorted.end());
  for (const auto& [cell, shift] : shifts) surprises[cell].push_back(shift - *median);
}

/// The typical surprise, if it is large and the neighbours agree on it. On a slope they do not.
inline std::optional<double> agreed_surprise(std::vector<double>& surprises) {
  constexpr std::size_t fewest_witnesses = 4;
  constexpr double least_octaves = 1;
  if (surprises.size() < fewest_witnesses) return std::nullopt;
  std::sort(surprises.begin(), surprises.end());
  // Witnesses may be bad measurements themselves. The more are overruled, the larger it must be.
  for (std::size_t overruled = 0; 2 * overruled + fewest_witnesses <= surprises.size();
       ++overruled) {
    const double low = surprises[overruled];
    const double high = surprises[surprises.size() - 1 - overruled];
    const double least = std::max(low, -high);
    if (least >= least_octaves * (overruled < 2 ? 1 : 3) && high - low <= least) {
      return surprises[surprises.size() / 2];
    }
  }
  return std::nullopt;
}

/// Takes the suspect times out of the times, as if they were untried, and returns them.
inline std::vector<Suspect> remove_suspects(Times& times) {
  constexpr std::size_t witnesses = 8;
  const NearestProblems neighbours = times.neighbours();
  std::vector<Suspect> suspects;
  std::vector<ProblemTimes> trusted;
  std::vector<std::vector<double>> surprises;
  for (std::uint32_t row = 0; row < times.rows.size(); ++row) {
    const ProblemTimes& timed = times.rows[row];
    surprises.resize(std::max(surprises.size(), timed.cells.size()));
    for (const NearestProblems::Found& found : neighbours.nearest(timed.problem, witnesses + 1)) {
      if (found.row != row) add_surprises(timed, times.rows[found.row], surprises);
    }
    ProblemTimes kept{timed.problem, timed.fold, {}};
    double least_expected = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < timed.cells.size(); ++i) {
      const Cell& cell = timed.cells[i];
      if (const std::optional<double> surprise = agreed_surprise(surprises[i])) {
        suspects.push_back({timed.problem, times.solutions[cell.solution], cell.time_us,
                            cell.time_us / std::exp2(*surprise)});
        least_expected = std::min(least_expected, suspects.back().expected_us);
      } else {
        kept.cells.push_back(cell);
      }
      surprises[i].clear();
    }
    // Where the likely winner is suspect, the rest would crown the wrong solution.
    if (kept.compare() && kept.ranked(1).front().time_us <= least_expected)
      trusted.push_back(std::move(kept));
  }
  if (!trusted.empty()) times.rows = std::move(trusted);
  return suspects;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
