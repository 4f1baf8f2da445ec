#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <kernsel/measure/detail/local_bench.hpp>
#include <kernsel/measure/detail/worker.hpp>
#include <kernsel/search/strategies.hpp>
#include <kernsel/tune/detail/problem_tuning.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline std::unique_ptr<TunerState> tuner_state(TuningPlan plan, std::unique_ptr<Bench> bench) {
  ResultsScope scope{plan.engines.schema, bench->device(), plan.options.cache_mode};
  for (const EngineInfo& info : plan.engines.infos) {
    scope.engines[info.name] = info.version;
  }
  return std::make_unique<TunerState>(
      TunerState{std::move(plan), std::move(bench), std::move(scope)});
}

inline Result<std::unique_ptr<TunerState>> local_tuner_state(const SharedRuntime& runtime,
                                                             TuningPlan plan) {
  KERNSEL_ASSIGN(auto bench, LocalBench::create(runtime, plan.engines, plan.options.compare));
  return tuner_state(std::move(plan), std::move(bench));
}

template <class Problem>
std::vector<AnyProblem> erase_problems(const std::vector<Problem>& problems) {
  std::vector<AnyProblem> erased;
  erased.reserve(problems.size());
  for (const Problem& problem : problems) erased.push_back(to_any(problem));
  return erased;
}

/// Adds one problem to the report.
inline Status tune_problem(TunerState& state, const AnyProblem& problem, ResultsStore& store,
                           TuningClock& clock, TuneReport& report) {
  const Logger& logger = state.plan.options.logger;
  const std::string place = state.scope.schema.text(problem);
  Result<ProblemReport> tuned = ProblemTuning(state, problem, store, clock).run();
  if (!tuned) return fail(tuned.error().at(place));
  if (tuned->error) {
    tuned->error = tuned->error->at(place);
    log(logger, Severity::error, tuned->error->message());
  }
  for (const std::string& warning : tuned->warnings) {
    log(logger, Severity::warning, fmt::format("{}: {}", place, warning));
  }
  report.cut_short = report.cut_short || tuned->cut_short;
  report.problems.push_back(std::move(*tuned));
  clock.finished_problem();
  return {};
}

inline Result<TuneReport> tune_problems(TunerState& state, const std::vector<AnyProblem>& problems,
                                        ResultsStore& store) {
  TuneReport report{{}, state.plan.warnings};
  TuningClock clock(state.plan.options, problems.size());
  for (const AnyProblem& problem : problems) {
    if (clock.over()) break;
    KERNSEL_TRY(tune_problem(state, problem, store, clock, report));
  }
  report.cut_short = report.cut_short || report.problems.size() < problems.size();
  return report;
}

}  // namespace detail

/// Finds the fastest correct solution for each problem on one device. It is made by `make_tuner` or
/// `make_isolated_tuner`, keeps its buffers and compiled solutions, and is for one thread at a
/// time.
template <class Problem>
class Tuner {
 public:
  explicit Tuner(std::unique_ptr<detail::TunerState> state) : state_(std::move(state)) {}

  /// Measures what the store lacks, and records each measurement as it is made. A problem with no
  /// winner does not stop the rest: see `TuneReport::status`. The call itself fails only if the
  /// store does, or priming under `Priming::abort_on_failure`.
  Result<TuneReport> tune(const std::vector<Problem>& problems, ResultsStore& store) {
    return detail::tune_problems(*state_, detail::erase_problems(problems), store);
  }

  /// Where in a store this tuner's measurements are.
  [[nodiscard]] const ResultsScope& scope() const { return state_->scope; }

 private:
  friend class Job;

  std::unique_ptr<detail::TunerState> state_;
};

/// A tuner that runs solutions in this process, on a stream of its own. One that crashes or hangs
/// takes the process with it. `make_args(problem, scratch)` returns the arguments for a problem.
template <class Problem, class Args, class MakeArgs>
Result<Tuner<Problem>> make_tuner(const SharedRuntime& runtime,
                                  const std::vector<Engine<Problem, Args>>& engines,
                                  MakeArgs make_args, const TuneOptions& options = {}) {
  KERNSEL_ASSIGN(auto plan,
                 detail::TuningPlan::make(detail::erase_engines(engines, make_args), options));
  KERNSEL_ASSIGN(auto state, detail::local_tuner_state(runtime, std::move(plan)));
  return Tuner<Problem>(std::move(state));
}

/// A tuner that runs solutions in a worker process, and starts another when one crashes or hangs.
/// Each worker calls `make_runtime()`, and sees the program's memory as it is now. Call this before
/// the program makes a HIP call or starts a thread, since neither survives a fork.
template <class Problem, class Args, class MakeArgs>
Result<Tuner<Problem>> make_isolated_tuner(
    const std::function<Result<SharedRuntime>()>& make_runtime,
    const std::vector<Engine<Problem, Args>>& engines, MakeArgs make_args,
    const TuneOptions& options = {}) {
  KERNSEL_ASSIGN(auto plan,
                 detail::TuningPlan::make(detail::erase_engines(engines, make_args), options));
  const detail::MakeBench make_bench = [&]() -> Result<std::unique_ptr<detail::Bench>> {
    KERNSEL_ASSIGN(const SharedRuntime runtime, detail::catching(make_runtime));
    return detail::LocalBench::create(runtime, plan.engines, plan.options.compare);
  };
  KERNSEL_ASSIGN(auto bench,
                 detail::WorkerBench::create(make_bench, plan.options.hang_time.count()));
  return Tuner<Problem>(detail::tuner_state(std::move(plan), std::move(bench)));
}

KERNSEL_DETAIL_END_NAMESPACE
