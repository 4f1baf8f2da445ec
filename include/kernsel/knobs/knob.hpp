#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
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

  /// Fails with the reason if the knob does not take `value`. Types are never converted.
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

inline Status check_choice(const Choices& choices, const KnobValue& value) {
  if (std::find(choices.begin(), choices.end(), value) != choices.end()) return {};
  Choices sorted = choices;
  std::sort(sorted.begin(), sorted.end());
  std::vector<std::string> texts;
  for (const KnobValue& choice : sorted) texts.push_back(choice.text());
  return fail(ErrorCode::invalid_value, "{} is not one of {}", value.text(), join(texts, ", "));
}

inline Status check_range(const IntegerRange& range, std::int64_t value) {
  if (value < range.min || value > range.max) {
    return fail(ErrorCode::invalid_value, "{} is outside the range {} to {}", value, range.min,
                range.max);
  }
  if (unsigned_gap(range.min, value) % step_of(range) != 0) {
    return fail(ErrorCode::invalid_value, "{} is not a whole number of steps of {} from {}", value,
                range.step, range.min);
  }
  return {};
}

inline bool suits(const Constraint& constraint, KnobType type) {
  if (std::holds_alternative<IntegerRange>(constraint)) return type == KnobType::integer;
  if (std::holds_alternative<FloatRange>(constraint)) return type == KnobType::floating;
  if (std::holds_alternative<MaxLength>(constraint)) return type == KnobType::string;
  return true;
}

inline Status check_name(std::string_view what, std::string_view name) {
  if (name.empty()) return fail(ErrorCode::invalid_value, "the name of {} is empty", what);
  if (std::any_of(name.begin(), name.end(), is_reserved)) {
    return fail(ErrorCode::invalid_value,
                "the name '{}' of {} holds a blank, a control character or one of [ ] = , %", name,
                what);
  }
  return {};
}

}  // namespace detail

inline Status Knob::check(const KnobValue& value) const {
  if (value.type() != default_value.type()) {
    return fail(ErrorCode::invalid_value, "{} is {}, and {} is expected", value.text(),
                name_of(value.type()), name_of(default_value.type()));
  }
  if (value.is_nan()) return fail(ErrorCode::invalid_value, "nan is not a number");
  if (const auto* choices = std::get_if<Choices>(&constraint)) {
    return detail::check_choice(*choices, value);
  }
  if (const auto* range = std::get_if<IntegerRange>(&constraint)) {
    return detail::check_range(*range, value.as<std::int64_t>());
  }
  if (const auto* range = std::get_if<FloatRange>(&constraint);
      range != nullptr && !(range->min <= value.as<double>() && value.as<double>() <= range->max)) {
    return fail(ErrorCode::invalid_value, "{} is outside the range {} to {}", value.text(),
                range->min, range->max);
  }
  if (const auto* limit = std::get_if<MaxLength>(&constraint);
      limit != nullptr && value.text().size() > limit->bytes) {
    return fail(ErrorCode::invalid_value, "the string has {} bytes, and the limit is {}",
                value.text().size(), limit->bytes);
  }
  return {};
}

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
[[nodiscard]] inline Status validate_knob(const Knob& knob) {
  KERNSEL_TRY(detail::check_name("a knob", knob.name));
  if (!detail::suits(knob.constraint, knob.default_value.type())) {
    return fail(ErrorCode::invalid_value, "knob '{}': its constraint is not for {}", knob.name,
                name_of(knob.default_value.type()));
  }
  if (const auto* choices = std::get_if<Choices>(&knob.constraint)) {
    if (choices->empty()) {
      return fail(ErrorCode::invalid_value, "knob '{}' has no values", knob.name);
    }
    for (auto choice = choices->begin(); choice != choices->end(); ++choice) {
      if (const Status checked = knob.check(*choice); !checked) {
        return fail(checked.error().at(fmt::format("knob '{}'", knob.name)));
      }
      if (std::find(choices->begin(), choice, *choice) != choice) {
        return fail(ErrorCode::invalid_value, "knob '{}' lists {} twice", knob.name,
                    choice->text());
      }
    }
  }
  if (const Status checked = knob.check(knob.default_value); !checked) {
    return fail(checked.error().at(fmt::format("the default of knob '{}'", knob.name)));
  }
  return {};
}

KERNSEL_DETAIL_END_NAMESPACE
