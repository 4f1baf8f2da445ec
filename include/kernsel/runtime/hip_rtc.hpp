#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <kernsel/runtime/detail/hip_calls.hpp>
#include <kernsel/runtime/detail/rtc_program.hpp>
#include <kernsel/runtime/hip_device.hpp>

#ifdef __HIP_PLATFORM_NVIDIA__
#include <kernsel/runtime/cuda_rtc.hpp>
#else

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct HipPlatform {
  using Extent = dim3;
  using Stream = hipStream_t;
  using Function = hipFunction_t;

  static const GpuCalls& calls() { return hip_calls(); }
  static const void* linked_compiler() { return reinterpret_cast<const void*>(&hiprtcVersion); }
};

}  // namespace detail

using RtcGrid = detail::RtcGridOn<detail::HipPlatform>;
using RtcKernel = detail::RtcKernelOn<detail::HipPlatform>;
using RtcProgram = detail::RtcProgramOn<detail::HipPlatform>;

KERNSEL_DETAIL_END_NAMESPACE

#endif
