#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How close picks come to the best solution. A pick scores the best time over its own time.
struct Quality {
  double geometric_mean = 0;
  double fifth_percentile = 0;  ///< Interpolated linearly.
  double worst = 0;
};

/// All zero when there are no scores.
[[nodiscard]] inline Quality quality_of(std::vector<double> scores) {
  if (scores.empty()) return {};
  std::sort(scores.begin(), scores.end());
  double log_sum = 0;
  for (const double score : scores) log_sum += std::log(score);
  const double place = 0.05 * static_cast<double>(scores.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const double step = scores[std::min(below + 1, scores.size() - 1)] - scores[below];
  return {std::exp(log_sum / static_cast<double>(scores.size())),
          scores[below] + (place - static_cast<double>(below)) * step, scores.front()};
}

/// The best set of solutions found for one count.
struct PruningStep {
  std::vector<std::string> solutions;
  Quality quality;  ///< Of a perfect choice within the set, against the best of all solutions.
  std::size_t uncovered = 0;  ///< Problems where none has a time. They score as their slowest.
};

namespace detail {

inline std::string quality_heading() {
  return fmt::format("  {:<20}{:>16}{:>16}{:>8}\n", "", "geometric mean", "5th percentile",
                     "worst");
}

inline std::string quality_line(std::string_view name, const Quality& quality) {
  return fmt::format("  {:<20}{:>16.4f}{:>16.3f}{:>8.3f}\n", name, quality.geometric_mean,
                     quality.fifth_percentile, quality.worst);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
