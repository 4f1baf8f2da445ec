// The f16 kernel for GPUs with a matrix unit: tiles in LDS, and fragments of C in each wave.
#include "fragment.hpp"

namespace blas::kernels {
namespace {

template <int TileM, int TileN, int Vector, int Threads>
__global__ void __launch_bounds__(Threads) matrix_tiled_kernel(Job job) {
  constexpr int depth = TileN == 128 || Vector == 1 ? 32 : 64;
  constexpr int waves_across = TileN >= 64 ? 2 : 1;
  constexpr int waves_down = Threads / wave_size / waves_across;
  constexpr int wave_m = TileM / waves_down;
  constexpr int wave_n = TileN / waves_across;
  constexpr int down = wave_m / fragment_lines;
  constexpr int across = wave_n / fragment_lines;
  __shared__ union {
    struct {
      HalfPanel<TileM, depth> a[2];
      HalfPanel<TileN, depth> b[2];
    } panels;
    alignas(16) float columns[waves_across * fragment_lines][TileM + 16];
  } lds;

  const Share share = share_of_block<TileM, TileN>(job);
  Stage<Half, TileM, depth, Vector, Threads> stage_a(job.a, share, share.row);
  Stage<Half, TileN, depth, Vector, Threads> stage_b(job.b, share, share.column);
  const int lane = threadIdx.x % wave_size;
  const int first_row = threadIdx.x / wave_size % waves_down * wave_m;
  const int wave_column = threadIdx.x / wave_size / waves_down;
  FragmentSums sums[across][down] = {};

  stage_a.fetch();
  stage_b.fetch();
  for (int first = share.k_begin, side = 0; first < share.k_end; first += depth, side ^= 1) {
    lds.panels.a[side].fill(stage_a);
    lds.panels.b[side].fill(stage_b);
    stage_a.fetch();
    stage_b.fetch();
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; k += fragment_depth) {
      multiply_panels(sums, lds.panels.a[side], first_row, lds.panels.b[side], wave_column * wave_n,
                      k);
    }
  }

  // The sums leave through LDS, so that a wave writes whole stretches of a column.
#pragma unroll 1
  for (int round = 0; round < across; ++round) {
    __syncthreads();
#pragma unroll
    for (int j = 0; j < across; ++j) {
      if (j != round) continue;
#pragma unroll
      for (int i = 0; i < down * fragment_parts; ++i) {
        const int column = wave_column * fragment_lines + line_of(lane, i % fragment_parts);
        const int row = first_row + i / fragment_parts * fragment_lines + quarter_of(lane) * 4;
        pack_at<4>(&lds.columns[column][row]) =
            sums[j][i / fragment_parts].part[i % fragment_parts];
      }
    }
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x * 4; i < waves_across * fragment_lines * TileM; i += Threads * 4) {
      const int held = i / TileM;
      const int column =
          held / fragment_lines * wave_n + round * fragment_lines + held % fragment_lines;
      finish<Half>(job, share, i % TileM, column, pack_at<4>(&lds.columns[held][i % TileM]));
    }
  }
}

}  // namespace

Status matrix_tiled(const Job& job, Tile tile, hipStream_t stream) {
  return with_tile<MatrixTiles>(tile, [&](auto m, auto n, auto vector) {
    constexpr int threads = matrix_tile_threads(decltype(m)::value);
    return gpu::launch(matrix_tiled_kernel<decltype(m)::value, decltype(n)::value,
                                           decltype(vector)::value, threads>,
                       block_count(job, tile.m, tile.n), threads, stream, job);
  });
}

}  // namespace blas::kernels
