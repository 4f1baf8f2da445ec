// A real space to tune: single-precision matrix products with up to 288 settings.
#pragma once

#include <hip/hip_runtime.h>

#include <kernsel/core/problem.hpp>
#include <kernsel/knobs/engine.hpp>
#include <kernsel/measure/scratch.hpp>

namespace products {

struct Product {
  int m = 0, n = 0, k = 0;

  static constexpr auto describe() {
    return kernsel::problem("product", kernsel::size("m", &Product::m),
                            kernsel::size("n", &Product::n), kernsel::size("k", &Product::k));
  }
};

struct Args {
  const float* a;
  const float* b;
  float* c;
};

using Engine = kernsel::Engine<Product, Args>;

inline Args make_args(const Product& p, kernsel::Scratch& scratch) {
  return {scratch.input<float>(p.m * p.k), scratch.input<float>(p.k * p.n),
          scratch.output<float>(p.m * p.n)};
}

/// Each thread computes `Rows` by `Columns` of c, from tiles of a and b in LDS.
template <int Rows, int Columns, int Depth>
__global__ void __launch_bounds__(512) tiled_kernel(Product p, Args args) {
  extern __shared__ float tiles[];
  const int width = blockDim.x * Columns;
  const int height = blockDim.y * Rows;
  float* const a = tiles;
  float* const b = tiles + height * Depth;
  const int top = blockIdx.y * height;
  const int left = blockIdx.x * width;
  float sums[Rows][Columns] = {};
  for (int start = 0; start < p.k; start += Depth) {
    for (int row = threadIdx.y; row < height; row += blockDim.y) {
      for (int d = threadIdx.x; d < Depth; d += blockDim.x) {
        const bool inside = top + row < p.m && start + d < p.k;
        a[row * Depth + d] = inside ? args.a[(top + row) * p.k + start + d] : 0;
      }
    }
    for (int d = threadIdx.y; d < Depth; d += blockDim.y) {
      for (int column = threadIdx.x; column < width; column += blockDim.x) {
        const bool inside = left + column < p.n && start + d < p.k;
        b[d * width + column] = inside ? args.b[(start + d) * p.n + left + column] : 0;
      }
    }
    __syncthreads();
#pragma unroll 4
    for (int d = 0; d < Depth; ++d) {
      for (int r = 0; r < Rows; ++r) {
        for (int c = 0; c < Columns; ++c) {
          sums[r][c] += a[(threadIdx.y + r * blockDim.y) * Depth + d] *
                        b[d * width + threadIdx.x + c * blockDim.x];
        }
      }
    }
    __syncthreads();
  }
  for (int r = 0; r < Rows; ++r) {
    for (int c = 0; c < Columns; ++c) {
      const int row = top + threadIdx.y + r * blockDim.y;
      const int column = left + threadIdx.x + c * blockDim.x;
      if (row < p.m && column < p.n) args.c[row * p.n + column] = sums[r][c];
    }
  }
}

inline unsigned lds_bytes(int rows, int columns, int depth, int x, int y) {
  return (y * rows + x * columns) * depth * sizeof(float);
}

template <int Rows, int Columns, int Depth>
void launch_tiled(const Product& p, const Args& args, hipStream_t stream, int x, int y) {
  const dim3 grid((p.n - 1) / (x * Columns) + 1, (p.m - 1) / (y * Rows) + 1);
  tiled_kernel<Rows, Columns, Depth>
      <<<grid, dim3(x, y), lds_bytes(Rows, Columns, Depth, x, y), stream>>>(p, args);
}

inline Engine tiled_engine() {
  return kernsel::engine<Product, Args>("tiled")
      .knob("rows", kernsel::constants<1, 2, 4, 8>)
      .knob("columns", kernsel::constants<1, 2, 4, 8>)
      .knob("depth", kernsel::constants<8, 16, 32>)
      .knob("x", {8, 16, 32})
      .knob("y", {8, 16})
      .needs([](const Product&, auto... knobs) {
        kernsel::Needs needs;
        needs.lds_bytes = lds_bytes(knobs...);
        return needs;
      })
      .launch([](const Product& p, const Args& args, hipStream_t stream, auto rows, auto columns,
                 auto depth, int x,
                 int y) { launch_tiled<rows, columns, depth>(p, args, stream, x, y); });
}

}  // namespace products
