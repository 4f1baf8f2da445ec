#pragma once

#include <type_traits>

#include <hip/hip_runtime_api.h>

#include <kernsel/core/named_device.hpp>
#include <kernsel/runtime/detail/gpu_error.hpp>
#include <kernsel/runtime/detail/pci.hpp>

#ifdef __HIP_PLATFORM_NVIDIA__
#include <kernsel/runtime/cuda_device.hpp>
#endif

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A HIP error as a Status that names what was attempted. An engine ends its launch with
/// `return hip_status(hipGetLastError(), "my kernel");`.
inline Status hip_status(hipError_t error, std::string_view attempt) {
  if (error == hipSuccess) return {};
  // HIP keeps the error for the next hipGetLastError, which would blame it on some later launch.
  static_cast<void>(hipGetLastError());
  return detail::gpu_failure("HIP", static_cast<int>(error), hipGetErrorString(error), attempt);
}

namespace detail {

/// Zero if the runtime, which may be older than its headers, does not know the attribute.
inline std::uint32_t hip_attribute(hipDeviceAttribute_t attribute, int ordinal) {
  int value = 0;
  const Status read = hip_status(hipDeviceGetAttribute(&value, attribute, ordinal), "");
  return read && value > 0 ? static_cast<std::uint32_t>(value) : 0;
}

// These two attributes arrived during HIP 7, so the overloads ask the enum whether it has them.
template <class Attribute, Attribute Known = Attribute::hipDeviceAttributeNumberOfXccs>
std::uint32_t hip_xcd_count(int ordinal) {
  return hip_attribute(Known, ordinal);
}

template <class Attribute>
std::uint32_t hip_xcd_count(long /*ordinal*/) {
  return 0;
}

template <class Attribute, Attribute Known = Attribute::hipDeviceAttributePciChipId>
std::uint32_t hip_chip_id(int ordinal) {
  return hip_attribute(Known, ordinal);
}

template <class Attribute>
std::uint32_t hip_chip_id(long /*ordinal*/) {
  return 0;
}

}  // namespace detail

/// The GPU with this HIP ordinal. On NVIDIA's platform its architecture is like `sm_90`.
[[nodiscard]] inline Result<Device> hip_device(int ordinal) {
#ifdef __HIP_PLATFORM_NVIDIA__
  return cuda_device(ordinal);
#else
  hipDeviceProp_t facts{};
  KERNSEL_TRY(hip_status(hipGetDeviceProperties(&facts, ordinal),
                         fmt::format("reading GPU {} with hipGetDeviceProperties", ordinal)));
  Device device;
  device.cu_count = static_cast<std::uint32_t>(facts.multiProcessorCount);
  device.lds_bytes = static_cast<std::uint32_t>(facts.sharedMemPerBlock);
  device.wavefront = static_cast<std::uint32_t>(facts.warpSize);
  device.l2_bytes = static_cast<std::uint64_t>(facts.l2CacheSize);
  device.core_khz = static_cast<std::uint32_t>(facts.clockRate);
  device.memory_khz = static_cast<std::uint32_t>(facts.memoryClockRate);
  device.architecture = detail::split(facts.gcnArchName, ':').front();
  device.xcd_count = detail::hip_xcd_count<hipDeviceAttribute_t>(ordinal);
  device.chip_id = detail::hip_chip_id<hipDeviceAttribute_t>(ordinal);
  if (device.chip_id == 0) {
    device.chip_id =
        detail::chip_in_slot(0x1002, facts.pciDomainID, facts.pciBusID, facts.pciDeviceID);
  }
  detail::complete_device(device);
  return device;
#endif
}

KERNSEL_DETAIL_END_NAMESPACE
