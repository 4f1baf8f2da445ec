#include <algorithm>

#include "instantiate.hpp"
#include "reference.hpp"

namespace blas {
namespace {

using gpu::Index;

template <class T>
__device__ double element_of(const kernels::Operand& operand, Index batch, Index line, Index k) {
  const Index place = operand.k_major ? line * operand.ld + k : k * operand.ld + line;
  return static_cast<float>(static_cast<const T*>(operand.data)[batch * operand.stride + place]);
}

template <class T>
__global__ void reference_kernel(kernels::Job job, Index count) {
  for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const Index row = i % job.a.lines;
    const Index column = i / job.a.lines % job.b.lines;
    const Index batch = i / job.a.lines / job.b.lines;
    double sum = 0;
    for (Index k = 0; k < job.k; ++k) {
      sum += element_of<T>(job.a, batch, row, k) * element_of<T>(job.b, batch, column, k);
    }
    T& c = static_cast<T*>(job.c)[batch * job.stride_c + column * job.ldc + row];
    sum *= job.alpha;
    if (job.beta != 0) sum += job.beta * static_cast<float>(c);
    if (job.bias != nullptr) sum += static_cast<float>(static_cast<const T*>(job.bias)[row]);
    c = static_cast<T>(static_cast<float>(sum));
  }
}

}  // namespace

kernsel::Status reference(const kernels::Job& job, hipStream_t stream) {
  const Index count = Index{job.a.lines} * job.b.lines * job.batch;
  return gpu::with_type(job.dtype, [&](auto element) {
    return gpu::launch(reference_kernel<decltype(element)>, std::min(count / 64 + 1, Index{65536}),
                       64, stream, job, count);
  });
}

}  // namespace blas
