#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <kernsel/tune/detail/sampler.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct RaceRules {
  /// A first launch this many times the best time is also the last.
  static constexpr double hopeless = 100;
  /// After each screening sample but the last, a candidate whose fastest is this many times the
  /// best time is dropped.
  static constexpr std::array<double, 2> too_slow{2, 1.3};
  static constexpr std::uint32_t screening_samples = 3;
  static constexpr double screening_sample_us = 100;
  /// What a lone launch may take beyond one of a batch. The first sample is often a lone launch.
  static constexpr double latency_us = 4;

  static constexpr double finalist = 1.1;
  static constexpr std::size_t max_finalists = 16;
  static constexpr double final_sample_us = 300;
  static constexpr std::uint32_t min_rounds = 5;
  /// Shared among the finalists that are left, so that two or three are told apart more finely.
  static constexpr std::uint32_t max_samples = 320;
  static constexpr std::uint32_t min_max_rounds = 40;
  static constexpr double final_us = 500'000;  ///< No further round starts after this much.

  /// A survey gives one sample to a candidate this many times slower than the best.
  static constexpr double surveyed_once = 4;
};

/// The standard error of a time, as a fraction of it. A median's is 1.25 times a mean's.
inline double uncertainty(const Measurement& entry) {
  return 1.25 * entry.spread / std::sqrt(static_cast<double>(std::max(entry.samples, 1U)));
}

/// Whether the true gap between two times may be less than `tie`.
inline bool within_noise(const Measurement& a, const Measurement& b, double tie) {
  const double gap = std::abs(a.time_us - b.time_us) / std::min(a.time_us, b.time_us);
  // Few samples may well understate their spread.
  const double errors = 3.3 + 10.0 / std::max(std::min(a.samples, b.samples), 1U);
  return gap <= tie + errors * std::hypot(uncertainty(a), uncertainty(b));
}

/// The best guess at one launch so far, for sizing a sample.
inline double estimate_us(const TunedCandidate& candidate) {
  return candidate.samples.empty() ? candidate.first_us : candidate.fastest_us();
}

/// The first part of a race. `best_us` is infinite while nothing is timed.
inline Status screen(Sampler& sampler, TunedCandidate& candidate, double best_us,
                     double hopeless_us, std::uint32_t samples) {
  if (std::isfinite(candidate.at_least_us) && candidate.at_least_us > hopeless_us) {
    candidate.samples = {candidate.at_least_us > 0.9 * candidate.first_us ? candidate.first_us
                                                                          : candidate.at_least_us};
    sampler.conclude(candidate, Outcome::dropped, StopReason::too_slow);
    return {};
  }
  for (std::uint32_t taken = 0; taken < samples; ++taken) {
    const auto launches = sampler.launches(estimate_us(candidate), RaceRules::screening_sample_us);
    KERNSEL_ASSIGN(const bool ran, sampler.take(candidate, launches));
    if (!ran) return {};
    // The first launch must be slow as well, so that one disturbed sample drops nobody.
    const double fastest_us =
        taken > 0 ? candidate.fastest_us()
                  : std::min(candidate.fastest_us(), candidate.first_us) - RaceRules::latency_us;
    if (taken < RaceRules::too_slow.size() && fastest_us > RaceRules::too_slow[taken] * best_us) {
      sampler.conclude(candidate, Outcome::dropped, StopReason::too_slow);
      return {};
    }
    if (const StopReason reason = sampler.interruption(); reason != StopReason::none) {
      sampler.conclude(candidate, Outcome::timed, reason);
      return {};
    }
  }
  sampler.conclude(candidate, Outcome::timed, StopReason::sample_limit);
  return {};
}

inline Status survey(Sampler& sampler, TunedCandidate& candidate, double best_us) {
  StopReason reason = StopReason::none;
  for (int taken = 1; reason == StopReason::none; ++taken) {
    const auto launches = sampler.launches(estimate_us(candidate), RaceRules::screening_sample_us);
    KERNSEL_ASSIGN(const bool ran, sampler.take(candidate, launches));
    if (!ran) return {};
    // As in screening, the first launch must bear out a lone sample.
    const double fastest_us = candidate.fastest_us();
    if (taken == sampler.requested_samples()) {
      reason = StopReason::sample_limit;
    } else if (fastest_us > RaceRules::surveyed_once * best_us &&
               fastest_us < 1.1 * candidate.first_us &&
               fastest_us > RaceRules::screening_sample_us) {
      reason = StopReason::too_slow;
    } else {
      reason = sampler.interruption();
    }
  }
  sampler.conclude(candidate, Outcome::timed, reason);
  return {};
}

