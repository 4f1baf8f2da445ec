// Stands in for HIP's device language, so that a host compiler builds the kernels and the CPU runs
// them. It shows whether their logic is right for a width of wave, and nothing about a real GPU.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include <hip/hip_runtime_api.h>

#undef __shared__
#define __shared__ static  // Blocks run one after another.
#define __launch_bounds__(...)
#define __expf expf
#define hipLaunchKernelGGL(kernel, blocks, threads, lds_bytes, stream, ...) \
  emulator::run_grid(blocks, threads, [&] { kernel(__VA_ARGS__); })

#if EMULATED_WAVE == 64
#define __GFX9__
#define __gfx90a__
#endif

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

using std::min;

namespace emulator {

void run_grid(dim3 blocks, dim3 threads, const std::function<void()>& kernel);
void wait_for_wave();
void wait_for_block();

/// Gives `read(values, lane)` the value of every lane of the wave.
template <class T, class Read>
auto exchange(const T& mine, Read read) {
  static T values[EMULATED_WAVE];
  const unsigned lane = threadIdx.x % EMULATED_WAVE;
  values[lane] = mine;
  wait_for_wave();
  const auto result = read(values, lane);
  wait_for_wave();
  return result;
}

using Halves = _Float16 __attribute__((vector_size(8)));
using Floats = float __attribute__((vector_size(16)));

}  // namespace emulator

inline void __syncthreads() { emulator::wait_for_block(); }
inline float rsqrtf(float x) { return 1 / std::sqrt(x); }
inline unsigned atomicAdd(unsigned* sum, unsigned term) { return (*sum += term) - term; }
inline void atomicAdd(unsigned long long* sum, unsigned long long term) { *sum += term; }

inline float __shfl_xor(float value, unsigned mask) {
  return emulator::exchange(value,
                            [mask](const float* all, unsigned lane) { return all[lane ^ mask]; });
}

/// Element e of lane l is A[l % 16][4 (l / 16) + e], B[4 (l / 16) + e][l % 16] and
/// D[4 (l / 16) + e][l % 16].
inline emulator::Floats __builtin_amdgcn_mfma_f32_16x16x16f16(emulator::Halves a,
                                                              emulator::Halves b,
                                                              emulator::Floats sums, int, int,
                                                              int) {
  struct Inputs {
    float a[4];
    float b[4];
  } mine{};
  for (int e = 0; e < 4; ++e) {
    mine.a[e] = a[e];
    mine.b[e] = b[e];
  }
  return emulator::exchange(mine, [&](const Inputs* all, unsigned lane) {
    for (unsigned e = 0; e < 4; ++e) {
      for (unsigned k = 0; k < 16; ++k) {
        sums[e] +=
            all[k / 4 * 16 + lane / 16 * 4 + e].a[k % 4] * all[k / 4 * 16 + lane % 16].b[k % 4];
      }
    }
    return sums;
  });
}
