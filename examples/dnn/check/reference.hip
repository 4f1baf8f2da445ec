#include <algorithm>

#include "instantiate.hpp"
#include "reference.hpp"

namespace dnn {
namespace {

constexpr int threads = 128;

template <class Combine>
__device__ double over_block(double mine, Combine combine) {
  __shared__ double all[threads];
  __syncthreads();
  all[threadIdx.x] = mine;
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) all[threadIdx.x] = combine(all[threadIdx.x], all[threadIdx.x + half]);
  }
  __syncthreads();
  return all[0];
}

template <class T>
__global__ void reference_kernel(Job job, bool rms_norm) {
  for (gpu::Index row = blockIdx.x; row < job.rows; row += gridDim.x) {
    const auto x = [&](int i) -> double {
      return static_cast<float>(static_cast<const T*>(job.x)[row * job.columns + i]);
    };
    double largest = x(0);
    for (int i = threadIdx.x; i < job.columns; i += threads) largest = fmax(largest, x(i));
    largest = over_block(largest, [](double a, double b) { return fmax(a, b); });
    double sum = 0;
    for (int i = threadIdx.x; i < job.columns; i += threads) {
      sum += rms_norm ? x(i) * x(i) : exp(x(i) - largest);
    }
    sum = over_block(sum, [](double a, double b) { return a + b; });
    for (int i = threadIdx.x; i < job.columns; i += threads) {
      const double y = rms_norm ? x(i) / sqrt(sum / job.columns + job.epsilon) *
                                      static_cast<float>(static_cast<const T*>(job.weight)[i])
                                : exp(x(i) - largest) / sum;
      static_cast<T*>(job.y)[row * job.columns + i] = static_cast<T>(static_cast<float>(y));
    }
  }
}

}  // namespace

kernsel::Status reference(const Job& job, bool rms_norm, gpu::DataType dtype, hipStream_t stream) {
  return gpu::with_type(dtype, [&](auto element) {
    return gpu::launch(reference_kernel<decltype(element)>, std::min(job.rows, 65536LL), threads,
                       stream, job, rms_norm);
  });
}

}  // namespace dnn
