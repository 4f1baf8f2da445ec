#pragma once

#include <kernsel/plan/detail/engine_space.hpp>
#include <kernsel/tune/detail/recheck.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::planning {

/// Carries out a plan with a tuner, and records each measurement as it is made.
class TunerMeasurer final : public Measurer {
 public:
  using Progress = std::function<void(const TuneProgress&)>;

  TunerMeasurer(TuningRun& run, EngineSpace& engines, std::size_t threads, Progress progress)
      : run_(run),
        engines_(engines),
        space_(engines.space()),
        threads_(threads),
        progress_(std::move(progress)) {}

  [[nodiscard]] Seconds elapsed() const override { return run_.clock.elapsed(); }
  [[nodiscard]] bool is_cancelled() override { return run_.clock.cancelled(); }
  [[nodiscard]] std::size_t build_threads() const override { return threads_; }
  Result<std::vector<Ban>> bans() override { return run_.store.bans(run_.state.scope); }

  Status build(const std::vector<std::uint32_t>& solutions, Seconds deadline) override {
    // A worker takes orders of a limited size, and the deadline is looked at between orders.
    constexpr std::size_t max_order_bytes = 12'000;
    for (auto next = solutions.begin(); next != solutions.end() && !is_late(deadline);) {
      std::vector<std::string_view> names;
      for (std::size_t bytes = 0;
           next != solutions.end() && names.size() < 4 * threads_ && bytes < max_order_bytes;
           ++next) {
        bytes += names.emplace_back(space_.solutions[*next]).size();
      }

      const Result<Reading> built = run_.order(
          {BenchOrder::Step::build, join(names, "\n"), static_cast<std::uint32_t>(threads_)});
      if (!built && built.error().code() != ErrorCode::cancelled) return fail(built.error());
      show_progress();
    }
    return {};
  }

  Result<std::vector<Finding>> measure(const std::vector<Visit>& visits,
                                       Seconds deadline) override {
    std::vector<Finding> findings;
    for (const Visit& visit : visits) {
      if (is_late(deadline)) break;
      const std::size_t first = findings.size();
      const Seconds start = elapsed();
      KERNSEL_TRY(on_problem(visit.problem, deadline, findings, [&](ProblemMeasurer& measurer) {
        return visit.checks_thoroughly ? confirm(measurer, visit, findings)
                                       : time(measurer, visit, deadline, findings);
      }));
      for (std::size_t i = first; i < findings.size(); ++i)
        findings[i].seconds =
            (elapsed() - start).count() / static_cast<double>(findings.size() - first);
      show_progress();
    }
    return findings;
  }

  /// What the store holds, once its verdicts have been held against today's reference. That stops
  /// at the deadline, unless the reference has changed.
  Result<std::vector<Finding>> stored(Seconds deadline) {
    KERNSEL_ASSIGN(TimingTable table, run_.store.timing_table(run_.state.scope));
    // A changed reference shows soonest where something was found wrong.
    std::vector<bool> has_failure(table.problems.size());
    for (const TimingTable::Entry& entry : table.entries) {
      if (entry.outcome == Outcome::failed) has_failure[entry.problem] = true;
    }
    constexpr std::size_t fewest_rechecked = 3;
    std::size_t rechecked = 0;
    for (const std::uint32_t i : sorted_positions(table.problems.size(), [&](auto a, auto b) {
           return has_failure[a] && !has_failure[b];
         })) {
      const std::uint32_t problem = engines_.add_stored(table.problems[i]);
      // The caller may be unable to make the arguments of a problem that it did not ask for.
      if (problem >= space_.weights.size()) continue;
      if (is_cancelled() ||
          (rechecked++ >= fewest_rechecked && elapsed() > deadline * (has_changed_ ? 3 : 1)))
        break;
      std::vector<Finding> unused;
      KERNSEL_TRY(on_problem(problem, Budget::no_limit, unused, [&](ProblemMeasurer& measurer) {
        return recheck(measurer, problem);
      }));
      rechecked_.insert(problem);
    }
    if (!table.entries.empty()) {
      KERNSEL_ASSIGN(table, run_.store.timing_table(run_.state.scope));
    }
    return findings_of(table);
  }

