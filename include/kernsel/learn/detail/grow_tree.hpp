#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <queue>
#include <vector>

#include <kernsel/learn/detail/draws.hpp>
#include <kernsel/learn/detail/targets.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// A problem's errors on all outputs, folded into 15 numbers, and then a count of problems. The
/// search for splits reads only these, so its cost does not depend on the number of solutions.
struct Sketch {
  using Lanes __attribute__((vector_size(16))) = float;
  static constexpr std::size_t width = 15;

  Lanes a{}, b{}, c{}, d{0, 0, 0, 0};

  [[nodiscard]] float count() const { return d[3]; }

  void operator+=(const Sketch& other) {
    a += other.a;
    b += other.b;
    c += other.c;
    d += other.d;
  }
  Sketch operator-(const Sketch& other) const {
    return {a - other.a, b - other.b, c - other.c, d - other.d};
  }

  /// The squared error that predicting this sum's mean would remove.
  [[nodiscard]] float merit() const {
    const Lanes squares = a * a + b * b + c * c + d * d * Lanes{1, 1, 1, 0};
    return (squares[0] + squares[1] + squares[2] + squares[3]) / (count() + 1);
  }
};

struct TreeShape {
  std::size_t depth = 0;
  std::size_t leaves = 0;
  std::size_t features_tried = 0;  ///< At each node.
};

struct GrownTree {
  struct Node {
    std::size_t begin = 0;  ///< Its problems, in `rows`.
    std::size_t end = 0;
    std::size_t depth = 0;
    std::size_t left = 0;  ///< 0 in a leaf. The right child follows the left.
    std::size_t feature = 0;
    int threshold = 0;
    float gain = 0;
  };

  std::vector<Node> nodes;
  std::vector<std::uint32_t> rows;
};

/// Grows one tree, best split first. Each node tries a few random features at a few evenly spaced,
/// randomly shifted thresholds, which smooths the sum of many trees.
class TreeGrower {
 public:
  TreeGrower(const std::vector<Column>& columns, TreeShape shape, Draws& draws)
      : columns_(columns), shape_(shape), draws_(draws), features_(columns.size()) {
    std::iota(features_.begin(), features_.end(), std::size_t{0});
  }

  GrownTree grow(const std::vector<Sketch>& sketches) {
    GrownTree tree{{}, std::vector<std::uint32_t>(sketches.size())};
    std::iota(tree.rows.begin(), tree.rows.end(), 0U);
    values_.resize(sketches.size());
    std::priority_queue<std::pair<float, std::size_t>> splittable;
    const auto add = [&](GrownTree::Node node) {
      find_split(node, tree.rows.data() + node.begin, sketches.data());
      if (node.gain > 0) splittable.emplace(node.gain, tree.nodes.size());
      tree.nodes.push_back(node);
    };
    add({0, sketches.size(), 0});
    for (std::size_t leaves = 1; leaves < shape_.leaves && !splittable.empty(); ++leaves) {
      tree.nodes[splittable.top().second].left = tree.nodes.size();
      const GrownTree::Node node = tree.nodes[splittable.top().second];
      splittable.pop();
      std::uint32_t* const rows = tree.rows.data();
      const std::int16_t* const column = columns_[node.feature].data();
      const std::uint32_t* const right =
          std::stable_partition(rows + node.begin, rows + node.end,
                                [&](std::uint32_t row) { return column[row] <= node.threshold; });
      add({node.begin, static_cast<std::size_t>(right - rows), node.depth + 1});
      add({static_cast<std::size_t>(right - rows), node.end, node.depth + 1});
    }
    return tree;
  }

 private:
  static constexpr std::size_t fewest_in_leaf = 2;
  static constexpr int bins = 8;

  void find_split(GrownTree::Node& node, const std::uint32_t* rows, const Sketch* sketches) {
    const std::size_t count = node.end - node.begin;
    if (node.depth == shape_.depth || count < 2 * fewest_in_leaf) return;
    Sketch total;
    for (std::size_t i = 0; i < count; ++i) total += sketches[rows[i]];
    std::int16_t* const values = values_.data();
    std::size_t tried = 0;
    for (std::size_t k = 0; k < features_.size() && tried < shape_.features_tried; ++k) {
      std::swap(features_[k], features_[k + draws_.below(features_.size() - k)]);
      const std::int16_t* const column = columns_[features_[k]].data();
      int low = column[rows[0]];
      int high = low;
      for (std::size_t i = 0; i < count; ++i) {
        const int value = values[i] = column[rows[i]];
        low = value < low ? value : low;
        high = value > high ? value : high;
      }
      if (low == high) continue;
      ++tried;

      // A multiplication stands in for the division by a bin's width.
      constexpr int shift = 24;
      const int per_value = ((bins - 1) << shift) / (high - low);
      const int offset = static_cast<int>(draws_.below(1U << shift));
      std::array<Sketch, bins> histogram;
      Sketch* const sums = histogram.data();
      for (std::size_t i = 0; i < count; ++i) {
        sums[((values[i] - low) * per_value + offset) >> shift] += sketches[rows[i]];
      }
      int best_bin = -1;
      int next_bin = -1;
      Sketch left = sums[0];
      for (int bin = 1, last_filled = 0; bin < bins; ++bin) {
        if (sums[bin].count() == 0) continue;
        const float gain = gain_of(left, total);
        if (gain > node.gain) {
          node.gain = gain;
          best_bin = last_filled;
          next_bin = bin;
        }
        left += sums[bin];
        last_filled = bin;
      }
      if (best_bin < 0) continue;
      // Any edge between the two filled bins splits alike, so none of them may be favoured.
      const int edge =
          best_bin + 1 +
          static_cast<int>(draws_.below(static_cast<std::size_t>(next_bin - best_bin)));
      node.feature = features_[k];
      node.threshold = low + ((edge << shift) - offset - 1) / per_value;
    }
  }

  static float gain_of(const Sketch& left, const Sketch& total) {
    const Sketch right = total - left;
    if (left.count() < fewest_in_leaf || right.count() < fewest_in_leaf) return 0;
    return left.merit() + right.merit() - total.merit();
  }

  const std::vector<Column>& columns_;
  TreeShape shape_;
  Draws& draws_;
  std::vector<std::size_t> features_;
  Column values_;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
