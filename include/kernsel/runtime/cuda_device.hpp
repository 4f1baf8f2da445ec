#pragma once

#include <cuda_runtime_api.h>

#include <kernsel/core/device.hpp>
#include <kernsel/runtime/detail/cuda_driver.hpp>
#include <kernsel/runtime/detail/gpu_error.hpp>
#include <kernsel/runtime/detail/pci.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A CUDA error as a Status that names what was attempted. An engine ends its launch with
/// `return cuda_status(cudaGetLastError(), "my kernel");`.
inline Status cuda_status(cudaError_t error, std::string_view attempt) {
  if (error == cudaSuccess) return {};
  // CUDA keeps the error for the next cudaGetLastError, which would blame it on some later launch.
  static_cast<void>(cudaGetLastError());
  return detail::gpu_failure("CUDA", error, cudaGetErrorString(error), attempt);
}

/// The GPU with this CUDA ordinal. Its architecture is like `sm_90`, and its `lds_bytes` is the
/// shared memory that a kernel may opt in to.
[[nodiscard]] inline Result<Device> cuda_device(int ordinal) {
  cudaError_t error = cudaSuccess;
  const auto read = [&](cudaDeviceAttr attribute) {
    int value = 0;
    if (error == cudaSuccess) error = cudaDeviceGetAttribute(&value, attribute, ordinal);
    return value;
  };
  const auto count = [&](cudaDeviceAttr which) { return static_cast<std::uint32_t>(read(which)); };
  Device device;
  device.architecture = fmt::format("sm_{}{}", read(cudaDevAttrComputeCapabilityMajor),
                                    read(cudaDevAttrComputeCapabilityMinor));
  device.cu_count = count(cudaDevAttrMultiProcessorCount);
  device.xcd_count = 1;
  device.lds_bytes = count(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  device.wavefront = count(cudaDevAttrWarpSize);
  device.l2_bytes = count(cudaDevAttrL2CacheSize);
  device.core_khz = count(cudaDevAttrClockRate);
  device.memory_khz = count(cudaDevAttrMemoryClockRate);
  // The driver is asked, since it may know this attribute when the toolkit is too old to.
  constexpr int chip_and_vendor = 139;
  const detail::DriverCall<int*, int, int> attribute("cuDeviceGetAttribute");
  int ids = 0;
  device.chip_id =
      attribute(&ids, chip_and_vendor, ordinal) == 0
          ? static_cast<std::uint32_t>(ids) >> 16U
          : detail::chip_in_slot(0x10de, read(cudaDevAttrPciDomainId), read(cudaDevAttrPciBusId),
                                 read(cudaDevAttrPciDeviceId));
  KERNSEL_TRY(
      cuda_status(error, fmt::format("reading GPU {} with cudaDeviceGetAttribute", ordinal)));
  return device;
}

KERNSEL_DETAIL_END_NAMESPACE
