// Test data and its comparison, on the GPU: the largest checks would take minutes on the host.
#pragma once

#include <hip/hip_runtime_api.h>

#include <kernsel/core/error.hpp>

#include "data_type.hpp"

namespace gpu {

/// `batch` matrices of `lines` runs of `length` elements.
struct Layout {
  std::int64_t length;
  std::int64_t lines;
  std::int64_t ld;
  std::int64_t batch = 1;
  std::int64_t stride = 0;

  [[nodiscard]] constexpr std::int64_t span() const { return (batch - 1) * stride + lines * ld; }
};

struct Values {
  unsigned seed;
  float least = -1;
  float most = 1;
  bool masked = false;  ///< Some are minus infinity, but never the first of a line.
};

struct Tolerance {
  float absolute;
  float relative;
};

kernsel::Status fill_random(DataType type, void* data, Layout layout, Values values,
                            hipStream_t stream);

struct Findings {
  unsigned long long compared;
  int differs;  ///< Some pair of elements is too far apart. NaN equals only NaN.
  int written;  ///< Some wanted element is not what was there before.
};

/// Adds to `*findings`, which is in the GPU's memory.
kernsel::Status compare(DataType type, const void* got, const void* wanted, const void* before,
                        std::int64_t count, Tolerance tolerance, Findings* findings,
                        hipStream_t stream);

}  // namespace gpu
