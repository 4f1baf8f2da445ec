#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <kernsel/model/simd.hpp>

// The arithmetic of training. It picks the processor's widest vectors when it runs, since programs
// are built for the narrowest. Each lane works on a column of its own and nothing is fused, so
// every width gives the same bits.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

template <std::size_t Lanes>
struct Vectors;
#define KERNSEL_DETAIL_VECTORS(lanes)                                                           \
  template <>                                                                                   \
  struct Vectors<lanes> {                                                                       \
    using Floats __attribute__((vector_size(4 * (lanes)), aligned(4), may_alias)) = float;      \
    using Bits __attribute__((vector_size(4 * (lanes)), aligned(4), may_alias)) = std::int32_t; \
  }
KERNSEL_DETAIL_VECTORS(4);
KERNSEL_DETAIL_VECTORS(8);
KERNSEL_DETAIL_VECTORS(16);
#undef KERNSEL_DETAIL_VECTORS

#if defined(__clang__)
#define KERNSEL_DETAIL_NO_CONTRACTION _Pragma("clang fp contract(off)")
#else
#define KERNSEL_DETAIL_NO_CONTRACTION
#endif

/// Columns come in multiples of this, and rows in multiples of 4.
inline constexpr std::size_t column_granule = 16;

inline constexpr std::size_t rounded_up(std::size_t count, std::size_t granule) {
  return (count + granule - 1) / granule * granule;
}

/// `c = a b`, plus `bias` in each row if it is not null. The steps of `a` allow its transpose.
struct Product {
  const float* a;
  std::size_t row_step;
  std::size_t inner_step;
  const float* b;
  const float* bias;
  float* c;
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;

  /// Four rows by `Width` vectors, in registers.
  template <std::size_t Lanes, std::size_t Width, std::size_t... I>
  [[gnu::always_inline]] void tile(std::size_t row, std::size_t column,
                                   std::index_sequence<I...> /*cells*/) const {
    KERNSEL_DETAIL_NO_CONTRACTION
    using Floats = typename Vectors<Lanes>::Floats;
    Floats sums[sizeof...(I)] = {};
    if (bias != nullptr)
      ((sums[I] = reinterpret_cast<const Floats*>(bias + column)[I % Width]), ...);
    const float* left = a + row * row_step;
    const float* right = b + column;
    const std::size_t down = row_step;
    for (std::size_t k = inner, across = inner_step, next = columns; k != 0;
         --k, left += across, right += next) {
      ((sums[I] += reinterpret_cast<const Floats*>(right)[I % Width] * left[I / Width * down]),
       ...);
    }
    ((reinterpret_cast<Floats*>(c + (row + I / Width) * columns + column)[I % Width] = sums[I]),
     ...);
  }

  template <std::size_t Lanes, std::size_t Width>
  [[gnu::always_inline]] void tiles(std::size_t row, std::size_t& column) const {
    for (; column + Width * Lanes <= columns; column += Width * Lanes) {
      tile<Lanes, Width>(row, column, std::make_index_sequence<4 * Width>());
    }
  }

  template <std::size_t Lanes>
  [[gnu::always_inline]] void run() const {
    for (std::size_t row = 0; row < rows; row += 4) {
      std::size_t column = 0;
      if constexpr (Lanes == 16) {
        tiles<Lanes, 3>(row, column);
        tiles<Lanes, 1>(row, column);
      } else {
        tiles<Lanes, 2>(row, column);
      }
    }
  }
};

/// A ReLU whose corner is rounded from `-softness` to `softness`. It leaves its slopes too.
struct Activation {
  float* values;
  float* slopes;
  std::size_t count;
  float softness;

  template <std::size_t Lanes>
  [[gnu::always_inline]] void run() const {
    KERNSEL_DETAIL_NO_CONTRACTION
    using Floats = typename Vectors<Lanes>::Floats;
    const Floats zero = {};
    const Floats one = zero + 1.0F;
    const float soft = softness;
    const float steepness = soft > 0 ? 0.5F / soft : 1e30F;
    for (std::size_t i = 0, end = count; i < end; i += Lanes) {
      const Floats x = *reinterpret_cast<Floats*>(values + i);
      Floats slope = (x + soft) * steepness;
      slope = slope > zero ? slope : zero;
      slope = slope < one ? slope : one;
      const Floats beyond = x - soft;
      *reinterpret_cast<Floats*>(slopes + i) = slope;
      *reinterpret_cast<Floats*>(values + i) =
          slope * slope * soft + (beyond > zero ? beyond : zero);
    }
  }
};

/// `values` times `factors`, or plus `terms`, whichever is not null.
struct Combination {
  float* values;
  const float* factors;
  const float* terms;
  std::size_t count;

  template <std::size_t Lanes>
  [[gnu::always_inline]] void run() const {
    using Floats = typename Vectors<Lanes>::Floats;
    for (std::size_t i = 0, end = count; i < end; i += Lanes) {
      Floats& value = *reinterpret_cast<Floats*>(values + i);
      if (factors != nullptr) value *= *reinterpret_cast<const Floats*>(factors + i);
      if (terms != nullptr) value += *reinterpret_cast<const Floats*>(terms + i);
    }
  }
};

/// One step of Adam, with weight decay.
struct AdamStep {
  float* weights;
  const float* gradients;
  float* means;
  float* squares;
  std::size_t count;
  float rate;
  float kept;  ///< The share of each weight that decay leaves.

  template <std::size_t Lanes>
  [[gnu::always_inline]] void run() const {
    KERNSEL_DETAIL_NO_CONTRACTION
    using Floats = typename Vectors<Lanes>::Floats;
    using Bits = typename Vectors<Lanes>::Bits;
    const AdamStep step = *this;
    for (std::size_t i = 0; i < step.count; i += Lanes) {
      const Floats gradient = *reinterpret_cast<const Floats*>(step.gradients + i);
      // The tiny terms keep a dead unit's averages from decaying into slow subnormal numbers.
      const Floats mean =
          *reinterpret_cast<Floats*>(step.means + i) * 0.9F + gradient * 0.1F + 1e-20F;
      const Floats square = *reinterpret_cast<Floats*>(step.squares + i) * 0.99F +
                            gradient * gradient * 0.01F + 1e-14F;
      // Halving the exponent gives 1 / sqrt within 4%, which is all that a step size needs.
      const Bits halved = 0x5F375A86 - (reinterpret_cast<Bits>(square) >> 1);
      Floats& weight = *reinterpret_cast<Floats*>(step.weights + i);
      weight = weight * step.kept - mean * reinterpret_cast<Floats>(halved) * step.rate;
      *reinterpret_cast<Floats*>(step.means + i) = mean;
      *reinterpret_cast<Floats*>(step.squares + i) = square;
    }
  }
};

template <class Operation>
KERNSEL_DETAIL_UNFUSED void run_portable(const Operation& operation) {
  operation.template run<4>();
}
template <class Operation>
KERNSEL_DETAIL_UNFUSED KERNSEL_DETAIL_TARGET("avx2") void run_avx2(const Operation& operation) {
  operation.template run<8>();
}
template <class Operation>
KERNSEL_DETAIL_UNFUSED KERNSEL_DETAIL_TARGET("avx512f") void run_avx512(
    const Operation& operation) {
  operation.template run<16>();
}

template <class Operation>
void compute(const Operation& operation) {
  static const Simd simd = widest_simd();
  if (simd == Simd::avx512) return run_avx512(operation);
  if (simd == Simd::avx2) return run_avx2(operation);
  run_portable(operation);
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
