#pragma once

#include <optional>

#include <kernsel/core/ban.hpp>
#include <kernsel/core/seconds.hpp>
#include <kernsel/learn/quality.hpp>
#include <kernsel/tree/library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How the library's picks did on problems that it had not learned from, where they were timed.
struct Audit {
  std::size_t problems = 0;  ///< 0 if there were too few to leave any out.
  std::size_t untimed = 0;   ///< Picks that the budget left no room for. They count as failures.
  Quality picks;             ///< Against the best that a short search of each problem found.
  double single_best = 0;    ///< The geometric mean of one fixed solution, likewise.
  double baseline = 0;       ///< That of the baseline, if there is one.
  std::size_t behind_baseline = 0;  ///< Picks that were over 10% slower than the baseline.
};

struct AutotuneReport {
  Library<AnyProblem> library;
  std::size_t problems = 0;   ///< Those that have a timing.
  std::size_t solutions = 0;  ///< Those that the planner chose from.
  std::uint64_t timings = 0;  ///< Made in this run.
  std::uint64_t stored = 0;   ///< Taken from the store.
  std::uint64_t builds = 0;
  Seconds elapsed{0};
  Audit audit = {};
  /// The expected geometric mean of best time over chosen time on new problems. It is below the
  /// audit's, since the short searches miss some better solutions. Empty without an audit.
  std::optional<double> estimate = {};
  bool is_exhaustive = false;  ///< Every solution was timed on every problem.
  std::vector<Ban> bans = {};
  std::vector<std::string> warnings = {};

  /// A few lines for people, which end with a verdict.
  [[nodiscard]] KERNSEL_DETAIL_INLINE std::string text() const;
};

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/plan/detail/report_body.hpp>
#endif
