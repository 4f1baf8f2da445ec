#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <kernsel/measure/statistics.hpp>
#include <kernsel/tune/detail/tuning_run.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A candidate while its problem is being tuned.
struct TunedCandidate : CandidateResult {
  std::size_t engine = 0;
  double first_us = 0;     ///< Its first launch, which may include loading its code.
  double at_least_us = 0;  ///< What that launch took for certain.
  bool finalist = false;
  bool is_confirmed = false;  ///< It was right on several launches.
  bool is_doubtful = false;   ///< Its failure may be the device's.
  int retaken = 0;

  [[nodiscard]] const std::string& name() const { return measurement.solution; }
  [[nodiscard]] bool is(Outcome outcome) const { return measurement.outcome == outcome; }
  [[nodiscard]] bool has_time() const { return is(Outcome::timed) || is(Outcome::dropped); }
  [[nodiscard]] double fastest_us() const {
    return samples.empty() ? measurement.time_us
                           : *std::min_element(samples.begin(), samples.end());
  }

  void fail_with(const Reading& reading, std::string_view stage) {
    is_doubtful = reading.is_doubtful;
    stored = finalist = false;
    measurement.outcome = reading.refused ? Outcome::inadmissible : Outcome::failed;
    measurement.failure = reading.refused ? FailureReason::none : reading.failure;
    measurement.message = fmt::format("{}: {}", stage, reading.message);
    measurement.time_us = measurement.spread = 0;
    measurement.samples = static_cast<std::uint32_t>(samples.size());
    measurement.stop_reason = StopReason::none;
  }
};

/// Takes samples and turns them into measurements. The rules for when to stop are its users'.
class Sampler {
 public:
  /// `stop` says why no more samples should be taken, or `StopReason::none`.
  Sampler(TuningRun& run, bool in_place, bool checks_partly, std::function<StopReason()> stop)
      : run_(run),
        options_(run.options),
        batched_(options_.cache_mode == CacheMode::warm && !in_place),
        checks_partly_(checks_partly),
        stop_(std::move(stop)) {}

  [[nodiscard]] const TuneOptions& options() const { return options_; }
  [[nodiscard]] StopReason interruption() const { return stop_(); }

  /// The next sample starts from poisoned outputs, so that an inspection can follow.
  void prepare_inspection() { wants_fresh_outputs_ = options_.check_outputs; }
  /// Whether there has been such a sample since this was last asked.
  [[nodiscard]] bool can_inspect() {
    return !std::exchange(wants_fresh_outputs_, false) && options_.check_outputs;
  }

  /// How many launches fill a sample. Eviction and restoring come between samples, so a cold or
  /// in-place launch is timed alone.
  [[nodiscard]] std::uint32_t launches(double launch_us, double sample_us) const {
    constexpr double most = 100;
    if (!batched_ || !(launch_us > 0)) return 1;
    return static_cast<std::uint32_t>(std::clamp(std::ceil(sample_us / launch_us), 1.0, most));
  }

  /// False if the candidate failed, here and below.
  Result<bool> warm_up(TunedCandidate& candidate) {
    KERNSEL_ASSIGN(const Reading reading,
                   run_.order({BenchOrder::Step::warm_up, candidate.name()}));
    if (!reading.succeeded()) candidate.fail_with(reading, "warm-up");
    return reading.succeeded();
  }

  Result<bool> take(TunedCandidate& candidate, std::uint32_t launch_count) {
    const int max_retaken = std::max(requested_samples(), 8);
    for (bool slipped = false;;) {
      const SampleOptions how{options_.cache_mode, candidate.device_only};
      BenchOrder order{BenchOrder::Step::sample, candidate.name(), launch_count, how};
      order.flags.fresh_outputs = std::exchange(wants_fresh_outputs_, false);
      order.flags.partly = checks_partly_;
      KERNSEL_ASSIGN(Reading reading, run_.order(order));
      if (reading.succeeded() && reading.time_us < 0 && candidate.retaken++ < max_retaken) continue;
      if (reading.succeeded() && !(std::isfinite(reading.time_us) && reading.time_us >= 0)) {
        reading = bad_time(reading.time_us);
      }
      if (!reading.succeeded()) {
        candidate.fail_with(reading, fmt::format("timed iteration {}", candidate.samples.size()));
        return false;
      }
      if (candidate.device_only && !reading.device_only) {
        // Once may be a busy host. Twice, and the launch itself must be waiting for the stream.
        candidate.device_only = !std::exchange(slipped, true);
        if (candidate.device_only) continue;
      }
      candidate.samples.push_back(reading.time_us);
      return true;
    }
  }

  void conclude(TunedCandidate& candidate, Outcome outcome, StopReason reason) const {
    const SampleStatistics statistics = statistics_of(candidate.samples);
    const bool few = options_.timing == Timing::race || options_.timing == Timing::survey;
    // Of two samples, the slower is the more likely to have been disturbed.
    const double time_us = !few                            ? statistics.robust
                           : candidate.samples.size() == 2 ? statistics.min
                                                           : statistics.median;
    if (!(std::isfinite(time_us) && time_us > 0)) {
      return candidate.fail_with(bad_time(time_us), "timing");
    }
    Measurement& measurement = candidate.measurement;
    measurement.outcome = outcome;
    measurement.time_us = time_us;
    measurement.spread = statistics.median_deviation * deviations_per_sigma / time_us;
    measurement.samples = static_cast<std::uint32_t>(candidate.samples.size());
    measurement.stop_reason = reason;
    candidate.stored = false;
  }

  [[nodiscard]] int requested_samples() const {
    if (options_.timing == Timing::fixed_average) return options_.timed_iterations;
    if (options_.timing == Timing::run_until_stable) return options_.max_iterations;
    return options_.survey_samples;
  }

 private:
  static Reading bad_time(double time_us) {
    return Reading::failed(FailureReason::bad_time, fmt::format("the timer gave {} us", time_us));
  }

  TuningRun& run_;
  const TuneOptions& options_;
  bool batched_;
  bool checks_partly_;
  bool wants_fresh_outputs_ = false;
  std::function<StopReason()> stop_;
};

/// Whether the last `window` samples deviate by less than `threshold` of their mean.
inline bool is_stable(const std::vector<double>& samples, std::size_t window, double threshold) {
  if (samples.size() < window) return false;
  const SampleStatistics last = statistics_of({samples.data() + samples.size() - window, window});
  return last.mean == 0 || last.deviation / last.mean < threshold;
}

/// `Timing::fixed_average` and `Timing::run_until_stable`: warm-ups, then launches timed singly.
inline Status time_singly(Sampler& sampler, TunedCandidate& candidate) {
  const TuneOptions& options = sampler.options();
  const bool fixed = options.timing == Timing::fixed_average;
  for (int i = 0; i < options.warmup_iterations; ++i) {
    KERNSEL_ASSIGN(const bool ran, sampler.warm_up(candidate));
    if (!ran) return {};
  }
  candidate.samples.clear();
  StopReason reason = StopReason::none;
  for (int taken = 1; reason == StopReason::none; ++taken) {
    KERNSEL_ASSIGN(const bool ran, sampler.take(candidate, 1));
    if (!ran) return {};
    if (!fixed && is_stable(candidate.samples, static_cast<std::size_t>(options.window_size),
                            options.stability_threshold)) {
      reason = StopReason::converged;
    } else if (taken == sampler.requested_samples()) {
      reason = fixed ? StopReason::converged : StopReason::sample_limit;
    } else {
      reason = sampler.interruption();
    }
  }
  sampler.conclude(candidate, Outcome::timed, reason);
  return {};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