  /// One line about the problems that could not be measured at all, if there are any.
  [[nodiscard]] std::optional<Error> trouble() const {
    if (!first_error_) return std::nullopt;
    return Error(first_error_->code(),
                 fmt::format("{} of the problems could not be measured, such as {}",
                             failed_problems_.size(), first_error_->message()));
  }

 private:
  /// Time may not run out before something is timed.
  bool is_late(Seconds deadline) {
    return is_cancelled() || (!run_.may_overrun && elapsed() > deadline);
  }

  /// Fails only if all tuning must end. Trouble with this problem alone is a finding.
  Status on_problem(std::uint32_t problem, Seconds deadline, std::vector<Finding>& findings,
                    FunctionRef<Status(ProblemMeasurer&)> work) {
    constexpr std::size_t max_failures_in_a_row = 16;
    ProblemMeasurer measurer(run_, space_.problems[problem], true, [this, deadline] {
      return is_cancelled()      ? StopReason::cancelled
             : is_late(deadline) ? StopReason::time_limit
                                 : StopReason::none;
    });
    Status done = catching([&]() -> Status {
      KERNSEL_TRY(measurer.read());
      return work(measurer);
    });
    if (done) failures_in_a_row_ = 0;
    if (done || run_.is_aborted) return done;
    if (done.error().code() == ErrorCode::cancelled) return {};
    const Error error = done.error().at(space_.schema.text(space_.problems[problem]));
    log(run_.options.logger, Severity::error, error.message());
    if (!first_error_) first_error_ = error;
    failed_problems_.insert(problem);
    findings.push_back({{problem, 0, 0, Outcome::inadmissible}});
    findings.back().ends_problem = true;
    return ++failures_in_a_row_ < max_failures_in_a_row ? Status() : fail(*trouble());
  }

  [[nodiscard]] Finding finding_of(std::uint32_t problem, std::uint32_t solution,
                                   const Measurement& entry) const {
    return {{problem, solution, entry.time_us, entry.outcome, has_passed(entry), false,
             entry.workspace},
            entry.failure == FailureReason::build || !ban_cause(entry).empty()};
  }

  Status time(ProblemMeasurer& measurer, const Visit& visit, Seconds deadline,
              std::vector<Finding>& findings) {
    double& best_us = best_us_.try_emplace(visit.problem, HUGE_VAL).first->second;
    for (const std::uint32_t solution : visit.solutions) {
      if (is_late(deadline)) break;
      // One that has failed since the plan was made would only fail again, or hang.
      if (ruled_out_.count(solution) != 0) continue;
      KERNSEL_ASSIGN(TunedCandidate candidate, measurer.candidate(engines_.solution(solution)));
      if (!candidate.is(Outcome::inadmissible)) {
        KERNSEL_ASSIGN(const bool passed, measurer.check(candidate));
        if (passed) KERNSEL_TRY(measurer.time(candidate, best_us));
        KERNSEL_TRY(measurer.record(candidate));
        ++timings_;
      }
      if (candidate.has_time()) {
        best_us = std::min(best_us, candidate.measurement.time_us);
        run_.may_overrun = false;
      }
      findings.push_back(finding_of(visit.problem, solution, candidate.measurement));
      if (findings.back().rules_out) ruled_out_.insert(solution);
    }
    return {};
  }

