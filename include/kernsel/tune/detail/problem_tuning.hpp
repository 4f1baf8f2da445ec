#pragma once

#include <deque>
#include <string>
#include <vector>

#include <kernsel/search/model_search.hpp>
#include <kernsel/tune/detail/problem_record.hpp>
#include <kernsel/tune/detail/standings.hpp>
#include <kernsel/tune/detail/trials.hpp>
#include <kernsel/tune/detail/tuning_clock.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The tuning of one problem, from what the store knows to its winner.
class ProblemTuning {
 public:
  ProblemTuning(TunerState& state, const AnyProblem& problem, ResultsStore& store,
                TuningClock& clock)
      : state_(state),
        plan_(state.plan),
        options_(state.plan.options),
        problem_(problem),
        record_(state, problem, store),
        clock_(clock),
        trials_(plan_, *state.bench, problem, [this] { return interruption(); }) {
    report_.problem = problem;
  }

  /// An error ends all tuning: the store failed, or priming did. Other trouble is in the report.
  Result<ProblemReport> run() {
    KERNSEL_TRY(record_.read());
    const Status measured = catching([&]() -> Status {
      KERNSEL_TRY(try_solutions());
      return options_.timing == Timing::race ? hold_final() : level_the_field();
    });
    if (!measured && (record_.write_failed() || trials_.aborted())) return fail(measured.error());
    // Trouble on the bench, or an interruption, can leave contenders checked but never timed.
    contenders_.erase(std::remove_if(contenders_.begin(), contenders_.end(), is_untimed),
                      contenders_.end());
    rank_contenders(contenders_, incumbent(), options_, report_);
    doubt_the_reference();
    if (!measured) {
      report_.error = measured.error();
    } else if (report_.winner() == nullptr) {
      report_.error = no_winner(report_);
    } else {
      KERNSEL_TRY(record_.write_winner(report_));
    }
    return report_;
  }

 private:
  using Solution = SweptSolution;
  /// So many are launched before any is sampled, so that the slowest meet a good time to beat.
  static constexpr std::size_t heat_size = 16;
  static constexpr int max_hangs = 2;

  static bool is_untimed(const Contender& contender) {
    return contender.has_time() && contender.measurement.time_us == 0;
  }

  [[nodiscard]] const Device& device() const { return state_.bench->device(); }

  /// Time may not run out before something is timed.
  StopReason interruption() {
    const StopReason reason = clock_.interruption();
    if (reason == StopReason::time_limit && !std::isfinite(best_us_)) return StopReason::none;
    report_.cut_short = report_.cut_short || reason != StopReason::none;
    return reason;
  }

  /// Whether tuning must stop, even if nothing is timed yet.
  bool is_late() {
    const bool late = clock_.interruption() != StopReason::none;
    report_.cut_short = report_.cut_short || late;
    return late;
  }

  [[nodiscard]] bool admits(std::size_t engine, const Setting& setting) const {
    return plan_.admits(engine, setting, problem_, device());
  }

  /// The stored winner or, failing that, the first engine's default: what runs if nothing is tuned.
  Contender* incumbent() {
    const EngineInfo& first = plan_.engines.infos.front();
    for (const std::string& name : {record_.winner() ? record_.winner()->solution : std::string(),
                                    first.solution_name(first.default_setting())}) {
      for (Contender& contender : contenders_) {
        if (contender.name() == name && contender.is(Outcome::timed)) return &contender;
      }
    }
    return nullptr;
  }

