#pragma once

#include <kernsel/runtime/cuda_device.hpp>
#include <kernsel/runtime/detail/cuda_calls.hpp>
#include <kernsel/runtime/detail/gpu_runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The GPU with this CUDA ordinal. Its calls leave the thread's current GPU as they found it.
inline Result<SharedRuntime> cuda_runtime(int ordinal) {
  return detail::gpu_runtime(detail::cuda_calls(), ordinal, detail::compiler_version());
}

/// The calling thread's current GPU.
inline Result<SharedRuntime> cuda_runtime() {
  return detail::gpu_runtime(detail::cuda_calls(), std::nullopt, detail::compiler_version());
}

KERNSEL_DETAIL_END_NAMESPACE
