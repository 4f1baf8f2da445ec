// The vendor's BLAS as one more engine.
#include "engines.hpp"

#if defined(BLAS_HAS_CUBLASLT)
#include <kernsel/vendor/cublaslt.hpp>
#elif defined(BLAS_HAS_HIPBLASLT)
#include <kernsel/vendor/hipblaslt.hpp>
#endif
#include <kernsel/vendor/adapt.hpp>
#include <kernsel/vendor/gemm_args.hpp>

namespace blas {
namespace {

kernsel::GemmProblem vendor_problem(const Gemm& p) {
  kernsel::GemmProblem gemm;
  gemm.m = p.m;
  gemm.n = p.n;
  gemm.k = p.k;
  gemm.batch = p.batch;
  gemm.trans_a = p.trans_a;
  gemm.trans_b = p.trans_b;
  gemm.a_type = gpu::in_kernsel(p.dtype);
  gemm.beta = kernsel::Scalar::zero;
  gemm.c_is_d = true;
  return gemm;
}

kernsel::GemmArgs vendor_args(const Gemm& /*problem*/, const Operands& o) {
  kernsel::GemmArgs args{o.a.data, o.b.data, nullptr, o.c.data, o.alpha, o.beta, o.bias};
  args.lda = o.a.ld;
  args.ldb = o.b.ld;
  args.ldd = o.c.ld;
  args.stride_a = o.a.stride;
  args.stride_b = o.b.stride;
  args.stride_d = o.c.stride;
  return args;
}

std::optional<kernsel::GemmEngine> found_vendor() {
#if defined(BLAS_HAS_CUBLASLT)
  return kernsel::cublaslt_engine();
#elif defined(BLAS_HAS_HIPBLASLT)
  return kernsel::hipblaslt_engine();
#else
  return std::nullopt;
#endif
}

}  // namespace

std::optional<GemmEngine> vendor_engine() {
  const std::optional<kernsel::GemmEngine> vendor = found_vendor();
  if (!vendor) return std::nullopt;
  return kernsel::adapt<Gemm, Operands>(*vendor, vendor_problem, vendor_args);
}

std::vector<GemmEngine> engines() {
  std::vector<GemmEngine> all = own_engines();
  if (const auto vendor = vendor_engine()) all.insert(all.begin(), *vendor);
  return all;
}

}  // namespace blas
