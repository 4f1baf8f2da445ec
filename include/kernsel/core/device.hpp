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

  /// `gfx950:256:0x75a3`: the form that named_device reads, and the key of stored results.
  [[nodiscard]] std::string name() const {
    std::string text = architecture;
    if (cu_count != 0) text += fmt::format(":{}", cu_count);
    if (chip_id != 0) text += fmt::format(":{:#x}", chip_id);
    return text;
  }
};

KERNSEL_DETAIL_END_NAMESPACE
