#pragma once

#include <kernsel/measure/detail/local_bench.hpp>
#include <kernsel/measure/detail/worker.hpp>
#include <kernsel/runtime/detail/fork_safety.hpp>
#include <kernsel/tune/detail/tune_problems.hpp>
#include <kernsel/tune/tuner.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline TunerHandle tuner_state(TuningSetup setup, std::unique_ptr<Bench> bench) {
  ResultsScope scope = scope_of(*setup.catalog, setup.options.cache_mode);
  return {new TunerState{std::move(setup), std::move(bench), std::move(scope)},
          [](TunerState* state) { delete state; }};
}

inline Result<std::shared_ptr<Catalog<>>> catalog_on(const SharedRuntime& runtime,
                                                     const std::vector<AnyEngine>& engines) {
  if (!runtime) return fail(ErrorCode::invalid_value, "the tuner's runtime is null");
  return std::make_shared<Catalog<>>(engines, runtime->device());
}

KERNSEL_DETAIL_INLINE Result<TunerHandle> local_tuner(const SharedRuntime& runtime,
                                                      const std::vector<AnyEngine>& engines,
                                                      const AnyMakeArgs& make_args,
                                                      const TuneOptions& options) {
  KERNSEL_ASSIGN(TuningSetup setup, TuningSetup::make(engines, options));
  KERNSEL_ASSIGN(setup.catalog, catalog_on(runtime, engines));
  KERNSEL_ASSIGN(auto bench, LocalBench::create({runtime, setup.catalog, make_args, options.compare,
                                                 options.logger}));
  return tuner_state(std::move(setup), std::move(bench));
}

KERNSEL_DETAIL_INLINE Result<TunerHandle> isolated_tuner(const MakeRuntime& make_runtime,
                                                         const std::vector<AnyEngine>& engines,
                                                         const AnyMakeArgs& make_args,
                                                         const TuneOptions& options) {
  KERNSEL_ASSIGN(TuningSetup setup, TuningSetup::make(engines, options));
  const Status forkable = check_fork_is_safe();
  const bool has_started_gpu = has_started_hip() || has_started_cuda();
  if (!forkable && !has_started_gpu) {
    // MPI leaves it undefined, but the usual ones bear it.
    log(options.logger, Severity::warning, setup.warnings.emplace_back(forkable.error().message()));
  }
  const MakeBench make_bench = [&]() -> Result<std::unique_ptr<Bench>> {
    const Result<SharedRuntime> runtime = catching(make_runtime);
    // A worker on the host does not mind.
    if (has_started_gpu && (!runtime || (*runtime && error_forgetter(**runtime) != nullptr)))
      return fail(forkable.error());
    KERNSEL_TRY(runtime);
    KERNSEL_ASSIGN(const auto catalog, catalog_on(*runtime, engines));
    return LocalBench::create({*runtime, catalog, make_args, options.compare, options.logger});
  };
  KERNSEL_ASSIGN(auto bench, WorkerBench::create(make_bench, options.hang_time.count()));
  setup.catalog = std::make_shared<Catalog<>>(engines, bench->device());
  return tuner_state(std::move(setup), std::move(bench));
}

KERNSEL_DETAIL_INLINE const ResultsScope& tuner_scope(const TunerState& state) {
  return state.scope;
}

KERNSEL_DETAIL_INLINE Result<TuneReport> tune_problems(TunerState& state,
                                                       const std::vector<AnyProblem>& problems,
                                                       ResultsStore& store) {
  KERNSEL_TRY(check_problems(state.scope.schema, problems));
  TuningRun run(state, store, problems.size());
  KERNSEL_TRY(run.take_up(store));
  TuneProblems tuning(run);
  for (const AnyProblem& problem : problems) {
    if (run.clock.over()) break;
    KERNSEL_TRY(tuning.add(problem));
  }
  if (tuning.report().problems.size() < problems.size()) tuning.cut_short();
  return tuning.finish();
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
