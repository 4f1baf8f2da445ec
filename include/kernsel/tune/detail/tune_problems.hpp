#pragma once

#include <kernsel/tune/detail/problem_tuning.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Tunes problems one after another, and gathers the report.
class TuneProblems {
 public:
  explicit TuneProblems(TuningRun& run) : run_(run) {}

  [[nodiscard]] const TuneReport& report() const { return report_; }
  void cut_short() { report_.cut_short = true; }

  Status add(const AnyProblem& problem) {
    KERNSEL_ASSIGN(ProblemReport tuned, tune(problem));
    if (tuned.winner() != nullptr && !run_.is_banned(tuned.winner()->measurement.solution)) {
      trusting_.push_back(report_.problems.size());
    }
    report_.cut_short = report_.cut_short || tuned.cut_short;
    report_.problems.push_back(std::move(tuned));
    run_.clock.finished_problem();
    return {};
  }

  Result<TuneReport> finish() {
    // A winner that has since failed elsewhere may have passed here by luck.
    for (const std::size_t position : trusting_) {
      ProblemReport& first = report_.problems[position];
      const std::string winner = first.winner()->measurement.solution;
      if (!run_.is_banned(winner) || run_.clock.over()) continue;
      const std::uint64_t replayed = run_.replayed_failures;
      KERNSEL_ASSIGN(ProblemReport again, tune(first.problem));
      run_.replayed_failures = replayed;
      again.evaluations += first.evaluations;
      if (again.winner() == nullptr || again.winner()->measurement.solution != winner)
        first = std::move(again);
    }
    KERNSEL_ASSIGN(report_.bans, run_.store.bans(run_.state.scope));
    report_.warnings = run_.warnings();
    for (std::string& line : ban_lines(report_.bans)) report_.warnings.push_back(std::move(line));
    return std::move(report_);
  }

 private:
  Result<ProblemReport> tune(const AnyProblem& problem) {
    const std::string place = run_.state.scope.schema.text(problem);
    Result<ProblemReport> tuned = ProblemTuning(run_, problem).run();
    if (!tuned) return fail(tuned.error().at(place));
    if (tuned->error) {
      tuned->error = tuned->error->at(place);
      log(run_.options.logger, Severity::error, tuned->error->message());
    }
    for (const std::string& warning : tuned->warnings) {
      log(run_.options.logger, Severity::warning, fmt::format("{}: {}", place, warning));
    }
    return tuned;
  }

  TuningRun& run_;
  TuneReport report_;
  std::vector<std::size_t> trusting_;  ///< The problems whose winner was under no ban.
};

/// Fails if one has not the schema's fields, as an untyped problem may not.
inline Status check_problems(const Schema& schema, const std::vector<AnyProblem>& problems) {
  for (std::size_t i = 0; i < problems.size(); ++i) {
    if (problems[i].values.size() == schema.fields.size()) continue;
    return fail(ErrorCode::invalid_value, "problem {} has {} values, and a {} has {} fields", i,
                problems[i].values.size(), schema.name, schema.fields.size());
  }
  return {};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
