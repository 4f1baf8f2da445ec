#pragma once

#include <chrono>
#include <string>
#include <type_traits>
#include <vector>

#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/results/winners.hpp>
#include <kernsel/tune/tuner.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Status require_runtime(const SharedRuntime& runtime) {
  if (runtime) return {};
  return fail(ErrorCode::invalid_value,
              "tuning needs a dispatcher that was made from a runtime, not from a device");
}

struct DispatcherAccess {
  /// It stays where it is when the dispatcher is moved.
  template <class Problem, class Args>
  static const Configuration<>* configuration(const Dispatcher<Problem, Args>& dispatcher) {
    return &dispatcher.configuration();
  }
};

/// A tuner that runs only what a dispatcher may. A solution is often excluded because it crashes.
template <class Problem>
Result<Tuner<Problem>> tuner_within(const Configuration<>* configuration,
                                    const SharedRuntime& runtime, TunedEngines engines,
                                    TuneOptions options) {
  options.limits = stricter(options.limits, configuration->options().limits);
  KERNSEL_ASSIGN(TuningPlan plan, TuningPlan::make(std::move(engines), std::move(options)));
  plan.permits = [configuration, snapshot = configuration->snapshot()](
                     const AnyProblem& problem, std::size_t engine, const Setting& setting) {
    return configuration->permits(*snapshot, problem, engine, setting);
  };
  KERNSEL_ASSIGN(auto state, local_tuner_state(runtime, std::move(plan)));
  return Tuner<Problem>(std::move(state));
}

}  // namespace detail

/// Tunes the problems in this process, and gives the dispatcher an exact table of all the store's
/// winners in place of its library. `make_args(problem, scratch)` returns a problem's arguments.
template <class Problem, class Args, class MakeArgs>
Result<TuneReport> tune(Dispatcher<Problem, Args>& dispatcher, const std::vector<Problem>& problems,
                        MakeArgs make_args, ResultsStore& store, const TuneOptions& options = {}) {
  KERNSEL_TRY(detail::require_runtime(dispatcher.runtime()));
  KERNSEL_ASSIGN(Tuner<Problem> tuner,
                 detail::tuner_within<Problem>(
                     detail::DispatcherAccess::configuration(dispatcher), dispatcher.runtime(),
                     detail::erase_engines(dispatcher.engines(), std::move(make_args)), options));
  KERNSEL_ASSIGN(TuneReport report, tuner.tune(problems, store));
  const auto has_winner = [](const ProblemReport& each) { return each.winner() != nullptr; };
  if (std::any_of(report.problems.begin(), report.problems.end(), has_winner)) {
    KERNSEL_TRY(dispatcher.use(winners_library<Problem>(store, tuner.scope())));
  }
  return report;
}

/// Gives the dispatcher its way to tune a request that misses, within the dispatcher's budget and
/// the request's limits. `make_args` may take `(problem, live_args, scratch)`, to copy scalars or
/// data from the launch that missed. The tuner's buffers are freed after each miss.
template <class Problem, class Args, class MakeArgs>
Status tune_on_miss(Dispatcher<Problem, Args>& dispatcher, MakeArgs make_args, ResultsStore store,
                    const TuneOptions& options = {}) {
  KERNSEL_TRY(detail::require_runtime(dispatcher.runtime()));
  KERNSEL_TRY(options.status());
  const auto* const configuration = detail::DispatcherAccess::configuration(dispatcher);
  dispatcher.on_miss([configuration, runtime = dispatcher.runtime(), engines = dispatcher.engines(),
                      make_args, store,
                      options](const Request<Problem>& request, const Args& live, AnyStream stream,
                               std::chrono::milliseconds budget) mutable -> Result<std::string> {
    // The live data must be complete, and the caller's kernels out of the timings.
    KERNSEL_TRY(runtime->synchronize(stream));
    TuneOptions narrowed = options;
    narrowed.limits = detail::stricter(request.limits, options.limits);
    const Seconds offered = std::max<Seconds>(budget, std::chrono::nanoseconds(1));
    narrowed.budget.time_per_problem = std::min(options.budget.time_per_problem, offered);
    const auto make = [&](const Problem& problem, Scratch& scratch) -> Args {
      if constexpr (std::is_invocable_v<MakeArgs&, const Problem&, Scratch&>) {
        return make_args(problem, scratch);
      } else {
        return make_args(problem, live, scratch);
      }
    };
    KERNSEL_ASSIGN(Tuner<Problem> tuner,
                   detail::tuner_within<Problem>(configuration, runtime,
                                                 detail::erase_engines(engines, make), narrowed));
    KERNSEL_ASSIGN(const TuneReport report, tuner.tune({request.problem}, store));
    KERNSEL_TRY(report.status());
    if (report.problems.empty()) return fail(ErrorCode::cancelled, "tuning was cancelled");
    return report.problems.front().winner()->measurement.solution;
  });
  return {};
}

KERNSEL_DETAIL_END_NAMESPACE
