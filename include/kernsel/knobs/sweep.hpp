#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include <kernsel/knobs/engine_info.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct SweepAxis {
  std::string knob;
  std::vector<KnobValue> values;
};

/// Some of an engine's solutions. Knobs that it does not name keep their defaults, so a sweep with
/// no axes is one solution.
struct SweepSpec {
  std::string engine;
  std::vector<SweepAxis> axes = {};
  Setting fixed = {};
};

/// Whether every setting of a sweep will be tried. Only then is its size limited.
enum class Coverage : std::uint8_t { exhaustive, searched };

inline constexpr std::uint64_t max_exhaustive_settings = 10'000;

namespace detail {

inline constexpr std::uint64_t many_exhaustive_settings = 1'000;

}  // namespace detail

struct SweepFinding {
  enum class Kind : std::uint8_t {
    // Warnings.
    managed_knob,  ///< `global.benchmarking` was removed.
    empty_axis,
    repeated_value,
    deprecated_knob,
    large,
    // Errors.
    bad_engine,
    unknown_knob,
    bad_value,
    conflict,  ///< A knob is set in two places.
    too_large,
    no_valid_setting,
  };

  Kind kind;
  std::string engine;
  std::string knob;  ///< Empty if it is about the whole sweep.
  std::string message;
};

struct SweepFindings {
  std::vector<SweepFinding> errors;
  std::vector<SweepFinding> warnings;

  /// Fails with every error, one on each line.
  [[nodiscard]] Status status() const {
    if (errors.empty()) return {};
    std::vector<std::string_view> lines;
    for (const SweepFinding& error : errors) lines.emplace_back(error.message);
    return fail(Error(ErrorCode::invalid_value, detail::join(lines, "\n")));
  }
};

struct ValidatedSweep : SweepFindings {
  std::optional<Space> space;  ///< Empty if there are errors.
};

namespace detail {

class SweepValidator {
 public:
  using Kind = SweepFinding::Kind;

  explicit SweepValidator(const EngineInfo& engine)
      : engine_(engine), base_(engine.default_setting()) {}

  void add_axis(const SweepAxis& axis) {
    const Knob* knob = claim("sweep axis", axis.knob, axis.values.empty());
    if (knob == nullptr) return;
    Choices values;
    for (const KnobValue& value : axis.values) {
      if (!takes("sweep axis", *knob, value)) continue;
      if (std::find(values.begin(), values.end(), value) == values.end()) {
        values.push_back(value);
      } else {
        note(Kind::repeated_value, axis.knob,
             fmt::format("sweep axis '{}' repeats {}, which is tried once", axis.knob,
                         value.text()));
      }
    }
    if (!values.empty()) axes_.push_back({knob->name, values.front(), values});
  }

  void add_fixed(const Assignment& fixed) {
    const Knob* knob = claim("fixed setting", fixed.knob, false);
    if (knob == nullptr || !takes("fixed setting", *knob, fixed.value)) return;
    base_[static_cast<std::size_t>(knob - engine_.knobs.data())].value = fixed.value;
  }

  ValidatedSweep finish(Coverage coverage) { return finish({base_, axes_}, coverage); }

  ValidatedSweep finish(Space space, Coverage coverage) {
    const std::uint64_t size = space.size();
    if (coverage == Coverage::exhaustive && size > max_exhaustive_settings) {
      note(Kind::too_large, "",
           fmt::format("the sweep has {}{} settings, and the limit for an exhaustive run is {}; "
                       "narrow it, or search it with a budget of evaluations",
                       size == std::numeric_limits<std::uint64_t>::max() ? "at least " : "", size,
                       max_exhaustive_settings));
    } else if (coverage == Coverage::exhaustive && size > many_exhaustive_settings) {
      note(Kind::large, "",
           fmt::format("the sweep has {} settings, more than {}, and may take long", size,
                       many_exhaustive_settings));
    }
    if (result_.errors.empty() && size <= max_exhaustive_settings) require_valid_setting(space);
    if (result_.errors.empty()) result_.space = std::move(space);
    return result_;
  }

 private:
  void note(Kind kind, const std::string& knob, const std::string& text) {
    (kind >= Kind::bad_engine ? result_.errors : result_.warnings)
        .push_back({kind, engine_.name, knob, fmt::format("engine '{}': {}", engine_.name, text)});
  }

  /// The knob, if it is to be set here.
  const Knob* claim(std::string_view place, const std::string& name, bool empty) {
    const auto report = [&](Kind kind, const std::string& text) {
      note(kind, name, fmt::format("{} '{}' {}", place, name, text));
    };
    const Knob* knob = engine_.find_knob(name);
    if (name == benchmarking_knob) {
      report(Kind::managed_knob, "is removed: exhaustive tuning manages it, by priming");
    } else if (knob == nullptr) {
      report(Kind::unknown_knob,
             "is not available: there is no such knob" + did_you_mean(name, engine_.knob_names()));
    } else if (empty) {
      report(Kind::empty_axis, "has no values and is removed: the engine's default applies");
    } else {
      const auto earlier = std::find_if(claimed_.begin(), claimed_.end(),
                                        [&](const auto& each) { return each.first == knob; });
      if (earlier != claimed_.end()) {
        report(Kind::conflict, fmt::format("conflicts with a {} of that knob", earlier->second));
      }
      if (knob->deprecated) report(Kind::deprecated_knob, "is of a deprecated knob");
      claimed_.emplace_back(knob, place);
      return knob;
    }
    return nullptr;
  }

  bool takes(std::string_view place, const Knob& knob, const KnobValue& value) {
    const Status valid = knob.check(value);
    if (valid) return true;
    note(Kind::bad_value, knob.name,
         fmt::format("{} '{}': {}", place, knob.name, valid.error().message()));
    return false;
  }

