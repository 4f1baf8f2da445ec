#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <kernsel/core/log.hpp>
#include <kernsel/knobs/space.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What to do about a knob that the engine lacks. A bad value is an error either way.
enum class Strictness : std::uint8_t {
  strict,   ///< It is an error.
  lenient,  ///< It is dropped with a warning. A deprecated knob draws a warning too.
};

/// What an engine is, whatever its problem and arguments: its name, version and knobs.
struct EngineInfo {
  /// A requirement between knobs, on complete settings.
  struct Requirement {
    std::string description;
    std::function<bool(const Setting&)> holds;
  };

  std::string name;
  std::uint32_t version = 1;  ///< Raise it when the kernels change: stored times go stale.
  std::vector<Knob> knobs = {};
  std::vector<Requirement> requirements = {};

  /// Fails if the name or a knob is at fault.
  [[nodiscard]] Status status() const {
    KERNSEL_TRY(detail::check_name("an engine", name));
    for (const Knob& knob : knobs) {
      if (const Status valid = validate_knob(knob); !valid) return fail(valid.error().at(place()));
      if (find_knob(knob.name) != &knob) {
        return fail(ErrorCode::invalid_value, "{} has two knobs '{}'", place(), knob.name);
      }
    }
    return {};
  }

  [[nodiscard]] const Knob* find_knob(std::string_view knob) const {
    for (const Knob& known : knobs) {
      if (known.name == knob) return &known;
    }
    return nullptr;
  }

  [[nodiscard]] std::vector<std::string> knob_names() const {
    std::vector<std::string> names;
    for (const Knob& knob : knobs) names.push_back(knob.name);
    return names;
  }

  [[nodiscard]] Setting default_setting() const {
    Setting setting;
    for (const Knob& knob : knobs) setting.push_back({knob.name, knob.default_value});
    return setting;
  }

  /// Every combination of the knobs' values. Deprecated knobs stay at their defaults.
  [[nodiscard]] Space space() const {
    std::vector<Knob> axes;
    for (const Knob& knob : knobs) {
      if (!knob.deprecated && knob.name != benchmarking_knob) axes.push_back(knob);
    }
    return {default_setting(), std::move(axes)};
  }

  /// The first requirement between knobs that a complete setting breaks, or null.
  [[nodiscard]] const Requirement* broken_requirement(const Setting& setting) const {
    for (const Requirement& requirement : requirements) {
      if (!requirement.holds(setting)) return &requirement;
    }
    return nullptr;
  }

  /// Checks some values, in any order, and completes them with the defaults.
  [[nodiscard]] Result<Setting> validate(const Setting& given,
                                         Strictness strictness = Strictness::strict,
                                         const Logger& logger = {}) const {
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

  /// The identity of a complete setting: `tiled[tile_m=64,split_k=2]`, or `simple` with no knobs.
  [[nodiscard]] std::string solution_name(const Setting& setting) const {
    std::string list;
    for (const auto& [knob, value] : setting) {
      if (knob == benchmarking_knob) continue;
      list.append(list.empty() ? "[" : ",").append(knob).append("=");
      list.append(detail::percent_encoded(value.text()));
    }
    return list.empty() ? name : name + list + "]";
  }

  /// The validated setting that a solution's name stands for. Knobs may come in any order, and
  /// those left out get their defaults.
  [[nodiscard]] Result<Setting> parse_solution(std::string_view solution,
                                               Strictness strictness = Strictness::strict,
                                               const Logger& logger = {}) const {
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
        value = KnobValue::parse(value.text(), knob->default_value.type());
      }
    }
    return validate(given, strictness, logger);
  }

 private:
  [[nodiscard]] std::string place() const { return fmt::format("engine '{}'", name); }
};

KERNSEL_DETAIL_END_NAMESPACE
