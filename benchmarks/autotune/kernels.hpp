// y = A x in f32, with A in rows, and what the benchmark needs besides.
#pragma once

#include <hip/hip_runtime_api.h>

#include <kernsel/knobs/constants.hpp>

struct GemvArgs {
  const float* a;
  const float* x;
  float* y;
};

struct GemvKnobs {
  int rows;    ///< For each thread.
  int vector;  ///< Floats in one load.
  int unroll;
  int lanes;  ///< Threads along a row.
  int block;
  int split;  ///< Blocks along a row. Their sums go through the workspace.
};

inline constexpr auto gemv_rows = kernsel::constants<1, 2, 4, 8>;
inline constexpr auto gemv_vectors = kernsel::constants<1, 2, 4>;
inline constexpr auto gemv_unrolls = kernsel::constants<1, 4>;

kernsel::Status launch_gemv(int m, int n, GemvArgs args, const GemvKnobs& knobs, float* workspace,
                            hipStream_t stream);

/// y = 2 x
void launch_double(const float* x, float* y, std::size_t count, hipStream_t stream);

/// Keeps the stream busy, so that what follows is queued before it starts.
void launch_delay(long long cycles, hipStream_t stream);
