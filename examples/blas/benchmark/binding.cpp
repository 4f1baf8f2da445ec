// The shipped library as one C function, for compare.py.
#include <cstdio>

#include <blas/gemm.hpp>

extern "C" int blas_gemm(int m, int n, int k, int batch, bool trans_a, bool trans_b, bool half,
                         const void* a, const void* b, void* c, hipStream_t stream) {
  static const auto handle = blas::Handle::create();
  const blas::Gemm problem{m, n, k, batch, trans_a, trans_b,
                           half ? blas::DataType::f16 : blas::DataType::f32};
  const kernsel::Status status = handle ? handle->gemm(problem, blas::dense(problem, a, b, c), stream)
                                        : kernsel::fail(handle.error());
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
