#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <kernsel/learn/detail/assemble.hpp>
#include <kernsel/learn/detail/picks.hpp>
#include <kernsel/learn/detail/tasks.hpp>
#include <kernsel/learn/report.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// The models worth trying on so many problems, the likeliest to win first.
inline std::vector<Model> candidate_models(std::size_t problems, const LearnOptions& options) {
  constexpr std::size_t fewest_for_forest = 12;
  constexpr std::size_t fewest_for_network = 100;
  if (options.model) return {*options.model};
  if (problems < fewest_for_forest) return {Model::nearest};
  if (problems < fewest_for_network) return {Model::forest, Model::nearest};
  return {Model::ensemble, Model::forest, Model::mlp, Model::nearest};
}

/// Whether `challenger` scores higher on the same problems by more than the standard error. One
/// disastrous pick counts as a bad one, so that it cannot decide alone.
inline bool clearly_beats(const std::vector<double>& challenger,
                          const std::vector<double>& holder) {
  constexpr double bad_score = 0.25;
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < holder.size(); ++i) {
    const double gain =
        std::log(std::max(challenger[i], bad_score) / std::max(holder[i], bad_score));
    sum += gain;
    squares += gain * gain;
  }
  const double spread = squares - sum * sum / static_cast<double>(holder.size());
  return sum > std::sqrt(std::max(spread, 0.0));
}

/// The scores of each model on one fold, after training on the others.
inline Result<std::vector<std::vector<double>>> try_on_fold(const Samples& measured,
                                                            const Samples& trusted,
                                                            std::uint32_t fold,
                                                            const std::vector<Model>& models,
                                                            const LearnOptions& options) {
  std::vector<std::vector<double>> scores(models.size());
  const Samples training = trusted.where([&](const Sample& row) { return row.fold != fold; });
  const Samples held_out = measured.where([&](const Sample& row) { return row.fold == fold; });
  if (training.rows.empty()) return scores;
  KERNSEL_ASSIGN(const Fit trained, fit(training, training, models, options));
  for (std::size_t i = 0; i < models.size(); ++i) {
    KERNSEL_ASSIGN(
        const auto library,
        build_library(training.schema, solution_specs(training.names_of(trained.kept)),
                      nodes::in_order(model_specs(training, training, trained, models[i]))));
    KERNSEL_ASSIGN(const std::vector<Pick> picks, picks_of(library, {}, held_out));
    for (const Pick& pick : picks) scores[i].push_back(pick.score);
  }
  return scores;
}

/// Fills in the report's model and trials from each model's scores.
inline void choose_model(const std::vector<Model>& models,
                         const std::vector<std::vector<double>>& scores, LearnReport& report) {
  std::size_t chosen = 0;
  for (std::size_t i = 1; i < models.size(); ++i) {
    // A lucky draw must not displace the likelier model.
    if (clearly_beats(scores[i], scores[chosen])) chosen = i;
  }
  report.model = models[chosen];
  if (scores[chosen].empty()) return;
  for (std::size_t i = 0; i < models.size(); ++i) {
    report.trials.push_back({models[i], quality_of(scores[i])});
  }
  const auto standing = [&](const ModelTrial& trial) {
    return std::pair(trial.model == report.model, trial.quality.geometric_mean);
  };
  std::stable_sort(
      report.trials.begin(), report.trials.end(),
      [&](const ModelTrial& a, const ModelTrial& b) { return standing(a) > standing(b); });
}

struct LearnedDevice {
  NodeSpec root;
  LearnReport report;
};

inline Result<LearnedDevice> learn_device(Samples measured, const LearnOptions& options) {
  // A large table needs fewer folds for a steady comparison, and each costs more.
  constexpr std::size_t many_problems = 1000;
  LearnReport report;
  report.problems = measured.rows.size();
  report.solutions = measured.solutions.size();
  const std::vector<Model> models = candidate_models(report.problems, options);
  if (models.size() > 1) {
    report.folds = deal_folds(measured, kinds_and_sizes(measured.schema),
                              report.problems < many_problems ? 5 : 3, options.seed);
  }
  Samples trusted = measured;
  report.suspects = remove_suspects(trusted);

  Fit whole;
  std::vector<std::vector<std::vector<double>>> by_fold(report.folds);
  KERNSEL_TRY(run_tasks(1 + report.folds, options.threads, [&](std::size_t task) -> Status {
    if (task == 0) {
      KERNSEL_ASSIGN(whole, fit(measured, trusted, models, options));
    } else {
      const auto fold = static_cast<std::uint32_t>(task - 1);
      KERNSEL_ASSIGN(by_fold[fold], try_on_fold(measured, trusted, fold, models, options));
    }
    return {};
  }));

  std::vector<std::vector<double>> scores(models.size());
  for (const auto& fold : by_fold) {
    for (std::size_t i = 0; i < models.size(); ++i) {
      scores[i].insert(scores[i].end(), fold[i].begin(), fold[i].end());
    }
  }
  choose_model(models, scores, report);
  report.kept = measured.names_of(whole.kept);
  NodeSpec root = device_spec(measured, trusted, whole, report.model);
  return LearnedDevice{std::move(root), std::move(report)};
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
