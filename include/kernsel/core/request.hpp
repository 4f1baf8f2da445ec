#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>

#include <kernsel/core/notes.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How a hybrid stream-K solution hands out its work.
enum class Scheduling : std::uint8_t {
  standard,   ///< Static, unless a CU budget is set.
  dynamic,    ///< From a work queue.
  automatic,  ///< Decided at launch, so the solution must be able to run either way.
  static_only,
};

/// The caller's limits. The defaults forbid nothing.
struct Limits {
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();
  static constexpr std::uint32_t full_alignment = 256;

  std::uint64_t workspace = unlimited;       ///< Bytes of scratch memory on offer.
  std::uint32_t alignment = full_alignment;  ///< Bytes that divide every pointer: alignment_of.
  std::uint32_t lds_bytes = 0;               ///< A ceiling below the device's own; 0 for none.
  Notes required = Notes::none;              ///< A solution must have all of these.
  Notes excluded = Notes::none;              ///< A solution must have none of these.
  std::uint16_t cu_budget = 0;               ///< CUs that the launch may use; 0 for all.
  Scheduling scheduling = Scheduling::standard;
  bool deterministic_only = false;
};

template <class Problem>
struct Request {
  Problem problem;
  Limits limits = {};
};

template <class Problem>
Request(Problem, Limits) -> Request<Problem>;

/// The largest power of two, up to Limits::full_alignment, that divides every pointer.
[[nodiscard]] inline std::uint32_t alignment_of(std::initializer_list<const void*> pointers) {
  std::uintptr_t bits = Limits::full_alignment;
  for (const void* pointer : pointers) bits |= reinterpret_cast<std::uintptr_t>(pointer);
  return static_cast<std::uint32_t>(bits & (~bits + 1));
}

KERNSEL_DETAIL_END_NAMESPACE
