#pragma once

#include <cstdio>

#include <unistd.h>

#include <kernsel/cluster/detail/job_work.hpp>
#include <kernsel/learn/detail/learn_tables.hpp>
#include <kernsel/plan/autotune.hpp>
#include <kernsel/plan/detail/campaign.hpp>
#include <kernsel/plan/detail/tuner_measurer.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {
namespace planning {

/// One line on a terminal, which is gone at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_) std::fputs("\r\033[K", stderr);
  }

  void show(const TuneProgress& progress) {
    if (shown_ && progress.elapsed < *shown_ + Seconds(0.1)) return;
    shown_ = progress.elapsed;
    std::fputs(("\rautotune: " + progress.line() + "\033[K").c_str(), stderr);
  }

 private:
  std::optional<Seconds> shown_;
};

inline LearnOptions learn_options(const AutotuneOptions& given) {
  LearnOptions options;
  options.features = given.features;
  options.seed = given.seed;
  options.threads = thread_count(given.threads);
  return options;
}

/// Leaves each problem once, with a weight.
inline Status check_task(const Schema& schema, AutotuneTask& task) {
  KERNSEL_TRY(Campaign::check(task.budget));
  KERNSEL_TRY(learning::check_options(schema, learn_options(task.options)));
  const auto [problems, weights] = std::exchange(task.problems, {});
  KERNSEL_TRY(check_problems(schema, problems));
  if (problems.empty()) return fail(ErrorCode::invalid_value, "there is no problem to tune");
  if (!weights.empty() && weights.size() != problems.size())
    return fail(ErrorCode::invalid_value, "there are {} weights for {} problems", weights.size(),
                problems.size());
  std::map<AnyProblem, double> sums;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    const double weight = weights.empty() ? 1 : weights[i];
    if (!(weight > 0 && weight < 1e300))
      return fail(ErrorCode::invalid_value, "the weight of problem {} is {}, and must be above 0",
                  i, weight);
    sums[problems[i]] += weight;
  }
  for (const auto& [problem, weight] : sums) {
    task.problems.problems.push_back(problem);
    task.problems.weights.push_back(weight);
  }
  return {};
}

enum class Goal : std::uint8_t { timings, library };

/// `earlier` holds the results of other devices and versions.
inline Result<std::optional<AutotuneReport>> run_campaign(TuningRun& run,
                                                          const ResultsStore& earlier,
                                                          const AutotuneTask& task, Goal goal) {
  constexpr std::size_t max_priors = 4;
  constexpr double recheck_share = 0.1;
  const LearnOptions options = learn_options(task.options);
  run.clock.limit = task.budget.time;
  EngineSpace engines(run.setup, task.problems);
  KERNSEL_TRY(engines.add_solutions(task.options.baseline, options.seed));
  KERNSEL_ASSIGN(const auto scopes, StoreAccess::prior_scopes(earlier, run.state.scope));
  for (std::size_t i = 0; i < std::min(scopes.size(), max_priors); ++i) {
    KERNSEL_ASSIGN(TimingTable prior, earlier.timing_table(scopes[i]));
    engines.add_prior(std::move(prior));
  }

  ProgressLine line;
  TunerMeasurer::Progress progress = run.options.progress;
  if (!progress && !task.options.quiet && isatty(STDERR_FILENO) != 0)
    progress = [&](const TuneProgress& now) { line.show(now); };
  TunerMeasurer measurer(run, engines, options.threads, std::move(progress));
  KERNSEL_ASSIGN(const std::vector<Finding> stored,
                 measurer.stored(task.budget.time * recheck_share));
  Campaign campaign(engines.space(), measurer, task.budget, options);
  if (goal == Goal::timings) {
    KERNSEL_TRY(campaign.only_explore(stored));
    return std::optional<AutotuneReport>();
  }
  Result<CampaignResult> result = campaign.run(stored);
  const std::optional<Error> trouble = measurer.trouble();
  if (!result)
    return fail(trouble && result.error().code() == ErrorCode::no_solution ? *trouble
                                                                           : result.error());
  AutotuneReport& report = result->report;
  for (std::string& warning : run.warnings()) report.warnings.push_back(std::move(warning));
  if (trouble) report.warnings.emplace_back(trouble->message());
  if (!run.options.check_outputs) report.warnings.emplace_back("no output was checked");
  if (run.clock.cancelled()) report.warnings.emplace_back("tuning was cancelled");
  return std::optional(std::move(report));
}

}  // namespace planning

