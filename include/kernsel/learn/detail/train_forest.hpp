#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include <kernsel/learn/detail/grow_tree.hpp>
#include <kernsel/model/detail/forest.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Gradient boosting, in which each tree corrects every output at once.
class Booster {
 public:
  /// `rate` is the share of the remaining error that one tree corrects.
  Booster(const std::vector<Column>& columns, const Targets& targets, TreeShape shape, float rate,
          Draws& draws)
      : targets_(targets),
        draws_(draws),
        grower_(columns, shape, draws),
        rate_(rate),
        step_(rate / steps_for_whole_error),
        base_(targets.means()),
        gradients_(targets.rows() * targets.outputs()),
        sketches_(targets.rows()),
        gains_(columns.size()) {
    for (std::size_t row = 0; row < targets.rows(); ++row) {
      predictions_.insert(predictions_.end(), base_.begin(), base_.end());
    }
  }

  void add_trees(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) add_tree();
  }

  /// The error that the splits on each feature have removed.
  [[nodiscard]] const std::vector<double>& gains() const { return gains_; }

  [[nodiscard]] ForestWeights weights() const {
    ForestWeights forest{trees_.size(), {}, {}, {}, step_, base_};
    std::vector<std::pair<const Tree*, std::size_t>> queue;
    for (const Tree& tree : trees_) queue.emplace_back(&tree, 0);
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const auto [tree, position] = queue[next];
      const GrownTree::Node& node = tree->nodes[position];
      if (node.left == 0) {
        const std::uint8_t* const leaf = &tree->leaves[position * base_.size()];
        forest.nodes.push_back(ForestWeights::leaf);
        forest.leaves.insert(forest.leaves.end(), leaf, leaf + base_.size());
        continue;
      }
      forest.nodes.push_back(static_cast<std::uint8_t>(node.feature));
      forest.thresholds.push_back(
          static_cast<std::uint16_t>(node.threshold + ForestWeights::threshold_zero));
      queue.emplace_back(tree, node.left);
      queue.emplace_back(tree, node.left + 1);
    }
    return forest;
  }

 private:
  // A leaf holds up to 127 steps, which also caps what one stray problem can add.
  static constexpr float steps_for_whole_error = 200;

  struct Tree {
    std::vector<GrownTree::Node> nodes;
    std::vector<std::uint8_t> leaves;  // A row for each node, used or not.
  };

  void add_tree() {
    sketch_errors();
    GrownTree grown = grower_.grow(sketches_);
    std::vector<std::uint8_t> leaves(grown.nodes.size() * base_.size());
    for (std::size_t position = 0; position < grown.nodes.size(); ++position) {
      const GrownTree::Node& node = grown.nodes[position];
      if (node.left != 0) {
        gains_[node.feature] += node.gain;
      } else {
        fit_leaf({&grown.rows[node.begin], node.end - node.begin},
                 &leaves[position * base_.size()]);
      }
    }
    trees_.push_back({std::move(grown.nodes), std::move(leaves)});
  }

  /// Each tree folds the outputs together afresh, with random signs, so that no two always cancel.
  void sketch_errors() {
    const std::size_t outputs = base_.size();
    std::vector<std::size_t> lanes(outputs);
    std::vector<float> signs(outputs);
    for (std::size_t output = 0; output < outputs; ++output) {
      lanes[output] = output % Sketch::width;
      signs[output] = draws_.below(2) == 0 ? 1.0F : -1.0F;
    }
    draws_.shuffle(lanes);
    for (std::size_t row = 0; row < targets_.rows(); ++row) {
      std::array<float, Sketch::width + 1> folded{};
      folded.back() = 1;
      Targets::Gradient* const gradients = &gradients_[row * outputs];
      targets_.gradients(row, &predictions_[row * outputs], gradients);
      for (std::size_t output = 0; output < outputs; ++output) {
        folded[lanes[output]] += signs[output] * gradients[output].error;
      }
      static_assert(sizeof folded == sizeof(Sketch));
      std::memcpy(static_cast<void*>(&sketches_[row]), folded.data(), sizeof folded);
    }
  }

  void fit_leaf(Span<std::uint32_t> rows, std::uint8_t* leaf) {
    constexpr float prior_weight = 0.3F;
    constexpr float max_steps = 127;
    const std::size_t outputs = base_.size();
    sums_.assign(outputs, {0, prior_weight});
    for (const std::uint32_t row : rows) {
      const Targets::Gradient* const gradients = &gradients_[row * outputs];
      for (std::size_t output = 0; output < outputs; ++output) {
        sums_[output].error += gradients[output].error;
        sums_[output].weight += gradients[output].weight;
      }
    }
    for (std::size_t output = 0; output < outputs; ++output) {
      const float wanted = rate_ * sums_[output].error / sums_[output].weight / step_;
      const long steps = std::lround(std::clamp(wanted, -max_steps, max_steps));
      leaf[output] = static_cast<std::uint8_t>(steps + ForestWeights::leaf_zero);
    }
    for (const std::uint32_t row : rows) {
      float* const predicted = &predictions_[row * outputs];
      for (std::size_t output = 0; output < outputs; ++output) {
        predicted[output] += step_ * static_cast<float>(leaf[output] - ForestWeights::leaf_zero);
      }
    }
  }

  const Targets& targets_;
  Draws& draws_;
  TreeGrower grower_;
  float rate_;
  float step_;
  std::vector<float> base_;
  std::vector<float> predictions_;
  std::vector<Targets::Gradient> gradients_;
  std::vector<Targets::Gradient> sums_;
  std::vector<Sketch> sketches_;
  std::vector<double> gains_;
  std::vector<Tree> trees_;
};

/// The number and depth of the trees bound the time of a pick, as does `bytes`, the size of their
/// leaves, through the processor's caches.
inline ForestWeights train_forest(const std::vector<Column>& columns, const Targets& targets,
                                  std::size_t bytes, Draws& draws) {
  constexpr std::size_t trees = 48;
  constexpr std::size_t depth = 8;
  const std::size_t features_tried = std::max<std::size_t>(16, columns.size() / 2);
  constexpr float rate = 0.135F;
  constexpr std::size_t bytes_beside_scores = 4;
  const std::size_t leaves =
      std::min(bytes / (targets.outputs() + bytes_beside_scores), Forest::max_leaves) / trees;
  Booster booster(columns, targets, {depth, leaves, features_tried}, rate, draws);
  booster.add_trees(trees);
  return booster.weights();
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