  /// The new contender, if it has to run.
  Result<Contender*> enter(const Solution& solution) {
    const auto needs = plan_.engines.needs(solution.engine, problem_, device(), solution.setting);
    Contender& contender = contenders_.emplace_back();
    contender.engine = solution.engine;
    contender.setting = solution.setting;
    Measurement& entry = contender.measurement;
    entry.solution = solution.name;
    entry.engine_version = plan_.engines.infos[solution.engine].version;
    entry.cache_mode = options_.cache_mode;
    entry.workspace = needs ? needs->workspace : 0;
    if (const auto bar = plan_.bar(solution.engine, solution.setting, problem_, device(), needs)) {
      entry.outcome = Outcome::inadmissible;
      entry.message = bar->reason;
      contender.excluded = bar->by_caller;
      if (!bar->by_caller) KERNSEL_TRY(record_.write_inadmissible(entry));
      return nullptr;
    }
    ++spent_;
    if (const Measurement* known = record_.usable(solution.name)) {
      entry = *known;
      contender.stored = true;
      if (contender.is(Outcome::timed)) best_us_ = std::min(best_us_, entry.time_us);
      return nullptr;
    }
    const auto hangs = state_.hangs.find(solution.name);
    if (hangs == state_.hangs.end() || hangs->second < max_hangs) return &contender;
    contender.fail_with(Trial::failed(FailureReason::hung, "it hung on other problems"), "skipped");
    return nullptr;
  }

  Status evaluated(Contender& contender) {
    if (contender.is(Outcome::timed)) best_us_ = std::min(best_us_, contender.measurement.time_us);
    KERNSEL_TRY(record_.write(contender.measurement));
    clock_.evaluated(static_cast<double>(++report_.evaluations) / expected_evaluations_);
    return {};
  }

  Status run_heat(const std::vector<Contender*>& heat) {
    std::vector<Contender*> qualified;
    for (Contender* contender : heat) {
      if ((!qualified.empty() && is_late()) || interruption() != StopReason::none) break;
      KERNSEL_ASSIGN(const bool passed, trials_.qualify(*contender));
      if (passed) qualified.push_back(contender);
      if (!passed) KERNSEL_TRY(evaluated(*contender));
    }
    std::stable_sort(
        qualified.begin(), qualified.end(),
        [](const Contender* a, const Contender* b) { return a->first_us < b->first_us; });
    for (Contender* contender : qualified) {
      if (interruption() != StopReason::none) break;
      Sampler& sampler = trials_.sampler();
      KERNSEL_TRY(options_.timing == Timing::race     ? screen(sampler, *contender, best_us_)
                  : options_.timing == Timing::survey ? survey(sampler, *contender, best_us_)
                                                      : time_singly(sampler, *contender));
      KERNSEL_TRY(evaluated(*contender));
    }
    return {};
  }

  Status try_solutions() {
    const std::uint64_t budget = options_.evaluations();
    expected_evaluations_ = static_cast<double>(budget);
    if (!plan_.listed) return search();
    const auto admitted = static_cast<std::uint64_t>(
        std::count_if(plan_.listed->begin(), plan_.listed->end(),
                      [&](const Solution& each) { return admits(each.engine, each.setting); }));
    expected_evaluations_ = static_cast<double>(std::min(budget, admitted));
    const bool hurried = options_.timing == Timing::race && admitted > heat_size &&
                         options_.budget.time_per_problem != Budget::no_limit;
    if (admitted > 0 && (options_.strategy || admitted > budget || hurried)) return search();
    std::vector<Contender*> waiting;
    for (const Solution& solution : *plan_.listed) {
      KERNSEL_ASSIGN(Contender* const contender, enter(solution));
      if (contender != nullptr) waiting.push_back(contender);
    }
    for (auto first = waiting.begin(); first != waiting.end();) {
      const auto last = first + std::min<std::ptrdiff_t>(heat_size, waiting.end() - first);
      KERNSEL_TRY(run_heat({std::exchange(first, last), last}));
    }
    return {};
  }

