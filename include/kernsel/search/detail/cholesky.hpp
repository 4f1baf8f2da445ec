#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Four sums at once let the compiler use vectors without reordering the arithmetic itself.
inline double dot_product(const double* a, const double* b, std::size_t count) {
  double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
  std::size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    s0 += a[i] * b[i];
    s1 += a[i + 1] * b[i + 1];
    s2 += a[i + 2] * b[i + 2];
    s3 += a[i + 3] * b[i + 3];
  }
  for (; i < count; ++i) s0 += a[i] * b[i];
  return (s0 + s2) + (s1 + s3);
}

/// The factor L of a positive definite matrix K = L L', which grows one row at a time.
class Cholesky {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Takes K's next row, up to and including the diagonal.
  void append(std::vector<double> row) {
    forward(row.data());
    row[size_] = std::sqrt(std::max(row[size_] - dot_product(row.data(), row.data(), size_), 1e-9));
    values_.insert(values_.end(), row.begin(), row.end());
    ++size_;
  }

  /// Replaces x with the solution of L y = x, where x is zero before `first`.
  void forward(double* x, std::size_t first = 0) const {
    for (std::size_t i = first; i < size_; ++i) {
      x[i] = (x[i] - dot_product(row(i) + first, x + first, i - first)) / row(i)[i];
    }
  }

  /// The solution of K y = x.
  [[nodiscard]] std::vector<double> solve(std::vector<double> x) const {
    forward(x.data());
    for (std::size_t i = size_; i-- > 0;) {
      const double* const lower = row(i);
      const double value = x[i] /= lower[i];
      for (std::size_t j = 0; j < i; ++j) x[j] -= lower[j] * value;
    }
    return x;
  }

  /// The lower triangle of K's inverse, row after row.
  [[nodiscard]] std::vector<double> inverse() const {
    std::vector<double> columns(size_ * size_);
    std::vector<double> result;
    for (std::size_t i = 0; i < size_; ++i) {
      double* const column = &columns[i * size_];
      column[i] = 1;
      forward(column, i);
      for (std::size_t j = 0; j <= i; ++j) {
        result.push_back(dot_product(column + i, &columns[j * size_ + i], size_ - i));
      }
    }
    return result;
  }

 private:
  [[nodiscard]] const double* row(std::size_t i) const { return &values_[i * (i + 1) / 2]; }

  std::vector<double> values_;
  std::size_t size_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
