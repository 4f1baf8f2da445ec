#pragma once

#include <optional>
#include <vector>

#include <kernsel/results/measurement.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What a store holds on one problem.
struct StoredProblem {
  std::vector<Measurement> entries;  ///< By name.
  std::optional<Measurement> winner = {};
  /// The tuner chose that winner, and no faster time has come since, as one does when a run is
  /// killed before its final.
  bool is_decided = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
