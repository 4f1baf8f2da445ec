#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/learn/detail/neighbours.hpp>
#include <kernsel/learn/detail/samples.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A time that the problems around it contradict: a bad measurement, or a narrow cliff.
struct Suspect {
  AnyProblem problem;
  std::string solution;
  double time_us = 0;
  double expected_us = 0;
};

namespace detail::learning {

/// For each grade of `sample`, adds the octaves by which its time differs from what `neighbour`
/// suggests, once the shift that the solutions have in common is taken out.
inline void add_surprises(const Sample& sample, const Sample& neighbour,
                          std::vector<std::vector<double>>& surprises) {
  std::vector<std::pair<std::size_t, double>> shifts;
  auto other = neighbour.grades.begin();
  for (std::size_t i = 0; i < sample.grades.size(); ++i) {
    const Grade& grade = sample.grades[i];
    while (other != neighbour.grades.end() && other->solution < grade.solution) ++other;
    if (other == neighbour.grades.end()) break;
    if (other->solution != grade.solution || !grade.has_time() || !other->has_time()) continue;
    shifts.emplace_back(i, std::log2(grade.time_us) - std::log2(other->time_us));
  }
  if (shifts.size() < 2) return;
  std::vector<double> sorted;
  sorted.reserve(shifts.size() + 1);
  for (const auto& shift : shifts) sorted.push_back(shift.second);
  // An even vote is settled by the likelier story: that neighbours take about the same time.
  if (sorted.size() % 2 == 0) sorted.push_back(0);
  const auto median = sorted.begin() + static_cast<std::ptrdiff_t>(sorted.size() / 2);
  std::nth_element(sorted.begin(), median, sorted.end());
  for (const auto& [grade, shift] : shifts) surprises[grade].push_back(shift - *median);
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

/// Takes the suspect times out of the samples, as if they were untried, and returns them.
inline std::vector<Suspect> remove_suspects(Samples& samples) {
  constexpr std::size_t witnesses = 8;
  const Neighbours neighbours(samples);
  std::vector<Suspect> suspects;
  std::vector<Sample> trusted;
  std::vector<std::vector<double>> surprises;
  for (std::uint32_t row = 0; row < samples.rows.size(); ++row) {
    const Sample& sample = samples.rows[row];
    surprises.resize(std::max(surprises.size(), sample.grades.size()));
    for (const Neighbours::Found& found : neighbours.nearest(sample.problem, witnesses + 1)) {
      if (found.row != row) add_surprises(sample, samples.rows[found.row], surprises);
    }
    Sample kept{sample.problem, sample.fold, {}};
    double least_expected = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < sample.grades.size(); ++i) {
      const Grade& grade = sample.grades[i];
      if (const std::optional<double> surprise = agreed_surprise(surprises[i])) {
        suspects.push_back({sample.problem, samples.solutions[grade.solution], grade.time_us,
                            grade.time_us / std::exp2(*surprise)});
        least_expected = std::min(least_expected, suspects.back().expected_us);
      } else {
        kept.grades.push_back(grade);
      }
      surprises[i].clear();
    }
    // Where the likely winner is suspect, the rest would crown the wrong solution.
    if (kept.grade() && kept.ranked(1).front().time_us <= least_expected)
      trusted.push_back(std::move(kept));
  }
  if (!trusted.empty()) samples.rows = std::move(trusted);
  return suspects;
}

}  // namespace detail::learning

/// The times that differ at least twofold from what nearly all of the eight nearest problems
/// suggest, the most surprising first. Models do not learn from them; measure them again.
[[nodiscard]] inline Result<std::vector<Suspect>> find_suspects(const TimingTable& table) {
  KERNSEL_ASSIGN(detail::learning::Samples samples, detail::learning::samples_of(table));
  std::vector<Suspect> suspects = detail::learning::remove_suspects(samples);
  const auto surprise = [](const Suspect& suspect) {
    return std::abs(std::log(suspect.time_us / suspect.expected_us));
  };
  std::stable_sort(suspects.begin(), suspects.end(),
                   [&](const Suspect& a, const Suspect& b) { return surprise(a) > surprise(b); });
  return suspects;
}

KERNSEL_DETAIL_END_NAMESPACE
