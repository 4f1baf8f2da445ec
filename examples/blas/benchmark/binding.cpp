// The shipped library as one C function, for compare.py.
#include <blas/gemm.hpp>

#include "exit_status.hpp"

extern "C" int blas_gemm(int m, int n, int k, int batch, bool trans_a, bool trans_b, bool half,
                         const void* a, const void* b, void* c, hipStream_t stream) {
  static const auto handle = blas::Handle::create();
  const blas::Gemm problem{
      m, n, k, batch, trans_a, trans_b, half ? blas::DataType::f16 : blas::DataType::f32};
  if (!handle) return gpu::exit_status(kernsel::fail(handle.error()));
  return gpu::exit_status(handle->gemm(problem, blas::dense(problem, a, b, c), stream));
}
