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
  KERNSEL_DETAIL_DEFERRED
  [[nodiscard]] Status status() const;

  /// By its name, or by one that it once had.
  [[nodiscard]] const Knob* find_knob(std::string_view knob) const {
    for (const Knob& known : knobs) {
      if (known.name == knob) return &known;
    }
    for (const Knob& known : knobs) {
      for (const std::string& former : known.former_names) {
        if (former == knob) return &known;
      }
    }
    return nullptr;
  }

  KERNSEL_DETAIL_DEFERRED
  [[nodiscard]] std::vector<std::string> knob_names() const;

  KERNSEL_DETAIL_DEFERRED
  [[nodiscard]] Setting default_setting() const;

  /// Every combination of the knobs' values. Deprecated knobs stay at their defaults.
  KERNSEL_DETAIL_DEFERRED
  [[nodiscard]] Space space() const;

  /// The first requirement between knobs that a complete setting breaks, or null.
  [[nodiscard]] const Requirement* broken_requirement(const Setting& setting) const {
    for (const Requirement& requirement : requirements) {
      if (!requirement.holds(setting)) return &requirement;
    }
    return nullptr;
  }

  /// Checks some values, in any order, and completes them with the defaults.
  KERNSEL_DETAIL_DEFERRED
  [[nodiscard]] Result<Setting> validate(const Setting& given,
                                         Strictness strictness = Strictness::strict,
                                         const Logger& logger = {}) const;

  /// The identity of a complete setting: `tiled[tile_m=64,split_k=2]`, or `simple` with no knobs.
  KERNSEL_DETAIL_DEFERRED
  [[nodiscard]] std::string solution_name(const Setting& setting) const;

  /// The validated setting that a solution's name stands for. Knobs may come in any order, and
  /// those left out get their defaults.
  KERNSEL_DETAIL_DEFERRED
  [[nodiscard]] Result<Setting> parse_solution(std::string_view solution,
                                               Strictness strictness = Strictness::strict,
                                               const Logger& logger = {}) const;

  /// The same for a name that a store or a library holds, which may be older than some knobs. Those
  /// get their implied values.
  KERNSEL_DETAIL_DEFERRED
  [[nodiscard]] Result<Setting> parse_stored(std::string_view solution) const;

 private:
  [[nodiscard]] std::string place() const { return fmt::format("engine '{}'", name); }
};

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/knobs/detail/engine_info_body.hpp>
#endif
