#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/core/ban.hpp>
#include <kernsel/core/seconds.hpp>
#include <kernsel/knobs/setting.hpp>
#include <kernsel/results/measurement.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What became of one solution on one problem.
struct CandidateResult {
  Measurement measurement;
  Setting setting;
  int rank = -1;                ///< From 0 among those that are timed, and otherwise -1.
  bool tied = false;            ///< It cannot be told from the winner, and is not the winner.
  bool excluded = false;        ///< It is inadmissible only by the caller's filters or limits.
  bool stored = false;          ///< It comes from the store, and has no `samples`.
  std::vector<double> samples;  ///< Microseconds for one launch, in the order taken.
  bool device_only = true;      ///< False if the host's delays are in the samples.
  bool primed = false;
  std::string not_primed;  ///< Why priming failed or was skipped.
};

struct ProblemReport {
  AnyProblem problem;
  /// By rank; then those dropped, failed and inadmissible. A solution that is absent is untried.
  std::vector<CandidateResult> candidates;
  std::optional<Error> error;  ///< Why there is no winner.
  std::vector<std::string> warnings;
  std::uint64_t evaluations = 0;  ///< Candidates that were run, not read from the store.
  bool cut_short = false;         ///< By cancellation or a budget of time.

  /// Null if there is none.
  [[nodiscard]] const CandidateResult* winner() const {
    return !candidates.empty() && candidates.front().rank == 0 ? candidates.data() : nullptr;
  }

  [[nodiscard]] const CandidateResult* find(std::string_view solution) const {
    for (const CandidateResult& candidate : candidates) {
      if (candidate.measurement.solution == solution) return &candidate;
    }
    return nullptr;
  }
};

struct TuneReport {
  /// In the order given. Those not begun before cancellation or the end of the budget are absent.
  std::vector<ProblemReport> problems;
  std::vector<std::string> warnings;  ///< About the sweeps, the store, its failures and the bans.
  bool cut_short = false;
  std::vector<Ban> bans = {};  ///< All that the store holds for these engines.

  /// The error of the first problem that has no winner.
  [[nodiscard]] Status status() const {
    for (const ProblemReport& problem : problems) {
      if (problem.error) return fail(*problem.error);
    }
    return {};
  }
};

struct TuneProgress {
  std::size_t problems_done = 0;
  std::size_t problem_count = 0;
  std::uint64_t evaluations = 0;
  Seconds elapsed{0};
  std::optional<Seconds> left;  ///< Empty until there is something to judge by.

  /// `12 of 40 problems, 1830 evaluations, 0:41 gone, about 1:35 left`
  [[nodiscard]] std::string line() const {
    const auto clock = [](Seconds time) {
      const auto whole = static_cast<std::uint64_t>(time.count());
      return fmt::format("{}:{:02}", whole / 60, whole % 60);
    };
    return fmt::format("{} of {} problems, {} evaluations, {} gone{}", problems_done, problem_count,
                       evaluations, clock(elapsed),
                       left ? ", about " + clock(*left) + " left" : "");
  }
};

KERNSEL_DETAIL_END_NAMESPACE
