#pragma once

#include <cstdint>
#include <cstdio>

#include <fmt/core.h>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The chip id that Linux has for a vendor's GPU in a PCI slot, or 0. Only the latest releases of
/// HIP and CUDA report it themselves, and a GPU's name should not depend on the release.
inline std::uint32_t chip_in_slot(std::uint32_t vendor, int domain, int bus, int slot) {
  const auto read = [&](const char* fact) {
    const std::string path =
        fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.0/{}", domain, bus, slot, fact);
    unsigned value = 0;
    if (std::FILE* const file = std::fopen(path.c_str(), "re")) {
      if (std::fscanf(file, "%x", &value) != 1) value = 0;
      std::fclose(file);
    }
    return value;
  };
  return read("vendor") == vendor ? read("device") : 0;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
