#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <kernsel/core/detail/tasks.hpp>
#include <kernsel/learn/detail/assemble.hpp>
#include <kernsel/learn/detail/picks.hpp>
#include <kernsel/learn/report.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// False for a table of winners.
inline bool compares_solutions(const Times& times) {
  return std::any_of(times.rows.begin(), times.rows.end(), [](const ProblemTimes& row) {
    return std::count_if(row.cells.begin(), row.cells.end(),
                         [](const Cell& cell) { return cell.has_time(); }) > 1;
  });
}

/// The models worth trying on so many problems, the likeliest to win first.
inline std::vector<Model> candidate_models(const Times& times, const LearnOptions& options) {
  // A few solutions that were timed everywhere need not learn from one another.
  constexpr std::size_t few_solutions = 16;
  const std::size_t problems = times.rows.size();
  constexpr std::size_t fewest_for_forest = 12;
  constexpr std::size_t fewest_for_network = 100;
  if (options.model) return {*options.model};
  if (options.baseline.empty() && !compares_solutions(times)) return {Model::nearest};
  const bool is_spread_thin = times.gaps_are_untried || times.solutions.size() > few_solutions;
  if (!options.baseline.empty() ||
      (is_spread_thin && !KnobTable(times.solutions, times.settings).columns().empty()))
    return {Model::knobs};
  if (problems < fewest_for_forest) return {Model::nearest};
  if (problems < fewest_for_network) return {Model::forest, Model::nearest};
  return {Model::ensemble, Model::forest, Model::mlp, Model::nearest};
}

/// Whether `challenger` scores higher on the same problems by so many standard errors. One
/// disastrous pick counts as a bad one, so that it cannot decide alone.
inline bool clearly_beats(const std::vector<ScoredPick>& challenger,
                          const std::vector<ScoredPick>& holder, double errors = 1) {
  constexpr double bad_score = 0.25;
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < holder.size(); ++i) {
    const double gain =
        std::log(std::max(challenger[i].score, bad_score) / std::max(holder[i].score, bad_score));
    sum += gain;
    squares += gain * gain;
  }
  const double spread = squares - sum * sum / static_cast<double>(holder.size());
  return sum > errors * std::sqrt(std::max(spread, 0.0));
}

/// The position of the solution that `options.baseline` names, if it names one.
inline Result<std::optional<std::uint32_t>> find_baseline(const Times& times,
                                                          const LearnOptions& options) {
  if (options.baseline.empty()) return std::optional<std::uint32_t>();
  if (options.model && options.model != Model::knobs)
    return fail(ErrorCode::invalid_value, "a baseline needs the model 'knobs'");
  Catalog<> catalog(options.engines, times.device);
  const auto entry = catalog.find(options.baseline);
  const std::string& name = entry ? (*entry)->name : options.baseline;
  const std::vector<std::uint32_t> order = overall_order(times);
  for (const bool by_engine : {false, true}) {
    for (const std::uint32_t solution : order) {
      if ((by_engine ? engine_name_of(times.solutions[solution]) : times.solutions[solution]) ==
          name)
        return std::optional(solution);
    }
  }
  return fail(ErrorCode::not_found, "the baseline '{}' has no time, or is banned{}", name,
              did_you_mean(name, times.solutions));
}

/// Trains what some models need, once, and assembles each.
class Trained {
 public:
  Trained(const Times& measured, const Times& trusted, const std::vector<Model>& models,
          const LearnOptions& options, std::optional<std::uint32_t> baseline)
      : measured_(measured), trusted_(trusted) {
    if (models[0] == Model::knobs) {
      knobs_.emplace(measured, trusted, options, baseline);
    } else {
      fit_ = fit(measured, trusted, models, options);
    }
  }

  [[nodiscard]] ModelNodes nodes(Model model) const {
    return knobs_ ? knobs_->nodes() : model_nodes(measured_, trusted_, fit_, model);
  }

 private:
  const Times& measured_;
  const Times& trusted_;
  std::optional<KnobLearner> knobs_;
  Fit fit_;
};

/// The picks of each model on one fold after training on the others, and then those of one fixed
/// order of solutions.
inline Result<std::vector<std::vector<ScoredPick>>> try_on_fold(
    const Times& measured, const Times& trusted, std::uint32_t fold,
    const std::vector<Model>& models, const LearnOptions& options,
    std::optional<std::uint32_t> baseline) {
  std::vector<std::vector<ScoredPick>> picks(models.size() + 1);
  const Times training = trusted.where([&](const ProblemTimes& row) { return row.fold != fold; });
  const Times held_out = measured.where([&](const ProblemTimes& row) { return row.fold == fold; });
  if (training.rows.empty()) return picks;
  const Trained trained(training, training, models, options, baseline);
  for (std::size_t i = 0; i < picks.size(); ++i) {
    KERNSEL_ASSIGN(const auto library,
                   library_of(training.schema, i < models.size() ? trained.nodes(models[i])
                                                                 : fixed_order(training)));
    KERNSEL_ASSIGN(picks[i], picks_of(library, {}, held_out, options.engines));
  }
  return picks;
}

