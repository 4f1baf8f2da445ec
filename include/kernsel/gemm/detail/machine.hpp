#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include <kernsel/core/data_type.hpp>
#include <kernsel/core/device.hpp>

// The figures are those that AMD publishes with Origami, hipBLASLt's analytical model.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

enum class MatrixUnit : std::uint8_t { none, cdna2, cdna3, cdna4, rdna3, rdna4 };

struct MachineFigures {
  std::string_view architecture;
  std::uint32_t chip_id;  // 0: any.
  MatrixUnit unit;
  double l2, last_level, dram;  // TB/s
  double parallel_instructions;
  std::array<double, 3> saturation;  // The share of bandwidth that n CUs reach, in n^2, n and 1.
  double usual_ghz;
};

inline constexpr std::array<MachineFigures, 9> machine_figures{{
    {"gfx90a", 0, MatrixUnit::cdna2, 5.5, 1.2, 1.2, 4, {0, 0.03, 0}, 1.7},
    {"gfx942", 0, MatrixUnit::cdna3, 17, 6, 4, 4, {0, 0.015, 0}, 2.1},
    {"gfx950", 0x75a8, MatrixUnit::cdna4, 8.5, 3.6, 2.55, 4, {-0.000098, 0.02011, 0}, 2.2},
    {"gfx950", 0, MatrixUnit::cdna4, 17, 7, 6, 4, {-0.000013, 0.00707, 0.027355}, 2.2},
    {"gfx1100", 0, MatrixUnit::rdna3, 7.12, 3.48, 0.732, 2, {0, 0.11, 0}, 2.5},
    {"gfx1150", 0, MatrixUnit::rdna3, 1.497, 1000, 0.077, 16, {0, 0.18, 0}, 2.9},
    {"gfx1151", 0, MatrixUnit::rdna3, 2.47, 0.93, 0.215, 2, {0, 0.22, 0}, 2.9},
    {"gfx1200", 0, MatrixUnit::rdna4, 3.28, 1.45, 0.28, 2, {0, 0.31, 0}, 2.5},
    {"gfx1201", 0, MatrixUnit::rdna4, 5.74, 2.41, 0.464, 2, {0, 0.17, 0}, 2.5},
}};

/// A device as the analytical model sees it. One that has no figures takes those of gfx90a.
struct Machine {
  Machine(const Device& device, std::uint32_t cu_count) : figures(machine_figures[0]) {
    const auto is_listed = [&](const MachineFigures& row) {
      return row.architecture == device.architecture &&
             (row.chip_id == 0 || row.chip_id == device.chip_id);
    };
    const auto listed = std::find_if(machine_figures.begin(), machine_figures.end(), is_listed);
    if (listed != machine_figures.end()) {
      figures = *listed;
    } else {
      figures.unit = MatrixUnit::none;
    }
    const auto known_or = [](double value, double usual) { return value > 0 ? value : usual; };
    cus = known_or(cu_count, 64);
    xcds = known_or(device.xcd_count, 1);
    lds_bytes = known_or(device.lds_bytes, 64 << 10);
    l2_bytes = known_or(static_cast<double>(device.l2_bytes), 4 << 20);
    const double core_ghz = known_or(device.core_khz / 1e6, figures.usual_ghz);
    const double memory_ghz = known_or(device.memory_khz / 1e6, core_ghz / 1.5);
    l2_rate = 1000 * figures.l2 / core_ghz;
    last_level_rate = 1000 * 1.21875 * figures.last_level / (1.5 * memory_ghz);
    dram_rate = 1000 * figures.dram / memory_ghz;
  }

  /// The share of the memory's bandwidth that so many CUs can draw.
  [[nodiscard]] double saturation(double active_cus) const {
    const auto& [square, linear, constant] = figures.saturation;
    // A fitted parabola falls again past its peak, which no real device does.
    const double n = square < 0 ? std::min(active_cus, -linear / (2 * square)) : active_cus;
    return std::min(1.0, (square * n + linear) * n + constant);
  }

  /// The cycles of one m x m x k matrix instruction.
  [[nodiscard]] double instruction_cycles(DataType input, std::uint32_t m, std::uint32_t k) const {
    constexpr double unlisted = 32;
    const std::uint32_t bits = bits_of(input);
    const MatrixUnit unit = figures.unit;
    if (unit == MatrixUnit::rdna4 && m == 16 && k == 16 && bits <= 16) return bits == 16 ? 16 : 8;
    if (unit < MatrixUnit::cdna2 || unit > MatrixUnit::cdna4 || (m != 16 && m != 32))
      return unlisted;
    // A 32 x 32 instruction is half as deep as its 16 x 16 twin, and takes twice as long.
    const std::uint32_t scale = m / 16;
    const std::uint64_t depth_bits = std::uint64_t{k} * scale * bits;
    if (bits == 32 && depth_bits == 128) return 32 * scale;
    if (bits == 64 && m == 16 && k == 4) return unit == MatrixUnit::cdna4 ? 64 : 32;
    if (unit == MatrixUnit::cdna2) {
      return (input == DataType::bf16 && depth_bits == 256 ? 16 : 32) * scale;
    }
    if ((bits == 16 || bits == 8) && depth_bits == 256) return 16 * scale;
    if (unit == MatrixUnit::cdna4 && bits == 16 && depth_bits == 512) return 16 * scale;
    if (unit == MatrixUnit::cdna4 && bits <= 8 && std::uint64_t{k} * scale == 128)
      return (bits == 8 ? 32 : 16) * scale;
    return unlisted;
  }

  MachineFigures figures;
  double cus, xcds, lds_bytes, l2_bytes;
  double l2_rate, last_level_rate, dram_rate;  ///< Bytes for each cycle.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
