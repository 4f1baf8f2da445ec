// One wave multiplies 16 lines of A by 16 lines of B, 32 halves deep, on the matrix unit.
//
// A lane holds eight neighbouring values of k from each of its lines, so that it loads 16 bytes at
// once. The instructions number k otherwise, which no dot product can tell.
#pragma once

#include "stage.hpp"

namespace blas::kernels {

inline constexpr int fragment_lines = 16;
inline constexpr int fragment_depth = 32;
inline constexpr int fragment_parts = 64 / wave_size;

struct Fragment {
  Raw<Half, 8> part[fragment_parts];
};

/// Part p holds rows `4 * quarter_of(lane)` and the next three, of column `line_of(lane, p)`.
struct FragmentSums {
  Pack<float, 4> part[fragment_parts];
};

/// Which quarter of the depth a lane loads.
__device__ inline int quarter_of(int lane) { return wave_size == 64 ? lane / 16 : lane % 4; }

__device__ inline int line_of(int lane, int part) {
  return wave_size == 64 ? lane % 16 : lane / 8 * 4 + part * 2 + lane / 4 % 2;
}

__device__ inline void multiply_add([[maybe_unused]] FragmentSums& sums,
                                    [[maybe_unused]] const Fragment& a,
                                    [[maybe_unused]] const Fragment& b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#pragma unroll
  for (int word = 0; word < 4; word += 2) {
#pragma unroll
    for (int p = 0; p < 2; ++p) {
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+f"(sums.part[0].element[2 * p]), "+f"(sums.part[0].element[2 * p + 1]),
            "+f"(sums.part[1].element[2 * p]), "+f"(sums.part[1].element[2 * p + 1])
          : "r"(b.part[0].element[word]), "r"(b.part[1].element[word]),
            "r"(b.part[0].element[word + 1]), "r"(b.part[1].element[word + 1]),
            "r"(a.part[p].element[word]), "r"(a.part[p].element[word + 1]));
    }
  }
#elif defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  using Halves = Half __attribute__((vector_size(8)));
  using Floats = float __attribute__((vector_size(16)));
  const auto from_a = gpu::bit_cast<Pack<Halves, 2>>(a);
  const auto from_b = gpu::bit_cast<Pack<Halves, 2>>(b);
  auto total = gpu::bit_cast<Floats>(sums);
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    total =
        __builtin_amdgcn_mfma_f32_16x16x16f16(from_a.element[i], from_b.element[i], total, 0, 0, 0);
  }
  sums = gpu::bit_cast<FragmentSums>(total);
#elif defined(__CUDA_ARCH__)
  __trap();  // The engines admit no matrix kernel on other GPUs.
#else
  __builtin_trap();
#endif
}

/// A tile of an operand in LDS, with k along each line.
template <int Lines, int Depth>
struct HalfPanel {
  /// Shuffles each line's 16-byte chunks, so that neighbouring lanes meet different banks.
  __device__ Half* at(int line, int k) {
    constexpr int chunks = Depth / 8;
    const int shuffle = ((line >> 3) ^ (line << 2)) & (chunks - 1);
    return &values[line][((k >> 3) ^ shuffle) * 8 + (k & 7)];
  }

  template <int Vector, int Threads>
  __device__ void fill(const Stage<Half, Lines, Depth, Vector, Threads>& stage) {
    stage.deliver(
        [&](int line, int k, const Raw<Half, Vector>& raw) {
          *reinterpret_cast<Raw<Half, Vector>*>(at(line, k)) = raw;
        },
        [&](int line, int k, const Raw<Half, Vector>& raw) {
          const auto pack = gpu::bit_cast<Pack<Half, Vector>>(raw);
#pragma unroll
          for (int i = 0; i < Vector; ++i) *at(line | i, k) = pack.element[i];
        });
  }

  __device__ Fragment read(int first_line, int k, int lane) {
    Fragment fragment;
#pragma unroll
    for (int p = 0; p < fragment_parts; ++p) {
      fragment.part[p] = gpu::load<8>(at(first_line + line_of(lane, p), k + quarter_of(lane) * 8));
    }
    return fragment;
  }

  alignas(16) Half values[Lines][Depth];
};

/// Adds one fragment's depth, from `k`, to a wave's sums, whose corner is at `row` and `column`.
template <int Across, int Down, class PanelA, class PanelB>
__device__ void multiply_panels(FragmentSums (&sums)[Across][Down], PanelA& panel_a, int row,
                                PanelB& panel_b, int column, int k) {
  const int lane = threadIdx.x % wave_size;
  Fragment a[Down];
#pragma unroll
  for (int i = 0; i < Down; ++i) a[i] = panel_a.read(row + i * fragment_lines, k, lane);
#pragma unroll
  for (int j = 0; j < Across; ++j) {
    const Fragment b = panel_b.read(column + j * fragment_lines, k, lane);
#pragma unroll
    for (int i = 0; i < Down; ++i) multiply_add(sums[j][i], a[i], b);
  }
}

}  // namespace blas::kernels