/// Fills in the report's model, trials and scores, from each model's picks and the fixed order's.
inline void choose_model(const std::vector<Model>& models,
                         const std::vector<std::vector<ScoredPick>>& picks, LearnReport& report) {
  std::size_t chosen = 0;
  for (std::size_t i = 1; i < models.size(); ++i) {
    // A lucky draw must not displace the likelier model.
    if (clearly_beats(picks[i], picks[chosen])) chosen = i;
  }
  report.model = models[chosen];
  if (picks[chosen].empty()) return;
  for (std::size_t i = 0; i < models.size(); ++i)
    report.trials.push_back({models[i], quality_of_picks(picks[i])});
  const auto standing = [&](const ModelTrial& trial) {
    return std::pair(trial.model == report.model, trial.quality.geometric_mean);
  };
  std::stable_sort(
      report.trials.begin(), report.trials.end(),
      [&](const ModelTrial& a, const ModelTrial& b) { return standing(a) > standing(b); });
  report.held_out = picks[chosen].size();
  report.untimed = count_untimed(picks[chosen]);
  report.timed_picks = quality_of_picks(picks[chosen], false);
  report.single_best = quality_of_picks(picks.back());
  constexpr double near_best = 0.97;
  // A banned winner explains a poor score by itself.
  if (report.untimed == 0 && report.bans.empty() &&
      report.trials[0].quality.geometric_mean < near_best &&
      !clearly_beats(picks[chosen], picks.back(), 2)) {
    report.warnings.emplace_back(
        "no model clearly beats one fixed solution, though the winners vary: the times may be "
        "mostly noise, or depend on something that is not a field");
  }
}

struct LearnedDevice {
  DeviceTree tree;
  LearnReport report;
};

/// Without `scores`, it holds nothing out unless it has models to choose among.
inline Result<LearnedDevice> learn_device(Times measured, const LearnOptions& options,
                                          bool scores) {
  // A large table needs fewer folds for a steady comparison, and each costs more.
  constexpr std::size_t many_problems = 1000;
  constexpr std::size_t fewest_to_score = 12;
  KERNSEL_ASSIGN(const auto baseline, find_baseline(measured, options));
  LearnReport report{measured.device, measured.rows.size(), measured.solutions.size()};
  report.bans = measured.bans;
  const std::vector<Model> models = candidate_models(measured, options);
  if (models.size() > 1 || (scores && report.problems >= fewest_to_score)) {
    report.folds = deal_folds(measured, kinds_and_sizes(measured.schema),
                              report.problems < many_problems ? 5 : 3, options.seed);
    if (models.size() == 1) report.folds = std::min<std::size_t>(report.folds, 1);
  }
  if (!compares_solutions(measured)) {
    report.warnings.emplace_back(nothing_compared);
  }
  Times trusted = measured;
  report.suspects = remove_suspects(trusted);

  std::optional<Trained> whole;
  std::vector<std::vector<std::vector<ScoredPick>>> by_fold(report.folds);
  // The model of knobs spreads its own work over the threads, and asks the engines from just one.
  const std::size_t threads =
      models[0] == Model::knobs || !options.engines.empty() ? 1 : options.threads;
  KERNSEL_TRY(run_tasks(1 + report.folds, threads, [&](std::size_t task) -> Status {
    if (task == 0) {
      whole.emplace(measured, trusted, models, options, baseline);
    } else {
      const auto fold = static_cast<std::uint32_t>(task - 1);
      KERNSEL_ASSIGN(by_fold[fold],
                     try_on_fold(measured, trusted, fold, models, options, baseline));
    }
    return {};
  }));
  std::vector<std::vector<ScoredPick>> picks(models.size() + 1);
  for (const auto& fold : by_fold) {
    for (std::size_t i = 0; i < picks.size(); ++i)
      picks[i].insert(picks[i].end(), fold[i].begin(), fold[i].end());
  }
  choose_model(models, picks, report);
  const ModelNodes model = whole->nodes(report.model);
  report.kept = model.kept;
  return LearnedDevice{device_tree(measured, model, options, baseline), std::move(report)};
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
