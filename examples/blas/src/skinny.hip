// Kernels for few columns, as in decoding. Reading A is the whole cost, so a block takes only a few
// rows, in long stretches, and its threads share out k.
#include "fragment.hpp"

namespace blas::kernels {
namespace {

constexpr int dot_threads = 256;

/// For A and B with k along their lines. Lines past the edge repeat the last, and are not written.
template <class T, int Rows, int Columns>
__global__ void __launch_bounds__(dot_threads) skinny_dot_kernel(Job job) {
  constexpr int vector = skinny_bytes / sizeof(T);
  constexpr int steps = Rows * Columns <= 8 ? 2 : 1;
  __shared__ float wave_sums[dot_threads / wave_size][Columns * Rows];

  const Share share = share_of_block<Rows, Columns>(job);
  const T* a = matrix_of<T>(job.a, share.batch);
  const T* b = matrix_of<T>(job.b, share.batch);
  const int stride = blockDim.x * vector;
  float sums[Columns][Rows] = {};
  for (int first = threadIdx.x * vector; first < job.k; first += steps * stride) {
    Raw<T, vector> from_a[steps][Rows] = {};
    Raw<T, vector> from_b[steps][Columns] = {};
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int k = first + step * stride;
      if (k >= job.k) continue;
#pragma unroll
      for (int i = 0; i < Rows; ++i) {
        from_a[step][i] = gpu::load<vector>(a + min(share.row + i, job.a.lines - 1) * job.a.ld + k);
      }
#pragma unroll
      for (int j = 0; j < Columns; ++j) {
        from_b[step][j] = gpu::load<vector>(b + min(j, job.b.lines - 1) * job.b.ld + k);
      }
    }
#pragma unroll
    for (int step = 0; step < steps; ++step) {
#pragma unroll
      for (int i = 0; i < Rows * Columns; ++i) {
        const auto x = gpu::widen<T, vector>(from_a[step][i % Rows]);
        const auto y = gpu::widen<T, vector>(from_b[step][i / Rows]);
#pragma unroll
        for (int v = 0; v < vector; ++v) sums[i / Rows][i % Rows] += x.element[v] * y.element[v];
      }
    }
  }

#pragma unroll
  for (int i = 0; i < Rows * Columns; ++i) {
    const float sum = gpu::reduce_lanes(sums[i / Rows][i % Rows], wave_size, gpu::Sum{});
    if (threadIdx.x % wave_size == 0) wave_sums[threadIdx.x / wave_size][i] = sum;
  }
  __syncthreads();
  const int row = share.row + threadIdx.x % Rows;
  const int column = threadIdx.x / Rows;
  if (row >= job.a.lines || column >= job.b.lines) return;
  float sum = 0;
  for (unsigned wave = 0; wave < blockDim.x / wave_size; ++wave) {
    sum += wave_sums[wave][threadIdx.x];
  }
  write_c<T, 1>(job, share.batch, row, column, {{sum}});
}

/// For A with m along its lines: 16 threads lie along m, and 16 along k.
template <class T, int Columns>
__global__ void __launch_bounds__(skinny_axpy_threads) skinny_axpy_kernel(Job job) {
  constexpr int vector = skinny_bytes / sizeof(T);
  constexpr int rows = 16 * vector;
  constexpr int steps = Columns <= 2 ? 8 : 4;
  __shared__ Pack<float, 4> thread_sums[16][rows / 4];

  const Share share = share_of_block<rows, Columns>(job);
  const int row = threadIdx.x % 16 * vector;
  const int layer = threadIdx.x / 16;
  const T* a = matrix_of<T>(job.a, share.batch) + min(share.row + row, job.a.lines - vector);
  const T* b = matrix_of<T>(job.b, share.batch);
  const Index b_along_k = job.b.k_major ? 1 : job.b.ld;
  const Index b_along_n = job.b.k_major ? job.b.ld : 1;
  float sums[Columns][vector] = {};
  for (int first = share.k_begin + layer; first < share.k_end; first += 16 * steps) {
    Raw<T, vector> from_a[steps] = {};
    Raw<T, 1> from_b[steps][Columns] = {};
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int k = first + step * 16;
      if (k >= share.k_end) continue;
      from_a[step] = gpu::load<vector>(a + k * job.a.ld);
#pragma unroll
      for (int j = 0; j < Columns; ++j) {
        from_b[step][j] = gpu::load<1>(b + k * b_along_k + min(j, job.b.lines - 1) * b_along_n);
      }
    }
#pragma unroll
    for (int i = 0; i < steps * Columns; ++i) {
      const auto x = gpu::widen<T, vector>(from_a[i / Columns]);
      const float y = gpu::widen<T, 1>(from_b[i / Columns][i % Columns]).element[0];
#pragma unroll
      for (int v = 0; v < vector; ++v) sums[i % Columns][v] += x.element[v] * y;
    }
  }

#pragma unroll 1
  for (int column = 0; column < job.b.lines; ++column) {
#pragma unroll
    for (int i = 0; i < Columns * vector; ++i) {
      const int v = i % vector;
      if (i / vector == column)
        thread_sums[layer][row / 4 + v / 4].element[v % 4] = sums[i / vector][v];
    }
    __syncthreads();
    if (threadIdx.x < rows / 4) {
      Pack<float, 4> total{};
      for (int other = 0; other < 16; ++other) add(total, thread_sums[other][threadIdx.x]);
      finish<T>(job, share, threadIdx.x * 4, column, total);
    }
    __syncthreads();
  }
}

