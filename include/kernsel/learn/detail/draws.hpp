#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <kernsel/core/detail/split_mix.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

class Draws : public SplitMix {
 public:
  using SplitMix::SplitMix;

  std::size_t below(std::size_t bound) { return next() % bound; }

  /// From 0 up to, but not including, 1.
  float fraction() { return static_cast<float>(next() >> 40U) * 0x1p-24F; }

  template <class T>
  void shuffle(std::vector<T>& values) {
    for (std::size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[below(i)]);
  }
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
