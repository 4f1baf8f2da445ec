#pragma once

#include <kernsel/tune/detail/tuning_run.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Where searches start: for each engine, what won similar problems, and then its default.
inline Result<std::vector<SweptSolution>> search_starts(const TuningRun& run,
                                                        const AnyProblem& problem) {
  constexpr std::size_t similar_problems = 4;
  std::vector<SweptSolution> solutions;
  for (std::size_t engine = 0; engine < run.setup.engine_count(); ++engine) {
    const EngineInfo& info = run.setup.info(engine);
    ResultsScope scope = run.state.scope;
    scope.engines = {{info.name, info.version}};
    KERNSEL_ASSIGN(const auto winners, run.store.similar_winners(scope, problem, similar_problems));
    for (const Winner& winner : winners) {
      if (auto solution = run.setup.stored_solution(winner.measurement.solution))
        solutions.push_back(std::move(*solution));
    }
    solutions.push_back(run.setup.solution(engine, info.default_setting()));
  }
  return solutions;
}

/// The times of this problem, or the nearest, on other devices and with earlier versions.
inline Result<std::vector<SweepSearch::Prior>> search_priors(TuningRun& run,
                                                             const AnyProblem& problem) {
  KERNSEL_ASSIGN(const auto scopes, run.prior_scopes());
  std::vector<SweepSearch::Prior> priors;
  for (const ResultsScope& scope : scopes) {
    KERNSEL_ASSIGN(const auto entries, StoreAccess::nearest_entries(run.store, scope, problem));
    SweepSearch::Prior& prior = priors.emplace_back();
    for (const Measurement& entry : entries) {
      auto solution = has_time(entry) ? run.setup.stored_solution(entry.solution) : std::nullopt;
      if (solution) prior.emplace_back(std::move(*solution), entry.time_us);
    }
  }
  return priors;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
