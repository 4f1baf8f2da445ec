#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// How far apart the sizes of two problems are.
struct SizeDistance {
  double squares = 0;  ///< Of the logarithms of the ratios; it orders neighbours.
  double factor = 1;   ///< The largest ratio.

  void add(std::int64_t a, std::int64_t b) {
    const double ratio = std::max(static_cast<double>(std::max(a, b)), 1.0) /
                         std::max(static_cast<double>(std::min(a, b)), 1.0);
    factor = std::max(factor, ratio);
    squares += std::log(ratio) * std::log(ratio);
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
