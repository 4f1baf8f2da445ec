#pragma once

#include <kernsel/core/detail/small_vector.hpp>
#include <kernsel/core/origin.hpp>
#include <kernsel/core/solution.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Why a node offers a solution.
struct Evidence {
  double fitness = 0;    ///< Lower is better, within one node: a distance, or a negated score.
  float confidence = 0;  ///< From 0, nothing is known, to 1, this problem was tuned.
  Origin origin = Origin::fallback;
  bool extrapolated = false;  ///< The problem lies outside the sizes that were measured.
  /// From one of AMD's libraries, and not known to be that library's own pick and workspace.
  bool estimated = false;
};

/// An admitted solution.
struct Selection : Evidence {
  const Solution* solution = nullptr;
  std::uint64_t workspace = 0;  ///< Bytes that it needs for this problem.
};

/// Selections, best first, with no solution twice. Up to 16 take no allocation.
struct Ranking : detail::SmallVector<Selection, 16> {
  // Not defaulted, which would let `Ranking{}` clear the whole buffer.
  Ranking() {}

  bool exhausted = false;  ///< There are fewer than were asked for, so no more exist.
  Refusal first_refusal = Refusal::none;  ///< Of the best-placed solution that was not admitted.
};

KERNSEL_DETAIL_END_NAMESPACE
