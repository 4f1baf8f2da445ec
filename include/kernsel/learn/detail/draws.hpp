#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// SplitMix64. Unlike the standard distributions, it draws the same numbers everywhere.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31U;
  }

  std::size_t below(std::size_t bound) { return next() % bound; }

  /// From 0 up to, but not including, 1.
  float fraction() { return static_cast<float>(next() >> 40U) * 0x1p-24F; }

  template <class T>
  void shuffle(std::vector<T>& values) {
    for (std::size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[below(i)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
