#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// One direction in which a search can move: usually a knob.
struct Axis {
  std::string name;
  std::vector<double> values;            ///< Finite, in any order.
  bool categorical = false;              ///< The values are only different, neither near nor far.
  std::vector<std::string> labels = {};  ///< What a file calls each choice, if it names them.

  /// An axis of `count` unordered choices, such as a string knob.
  [[nodiscard]] static Axis choices(std::string name, std::size_t count) {
    Axis axis{std::move(name), {}, true};
    for (std::size_t i = 0; i < count; ++i) axis.values.push_back(static_cast<double>(i));
    return axis;
  }
};

/// For each axis, a position in its values.
using Point = std::vector<std::uint32_t>;

/// Every combination of the axes' values that `is_valid` accepts. It is never built.
struct SearchSpace {
  static constexpr std::uint64_t uncountable = std::numeric_limits<std::uint64_t>::max();

  std::vector<Axis> axes;
  /// Costs no evaluation, and may be asked about thousands of points for each suggestion.
  /// When it is empty, every combination is valid.
  std::function<bool(const Point&)> is_valid = {};
  /// For a space too sparse to sample: the only combinations that `is_valid` may accept.
  std::shared_ptr<const std::vector<Point>> listed = {};

  /// How many combinations there are, valid or not, or `uncountable`. No axes give one.
  [[nodiscard]] std::uint64_t combinations() const {
    if (listed) return listed->size();
    std::uint64_t count = 1;
    for (const Axis& axis : axes) {
      if (axis.values.empty()) return 0;
      count = count > uncountable / axis.values.size() ? uncountable : count * axis.values.size();
    }
    return count;
  }

  /// The combination with this number, which is below `combinations()`. The last axis moves
  /// fastest.
  [[nodiscard]] Point point_at(std::uint64_t number) const {
    if (listed) return (*listed)[number];
    Point point(axes.size());
    for (std::size_t i = axes.size(); i-- > 0;) {
      point[i] = static_cast<std::uint32_t>(number % axes[i].values.size());
      number /= axes[i].values.size();
    }
    return point;
  }

  /// Whether the point names a value of every axis, valid or not.
  [[nodiscard]] bool spans(const Point& point) const {
    if (point.size() != axes.size()) return false;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (point[i] >= axes[i].values.size()) return false;
    }
    return true;
  }

  [[nodiscard]] bool contains(const Point& point) const {
    return spans(point) && (!is_valid || is_valid(point));
  }
};

KERNSEL_DETAIL_END_NAMESPACE
