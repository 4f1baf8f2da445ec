#pragma once

#include <set>

#include <kernsel/tune/detail/problem_measurer.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Whether the time comes from a run with `check_outputs` off.
inline bool was_never_checked(const Measurement& entry) {
  return entry.message == unchecked_mark && entry.checked_against.empty();
}

/// Holds a problem's stored times against today's reference before anything relies on them: the
/// winner always, and any other whose verdict no longer counts. Their times are kept.
class Recheck {
 public:
  Recheck(TuningRun& run, ProblemMeasurer& measurer, const AnyProblem& problem)
      : run_(run), measurer_(measurer), problem_(problem) {}

  /// Once `is_late`, only a winner is checked.
  Status run(FunctionRef<bool()> is_late) {
    const StoredProblem& stored = measurer_.stored();
    const auto is_verdict = [](const Measurement& entry) {
      return (has_time(entry) && !was_never_checked(entry)) ||
             entry.failure == FailureReason::wrong_output;
    };
    if (!run_.options.check_outputs || run_.store.read_only() ||
        std::none_of(stored.entries.begin(), stored.entries.end(), is_verdict))
      return {};
    KERNSEL_TRY(measurer_.checker().begin());

    std::vector<const Measurement*> times;
    for (const Measurement& entry : stored.entries) {
      if (has_time(entry) && is_verdict(entry)) times.push_back(&entry);
    }
    const auto order = [&](const Measurement* entry) {
      return std::pair(!stored.winner || stored.winner->solution != entry->solution,
                       entry->time_us);
    };
    std::stable_sort(times.begin(), times.end(),
                     [&](auto* a, auto* b) { return order(a) < order(b); });
    for (const Measurement* entry : times) {
      if (!has_leader_ || needs_verdict(*entry)) KERNSEL_TRY(check(*entry, is_late));
    }
    for (const Measurement* entry : passed_over_) {
      // If the old winner agrees with the new reference, the references agree with each other.
      const auto tolerance = [](const std::string& signature) {
        return signature.substr(0, signature.find(':'));
      };
      const bool has_changed =
          !failed_.empty() || !has_leader_ ||
          (!entry->checked_against.empty() &&
           tolerance(entry->checked_against) != tolerance(measurer_.checker().signature()));
      if (!has_changed || !has_passed(*entry) || !measurer_.is_outdated(*entry)) continue;
      has_withdrawn_ = true;
      KERNSEL_TRY(measurer_.withdraw_verdict(*entry));
      has_written_ = true;
    }
    return has_written_ ? measurer_.read() : Status();
  }

  /// Whether a stored time may not be relied on as it is.
  [[nodiscard]] bool needs_verdict(const Measurement& entry) const {
    return run_.options.check_outputs &&
           (!has_passed(entry) || measurer_.is_outdated(entry) || run_.has_failed_since(entry));
  }

  /// Whether the solution was right on several launches just now.
  [[nodiscard]] bool has_confirmed(const std::string& solution) const {
    return confirmed_.count(solution) != 0;
  }
  /// Whether it failed just now, so that the failure is not a remembered one.
  [[nodiscard]] bool has_failed(const std::string& solution) const {
    return failed_.count(solution) != 0;
  }

  /// Whether some verdict in the store has turned out not to hold.
  [[nodiscard]] bool has_found_change() const { return has_withdrawn_ || !failed_.empty(); }

 private:
  Status check(const Measurement& entry, FunctionRef<bool()> is_late) {
    const auto solution = run_.setup.stored_solution(entry.solution);
    const bool may_run = solution && run_.setup.is_wanted(*solution) &&
                         !run_.hangs_too_often(entry.solution) &&
                         run_.setup.admit(solution->engine, solution->setting, problem_);
    if (!may_run || (has_leader_ && is_late())) {
      passed_over_.push_back(&entry);
      return {};
    }
    KERNSEL_ASSIGN(TunedCandidate candidate, measurer_.candidate(*solution));
    candidate.measurement = entry;
    candidate.stored = true;
    KERNSEL_ASSIGN(const bool passed, measurer_.check(candidate));
    if (passed && (!has_leader_ || run_.is_banned(entry.solution)))
      KERNSEL_TRY(measurer_.checker().confirm({&candidate}));
    if (candidate.is_confirmed) confirmed_.insert(entry.solution);
    if (candidate.is(Outcome::failed)) failed_.insert(entry.solution);
    has_leader_ = has_leader_ || candidate.has_time();

    // A suspect's pass must be as recent as any failure that this run may yet find.
    if (candidate.has_time() && !needs_verdict(entry) && !run_.is_banned(entry.solution)) return {};
    has_written_ = true;
    return measurer_.record(candidate);
  }

  TuningRun& run_;
  ProblemMeasurer& measurer_;
  const AnyProblem& problem_;
  bool has_leader_ = false;
  bool has_written_ = false;
  bool has_withdrawn_ = false;
  std::set<std::string> confirmed_;
  std::set<std::string> failed_;
  std::vector<const Measurement*> passed_over_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
