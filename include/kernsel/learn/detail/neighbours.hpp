#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include <kernsel/learn/detail/samples.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Finds the measured problems of the same kind that lie nearest in log space. A search looks at a
/// bounded number of them, so that its cost does not grow with the table.
class Neighbours {
 public:
  using Point = std::vector<double>;
  struct Found {
    double distance;  ///< In octaves.
    std::uint32_t row;
  };

  explicit Neighbours(const Samples& samples)
      : kinds_(positions_of(samples.schema, Role::kind)),
        sizes_(positions_of(samples.schema, Role::size)) {
    for (const Sample& sample : samples.rows) {
      trees_[kind_of(sample.problem)].push_back({static_cast<std::uint32_t>(points_.size()), 0});
      points_.push_back(point_of(sample.problem));
    }
    for (auto& [kind, tree] : trees_) arrange(tree.data(), tree.data() + tree.size());
  }

  [[nodiscard]] std::vector<std::int64_t> kind_of(const AnyProblem& problem) const {
    return values_at(problem, kinds_);
  }

  [[nodiscard]] Point point_of(const AnyProblem& problem) const {
    Point point;
    for (const std::size_t size : sizes_) {
      point.push_back(std::log2(1 + std::max(0.0, static_cast<double>(problem.values[size]))));
    }
    return point;
  }

  [[nodiscard]] static double distance(const Point& a, const Point& b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
    return std::sqrt(sum);
  }

  /// Nearest first. A measured problem finds itself.
  [[nodiscard]] std::vector<Found> nearest(const AnyProblem& problem, std::size_t count) const {
    constexpr std::size_t max_visits = 512;
    const auto tree = trees_.find(kind_of(problem));
    if (tree == trees_.end()) return {};
    Probe probe{point_of(problem), count, max_visits, {}};
    visit(tree->second.data(), tree->second.data() + tree->second.size(), probe);
    return std::move(probe.found);
  }

 private:
  /// A k-d tree in place: the middle of a range splits the rest of it along `axis`.
  struct Item {
    std::uint32_t row;
    std::size_t axis;
  };
  struct Probe {
    Point point;
    std::size_t count;
    std::size_t visits_left;
    std::vector<Found> found;
  };

  void arrange(Item* first, Item* last) const {
    if (last - first < 2 || sizes_.empty()) return;
    std::size_t widest = 0;
    double widest_spread = -1;
    for (std::size_t axis = 0; axis < sizes_.size(); ++axis) {
      double sum = 0;
      double squares = 0;
      for (const Item* item = first; item != last; ++item) {
        sum += points_[item->row][axis];
        squares += points_[item->row][axis] * points_[item->row][axis];
      }
      const double spread = squares - sum * sum / static_cast<double>(last - first);
      if (spread > widest_spread) {
        widest_spread = spread;
        widest = axis;
      }
    }
    Item* const middle = first + (last - first) / 2;
    std::nth_element(first, middle, last, [&](const Item& a, const Item& b) {
      return std::pair(points_[a.row][widest], a.row) < std::pair(points_[b.row][widest], b.row);
    });
    middle->axis = widest;
    arrange(first, middle);
    arrange(middle + 1, last);
  }

  void visit(const Item* first, const Item* last, Probe& probe) const {
    if (first == last || probe.visits_left == 0) return;
    --probe.visits_left;
    const Item* const middle = first + (last - first) / 2;
    const Point& point = points_[middle->row];
    std::vector<Found>& found = probe.found;
    const Found here{distance(point, probe.point), middle->row};
    const auto place = std::partition_point(found.begin(), found.end(), [&](const Found& other) {
      return other.distance <= here.distance;
    });
    found.insert(place, here);
    if (found.size() > probe.count) found.pop_back();

    const double gap = point.empty() ? 0 : probe.point[middle->axis] - point[middle->axis];
    const std::pair below(first, middle);
    const std::pair above(middle + 1, last);
    const auto& near = gap < 0 ? below : above;
    const auto& far = gap < 0 ? above : below;
    visit(near.first, near.second, probe);
    if (found.size() < probe.count || std::abs(gap) < found.back().distance) {
      visit(far.first, far.second, probe);
    }
  }

  std::vector<std::size_t> kinds_;
  std::vector<std::size_t> sizes_;
  std::vector<Point> points_;
  std::map<std::vector<std::int64_t>, std::vector<Item>> trees_;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
