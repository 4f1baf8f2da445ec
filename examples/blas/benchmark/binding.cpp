// The shipped library as C functions, for compare.py.
#include <blas/gemm.hpp>

#include "exit_status.hpp"

namespace blas {
namespace {

Gemm problem_of(int m, int n, int k, int batch, bool trans_a, bool trans_b, bool half) {
  return {m, n, k, batch, trans_a, trans_b, half ? DataType::f16 : DataType::f32};
}

const kernsel::Result<Handle>& handle() {
  static const auto shared = Handle::create();
  return shared;
}

kernsel::Status tell_solution(const Gemm& problem, void (*tell)(const char* name)) {
  KERNSEL_TRY(handle());
  KERNSEL_ASSIGN(const std::string name, handle()->solution(problem));
  tell(name.c_str());
  return {};
}

kernsel::Status run(const Gemm& problem, const Operands& operands, hipStream_t stream) {
  KERNSEL_TRY(handle());
  return handle()->gemm(problem, operands, stream);
}

}  // namespace
}  // namespace blas

extern "C" int blas_solution(int m, int n, int k, int batch, bool trans_a, bool trans_b, bool half,
                             void (*tell)(const char* name)) {
  return gpu::exit_status(
      blas::tell_solution(blas::problem_of(m, n, k, batch, trans_a, trans_b, half), tell));
}

extern "C" int blas_gemm(int m, int n, int k, int batch, bool trans_a, bool trans_b, bool half,
                         const void* a, const void* b, void* c, hipStream_t stream) {
  const blas::Gemm problem = blas::problem_of(m, n, k, batch, trans_a, trans_b, half);
  return gpu::exit_status(blas::run(problem, blas::dense(problem, a, b, c), stream));
}
