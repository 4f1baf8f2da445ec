#pragma once

#include <kernsel/knobs/detail/solution_name.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

/// A library keeps no types, so a value is a number if it is spelt as that number would be.
inline Setting knobs_in_name(std::string_view solution) {
  Setting knobs;
  for (const Assignment& each : split_solution_name(solution).value_or(Setting())) {
    const std::string knob = percent_decoded(each.knob).value_or(each.knob);
    const KnobValue number = KnobValue::parse(each.value.text(), KnobType::integer);
    const bool is_number = number.text() == each.value.text() && std::isfinite(number.as<double>());
    if (find_value(knobs, knob) == nullptr)
      knobs.push_back({knob, is_number ? number : each.value});
  }
  return knobs;
}

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
