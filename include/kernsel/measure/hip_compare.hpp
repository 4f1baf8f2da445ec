#pragma once

#include <hip/hip_runtime.h>

#include <kernsel/measure/compare.hpp>
#include <kernsel/runtime/hip_device.hpp>

// A kernel needs hipcc or nvcc. Other compilers see nothing here.
#if defined(__CUDACC__) || defined(__HIP__)

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

// A template, so that several files may include it.
template <unsigned Block>
__global__ void compare_kernel(Comparison arrays, Differences* total) {
  __shared__ double magnitudes[Block];
  __shared__ unsigned long long finites[Block];
  Differences mine;
  const std::uint64_t stride = std::uint64_t{gridDim.x} * Block;
  for (std::uint64_t i = std::uint64_t{blockIdx.x} * Block + threadIdx.x; i < arrays.count;
       i += stride) {
    compare_element(arrays, i, mine);
  }
  if (mine.count != 0) {
    atomicAdd(&total->count, mine.count);
    atomicMin(&total->first, mine.first);
  }
  if (!arrays.sum_expected) return;
  magnitudes[threadIdx.x] = mine.magnitude;
  finites[threadIdx.x] = mine.finite;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned other = 1; other < Block; ++other) {
    mine.magnitude += magnitudes[other];
    mine.finite += finites[other];
  }
  atomicAdd(&total->magnitude, mine.magnitude);
  atomicAdd(&total->finite, mine.finite);
}

}  // namespace detail

/// Compares outputs where they are, at the speed of the GPU's memory. It makes no HIP call until it
/// is first used.
[[nodiscard]] inline Comparer compare_on_gpu() {
  return [total = std::shared_ptr<Buffer>()](
             Runtime& runtime, AnyStream stream,
             const detail::Comparison& arrays) mutable -> Result<detail::Differences> {
    constexpr unsigned block = 256;
    static const detail::Differences none;
    if (arrays.count == 0) return none;
    if (!total) {
      KERNSEL_ASSIGN(Buffer buffer, runtime.allocate(sizeof none));
      total = std::make_shared<Buffer>(std::move(buffer));
    }
    KERNSEL_TRY(runtime.copy(total->data(), &none, sizeof none, stream));
    const auto blocks = static_cast<unsigned>(std::min<std::uint64_t>(
        (arrays.count + block - 1) / block, 16 * std::max(runtime.device().cu_count, 1U)));
    const hipStream_t queue = stream;
    detail::compare_kernel<block>
        <<<blocks, block, 0, queue>>>(arrays, total->as<detail::Differences>());
    detail::Differences found;
    KERNSEL_TRY(runtime.copy(&found, total->data(), sizeof found, stream));
    KERNSEL_TRY(runtime.synchronize(stream));
    return found;
  };
}

KERNSEL_DETAIL_END_NAMESPACE

#endif
