#pragma once

#include <cstdint>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// SplitMix64. Unlike <random>'s distributions, it draws the same numbers on every platform.
class SplitMix {
 public:
  explicit SplitMix(std::uint64_t seed) : state_(seed) {}

  static std::uint64_t mixed(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t next() { return mixed(state_ += 0x9E3779B97F4A7C15U); }

 private:
  std::uint64_t state_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
