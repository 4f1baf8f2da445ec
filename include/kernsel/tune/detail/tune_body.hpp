#pragma once

#include <kernsel/core/detail/stricter.hpp>
#include <kernsel/tune/detail/tuner_body.hpp>
#include <kernsel/tune/tune.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Status require_runtime(const DispatchCore& core) {
  if (core.runtime) return core.status();
  return fail(ErrorCode::invalid_value,
              "tuning needs a dispatcher that was made from a runtime, not from a device");
}

KERNSEL_DETAIL_INLINE Result<TunerHandle> tuner_within(DispatchCore& core,
                                                       const AnyMakeArgs& make_args,
                                                       TuneOptions options) {
  KERNSEL_TRY(require_runtime(core));
  options.limits = stricter(options.limits, core.options().limits);
  KERNSEL_ASSIGN(TuningSetup setup, TuningSetup::make(core.catalog()->engines(), options));
  setup.catalog = core.catalog();
  setup.permits = core.gate();
  KERNSEL_ASSIGN(auto bench, LocalBench::create({core.runtime, setup.catalog, make_args,
                                                 options.compare, options.logger}));
  return tuner_state(std::move(setup), std::move(bench));
}

KERNSEL_DETAIL_INLINE Status share_bans(DispatchCore& core, ResultsStore& store,
                                        CacheMode cache_mode) {
  KERNSEL_TRY(require_runtime(core));
  const ResultsScope scope = scope_of(*core.catalog(), cache_mode);
  KERNSEL_TRY(reconcile(store, scope, *core.catalog()));
  KERNSEL_ASSIGN(const std::vector<Ban> bans, store.bans(scope));
  if (bans.empty() && core.bans().empty()) return {};
  core.update_bans(bans, [&](const std::string& solution, const AnyProblem& problem) {
    const auto entries = store.measurements(scope, problem);
    return entries && std::any_of(entries->begin(), entries->end(), [&](const Measurement& entry) {
             return entry.solution == solution && has_passed(entry);
           });
  });
  return {};
}

KERNSEL_DETAIL_INLINE Result<TuneReport> tune_dispatcher(DispatchCore& core,
                                                         const std::vector<AnyProblem>& problems,
                                                         const AnyMakeArgs& make_args,
                                                         ResultsStore& store,
                                                         const TuneOptions& options) {
  KERNSEL_ASSIGN(const TunerHandle tuner, tuner_within(core, make_args, options));
  Result<TuneReport> report = tune_problems(*tuner, problems, store);
  // What failed stays failed, even if the call as a whole did not get to its end.
  const Status shared = share_bans(core, store, options.cache_mode);
  KERNSEL_TRY(report);
  KERNSEL_TRY(shared);
  const Result<Library<AnyProblem>> winners = winners_library(store, tuner->scope);
  if (!winners && winners.error().code() != ErrorCode::not_found) return fail(winners.error());
  if (winners)
    core.use_tuned(
        library_policy(library_policy_name, Selector<AnyProblem>(*winners, core.device())));
  return report;
}

KERNSEL_DETAIL_INLINE Result<std::string> tune_miss(DispatchCore& core,
                                                    const Request<AnyProblem>& request,
                                                    AnyStream stream, Seconds budget,
                                                    const AnyMakeArgs& make_args,
                                                    ResultsStore& store, TuneOptions options) {
  // The live data must be complete, and the caller's kernels out of the timings.
  KERNSEL_TRY(core.runtime->synchronize(stream));
  options.limits = stricter(request.limits, options.limits);
  options.budget.time_per_problem = std::min(
      options.budget.time_per_problem, std::max<Seconds>(budget, std::chrono::nanoseconds(1)));
  KERNSEL_ASSIGN(const TunerHandle tuner, tuner_within(core, make_args, options));
  const Result<TuneReport> report = tune_problems(*tuner, {request.problem}, store);
  const Status shared = share_bans(core, store, options.cache_mode);
  KERNSEL_TRY(report);
  KERNSEL_TRY(shared);
  KERNSEL_TRY(report->status());
  if (report->problems.empty()) return fail(ErrorCode::cancelled, "tuning was cancelled");
  return report->problems.front().winner()->measurement.solution;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
