#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <kernsel/knobs/engine.hpp>
#include <kernsel/measure/scratch.hpp>
#include <kernsel/measure/statistics.hpp>
#include <kernsel/policy/policy.hpp>
#include <kernsel/results/results_store.hpp>
#include <kernsel/search/model_search.hpp>
#include <kernsel/search/strategies.hpp>
#include <kernsel/tune/tune_options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What each worker of an isolated tuner calls first.
using MakeRuntime = std::function<Result<SharedRuntime>()>;

namespace detail {

struct TunerState;
struct TunerAccess;
using TunerHandle = std::unique_ptr<TunerState, void (*)(TunerState*)>;

KERNSEL_DETAIL_INLINE Result<TunerHandle> local_tuner(const SharedRuntime& runtime,
                                                      const std::vector<AnyEngine>& engines,
                                                      const AnyMakeArgs& make_args,
                                                      const TuneOptions& options);
KERNSEL_DETAIL_INLINE Result<TunerHandle> isolated_tuner(const MakeRuntime& make_runtime,
                                                         const std::vector<AnyEngine>& engines,
                                                         const AnyMakeArgs& make_args,
                                                         const TuneOptions& options);
KERNSEL_DETAIL_INLINE Result<TuneReport> tune_problems(TunerState& state,
                                                       const std::vector<AnyProblem>& problems,
                                                       ResultsStore& store);
KERNSEL_DETAIL_INLINE const ResultsScope& tuner_scope(const TunerState& state);

template <class Problem>
std::vector<AnyProblem> erase_problems(const std::vector<Problem>& problems) {
  std::vector<AnyProblem> erased;
  erased.reserve(problems.size());
  for (const Problem& problem : problems) erased.push_back(to_any(problem));
  return erased;
}

template <class Problem, class Args, class MakeArgs>
AnyMakeArgs erase_make_args(MakeArgs make_args) {
  if constexpr (std::is_same_v<Problem, AnyProblem>) {
    return make_args;
  } else {
    static_assert(std::is_invocable_r_v<Args, MakeArgs&, const Problem&, Scratch&>,
                  "make_args takes a problem and a kernsel::Scratch&, and returns the arguments");
    return [make_args](const AnyProblem& problem, Scratch& scratch) mutable {
      // The arguments, or the reference, may point into the problem.
      const auto typed = std::make_shared<const Problem>(from_any<Problem>(problem));
      const auto both = std::make_shared<std::pair<std::shared_ptr<const Problem>, Args>>(
          typed, make_args(*typed, scratch));
      return std::shared_ptr<const void>(both, std::addressof(both->second));
    };
  }
}

}  // namespace detail

/// Finds the fastest correct solution for each problem on one device. It is made by `make_tuner` or
/// `make_isolated_tuner`, keeps its buffers and compiled solutions, and is for one thread at a
/// time.
template <class Problem>
class Tuner {
 public:
  explicit Tuner(detail::TunerHandle state) : state_(std::move(state)) {}

  /// Measures what the store lacks, and records each measurement as it is made. A problem with no
  /// winner does not stop the rest: see `TuneReport::status`. The call itself fails only if the
  /// store does, or priming under `Priming::abort_on_failure`.
  Result<TuneReport> tune(const std::vector<Problem>& problems, ResultsStore& store) {
    return detail::tune_problems(*state_, detail::erase_problems(problems), store);
  }

  /// Where in a store this tuner's measurements are.
  [[nodiscard]] const ResultsScope& scope() const { return detail::tuner_scope(*state_); }

 private:
  friend struct detail::TunerAccess;

  detail::TunerHandle state_;
};

/// A tuner for problem types that are known only at run time.
using AnyTuner = Tuner<AnyProblem>;

namespace detail {

struct TunerAccess {
  template <class Problem>
  static TunerState& state(Tuner<Problem>& tuner) {
    return *tuner.state_;
  }
};

template <class Problem>
Result<Tuner<Problem>> tuner_of(Result<TunerHandle> state) {
  if (!state) return fail(state.error());
  return Tuner<Problem>(std::move(*state));
}

}  // namespace detail

/// A tuner that runs solutions in this process, on a stream of its own. One that crashes or hangs
/// takes the process with it. `make_args(problem, scratch)` returns the arguments for a problem.
template <class Problem, class Args, class MakeArgs>
Result<Tuner<Problem>> make_tuner(const SharedRuntime& runtime,
                                  const std::vector<Engine<Problem, Args>>& engines,
                                  MakeArgs make_args, const TuneOptions& options = {}) {
  return detail::tuner_of<Problem>(
      detail::local_tuner(runtime, {engines.begin(), engines.end()},
                          detail::erase_make_args<Problem, Args>(std::move(make_args)), options));
}

inline Result<AnyTuner> make_tuner(const SharedRuntime& runtime,
                                   const std::vector<AnyEngine>& engines,
                                   const AnyMakeArgs& make_args, const TuneOptions& options = {}) {
  return detail::tuner_of<AnyProblem>(detail::local_tuner(runtime, engines, make_args, options));
}

/// A tuner that runs solutions in a worker process, and starts another when one crashes or hangs.
/// Each worker calls `make_runtime()`, and sees the program's memory as it is now. Call this before
/// the program starts HIP, CUDA, MPI or a thread, since none of them survives a fork.
template <class Problem, class Args, class MakeArgs>
Result<Tuner<Problem>> make_isolated_tuner(const MakeRuntime& make_runtime,
                                           const std::vector<Engine<Problem, Args>>& engines,
                                           MakeArgs make_args, const TuneOptions& options = {}) {
  return detail::tuner_of<Problem>(detail::isolated_tuner(
      make_runtime, {engines.begin(), engines.end()},
      detail::erase_make_args<Problem, Args>(std::move(make_args)), options));
}

inline Result<AnyTuner> make_isolated_tuner(const MakeRuntime& make_runtime,
                                            const std::vector<AnyEngine>& engines,
                                            const AnyMakeArgs& make_args,
                                            const TuneOptions& options = {}) {
  return detail::tuner_of<AnyProblem>(
      detail::isolated_tuner(make_runtime, engines, make_args, options));
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/tune/detail/tuner_body.hpp>
#endif
