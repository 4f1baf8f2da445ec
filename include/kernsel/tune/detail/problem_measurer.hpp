#pragma once

#include <map>

#include <kernsel/tune/detail/checker.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Checks, times and records solutions on one problem. It chooses none of them.
class ProblemMeasurer {
 public:
  /// `stop` says why sampling should end. See `Checker` for `is_planned`.
  ProblemMeasurer(TuningRun& run, const AnyProblem& problem, bool is_planned,
                  std::function<StopReason()> stop)
      : run_(run),
        options_(run.options),
        problem_(problem),
        is_planned_(is_planned),
        checker_(run, problem, is_planned, std::move(stop)) {}

  [[nodiscard]] Checker& checker() { return checker_; }

  Status read() {
    Result<StoredProblem> found = StoreAccess::read(run_.store, run_.state.scope, problem_);
    run_.is_aborted = run_.is_aborted || !found;
    KERNSEL_ASSIGN(stored_, std::move(found));
    return {};
  }

  /// As it was when last read.
  [[nodiscard]] const StoredProblem& stored() const { return stored_; }

  [[nodiscard]] const Measurement* stored_entry(const std::string& solution) const {
    const auto found =
        std::partition_point(stored_.entries.begin(), stored_.entries.end(),
                             [&](const Measurement& entry) { return entry.solution < solution; });
    return found != stored_.entries.end() && found->solution == solution ? &*found : nullptr;
  }

  /// Whether a verdict was reached against another reference or tolerance than today's, or is
  /// marked for rechecking. Only the mark shows before the checker has begun.
  [[nodiscard]] bool is_outdated(const Measurement& entry) const {
    const bool is_verdict = has_time(entry) || entry.failure == FailureReason::wrong_output;
    const std::string& today = checker_.signature();
    return entry.checked_against == recheck_mark ||
           (is_verdict && !today.empty() && entry.checked_against != today);
  }

  /// Whether a stored failure spares this run from trying again.
  [[nodiscard]] bool failure_stands(const Measurement& entry) const {
    return run_.store.read_only() ||
           (!options_.retry_failed && entry.failure != FailureReason::bad_time &&
            !is_outdated(entry));
  }

  /// A solution that is yet to run here. It is inadmissible or failed already if it may not.
  Result<TunedCandidate> candidate(const SweptSolution& solution) {
    TunedCandidate made;
    made.engine = solution.engine;
    made.setting = solution.setting;
    Measurement& entry = made.measurement;
    entry.solution = solution.name;
    entry.engine_version = run_.setup.info(solution.engine).version;
    entry.cache_mode = options_.cache_mode;
    const auto exclusion =
        run_.setup.exclusion(solution.engine, solution.setting, problem_, entry.workspace);
    if (!exclusion) return made;
    entry.outcome = Outcome::inadmissible;
    entry.message = exclusion->reason;
    made.excluded = exclusion->by_caller;
    const Measurement* const known = stored_entry(solution.name);
    const bool is_news =
        known == nullptr || (known->outcome != entry.outcome && ban_cause(*known).empty());
    if (!made.excluded && is_news && !run_.store.read_only())
      KERNSEL_TRY(run_.record(problem_, stamped(entry)));
    return made;
  }

  Result<bool> check(TunedCandidate& candidate) {
    const Measurement* const known = stored_entry(candidate.name());
    return checker_.check(candidate, known != nullptr && known->failure == FailureReason::build);
  }

  /// After `check`, by the options' rule. What the timed launches left is checked too.
  Status time(TunedCandidate& candidate, double best_us) {
    // The planner needs to know only roughly how slow a slow solution is, and its model evens out
    // noise.
    const std::uint32_t samples = is_planned_ ? 2 : RaceRules::screening_samples;
    const double hopeless_us = is_planned_
                                   ? std::max(3 * best_us, 3 * RaceRules::screening_sample_us)
                                   : RaceRules::hopeless * best_us;
    Sampler& sampler = checker_.sampler();
    sampler.prepare_inspection();
    KERNSEL_TRY(options_.timing == Timing::race
                    ? screen(sampler, candidate, best_us, hopeless_us, samples)
                : options_.timing == Timing::survey ? survey(sampler, candidate, best_us)
                                                    : time_singly(sampler, candidate));
    if (sampler.can_inspect() && candidate.has_time()) KERNSEL_TRY(checker_.inspect(candidate));
    return {};
  }

  /// For a candidate that has just run.
  Status record(TunedCandidate& candidate) {
    Measurement& entry = candidate.measurement;
    const Measurement* const known = stored_entry(entry.solution);
    // A want of memory today takes nothing from what is known.
    if (entry.outcome == Outcome::inadmissible && known != nullptr &&
        known->outcome != entry.outcome)
      return {};
    entry.checked_against = checker_.signature();
    entry.run = run_.id;
    if (candidate.has_time()) {
      const bool is_checked =
          options_.check_outputs && (candidate.is_confirmed || !checker_.checks_partly());
      entry.message = is_checked ? "" : unchecked_mark;
    }
    if (candidate.is_doubtful) {
      // It gets a second chance. If the device fails under it again, that is no accident.
      const bool is_again = known != nullptr && known->failure == FailureReason::launch &&
                            known->checked_against == recheck_mark;
      if (is_again) entry.failure = FailureReason::crashed;
      if (!is_again) entry.checked_against = recheck_mark;
    }
    if (entry.outcome == Outcome::failed) {
      log(options_.logger, Severity::warning,
          fmt::format("{} on {}: {}", entry.solution, run_.state.scope.schema.text(problem_),
                      entry.message));
    }
    return run_.record(problem_, candidate.stored ? entry : stamped(entry));
  }

  /// Keeps a stored time, and takes away its verdict.
  Status withdraw_verdict(Measurement entry) {
    entry.message = unchecked_mark;
    entry.checked_against = checker_.signature();
    return run_.record(problem_, entry);
  }

 private:
  Measurement& stamped(Measurement& entry) const {
    entry.compiler = run_.state.bench->versions().compiler;
    entry.runtime = run_.state.bench->versions().runtime;
    return entry;
  }

  TuningRun& run_;
  const TuneOptions& options_;
  AnyProblem problem_;
  bool is_planned_;
  Checker checker_;
  StoredProblem stored_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
