#pragma once

#include <algorithm>
#include <cmath>

#include <kernsel/gemm/detail/machine.hpp>
#include <kernsel/gemm/detail/stream_k.hpp>
#include <kernsel/gemm/kernel.hpp>
#include <kernsel/gemm/problem.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Estimates the cycles that GEMM kernels take on one problem, from their tiles alone. The steps
/// and constants are those of hipBLASLt 7.2's Origami, whose picks must come out the same.
class LatencyModel {
 public:
  /// `input` is the type of the matrix instruction.
  LatencyModel(const GemmProblem& gemm, const Machine& machine, DataType input)
      : gemm_(gemm),
        machine_(machine),
        input_(input),
        m_(at_least_one(gemm.m)),
        n_(at_least_one(gemm.n)),
        k_(at_least_one(gemm.k)),
        batch_(at_least_one(gemm.batch)),
        a_bytes_(bytes_of(gemm.a_type)),
        b_bytes_(bytes_of(gemm.b_type)),
        c_bytes_(bytes_of(gemm.c_type)) {}

  [[nodiscard]] DataType input() const { return input_; }
  [[nodiscard]] const Machine& machine() const { return machine_; }

  /// What a stream-K kernel has to spread over the CUs, at 4 bytes for each partial sum.
  [[nodiscard]] StreamKWork work(const GemmKernel& kernel) const {
    const Tile tile(kernel);
    return {up(m_, tile.m) * up(n_, tile.n) * batch_, up(k_, tile.k), tile.m * tile.n * 4,
            tile.occupancy, true};
  }

  [[nodiscard]] bool is_small_batch_beyond(const GemmKernel& kernel) const {
    return m_ <= 256 && n_ <= 256 && k_ < 1024 && batch_ > 1 &&
           (kernel.tile_m < m_ || kernel.tile_n < n_);
  }

  enum class Streamed : std::uint8_t { neither, a, b };

  /// The large operand of a skinny problem is read once, so it should not displace the small one.
  [[nodiscard]] Streamed streamed(const GemmKernel& kernel) const {
    const Tile tile(kernel);
    if (std::fmod(k_ * a_bytes_, line) != 0 || std::fmod(tile.k * a_bytes_, line) != 0)
      return Streamed::neither;
    if (m_ <= 2 * tile.m && !gemm_.trans_b && n_ * b_bytes_ >= 6 * m_ * a_bytes_)
      return Streamed::b;
    if (n_ <= 2 * tile.n && gemm_.trans_a && m_ * a_bytes_ >= 6 * n_ * b_bytes_) return Streamed::a;
    return Streamed::neither;
  }

  /// Whether the kernel is of a sort that ever wins such a problem.
  [[nodiscard]] bool suits(const GemmKernel& kernel) const {
    const Tile tile(kernel);
    if (tile.k * (tile.m * a_bytes_ + tile.n * b_bytes_) > machine_.lds_bytes) return false;
    if (!uses_matrix_unit(kernel) && m_ > 2 && machine_.figures.unit != MatrixUnit::none)
      return false;
    if (is_small_batch_beyond(kernel)) return false;
    if (batch_ > 1) return true;
    const Streamed operand = streamed(kernel);
    if (operand == Streamed::neither)
      return kernel.non_temporal_a == 0 && kernel.non_temporal_b == 0;
    return (operand == Streamed::a ? kernel.non_temporal_a : kernel.non_temporal_b) != 0;
  }

  /// For a launch of so many work-groups.
  [[nodiscard]] double cycles(const GemmKernel& kernel, double groups) const {
    const Tile tile(kernel);
    Grid grid{up(m_, tile.m), up(n_, tile.n), std::min(groups, machine_.cus), 0};
    const double tiles = grid.m * grid.n * batch_;
    grid.split = up(groups, tiles);
    const double compute = compute_cycles(kernel, tile);
    const double memory = memory_cycles(tile, grid);

    const double covered = grid.m * tile.m * (grid.n * tile.n) * (up(k_, tile.k) * tile.k);
    const double padding = 1 / (m_ * n_ * k_ / covered);
    const double steps = std::max(up(up(k_, grid.split), tile.k) - 1, 1.0);
    const double overlap =
        std::pow(0.95, std::min(tile.occupancy, up(tiles * grid.split, machine_.cus)));
    const double tile_bytes = whole_lines(tile.m) * tile.n * c_bytes_;
    const double store_rate = machine_.dram_rate * machine_.saturation(grid.active);

    const double prologue = 1.5 * memory * overlap * padding;
    double epilogue =
        (std::floor(grid.active / grid.split) * tile_bytes / store_rate + compute * padding) *
        overlap;
    if (grid.split > 1) {
      epilogue += grid.m * grid.n * grid.split * tile_bytes / store_rate +
                  std::floor(tile.m * tile.n * grid.split / 64) + 10000;
    }
    epilogue += std::fmod(k_, tile.k) / k_ * 50000;
    const double step = std::max(compute, memory) * padding + conversion_cycles(kernel, tile);
    return (step * steps + prologue + epilogue * 2 + 1 + 500 * steps) *
           up(std::max(groups, tiles), machine_.cus);
  }

  static bool uses_matrix_unit(const GemmKernel& kernel) {
    return kernel.instruction_m != 0 && kernel.instruction_n != 0 && kernel.instruction_k != 0;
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
    double m, n;
    double active;  // CUs
    double split;
  };
  /// Tiles that run at the same time, and so share operands.
  struct Block {
    double m, n;

    [[nodiscard]] double hit_rate(const Tile& tile) const {
      const double reads = m * n * (tile.m + tile.n);
      return (reads - (m * tile.m + n * tile.n)) / reads;
    }
  };

