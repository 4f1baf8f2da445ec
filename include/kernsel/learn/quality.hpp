#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace kernsel {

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

}  // namespace kernsel
