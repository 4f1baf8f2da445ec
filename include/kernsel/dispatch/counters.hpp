#pragma once

#include <array>
#include <cstdint>

#include <kernsel/core/origin.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How many launches a dispatcher has made, by the origin of the solution.
struct Counters {
  std::array<std::uint64_t, detail::origin_names.size()> by_origin{};

  [[nodiscard]] std::uint64_t operator[](Origin origin) const {
    return by_origin[static_cast<std::size_t>(origin)];
  }

  [[nodiscard]] std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const std::uint64_t count : by_origin) sum += count;
    return sum;
  }
};

KERNSEL_DETAIL_END_NAMESPACE
