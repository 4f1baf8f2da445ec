#pragma once

#include <array>

#include <kernsel/core/device.hpp>
#include <kernsel/workload/workload_row.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The published peaks of an architecture's largest product. A CU is what HIP counts as one.
struct Roofline {
  std::string_view architecture;
  double cus;
  double ghz;
  double gigabytes_per_second;
  std::array<double, 4> flops_per_cycle;  ///< Of one CU, for inputs of 8, 16, 32 and 64 bits.

  /// One that is not listed takes gfx942's, since only the shares of time are used.
  static Roofline of(const Device& device) {
    constexpr std::array<Roofline, 14> listed{{
        {"gfx942", 304, 2.1, 5300, {4096, 2048, 256, 256}},
        {"gfx950", 256, 2.4, 8000, {8192, 4096, 256, 128}},
        {"gfx90a", 110, 1.7, 1640, {1024, 1024, 256, 256}},
        {"gfx908", 120, 1.5, 1230, {1024, 1024, 256, 64}},
        {"gfx906", 60, 1.8, 1020, {512, 256, 128, 64}},
        {"gfx1030", 40, 2.25, 512, {1024, 512, 256, 16}},
        {"gfx1100", 48, 2.5, 960, {1024, 1024, 512, 16}},
        {"gfx1101", 30, 2.4, 624, {1024, 1024, 512, 16}},
        {"gfx1102", 16, 2.65, 288, {1024, 1024, 512, 16}},
        {"gfx1103", 6, 2.7, 90, {1024, 1024, 512, 16}},
        {"gfx1150", 8, 2.9, 120, {1024, 1024, 512, 16}},
        {"gfx1151", 20, 2.9, 256, {1024, 1024, 512, 16}},
        {"gfx1200", 16, 3.1, 320, {4096, 2048, 512, 16}},
        {"gfx1201", 32, 3.0, 640, {4096, 2048, 512, 16}},
    }};
    for (Roofline roofline : listed) {
      if (roofline.architecture != device.architecture) continue;
      if (device.cu_count != 0) roofline.cus = device.cu_count;
      return roofline;
    }
    return listed[0];
  }

  /// A launch, and then the arithmetic or the memory traffic, whichever takes longer.
  [[nodiscard]] double time_us(const GemmProblem& gemm) const {
    constexpr double launch_us = 4;
    const auto bytes = [&](std::int64_t rows, std::int64_t columns, DataType type) {
      return static_cast<double>(rows) * static_cast<double>(columns) *
             static_cast<double>(gemm.batch) * bits_of(type) / 8;
    };
    const double traffic = bytes(gemm.m, gemm.k, gemm.a_type) + bytes(gemm.k, gemm.n, gemm.b_type) +
                           bytes(gemm.m, gemm.n, gemm.d_type) * (gemm.beta == Scalar::zero ? 1 : 2);
    const bool is_complex = gemm.a_type == DataType::c32 || gemm.a_type == DataType::c64;
    const std::uint32_t bits =
        std::max(bits_of(gemm.input_a_type), bits_of(gemm.input_b_type)) / (is_complex ? 2 : 1);
    double per_cycle = flops_per_cycle[bits <= 8 ? 0 : bits <= 16 ? 1 : bits <= 32 ? 2 : 3];
    if (gemm.xf32 && architecture == "gfx942") per_cycle = flops_per_cycle[1] / 2;
    const double arithmetic_ns = flops_of(gemm) * (is_complex ? 4 : 1) / (per_cycle * cus * ghz);
    return launch_us + std::max(arithmetic_ns, traffic / gigabytes_per_second) / 1000;
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
