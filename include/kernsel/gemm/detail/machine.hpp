#pragma once

#include <algorithm>
#include <array>
#include <cmath>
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
  double usual_core_ghz, usual_memory_ghz;
  std::uint32_t hipblaslt_xcds;  // What hipBLASLt 7.2 assumes; 0 if it has no model of the device.
};

inline constexpr std::array<MachineFigures, 9> machine_figures{{
    {"gfx90a", 0, MatrixUnit::cdna2, 5.5, 1.2, 1.2, 4, {0, 0.03, 0}, 1.7, 1.6, 1},
    {"gfx942", 0, MatrixUnit::cdna3, 17, 6, 4, 4, {0, 0.015, 0}, 2.1, 1.3, 8},
    {"gfx950", 0, MatrixUnit::cdna4, 17, 7, 6, 4, {0, 0.008, 0}, 2.2, 2.0, 8},
    {"gfx950", 0x75a8, MatrixUnit::cdna4, 8.5, 3.6, 2.55, 4, {-0.000098, 0.02011, 0}, 2.2, 2.0, 0},
    {"gfx1100", 0, MatrixUnit::rdna3, 7.12, 3.48, 0.732, 2, {0, 0.11, 0}, 2.5, 1.25, 1},
    {"gfx1150", 0, MatrixUnit::rdna3, 1.497, 1000, 0.077, 16, {0, 0.18, 0}, 2.9, 1.0, 0},
    {"gfx1151", 0, MatrixUnit::rdna3, 2.47, 0.93, 0.215, 2, {0, 0.22, 0}, 2.9, 1.0, 1},
    {"gfx1200", 0, MatrixUnit::rdna4, 3.28, 1.45, 0.28, 2, {0, 0.31, 0}, 2.5, 1.25, 0},
    {"gfx1201", 0, MatrixUnit::rdna4, 5.74, 2.41, 0.464, 2, {0, 0.17, 0}, 2.5, 1.25, 1},
}};

/// Null for a device that has none. A `chip_id` of 0 gives those of the whole architecture.
inline const MachineFigures* figures_of(std::string_view architecture, std::uint32_t chip_id) {
  const MachineFigures* found = nullptr;
  for (const MachineFigures& row : machine_figures) {
    if (row.architecture == architecture && (row.chip_id == 0 || row.chip_id == chip_id))
      found = &row;
  }
  return found;
}

inline bool has_hipblaslt_model(const Device& device) {
  const MachineFigures* figures = figures_of(device.architecture, 0);
  return figures != nullptr && figures->hipblaslt_xcds != 0;
}

/// A side x side x depth matrix instruction that does not take 32 cycles. Its sets are bits.
struct InstructionTime {
  std::uint32_t units, types, side, depth, cycles;
};

template <class... Enums>
constexpr std::uint32_t set_of(Enums... members) {
  return ((1U << static_cast<unsigned>(members)) | ...);
}

inline constexpr auto instruction_times = [] {
  constexpr std::uint32_t cdna2 = set_of(MatrixUnit::cdna2), cdna3 = set_of(MatrixUnit::cdna3),
                          cdna4 = set_of(MatrixUnit::cdna4), rdna4 = set_of(MatrixUnit::rdna4);
  constexpr std::uint32_t cdna = cdna2 | cdna3 | cdna4;
  constexpr std::uint32_t f64 = set_of(DataType::f64), f32 = set_of(DataType::f32),
                          xf32 = set_of(DataType::xf32), f16 = set_of(DataType::f16),
                          bf16 = set_of(DataType::bf16), i8 = set_of(DataType::i8),
                          ocp = set_of(DataType::f8, DataType::bf8),
                          fnuz = set_of(DataType::f8_fnuz, DataType::bf8_fnuz),
                          narrower = set_of(DataType::f6, DataType::bf6, DataType::f4);
  return std::array<InstructionTime, 22>{{
      {cdna, f32, 32, 1, 64},
      {cdna, f32, 32, 2, 64},
      {cdna, f32, 4, 1, 8},
      {cdna, f64, 4, 4, 16},
      {cdna, i8, 32, 4, 64},
      {cdna, i8, 4, 4, 8},
      {cdna2 | cdna3, f16 | bf16, 32, 4, 64},
      {cdna2 | cdna3, f16 | bf16, 4, 4, 8},
      {cdna2, f16 | i8, 32, 8, 64},
      {cdna2, bf16, 16, 16, 16},
      {cdna2 | cdna4, xf32, 32, 8, 96},
      {cdna2 | cdna4, xf32, 32, 16, 96},
      {cdna2 | cdna4, xf32, 16, 16, 48},
      {cdna2 | cdna4, xf32, 16, 32, 48},
      {cdna3 | cdna4 | rdna4, f16 | bf16, 16, 16, 16},
      {cdna3, i8 | fnuz | xf32, 16, 32, 16},
      {cdna4, f16 | bf16 | i8 | ocp, 16, 32, 16},
      {cdna4, f16 | bf16, 1, 64, 16},
      {cdna4, ocp, 32, 64, 64},
      {cdna4, f64, 16, 4, 64},
      {cdna4, narrower, 16, 128, 16},
      {rdna4, i8 | ocp, 16, 16, 8},
  }};
}();

/// A device as the analytical model sees it. One that has no figures takes those of gfx90a.
struct Machine {
  Machine(const Device& device, std::uint32_t cu_count, const MachineFigures* listed)
      : figures(listed != nullptr ? *listed : machine_figures[0]) {
    if (listed == nullptr) figures.unit = MatrixUnit::none;
    const auto known_or = [](double value, double usual) { return value > 0 ? value : usual; };
    cus = known_or(cu_count, 64);
    xcds = known_or(device.xcd_count, 1);
    lds_bytes = known_or(device.lds_bytes, 64 << 10);
    l2_bytes = known_or(static_cast<double>(device.l2_bytes), 4 << 20);
    const double core_khz = known_or(device.core_khz, std::round(figures.usual_core_ghz * 1e6));
    const double memory_khz =
        known_or(device.memory_khz, std::round(figures.usual_memory_ghz * 1e6));
    l2_rate = 1e9 * figures.l2 / core_khz;
    last_level_rate = 1e9 * (1.21875121875121875122 * figures.last_level) / (memory_khz * 1.5);
    dram_rate = 1e9 * figures.dram / memory_khz;
  }

  /// The share of the memory's bandwidth that so many CUs can draw.
  [[nodiscard]] double saturation(double active_cus) const {
    const auto& [square, linear, constant] = figures.saturation;
    // A fitted parabola falls again past its peak, which no real device does.
    const double n = square < 0 ? std::min(active_cus, -linear / (2 * square)) : active_cus;
    return std::min(1.0, (square * n + linear) * n + constant);
  }

  /// The cycles between one m x n x k matrix instruction of a CU and its next.
  [[nodiscard]] double instruction_cycles(DataType input, std::uint32_t m, std::uint32_t n,
                                          std::uint32_t k) const {
    double cycles = 32;
    for (const InstructionTime& time : instruction_times) {
      if (time.side == m && m == n && time.depth == k && (time.units & set_of(figures.unit)) != 0 &&
          static_cast<unsigned>(input) < 32 && (time.types & set_of(input)) != 0) {
        cycles = time.cycles;
      }
    }
    return cycles / figures.parallel_instructions;
  }

  MachineFigures figures;
  double cus, xcds, lds_bytes, l2_bytes;
  double l2_rate, last_level_rate, dram_rate;  ///< Bytes for each cycle.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
