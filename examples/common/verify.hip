#include <algorithm>

#include "instantiate.hpp"
#include "verify.hpp"

namespace gpu {
namespace {

constexpr int threads = 256;

std::int64_t blocks_for(std::int64_t count) {
  return std::clamp<std::int64_t>(count / (16 * threads), 1, 8192);
}

template <class T>
__global__ void fill_kernel(T* data, Layout layout, Values values) {
  const Index count = layout.length * layout.lines * layout.batch;
  for (Index i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads) {
    unsigned long long bits = (i + 1) * 0x9E3779B97F4A7C15ULL + values.seed;
    bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBULL;
    const Index along = i % layout.length;
    const Index line = i / layout.length;
    float value = values.least + (values.most - values.least) * (bits >> 40U) / 16777216.0F;
    if (values.masked && along != 0 && (bits >> 32U) % 4 == 0) value = bit_cast<float>(0xFF800000U);
    data[line / layout.lines * layout.stride + line % layout.lines * layout.ld + along] =
        static_cast<T>(value);
  }
}

template <class T>
__global__ void compare_kernel(const T* got, const T* wanted, const T* before, Index count,
                               Tolerance tolerance, Findings* findings) {
  unsigned long long compared = 0;
  bool written = false;
  for (Index i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads) {
    const auto x = static_cast<float>(got[i]);
    const auto y = static_cast<float>(wanted[i]);
    const bool close = fabsf(x - y) <= tolerance.absolute + tolerance.relative * fabsf(y);
    if (!close && !(x != x && y != y)) findings->differs = 1;
    written = written || (y == y && y != static_cast<float>(before[i]));
    ++compared;
  }
  if (written) findings->written = 1;
  atomicAdd(&findings->compared, compared);
}

}  // namespace

kernsel::Status fill_random(DataType type, void* data, Layout layout, Values values,
                            hipStream_t stream) {
  return with_type(type, [&](auto element) {
    using T = decltype(element);
    return launch(fill_kernel<T>, blocks_for(layout.span()), threads, stream, static_cast<T*>(data),
                  layout, values);
  });
}

kernsel::Status compare(DataType type, const void* got, const void* wanted, const void* before,
                        std::int64_t count, Tolerance tolerance, Findings* findings,
                        hipStream_t stream) {
  return with_type(type, [&](auto element) {
    using T = decltype(element);
    return launch(compare_kernel<T>, blocks_for(count), threads, stream, static_cast<const T*>(got),
                  static_cast<const T*>(wanted), static_cast<const T*>(before), Index{count},
                  tolerance, findings);
  });
}

}  // namespace gpu
