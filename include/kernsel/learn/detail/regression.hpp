#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Least squares on the differences between timings of one problem, one column at a time.
class Regression {
 public:
  /// `ends` says where each problem's timings end.
  Regression(std::vector<float> values, std::vector<float> weights, std::vector<std::size_t> ends)
      : weights_(std::move(weights)), ends_(std::move(ends)), rest_(std::move(values)) {
    centre(rest_);
  }

  /// The signed part of the values that the column explains and the earlier ones did not.
  float add(std::vector<float> column) {
    centre(column);
    for (const std::vector<float>& earlier : basis_)
      subtract(column, earlier, dot(earlier, column));
    const float size = std::sqrt(dot(column, column));
    if (size < 0.03F) return 0;
    for (float& value : column) value /= size;
    basis_.push_back(std::move(column));
    return dot(basis_.back(), rest_);
  }

  [[nodiscard]] std::size_t columns() const { return basis_.size(); }
  void keep_columns(std::size_t count) { basis_.resize(count); }

  /// The sum of squares that the columns leave.
  [[nodiscard]] float unexplained() const {
    float squares = dot(rest_, rest_);
    for (const std::vector<float>& column : basis_) squares -= std::pow(dot(column, rest_), 2.0F);
    return std::max(squares, 1e-9F);
  }

 private:
  static float dot(const std::vector<float>& a, const std::vector<float>& b) {
    std::array<float, 8> sums{};
    std::size_t i = 0;
    for (; i + 8 <= a.size(); i += 8) {
      for (std::size_t lane = 0; lane < 8; ++lane) sums[lane] += a[i + lane] * b[i + lane];
    }
    for (; i < a.size(); ++i) sums[0] += a[i] * b[i];
    return std::accumulate(sums.begin(), sums.end(), 0.0F);
  }

  static void subtract(std::vector<float>& from, const std::vector<float>& column, float times) {
    for (std::size_t i = 0; i < from.size(); ++i) from[i] -= times * column[i];
  }

  void centre(std::vector<float>& column) const {
    std::size_t begin = 0;
    for (const std::size_t end : ends_) {
      float sum = 0;
      float total = 0;
      for (std::size_t i = begin; i < end; ++i) {
        sum += weights_[i] * weights_[i] * column[i];
        total += weights_[i] * weights_[i];
      }
      for (; begin < end; ++begin) column[begin] = (column[begin] - sum / total) * weights_[begin];
    }
  }

  std::vector<float> weights_;
  std::vector<std::size_t> ends_;
  std::vector<float> rest_;
  std::vector<std::vector<float>> basis_;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
