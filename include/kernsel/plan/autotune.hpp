#pragma once

#include <kernsel/cluster/job.hpp>
#include <kernsel/plan/budget.hpp>
#include <kernsel/plan/problems.hpp>
#include <kernsel/plan/report.hpp>
#include <kernsel/tree/library_file.hpp>
#include <kernsel/tune/tune.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct AutotuneOptions {
  /// A solution that is trusted, or an engine, which stands for its default. The library leaves it
  /// only where it is sure of a gain.
  std::string baseline = {};
  /// What is tried, and how it is timed, checked and watched. Its budget and strategy are not read,
  /// and a tuner that is passed in has its own.
  TuneOptions tuning = {};
  std::vector<std::string> features = {};  ///< As in `LearnOptions`.
  std::uint64_t seed = 0;
  std::size_t threads = 0;  ///< For building and learning. 0: one for each core.
  bool quiet = false;       ///< Show no progress, even if the standard error is a terminal.
};

namespace detail {

struct AutotuneTask {
  WeightedProblems<AnyProblem> problems;
  AutotuneBudget budget;
  const AutotuneOptions& options;
};

KERNSEL_DETAIL_INLINE Result<AutotuneReport> autotune_with(TunerState& state, ResultsStore& store,
                                                           AutotuneTask task);
KERNSEL_DETAIL_INLINE Result<std::optional<AutotuneReport>> autotune_share(
    JobCoordinator& coordinator, TunerState& state, const std::string& folder, AutotuneTask task);

/// Spares the caller from naming the problem type, so that a list converts.
template <class Problem>
using GivenProblems = std::common_type_t<WeightedProblems<Problem>>;

template <class Problem>
WeightedProblems<AnyProblem> erase_problems(const WeightedProblems<Problem>& given) {
  return {erase_problems(given.problems), given.weights};
}

}  // namespace detail

/// Chooses what to time within the budget, checks and times it, learns a library that picks for any
/// problem, and gives that to the dispatcher. It goes on from what the store holds.
/// `make_args(problem, scratch)` returns a problem's arguments.
template <class Problem, class Args, class MakeArgs>
Result<AutotuneReport> autotune(Dispatcher<Problem, Args>& dispatcher,
                                const detail::GivenProblems<Problem>& problems, MakeArgs make_args,
                                ResultsStore& store, const AutotuneBudget& budget,
                                const AutotuneOptions& options = {}) {
  detail::DispatchCore& core = detail::DispatcherAccess::core(dispatcher);
  KERNSEL_ASSIGN(
      const detail::TunerHandle tuner,
      detail::tuner_within(core, detail::erase_make_args<Problem, Args>(std::move(make_args)),
                           options.tuning));
  Result<AutotuneReport> report =
      detail::autotune_with(*tuner, store, {detail::erase_problems(problems), budget, options});
  // What failed stays failed, even if nothing could be learned.
  KERNSEL_TRY(detail::share_bans(core, store, options.tuning.cache_mode));
  if (report) KERNSEL_TRY(dispatcher.use(report->library));
  return report;
}

/// The same with a tuner, such as an isolated one. The library is in the report.
template <class Problem>
Result<AutotuneReport> autotune(Tuner<Problem>& tuner,
                                const detail::GivenProblems<Problem>& problems, ResultsStore& store,
                                const AutotuneBudget& budget, const AutotuneOptions& options = {}) {
  return detail::autotune_with(detail::TunerAccess::state(tuner), store,
                               {detail::erase_problems(problems), budget, options});
}

/// The same over a job's processes, which each call it alike. The budget's time is the job's, and
/// its timings are shared out. Under MPI, one process of each device model gets a report. The tasks
/// of a job array get none: merge their parts, and call `autotune` or `learn` on that store.
template <class Problem>
Result<std::optional<AutotuneReport>> autotune(Job& job, Tuner<Problem>& tuner,
                                               const detail::GivenProblems<Problem>& problems,
                                               const std::string& folder,
                                               const AutotuneBudget& budget,
                                               const AutotuneOptions& options = {}) {
  return detail::autotune_share(detail::JobAccess::coordinator(job),
                                detail::TunerAccess::state(tuner), folder,
                                {detail::erase_problems(problems), budget, options});
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/plan/detail/autotune_body.hpp>
#endif
