#pragma once

#include <cstdint>
#include <string>

#include <fmt/core.h>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What selection knows about a GPU or CPU. Zero means unknown in every number.
struct Device {
  std::string architecture;    ///< `gfx942`, with no feature suffix.
  std::uint32_t cu_count = 0;  ///< As HIP reports it: pairs of CUs on gfx10 and later.
  std::uint32_t chip_id = 0;   ///< The PCI device id.
  std::uint32_t xcd_count = 0;
  std::uint32_t lds_bytes = 0;  ///< What one work-group may use.
  std::uint32_t wavefront = 0;
  std::uint64_t l2_bytes = 0;  ///< Of one XCD.
  std::uint32_t core_khz = 0;
  std::uint32_t memory_khz = 0;

  /// `gfx950:256:0x75a3`: the form that named_device reads.
  [[nodiscard]] std::string name() const {
    std::string text = architecture;
    if (cu_count != 0) text += fmt::format(":{}", cu_count);
    if (chip_id != 0) text += fmt::format(":{:#x}", chip_id);
    return text;
  }
};

namespace detail {

/// The id of the GPU itself, given that of its virtual function, which a virtual machine sees.
inline std::uint32_t physical_chip(std::uint32_t chip) {
  if (chip == 0x7410) return 0x740f;                         // MI210
  if (chip >= 0x74b4 && chip <= 0x74bd) return chip - 0x14;  // gfx942
  if (chip >= 0x75b0 && chip <= 0x75b8) return chip - 0x10;  // gfx950
  return chip;
}

/// Whether two chip ids may be of one model. An unknown one may be any.
inline bool chips_agree(std::uint32_t a, std::uint32_t b) {
  return a == 0 || b == 0 || physical_chip(a) == physical_chip(b);
}

/// Whether two descriptions differ only in what one leaves unknown, or by virtual function. It is
/// not transitive: `sm_90:132`, with nothing else known, may be an H100 or an H200.
inline bool is_same_model(const Device& a, const Device& b) {
  const auto agree = [](std::uint64_t x, std::uint64_t y) { return x == 0 || y == 0 || x == y; };
  if (a.architecture != b.architecture || !agree(a.cu_count, b.cu_count)) return false;
  if (a.chip_id != 0 && b.chip_id != 0) return chips_agree(a.chip_id, b.chip_id);
  // The memory system tells models apart. The core's clock varies from board to board, and the LDS
  // and AMD's L2 follow from the architecture and have been reported in more than one way.
  const bool is_amd = a.architecture.compare(0, 3, "gfx") == 0;
  return agree(a.memory_khz, b.memory_khz) && (is_amd || agree(a.l2_bytes, b.l2_bytes));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
