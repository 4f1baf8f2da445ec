// C = alpha op(A) op(B) + beta C + bias, column-major, summed in f32. Some of the vendor's
// algorithms add up the splits of an f16 product in f16.
#pragma once

#include <cstdint>
#include <memory>

#include <hip/hip_runtime_api.h>

#include <kernsel/core/error.hpp>
#include <kernsel/core/problem.hpp>

#include "data_type.hpp"

namespace blas {

using gpu::DataType;

/// All that the choice of a kernel depends on. C is m x n, and each size is at most 2^30.
struct Gemm {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;
  bool trans_a = false;
  bool trans_b = false;
  DataType dtype = DataType::f32;

  static constexpr auto describe() {
    return kernsel::problem("gemm", kernsel::size("m", &Gemm::m), kernsel::size("n", &Gemm::n),
                            kernsel::size("k", &Gemm::k), kernsel::size("batch", &Gemm::batch),
                            kernsel::kind("trans_a", &Gemm::trans_a, "N", "T"),
                            kernsel::kind("trans_b", &Gemm::trans_b, "N", "T"),
                            kernsel::kind("dtype", &Gemm::dtype, "f32", "f16"));
  }
};

template <class Pointer>
struct Matrix {
  Pointer data = nullptr;
  std::int64_t ld = 0;      ///< Elements from one column to the next.
  std::int64_t stride = 0;  ///< Elements from one matrix of the batch to the next.
};

struct Operands {
  Matrix<const void*> a;
  Matrix<const void*> b;
  Matrix<void*> c;
  const void* bias = nullptr;  ///< One value for each row of C, or null.
  float alpha = 1;
  float beta = 0;
};

/// Operands with no gaps between their columns or matrices.
constexpr Operands dense(const Gemm& p, const void* a, const void* b, void* c,
                         const void* bias = nullptr) {
  return {{a, p.trans_a ? p.k : p.m, p.m * p.k},
          {b, p.trans_b ? p.n : p.k, p.k * p.n},
          {c, p.m, p.m * p.n},
          bias};
}

/// The library on one GPU. Threads may share it.
class Handle {
 public:
  /// For the calling thread's current GPU.
  static kernsel::Result<Handle> create();

  kernsel::Status gemm(const Gemm& problem, const Operands& operands, hipStream_t stream) const;

  /// The solution that `gemm` would run on dense operands, and why.
  [[nodiscard]] kernsel::Result<std::string> solution(const Gemm& problem) const;
  [[nodiscard]] std::string explain(const Gemm& problem) const;

 private:
  struct State;
  explicit Handle(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace blas
