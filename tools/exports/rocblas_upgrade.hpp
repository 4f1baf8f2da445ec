#pragma once

#include <kernsel/gemm/rocblas.hpp>

#include "exports/counterpart.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// How a release of rocBLAS numbers the solutions of its library.
class RocblasNumbering {
 public:
  /// From TunableOp's ROCBLAS_VERSION. ROCm 6 has rocBLAS 4, and ROCm 7.2 has 5.2.
  static Result<RocblasNumbering> of(const std::optional<std::string>& version) {
    if (!version) return left_out("no ROCBLAS_VERSION says how rocBLAS numbers its solutions");
    const bool counts_up = starts_with(*version, "3.") || starts_with(*version, "4.");
    if (counts_up || starts_with(*version, "5.2.")) return RocblasNumbering(counts_up);
    return left_out("it is not known how rocBLAS {} numbers its solutions", shown(*version));
  }

  [[nodiscard]] std::int64_t number(std::int64_t index) const {
    return counts_up_ ? index + 1 : rocblas_number(index);
  }

  [[nodiscard]] std::optional<std::int64_t> index(std::int64_t number) const {
    if (!counts_up_) return rocblas_index(number);
    return number > 0 ? std::optional(number - 1) : std::nullopt;
  }

  [[nodiscard]] bool has_gemv_number() const { return !counts_up_; }

 private:
  explicit RocblasNumbering(bool counts_up) : counts_up_(counts_up) {}

  bool counts_up_;
};

/// Carries TunableOp's rocBLAS winners from one build to another.
struct RocblasUpgrade {
  Selector<GemmProblem> from;
  Selector<GemmProblem> to;
  std::optional<std::string> from_version = {};
  std::optional<std::string> to_version = {};

  Result<std::int64_t> carry(GemmProblem gemm, std::int64_t number) const {
    constexpr std::int64_t gemv_number = -9;
    KERNSEL_ASSIGN(const auto old_numbers, RocblasNumbering::of(from_version));
    KERNSEL_ASSIGN(const auto new_numbers, RocblasNumbering::of(to_version));
    gemm.c_is_d = gemm.atomics = true;  // As PyTorch calls it.
    if (number == gemv_number && old_numbers.has_gemv_number() && new_numbers.has_gemv_number())
      return number;
    const std::optional<std::int64_t> index = old_numbers.index(number);
    if (!index) return left_out("{} is not the number of a solution in rocBLAS's library", number);
    const auto old = from.solution_by_index(gemm, *index);
    if (!old && old.error().code() != ErrorCode::not_found) return fail(old.error());
    if (!old) return left_out("the old rocBLAS has no solution {} for it", number);
    KERNSEL_TRY(
        admitted_solution<GemmProblem>(from, **old, {gemm}, "it does not fit the old library"));
    KERNSEL_ASSIGN(const Solution* same, counterpart(to, **old, {gemm}));
    return new_numbers.number(same->index);
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
