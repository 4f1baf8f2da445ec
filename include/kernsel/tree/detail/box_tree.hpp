#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include <kernsel/core/span.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Finds the items nearest to something. Items are boxes, or points, and each branch of the tree
/// holds the boxes around eight groups of them, which are measured at once and without a jump.
class BoxTree {
 public:
  static constexpr std::size_t fan = 8;
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  using Pair [[gnu::vector_size(16)]] = double;
  /// A number for each of a branch's boxes.
  using Lanes = std::array<Pair, fan / 2>;

  /// The extent of a branch's boxes in one dimension.
  struct Extent {
    Lanes low, high;
  };

  /// Each has a row of numbers for each item. Items with close `centres` share a branch.
  struct Items {
    std::size_t count;
    Span<double> lows, highs, centres;
  };

  /// A set of bits. An item has one, by which a search can pass over it and all that are like it.
  using Classes = std::uint64_t;

  /// Which items a search still wants. Its `visit` may narrow both.
  struct Wanted {
    double bound;
    Classes classes = ~Classes{0};
  };

  BoxTree() = default;

  BoxTree(const Items& items, Span<Classes> classes) : width_(items.lows.size() / items.count) {
    std::vector<std::uint32_t> order(items.count);
    std::iota(order.begin(), order.end(), 0U);
    std::size_t capacity = 1;
    for (; capacity * fan < items.count; capacity *= fan) ++height_;
    add_branch(items, classes, order.data(), order.data() + order.size(), capacity);
  }

  /// Calls `visit(item, distance)` on the wanted items, nearer ones mostly first.
  /// `measure(extents)` gives the distances of a branch's boxes: never negative, and never more
  /// than that of a box inside. Returns how many branches it measured.
  template <class Measure, class Visit>
  std::size_t search(const Measure& measure, const Wanted& wanted, const Visit& visit) const {
    return children_.empty() ? 0 : search(0, height_, measure, wanted, visit);
  }

  /// Calls `visit(item, distance)` on the items that `is_wanted`, in the order that they lie in
  /// memory. For each item that is several times cheaper than a search.
  template <class Measure, class IsWanted, class Visit>
  void scan(const Measure& measure, const IsWanted& is_wanted, const Visit& visit) const {
    for (const std::uint32_t leaf : leaves_) {
      std::optional<Lanes> lanes;
      for (std::size_t lane = 0; lane < fan && classes_[leaf][lane] != 0; ++lane) {
        if (!is_wanted(children_[leaf][lane])) continue;
        if (!lanes) lanes = measure(&extents_[leaf * width_]);
        visit(children_[leaf][lane], (*lanes)[lane / 2][lane % 2]);
      }
    }
  }

 private:
  /// Bits that are ordered as the distances are, with the lane in place of the last three.
  static std::uint64_t order_of(double distance, std::uint64_t lane) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &distance, sizeof bits);
    return (bits & ~(fan - 1)) | lane;
  }

  template <class Measure, class Visit>
  std::size_t search(std::size_t branch, std::size_t height, const Measure& measure,
                     const Wanted& wanted, const Visit& visit) const {
    const Lanes lanes = measure(&extents_[branch * width_]);
    std::array<double, fan> distances;
    std::memcpy(distances.data(), lanes.data(), sizeof lanes);
    const std::array<Classes, fan>& classes = classes_[branch];
    const auto at = [&](std::size_t lane) {
      const bool is_unwanted = (classes[lane] & wanted.classes) == 0;
      return order_of(distances[lane], lane) | -static_cast<std::uint64_t>(is_unwanted);
    };
    std::array<std::uint64_t, fan> orders{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)};
    for (std::size_t measured = 1;;) {
      const auto least = [&](std::size_t i) {
        return std::min(std::min(orders[i], orders[i + 1]), std::min(orders[i + 2], orders[i + 3]));
      };
      const std::uint64_t next = std::min(least(0), least(4));
      if (next > order_of(wanted.bound, fan - 1)) return measured;
      const std::size_t lane = next % fan;
      orders[lane] = ~std::uint64_t{0};
      const std::uint32_t child = children_[branch][lane];
      if ((classes[lane] & wanted.classes) == 0 || distances[lane] > wanted.bound) continue;
      if (height == 0) {
        visit(child, distances[lane]);
      } else {
        measured += search(child, height - 1, measure, wanted, visit);
      }
    }
  }

  /// Halves the items where they spread most, until each run of `capacity` is a group.
  static void group(const Items& items, std::uint32_t* begin, std::uint32_t* end,
                    std::size_t capacity) {
    const std::size_t groups = (static_cast<std::size_t>(end - begin) + capacity - 1) / capacity;
    if (groups <= 1) return;
    const std::size_t width = items.centres.size() / items.count;
    std::size_t axis = 0;
    const auto at = [&](std::uint32_t item) { return items.centres[item * width + axis]; };
    const auto is_lower = [&](std::uint32_t a, std::uint32_t b) { return at(a) < at(b); };
    std::pair<double, std::size_t> widest;
    for (; axis < width; ++axis) {
      const auto [low, high] = std::minmax_element(begin, end, is_lower);
      widest = std::max(widest, {at(*high) - at(*low), axis});
    }
    axis = widest.second;
    std::uint32_t* const middle = begin + groups / 2 * capacity;
    std::nth_element(begin, middle, end, is_lower);
    group(items, begin, middle, capacity);
    group(items, middle, end, capacity);
  }

  std::uint32_t add_branch(const Items& items, Span<Classes> classes, std::uint32_t* begin,
                           std::uint32_t* end, std::size_t capacity) {
    const std::size_t branch = children_.size();
    children_.emplace_back();
    classes_.emplace_back();
    if (capacity == 1) leaves_.push_back(static_cast<std::uint32_t>(branch));
    Extent empty;
    empty.low.fill(Pair{infinity, infinity});
    empty.high.fill(Pair{-infinity, -infinity});
    extents_.resize(extents_.size() + width_, empty);
    if (capacity > 1) group(items, begin, end, capacity);
    for (std::size_t lane = 0; begin != end; ++lane) {
      std::uint32_t* const stop = begin + std::min(capacity, static_cast<std::size_t>(end - begin));
      for (std::size_t i = 0; i < width_; ++i) {
        double low = infinity;
        double high = -infinity;
        for (const std::uint32_t* item = begin; item != stop; ++item) {
          low = std::min(low, items.lows[*item * width_ + i]);
          high = std::max(high, items.highs[*item * width_ + i]);
        }
        extents_[branch * width_ + i].low[lane / 2][lane % 2] = low;
        extents_[branch * width_ + i].high[lane / 2][lane % 2] = high;
      }
      for (const std::uint32_t* item = begin; item != stop; ++item)
        classes_[branch][lane] |= classes[*item];
      const std::uint32_t child =
          capacity == 1 ? *begin : add_branch(items, classes, begin, stop, capacity / fan);
      children_[branch][lane] = child;
      begin = stop;
    }
    return static_cast<std::uint32_t>(branch);
  }

  std::size_t width_ = 0;
  std::size_t height_ = 0;             // Of the root, above the branches whose children are items.
  std::vector<std::uint32_t> leaves_;  // Those branches.
  std::vector<Extent> extents_;
  std::vector<std::array<std::uint32_t, fan>> children_;
  std::vector<std::array<Classes, fan>>
      classes_;  // Of all below each child. An empty lane has none.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
