#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <kernsel/measure/detail/tuned_engines.hpp>
#include <kernsel/search/detail/sweep_search.hpp>
#include <kernsel/tune/tune_options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Why a solution may not run.
struct Bar {
  std::string reason;
  bool by_caller = false;
};

/// The engines and options of a tuner, validated, with the solutions that they ask for.
struct TuningPlan {
  TunedEngines engines;
  TuneOptions options;
  SweepPlan sweeps;
  /// Every solution, unless there are too many to list.
  std::optional<std::vector<SweptSolution>> listed = {};
  std::vector<std::string> warnings = {};
  /// If set, nothing runs unless this succeeds, but for a reference that the options name.
  std::function<Status(const AnyProblem&, std::size_t engine, const Setting&)> permits = {};

  static Result<TuningPlan> make(TunedEngines engines, TuneOptions options) {
    KERNSEL_TRY(options.status());
    if (engines.infos.empty()) return fail(ErrorCode::invalid_value, "there is no engine to tune");
    const std::vector<std::string> names = engines.names();
    for (const EngineInfo& info : engines.infos) {
      KERNSEL_TRY(info.status());
      if (std::count(names.begin(), names.end(), info.name) > 1) {
        return fail(ErrorCode::invalid_value, "two engines are named '{}'", info.name);
      }
    }
    KERNSEL_TRY(require_known("only_engines", options.only_engines, names));
    KERNSEL_TRY(require_known("excluded_engines", options.excluded_engines, names));
    if (!options.reference.empty()) {
      const auto parsed = engines.parse(options.reference);
      if (!parsed) return fail(parsed.error().at("the option reference"));
    }
    const bool exhaustive = options.evaluations() == Budget::every_solution &&
                            options.budget.time_per_problem == Budget::no_limit;
    SweepPlan sweeps(engines.infos, exhaustive ? Coverage::exhaustive : Coverage::searched);
    const SweepFindings findings =
        options.sweeps.empty() ? sweeps.add_all_engines() : sweeps.add(options.sweeps);
    KERNSEL_TRY(findings.status());
    KERNSEL_TRY(check_searchable(sweeps));
    TuningPlan plan{std::move(engines), std::move(options), std::move(sweeps)};
    if (auto all = plan.sweeps.expand()) plan.listed = std::move(*all);
    for (const SweepFinding& warning : findings.warnings) {
      plan.warnings.push_back(warning.message);
      log(plan.options.logger, Severity::warning, warning.message);
    }
    return plan;
  }

  /// The solution of that name, if the engines still have it.
  [[nodiscard]] std::optional<SweptSolution> solution(std::string_view name) const {
    auto parsed = engines.parse(name);
    if (!parsed) return std::nullopt;
    std::string canonical = engines.infos[parsed->first].solution_name(parsed->second);
    return SweptSolution{parsed->first, std::move(parsed->second), std::move(canonical)};
  }

  [[nodiscard]] bool is_swept(const SweptSolution& wanted) const {
    return std::any_of(sweeps.sweeps().begin(), sweeps.sweeps().end(), [&](const auto& sweep) {
      return sweep.engine == wanted.engine && sweep.space.locate(wanted.setting);
    });
  }

  /// Why the caller's filters leave an engine out, or null.
  [[nodiscard]] const char* filtered(std::size_t engine) const {
    const auto lists = [&](const std::vector<std::string>& names) {
      return std::find(names.begin(), names.end(), engines.infos[engine].name) != names.end();
    };
    if (!options.only_engines.empty() && !lists(options.only_engines)) {
      return "its engine is not in only_engines";
    }
    return lists(options.excluded_engines) ? "its engine is in excluded_engines" : nullptr;
  }

  [[nodiscard]] bool fits(std::size_t engine, const Setting& setting, const AnyProblem& problem,
                          const Device& device, const Limits& limits) const {
    const std::optional<Needs> needs = engines.needs(engine, problem, device, setting);
    return needs && admit(*needs, limits, device) == Refusal::none;
  }

  [[nodiscard]] bool admits(std::size_t engine, const Setting& setting, const AnyProblem& problem,
                            const Device& device) const {
    return filtered(engine) == nullptr && permitted(engine, setting, problem) &&
           fits(engine, setting, problem, device, options.limits);
  }

  [[nodiscard]] std::optional<Bar> bar(std::size_t engine, const Setting& setting,
                                       const AnyProblem& problem, const Device& device,
                                       const std::optional<Needs>& needs) const {
    const Limits& limits = options.limits;
    if (!needs) return Bar{refusal_text(Refusal::problem, {}, limits, device)};
    if (const Refusal always = admit(*needs, {}, device); always != Refusal::none) {
      return Bar{refusal_text(always, *needs, {}, device)};
    }
    if (const char* reason = filtered(engine)) return Bar{reason, true};
    if (const Status allowed = permitted(engine, setting, problem); !allowed) {
      return Bar{std::string(allowed.error().message()), true};
    }
    const Refusal refusal = admit(*needs, limits, device);
    if (refusal == Refusal::none) return std::nullopt;
    return Bar{refusal_text(refusal, *needs, limits, device), true};
  }

  /// The default setting if it can run, or else the first that can. Filters do not count.
  [[nodiscard]] std::optional<SweptSolution> plainest(std::size_t engine, const AnyProblem& problem,
                                                      const Device& device) const {
    const EngineInfo& info = engines.infos[engine];
    const Space space = info.space();
    for (std::uint64_t next = 0; next <= std::min(space.size(), max_exhaustive_settings); ++next) {
      Setting setting = next == 0 ? info.default_setting() : space[next - 1];
      if (!permitted(engine, setting, problem) || !fits(engine, setting, problem, device, {})) {
        continue;
      }
      std::string name = info.solution_name(setting);
      return SweptSolution{engine, std::move(setting), std::move(name)};
    }
    return std::nullopt;
  }

 private:
  Status permitted(std::size_t engine, const Setting& setting, const AnyProblem& problem) const {
    return permits ? permits(problem, engine, setting) : Status();
  }

  static Status require_known(std::string_view option, const std::vector<std::string>& given,
                              const std::vector<std::string>& known) {
    for (const std::string& name : given) {
      if (std::find(known.begin(), known.end(), name) != known.end()) continue;
      return fail(ErrorCode::invalid_value, "the option {} names '{}', which is no engine{}",
                  option, name, did_you_mean(name, known));
    }
    return {};
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
