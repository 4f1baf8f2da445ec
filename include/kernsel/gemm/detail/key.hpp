#pragma once

#include <kernsel/core/detail/key.hpp>
#include <kernsel/gemm/problem.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

constexpr Slot gemm_slot(std::string_view name) {
  Slot slot;
  std::size_t position = 0;
  for_each_field<GemmProblem>([&](const auto& field) {
    if (field.name == name) slot = key_layout<GemmProblem>.slots[position];
    ++position;
  });
  return slot;
}

/// Reads the fields of a GemmProblem straight from its key. Sizes are unsigned, so a negative one
/// is too large for every limit.
class GemmKey {
 public:
  explicit GemmKey(const std::uint64_t* words) : words_(words) {}

#define KERNSEL_DETAIL_GEMM_FIELD(Type, name)    \
  [[nodiscard]] Type name() const {              \
    constexpr Slot slot = gemm_slot(#name);      \
    return static_cast<Type>(slot.read(words_)); \
  }
  KERNSEL_DETAIL_GEMM_FIELD(std::uint64_t, m)
  KERNSEL_DETAIL_GEMM_FIELD(std::uint64_t, n)
  KERNSEL_DETAIL_GEMM_FIELD(std::uint64_t, k)
  KERNSEL_DETAIL_GEMM_FIELD(std::uint64_t, batch)
  KERNSEL_DETAIL_GEMM_FIELD(std::uint64_t, lda)
  KERNSEL_DETAIL_GEMM_FIELD(std::uint64_t, ldb)
  KERNSEL_DETAIL_GEMM_FIELD(std::uint64_t, ldc)
  KERNSEL_DETAIL_GEMM_FIELD(std::uint64_t, ldd)
  KERNSEL_DETAIL_GEMM_FIELD(std::uint64_t, split_k)
  KERNSEL_DETAIL_GEMM_FIELD(DataType, a_type)
  KERNSEL_DETAIL_GEMM_FIELD(DataType, b_type)
  KERNSEL_DETAIL_GEMM_FIELD(DataType, c_type)
  KERNSEL_DETAIL_GEMM_FIELD(DataType, d_type)
  KERNSEL_DETAIL_GEMM_FIELD(DataType, compute_type)
  KERNSEL_DETAIL_GEMM_FIELD(DataType, bias_type)
  KERNSEL_DETAIL_GEMM_FIELD(BiasSource, bias_source)
  KERNSEL_DETAIL_GEMM_FIELD(Scalar, beta)
  KERNSEL_DETAIL_GEMM_FIELD(Scalar, alpha)
  KERNSEL_DETAIL_GEMM_FIELD(bool, c_is_d)
  KERNSEL_DETAIL_GEMM_FIELD(bool, conjugate_a)
  KERNSEL_DETAIL_GEMM_FIELD(bool, conjugate_b)
  KERNSEL_DETAIL_GEMM_FIELD(bool, gradient)
  KERNSEL_DETAIL_GEMM_FIELD(bool, grouped)
  KERNSEL_DETAIL_GEMM_FIELD(bool, strided_batched)
  KERNSEL_DETAIL_GEMM_FIELD(bool, xf32)
#undef KERNSEL_DETAIL_GEMM_FIELD

 private:
  const std::uint64_t* words_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
