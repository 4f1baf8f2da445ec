#pragma once

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/knobs/knob.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

KERNSEL_DETAIL_ON_USE
Status check_choice(const Choices& choices, const KnobValue& value) {
  if (std::find(choices.begin(), choices.end(), value) != choices.end()) return {};
  Choices sorted = choices;
  std::sort(sorted.begin(), sorted.end());
  std::vector<std::string> texts;
  for (const KnobValue& choice : sorted) texts.push_back(choice.text());
  return fail(ErrorCode::invalid_value, "{} is not one of {}", value.text(), join(texts, ", "));
}

KERNSEL_DETAIL_ON_USE
Status check_range(const IntegerRange& range, std::int64_t value) {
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

}  // namespace detail

KERNSEL_DETAIL_DEFERRED_BODY
Status Knob::check(const KnobValue& value) const {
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

KERNSEL_DETAIL_DEFERRED_BODY
Status validate_knob(const Knob& knob) {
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
  if (const Status checked = knob.check(knob.implied.value_or(knob.default_value)); !checked) {
    return fail(checked.error().at(fmt::format("the implied value of knob '{}'", knob.name)));
  }
  return {};
}

KERNSEL_DETAIL_END_NAMESPACE
