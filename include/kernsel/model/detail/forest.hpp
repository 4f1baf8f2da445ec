#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include <kernsel/core/detail/reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Trees whose leaves each add to every score. Nodes are listed breadth first across the whole
/// forest: the roots, and then the two children of each split in turn.
struct ForestWeights {
  static constexpr std::uint8_t leaf = 255;
  static constexpr int threshold_zero = 32768;
  static constexpr int leaf_zero = 128;

  std::size_t trees = 0;
  std::vector<std::uint8_t> nodes;        ///< The feature that a node tests, or `leaf`.
  std::vector<std::uint16_t> thresholds;  ///< For each split. A greater value goes right.
  std::vector<std::uint8_t> leaves;       ///< For each leaf, the steps that it adds to each score.
  float step = 0;
  std::vector<float> base;  ///< The scores before any tree.
};

/// Takes anything with the members of ForestWeights.
template <class Weights>
Value stored_forest(const Weights& weights, Arena& arena) {
  return arena.map({{"trees", weights.trees},
                    {"nodes", arena.array<std::uint8_t>(weights.nodes)},
                    {"thresholds", arena.array<std::uint16_t>(weights.thresholds)},
                    {"leaves", arena.array<std::uint8_t>(weights.leaves)},
                    {"step", weights.step},
                    {"base", arena.array<float>(weights.base)}});
}

/// Evaluates stored ForestWeights.
class Forest {
 public:
  static constexpr std::size_t max_trees = 256;  // Their leaves add up in 16 bits.
  static constexpr std::size_t max_leaves = 65536;
  static constexpr std::size_t max_depth = 32;
  static constexpr std::size_t max_features = ForestWeights::leaf;

  Forest(Reader& in, Value forest, std::size_t feature_count) : feature_count_(feature_count) {
    const Reader::Place place(in, "forest");
    in.allow_only(forest, {"trees", "nodes", "thresholds", "leaves", "step", "base"});
    trees_ = in.number<std::uint16_t>(forest, "trees");
    step_ = in.number<float>(forest, "step");
    base_ = in.array<float>(forest, "base");
    const Span<std::uint8_t> nodes = in.array<std::uint8_t>(forest, "nodes");
    const Span<std::uint16_t> thresholds = in.array<std::uint16_t>(forest, "thresholds");
    const Span<std::uint8_t> leaves = in.array<std::uint8_t>(forest, "leaves");
    source_ = {trees_, nodes, thresholds, leaves, step_, base_};
    const std::size_t leaf_count = trees_ + thresholds.size();
    if (trees_ == 0 || trees_ > max_trees) {
      in.reject("'trees' is {}, and must be from 1 to {}", trees_, max_trees);
    } else if (feature_count > max_features) {
      in.reject("there are {} features, and trees can test {}", feature_count, max_features);
    } else if (leaf_count > max_leaves) {
      in.reject("there are {} leaves, and may be {}", leaf_count, max_leaves);
    } else if (nodes.size() != leaf_count + thresholds.size() ||
               std::count(nodes.begin(), nodes.end(), ForestWeights::leaf) !=
                   static_cast<std::ptrdiff_t>(leaf_count)) {
      in.reject("'nodes' must hold {} splits, one for each threshold, and {} leaves",
                thresholds.size(), leaf_count);
    } else if (leaves.size() != leaf_count * base_.size()) {
      in.reject("'leaves' has {} values, and {} leaves by {} scores need {}", leaves.size(),
                leaf_count, base_.size(), leaf_count * base_.size());
    } else if (!std::all_of(base_.begin(), base_.end(), [](float v) { return std::isfinite(v); })) {
      in.reject("'base' holds a number that is not finite");
    }
    if (!in.claim(8 * nodes.size() + leaves.size(), 4)) return;
    link(in, nodes, thresholds);
    leaves_.assign(leaves.begin(), leaves.end());
    leaves_.resize(leaves.size() + sizeof(Lanes));
  }

  /// In arrays, even if it was loaded from the lists of the JSON form.
  [[nodiscard]] Value stored(Arena& arena) const { return stored_forest(source_, arena); }
  [[nodiscard]] std::size_t outputs() const { return base_.size(); }
  [[nodiscard]] std::string description() const {
    return fmt::format("{} trees of depth {}", trees_, depth_);
  }

