#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <kernsel/core/problem.hpp>
#include <kernsel/knobs/engine.hpp>
#include <kernsel/measure/scratch.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Engines and the maker of their arguments, without their types, so that the tuner compiles once.
struct TunedEngines {
  /// A problem and its arguments.
  using Call = std::shared_ptr<const void>;
  using Launch = std::function<Status(const Call&, AnyStream, Workspace)>;

  Schema schema;
  std::vector<EngineInfo> infos;
  std::function<std::optional<Needs>(std::size_t engine, const AnyProblem&, const Device&,
                                     const Setting&)>
      needs;
  std::function<Result<Launch>(std::size_t engine, const Device&, const Setting&)> prepare;
  std::function<Call(const AnyProblem&, Scratch&)> make_call;

  /// The engine's position and the validated setting that a solution's name stands for.
  [[nodiscard]] Result<std::pair<std::size_t, Setting>> parse(std::string_view solution) const {
    const std::string_view wanted = engine_name_of(solution);
    for (std::size_t engine = 0; engine < infos.size(); ++engine) {
      if (infos[engine].name != wanted) continue;
      KERNSEL_ASSIGN(Setting setting, infos[engine].parse_solution(solution));
      return std::pair(engine, std::move(setting));
    }
    return fail(ErrorCode::not_found, "there is no engine '{}'{}", wanted,
                did_you_mean(wanted, names()));
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> result;
    for (const EngineInfo& info : infos) result.push_back(info.name);
    return result;
  }
};

/// The same setting, for the run in which an engine fills its own caches.
inline Setting primed(Setting setting) {
  for (Assignment& assignment : setting) {
    if (assignment.knob == benchmarking_knob) assignment.value = 1;
  }
  return setting;
}

template <class Problem, class Args, class MakeArgs>
TunedEngines erase_engines(const std::vector<Engine<Problem, Args>>& engines, MakeArgs make_args) {
  static_assert(std::is_invocable_r_v<Args, MakeArgs&, const Problem&, Scratch&>,
                "make_args takes a problem and a kernsel::Scratch&, and returns the arguments");
  using TypedCall = std::pair<Problem, Args>;
  TunedEngines any;
  any.schema = schema_of<Problem>();
  for (const auto& engine : engines) any.infos.push_back(engine.info());
  any.needs = [engines](std::size_t engine, const AnyProblem& problem, const Device& device,
                        const Setting& setting) {
    return engines[engine].needs(from_any<Problem>(problem), device, setting);
  };
  any.prepare = [engines](std::size_t engine, const Device& device,
                          const Setting& setting) -> Result<TunedEngines::Launch> {
    KERNSEL_ASSIGN(const auto launcher, engines[engine].prepare(device, setting));
    return TunedEngines::Launch(
        [launcher](const auto& call, AnyStream stream, Workspace workspace) {
          const TypedCall& typed = *static_cast<const TypedCall*>(call.get());
          return launcher(typed.first, typed.second, stream, workspace);
        });
  };
  any.make_call = [make_args](const AnyProblem& problem, Scratch& scratch) mutable {
    const auto typed = from_any<Problem>(problem);
    return std::make_shared<TypedCall>(typed, make_args(typed, scratch));
  };
  return any;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
