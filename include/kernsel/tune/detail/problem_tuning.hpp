#pragma once

#include <deque>
#include <string>
#include <unordered_set>
#include <vector>

#include <kernsel/core/detail/split_mix.hpp>
#include <kernsel/search/model_search.hpp>
#include <kernsel/tune/detail/recheck.hpp>
#include <kernsel/tune/detail/search_guides.hpp>
#include <kernsel/tune/detail/standings.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Decides what to measure on one problem, from what the store knows to its winner.
class ProblemTuning {
 public:
  ProblemTuning(TuningRun& run, const AnyProblem& problem)
      : run_(run),
        setup_(run.setup),
        options_(run.options),
        problem_(problem),
        measurer_(run, problem, false, [this] { return interruption(); }),
        recheck_(run, measurer_, problem_) {
    report_.problem = problem;
  }

  /// An error ends all tuning: the store failed, or priming did. Other trouble is in the report.
  Result<ProblemReport> run() {
    run_.may_overrun = true;
    Status measured = catching([&]() -> Status {
      KERNSEL_TRY(measurer_.read());
      KERNSEL_TRY(recheck_.run([&] { return is_late(); }));
      KERNSEL_TRY(try_solutions());
      if (options_.timing != Timing::race) KERNSEL_TRY(level_the_field());
      return decide();
    });
    if (!measured && run_.is_aborted) return fail(measured.error());
    if (!measured && measured.error().code() == ErrorCode::cancelled) {
      report_.cut_short = true;
      measured = {};
    }
    if (report_.winner() == nullptr) rank();
    doubt_the_reference();
    if (!measured) {
      report_.error = measured.error();
    } else if (report_.winner() == nullptr) {
      report_.error = no_winner(report_);
    } else {
      KERNSEL_TRY(write_winner());
    }
    return report_;
  }

 private:
  using Solution = SweptSolution;
  /// So many are launched before any is sampled, so that the slowest meet a good time to beat.
  static constexpr std::size_t batch_size = 16;

  /// Trouble on the bench, or an interruption, can leave a candidate checked but never timed.
  static bool is_untimed(const TunedCandidate& candidate) {
    return candidate.has_time() && candidate.measurement.time_us == 0;
  }
  static bool is_timed(const TunedCandidate& candidate) {
    return candidate.is(Outcome::timed) && !is_untimed(candidate);
  }

  /// Time may not run out before something is timed, unless something has hung.
  StopReason interruption() {
    const StopReason reason = run_.clock.interruption();
    if (reason == StopReason::time_limit && run_.may_overrun) return StopReason::none;
    report_.cut_short = report_.cut_short || reason != StopReason::none;
    return reason;
  }

  /// Whether tuning must stop, even if nothing is timed yet.
  bool is_late() {
    const bool late = run_.clock.interruption() != StopReason::none;
    report_.cut_short = report_.cut_short || late;
    return late;
  }

  [[nodiscard]] bool admits(std::size_t engine, const Setting& setting) const {
    return static_cast<bool>(setup_.admit(engine, setting, problem_));
  }

  void note_time(const TunedCandidate& candidate) {
    if (!is_timed(candidate)) return;
    best_us_ = std::min(best_us_, candidate.measurement.time_us);
    run_.may_overrun = false;
  }

  /// The stored winner or, failing that, the first engine's default: what runs if nothing is tuned.
  TunedCandidate* incumbent() {
    const auto& winner = measurer_.stored().winner;
    for (const std::string& name : {winner ? winner->solution : std::string(),
                                    setup_.solution(0, setup_.info(0).default_setting()).name}) {
      for (TunedCandidate& candidate : candidates_) {
        if (candidate.name() == name && is_timed(candidate)) return &candidate;
      }
    }
    return nullptr;
  }

  /// Whether the stored measurement spares this run from making one.
  [[nodiscard]] bool is_usable(const Measurement& entry) const {
    if (entry.outcome == Outcome::failed)
      return recheck_.has_failed(entry.solution) || measurer_.failure_stands(entry);
    if (!has_time(entry) || (entry.outcome == Outcome::dropped && options_.timing != Timing::race))
      return false;
    return !recheck_.needs_verdict(entry);
  }

