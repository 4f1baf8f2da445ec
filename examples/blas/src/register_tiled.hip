// The general kernel: 16 x 16 threads, each with a small tile of C in registers.
#include "stage.hpp"

namespace blas::kernels {
namespace {

/// A tile of an operand in LDS, as floats, and a thread's lines of it.
template <int Lines, int Depth>
struct Panel {
  static constexpr int per_thread = Lines / 16;
  static constexpr int run = per_thread < 4 ? per_thread : 4;

  static __device__ int line_of(int thread, int i) {
    return i / run * 16 * run + thread * run + i % run;
  }

  template <class T, int Vector>
  __device__ void fill(const Stage<T, Lines, Depth, Vector, register_tile_threads>& stage) {
    stage.deliver(
        [&](int line, int k, const Raw<T, Vector>& raw) {
          const auto wide = gpu::widen<T, Vector>(raw);
#pragma unroll
          for (int i = 0; i < Vector; ++i) values[k + i][line] = wide.element[i];
        },
        [&](int line, int k, const Raw<T, Vector>& raw) {
          pack_at<Vector>(&values[k][line]) = gpu::widen<T, Vector>(raw);
        });
  }

  __device__ void read(int thread, int k, float (&mine)[per_thread]) {
#pragma unroll
    for (int i = 0; i < per_thread; i += run) {
      const auto pack = pack_at<run>(&values[k][line_of(thread, i)]);
#pragma unroll
      for (int j = 0; j < run; ++j) mine[i + j] = pack.element[j];
    }
  }

  alignas(16) float values[Depth][Lines + 4];
};

template <int TileM, int TileN>
constexpr int depth_of = TileM + TileN <= 160 ? 32 : 16;

#if defined(__GFX9__) && !defined(__gfx950__)
constexpr unsigned lds_of_a_cu = 64 << 10;
#else
constexpr unsigned lds_of_a_cu = 96 << 10;  // Or more.
#endif

/// Registers are kept for a second block on each CU only where its panels fit too.
template <int TileM, int TileN, int Depth = depth_of<TileM, TileN>>
constexpr int resident_blocks =
    4 * (sizeof(Panel<TileM, Depth>) + sizeof(Panel<TileN, Depth>)) <= lds_of_a_cu ? 2 : 1;

template <class T, int TileM, int TileN, int Vector>
__global__ void __launch_bounds__(register_tile_threads, (resident_blocks<TileM, TileN>))
    register_tiled_kernel(Job job) {
  constexpr int depth = depth_of<TileM, TileN>;
  using PanelA = Panel<TileM, depth>;
  using PanelB = Panel<TileN, depth>;
  __shared__ PanelA panel_a[2];
  __shared__ PanelB panel_b[2];

  const Share share = share_of_block<TileM, TileN>(job);
  Stage<T, TileM, depth, Vector, register_tile_threads> stage_a(job.a, share, share.row);
  Stage<T, TileN, depth, Vector, register_tile_threads> stage_b(job.b, share, share.column);
  const int down = threadIdx.x % 16;
  const int across = threadIdx.x / 16;
  float sums[PanelB::per_thread][PanelA::per_thread] = {};

  stage_a.fetch();
  stage_b.fetch();
  for (int first = share.k_begin, side = 0; first < share.k_end; first += depth, side ^= 1) {
    panel_a[side].fill(stage_a);
    panel_b[side].fill(stage_b);
    __syncthreads();
    stage_a.fetch();
    stage_b.fetch();
#pragma unroll 8
    for (int k = 0; k < depth; ++k) {
      float a[PanelA::per_thread];
      float b[PanelB::per_thread];
      panel_a[side].read(down, k, a);
      panel_b[side].read(across, k, b);
#pragma unroll
      for (int j = 0; j < PanelB::per_thread; ++j) {
#pragma unroll
        for (int i = 0; i < PanelA::per_thread; ++i) sums[j][i] += a[i] * b[j];
      }
    }
  }

  // Sixteen columns at a time leave through LDS, which keeps one copy of the epilogue's code.
  auto& columns = panel_a[0].values;
#pragma unroll 1
  for (int round = 0; round < PanelB::per_thread; ++round) {
    __syncthreads();
#pragma unroll
    for (int j = 0; j < PanelB::per_thread; ++j) {
      if (j != round) continue;
#pragma unroll
      for (int i = 0; i < PanelA::per_thread; ++i) {
        columns[across][PanelA::line_of(down, i)] = sums[j][i];
      }
    }
    __syncthreads();
#pragma unroll 1
    for (int row = down * 4; row < TileM; row += 64) {
      finish<T>(job, share, row, PanelB::line_of(across, round), pack_at<4>(&columns[across][row]));
    }
  }
}

constexpr int add_threads = 128;

/// Adds in a fixed order, so a split GEMM gives the same bits every time.
template <class T>
__global__ void __launch_bounds__(add_threads) add_splits_kernel(Job job) {
  const Index first = (Index{blockIdx.x} * add_threads + threadIdx.x) * 4;
  const Index line = first / job.partial_ld;
  const int row = first - line * job.partial_ld;
  const int batch = line / job.b.lines;
  const int column = line - Index{batch} * job.b.lines;
  if (batch >= job.batch) return;
  Pack<float, 4> sums{};
#pragma unroll 8
  for (int split = 0; split < job.splits; ++split) {
    add(sums, partial_at(job, split, batch, row, column));
  }
  write_c_clipped<T>(job, batch, row, column, sums);
}

}  // namespace

Status register_tiled(const Job& job, Tile tile, hipStream_t stream) {
  return gpu::with_type(job.dtype, [&](auto element) {
    return with_tile<RegisterTiles>(tile, [&](auto m, auto n, auto vector) {
      return gpu::launch(register_tiled_kernel<decltype(element), decltype(m)::value,
                                               decltype(n)::value, decltype(vector)::value>,
                         block_count(job, tile.m, tile.n), register_tile_threads, stream, job);
    });
  });
}

Status add_splits(const Job& job, hipStream_t stream) {
  const std::int64_t packs = job.partial_ld / 4 * job.b.lines * job.batch;
  return gpu::with_type(job.dtype, [&](auto element) {
    return gpu::launch(add_splits_kernel<decltype(element)>, gpu::divide_up(packs, add_threads),
                       add_threads, stream, job);
  });
}

}  // namespace blas::kernels
