#pragma once

#include <functional>
#include <queue>

#include <kernsel/core/admission.hpp>
#include <kernsel/learn/detail/made_up_problems.hpp>
#include <kernsel/learn/detail/time_model.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// What a solution needs on a problem, or nothing if it does not apply. It is called from one
/// thread.
using NeedsOn = std::function<std::optional<Needs>(const MadeUpProblem&, std::uint32_t solution)>;

/// Some solutions' predicted log times on a problem, less the least among those that apply.
struct Regrets {
  static constexpr float hopeless = 3;

  std::vector<float> values;
  std::vector<std::optional<Needs>> needs;
  float doubt = 0;  ///< What even the first choice is expected to lose.
};

/// Predictions lean to the slow side by the members' disagreement, so that a doubtful solution
/// yields to a proven one. A measured time counts for half.
inline std::vector<Regrets> regrets_of(const TimeModel& model, Span<MadeUpProblem> problems,
                                       const std::vector<std::uint32_t>& solutions,
                                       const NeedsOn& needs_on) {
  constexpr float caution = 0.5F;
  std::vector<Regrets> all(problems.size());
  for (std::size_t i = 0; i < problems.size(); ++i) {
    for (const std::uint32_t solution : solutions)
      all[i].needs.push_back(needs_on(problems[i], solution));
  }
  std::vector<std::size_t> place_of(model.inputs().knobs.size(), solutions.size());
  for (std::size_t i = 0; i < solutions.size(); ++i) place_of[solutions[i]] = i;
  run_each(problems.size(), model.threads(), [&](std::size_t position) {
    Regrets& regrets = all[position];
    const Forecast forecast = model.predict(problems[position].problem, solutions);
    regrets.values = forecast.mean;
    for (std::size_t i = 0; i < solutions.size(); ++i)
      regrets.values[i] += caution * forecast.deviation[i];

    if (const TimedProblem& source = model.problems()[problems[position].source];
        source.problem == problems[position].problem) {
      std::vector<std::pair<std::size_t, float>> errors;
      for (const Timed& timed : source.times) {
        const std::size_t i = place_of[timed.solution];
        if (i < solutions.size() && timed.log_time < source.times[0].log_time + 0.5F)
          errors.emplace_back(i, timed.log_time - regrets.values[i]);
      }
      float shared = 0;
      for (const auto& error : errors) shared += error.second / static_cast<float>(errors.size());
      for (const auto& [i, error] : errors) regrets.values[i] += (error - shared) / 2;
    }

    std::size_t best = solutions.size();
    for (std::size_t i = 0; i < solutions.size(); ++i) {
      if (regrets.needs[i] &&
          (best == solutions.size() || regrets.values[i] < regrets.values[best]))
        best = i;
    }
    if (best == solutions.size()) return;
    const float least = regrets.values[best];
    for (float& value : regrets.values) value = std::min(value - least, Regrets::hopeless);
    for (const std::vector<float>& member : forecast.members) {
      float lowest = member[best];
      for (std::size_t i = 0; i < solutions.size(); ++i)
        lowest = regrets.needs[i] ? std::min(lowest, member[i]) : lowest;
      // Members that learn from the same timings disagree by about half of their error.
      regrets.doubt += 2 * (member[best] - lowest) / static_cast<float>(forecast.members.size());
    }
  });
  return all;
}

