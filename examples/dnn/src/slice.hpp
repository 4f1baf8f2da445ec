// A thread's part of a row, and the two operations on it. hipRTC compiles this text too.
#ifndef EXAMPLES_DNN_SLICE_HPP
#define EXAMPLES_DNN_SLICE_HPP

#include "job.hpp"
#include "wave.hpp"

namespace dnn {

using gpu::Index;
using gpu::Pack;
using gpu::Raw;
using gpu::wave_size;

constexpr float lowest = -3.402823466e38F;

/// What the elements seen so far add to a row's normaliser. RMSNorm leaves `largest` alone.
struct alignas(8) Summary {
  float largest;
  float sum;
};

struct Softmax {
  static constexpr bool shifts = true;
  static constexpr bool weighted = false;

  static __device__ float padding() { return gpu::bit_cast<float>(0xFF800000U); }
  static __device__ float term(float x, float largest) { return __expf(x - largest); }
  static __device__ float scale(float sum, const Job&) { return 1 / sum; }
  static __device__ float unscaled(float x, float largest) { return term(x, largest); }
};

struct RmsNorm {
  static constexpr bool shifts = false;
  static constexpr bool weighted = true;

  static __device__ float padding() { return 0; }
  static __device__ float term(float x, float) { return x * x; }
  static __device__ float scale(float sum, const Job& job) {
    return rsqrtf(sum / job.columns + job.epsilon);
  }
  static __device__ float unscaled(float x, float) { return x; }
};

/// Combines a value over the `threads` that share a row: part of a wave, or the whole block.
template <class Combine>
__device__ float reduce_row(float value, int threads, float neutral, Combine combine) {
  // One array for each Combine, so a maximum and then a sum need no barrier between them.
  __shared__ float of_wave[1024 / wave_size];
  value = gpu::reduce_lanes(value, threads, combine);
  if (threads <= wave_size) return value;
  const int lane = threadIdx.x % wave_size;
  if (lane == 0) of_wave[threadIdx.x / wave_size] = value;
  __syncthreads();
  return gpu::reduce_lanes(lane < threads / wave_size ? of_wave[lane] : neutral, wave_size,
                           combine);
}

template <class Operation>
__device__ float sum_shifted_to(float largest, const Summary& summary) {
  return Operation::shifts ? summary.sum * __expf(summary.largest - largest) : summary.sum;
}

template <class Operation>
__device__ Summary merge(const Summary& a, const Summary& b) {
  const float largest = fmaxf(a.largest, b.largest);
  return {largest, sum_shifted_to<Operation>(largest, a) + sum_shifted_to<Operation>(largest, b)};
}

template <class Operation>
__device__ Summary merge_row(const Summary& mine, int threads) {
  const float largest =
      Operation::shifts ? reduce_row(mine.largest, threads, lowest, gpu::Largest{}) : lowest;
  return {largest, reduce_row(sum_shifted_to<Operation>(largest, mine), threads, 0, gpu::Sum{})};
}

/// `Packs` packs of a row, `threads` packs apart, in registers.
///
/// A softmax row of any length is read in packs. The elements before its first aligned pack and
/// after its last are its edge, of which the first `2 * Vector` threads take one each.
template <class Operation, class T, int Vector, int Packs>
class Slice {
 public:
  /// A row past the last is empty, so that its threads can still take part in a reduction.
  __device__ Slice(const Job& job, Index row, int first_pack, int thread, int threads)
      : start_(row * job.columns),
        first_(first_pack + thread),
        stride_(threads),
        zero_(job.columns < 0) {
    const int columns = row < job.rows ? job.columns : 0;
    head_ = ragged ? min(static_cast<int>(-start_ & (Vector - 1)), columns) : 0;
    count_ = (columns - head_) / Vector;
    const T* x = static_cast<const T*>(job.x) + start_;

    Pack<float, Vector> padding;
#pragma unroll
    for (int v = 0; v < Vector; ++v) padding.element[v] = Operation::padding();
    const auto absent = gpu::narrow<T, Vector>(padding);
#pragma unroll
    for (int i = 0; i < Packs; ++i) {
      packs_[i] = absent;
      if (holds(i)) packs_[i] = gpu::load<Vector>(x + column_of(i));
    }
    edge_column_ = thread < head_ ? thread : thread + count_ * Vector;
    if (!ragged || first_pack != 0 || edge_column_ >= columns) edge_column_ = -1;
    edge_ = edge_column_ < 0 ? Operation::padding() : static_cast<float>(x[edge_column_]);
  }

  __device__ Summary summary() {
    Summary mine{lowest, 0};
    if (Operation::shifts) for_each([&](float x) { mine.largest = fmaxf(mine.largest, x); });
    for_each([&](float x) { mine.sum += Operation::term(x, mine.largest); });
    return mine;
  }

  __device__ void write(const Job& job, const Summary& row) const {
    T* y = static_cast<T*>(job.y) + start_;
    const float scale = Operation::scale(row.sum, job);
#pragma unroll
    for (int i = 0; i < Packs; ++i) {
      if (!holds(i)) continue;
      auto values = gpu::widen<T, Vector>(packs_[i]);
      Pack<float, Vector> weights;
      if (Operation::weighted) {
        const T* weight = static_cast<const T*>(job.weight) + column_of(i);
        weights = gpu::widen<T, Vector>(gpu::load<Vector>(weight));
      }
#pragma unroll
      for (int v = 0; v < Vector; ++v) {
        values.element[v] = Operation::unscaled(values.element[v], row.largest) * scale;
        if (Operation::weighted) values.element[v] *= weights.element[v];
      }
      gpu::store(y + column_of(i), values);
    }
    if (edge_column_ >= 0) {
      y[edge_column_] = static_cast<T>(Operation::unscaled(edge_, row.largest) * scale);
    }
  }

 private:
  static constexpr bool ragged = Vector > 1 && !Operation::weighted;

  __device__ bool holds(int i) const { return first_ + i * stride_ < count_; }
  __device__ int column_of(int i) const { return head_ + (first_ + i * stride_) * Vector; }

  template <class Visit>
  __device__ void for_each(Visit visit) {
    if (ragged) visit(edge_);
#pragma unroll
    for (int i = 0; i < Packs; ++i) {
      const auto values = gpu::widen<T, Vector>(packs_[i]);
#pragma unroll
      for (int v = 0; v < Vector; ++v) visit(values.element[v]);
      // Adding a zero that the compiler cannot foresee makes it widen the halves again in the next
      // pass. It would otherwise keep the floats, in twice the registers.
      if constexpr (sizeof(T) == 2 && Vector > 1) {
#pragma unroll
        for (unsigned& word : packs_[i].element) word += zero_;
      }
    }
  }

  Index start_;
  int first_;
  int stride_;
  unsigned zero_;
  int head_;
  int count_;
  int edge_column_;
  float edge_;
  Raw<T, Vector> packs_[Packs];
};

/// Reads each element once: `threads` threads hold the whole row.
template <class Operation, class T, int Vector, int Packs>
__device__ void resident_row(const Job& job, int threads) {
  const Index row = Index{blockIdx.x} * (blockDim.x / threads) + threadIdx.x / threads;
  Slice<Operation, T, Vector, Packs> slice(job, row, 0, threadIdx.x % threads, threads);
  slice.write(job, merge_row<Operation>(slice.summary(), threads));
}

}  // namespace dnn

#endif