  /// One that has no time here is recorded only if it fails.
  Status confirm(ProblemMeasurer& measurer, const Visit& visit, std::vector<Finding>& findings) {
    for (const std::uint32_t solution : visit.solutions) {
      if (ruled_out_.count(solution) != 0) continue;
      KERNSEL_ASSIGN(TunedCandidate candidate, measurer.candidate(engines_.solution(solution)));
      if (candidate.is(Outcome::inadmissible)) continue;
      const Measurement* const known = measurer.stored_entry(candidate.name());
      candidate.stored = known != nullptr && has_time(*known);
      if (candidate.stored) candidate.measurement = *known;
      KERNSEL_TRY(measurer.checker().confirm({&candidate}));
      if (!candidate.stored && !candidate.is(Outcome::failed)) continue;
      KERNSEL_TRY(measurer.record(candidate));
      findings.push_back(finding_of(visit.problem, solution, candidate.measurement));
      if (findings.back().rules_out) ruled_out_.insert(solution);
    }
    return {};
  }

  /// Checks the stored winner, and runs again the failures that no longer stand.
  Status recheck(ProblemMeasurer& measurer, std::uint32_t problem) {
    Recheck stored(run_, measurer, space_.problems[problem]);
    KERNSEL_TRY(stored.run([] { return true; }));
    has_changed_ = has_changed_ || stored.has_found_change();
    Visit again{problem, {}};
    for (const Measurement& entry : measurer.stored().entries) {
      if (entry.outcome != Outcome::failed || stored.has_failed(entry.solution)) continue;
      const auto solution = engines_.add_stored(entry.solution);
      if (solution && measurer.failure_stands(entry)) ++run_.replayed_failures;
      if (solution && !measurer.failure_stands(entry)) again.solutions.push_back(*solution);
    }
    std::vector<Finding> unused;
    return time(measurer, again, Budget::no_limit, unused);
  }

  std::vector<Finding> findings_of(const TimingTable& table) {
    std::vector<std::optional<std::uint32_t>> solutions;
    for (const std::string& name : table.solutions) solutions.push_back(engines_.add_stored(name));
    for (const Ban& ban : table.bans) {
      if (const auto solution = engines_.add_stored(ban.solution)) ruled_out_.insert(*solution);
    }
    std::vector<Finding> findings;
    for (TimingTable::Entry entry : table.entries) {
      // What did not apply is asked of the engines again.
      if (!solutions[entry.solution] || entry.outcome == Outcome::inadmissible) continue;
      entry.problem = engines_.add_stored(table.problems[entry.problem]);
      entry.solution = *solutions[entry.solution];
      if (!space_.needs({space_.problems[entry.problem], entry.problem}, entry.solution)) continue;
      entry.checked = entry.checked && (!has_changed_ || rechecked_.count(entry.problem) != 0);
      findings.push_back({entry, ruled_out_.count(entry.solution) != 0});
      if (entry.time_us == 0) continue;
      double& best_us = best_us_.try_emplace(entry.problem, HUGE_VAL).first->second;
      best_us = std::min(best_us, entry.time_us);
      run_.may_overrun = false;
    }
    return findings;
  }

  void show_progress() {
    if (!progress_) return;
    const std::size_t wanted = space_.weights.size();
    TuneProgress now{std::min(best_us_.size(), wanted), wanted, timings_, elapsed()};
    if (std::isfinite(run_.clock.limit.count())) now.left = run_.clock.left();
    progress_(now);
  }

  TuningRun& run_;
  EngineSpace& engines_;
  const PlanningSpace& space_;
  std::size_t threads_;
  Progress progress_;

  std::uint64_t timings_ = 0;
  std::map<std::uint32_t, double> best_us_;

  std::set<std::uint32_t> ruled_out_;
  std::set<std::uint32_t> rechecked_;
  bool has_changed_ =
      false;  ///< The reference or a tolerance is not what the store's verdicts had.
  std::set<std::uint32_t> failed_problems_;
  std::size_t failures_in_a_row_ = 0;
  std::optional<Error> first_error_;
};

}  // namespace detail::planning
KERNSEL_DETAIL_END_NAMESPACE
