#pragma once

#include <algorithm>
#include <cmath>

#include <kernsel/gemm/detail/machine.hpp>
#include <kernsel/gemm/kernel.hpp>
#include <kernsel/gemm/problem.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Estimates the cycles that GEMM kernels take on one problem, from their tiles alone. The steps
/// and constants follow Origami.
class LatencyModel {
 public:
  /// With `stream_k`, a kernel spreads its work over the CUs by itself, given the workspace.
  /// Otherwise it runs `split_k` work-groups for each tile.
  LatencyModel(const GemmProblem& gemm, const Machine& machine, bool stream_k,
               std::uint64_t workspace)
      : gemm_(gemm),
        machine_(machine),
        stream_k_(stream_k),
        workspace_(static_cast<double>(workspace)),
        m_(at_least_one(gemm.m)),
        n_(at_least_one(gemm.n)),
        k_(at_least_one(gemm.k)),
        batch_(at_least_one(gemm.batch)),
        a_bytes_(bytes_of(gemm.a_type)),
        b_bytes_(bytes_of(gemm.b_type)),
        d_bytes_(bytes_of(gemm.d_type)) {}

  /// Whether the kernel is of a sort that ever wins such a problem.
  [[nodiscard]] bool suits(const GemmKernel& kernel) const {
    const Tile tile(kernel);
    if (tile.k * (tile.m * a_bytes_ + tile.n * b_bytes_) > machine_.lds_bytes) return false;
    if (!uses_matrix_unit(kernel) && m_ > 2 && machine_.figures.unit != MatrixUnit::none)
      return false;
    const bool is_small_batch = m_ <= 256 && n_ <= 256 && k_ < 1024 && batch_ > 1;
    if (is_small_batch && (tile.m < m_ || tile.n < n_)) return false;
    if (batch_ > 1) return true;

    // The large operand of a skinny problem is read once, so it should not displace the small one.
    const bool is_aligned =
        std::fmod(k_ * a_bytes_, line) == 0 && std::fmod(tile.k * a_bytes_, line) == 0;
    if (is_aligned && m_ <= 2 * tile.m && !gemm_.trans_b && n_ * b_bytes_ > 5 * m_ * a_bytes_) {
      return kernel.non_temporal_b != 0;
    }
    if (is_aligned && n_ <= 2 * tile.n && gemm_.trans_a && m_ * a_bytes_ > 5 * n_ * b_bytes_) {
      return kernel.non_temporal_a != 0;
    }
    return kernel.non_temporal_a == 0 && kernel.non_temporal_b == 0;
  }

  [[nodiscard]] double cycles(const GemmKernel& kernel) const {
    const Tile tile(kernel);
    const Grid grid = grid_of(kernel, tile);
    const double compute = compute_cycles(kernel, tile);
    const double memory = memory_cycles(tile, grid);

    const double padding =
        grid.m * tile.m / m_ * (grid.n * tile.n / n_) * (grid.steps * tile.k / k_);
    const double steps = std::max(up(up(k_, grid.split), tile.k) - 1, 1.0);
    const double overlap =
        std::pow(0.95, std::min(tile.occupancy, up(grid.tiles * grid.split, machine_.cus)));
    const double store = whole_lines(tile.m, d_bytes_) * tile.n * d_bytes_ /
                         (machine_.dram_rate * machine_.saturation(grid.active));

    const double prologue = 1.5 * memory * padding * overlap;
    double epilogue = (std::floor(grid.active / grid.split) * store + compute * padding) * overlap +
                      50000 * std::fmod(k_, tile.k) / k_;
    if (grid.split > 1) {
      epilogue += grid.m * grid.n * grid.split * store + tile.m * tile.n * grid.split / 64 + 10000;
    }
    const double loop = steps * (std::max(compute, memory) * padding + 500);
    return grid.rounds * (loop + prologue + 2 * epilogue + 1);
  }

 private:
  static constexpr double line = 128;  // Bytes.

  struct Tile {
    explicit Tile(const GemmKernel& kernel)
        : m(kernel.tile_m),
          n(kernel.tile_n),
          k(kernel.tile_k),
          occupancy(std::max(kernel.occupancy, 1U)) {}
    double m, n, k, occupancy;
  };
  struct Grid {
    double m, n, tiles, steps;
    double active = 0;  // CUs
    double split = 0;
    double rounds = 0;
  };
  /// Tiles that run at the same time, and so share operands.
  struct Block {
    double m, n;

    [[nodiscard]] double hit_rate(const Tile& tile) const {
      return 1 - (m * tile.m + n * tile.n) / (m * n * (tile.m + tile.n));
    }
  };

  static double at_least_one(std::int64_t size) { return std::max(static_cast<double>(size), 1.0); }
  static double bytes_of(DataType type) { return std::max(bits_of(type), 1U) / 8.0; }
  static double up(double size, double part) { return std::ceil(size / part); }
  static double whole_lines(double elements, double bytes) {
    return up(elements * bytes, line) * line / bytes;
  }
  static bool uses_matrix_unit(const GemmKernel& kernel) {
    return kernel.instruction_m != 0 && kernel.instruction_n != 0 && kernel.instruction_k != 0;
  }