/// Those of the timed that could still win, and the incumbent whatever its time.
inline std::vector<TunedCandidate*> choose_finalists(std::vector<TunedCandidate*> timed,
                                                     TunedCandidate* incumbent) {
  if (timed.empty()) return timed;
  double best_us = timed.front()->measurement.time_us;
  for (const TunedCandidate* each : timed) best_us = std::min(best_us, each->measurement.time_us);
  std::stable_sort(timed.begin(), timed.end(),
                   [](const TunedCandidate* a, const TunedCandidate* b) {
                     return a->fastest_us() < b->fastest_us();
                   });
  std::vector<TunedCandidate*> finalists;
  for (TunedCandidate* each : timed) {
    const bool close = each->fastest_us() <= RaceRules::finalist * best_us;
    if (each == incumbent || (close && finalists.size() < RaceRules::max_finalists)) {
      finalists.push_back(each);
    }
  }
  return finalists;
}

/// The second part of a race: rounds of one sample each, so that drift in clocks or load falls on
/// all alike. Those that fall clearly behind leave.
class Final {
 public:
  Final(Sampler& sampler, const std::vector<TunedCandidate*>& finalists) : sampler_(sampler) {
    const bool device_only =
        std::all_of(finalists.begin(), finalists.end(),
                    [](const TunedCandidate* each) { return each->device_only; });
    double best_us = finalists.front()->fastest_us();
    // Copies run, so that an interrupted final leaves the screening's times in place.
    for (TunedCandidate* finalist : finalists) {
      best_us = std::min(best_us, finalist->fastest_us());
      lanes_.push_back({finalist, *finalist});
      lanes_.back().copy.samples.clear();
      lanes_.back().copy.device_only = device_only;
    }
    launches_ = sampler.launches(best_us, RaceRules::final_sample_us);
  }

  Status run() {
    StopReason reason = StopReason::none;
    for (std::uint32_t rounds = 0; reason == StopReason::none && !lanes_.empty();) {
      reason = sampler_.interruption();
      if (reason != StopReason::none && rounds < RaceRules::screening_samples) return {};
      if (reason != StopReason::none) break;
      KERNSEL_TRY(run_round());
      if (++rounds >= RaceRules::min_rounds) reason = judge(rounds);
    }
    retire([](const TunedCandidate& /*copy*/) { return true; }, reason);
    return {};
  }

 private:
  struct Lane {
    TunedCandidate* finalist;
    TunedCandidate copy;
  };

  Status run_round() {
    for (Lane& lane : lanes_) {
      KERNSEL_ASSIGN(const bool ran, sampler_.take(lane.copy, launches_));
      if (!ran) continue;
      spent_us_ += lane.copy.samples.back() * launches_;
      sampler_.conclude(lane.copy, Outcome::timed, StopReason::none);
    }
    retire([](const TunedCandidate& copy) { return !copy.is(Outcome::timed); }, StopReason::none);
    // Nobody always goes first.
    if (!lanes_.empty()) std::rotate(lanes_.begin(), lanes_.begin() + 1, lanes_.end());
    return {};
  }

  StopReason judge(std::uint32_t rounds) {
    if (lanes_.empty()) return StopReason::none;
    const Lane& leading =
        *std::min_element(lanes_.begin(), lanes_.end(), [](const Lane& a, const Lane& b) {
          return a.copy.measurement.time_us < b.copy.measurement.time_us;
        });
    const Measurement leader = leading.copy.measurement;
    const double tie = sampler_.options().tie;
    // A few samples can understate the spread, so one good sample keeps a copy in. It is judged
    // after every round, so the margin is wider than for the one last verdict.
    const auto behind = [&](const TunedCandidate& copy) {
      return !within_noise(copy.measurement, leader, 3 * tie) && copy.fastest_us() > leader.time_us;
    };
    retire(behind, StopReason::too_slow);
    const bool settled = std::all_of(lanes_.begin(), lanes_.end(), [&](const Lane& lane) {
      return uncertainty(lane.copy.measurement) <= tie / 4;
    });
    if (lanes_.size() == 1 || settled) return StopReason::converged;
    if (rounds >= RaceRules::min_max_rounds && rounds * lanes_.size() >= RaceRules::max_samples)
      return StopReason::sample_limit;
    return spent_us_ > RaceRules::final_us ? StopReason::time_limit : StopReason::none;
  }

  template <class Leaves>
  void retire(Leaves leaves, StopReason reason) {
    const auto leaving = std::stable_partition(
        lanes_.begin(), lanes_.end(), [&](const Lane& lane) { return !leaves(lane.copy); });
    for (auto lane = leaving; lane != lanes_.end(); ++lane) {
      lane->copy.measurement.stop_reason = reason;
      lane->copy.finalist = true;
      *lane->finalist = std::move(lane->copy);
    }
    lanes_.erase(leaving, lanes_.end());
  }

  Sampler& sampler_;
  std::vector<Lane> lanes_;
  std::uint32_t launches_ = 1;
  double spent_us_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
