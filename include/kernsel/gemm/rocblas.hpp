#pragma once

#include <optional>

#include <kernsel/gemm/problem.hpp>
#include <kernsel/tree/library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Whose files it was read from, also after it is packed.
template <class Problem>
[[nodiscard]] GemmVendor vendor_of(const Library<Problem>& library) {
  const std::string_view root = library.tree()->root_type();
  if (root == "rocblas") return GemmVendor::rocblas;
  return root == "hipblaslt" ? GemmVendor::hipblaslt : GemmVendor::none;
}

/// The number by which rocBLAS 7.2's `gemm_ex` and TunableOp know the solution with this index.
[[nodiscard]] constexpr std::int64_t rocblas_number(std::int64_t index) { return -11 - index; }

/// Empty for a number that names no solution of the library: 0 lets rocBLAS choose, -9 is its
/// matrix-vector kernel, and positive numbers are hipBLASLt's.
[[nodiscard]] constexpr std::optional<std::int64_t> rocblas_index(std::int64_t number) {
  return number <= -11 ? std::optional(-11 - number) : std::nullopt;
}

/// Whether rocBLAS, left to choose, runs a matrix-vector kernel and does not look at its library.
[[nodiscard]] inline bool rocblas_uses_gemv(const GemmProblem& problem, const Device& device) {
  if ((problem.m != 1 && problem.n != 1) || problem.k == 0 || !problem.c_is_d) return false;
  const GemmProblem gemm = problem.completed();
  const std::string_view name = device.architecture;
  const bool is_cdna = name == "gfx908" || name == "gfx90a";
  const bool is_rdna = name.size() == 7 &&
                       (detail::starts_with(name, "gfx10") || detail::starts_with(name, "gfx11"));
  if ((!is_cdna && !is_rdna && name != "gfx906") || gemm.ldc != gemm.ldd) return false;
  if (gemm.conjugate_b || (gemm.m == 1 && gemm.conjugate_a)) return false;

  const bool row = gemm.m == 1;
  const bool column = gemm.n == 1;
  const bool nn = !gemm.trans_a && !gemm.trans_b;
  const bool nt = !gemm.trans_a && gemm.trans_b;
  const bool tt = gemm.trans_a && gemm.trans_b;
  const std::int64_t row_stride = std::max(gemm.lda, gemm.ldc);
  const DataType type = gemm.a_type;
  if (type == DataType::f32) {
    const std::int64_t widest_b = nn || (tt && name == "gfx906") ? 1 : 8;
    return !nt && !(column && gemm.ldb > widest_b) && !(row && row_stride > 1);
  }
  if (type == DataType::f16 || type == DataType::bf16) {
    if (gemm.compute_type != DataType::f32 || !gemm.trans_b) return false;
    return !column ||
           (type == DataType::f16 ? !(tt && gemm.ldb > 8) : gemm.ldb <= 8 && !(nt && is_cdna));
  }
  if (type != DataType::f64 && type != DataType::c32 && type != DataType::c64) return false;
  return !(column && tt && gemm.ldb > 8) && !(row && nn && row_stride > 8) &&
         !(row && tt && type == DataType::f64);
}

KERNSEL_DETAIL_END_NAMESPACE
