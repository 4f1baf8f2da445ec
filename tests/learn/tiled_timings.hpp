#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <set>

#include <kernsel/core/problem.hpp>
#include <kernsel/results/timing_table.hpp>

// Made-up timings of a tiled kernel: large tiles run faster, but waste more on padding and leave
// compute units idle.

namespace kernsel::test {

struct Tiled {
  bool transposed = false;
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  static constexpr auto describe() {
    return problem("tiled", kind("transposed", &Tiled::transposed), size("rows", &Tiled::rows),
                   size("columns", &Tiled::columns));
  }
};

inline constexpr std::uint32_t tile_count = 9;

inline double tile_height(std::uint32_t tile) { return 8U << 2 * (tile / 3); }
inline double tile_width(std::uint32_t tile) { return 8U << 2 * (tile % 3); }

inline double tiled_time_us(const Tiled& problem, std::uint32_t tile) {
  constexpr double compute_units = 64;
  const double height = tile_height(tile);
  const double width = tile_width(tile);
  const double tiles = std::ceil(static_cast<double>(problem.rows) / height) *
                       std::ceil(static_cast<double>(problem.columns) / width);
  const double edge = problem.transposed ? 40 * height + 4 * width : 4 * height + 40 * width;
  return 2 + std::max(1.0, tiles / compute_units) * (height * width + edge) / 1000;
}

/// Every tile on so many different problems, with sizes from 8 to 8192.
inline TimingTable tiled_timings(std::size_t problems, std::uint32_t seed = 1) {
  TimingTable table{schema_of<Tiled>(), {}, {}, {}, {}, {}};
  for (std::uint32_t tile = 0; tile < tile_count; ++tile) {
    table.solutions.push_back(fmt::format("tile_{}x{}", tile_height(tile), tile_width(tile)));
  }
  std::mt19937 random(seed);
  const auto size = [&] {
    return std::llround(std::exp2(3 + static_cast<double>(random() % 10000) / 1000));
  };
  for (std::set<AnyProblem> seen; seen.size() < problems;) {
    const Tiled problem{random() % 2 == 1, size(), size()};
    if (!seen.insert(to_any(problem)).second) continue;
    for (std::uint32_t tile = 0; tile < tile_count; ++tile) {
      table.entries.push_back(
          {static_cast<std::uint32_t>(table.problems.size()), tile, tiled_time_us(problem, tile)});
    }
    table.problems.push_back(to_any(problem));
  }
  return table;
}

}  // namespace kernsel::test
