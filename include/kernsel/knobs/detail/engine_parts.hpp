#pragma once

#include <kernsel/knobs/any_engine.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

template <class Problem, class Args>
struct EngineParts {
  template <class T>
  using Query = std::function<T(const Problem&, const Device&, const Setting&)>;

  struct Condition {
    std::string description;  ///< May be empty.
    Query<bool> holds;
  };

  EngineInfo info;
  Needs always;  ///< The alignment and notes of every solution.
  std::vector<Condition> conditions;
  Query<Result<Needs>> needs;
  std::function<std::vector<Setting>(const Problem&, const Device&)> candidates;
  std::function<Result<Launcher<Problem, Args>>(const Device&, const Setting&)> prepare;
  Query<Result<Launcher<Problem, Args>>> bind;

  Result<Needs> needs_of(const Problem& problem, const Device& device,
                         const Setting& setting) const {
    for (const Condition& condition : conditions) {
      if (condition.holds(problem, device, setting)) continue;
      constexpr const char* refusal = "does not apply to this problem";
      if (condition.description.empty())
        return fail(Error::literal(ErrorCode::no_solution, refusal));
      return fail(
          Error(ErrorCode::no_solution, refusal + (": it needs that " + condition.description)));
    }
    KERNSEL_ASSIGN(Needs result, needs ? needs(problem, device, setting) : Needs{});
    result.notes = result.notes | always.notes;
    result.alignment = std::max(result.alignment, always.alignment);
    return result;
  }
};

template <class Problem, class Ask>
auto with_problem(const EngineQuery& query, const Ask& ask) {
  if (query.typed != nullptr) return ask(*static_cast<const Problem*>(query.typed));
  return ask(from_any<Problem>(query.problem));
}

template <class Problem, class Args>
Result<AnyLauncher> erase_launcher(const Result<Launcher<Problem, Args>>& launcher) {
  if (!launcher) return fail(launcher.error());
  return AnyLauncher(*launcher);
}

template <class Problem, class Args>
AnyEngine erase_engine(const std::shared_ptr<const EngineParts<Problem, Args>>& typed) {
  AnyEngine::Parts parts{schema_of<Problem>(), typed->info,
                         [typed](const Device& device, const Setting& setting) {
                           return erase_launcher(typed->prepare(device, setting));
                         }};
  parts.needs = [typed](const EngineQuery& query, const Setting& setting) {
    return with_problem<Problem>(query, [&](const Problem& problem) {
      return typed->needs_of(problem, query.device, setting);
    });
  };
  if (typed->candidates) {
    parts.candidates = [typed](const EngineQuery& query) {
      return with_problem<Problem>(
          query, [&](const Problem& problem) { return typed->candidates(problem, query.device); });
    };
  }
  if (typed->bind) {
    parts.bind = [typed](const EngineQuery& query, const Setting& setting, const AnyLauncher&) {
      return with_problem<Problem>(query, [&](const Problem& problem) {
        return erase_launcher(typed->bind(problem, query.device, setting));
      });
    };
  }
  return AnyEngine(std::move(parts));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