  void require_valid_setting(const Space& space) {
    for (std::uint64_t index = 0; index < space.size(); ++index) {
      if (engine_.broken_requirement(space[index]) == nullptr) return;
    }
    note(Kind::no_valid_setting, "",
         fmt::format("every setting of the sweep breaks a requirement, as {} does: {}",
                     engine_.solution_name(space[0]),
                     engine_.broken_requirement(space[0])->description));
  }

  const EngineInfo& engine_;
  Setting base_;
  std::vector<Knob> axes_;
  std::vector<std::pair<const Knob*, std::string_view>> claimed_;
  ValidatedSweep result_;
};

inline ValidatedSweep bad_engine(const std::string& engine, std::string_view message) {
  ValidatedSweep result;
  result.errors.push_back({SweepFinding::Kind::bad_engine, engine, "", std::string(message)});
  return result;
}

}  // namespace detail

/// Finds every fault of a sweep: axes in order first, then fixed settings by name, then the size.
[[nodiscard]] inline ValidatedSweep validate_sweep_spec(const SweepSpec& spec,
                                                        const EngineInfo& engine,
                                                        Coverage coverage = Coverage::exhaustive) {
  if (const Status sound = engine.status(); !sound) {
    return detail::bad_engine(engine.name, sound.error().message());
  }
  if (spec.engine != engine.name) {
    return detail::bad_engine(spec.engine, fmt::format("the sweep is of engine '{}', not '{}'",
                                                       spec.engine, engine.name));
  }
  detail::SweepValidator validator(engine);
  for (const SweepAxis& axis : spec.axes) validator.add_axis(axis);
  Setting fixed = spec.fixed;
  std::stable_sort(fixed.begin(), fixed.end(),
                   [](const Assignment& a, const Assignment& b) { return a.knob < b.knob; });
  for (const Assignment& assignment : fixed) validator.add_fixed(assignment);
  return validator.finish(coverage);
}

struct SweptSolution {
  std::size_t engine = 0;  ///< A position in the plan's `engines()`.
  Setting setting;
  std::string name;
};

/// The validated sweeps of some engines. A batch is added whole or not at all.
class SweepPlan {
 public:
  struct Sweep {
    std::size_t engine = 0;  ///< A position in `engines()`.
    Space space;
  };

  explicit SweepPlan(std::vector<EngineInfo> engines, Coverage coverage = Coverage::exhaustive)
      : engines_(std::move(engines)), coverage_(coverage) {}

  [[nodiscard]] const std::vector<EngineInfo>& engines() const { return engines_; }
  [[nodiscard]] const std::vector<Sweep>& sweeps() const { return sweeps_; }

  [[nodiscard]] SweepFindings add(const std::vector<SweepSpec>& batch) {
    std::vector<std::string> names;
    for (const EngineInfo& engine : engines_) names.push_back(engine.name);
    Batch validated;
    for (const SweepSpec& spec : batch) {
      const auto engine = static_cast<std::size_t>(
          std::find(names.begin(), names.end(), spec.engine) - names.begin());
      if (engine < names.size()) {
        validated.emplace_back(engine, validate_sweep_spec(spec, engines_[engine], coverage_));
        continue;
      }
      const std::string message = fmt::format("there is no engine '{}' to sweep{}", spec.engine,
                                              detail::did_you_mean(spec.engine, names));
      validated.emplace_back(engine, detail::bad_engine(spec.engine, message));
    }
    return commit(validated);
  }

  /// Adds the whole space of each engine.
  [[nodiscard]] SweepFindings add_all_engines() {
    Batch validated;
    for (const EngineInfo& engine : engines_) {
      const Status sound = engine.status();
      validated.emplace_back(
          validated.size(), sound ? detail::SweepValidator(engine).finish(engine.space(), coverage_)
                                  : detail::bad_engine(engine.name, sound.error().message()));
    }
    return commit(validated);
  }

  /// Each valid solution once, in the order added. Fails if a sweep is too large to list.
  [[nodiscard]] Result<std::vector<SweptSolution>> expand() const {
    std::vector<SweptSolution> solutions;
    std::unordered_set<std::string> seen;
    for (const auto& [position, space] : sweeps_) {
      const EngineInfo& engine = engines_[position];
      KERNSEL_TRY(detail::SweepValidator(engine).finish(space, Coverage::exhaustive).status());
      for (std::uint64_t index = 0; index < space.size(); ++index) {
        Setting setting = space[index];
        if (engine.broken_requirement(setting) != nullptr) continue;
        std::string name = engine.solution_name(setting);
        if (seen.insert(name).second) {
          solutions.push_back({position, std::move(setting), std::move(name)});
        }
      }
    }
    return solutions;
  }

 private:
  using Batch = std::vector<std::pair<std::size_t, ValidatedSweep>>;

  SweepFindings commit(const Batch& batch) {
    SweepFindings all;
    for (const auto& [engine, sweep] : batch) {
      all.errors.insert(all.errors.end(), sweep.errors.begin(), sweep.errors.end());
      all.warnings.insert(all.warnings.end(), sweep.warnings.begin(), sweep.warnings.end());
    }
    if (batch.empty()) all.errors = detail::bad_engine("", "there is nothing to sweep").errors;
    if (!all.errors.empty()) return all;
    for (const auto& [engine, sweep] : batch) sweeps_.push_back({engine, *sweep.space});
    return all;
  }

  std::vector<EngineInfo> engines_;
  Coverage coverage_;
  std::vector<Sweep> sweeps_;
};

KERNSEL_DETAIL_END_NAMESPACE