  [[nodiscard]] double stream_k_groups(const Tile& tile, const Grid& grid) const {
    const double cus = machine_.cus;
    if (grid.tiles < cus) {
      if (grid.steps >= 64 && grid.tiles <= cus / 4) {
        return grid.tiles * std::floor(std::min(cus / grid.tiles, grid.steps / 8));
      }
      for (const double split : {16, 12, 8, 6, 4, 3, 2}) {
        if (grid.tiles * split <= cus && grid.steps / split >= 8) return grid.tiles * split;
      }
    } else if (grid.tiles > cus) {
      const double slots = cus * tile.occupancy;
      const double whole = std::max(1.0, std::floor(grid.tiles / slots));
      for (const double part : {0.0, 1.0 / 2, 1.0 / 8, 1.0 / 5, 1.0 / 4, 1.0 / 3}) {
        const double groups = std::round(grid.tiles / (whole + part));
        if (groups <= slots) return groups;
      }
    }
    return grid.tiles;
  }

  [[nodiscard]] Grid grid_of(const GemmKernel& kernel, const Tile& tile) const {
    constexpr double partial_bytes = 4;
    Grid grid{up(m_, tile.m), up(n_, tile.n), 0, up(k_, tile.k)};
    grid.tiles = grid.m * grid.n * batch_;
    double groups = grid.tiles * std::max(kernel.split_k, 1U);
    if (stream_k_) {
      groups = stream_k_groups(tile, grid);
      const bool shares_tiles = std::fmod(grid.tiles, groups) != 0;
      if (shares_tiles && groups * tile.m * tile.n * partial_bytes > workspace_)
        groups = grid.tiles;
    }
    grid.active = std::min(groups, machine_.cus);
    grid.split = up(groups, grid.tiles);
    grid.rounds = up(std::max(groups, grid.tiles), machine_.cus);
    return grid;
  }

  /// For one step along k.
  [[nodiscard]] double compute_cycles(const GemmKernel& kernel, const Tile& tile) const {
    const DataType input = gemm_.input_a_type;
    if (!uses_matrix_unit(kernel) && machine_.figures.unit == MatrixUnit::none) {
      // A CU's 64 lanes each multiply and add one 32-bit word of operands in a cycle.
      return tile.m * tile.n * tile.k * bytes_of(input) / (64 * 4);
    }
    const double instructions = uses_matrix_unit(kernel) ? up(tile.m, kernel.instruction_m) *
                                                               up(tile.n, kernel.instruction_n) *
                                                               up(tile.k, kernel.instruction_k)
                                                         : tile.m * tile.n * up(tile.k, 64);
    return instructions *
           machine_.instruction_cycles(input, kernel.instruction_m, kernel.instruction_k) /
           machine_.figures.parallel_instructions;
  }

  /// Work-groups walk the grid in bands of about the square root of one XCD's CUs.
  [[nodiscard]] double band() const { return std::ceil(std::sqrt(machine_.cus / machine_.xcds)); }

  [[nodiscard]] Block block_of(double rows, double columns, const Grid& grid) const {
    if (rows > grid.m) columns += band() * std::floor(rows / grid.m);
    return {std::clamp(rows, 1.0, grid.m), std::clamp(columns, 1.0, grid.n)};
  }

  [[nodiscard]] double bytes_of(const Block& block, const Tile& tile) const {
    return tile.k * (block.m * tile.m * a_bytes_ + block.n * tile.n * b_bytes_);
  }

  [[nodiscard]] double l2_hit_rate(const Tile& tile, const Grid& grid) const {
    const double together = up(std::min(grid.m * grid.n, machine_.cus) / grid.split, machine_.xcds);
    const double columns = std::min(band(), grid.n);
    Block block = block_of(up(together, columns), columns, grid);
    while (bytes_of(block, tile) > machine_.l2_bytes && block.m * block.n > 1) {
      (block.m >= block.n ? block.m : block.n) -= 1;
    }
    const double rate = std::min(block.hit_rate(tile), Block{grid.m, grid.n}.hit_rate(tile));
    return rate == 0 ? 0.5 : rate;
  }

  /// For one step along k of all the active CUs.
  [[nodiscard]] double memory_cycles(const Tile& tile, const Grid& grid) const {
    const bool a = gemm_.trans_a;
    const bool b = gemm_.trans_b;
    const double rows = !a || b ? whole_lines(tile.m, a_bytes_) : tile.m;
    const double columns = b ? whole_lines(tile.n, b_bytes_) : tile.n;
    const double depth = a ? whole_lines(tile.k, a_bytes_) : tile.k;
    const auto with_scales = [](double bytes, std::uint8_t block) {
      return block == 0 ? bytes : bytes + 1.0 / block;
    };
    const double loaded = grid.active * depth *
                          (rows * with_scales(a_bytes_, gemm_.mx_block_a) +
                           columns * with_scales(b_bytes_, gemm_.mx_block_b));

    const Block block = block_of(up(grid.active, band()), std::min(band(), grid.n), grid);
    const double distinct = bytes_of(block, tile) * batch_;
    const double past_l2 = (1 - l2_hit_rate(tile, grid)) * loaded;
    const double past_last_level = (1 - block.hit_rate(tile)) * past_l2;
    const double share = machine_.saturation(grid.active);
    return std::max({loaded / (machine_.l2_rate * grid.active / machine_.cus),
                     std::max(past_l2, distinct) / (machine_.last_level_rate * share),
                     std::max(past_last_level, distinct) / (machine_.dram_rate * share) + 200});
  }

  GemmProblem gemm_;
  Machine machine_;
  bool stream_k_;
  double workspace_;
  double m_, n_, k_, batch_;
  double a_bytes_, b_bytes_, d_bytes_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
