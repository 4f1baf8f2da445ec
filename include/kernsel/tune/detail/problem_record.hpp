#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/results/results_store.hpp>
#include <kernsel/tune/detail/race.hpp>
#include <kernsel/tune/detail/tuning_plan.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What a tuner keeps from one problem to the next.
struct TunerState {
  TuningPlan plan;
  std::unique_ptr<Bench> bench;
  ResultsScope scope;
  std::map<std::string, int> hangs = {};  ///< On how many problems each solution has hung.
};

/// One problem's part of the results store: what earlier runs found, and how far it can be used.
class ProblemRecord {
 public:
  ProblemRecord(TunerState& state, AnyProblem problem, ResultsStore& store)
      : state_(state), plan_(state.plan), problem_(std::move(problem)), store_(store) {}

  Status read() {
    KERNSEL_ASSIGN(const auto entries, store_.measurements(state_.scope, problem_));
    for (const Measurement& entry : entries) entries_.emplace(entry.solution, entry);
    KERNSEL_ASSIGN(winner_, store_.winner(state_.scope, problem_));
    KERNSEL_ASSIGN(overtaken_, store_.read<bool>(state_.scope, [&](ScopeReader& reader) {
      return reader.is_winner_overtaken(problem_);
    }));
    const auto winner = winner_ ? plan_.solution(winner_->solution) : std::nullopt;
    winner_runs_ = winner && plan_.is_swept(*winner) && is_trusted(*winner_) &&
                   plan_.admits(winner->engine, winner->setting, problem_, state_.scope.device);
    return {};
  }

  /// Both are as they were when read.
  [[nodiscard]] const std::map<std::string, Measurement>& entries() const { return entries_; }
  [[nodiscard]] const std::optional<Measurement>& winner() const { return winner_; }
  [[nodiscard]] bool write_failed() const { return write_failed_; }
  [[nodiscard]] bool read_only() const { return store_.read_only(); }

  /// Whether this is the stored winner, and has won a final against all that is stored.
  [[nodiscard]] bool has_won(const Measurement& entry) const {
    return winner_ && winner_->solution == entry.solution && !overtaken_ &&
           entry.samples >= RaceRules::min_rounds;
  }

  /// The stored measurement, if it spares this run from making one.
  [[nodiscard]] const Measurement* usable(const std::string& solution) const {
    const auto found = entries_.find(solution);
    if (found == entries_.end()) return nullptr;
    const Measurement& entry = found->second;
    switch (entry.outcome) {
      case Outcome::timed:
        return is_trusted(entry) ? &entry : nullptr;
      case Outcome::failed:
        return plan_.options.retry_failed ? nullptr : &entry;
      case Outcome::dropped:
        // It was dropped for being behind a solution that may since have gone, or be barred.
        return plan_.options.timing == Timing::race && winner_runs_ &&
                       winner_->time_us < entry.time_us
                   ? &entry
                   : nullptr;
      default:
        return nullptr;
    }
  }

  /// Where searches start: for each engine, what won similar problems, and then its default.
  [[nodiscard]] Result<std::vector<SweptSolution>> starts() const {
    constexpr std::size_t similar_problems = 4;
    std::vector<SweptSolution> solutions;
    const auto add = [&](const std::string& name) {
      if (auto solution = plan_.solution(name)) solutions.push_back(std::move(*solution));
    };
    for (const EngineInfo& info : plan_.engines.infos) {
      ResultsScope scope = state_.scope;
      scope.engines = {{info.name, info.version}};
      KERNSEL_ASSIGN(const auto winners, store_.similar_winners(scope, problem_, similar_problems));
      for (const Winner& winner : winners) add(winner.measurement.solution);
      add(info.solution_name(info.default_setting()));
    }
    return solutions;
  }

  Status write(Measurement& entry) {
    const TuneOptions& options = plan_.options;
    entry.compiler = state_.bench->versions().compiler;
    entry.runtime = state_.bench->versions().runtime;
    if (entry.time_us > 0) entry.message = options.check_outputs ? "" : unchecked;
    if (entry.failure == FailureReason::hung) ++state_.hangs[entry.solution];
    if (entry.outcome == Outcome::failed) {
      log(options.logger, Severity::warning,
          fmt::format("{} on {}: {}", entry.solution, state_.scope.schema.text(problem_),
                      entry.message));
    }
    Status written = store_.record(state_.scope, problem_, entry);
    write_failed_ = write_failed_ || !written;
    return written;
  }

  /// Notes that a solution cannot run here at all, unless that is known.
  Status write_inadmissible(Measurement& entry) {
    const auto known = entries_.find(entry.solution);
    const bool is_news = known == entries_.end() || known->second.outcome != entry.outcome;
    return is_news && !read_only() ? write(entry) : Status();
  }

  /// A narrower run leaves in place a faster winner that it did not look at.
  Status write_winner(const ProblemReport& report) {
    const CandidateResult& won = *report.winner();
    if (won.stored && read_only()) return {};
    if (winner_) {
      const CandidateResult* const seen = report.find(winner_->solution);
      const bool unseen = seen == nullptr || seen->excluded;
      if (unseen && is_trusted(*winner_) && winner_->time_us < won.measurement.time_us) return {};
      if (won.stored && seen == &won) return {};
    }
    return store_.record_winner(state_.scope, problem_, won.measurement);
  }

 private:
  /// Stores hold these words.
  static constexpr const char* unchecked = "its output was not checked";

  [[nodiscard]] bool is_trusted(const Measurement& entry) const {
    return !plan_.options.check_outputs || entry.message != unchecked;
  }

  TunerState& state_;
  const TuningPlan& plan_;
  AnyProblem problem_;
  ResultsStore& store_;
  std::map<std::string, Measurement> entries_;
  std::optional<Measurement> winner_;
  bool winner_runs_ = false;
  bool overtaken_ = false;
  bool write_failed_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