  static double at_least_one(std::int64_t size) { return std::max(static_cast<double>(size), 1.0); }
  static double bytes_of(DataType type) { return std::max(bits_of(type), 1U) / 8.0; }
  static double up(double size, double part) { return std::ceil(size / part); }
  [[nodiscard]] double whole_lines(double elements) const {
    return up(elements * a_bytes_, line) * line / a_bytes_;
  }

  /// For one step along k.
  [[nodiscard]] double compute_cycles(const GemmKernel& kernel, const Tile& tile) const {
    if (uses_matrix_unit(kernel)) {
      return up(tile.m, kernel.instruction_m) * up(tile.n, kernel.instruction_n) *
             up(tile.k, kernel.instruction_k) *
             machine_.instruction_cycles(input_, kernel.instruction_m, kernel.instruction_n,
                                         kernel.instruction_k);
    }
    if (machine_.figures.unit != MatrixUnit::none) {
      return tile.m * tile.n * up(tile.k, 64) * machine_.instruction_cycles(input_, 1, 1, 64);
    }
    // A CU's 64 lanes each multiply and add one 32-bit word of operands in a cycle.
    return tile.m * tile.n * tile.k * bytes_of(input_) / (64 * 4);
  }

  /// gfx950 multiplies xf32 as three bf16 products, and f32 as one if asked. This is the part of a
  /// step's conversions that its other instructions do not hide.
  [[nodiscard]] double conversion_cycles(const GemmKernel& kernel, const Tile& tile) const {
    const bool is_threefold = input_ == DataType::xf32;
    const bool converts =
        is_threefold || (input_ == DataType::bf16 && a_bytes_ == 4 && b_bytes_ == 4);
    if (!converts || machine_.figures.unit != MatrixUnit::cdna4) return 0;
    const bool has_instruction = uses_matrix_unit(kernel);
    const std::uint32_t m = has_instruction ? kernel.instruction_m : 1;
    const std::uint32_t n = has_instruction ? kernel.instruction_n : 1;
    const std::uint32_t k = has_instruction ? kernel.instruction_k : 64;
    const double multiplies =
        tile.m / 2 / m * (tile.n / 2 / n) * std::floor(tile.k / k) * (is_threefold ? 3 : 1);
    const double a_reads = tile.m / 2 * tile.k * a_bytes_ / line / m;
    const double reads = a_reads + tile.n / 2 * tile.k * b_bytes_ / line / n;
    const double hidden = std::max(multiplies - reads - a_reads, 0.0) / 2 + (reads + a_reads) / 4;
    return std::max((is_threefold ? 6.5 * a_reads : reads / 2) - hidden, 0.0) *
           machine_.instruction_cycles(DataType::bf16, m, n, k);
  }

  /// Work-groups walk the grid in bands of about the square root of one XCD's CUs.
  [[nodiscard]] double band() const {
    return std::max(std::ceil(std::sqrt(std::floor(machine_.cus / machine_.xcds))), 1.0);
  }

  [[nodiscard]] Block block_of(double rows, const Grid& grid) const {
    const double columns =
        std::min(band(), grid.n) + (rows > grid.m ? band() * std::floor(rows / grid.m) : 0);
    return {std::min(rows, grid.m), std::min(columns, grid.n)};
  }

  [[nodiscard]] double l2_hit_rate(const Tile& tile, const Grid& grid) const {
    const auto bytes = [&](const Block& block) {
      return (block.m * tile.m + block.n * tile.n) * tile.k * a_bytes_;
    };
    const double together =
        up(up(std::min(grid.m * grid.n, machine_.cus), grid.split), machine_.xcds);
    Block block = block_of(up(together, std::min(band(), grid.n)), grid);
    while (bytes(block) > machine_.l2_bytes && block.m * block.n > 1) {
      (block.m >= block.n ? block.m : block.n) -= 1;
    }
    const Block whole{grid.m, grid.n};
    const double rate = std::min(
        block.hit_rate(tile), bytes(whole) > machine_.l2_bytes * 1024 ? 0.1 : whole.hit_rate(tile));
    return rate == 0 ? 0.5 : rate;
  }

  /// For one step along k of all the active CUs.
  [[nodiscard]] double memory_cycles(const Tile& tile, const Grid& grid) const {
    const bool a = gemm_.trans_a;
    const bool b = gemm_.trans_b;
    const double rows = !a || b ? whole_lines(tile.m) : tile.m;
    const double columns = b ? whole_lines(tile.n) : tile.n;
    const double depth = a ? whole_lines(tile.k) : tile.k;
    const auto with_scales = [](double bytes, std::uint8_t block) {
      return block == 0 ? bytes : bytes + 1.0 / block;
    };
    const double loaded = grid.active * depth *
                          (rows * with_scales(a_bytes_, gemm_.mx_block_a) +
                           columns * with_scales(b_bytes_, gemm_.mx_block_b));

    const Block block = block_of(up(grid.active, band()), grid);
    const double distinct =
        tile.k * (block.m * tile.m * a_bytes_ + block.n * tile.n * b_bytes_) * batch_;
    const double past_l2 = (1 - l2_hit_rate(tile, grid)) * loaded;
    const double past_last_level = (1 - block.hit_rate(tile)) * past_l2;
    const double share = machine_.saturation(grid.active);
    return std::max({loaded / (machine_.l2_rate * (grid.active / machine_.cus)),
                     std::max(past_l2, distinct) / (machine_.last_level_rate * share),
                     std::max(past_last_level, distinct) / (machine_.dram_rate * share) + 200});
  }

  GemmProblem gemm_;
  Machine machine_;
  DataType input_;
  double m_, n_, k_, batch_;
  double a_bytes_, b_bytes_, c_bytes_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
