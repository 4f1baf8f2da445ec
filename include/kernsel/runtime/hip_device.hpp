#pragma once

#include <type_traits>

#include <hip/hip_runtime_api.h>

#include <kernsel/core/named_device.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A HIP error as a Status that names what was attempted. An engine ends its launch with
/// `return hip_status(hipGetLastError(), "my kernel");`.
inline Status hip_status(hipError_t error, std::string_view attempt) {
  if (error == hipSuccess) return {};
  // HIP keeps the error for the next hipGetLastError, which would blame it on some later launch.
  static_cast<void>(hipGetLastError());
  return fail(ErrorCode::runtime, "{} failed: {} (HIP error {})", attempt, hipGetErrorString(error),
              static_cast<int>(error));
}

namespace detail {

/// For destructors, which have nobody to tell. The error must not be blamed on a later launch.
inline void pass_over(hipError_t error) {
  if (error != hipSuccess) static_cast<void>(hipGetLastError());
}

// On NVIDIA's platform, HIP 5 declares its capture calls for nvcc only, and not for host compilers.
#ifdef __HIP_PLATFORM_NVIDIA__
using CaptureMode = cudaStreamCaptureMode;
inline constexpr CaptureMode relaxed_capture = cudaStreamCaptureModeRelaxed;

inline hipError_t exchange_capture_mode(CaptureMode& mode) {
  return hipCUDAErrorTohipError(cudaThreadExchangeStreamCaptureMode(&mode));
}

inline hipError_t read_capture_status(hipStream_t stream, bool& capturing) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaError_t error = cudaStreamIsCapturing(stream, &status);
  capturing = status != cudaStreamCaptureStatusNone;
  return hipCUDAErrorTohipError(error);
}
#else
using CaptureMode = hipStreamCaptureMode;
inline constexpr CaptureMode relaxed_capture = hipStreamCaptureModeRelaxed;

inline hipError_t exchange_capture_mode(CaptureMode& mode) {
  return hipThreadExchangeStreamCaptureMode(&mode);
}

inline hipError_t read_capture_status(hipStream_t stream, bool& capturing) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  const hipError_t error = hipStreamIsCapturing(stream, &status);
  capturing = status != hipStreamCaptureStatusNone;
  return error;
}
#endif

/// Sets the calling thread up for calls on one GPU, and afterwards puts it back as it was.
class GpuScope {
 public:
  GpuScope() = default;
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope() {
    if (earlier_gpu_ >= 0) pass_over(hipSetDevice(earlier_gpu_));
    if (relaxed_) pass_over(exchange_capture_mode(earlier_mode_));
  }

  /// In the default mode, allocating or waiting would spoil another thread's capture.
  Status relax_capture() {
    KERNSEL_TRY(
        hip_status(exchange_capture_mode(earlier_mode_), "hipThreadExchangeStreamCaptureMode"));
    relaxed_ = true;
    return {};
  }

  Status enter(int ordinal) {
    KERNSEL_TRY(relax_capture());
    int current = 0;
    KERNSEL_TRY(hip_status(hipGetDevice(&current), "hipGetDevice"));
    if (current == ordinal) return {};
    KERNSEL_TRY(hip_status(hipSetDevice(ordinal), "hipSetDevice"));
    earlier_gpu_ = current;
    return {};
  }

 private:
  int earlier_gpu_ = -1;
  bool relaxed_ = false;
  CaptureMode earlier_mode_ = relaxed_capture;
};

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
#ifdef __HIP_PLATFORM_NVIDIA__
  device.architecture = fmt::format("sm_{}{}", facts.major, facts.minor);
  device.xcd_count = 1;
#else
  device.architecture = detail::split(facts.gcnArchName, ':').front();
  device.xcd_count = detail::hip_xcd_count<hipDeviceAttribute_t>(ordinal);
  device.chip_id = detail::hip_chip_id<hipDeviceAttribute_t>(ordinal);
  detail::complete_device(device);
#endif
  return device;
}

KERNSEL_DETAIL_END_NAMESPACE
