#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <kernsel/core/span.hpp>
#include <kernsel/knobs/knob.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Every combination of some knobs' values. A setting is built only when it is asked for, so a
/// space of billions costs no more than its axes. Requirements between knobs are the engine's.
class Space {
 public:
  /// `base` is a complete setting. Each axis names one of its knobs and lists values for it.
  Space(Setting base, std::vector<Knob> axes) : base_(std::move(base)), axes_(std::move(axes)) {}

  [[nodiscard]] const std::vector<Knob>& axes() const { return axes_; }

  /// The product of the axes' sizes, or the largest `std::uint64_t` if that does not fit.
  [[nodiscard]] std::uint64_t size() const {
    constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t product = 1;
    for (const Knob& axis : axes_) {
      const std::uint64_t count = axis.value_count();
      if (count == 0) return 0;
      product = product > most / count ? most : product * count;
    }
    return product;
  }

  /// The setting at `index`, below `size()`. The last axis changes fastest.
  [[nodiscard]] Setting operator[](std::uint64_t index) const {
    std::vector<std::uint64_t> positions(axes_.size());
    for (std::size_t axis = axes_.size(); axis-- > 0;) {
      positions[axis] = index % axes_[axis].value_count();
      index /= axes_[axis].value_count();
    }
    return at(positions);
  }

  /// The setting with the value at each of `positions` on each axis.
  [[nodiscard]] Setting at(Span<std::uint64_t> positions) const {
    Setting setting = base_;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      for (Assignment& assignment : setting) {
        if (assignment.knob != axes_[axis].name) continue;
        assignment.value = axes_[axis].value_at(positions[axis]);
      }
    }
    return setting;
  }

  /// Where a complete setting lies on each axis, or nothing if it is not in this space.
  [[nodiscard]] std::optional<std::vector<std::uint64_t>> locate(const Setting& setting) const {
    std::vector<std::uint64_t> positions;
    for (const Knob& axis : axes_) {
      const KnobValue* value = find_value(setting, axis.name);
      if (value == nullptr || !axis.check(*value)) return std::nullopt;
      positions.push_back(position_on(axis, *value));
    }
    if (at(positions) != setting) return std::nullopt;
    return positions;
  }

 private:
  static std::uint64_t position_on(const Knob& axis, const KnobValue& value) {
    if (const auto* choices = std::get_if<Choices>(&axis.constraint)) {
      return static_cast<std::uint64_t>(std::find(choices->begin(), choices->end(), value) -
                                        choices->begin());
    }
    const auto* range = std::get_if<IntegerRange>(&axis.constraint);
    if (range == nullptr) return 0;
    return detail::unsigned_gap(range->min, value.as<std::int64_t>()) / detail::step_of(*range);
  }

  Setting base_;
  std::vector<Knob> axes_;
};

KERNSEL_DETAIL_END_NAMESPACE