  /// The new candidate, if it has to run.
  Result<TunedCandidate*> enter(const Solution& solution) {
    if (!entered_.insert(solution.name).second) return nullptr;
    KERNSEL_ASSIGN(TunedCandidate made, measurer_.candidate(solution));
    TunedCandidate& candidate = candidates_.emplace_back(std::move(made));
    if (candidate.is(Outcome::inadmissible)) return nullptr;
    ++spent_;
    if (const Measurement* known = measurer_.stored_entry(solution.name);
        known != nullptr && is_usable(*known)) {
      candidate.measurement = *known;
      candidate.stored = !recheck_.has_failed(solution.name);
      candidate.is_confirmed = recheck_.has_confirmed(solution.name);
      if (candidate.stored && candidate.is(Outcome::failed)) ++run_.replayed_failures;
      note_time(candidate);
      return nullptr;
    }
    if (!run_.hangs_too_often(solution.name)) return &candidate;
    candidate.fail_with(Reading::failed(FailureReason::hung, "it hung on other problems"),
                        "skipped");
    return nullptr;
  }

  Status evaluated(TunedCandidate& candidate) {
    note_time(candidate);
    KERNSEL_TRY(measurer_.record(candidate));
    run_.clock.evaluated(static_cast<double>(++report_.evaluations) / expected_evaluations_);
    return {};
  }

  Status measure(const std::vector<TunedCandidate*>& batch) {
    std::vector<TunedCandidate*> checked;
    for (TunedCandidate* candidate : batch) {
      if ((!checked.empty() && is_late()) || interruption() != StopReason::none) break;
      KERNSEL_ASSIGN(const bool passed, measurer_.check(*candidate));
      if (passed) checked.push_back(candidate);
      if (!passed) KERNSEL_TRY(evaluated(*candidate));
    }
    std::stable_sort(
        checked.begin(), checked.end(),
        [](const TunedCandidate* a, const TunedCandidate* b) { return a->first_us < b->first_us; });
    for (TunedCandidate* candidate : checked) {
      if ((std::isfinite(best_us_) || run_.clock.cancelled()) && interruption() != StopReason::none)
        break;
      KERNSEL_TRY(measurer_.time(*candidate, best_us_));
      KERNSEL_TRY(evaluated(*candidate));
    }
    return {};
  }

  Status try_each(const std::vector<Solution>& solutions, std::uint64_t budget) {
    std::vector<TunedCandidate*> waiting;
    for (const Solution& solution : solutions) {
      if (spent_ >= budget) break;
      KERNSEL_ASSIGN(TunedCandidate* const candidate, enter(solution));
      if (candidate != nullptr) waiting.push_back(candidate);
    }
    for (auto first = waiting.begin(); first != waiting.end();) {
      const auto last = first + std::min<std::ptrdiff_t>(batch_size, waiting.end() - first);
      KERNSEL_TRY(measure({std::exchange(first, last), last}));
    }
    return {};
  }

  Status try_solutions() {
    const std::uint64_t budget = options_.evaluations();
    KERNSEL_ASSIGN(const std::vector<Solution> listed, setup_.listed(problem_));
    const auto is_admitted = [&](const Solution& each) {
      return admits(each.engine, each.setting);
    };
    const std::uint64_t swept = setup_.swept
                                    ? static_cast<std::uint64_t>(std::count_if(
                                          setup_.swept->begin(), setup_.swept->end(), is_admitted))
                                    : budget;
    expected_evaluations_ =
        std::min(static_cast<double>(budget),
                 static_cast<double>(swept) + static_cast<double>(listed.size()));
    // Lists come best guess first. They get what the sweeps do not need, and half at least.
    KERNSEL_TRY(try_each(listed, budget - std::min(swept, budget / 2)));
    const bool hurried = options_.timing == Timing::race && swept > batch_size &&
                         options_.budget.time_per_problem != Budget::no_limit;
    const bool searches =
        !setup_.swept || (swept > 0 && (options_.strategy || swept > budget - spent_ || hurried));
    KERNSEL_TRY(searches ? search() : try_each(*setup_.swept, Budget::every_solution));
    return try_each(stored_solutions(), Budget::every_solution);
  }