  /// Adds to `scores`. `features` needs room for one more value than there are features.
  void add_scores(std::int16_t* features, float* scores) const {
    // All trees go down a level together, with no branch, so that their cache misses overlap. A
    // leaf tests a feature that exceeds nothing, and is its own left child.
    features[feature_count_] = std::numeric_limits<std::int16_t>::min();
    const Step* const steps = steps_.data();
    const auto next = [&](std::uint32_t node) {
      const Step& step = steps[node];
      return step.left + static_cast<std::uint32_t>(features[step.feature] > step.threshold);
    };
    std::array<std::uint32_t, max_trees> at;
    for (std::uint32_t tree = 0; tree < trees_; ++tree) at[tree] = next(next(tree));
    for (std::size_t level = 2; level < depth_; level += 2) {
      for (std::size_t tree = 0; tree < trees_; ++tree) at[tree] = next(next(at[tree]));
    }
    std::array<const std::uint8_t*, max_trees> reached;
    for (std::size_t tree = 0; tree < trees_; ++tree) {
      reached[tree] = &leaves_[static_cast<std::uint16_t>(steps[at[tree]].threshold) * outputs()];
    }
    add_leaves(reached.data(), scores);
  }

 private:
  using Lanes __attribute__((vector_size(16))) = std::uint16_t;

  struct Source {
    std::size_t trees = 0;
    Span<std::uint8_t> nodes;
    Span<std::uint16_t> thresholds;
    Span<std::uint8_t> leaves;
    float step = 0;
    Span<float> base;
  };
  struct Step {
    std::uint32_t left;
    std::uint16_t feature;
    std::int16_t threshold;  // In a leaf, its number.
  };

  void link(Reader& in, Span<std::uint8_t> nodes, Span<std::uint16_t> thresholds) {
    std::vector<std::uint8_t> depths(trees_, 0);
    std::size_t splits = 0;
    for (std::uint32_t node = 0; node < nodes.size(); ++node) {
      if (node >= depths.size()) return in.reject("node {} is no root, and no split's child", node);
      depth_ = depths[node];
      if (depth_ > max_depth) return in.reject("a tree is more than {} deep", max_depth);
      if (nodes[node] == ForestWeights::leaf) {
        steps_.push_back({node, static_cast<std::uint16_t>(feature_count_),
                          static_cast<std::int16_t>(node - splits)});
        continue;
      }
      if (nodes[node] >= feature_count_) {
        return in.reject("node {} tests feature {}, and there are {}", node, nodes[node],
                         feature_count_);
      }
      steps_.push_back(
          {static_cast<std::uint32_t>(depths.size()), nodes[node],
           static_cast<std::int16_t>(thresholds[splits++] - ForestWeights::threshold_zero)});
      depths.insert(depths.end(), 2, static_cast<std::uint8_t>(depth_ + 1));
    }
  }

  void add_leaves(const std::uint8_t* const* reached, float* scores) const {
    const int zero = static_cast<int>(trees_) * ForestWeights::leaf_zero;
    for (std::size_t first = 0; first < outputs(); first += sizeof(Lanes)) {
      Lanes even{};
      Lanes odd{};
      for (std::size_t tree = 0; tree < trees_; ++tree) {
        Lanes bytes;
        std::memcpy(&bytes, reached[tree] + first, sizeof bytes);
        even += bytes & 0xFF;
        odd += bytes >> 8;
      }
      std::array<std::uint16_t, sizeof(Lanes)> sums;
      for (std::size_t lane = 0; lane < sums.size() / 2; ++lane) {
        sums[2 * lane] = even[lane];
        sums[2 * lane + 1] = odd[lane];
      }
      for (std::size_t i = first; i < std::min(outputs(), first + sums.size()); ++i) {
        // The product is exact in a double, so a fused multiply and add gives the same bits.
        scores[i] += static_cast<float>(base_[i] + double{step_} * (sums[i - first] - zero));
      }
    }
  }

  Source source_;
  std::size_t feature_count_;
  std::size_t trees_ = 0;
  std::size_t depth_ = 0;
  float step_ = 0;
  Span<float> base_;
  std::vector<Step> steps_;
  std::vector<std::uint8_t> leaves_;  // Padded, so that the last leaf can be read as Lanes.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
