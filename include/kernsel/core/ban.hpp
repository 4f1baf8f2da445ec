#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <kernsel/core/schema.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A solution that failed its check, crashed or hung. It runs only on problems where it has passed
/// in the same run or a later one.
struct Ban {
  std::string solution;
  std::uint32_t engine_version = 0;     ///< The ban ends with this version. 0 is every version.
  std::string cause;                    ///< `gave a wrong output`
  std::string example = {};             ///< One problem, and what went wrong there.
  std::vector<AnyProblem> failed = {};  ///< Sorted. A library does not keep these.
  std::vector<AnyProblem> passed = {};  ///< Sorted.

  [[nodiscard]] bool allows(const AnyProblem& problem) const {
    return std::binary_search(passed.begin(), passed.end(), problem);
  }
};

KERNSEL_DETAIL_END_NAMESPACE
