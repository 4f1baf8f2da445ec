#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <kernsel/core/span.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Of all the samples of one candidate, in their unit.
struct SampleStatistics {
  double min = 0;
  double mean = 0;
  double median = 0;
  double deviation = 0;  ///< Of the population: it divides by the count.
  double median_deviation = 0;
  double robust = 0;  ///< The mean without slow outliers. Fast samples are never left out.
};

namespace detail {

/// How many median absolute deviations make one standard deviation of a normal distribution.
inline constexpr double deviations_per_sigma = 1 / 0.6745;

inline double median_of_samples(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

inline double mean_of_samples(Span<double> values) {
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  return std::clamp(sum / static_cast<double>(values.size()), *least, *most);
}

}  // namespace detail

/// All zero if there are no samples.
[[nodiscard]] inline SampleStatistics statistics_of(Span<double> samples) {
  SampleStatistics result;
  if (samples.empty()) return result;
  result.min = *std::min_element(samples.begin(), samples.end());
  result.mean = detail::mean_of_samples(samples);
  result.median = detail::median_of_samples({samples.begin(), samples.end()});
  std::vector<double> distances;
  double squares = 0;
  for (const double sample : samples) {
    distances.push_back(std::abs(sample - result.median));
    squares += (sample - result.mean) * (sample - result.mean);
  }
  result.deviation = std::sqrt(squares / static_cast<double>(samples.size()));
  result.median_deviation = detail::median_of_samples(distances);
  const double sigma = result.median_deviation * detail::deviations_per_sigma;
  std::vector<double> kept;
  for (const double sample : samples) {
    if (sigma == 0 || sample - result.median <= 2 * sigma) kept.push_back(sample);
  }
  result.robust = detail::mean_of_samples(kept);
  return result;
}

KERNSEL_DETAIL_END_NAMESPACE
