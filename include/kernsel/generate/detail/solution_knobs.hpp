#pragma once

#include <map>

#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/tree/detail/nodes/settings.hpp>
#include <kernsel/tree/detail/reached.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

/// The knobs of solutions on one device: those in a name, and then those that the library stores.
class SolutionKnobs {
 public:
  SolutionKnobs(const Tree& tree, const Device& device) {
    SelectOptions options;
    options.borrow = tree.facts.borrows;
    const Query query(device, options, tree.admission, nullptr, {});
    for (const SettingsNode* node : nodes_reached<SettingsNode>(tree, query, "settings")) {
      for (const auto& [solution, knobs] : node->rows()) stored_.emplace(solution, knobs);
    }
  }

  [[nodiscard]] bool has_stored(const Solution& solution) const {
    return stored_.count(&solution) != 0;
  }

  [[nodiscard]] Setting of(const Solution& solution) const {
    Setting knobs;
    for (const Assignment& each : split_solution_name(solution.name).value_or(Setting()))
      add(knobs, percent_decoded(each.knob).value_or(each.knob), each.value.text());
    if (!has_stored(solution)) return knobs;
    for (const auto& [knob, value] : stored_.at(&solution)) {
      add(knobs, std::string(knob),
          value.is_text() ? std::string(value.text()) : std::to_string(value.integer()));
    }
    return knobs;
  }

 private:
  /// A name keeps no types, so a value is a number if it is spelt as that number would be.
  static void add(Setting& knobs, const std::string& knob, const std::string& text) {
    const KnobValue number = KnobValue::parse(text, KnobType::integer);
    const bool is_number = number.text() == text && std::isfinite(number.as<double>());
    if (find_value(knobs, knob) == nullptr)
      knobs.push_back({knob, is_number ? number : KnobValue(text)});
  }

  std::map<const Solution*, Span<Member>> stored_;
};

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
