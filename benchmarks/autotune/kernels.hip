#include <hip/hip_runtime.h>

#include <kernsel/runtime/hip_device.hpp>

#include "kernels.hpp"

namespace {

template <int Width>
struct alignas(4 * Width) Floats {
  float at[Width];
};

template <int Rows, int Vector, int Unroll>
__global__ void __launch_bounds__(512) gemv(int m, int n, GemvArgs args) {
  extern __shared__ float partial[];
  const long first = (long{blockIdx.x} * blockDim.y + threadIdx.y) * Rows;
  const int stride = blockDim.x * gridDim.y * Vector;
  float sums[Rows] = {};
#pragma unroll Unroll
  for (int column = (blockIdx.y * blockDim.x + threadIdx.x) * Vector; column < n;
       column += stride) {
    const auto x = *reinterpret_cast<const Floats<Vector>*>(args.x + column);
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const long row = first + r < m ? first + r : m - 1;
      const auto a = *reinterpret_cast<const Floats<Vector>*>(args.a + row * n + column);
#pragma unroll
      for (int v = 0; v < Vector; ++v) sums[r] += a.at[v] * x.at[v];
    }
  }
  const int threads = blockDim.x * blockDim.y;
  float* const mine = partial + threadIdx.y * blockDim.x + threadIdx.x;
  for (int r = 0; r < Rows; ++r) mine[r * threads] = sums[r];
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    for (int r = 0; r < Rows && threadIdx.x < half; ++r)
      mine[r * threads] += mine[r * threads + half];
  }
  for (int r = 0; r < Rows && threadIdx.x == 0 && first + r < m; ++r)
    args.y[long{blockIdx.y} * m + first + r] = mine[r * threads];
}

__global__ void add_parts(int m, int parts, const float* sums, float* y) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m) return;
  float sum = 0;
  for (int part = 0; part < parts; ++part) sum += sums[long{part} * m + row];
  y[row] = sum;
}

__global__ void double_each(const float* x, float* y, std::size_t count) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride)
    y[i] = 2 * x[i];
}

__global__ void delay(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

}  // namespace

kernsel::Status launch_gemv(int m, int n, GemvArgs args, const GemvKnobs& knobs, float* workspace,
                            hipStream_t stream) {
  const dim3 block(knobs.lanes, knobs.block / knobs.lanes);
  const dim3 grid((m + block.y * knobs.rows - 1) / (block.y * knobs.rows), knobs.split);
  const GemvArgs first{args.a, args.x, knobs.split > 1 ? workspace : args.y};
  const std::size_t shared = sizeof(float) * knobs.block * knobs.rows;
  KERNSEL_TRY(kernsel::with_constant(gemv_rows, knobs.rows, [&](auto rows) {
    return kernsel::with_constant(gemv_vectors, knobs.vector, [&](auto vector) {
      return kernsel::with_constant(gemv_unrolls, knobs.unroll, [&](auto unroll) {
        gemv<decltype(rows)::value, decltype(vector)::value, decltype(unroll)::value>
            <<<grid, block, shared, stream>>>(m, n, first);
      });
    });
  }));
  if (knobs.split > 1)
    add_parts<<<(m + 127) / 128, 128, 0, stream>>>(m, knobs.split, workspace, args.y);
  return kernsel::hip_status(hipGetLastError(), "gemv");
}

void launch_double(const float* x, float* y, std::size_t count, hipStream_t stream) {
  double_each<<<4096, 512, 0, stream>>>(x, y, count);
}

void launch_delay(long long cycles, hipStream_t stream) { delay<<<1, 1, 0, stream>>>(cycles); }
