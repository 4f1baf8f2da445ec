#pragma once

#include <algorithm>
#include <cmath>
#include <map>

#include <kernsel/core/schema.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline std::vector<std::size_t> positions_of(const Schema& schema, Role role) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    if (schema.fields[i].role == role) positions.push_back(i);
  }
  return positions;
}

inline std::vector<std::int64_t> values_at(const AnyProblem& problem,
                                           const std::vector<std::size_t>& positions) {
  std::vector<std::int64_t> values;
  values.reserve(positions.size());
  for (const std::size_t position : positions) values.push_back(problem.values[position]);
  return values;
}

/// Where a size lies on the scale of distance. In octaves, 4096 x 1 is not taken for 64 x 64.
inline double octaves_of(std::int64_t size) {
  return std::log2(1 + std::max(0.0, static_cast<double>(size)));
}

/// Finds the problems of the same kind that lie nearest in octaves. A search looks at a bounded
/// number of them, so that its cost does not grow with their count.
class NearestProblems {
 public:
  using Point = std::vector<double>;

  struct Found {
    double distance;    ///< In octaves.
    std::uint32_t row;  ///< How many were added before it.
  };

  explicit NearestProblems(const Schema& schema)
      : kinds_(positions_of(schema, Role::kind)), sizes_(positions_of(schema, Role::size)) {}

  void add(const AnyProblem& problem) {
    std::vector<Item>& items = by_kind_[kind_of(problem)];
    items.push_back({static_cast<std::uint32_t>(points_.size()), 0});
    points_.push_back(point_of(problem));
    // There is one tree for each set bit of the count, so adding rearranges few on average.
    arrange(items.data() + (items.size() & (items.size() - 1)), items.data() + items.size());
  }

  [[nodiscard]] std::vector<std::int64_t> kind_of(const AnyProblem& problem) const {
    return values_at(problem, kinds_);
  }

  [[nodiscard]] Point point_of(const AnyProblem& problem) const {
    Point point;
    for (const std::size_t size : sizes_) point.push_back(octaves_of(problem.values[size]));
    return point;
  }

  [[nodiscard]] static double distance(const Point& a, const Point& b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
    return std::sqrt(sum);
  }

  /// Nearest first. A problem that was added finds itself.
  [[nodiscard]] std::vector<Found> nearest(const AnyProblem& problem, std::size_t count) const {
    const auto same = by_kind_.find(kind_of(problem));
    Probe probe{point_of(problem), count, 0, {}};
    if (same != by_kind_.end()) search(same->second, probe);
    return std::move(probe.found);
  }

  /// The same, and then the problems of other kinds, those that differ in fewest first.
  [[nodiscard]] std::vector<Found> nearest_of_any_kind(const AnyProblem& problem,
                                                       std::size_t count) const {
    std::vector<Found> found = nearest(problem, count);
    const std::vector<std::int64_t> own = kind_of(problem);
    for (std::size_t apart = 1; apart <= own.size() && found.size() < count; ++apart) {
      Probe probe{point_of(problem), count - found.size(), 0, {}};
      for (const auto& [kind, items] : by_kind_) {
        std::size_t differing = 0;
        for (std::size_t i = 0; i < own.size(); ++i) differing += kind[i] != own[i] ? 1U : 0U;
        if (differing == apart) search(items, probe);
      }
      found.insert(found.end(), probe.found.begin(), probe.found.end());
    }
    return found;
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

  void search(const std::vector<Item>& items, Probe& probe) const {
    constexpr std::size_t max_visits = 512;
    for (std::size_t end = items.size(); end != 0 && probe.count != 0; end &= end - 1) {
      probe.visits_left = max_visits;
      visit(items.data() + (end & (end - 1)), items.data() + end, probe);
    }
  }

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
      return std::pair(other.distance, other.row) < std::pair(here.distance, here.row);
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
  std::map<std::vector<std::int64_t>, std::vector<Item>> by_kind_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
