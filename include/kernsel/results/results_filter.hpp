#pragma once

#include <optional>
#include <string>

#include <kernsel/core/schema.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Some of a scope's entries. What is left unset matches all.
struct ResultsFilter {
  std::string solution = {};  ///< A solution's name, or an engine's for all of its solutions.
  std::optional<AnyProblem> problem = {};
  bool only_failed = false;
};

/// What was rescued from a damaged store.
struct Salvaged {
  std::uint64_t problems = 0;
  std::uint64_t measurements = 0;
  std::uint64_t damaged_problems =
      0;  ///< Those known to have lost entries. Others may be gone whole.
};

KERNSEL_DETAIL_END_NAMESPACE
