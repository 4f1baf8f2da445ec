#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <kernsel/measure/detail/bench.hpp>
#include <kernsel/measure/statistics.hpp>
#include <kernsel/tune/tune_options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A candidate while its problem is being tuned.
struct Contender : CandidateResult {
  std::size_t engine = 0;
  double first_us = 0;     ///< Its first launch, which may include loading its code.
  double at_least_us = 0;  ///< What that launch took for certain.
  bool finalist = false;
  int retaken = 0;

  [[nodiscard]] const std::string& name() const { return measurement.solution; }
  [[nodiscard]] bool is(Outcome outcome) const { return measurement.outcome == outcome; }
  [[nodiscard]] bool has_time() const { return is(Outcome::timed) || is(Outcome::dropped); }
  [[nodiscard]] double fastest_us() const {
    return samples.empty() ? measurement.time_us
                           : *std::min_element(samples.begin(), samples.end());
  }

  void fail_with(const Trial& trial, std::string_view stage) {
    measurement.outcome = trial.refused ? Outcome::inadmissible : Outcome::failed;
    measurement.failure = trial.refused ? FailureReason::none : trial.failure;
    measurement.message = fmt::format("{}: {}", stage, trial.message);
    measurement.time_us = measurement.spread = 0;
    measurement.samples = static_cast<std::uint32_t>(samples.size());
    measurement.stop_reason = StopReason::none;
  }
};

/// Takes samples and turns them into measurements. The rules for when to stop are its users'.
class Sampler {
 public:
  /// `stop` says why no more samples should be taken, or `StopReason::none`.
  Sampler(Bench& bench, const TuneOptions& options, bool in_place, std::function<StopReason()> stop)
      : bench_(bench),
        options_(options),
        batched_(options.cache_mode == CacheMode::warm && !in_place),
        stop_(std::move(stop)) {}

  [[nodiscard]] const TuneOptions& options() const { return options_; }
  [[nodiscard]] StopReason interruption() const { return stop_(); }

  /// How many launches fill a sample. Eviction and restoring come between samples, so a cold or
  /// in-place launch is timed alone.
  [[nodiscard]] std::uint32_t launches(double launch_us, double sample_us) const {
    constexpr double most = 100;
    if (!batched_ || !(launch_us > 0)) return 1;
    return static_cast<std::uint32_t>(std::clamp(std::ceil(sample_us / launch_us), 1.0, most));
  }

  /// False if the contender failed, here and below.
  Result<bool> warm_up(Contender& contender) {
    KERNSEL_ASSIGN(const Trial trial, bench_.run({BenchOrder::Step::warm_up, contender.name()}));
    if (!trial.succeeded()) contender.fail_with(trial, "warm-up");
    return trial.succeeded();
  }

  Result<bool> take(Contender& contender, std::uint32_t launch_count) {
    const int max_retaken = std::max(requested_samples(), 8);
    for (bool slipped = false;;) {
      const SampleOptions how{options_.cache_mode, contender.device_only};
      KERNSEL_ASSIGN(Trial trial,
                     bench_.run({BenchOrder::Step::sample, contender.name(), launch_count, how}));
      if (trial.succeeded() && trial.time_us < 0 && contender.retaken++ < max_retaken) continue;
      if (trial.succeeded() && !(std::isfinite(trial.time_us) && trial.time_us >= 0)) {
        trial = bad_time(trial.time_us);
      }
      if (!trial.succeeded()) {
        contender.fail_with(trial, fmt::format("timed iteration {}", contender.samples.size()));
        return false;
      }
      if (contender.device_only && !trial.device_only) {
        // Once may be a busy host. Twice, and the launch itself must be waiting for the stream.
        contender.device_only = !std::exchange(slipped, true);
        if (contender.device_only) continue;
      }
      contender.samples.push_back(trial.time_us);
      return true;
    }
  }

  void conclude(Contender& contender, Outcome outcome, StopReason reason) const {
    const SampleStatistics statistics = statistics_of(contender.samples);
    const bool few = options_.timing == Timing::race || options_.timing == Timing::survey;
    // Of two samples, the slower is the more likely to have been disturbed.
    const double time_us = !few                            ? statistics.robust
                           : contender.samples.size() == 2 ? statistics.min
                                                           : statistics.median;
    if (!(std::isfinite(time_us) && time_us > 0)) {
      return contender.fail_with(bad_time(time_us), "timing");
    }
    Measurement& measurement = contender.measurement;
    measurement.outcome = outcome;
    measurement.time_us = time_us;
    measurement.spread = statistics.median_deviation * deviations_per_sigma / time_us;
    measurement.samples = static_cast<std::uint32_t>(contender.samples.size());
    measurement.stop_reason = reason;
    contender.stored = false;
  }

  [[nodiscard]] int requested_samples() const {
    if (options_.timing == Timing::fixed_average) return options_.timed_iterations;
    if (options_.timing == Timing::run_until_stable) return options_.max_iterations;
    return options_.survey_samples;
  }

 private:
  static Trial bad_time(double time_us) {
    return Trial::failed(FailureReason::bad_time, fmt::format("the timer gave {} us", time_us));
  }

  Bench& bench_;
  const TuneOptions& options_;
  bool batched_;
  std::function<StopReason()> stop_;
};

/// Whether the last `window` samples deviate by less than `threshold` of their mean.
inline bool is_stable(const std::vector<double>& samples, std::size_t window, double threshold) {
  if (samples.size() < window) return false;
  const SampleStatistics last = statistics_of({samples.data() + samples.size() - window, window});
  return last.mean == 0 || last.deviation / last.mean < threshold;
}

/// `Timing::fixed_average` and `Timing::run_until_stable`: warm-ups, then launches timed singly.
inline Status time_singly(Sampler& sampler, Contender& contender) {
  const TuneOptions& options = sampler.options();
  const bool fixed = options.timing == Timing::fixed_average;
  for (int i = 0; i < options.warmup_iterations; ++i) {
    KERNSEL_ASSIGN(const bool ran, sampler.warm_up(contender));
    if (!ran) return {};
  }
  contender.samples.clear();
  StopReason reason = StopReason::none;
  for (int taken = 1; reason == StopReason::none; ++taken) {
    KERNSEL_ASSIGN(const bool ran, sampler.take(contender, 1));
    if (!ran) return {};
    if (!fixed && is_stable(contender.samples, static_cast<std::size_t>(options.window_size),
                            options.stability_threshold)) {
      reason = StopReason::converged;
    } else if (taken == sampler.requested_samples()) {
      reason = fixed ? StopReason::converged : StopReason::sample_limit;
    } else {
      reason = sampler.interruption();
    }
  }
  sampler.conclude(contender, Outcome::timed, reason);
  return {};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
