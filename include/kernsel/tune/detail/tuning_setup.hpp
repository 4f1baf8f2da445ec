#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <kernsel/knobs/detail/catalog.hpp>
#include <kernsel/search/detail/sweep_search.hpp>
#include <kernsel/tune/tune_options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Why a solution may not run.
struct Exclusion {
  std::string reason;
  bool by_caller = false;
};

/// The engines and options of a tuner, validated, with the solutions that they ask for.
struct TuningSetup {
  TuneOptions options;
  SweepPlan sweeps;
  /// Every swept solution, unless there are too many to list.
  std::optional<std::vector<SweptSolution>> swept = {};
  std::vector<std::string> warnings = {};
  /// Set once the device is known.
  std::shared_ptr<Catalog<>> catalog = {};
  /// If set, nothing runs unless this succeeds, but for a reference that the options name.
  std::function<Status(const AnyProblem&, std::size_t engine, const Setting&)> permits = {};

  static Result<TuningSetup> make(const std::vector<AnyEngine>& engines, TuneOptions options) {
    KERNSEL_TRY(options.status());
    if (engines.empty()) return fail(ErrorCode::invalid_value, "there is no engine to tune");
    KERNSEL_TRY(Catalog<>::check(engines));
    std::vector<std::string> names;
    std::vector<EngineInfo> infos;
    for (const AnyEngine& engine : engines) {
      names.push_back(engine.name());
      infos.push_back(engine.info());
      if (!engine.lists_candidates() || !options.sweeps.empty()) continue;
      // Its list takes the place of its knobs' combinations, so only its default is swept.
      for (Knob& knob : infos.back().knobs) knob.constraint = Choices{knob.default_value};
    }
    KERNSEL_TRY(require_known("only_engines", options.only_engines, names));
    KERNSEL_TRY(require_known("excluded_engines", options.excluded_engines, names));
    if (Catalog<> anywhere(engines, {}); !options.reference.empty()) {
      const auto named = anywhere.find(options.reference);
      if (!named) return fail(named.error().at("the option reference"));
    }
    const bool exhaustive = options.evaluations() == Budget::every_solution &&
                            options.budget.time_per_problem == Budget::no_limit;
    SweepPlan sweeps(std::move(infos), exhaustive ? Coverage::exhaustive : Coverage::searched);
    const SweepFindings findings =
        options.sweeps.empty() ? sweeps.add_all_engines() : sweeps.add(options.sweeps);
    KERNSEL_TRY(findings.status());
    KERNSEL_TRY(check_searchable(sweeps));
    TuningSetup setup{std::move(options), std::move(sweeps)};
    if (auto all = setup.sweeps.expand()) setup.swept = std::move(*all);
    for (const SweepFinding& warning : findings.warnings) {
      setup.warnings.push_back(warning.message);
      log(setup.options.logger, Severity::warning, warning.message);
    }
    return setup;
  }

  [[nodiscard]] std::size_t engine_count() const { return catalog->engines().size(); }
  [[nodiscard]] const EngineInfo& info(std::size_t engine) const {
    return *catalog->infos()[engine];
  }

  [[nodiscard]] SweptSolution solution(std::size_t engine, Setting setting) const {
    std::string name = info(engine).solution_name(setting);
    return {engine, std::move(setting), std::move(name)};
  }

  /// The solution that a store knows by that name, if the engines still have it.
  [[nodiscard]] std::optional<SweptSolution> stored_solution(const std::string& name) const {
    const auto entry = catalog->find_stored(name);
    if (!entry) return std::nullopt;
    return SweptSolution{(*entry)->engine, (*entry)->setting, (*entry)->name};
  }

  /// What the engines that list their candidates offer for the problem, taking turns.
  [[nodiscard]] Result<std::vector<SweptSolution>> listed(const AnyProblem& problem) const {
    std::multimap<std::size_t, SweptSolution> by_place;
    for (std::size_t engine = 0; options.sweeps.empty() && engine < engine_count(); ++engine) {
      if (filtered(engine) != nullptr) continue;
      KERNSEL_ASSIGN(auto settings,
                     catalog->engine(engine).candidates({problem, catalog->device()}));
      for (std::size_t i = 0; i < settings.size(); ++i)
        by_place.emplace(i, solution(engine, std::move(settings[i])));
    }
    std::vector<SweptSolution> solutions;
    solutions.reserve(by_place.size());
    for (auto& each : by_place) solutions.push_back(std::move(each.second));
    return solutions;
  }

  /// Whether the options ask for it, on some problem.
  [[nodiscard]] bool is_wanted(const SweptSolution& wanted) const {
    if (options.sweeps.empty() && catalog->engine(wanted.engine).lists_candidates()) return true;
    return std::any_of(sweeps.sweeps().begin(), sweeps.sweeps().end(), [&](const auto& sweep) {
      return sweep.engine == wanted.engine && sweep.space.locate(wanted.setting);
    });
  }

  /// Why the caller's filters leave an engine out, or null.
  [[nodiscard]] const char* filtered(std::size_t engine) const {
    const auto lists = [&](const std::vector<std::string>& names) {
      return std::find(names.begin(), names.end(), info(engine).name) != names.end();
    };
    if (!options.only_engines.empty() && !lists(options.only_engines)) {
      return "its engine is not in only_engines";
    }
    return lists(options.excluded_engines) ? "its engine is in excluded_engines" : nullptr;
  }

  /// Under the caller's filters and limits.
  [[nodiscard]] Admission admit(std::size_t engine, const Setting& setting,
                                const AnyProblem& problem) const {
    return catalog->admit(engine, setting, problem, options.limits,
                          [&](const AnyProblem&, std::size_t, const Setting&) -> Status {
                            if (const char* reason = filtered(engine))
                              return fail(Error::literal(ErrorCode::no_solution, reason));
                            return permitted(engine, setting, problem);
                          });
  }

  /// It also gives the workspace, which a solution that is over the limit has too.
  [[nodiscard]] std::optional<Exclusion> exclusion(std::size_t engine, const Setting& setting,
                                                   const AnyProblem& problem,
                                                   std::uint64_t& workspace) const {
    const Admission at_all = catalog->admit(engine, setting, problem, {});
    if (!at_all) return Exclusion{std::string(at_all.needs.error().message())};
    workspace = at_all.needs->workspace;
    const Admission here = admit(engine, setting, problem);
    if (here) return std::nullopt;
    return Exclusion{std::string(here.needs.error().message()), true};
  }

  /// The default setting if it can run, or else the first that can. Filters do not count.
  [[nodiscard]] std::optional<SweptSolution> plainest(std::size_t engine,
                                                      const AnyProblem& problem) const {
    const auto runs = [&](const Setting& setting) {
      return permitted(engine, setting, problem) && catalog->admit(engine, setting, problem, {});
    };
    if (const Setting usual = info(engine).default_setting(); runs(usual))
      return solution(engine, usual);
    const AnyEngine& owner = catalog->engine(engine);
    for (const Setting& setting :
         owner.candidates({problem, catalog->device()}).value_or(std::vector<Setting>())) {
      if (runs(setting)) return solution(engine, setting);
    }
    const Space space = info(engine).space();
    for (std::uint64_t i = 0;
         !owner.lists_candidates() && i < std::min(space.size(), max_exhaustive_settings); ++i) {
      if (const Setting setting = space[i]; runs(setting)) return solution(engine, setting);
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
