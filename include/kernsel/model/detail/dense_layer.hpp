#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include <kernsel/core/span.hpp>
#include <kernsel/model/simd.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The inputs of a layer that are not zero. After a ReLU that is about half of them.
struct SparseInput {
  const float* values;
  const std::uint32_t* positions;
  std::size_t count;
};

/// y = bias + W x
class DenseLayer {
 public:
  /// Outputs are computed in multiples of this many.
  static constexpr std::size_t granule = 16;

  DenseLayer() = default;

  /// `weight` holds one row of inputs for each output.
  DenseLayer(Span<float> weight, Span<float> bias)
      : inputs_(weight.size() / bias.size()),
        outputs_(bias.size()),
        lines_((inputs_ + 1) * padded_outputs() / granule) {
    // Stored panel by panel, each with its bias and then one row for each input, so that a panel's
    // sums stay in registers while its weights stream past.
    for (std::size_t output = 0; output < outputs_; ++output) {
      const std::size_t first = output / panel * panel;
      const std::size_t width = std::min(panel, padded_outputs() - first);
      for (std::size_t row = 0; row <= inputs_; ++row) {
        const std::size_t at = first * (inputs_ + 1) + row * width + output - first;
        lines_[at / granule].values[at % granule] =
            row == 0 ? bias[output] : weight[output * inputs_ + row - 1];
      }
    }
  }

  [[nodiscard]] std::size_t inputs() const { return inputs_; }
  [[nodiscard]] std::size_t outputs() const { return outputs_; }
  [[nodiscard]] std::size_t padded_outputs() const {
    return (outputs_ + granule - 1) / granule * granule;
  }

  /// `y` has room for `padded_outputs()`.
  void apply(Simd simd, const SparseInput& x, float* y) const {
    if (simd == Simd::avx512) return apply_avx512(x, y);
    if (simd == Simd::avx2) return apply_avx2(x, y);
    apply_portable(x, y);
  }

 private:
  static constexpr std::size_t panel = 64;

  struct alignas(64) Line {
    float values[granule];
  };

  using Vector4 __attribute__((vector_size(16), may_alias)) = float;
  using Vector8 __attribute__((vector_size(32), may_alias)) = float;
  using Vector16 __attribute__((vector_size(64), may_alias)) = float;

  template <std::size_t Lanes>
  static constexpr auto vector_of() {
    if constexpr (Lanes == 4) {
      return static_cast<const Vector4*>(nullptr);
    } else if constexpr (Lanes == 8) {
      return static_cast<const Vector8*>(nullptr);
    } else {
      return static_cast<const Vector16*>(nullptr);
    }
  }

  template <std::size_t Lanes, std::size_t... I>
  [[gnu::always_inline]] static void sum_panel(const float* weights, const SparseInput& x, float* y,
                                               std::index_sequence<I...> /*vectors*/) {
#if defined(__clang__)
#pragma clang fp contract(off)
#endif
    const auto* bias = reinterpret_cast<decltype(vector_of<Lanes>())>(weights);
    std::decay_t<decltype(*bias)> sums[] = {bias[I]...};
    for (std::size_t i = 0; i < x.count; ++i) {
      const auto* row = bias + (x.positions[i] + std::size_t{1}) * sizeof...(I);
      const float value = x.values[i];
      ((sums[I] += row[I] * value), ...);
    }
    std::memcpy(y, sums, sizeof sums);
  }

  template <std::size_t Lanes>
  [[gnu::always_inline]] void apply_with(const SparseInput& x, float* y) const {
    for (std::size_t first = 0; first < padded_outputs(); first += panel) {
      const float* weights = lines_[first * (inputs_ + 1) / granule].values;
      const std::size_t width = padded_outputs() - first;
      if (width >= 64) {
        sum_panel<Lanes>(weights, x, y + first, std::make_index_sequence<64 / Lanes>());
      } else if (width == 48) {
        sum_panel<Lanes>(weights, x, y + first, std::make_index_sequence<48 / Lanes>());
      } else if (width == 32) {
        sum_panel<Lanes>(weights, x, y + first, std::make_index_sequence<32 / Lanes>());
      } else {
        sum_panel<Lanes>(weights, x, y + first, std::make_index_sequence<16 / Lanes>());
      }
    }
  }

  KERNSEL_DETAIL_UNFUSED void apply_portable(const SparseInput& x, float* y) const {
    apply_with<4>(x, y);
  }
  KERNSEL_DETAIL_UNFUSED KERNSEL_DETAIL_TARGET("avx2") void apply_avx2(const SparseInput& x,
                                                                       float* y) const {
    apply_with<8>(x, y);
  }
  KERNSEL_DETAIL_UNFUSED KERNSEL_DETAIL_TARGET("avx512f") void apply_avx512(const SparseInput& x,
                                                                            float* y) const {
    apply_with<16>(x, y);
  }

  std::size_t inputs_ = 0;
  std::size_t outputs_ = 0;
  std::vector<Line> lines_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
