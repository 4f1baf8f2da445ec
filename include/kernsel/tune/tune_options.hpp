#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/core/log.hpp>
#include <kernsel/core/request.hpp>
#include <kernsel/knobs/sweep.hpp>
#include <kernsel/measure/compare.hpp>
#include <kernsel/search/search.hpp>
#include <kernsel/tune/tune_report.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

enum class Timing : std::uint8_t {
  race,    ///< Screens cheaply, drops the hopeless, and interleaves the finalists.
  survey,  ///< A few samples of every admissible solution, none dropped: for a timing table.
  run_until_stable,
  fixed_average,
};

/// Whether engines with the knob `global.benchmarking` first run once with it set.
enum class Priming : std::uint8_t { off, abort_on_failure, measure_unprimed_on_failure };

struct Budget {
  static constexpr std::uint64_t every_solution = std::numeric_limits<std::uint64_t>::max();
  static constexpr std::uint64_t usual_evaluations = 200;
  static constexpr Seconds no_limit{std::numeric_limits<double>::infinity()};

  /// For each problem, stored ones included. By default it is `usual_evaluations` for a race with
  /// the default search, and otherwise `every_solution`.
  std::optional<std::uint64_t> evaluations;
  /// Both are looked at between launches. A problem that has begun times at least one solution.
  Seconds time_per_problem = no_limit;
  Seconds time = no_limit;
};

/// Given the timed candidates in the default order, returns each position once, best first.
using RankCandidates = std::function<std::vector<std::size_t>(const std::vector<CandidateResult>&)>;

struct TuneOptions {
  // What is tried.
  std::vector<SweepSpec> sweeps;          ///< By default, the whole space of every engine.
  std::vector<std::string> only_engines;  ///< By default, all.
  std::vector<std::string> excluded_engines;
  Limits limits;      ///< Workspace, notes and the rest, as in a request.
  Strategy strategy;  ///< By default, every solution if the budget allows, or else model_search.
  std::uint64_t seed = 1;
  Budget budget;
  bool retry_failed = false;  ///< Run again what the store remembers as failed.

  // How it is timed.
  Timing timing = Timing::race;
  CacheMode cache_mode = CacheMode::warm;
  Priming priming = Priming::off;
  double tie = 0.005;  ///< Times closer than this fraction are tied, however steady they are.
  int survey_samples = 3;
  int warmup_iterations = 1;  ///< For run_until_stable and fixed_average, after the output check.
  int timed_iterations = 10;  ///< For fixed_average.
  int max_iterations = 100;   ///< This and the next two are for run_until_stable.
  int window_size = 3;
  double stability_threshold = 0.05;
  RankCandidates ranking;

  // How it is checked.
  bool check_outputs = true;
  /// The solution whose outputs are right, unless the arguments' maker gives a reference. By
  /// default, the first that applies of the last engine, which should be the plainest.
  std::string reference;
  Comparer compare = compare_on_gpu();
  Seconds hang_time{60};  ///< What a worker may take for one build and launch.

  // How it is watched.
  std::function<bool()> cancelled;
  std::function<void(const TuneProgress&)> progress;  ///< Called after each evaluation and problem.
  Logger logger;

  [[nodiscard]] std::uint64_t evaluations() const {
    return budget.evaluations.value_or(
        timing == Timing::race && !strategy ? Budget::usual_evaluations : Budget::every_solution);
  }

  /// Fails, naming the option, if one is out of range.
  [[nodiscard]] Status status() const {
    const auto require = [](bool holds, std::string_view option, auto value,
                            std::string_view rule) -> Status {
      if (holds) return {};
      return fail(ErrorCode::invalid_value, "the option {} is {}, and must be {}", option, value,
                  rule);
    };
    KERNSEL_TRY(
        require(warmup_iterations >= 0, "warmup_iterations", warmup_iterations, "0 or more"));
    if (timing == Timing::fixed_average) {
      KERNSEL_TRY(
          require(timed_iterations >= 1, "timed_iterations", timed_iterations, "1 or more"));
    }
    if (timing == Timing::run_until_stable) {
      KERNSEL_TRY(require(window_size >= 2, "window_size", window_size, "2 or more"));
      KERNSEL_TRY(require(max_iterations >= window_size, "max_iterations", max_iterations,
                          "window_size or more"));
      KERNSEL_TRY(require(stability_threshold > 0 && stability_threshold < 1, "stability_threshold",
                          stability_threshold, "above 0 and below 1"));
    }
    KERNSEL_TRY(require(survey_samples >= 1, "survey_samples", survey_samples, "1 or more"));
    KERNSEL_TRY(require(tie >= 0 && tie < 1, "tie", tie, "0 or more, and below 1"));
    KERNSEL_TRY(require(evaluations() >= 1, "budget.evaluations", evaluations(), "1 or more"));
    const auto require_time = [&](std::string_view option, Seconds time) {
      return require(time.count() > 0, option, time.count(), "above 0 seconds");
    };
    KERNSEL_TRY(require_time("budget.time", budget.time));
    KERNSEL_TRY(require_time("budget.time_per_problem", budget.time_per_problem));
    KERNSEL_TRY(require_time("hang_time", hang_time));
    return require(static_cast<bool>(compare), "compare", "empty", "set");
  }
};

KERNSEL_DETAIL_END_NAMESPACE
