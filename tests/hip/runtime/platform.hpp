#pragma once

// The tests are written for HIP. Where kernsel::hip is not linked they use CUDA, and so they do for
// their own calls on HIP's NVIDIA platform, which hides some from a host compiler.

#if defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_NVIDIA__)
#include <kernsel/runtime/hip.hpp>
#include <kernsel/runtime/hip_rtc.hpp>
#define OPEN_RUNTIME kernsel::hip_runtime
#else
#include <kernsel/runtime/cuda.hpp>
#include <kernsel/runtime/cuda_rtc.hpp>
#define OPEN_RUNTIME kernsel::cuda_runtime
#endif

#ifdef __HIP_PLATFORM_AMD__
#define GPU(name) hip##name
#define GPU_STATUS kernsel::hip_status
inline constexpr bool is_amd = true;
#else
#define GPU(name) cuda##name
#define GPU_STATUS kernsel::cuda_status
inline constexpr bool is_amd = false;
#endif
