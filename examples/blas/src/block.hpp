// What every GEMM kernel does at its start and its end: find its share, and write its sums.
#pragma once

#include "instantiate.hpp"
#include "kernels.hpp"

namespace blas::kernels {

using gpu::Half;
using gpu::Index;
using gpu::Pack;
using gpu::Raw;
using gpu::wave_size;
using kernsel::Status;
using kernsel::with_constant;

struct Share {
  int row;
  int column;
  int k_begin;
  int k_end;
  int split;
  int batch;
};

inline std::int64_t block_count(const Job& job, int tile_m, int tile_n) {
  return gpu::divide_up(job.a.lines, tile_m) * gpu::divide_up(job.b.lines, tile_n) * job.splits *
         job.batch;
}

/// Blocks run along the shorter side of C first, so that the larger operand is read only once.
template <int TileM, int TileN>
__device__ Share share_of_block(const Job& job) {
  const unsigned down = (job.a.lines + TileM - 1) / TileM;
  const unsigned across = (job.b.lines + TileN - 1) / TileN;
  const unsigned tile = blockIdx.x % (down * across);
  const unsigned layer = blockIdx.x / (down * across);
  const bool tall = job.a.lines >= job.b.lines;
  Share share;
  share.row = (tall ? tile / across : tile % down) * TileM;
  share.column = (tall ? tile % across : tile / down) * TileN;
  share.split = layer % job.splits;
  share.batch = layer / job.splits;
  share.k_begin = share.split * job.k_per_split;
  share.k_end = min(job.k, share.k_begin + job.k_per_split);
  return share;
}

template <class T>
__device__ const T* matrix_of(const Operand& operand, int batch) {
  return static_cast<const T*>(operand.data) + batch * operand.stride;
}

template <class T, int Count>
__device__ void write_c(const Job& job, int batch, int row, int column, Pack<float, Count> sums) {
  T* c = static_cast<T*>(job.c) + batch * job.stride_c + column * job.ldc + row;
  Pack<float, Count> bias{};
  Pack<float, Count> old{};
  if (job.bias != nullptr) {
    bias = gpu::widen<T, Count>(gpu::load<Count>(static_cast<const T*>(job.bias) + row));
  }
  // As in BLAS, C may hold anything, NaN included, when beta is zero.
  if (job.beta != 0) old = gpu::widen<T, Count>(gpu::load<Count>(c));
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    sums.element[i] = job.alpha * sums.element[i] + job.beta * old.element[i] + bias.element[i];
  }
  gpu::store(c, sums);
}

template <class T>
__device__ void write_c_clipped(const Job& job, int batch, int row, int column,
                                const Pack<float, 4>& sums) {
  if (job.packed_c) return write_c<T, 4>(job, batch, row, column, sums);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (row + i < job.a.lines) write_c<T, 1>(job, batch, row + i, column, {{sums.element[i]}});
  }
}

__device__ inline Pack<float, 4>& partial_at(const Job& job, int split, int batch, int row,
                                             int column) {
  const Index line = (Index{split} * job.batch + batch) * job.b.lines + column;
  return *reinterpret_cast<Pack<float, 4>*>(job.partial + line * job.partial_ld + row);
}

/// Writes the sums of four rows, given by their place in the block's tile.
template <class T>
__device__ void finish(const Job& job, const Share& share, int row, int column,
                       const Pack<float, 4>& sums) {
  row += share.row;
  column += share.column;
  if (row >= job.a.lines || column >= job.b.lines) return;
  if (job.splits > 1) {
    partial_at(job, share.split, share.batch, row, column) = sums;
  } else {
    write_c_clipped<T>(job, share.batch, row, column, sums);
  }
}

template <int Count>
__device__ Pack<float, Count>& pack_at(float* place) {
  return *reinterpret_cast<Pack<float, Count>*>(place);
}

__device__ inline void add(Pack<float, 4>& sums, const Pack<float, 4>& terms) {
#pragma unroll
  for (int i = 0; i < 4; ++i) sums.element[i] += terms.element[i];
}

}  // namespace blas::kernels
