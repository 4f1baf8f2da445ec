#pragma once

#include <map>

#include <kernsel/core/detail/ban_text.hpp>
#include <kernsel/measure/detail/bench.hpp>
#include <kernsel/results/results_store.hpp>
#include <kernsel/tune/detail/tuning_clock.hpp>
#include <kernsel/tune/detail/tuning_setup.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What a tuner keeps from one call to the next.
struct TunerState {
  TuningSetup setup;
  std::unique_ptr<Bench> bench;
  ResultsScope scope;
  std::map<std::string, std::size_t> hangs = {};  ///< On how many problems each solution has hung.
};

inline ResultsScope scope_of(const Catalog<>& catalog, CacheMode cache_mode) {
  ResultsScope scope{catalog.engine(0).schema(), catalog.device(), cache_mode};
  for (const EngineInfo* info : catalog.infos()) scope.engines[info->name] = info->version;
  return scope;
}

/// Lets the store find its entries under today's names, after knobs were added or renamed.
inline Status reconcile(ResultsStore& store, const ResultsScope& scope, Catalog<>& catalog) {
  return StoreAccess::reconcile(store, scope, [&](const std::string& stored) {
    const auto entry = catalog.find_stored(stored);
    return entry ? (*entry)->name : std::string();
  });
}

/// One call of a tuner: its clock, and what it knows of failures on other problems.
class TuningRun {
 public:
  TuningRun(TunerState& tuner, ResultsStore& results, std::size_t problem_count)
      : state(tuner),
        setup(tuner.setup),
        options(tuner.setup.options),
        store(results),
        clock(options, problem_count) {}

  TunerState& state;
  const TuningSetup& setup;
  const TuneOptions& options;
  ResultsStore& store;
  TuningClock clock;
  std::int64_t id = microseconds_now();
  /// The store has failed, or priming has: all tuning must end.
  bool is_aborted = false;
  std::uint64_t replayed_failures = 0;

  /// Call this first with the run's store, and with any other that holds earlier runs.
  Status take_up(ResultsStore& earlier) {
    KERNSEL_TRY(reconcile(earlier, state.scope, *setup.catalog));
    KERNSEL_ASSIGN(const std::vector<Ban> bans, earlier.bans(state.scope));
    for (const Ban& ban : bans) {
      KERNSEL_ASSIGN(
          const auto failed_in,
          StoreAccess::last_failure(earlier, state.scope, {ban.solution, ban.engine_version}));
      std::int64_t& known = failed_in_[ban.solution];
      known = std::max(known, failed_in.value_or(0));
      // A clock that was set back must not make today's passes look older than a failure.
      id = std::max(id, known);
      if (ban.cause != "hung" || options.retry_failed) continue;
      state.hangs[ban.solution] = std::max(state.hangs[ban.solution], ban.failed.size());
    }
    return {};
  }

  [[nodiscard]] bool is_banned(const std::string& solution) const {
    return failed_in_.count(solution) != 0;
  }

  /// Whether the solution has failed somewhere since this entry passed.
  [[nodiscard]] bool has_failed_since(const Measurement& entry) const {
    const auto failure = failed_in_.find(entry.solution);
    return failure != failed_in_.end() && entry.run < failure->second;
  }

  [[nodiscard]] bool hangs_too_often(const std::string& solution) const {
    constexpr std::size_t max_hangs = 2;
    const auto count = state.hangs.find(solution);
    return count != state.hangs.end() && count->second >= max_hangs;
  }

  Result<Reading> order(BenchOrder order) {
    // Time may not run out at once on what has only just begun.
    constexpr double grace_seconds = 1;
    if (!may_overrun) order.patience = clock.left().count() + grace_seconds;
    Result<Reading> reading = state.bench->run(order);
    if (reading && reading->failure == FailureReason::hung &&
        order.step != BenchOrder::Step::build) {
      ++state.hangs[order.solution];
      may_overrun = false;
    }
    return reading;
  }

  /// Whether a launch may go on past the budget, as it must until something is timed.
  bool may_overrun = true;

  Status record(const AnyProblem& problem, const Measurement& entry, bool wins = false) {
    if (!ban_cause(entry).empty()) failed_in_[entry.solution] = id;
    Status written = wins ? store.record_winner(state.scope, problem, entry)
                          : store.record(state.scope, problem, entry);
    is_aborted = is_aborted || !written;
    return written;
  }

  /// The other devices and versions in the store, whose times guide a search.
  Result<std::vector<ResultsScope>> prior_scopes() {
    if (!prior_scopes_) {
      KERNSEL_ASSIGN(prior_scopes_, StoreAccess::prior_scopes(store, state.scope));
    }
    return *prior_scopes_;
  }

  /// About the options, the store and its failures.
  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> all = setup.warnings;
    all.insert(all.end(), store.warnings().begin(), store.warnings().end());
    if (replayed_failures == 0) return all;
    all.push_back(
        fmt::format("failures that the store remembers were not run again ({} of them): {}",
                    replayed_failures, how_to_retry));
    return all;
  }

  static constexpr std::string_view how_to_retry =
      "to retry, set the option retry_failed, or run `kernsel results recheck STORE --failed`";

 private:
  std::map<std::string, std::int64_t> failed_in_;  ///< The last run in which each earned a ban.
  std::optional<std::vector<ResultsScope>> prior_scopes_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