/// Positions of up to `count` solutions, each the one that most lowers the mean regret of those
/// before it, after those in `first`. Callers who allow no workspace, no atomics or no wide loads
/// count too, for less, so that a refused choice is followed by a good one.
inline std::vector<std::size_t> shortlist(const std::vector<Regrets>& problems, std::size_t count,
                                          std::vector<std::size_t> first) {
  constexpr float strict_weight = 0.1F;
  // Leaving a problem with nothing is worse than leaving it the slowest.
  constexpr float uncovered = 3 * Regrets::hopeless;
  std::array<Limits, 4> callers;
  callers[1].workspace = 0;
  callers[2].deterministic_only = true;
  callers[3].alignment = 1;

  const std::size_t solutions = problems[0].values.size();
  std::vector<std::vector<float>> losses(solutions);
  for (const Regrets& problem : problems) {
    for (const Limits& limits : callers) {
      const auto admits = [&](const std::optional<Needs>& needs) {
        return needs && admit(*needs, limits, {}) == Refusal::none;
      };
      const bool is_strict = &limits != callers.data();
      if (is_strict && std::all_of(problem.needs.begin(), problem.needs.end(),
                                   [&](const auto& needs) { return !needs || admits(needs); }))
        continue;
      for (std::size_t i = 0; i < solutions; ++i) {
        losses[i].push_back((is_strict ? strict_weight : 1) *
                            (admits(problem.needs[i]) ? problem.values[i] : uncovered));
      }
    }
  }

  std::vector<float> least(losses[0].size(), uncovered);
  const auto take = [&](std::size_t solution) {
    for (std::size_t i = 0; i < least.size(); ++i)
      least[i] = std::min(least[i], losses[solution][i]);
  };
  for (const std::size_t solution : first) take(solution);
  // A gain can only fall as the list grows, so only the one that seems to lead is worked out again.
  std::priority_queue<std::pair<float, std::size_t>> gains;
  for (std::size_t i = 0; i < solutions; ++i) gains.emplace(HUGE_VALF, i);
  while (first.size() < count && !gains.empty()) {
    const std::size_t solution = gains.top().second;
    gains.pop();
    float gain = 0;
    for (std::size_t i = 0; i < least.size(); ++i)
      gain += std::max(0.0F, least[i] - losses[solution][i]);
    if (gain <= 0) continue;
    if (!gains.empty() && gain < gains.top().first) {
      gains.emplace(gain, solution);
    } else {
      take(solution);
      first.push_back(solution);
    }
  }
  return first;
}

/// By how much another solution must be predicted to beat the baseline, which is at `place` in
/// `problems`, for few picks to be clearly slower than it.
inline float baseline_margin(const TimeModel& model, const std::vector<Regrets>& problems,
                             std::size_t place) {
  constexpr float clearly_slower = 0.095F;
  constexpr float tolerated_share = 0.005F;
  // Until timings say otherwise, errors of a tenth are assumed.
  float squares = 3 * 0.01F;
  float count = 3;
  for (std::size_t i = 0; i < model.problems().size(); ++i) {
    const std::vector<Timed>& times = model.problems()[i].times;
    std::vector<std::uint32_t> solutions;
    solutions.reserve(times.size());
    for (const Timed& timed : times) solutions.push_back(timed.solution);
    const auto own = static_cast<std::size_t>(
        std::find(solutions.begin(), solutions.end(), model.baseline()) - solutions.begin());
    if (own == times.size() || times.size() < 2) continue;
    std::vector<float> unseen =
        model.predict(model.problems()[i].problem, solutions).members[model.unseen_by(i)];
    const float own_prediction = std::exchange(unseen[own], HUGE_VALF);
    const auto rival =
        static_cast<std::size_t>(std::min_element(unseen.begin(), unseen.end()) - unseen.begin());
    const float gain = times[own].log_time - times[rival].log_time;
    // Errors about a baseline that is far behind decide nothing.
    if (gain > 0.5F) continue;
    // Only a gain that is overrated does harm, so that side stands for both. A vendor's own choice
    // errs to the other: now and then it is far slower than any model expects.
    squares += 2 * std::pow(std::clamp(own_prediction - unseen[rival] - gain, 0.0F, 0.5F), 2.0F);
    count += 1;
  }
  // Errors have tails like Laplace's. The rivals above were not unseen, so theirs is added.
  const float scale = std::sqrt((squares / count + 0.03F * 0.03F) / 2);
  float margin = 0.01F;
  for (; margin < 1; margin += 0.01F) {
    float slower = 0;
    for (const Regrets& problem : problems) {
      const float gain = problem.needs[place] ? problem.values[place] : 0;
      if (gain > margin) slower += std::exp(-(gain + clearly_slower) / scale) / 2;
    }
    if (slower <= tolerated_share * static_cast<float>(problems.size())) break;
  }
  return margin;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