/// As `skinny_dot_kernel`, on the matrix unit. The operands pass through LDS, because loading
/// fragments straight from memory reads it in pieces too short for full bandwidth.
template <int Rows, int Columns, int Threads>
__global__ void __launch_bounds__(Threads) skinny_matrix_kernel(Job job) {
  constexpr int down = Rows / fragment_lines;
  constexpr int across = Columns / fragment_lines;
  constexpr int waves = Threads / wave_size;
  constexpr int depth = Rows + Columns <= 48 && Threads == 256 ? 512 : 256;
  __shared__ union {
    struct {
      HalfPanel<Rows, depth> a;
      HalfPanel<Columns, depth> b;
    } panels;
    Pack<float, 4> wave_sums[waves][fragment_lines][Rows / 4];
  } lds;

  // Always so here, and saying it lets the compiler drop the other layout.
  job.a.k_major = job.b.k_major = true;
  const Share share = share_of_block<Rows, Columns>(job);
  Stage<Half, Rows, depth, 8, Threads> stage_a(job.a, share, share.row);
  Stage<Half, Columns, depth, 8, Threads> stage_b(job.b, share, 0);
  const int lane = threadIdx.x % wave_size;
  const int wave = threadIdx.x / wave_size;
  FragmentSums sums[across][down] = {};

  stage_a.fetch();
  stage_b.fetch();
  for (int first = share.k_begin; first < share.k_end; first += depth) {
    lds.panels.a.fill(stage_a);
    lds.panels.b.fill(stage_b);
    stage_a.fetch();
    stage_b.fetch();
    __syncthreads();
    for (int k = wave * fragment_depth; k < depth; k += waves * fragment_depth) {
      multiply_panels(sums, lds.panels.a, 0, lds.panels.b, 0, k);
    }
    __syncthreads();
  }

#pragma unroll 1
  for (int round = 0; round * fragment_lines < job.b.lines; ++round) {
#pragma unroll
    for (int i = 0; i < down * across; ++i) {
      if (i / down != round) continue;
#pragma unroll
      for (int p = 0; p < fragment_parts; ++p) {
        lds.wave_sums[wave][line_of(lane, p)][i % down * 4 + quarter_of(lane)] =
            sums[i / down][i % down].part[p];
      }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < fragment_lines * Rows / 4; i += Threads) {
      const int column = i / (Rows / 4);
      const int pack = i % (Rows / 4);
      Pack<float, 4> total{};
      for (int other = 0; other < waves; ++other) add(total, lds.wave_sums[other][column][pack]);
      finish<Half>(job, share, pack * 4, round * fragment_lines + column, total);
    }
    __syncthreads();
  }
}

/// Returns `launch(columns)`, with the least of `widths` that holds all the columns of C.
template <class Widths, class Launch>
Status with_columns(Widths widths, const Job& job, Launch launch) {
  int columns = Widths::values[0];
  while (columns < job.b.lines) columns *= 2;
  return with_constant(widths, columns, launch);
}

constexpr auto narrow_widths = kernsel::constants<1, 2, 4, skinny_columns>;
constexpr auto matrix_widths = kernsel::constants<16, skinny_matrix_columns>;

}  // namespace

Status skinny_dot(const Job& job, SkinnyKnobs knobs, hipStream_t stream) {
  return gpu::with_type(job.dtype, [&](auto element) {
    return with_constant(skinny_dot_rows, knobs.rows, [&](auto rows) {
      return with_columns(narrow_widths, job, [&](auto columns) {
        return gpu::launch(
            skinny_dot_kernel<decltype(element), decltype(rows)::value, decltype(columns)::value>,
            block_count(job, knobs.rows, skinny_columns), knobs.threads, stream, job);
      });
    });
  });
}

Status skinny_axpy(const Job& job, hipStream_t stream) {
  const int rows = skinny_axpy_rows(gpu::bytes_of(job.dtype));
  return gpu::with_type(job.dtype, [&](auto element) {
    return with_columns(narrow_widths, job, [&](auto columns) {
      return gpu::launch(skinny_axpy_kernel<decltype(element), decltype(columns)::value>,
                         block_count(job, rows, skinny_columns), skinny_axpy_threads, stream, job);
    });
  });
}

Status skinny_matrix(const Job& job, SkinnyKnobs knobs, hipStream_t stream) {
  return with_constant(skinny_matrix_rows, knobs.rows, [&](auto rows) {
    return with_constant(skinny_matrix_threads, knobs.threads, [&](auto threads) {
      return with_columns(matrix_widths, job, [&](auto columns) {
        return gpu::launch(skinny_matrix_kernel<decltype(rows)::value, decltype(columns)::value,
                                                decltype(threads)::value>,
                           block_count(job, knobs.rows, skinny_matrix_columns), knobs.threads,
                           stream, job);
      });
    });
  });
}

}  // namespace blas::kernels
