#pragma once

#include <optional>

#include <kernsel/runtime/detail/gpu_calls.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// With no ordinal, the calling thread's current GPU. The table must never be destroyed.
KERNSEL_DETAIL_INLINE Result<SharedRuntime> gpu_runtime(const GpuCalls& calls,
                                                        std::optional<int> ordinal,
                                                        std::string compiler);

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/runtime/detail/gpu_runtime_body.hpp>
#endif
