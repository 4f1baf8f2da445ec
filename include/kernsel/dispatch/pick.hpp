#pragma once

#include <cstdint>
#include <string>

#include <kernsel/core/origin.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A solution that is admitted, and who put it forward.
struct Pick {
  std::string solution;
  std::string policy;
  Origin origin = Origin::fallback;
  std::uint64_t workspace = 0;  ///< Bytes.
  double score = 0;
  float confidence = 0;       ///< From 0, nothing is known, to 1, this problem was tuned.
  bool extrapolated = false;  ///< The problem lies outside the sizes that were measured.
};

KERNSEL_DETAIL_END_NAMESPACE
