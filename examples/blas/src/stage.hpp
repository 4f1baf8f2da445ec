// Carries tiles of an operand from memory to LDS through registers, so that the next tile is on its
// way while the last is multiplied.
#pragma once

#include "block.hpp"

namespace blas::kernels {

template <class T, int Lines, int Depth, int Vector, int Threads>
class Stage {
 public:
  __device__ Stage(const Operand& operand, const Share& share, int first_line)
      : k_major_(operand.k_major),
        lines_left_(operand.lines - first_line),
        k_left_(share.k_end - share.k_begin) {
    const int thread = threadIdx.x;
    if (k_major_) {
      line_ = thread / packs_along_k;
      k_ = thread % packs_along_k * Vector;
    } else {
      // Runs of 64 bytes, on several values of k at once, spread the stores over the LDS banks.
      constexpr int most = 64 / sizeof(Raw<T, Vector>);
      constexpr int run = packs_along_lines < most ? packs_along_lines : most;
      constexpr int runs = packs_along_lines / run;
      static_assert(runs <= Threads / 32);
      line_ = (thread % run + thread / 32 % runs * run) * Vector;
      k_ = thread % 32 / run + thread / 32 / runs * (32 / run);
    }
    const Index line = first_line + line_;
    const Index k = share.k_begin + k_;
    next_ = matrix_of<T>(operand, share.batch) +
            (k_major_ ? line * operand.ld + k : k * operand.ld + line);
    pack_step_ = operand.ld * (k_major_ ? line_step : k_step);
    tile_step_ = k_major_ ? Depth : Depth * operand.ld;
    if (line_ >= Lines || k_ >= Depth) lines_left_ = 0;
  }

  /// Starts to load the next tile, with zeros past the operand's edges.
  __device__ void fetch() {
    const int room = k_major_ ? (k_ < k_left_ ? lines_left_ - line_ : 0)
                              : (line_ < lines_left_ ? k_left_ - k_ : 0);
    const int step = k_major_ ? line_step : k_step;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      packs_[i] = {};
      if (i * step < room) packs_[i] = gpu::load<Vector>(next_ + i * pack_step_);
    }
    next_ += tile_step_;
    k_left_ -= Depth;
  }

  /// Hands each pack to `along_k(line, k, pack)` or to `along_lines(line, k, pack)`.
  template <class AlongK, class AlongLines>
  __device__ void deliver(AlongK along_k, AlongLines along_lines) const {
    if (packs < Threads && (line_ >= Lines || k_ >= Depth)) return;
    if (k_major_) {
#pragma unroll
      for (int i = 0; i < count; ++i) along_k(line_ + i * line_step, k_, packs_[i]);
    } else {
#pragma unroll
      for (int i = 0; i < count; ++i) along_lines(line_, k_ + i * k_step, packs_[i]);
    }
  }

 private:
  static constexpr int packs = Lines * Depth / Vector;
  static constexpr int count = (packs + Threads - 1) / Threads;
  static constexpr int packs_along_k = Depth / Vector;
  static constexpr int packs_along_lines = Lines / Vector;
  static constexpr int line_step = Threads / packs_along_k;
  static constexpr int k_step = Threads / packs_along_lines;

  bool k_major_;
  int lines_left_;
  int k_left_;
  int line_;
  int k_;
  const T* next_;
  Index pack_step_;
  Index tile_step_;
  Raw<T, Vector> packs_[count];
};

/// Returns `launch(m, n, vector)`, with the tile's sizes as constants.
template <class Tiles, class Launch>
Status with_tile(Tile tile, Launch launch) {
  return with_constant(Tiles::heights, tile.m, [&](auto m) {
    return with_constant(Tiles::widths, tile.n, [&](auto n) {
      return with_constant(Tiles::vectors, tile.vector, [&](auto vector) {
        using M = decltype(m);
        using N = decltype(n);
        if constexpr (is_compiled<Tiles>({M::value, N::value, decltype(vector)::value})) {
          return launch(M{}, N{}, vector);
        } else {
          return gpu::not_compiled();
        }
      });
    });
  });
}

}  // namespace blas::kernels
