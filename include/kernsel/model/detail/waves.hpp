#pragma once

#include <algorithm>
#include <cstdint>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// `ceil(size / tile)`, with sizes below 1 counted as 1. Doubles divide faster than 64-bit
/// integers.
inline double tiles_in(double size, double tile) {
  const double share = std::clamp(size, 1.0, 0x1p52) / tile;
  const auto whole = static_cast<double>(static_cast<std::int64_t>(share));
  return whole < share ? whole + 1 : whole;
}

/// Work-groups run in waves of `units`, and the last is seldom full. This is the share of all waves
/// that stays idle, from 0 to a half. It is 0 while there is only one wave.
inline float idle_share(double groups, double units) {
  if (groups <= units || groups > 0x1p40) return 0;
  return static_cast<float>(1 - groups / (tiles_in(groups, units) * units));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
