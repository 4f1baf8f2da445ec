#pragma once

#include <cstdint>
#include <limits>

#include <kernsel/core/error.hpp>
#include <kernsel/core/seconds.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What `autotune` may spend, on all problems together: `10s`, or `timings(1000)`. It stops at
/// whichever limit comes first.
struct AutotuneBudget {
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  AutotuneBudget() = default;
  template <class Count, class Unit>
  AutotuneBudget(std::chrono::duration<Count, Unit> limit) : time(limit) {}

  /// For all of it: building, timing and learning. It is looked at between launches.
  Seconds time{std::numeric_limits<double>::infinity()};
  std::uint64_t timings = unlimited;  ///< Of one solution on one problem, stored ones included.
  std::uint64_t builds = unlimited;   ///< Solutions that are prepared, which may mean compiled.
};

[[nodiscard]] inline AutotuneBudget timings(std::uint64_t count) {
  AutotuneBudget budget;
  budget.timings = count;
  return budget;
}

KERNSEL_DETAIL_END_NAMESPACE