  /// Those that are wanted and need no measuring.
  [[nodiscard]] std::vector<Solution> stored_solutions() const {
    std::vector<Solution> solutions;
    for (const Measurement& entry : measurer_.stored().entries) {
      auto solution = entered_.count(entry.solution) == 0 && is_usable(entry)
                          ? setup_.stored_solution(entry.solution)
                          : std::nullopt;
      if (solution && setup_.is_wanted(*solution) && admits(solution->engine, solution->setting))
        solutions.push_back(std::move(*solution));
    }
    return solutions;
  }

  Status search() {
    // Each problem draws its own points, so that between them they cover the space.
    const std::uint64_t seed =
        SplitMix::mixed(options_.seed ^ static_cast<std::uint64_t>(id_of(bytes_of(problem_))));
    std::vector<Solution> known = stored_solutions();
    const bool has_room = spent_ + known.size() < options_.evaluations();
    SweepSearch::Guides guides;
    if (has_room) {
      KERNSEL_ASSIGN(guides.starts, search_starts(run_, problem_));
      KERNSEL_ASSIGN(guides.priors, search_priors(run_, problem_));
    }
    SweepSearch searches(
        setup_.sweeps, options_.strategy ? options_.strategy : model_search(), seed, guides,
        [this](std::size_t engine, const Setting& setting) { return admits(engine, setting); },
        [this](std::size_t engine) { return setup_.filtered(engine) != nullptr || is_late(); });
    const auto tell = [&](const TunedCandidate& done) {
      searches.tell({done.engine, done.setting, done.name()},
                    done.has_time() ? std::optional(done.measurement.time_us) : std::nullopt);
    };
    // A failure that no longer stands is retried whether or not the search would come to it.
    for (const Measurement& entry : measurer_.stored().entries) {
      auto solution = entry.outcome == Outcome::failed && !is_usable(entry)
                          ? setup_.stored_solution(entry.solution)
                          : std::nullopt;
      if (solution && setup_.is_wanted(*solution)) known.push_back(std::move(*solution));
    }
    KERNSEL_TRY(try_each(known, Budget::every_solution));
    for (const TunedCandidate& candidate : candidates_) tell(candidate);
    while (spent_ < options_.evaluations() && interruption() == StopReason::none) {
      const std::optional<Solution> solution = searches.ask();
      if (!solution) break;
      KERNSEL_TRY(try_each({*solution}, Budget::every_solution));
      tell(candidates_.back());
    }
    if (searches.gave_up())
      report_.warnings.emplace_back("a search gave up: too few of its settings are admitted");
    return {};
  }

  /// Goes on until the winner has been right on several launches.
  Status decide() {
    for (;;) {
      if (options_.timing == Timing::race) KERNSEL_TRY(hold_final());
      rank();
      if (report_.winner() == nullptr || run_.store.read_only() || run_.clock.cancelled())
        return {};
      TunedCandidate& winner =
          *std::find_if(candidates_.begin(), candidates_.end(), [&](const TunedCandidate& each) {
            return each.name() == report_.winner()->measurement.solution;
          });
      if (winner.is_confirmed ||
          (options_.timing != Timing::race && !run_.is_banned(winner.name())))
        return {};
      report_.candidates.clear();
      KERNSEL_TRY(measurer_.checker().confirm({&winner}));
      if (winner.has_time()) return {};
      KERNSEL_TRY(measurer_.record(winner));
    }
  }

  void rank() {
    candidates_.erase(std::remove_if(candidates_.begin(), candidates_.end(), is_untimed),
                      candidates_.end());
    report_standings(standings(candidates_, incumbent(), options_.tie), options_, report_);
  }

  /// Screens again those that were dropped for being behind a solution that has since gone.
  Status revive() {
    best_us_ = HUGE_VAL;
    std::multimap<double, TunedCandidate*> dropped;
    for (TunedCandidate& candidate : candidates_) {
      note_time(candidate);
      if (candidate.is(Outcome::dropped))
        dropped.emplace(candidate.measurement.time_us, &candidate);
    }
    for (const auto& [time_us, candidate] : dropped) {
      if (time_us > RaceRules::finalist * best_us_ || (std::isfinite(best_us_) && is_late()) ||
          run_.clock.cancelled())
        break;
      if (run_.store.read_only()) {
        candidate->measurement.outcome = Outcome::timed;
        break;
      }
      candidate->samples.clear();
      KERNSEL_ASSIGN(const bool passed, measurer_.check(*candidate));
      if (passed) KERNSEL_TRY(measurer_.time(*candidate, best_us_));
      KERNSEL_TRY(evaluated(*candidate));
    }
    return {};
  }

