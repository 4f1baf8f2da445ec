#pragma once

#include <kernsel/runtime/detail/gpu_runtime.hpp>
#include <kernsel/runtime/detail/hip_calls.hpp>
#include <kernsel/runtime/hip_device.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The GPU with this HIP ordinal. Its calls leave the thread's current GPU as they found it.
inline Result<SharedRuntime> hip_runtime(int ordinal) {
  return detail::gpu_runtime(detail::hip_calls(), ordinal, detail::compiler_version());
}

/// The calling thread's current GPU.
inline Result<SharedRuntime> hip_runtime() {
  return detail::gpu_runtime(detail::hip_calls(), std::nullopt, detail::compiler_version());
}

KERNSEL_DETAIL_END_NAMESPACE
