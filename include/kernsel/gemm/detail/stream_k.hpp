#pragma once

#include <algorithm>
#include <cmath>

#include <kernsel/core/version.hpp>

// How many work-groups a stream-K kernel launches in hipBLASLt 7.2.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct StreamKWork {
  double tiles;
  double steps;          ///< Along k, for each tile.
  double partial_bytes;  ///< Of a tile's partial sums.
  double occupancy;
  bool has_second_kernel;  ///< Which can add up the parts of a few deep tiles.
};

struct StreamKGrid {
  double groups;
  bool keeps_parts;  ///< In the workspace.
};

/// With more tiles than CUs: the first grid that fits and gives each group whole or simple shares.
inline double groups_for_many_tiles(const StreamKWork& work, double cus) {
  constexpr double max_partial_bytes = 128 << 20;
  const double slots = cus * work.occupancy;
  const double whole = std::floor(work.tiles / slots);
  for (const double part : {0.0, 1.0 / 2, 1.0 / 8, 1.0 / 5, 1.0 / 4, 1.0 / 3}) {
    if (whole + part == 0) continue;
    const double groups = std::floor(work.tiles / (whole + part) + 0.5);
    if (groups <= slots &&
        (std::fmod(work.tiles, groups) == 0 || groups * work.partial_bytes <= max_partial_bytes)) {
      return groups;
    }
  }
  return work.tiles;
}

inline StreamKGrid stream_k_grid(const StreamKWork& work, double cus, double workspace) {
  constexpr double least_steps = 8;
  const bool is_deep = work.has_second_kernel && work.steps >= 64 && work.tiles <= cus / 4;
  double groups = work.tiles;
  if (work.tiles > cus) {
    groups = groups_for_many_tiles(work, cus);
  } else if (is_deep) {
    groups *= std::floor(std::min(cus / work.tiles, work.steps / least_steps));
  } else {
    for (const double split : {2, 3, 4, 6, 8, 12, 16}) {
      if (work.tiles * split <= cus && work.steps >= split * least_steps)
        groups = work.tiles * split;
    }
  }
  if (std::fmod(work.tiles, groups) == 0) return {groups, false};
  if (groups * work.partial_bytes <= workspace) return {groups, true};
  return {work.tiles, is_deep && work.tiles * work.partial_bytes <= workspace};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