  Status search() {
    KERNSEL_ASSIGN(const auto first, record_.starts());
    SweepSearch searches(
        plan_.sweeps, options_.strategy ? options_.strategy : model_search(), options_.seed, first,
        [this](std::size_t engine, const Setting& setting) { return admits(engine, setting); },
        [this](std::size_t engine) { return plan_.filtered(engine) != nullptr || is_late(); });
    const auto attempt = [&](const Solution& solution) -> Status {
      KERNSEL_ASSIGN(Contender* const waiting, enter(solution));
      if (waiting != nullptr) KERNSEL_TRY(run_heat({waiting}));
      const Contender& done = contenders_.back();
      searches.tell(solution,
                    done.has_time() ? std::optional(done.measurement.time_us) : std::nullopt);
      return {};
    };
    for (const auto& [name, entry] : record_.entries()) {
      const auto solution = plan_.solution(name);
      if (solution && solution->name == name && plan_.is_swept(*solution) && record_.usable(name) &&
          admits(solution->engine, solution->setting)) {
        KERNSEL_TRY(attempt(*solution));
      }
    }
    while (spent_ < options_.evaluations() && interruption() == StopReason::none) {
      const std::optional<Solution> solution = searches.ask();
      if (!solution) break;
      KERNSEL_TRY(attempt(*solution));
    }
    if (searches.gave_up()) {
      report_.warnings.emplace_back("a search gave up: too few of its settings are admitted");
    }
    return {};
  }

  Status hold_final() {
    std::vector<Contender*> timed;
    for (Contender& contender : contenders_) {
      if (contender.is(Outcome::timed) && !is_untimed(contender)) timed.push_back(&contender);
    }
    Contender* const holder = incumbent();
    if (report_.evaluations == 0) {
      const bool decided = holder != nullptr && record_.has_won(holder->measurement);
      if (decided) holder->finalist = true;
      if (decided || record_.read_only()) return {};
    }
    if (timed.empty() || interruption() != StopReason::none) return {};
    std::vector<Contender*> finalists;
    for (Contender* contender : choose_finalists(timed, holder)) {
      KERNSEL_ASSIGN(const bool passed, contender->stored ? trials_.qualify(*contender) : true);
      if (passed) finalists.push_back(contender);
      if (!passed) KERNSEL_TRY(record_.write(contender->measurement));
    }
    if (finalists.empty()) return {};
    KERNSEL_TRY(Final(trials_.sampler(), finalists).run());
    for (Contender* contender : finalists) {
      if (contender->finalist) KERNSEL_TRY(record_.write(contender->measurement));
    }
    return {};
  }

  /// If the host's delays could not be kept out of one time, they go into all.
  Status level_the_field() {
    const auto stalled = [](const Contender& each) {
      return each.is(Outcome::timed) && !each.device_only;
    };
    if (options_.timing == Timing::survey ||
        std::none_of(contenders_.begin(), contenders_.end(), stalled)) {
      return {};
    }
    for (Contender& contender : contenders_) {
      if (!contender.is(Outcome::timed) || contender.samples.empty()) continue;
      if (!contender.device_only || interruption() != StopReason::none) continue;
      contender.device_only = false;
      KERNSEL_TRY(time_singly(trials_.sampler(), contender));
      KERNSEL_TRY(record_.write(contender.measurement));
    }
    return {};
  }

  void doubt_the_reference() {
    const std::string& reference = trials_.assumed_reference();
    int against = 0;
    for (const Contender& contender : contenders_) {
      if (contender.measurement.failure == FailureReason::wrong_output) ++against;
      if (contender.has_time() && contender.name() != reference) return;
    }
    if (reference.empty() || against == 0) return;
    report_.warnings.push_back(fmt::format(
        "no other solution agrees with {}, which served as the reference and may be the wrong one",
        reference));
  }

  TunerState& state_;
  const TuningPlan& plan_;
  const TuneOptions& options_;
  AnyProblem problem_;
  ProblemRecord record_;
  TuningClock& clock_;
  Trials trials_;

  std::deque<Contender> contenders_;  ///< A deque, since heats point into it.
  double best_us_ = std::numeric_limits<double>::infinity();
  std::uint64_t spent_ = 0;
  double expected_evaluations_ = 1;
  ProblemReport report_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
