#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <kernsel/core/error.hpp>
#include <kernsel/knobs/setting.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// `min`, `min + step`, ... up to `max`.
struct IntegerRange {
  std::int64_t min = 0;
  std::int64_t max = 0;
  std::int64_t step = 1;
};

struct FloatRange {
  double min = 0;
  double max = 0;
};

/// Any string of at most this many bytes.
struct MaxLength {
  std::size_t bytes = 0;
};

using Choices = std::vector<KnobValue>;

/// The values that a knob takes. With `std::monostate`, it takes any of its default's type.
using Constraint = std::variant<std::monostate, Choices, IntegerRange, FloatRange, MaxLength>;

/// An engine with this knob fills caches of its own when it is 1. Only the tuner sets it.
inline constexpr std::string_view benchmarking_knob = "global.benchmarking";

/// One thing about an engine that can be set. Its type is that of its default.
struct Knob {
  std::string name;
  KnobValue default_value;
  Constraint constraint = {};
  std::string description = {};
  bool deprecated = false;
  /// What it was, in effect, in results from before it existed. Unset, that is its default.
  std::optional<KnobValue> implied = {};
  std::vector<std::string> former_names = {};  ///< Stored results and rules may still use these.

  /// Fails with the reason if the knob does not take `value`. Types are never converted.
  KERNSEL_DETAIL_DEFERRED
  [[nodiscard]] Status check(const KnobValue& value) const;

  /// How many values a sweep tries. A knob whose values cannot be listed offers its default.
  [[nodiscard]] std::uint64_t value_count() const;
  [[nodiscard]] KnobValue value_at(std::uint64_t position) const;
};

namespace detail {

/// `to - from` for `from <= to`, which may not fit a signed integer.
inline std::uint64_t unsigned_gap(std::int64_t from, std::int64_t to) {
  return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
}

inline std::uint64_t step_of(const IntegerRange& range) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(range.step, 1));
}

}  // namespace detail

inline std::uint64_t Knob::value_count() const {
  if (const auto* choices = std::get_if<Choices>(&constraint)) return choices->size();
  const auto* range = std::get_if<IntegerRange>(&constraint);
  if (range == nullptr) return 1;
  if (range->max < range->min) return 0;
  const std::uint64_t steps =
      detail::unsigned_gap(range->min, range->max) / detail::step_of(*range);
  return steps == std::numeric_limits<std::uint64_t>::max() ? steps : steps + 1;
}

inline KnobValue Knob::value_at(std::uint64_t position) const {
  if (const auto* choices = std::get_if<Choices>(&constraint)) return (*choices)[position];
  const auto* range = std::get_if<IntegerRange>(&constraint);
  if (range == nullptr) return default_value;
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(range->min) +
                                   position * detail::step_of(*range));
}

/// Fails, naming the knob, if its name, its constraint or its default is at fault.
KERNSEL_DETAIL_DEFERRED
[[nodiscard]] Status validate_knob(const Knob& knob);

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/knobs/detail/knob_body.hpp>
#endif
