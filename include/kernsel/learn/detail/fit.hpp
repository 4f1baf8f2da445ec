#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <kernsel/learn/detail/choose_features.hpp>
#include <kernsel/learn/detail/pruner.hpp>
#include <kernsel/learn/detail/train_forest.hpp>
#include <kernsel/learn/detail/train_network.hpp>
#include <kernsel/learn/options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Everything that is trained on one set of times. Each Model is assembled from these pieces.
struct Fit {
  std::vector<std::uint32_t> kept;    ///< What the library holds, best overall first.
  std::vector<std::uint32_t> scored;  ///< Those of them that the forest and the network score.
  std::vector<Feature> features;
  std::size_t simple_features = 0;
  std::optional<ForestWeights> forest;
  std::optional<NetworkWeights> network;
};

inline std::vector<std::uint32_t> kept_solutions(const Times& measured, const Times& trusted,
                                                 std::optional<std::size_t> keep) {
  std::vector<std::uint32_t> order = overall_order(measured);
  // A search may try more solutions than a library can hold.
  constexpr std::size_t max_kept = 8192;
  if (!keep) order.resize(std::min(order.size(), max_kept));
  if (!keep || *keep >= order.size()) return order;
  return overall_order(measured.only(best_solutions(trusted, *keep)));
}

/// Trains what `models` need. `trusted` is `measured` without its suspect times.
inline Fit fit(const Times& measured, const Times& trusted, const std::vector<Model>& models,
               const LearnOptions& options) {
  // Scoring thousands of solutions would be slow, and a few dozen hold nearly all of the gain.
  constexpr std::size_t usually_scored = 32;
  constexpr std::size_t max_scored = 96;
  constexpr double enough_quality = 0.998;
  constexpr std::size_t forest_bytes = 340'000;

  const auto wants = [&](Model part) {
    return std::any_of(models.begin(), models.end(),
                       [&](Model model) { return model == part || model == Model::ensemble; });
  };
  Fit result;
  result.kept = kept_solutions(measured, trusted, options.keep);
  if (result.kept.empty() || (!wants(Model::forest) && !wants(Model::mlp))) return result;

  result.scored =
      result.kept.size() <= usually_scored
          ? result.kept
          : best_solutions(trusted.only(result.kept), usually_scored, max_scored, enough_quality);
  const Targets targets(trusted, result.scored);
  Draws draws(options.seed);
  Draws network_draws(draws.next());
  FeatureTable table = choose_features(trusted, targets, options.features, draws);
  // With no feature that varies there is no network, and each tree is one leaf.
  if (wants(Model::mlp) && table.simple != 0) {
    result.network = train_network({table.columns.data(), table.simple}, targets, network_draws);
  }
  if (wants(Model::forest) || !result.network) {
    result.forest = train_forest(table.columns, targets, forest_bytes, draws);
  }
  result.features = std::move(table.features);
  result.simple_features = table.simple;
  return result;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