  /// A final in which one fails is held again, since the others were judged beside it.
  Status hold_final() {
    if (TunedCandidate* const holder = incumbent(); holder != nullptr && report_.evaluations == 0) {
      const StoredProblem& stored = measurer_.stored();
      holder->finalist = stored.is_decided && stored.winner->solution == holder->name() &&
                         holder->measurement.samples >= RaceRules::min_rounds;
      if (holder->finalist) return {};
    }
    for (bool is_sound = false; !is_sound;) {
      KERNSEL_TRY(revive());
      std::vector<TunedCandidate*> timed;
      for (TunedCandidate& candidate : candidates_) {
        candidate.finalist = false;
        if (is_timed(candidate)) timed.push_back(&candidate);
      }
      if (timed.empty() || run_.store.read_only() || interruption() != StopReason::none) return {};
      KERNSEL_ASSIGN(is_sound, run_final(choose_finalists(timed, incumbent())));
    }
    return {};
  }

  Result<bool> run_final(const std::vector<TunedCandidate*>& finalists) {
    const auto all_stand = [&] {
      return std::all_of(finalists.begin(), finalists.end(),
                         [](auto* each) { return each->has_time(); });
    };
    for (TunedCandidate* candidate : finalists) {
      if (candidate->stored) KERNSEL_TRY(measurer_.check(*candidate));
    }
    if (all_stand()) KERNSEL_TRY(Final(measurer_.checker().sampler(), finalists).run());
    if (all_stand() && interruption() == StopReason::none)
      KERNSEL_TRY(measurer_.checker().confirm(finalists));
    const bool is_sound = all_stand();
    for (TunedCandidate* candidate : finalists) {
      if (candidate->finalist || !candidate->has_time()) KERNSEL_TRY(measurer_.record(*candidate));
    }
    return is_sound;
  }

  /// If the host's delays could not be kept out of one time, they go into all.
  Status level_the_field() {
    const auto stalled = [](const TunedCandidate& each) {
      return each.is(Outcome::timed) && !each.device_only;
    };
    if (options_.timing == Timing::survey ||
        std::none_of(candidates_.begin(), candidates_.end(), stalled)) {
      return {};
    }
    for (TunedCandidate& candidate : candidates_) {
      if (!candidate.is(Outcome::timed) || candidate.samples.empty()) continue;
      if (!candidate.device_only || interruption() != StopReason::none) continue;
      candidate.device_only = false;
      KERNSEL_TRY(measurer_.time(candidate, best_us_));
      KERNSEL_TRY(measurer_.record(candidate));
    }
    return {};
  }

  void doubt_the_reference() {
    const std::string& reference = measurer_.checker().assumed_reference();
    int against = 0;
    for (const TunedCandidate& candidate : candidates_) {
      if (candidate.measurement.failure == FailureReason::wrong_output) ++against;
      if (candidate.has_time() && candidate.name() != reference) return;
    }
    if (reference.empty() || against == 0) return;
    report_.warnings.push_back(fmt::format(
        "no other solution agrees with {}, which served as the reference and may be the wrong one",
        reference));
  }

  /// A narrower run leaves in place a faster winner that it did not look at.
  Status write_winner() {
    const CandidateResult& won = *report_.winner();
    if (won.stored && run_.store.read_only()) return {};
    if (const auto& earlier = measurer_.stored().winner) {
      const CandidateResult* const seen = report_.find(earlier->solution);
      const bool is_trusted = has_passed(*earlier) || !options_.check_outputs;
      if ((seen == nullptr || seen->excluded) && is_trusted &&
          earlier->time_us < won.measurement.time_us)
        return {};
      if (won.stored && seen == &won && measurer_.stored().is_decided) return {};
    }
    return run_.record(problem_, won.measurement, true);
  }

  TuningRun& run_;
  const TuningSetup& setup_;
  const TuneOptions& options_;
  AnyProblem problem_;
  ProblemMeasurer measurer_;
  Recheck recheck_;

  std::deque<TunedCandidate> candidates_;  ///< A deque, since batches point into it.
  std::unordered_set<std::string> entered_;
  double best_us_ = HUGE_VAL;
  std::uint64_t spent_ = 0;
  double expected_evaluations_ = 1;
  ProblemReport report_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
