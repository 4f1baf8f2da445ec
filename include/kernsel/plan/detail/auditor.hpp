#pragma once

#include <kernsel/plan/detail/planner.hpp>
#include <kernsel/plan/report.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::planning {

/// Scores the picks that ship, on the problems that were held out. Each pick is timed beside one
/// fixed solution, the baseline, one at random, and those most likely to beat it.
class Auditor {
 public:
  static constexpr std::size_t fewest_each = 5;

  Auditor(const PlanningSpace& space, Knowledge& known, Planner& planner)
      : space_(space), known_(known), planner_(planner) {}

  /// At most `count` timings, of solutions that are built.
  Result<std::vector<Visit>> plan(const learning::ModelNodes& model, std::size_t count) {
    const std::vector<std::uint32_t>& held_out = planner_.held_out();
    const std::size_t problems =
        std::min(held_out.size(), count / std::min(fewest_each, space_.solutions.size()));
    if (problems < 2 || model.kept.empty()) return std::vector<Visit>();
    KERNSEL_ASSIGN(const auto library, learning::library_of(space_.schema, model));
    const Selector<AnyProblem> selector(library, space_.device);
    std::unordered_map<std::string_view, std::uint32_t> positions;
    for (std::uint32_t i = 0; i < space_.solutions.size(); ++i)
      positions.emplace(space_.solutions[i], i);
    planner_.find_leaders();

    std::vector<Visit> visits;
    for (std::size_t i = 0; i < problems; ++i) {
      const std::uint32_t problem = held_out[i];
      const auto applies = [&](std::string_view name) {
        return known_.applies(problem, positions.at(name));
      };
      KERNSEL_ASSIGN(const Ranking top, selector.find_top_solutions({space_.problems[problem]}, 1,
                                                                    [&](const Solution& solution) {
                                                                      return applies(solution.name);
                                                                    }));
      if (top.empty()) continue;
      // A baseline comes first in the list, whatever its merit.
      const auto from = model.kept.begin() + (space_.baseline && model.kept.size() > 1 ? 1 : 0);
      const auto fixed = std::find_if(from, model.kept.end(), applies);
      Case& added = cases_.emplace_back(Case{problem, positions.at(top.front().solution->name)});
      added.fixed = fixed != model.kept.end() ? positions.at(*fixed) : added.pick;
      visits.push_back(visit_for(added, count / problems));
    }
    return visits;
  }

  /// After the visits have been made.
  void conclude(AutotuneReport& report) const {
    std::vector<double> picks, fixed, baseline, losses, leads;
    double unbuilt = 0;
    for (const Case& each : cases_) {
      const double best_us = known_.best_us(each.problem);
      if (best_us == HUGE_VAL) continue;
      const auto score = [&](std::uint32_t solution) {
        constexpr double failure = 0.1;
        const TimingTable::Entry* const entry = known_.find(each.problem, solution);
        return entry != nullptr && entry->time_us > 0 ? best_us / entry->time_us : failure;
      };
      const auto was_tried = [&](std::optional<std::uint32_t> solution) {
        return solution && known_.find(each.problem, *solution) != nullptr;
      };
      picks.push_back(score(each.pick));
      losses.push_back(-std::log(picks.back()));
      unbuilt += each.unbuilt_gain;
      report.audit.untimed += was_tried(each.pick) ? 0U : 1U;
      fixed.push_back(was_tried(each.fixed) ? score(each.fixed) : picks.back());
      if (was_tried(each.random)) leads.push_back(std::log(picks.back() / score(*each.random)));
      if (!was_tried(space_.baseline)) continue;
      baseline.push_back(score(*space_.baseline));
      report.audit.behind_baseline += baseline.back() > 1.1 * picks.back() ? 1U : 0U;
    }
    if (picks.size() < 2) return;
    report.audit.problems = picks.size();
    report.audit.picks = quality_of(picks);
    report.audit.single_best = quality_of(fixed).geometric_mean;
    report.audit.baseline = quality_of(baseline).geometric_mean;

    // A short search sees only part of what a pick loses, and few problems may be lucky ones.
    const auto [loss, error] = mean_and_error(losses);
    const auto count = static_cast<double>(picks.size());
    const double unbuilt_share =
        1 - std::min(1.0, static_cast<double>(planner_.builds()) /
                              static_cast<double>(
                                  std::set(space_.builds.begin(), space_.builds.end()).size()));
    const double unseen = report.is_exhaustive
                              ? 0
                              : 0.25 * loss + (unbuilt + 0.4) / count +
                                    unbuilt_share / static_cast<double>(planner_.builds() + 4);
    report.estimate = std::exp(-loss - unseen - error / 2);
    if (const auto [lead, doubt] = mean_and_error(leads);
        leads.size() > 3 && lead < 2 * doubt && loss > 0.03) {
      report.warnings.emplace_back(
          "the picks do not clearly beat solutions drawn at random: the times may be mostly noise, "
          "or depend on something that is not a field");
    }
  }

 private:
  struct Case {
    std::uint32_t problem;
    std::uint32_t pick;
    std::uint32_t fixed = 0;
    std::optional<std::uint32_t> random = {};
    double unbuilt_gain = 0;  ///< What the model expects of solutions that were never built.
  };

  static std::pair<double, double> mean_and_error(const std::vector<double>& values) {
    const auto count = std::max(static_cast<double>(values.size()), 2.0);
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return {mean, std::sqrt(squares / (count - 1) / count)};
  }

  Visit visit_for(Case& audited, std::size_t count) {
    Visit visit{audited.problem, {}};
    const auto add = [&](std::uint32_t solution) {
      const bool is_new = known_.is_open(visit.problem, solution) &&
                          std::count(visit.solutions.begin(), visit.solutions.end(), solution) == 0;
      if (is_new && visit.solutions.size() < count) visit.solutions.push_back(solution);
    };
    add(audited.pick);
    if (space_.baseline) add(*space_.baseline);
    add(audited.fixed);
    std::vector<std::uint32_t> rivals = planner_.candidates(
        visit.problem, std::min(4 * count + 256, space_.solutions.size()), false);
    if (rivals.empty()) return visit;
    rivals.push_back(audited.pick);
    const learning::Forecast forecast =
        known_.model().predict(space_.problems[visit.problem], rivals);
    const auto hope = [&](std::uint32_t i) { return forecast.mean[i] - forecast.deviation[i]; };
    std::vector<std::uint32_t> built;
    for (const std::uint32_t i :
         sorted_positions(rivals.size(), [&](auto a, auto b) { return hope(a) < hope(b); })) {
      if (!planner_.is_built(rivals[i]) && rivals[i] != audited.pick) continue;
      if (built.empty())
        audited.unbuilt_gain = std::max(0.0F, forecast.mean[i] - forecast.mean[forecast.best()]);
      built.push_back(rivals[i]);
    }
    if (cases_.size() % 2 == 1)
      add(audited.random.emplace(built[planner_.draws().below(built.size())]));
    for (std::size_t i = 0; i < built.size() && visit.solutions.size() < count; ++i) add(built[i]);
    return visit;
  }

  const PlanningSpace& space_;
  Knowledge& known_;
  Planner& planner_;
  std::vector<Case> cases_;
};

}  // namespace detail::planning
KERNSEL_DETAIL_END_NAMESPACE