KERNSEL_DETAIL_INLINE Result<AutotuneReport> autotune_with(TunerState& state, ResultsStore& store,
                                                           AutotuneTask task) {
  KERNSEL_TRY(planning::check_task(state.scope.schema, task));
  if (store.read_only())
    return fail(ErrorCode::invalid_value,
                "{} is open only for reading; `learn` makes a library of it as it is",
                store.path());
  TuningRun run(state, store, task.problems.problems.size());
  KERNSEL_TRY(run.take_up(store));
  KERNSEL_ASSIGN(auto report, catching([&] {
                   return planning::run_campaign(run, store, task, planning::Goal::library);
                 }));
  return std::move(*report);
}

KERNSEL_DETAIL_INLINE Result<std::optional<AutotuneReport>> autotune_share(
    JobCoordinator& coordinator, TunerState& state, const std::string& folder, AutotuneTask task) {
  KERNSEL_TRY(planning::check_task(state.scope.schema, task));
  const std::vector<AnyProblem>& problems = task.problems.problems;
  const auto rank = static_cast<std::size_t>(coordinator.place().rank);
  const auto size = static_cast<std::size_t>(coordinator.place().size);
  // The rest is for one process, which learns from all the others and audits the result.
  const double explored = coordinator.gathers() ? 0.7 : 1;

  AutotuneOptions options = task.options;
  options.seed += rank;
  options.quiet = options.quiet || rank != 0;
  AutotuneTask share{{}, task.budget, options};
  for (std::size_t i = rank; i < problems.size(); i += size) {
    share.problems.problems.push_back(problems[i]);
    share.problems.weights.push_back(task.problems.weights[i]);
  }
  share.budget.time *= explored;
  share.budget.timings = static_cast<std::uint64_t>(
                             explored * std::min(static_cast<double>(task.budget.timings), 1e18) /
                             static_cast<double>(size)) +
                         1;
  const auto start = std::chrono::steady_clock::now();
  KERNSEL_TRY(take_part(
      coordinator, state, problems, 0, folder, [&](JobPart& part, TuningRun& run) -> Status {
        if (share.problems.problems.empty()) return {};
        KERNSEL_TRY(part.store().merge(part.earlier(), state.scope, share.problems.problems));
        KERNSEL_TRY(reconcile(part.store(), state.scope, *state.setup.catalog));
        KERNSEL_TRY(planning::run_campaign(run, part.earlier(), share, planning::Goal::timings));
        return part.end();
      }));

  std::optional<AutotuneReport> report;
  if (!coordinator.gathers()) return report;
  const Seconds spent = std::chrono::steady_clock::now() - start;
  task.budget.time = std::max(task.budget.time - spent, task.budget.time / 10);
  KERNSEL_TRY(take_part(
      coordinator, state, problems, 1, folder, [&](JobPart& part, TuningRun& run) -> Status {
        KERNSEL_ASSIGN(const std::optional<std::size_t> is_chosen, coordinator.next());
        if (!is_chosen) return {};
        KERNSEL_TRY(part.store().merge(part.earlier()));
        KERNSEL_TRY(reconcile(part.store(), state.scope, *state.setup.catalog));
        KERNSEL_ASSIGN(report,
                       planning::run_campaign(run, part.earlier(), task, planning::Goal::library));
        report->elapsed += spent;
        return part.end();
      }));
  return report;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
