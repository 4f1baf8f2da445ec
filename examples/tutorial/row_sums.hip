#include <hip/hip_runtime.h>

#include <kernsel/runtime/hip_device.hpp>

#include "row_sums.hpp"

// Each block sums `blockDim.y` rows, with `Width` threads along each.
template <int Width>
__global__ void sum_rows(RowSums p, Args args) {
  __shared__ float partial[1024];
  float* mine = partial + threadIdx.y * Width + threadIdx.x;
  const long row = long{blockIdx.x} * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int column = threadIdx.x; row < p.rows && column < p.columns; column += Width) {
    sum += args.matrix[row * p.columns + column];
  }
  *mine = sum;
  for (unsigned half = Width / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) *mine += mine[half];
  }
  if (threadIdx.x == 0 && row < p.rows) args.sums[row] = *mine;
}

void launch_plainly(const RowSums& p, const Args& args, hipStream_t stream) {
  sum_rows<256><<<p.rows, 256, 0, stream>>>(p, args);
}

struct Knobs {
  int width;
  int height;
};

constexpr auto widths = kernsel::constants<256, 4, 16, 64, 1024>;

kernsel::Status launch(const RowSums& p, const Args& args, hipStream_t stream, const Knobs& knobs) {
  const int blocks = (p.rows + knobs.height - 1) / knobs.height;
  return kernsel::with_constant(widths, knobs.width, [&](auto width) {
    sum_rows<width><<<blocks, dim3(width, knobs.height), 0, stream>>>(p, args);
    return kernsel::hip_status(hipGetLastError(), "sum_rows");
  });
}

kernsel::Engine<RowSums, Args> row_sums_engine() {
  return kernsel::engine<RowSums, Args>("sum_rows")
      .knob("width", &Knobs::width, widths)
      .knob("height", &Knobs::height, {1, 4, 16, 64})
      .require("a block has at most 1024 threads",
               [](const Knobs& knobs) { return knobs.width * knobs.height <= 1024; })
      .launch(launch);
}
