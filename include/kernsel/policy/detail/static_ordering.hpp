#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/knobs/any_engine.hpp>
#include <kernsel/policy/policy.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Positions in `engines`: those that `listed` names, in its order, or else all of them by tier.
KERNSEL_DETAIL_ON_USE
inline std::vector<std::size_t> static_order(const std::vector<const EngineInfo*>& engines,
                                             const std::vector<std::string>& listed,
                                             const EngineTiers& tiers) {
  std::vector<std::pair<std::ptrdiff_t, std::size_t>> ranked;
  for (std::size_t engine = 0; engine < engines.size(); ++engine) {
    const auto names_it = [&](const std::string& text) {
      return refers_to(text, engines[engine]->name);
    };
    if (listed.empty()) {
      ranked.emplace_back(0, engine);
      for (const auto& [name, tier] : tiers) {
        if (names_it(name)) ranked.back().first = tier;
      }
    } else if (const auto at = std::find_if(listed.begin(), listed.end(), names_it);
               at != listed.end()) {
      ranked.emplace_back(at - listed.begin(), engine);
    }
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::size_t> order(ranked.size());
  for (std::size_t i = 0; i < ranked.size(); ++i) order[i] = ranked[i].second;
  return order;
}

/// For an engine whose default is not admitted: the first of its settings that is.
KERNSEL_DETAIL_ON_USE
inline std::optional<std::string> stand_in(const PolicyQuery& query, const AnyEngine& owner,
                                           std::size_t engine) {
  constexpr std::uint64_t max_tried = 4096;
  const EngineInfo& info = *query.engines[engine];
  if (query.admits(engine, info.default_setting())) return std::nullopt;
  if (owner.lists_candidates()) {
    for (const Setting& setting :
         owner.candidates({query.problem, query.device}).value_or(std::vector<Setting>())) {
      if (query.admits(engine, setting)) return info.solution_name(setting);
    }
    return std::nullopt;
  }
  const Space space = info.space();
  for (std::uint64_t index = 0; index < std::min(space.size(), max_tried); ++index) {
    const Setting setting = space[index];
    if (query.admits(engine, setting)) return info.solution_name(setting);
  }
  return std::nullopt;
}

/// Offers each engine's default, and then stand-ins for the defaults that are not admitted.
KERNSEL_DETAIL_ON_USE
inline Policy static_ordering_policy(const std::vector<AnyEngine>& engines,
                                     const std::vector<std::size_t>& order) {
  const auto advise = [engines, order](const PolicyQuery& query) -> Result<Advice> {
    if (order.empty()) return decline("the engine order names none of the engines");
    Advice advice;
    for (const std::size_t engine : order) {
      advice.candidates.emplace_back(query.engines[engine]->name, Origin::fallback);
    }
    advice.has_more = query.wanted == 1;
    if (advice.has_more) return advice;
    for (const std::size_t engine : order) {
      if (auto name = stand_in(query, engines[engine], engine)) {
        advice.candidates.emplace_back(std::move(*name), Origin::fallback);
      }
    }
    return advice;
  };
  return {
      policy_info(static_ordering_policy_name, "BuiltInStaticOrderingHeuristic", built_in_source),
      advise, true};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
