#pragma once

#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/knobs/engine_info.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

KERNSEL_DETAIL_DEFERRED_BODY
Status EngineInfo::status() const {
  KERNSEL_TRY(detail::check_name("an engine", name));
  for (const Knob& knob : knobs) {
    if (const Status valid = validate_knob(knob); !valid) return fail(valid.error().at(place()));
    if (find_knob(knob.name) != &knob) {
      return fail(ErrorCode::invalid_value, "{} has two knobs '{}'", place(), knob.name);
    }
  }
  return {};
}

KERNSEL_DETAIL_DEFERRED_BODY
std::vector<std::string> EngineInfo::knob_names() const {
  std::vector<std::string> names;
  for (const Knob& knob : knobs) names.push_back(knob.name);
  return names;
}

KERNSEL_DETAIL_DEFERRED_BODY
Setting EngineInfo::default_setting() const {
  Setting setting;
  for (const Knob& knob : knobs) setting.push_back({knob.name, knob.default_value});
  return setting;
}

KERNSEL_DETAIL_DEFERRED_BODY
Space EngineInfo::space() const {
  std::vector<Knob> axes;
  for (const Knob& knob : knobs) {
    if (!knob.deprecated && knob.name != benchmarking_knob) axes.push_back(knob);
  }
  return {default_setting(), std::move(axes)};
}

KERNSEL_DETAIL_DEFERRED_BODY
Result<Setting> EngineInfo::validate(const Setting& given, Strictness strictness,
                                     const Logger& logger) const {
  KERNSEL_TRY(status());
  Setting setting = default_setting();
  for (const auto& [knob_name, value] : given) {
    const Knob* knob = find_knob(knob_name);
    if (knob == nullptr) {
      const std::string message = fmt::format("{} has no knob '{}'{}", place(), knob_name,
                                              detail::did_you_mean(knob_name, knob_names()));
      if (strictness == Strictness::strict) return fail(Error(ErrorCode::invalid_value, message));
      detail::log(logger, Severity::warning, message);
      continue;
    }
    const std::string knob_place = fmt::format("knob '{}' of {}", knob_name, place());
    if (find_value(given, knob_name) != &value) {
      return fail(ErrorCode::invalid_value, "{} is set twice", knob_place);
    }
    if (knob->deprecated && strictness == Strictness::lenient) {
      detail::log(logger, Severity::warning, knob_place + " is deprecated");
    }
    if (const Status valid = knob->check(value); !valid) {
      return fail(valid.error().at(knob_place));
    }
    setting[static_cast<std::size_t>(knob - knobs.data())].value = value;
  }
  if (const Requirement* requirement = broken_requirement(setting)) {
    return fail(ErrorCode::invalid_value, "{} breaks a requirement of {}: {}",
                solution_name(setting), place(), requirement->description);
  }
  return setting;
}

KERNSEL_DETAIL_DEFERRED_BODY
std::string EngineInfo::solution_name(const Setting& setting) const {
  std::string list;
  for (const auto& [knob, value] : setting) {
    if (knob == benchmarking_knob) continue;
    list.append(list.empty() ? "[" : ",").append(knob).append("=");
    list.append(detail::percent_encoded(value.text()));
  }
  return list.empty() ? name : name + list + "]";
}

KERNSEL_DETAIL_DEFERRED_BODY
Result<Setting> EngineInfo::parse_solution(std::string_view solution, Strictness strictness,
                                           const Logger& logger) const {
  if (engine_name_of(solution) != name) {
    return fail(ErrorCode::not_found, "solution '{}' is not of {}", solution, place());
  }
  KERNSEL_ASSIGN(Setting given, detail::split_solution_name(solution));
  const auto managed = std::remove_if(given.begin(), given.end(), [](const Assignment& each) {
    return each.knob == benchmarking_knob;
  });
  if (managed != given.end()) {
    detail::log(
        logger, Severity::warning,
        fmt::format("{}: '{}' is removed: only the tuner sets it", place(), benchmarking_knob));
    given.erase(managed, given.end());
  }
  for (auto& [knob_name, value] : given) {
    if (const Knob* knob = find_knob(knob_name)) {
      knob_name = knob->name;
      value = KnobValue::parse(value.text(), knob->default_value.type());
    }
  }
  return validate(given, strictness, logger);
}

KERNSEL_DETAIL_DEFERRED_BODY
Result<Setting> EngineInfo::parse_stored(std::string_view solution) const {
  KERNSEL_ASSIGN(Setting given, detail::split_solution_name(solution));
  for (const Knob& knob : knobs) {
    const auto sets_it = [&](const Assignment& each) { return find_knob(each.knob) == &knob; };
    if (knob.implied && std::none_of(given.begin(), given.end(), sets_it)) {
      given.push_back({knob.name, *knob.implied});
    }
  }
  return parse_solution(engine_name_of(solution) == name ? solution_name(given) : solution);
}

KERNSEL_DETAIL_END_NAMESPACE
