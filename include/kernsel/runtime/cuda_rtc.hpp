#pragma once

#include <kernsel/runtime/cuda_device.hpp>
#include <kernsel/runtime/detail/cuda_calls.hpp>
#include <kernsel/runtime/detail/rtc_program.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct CudaPlatform {
  using Extent = dim3;
  using Stream = cudaStream_t;
  using Function = cudaFunction_t;

  static const GpuCalls& calls() { return cuda_calls(); }
  /// NVRTC is found when it is first needed.
  static const void* linked_compiler() { return nullptr; }
};

}  // namespace detail

using RtcGrid = detail::RtcGridOn<detail::CudaPlatform>;
using RtcKernel = detail::RtcKernelOn<detail::CudaPlatform>;
using RtcProgram = detail::RtcProgramOn<detail::CudaPlatform>;

KERNSEL_DETAIL_END_NAMESPACE
