#pragma once

#include <array>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/core/ban.hpp>
#include <kernsel/core/detail/catching.hpp>
#include <kernsel/core/device.hpp>
#include <kernsel/core/id.hpp>
#include <kernsel/core/origin.hpp>
#include <kernsel/core/problem.hpp>
#include <kernsel/core/request.hpp>
#include <kernsel/knobs/detail/find_engine.hpp>
#include <kernsel/knobs/engine_info.hpp>
#include <kernsel/policy/plugin.h>

KERNSEL_DETAIL_BEGIN_NAMESPACE

// The built-in policies, in their default order. The first and last have hipDNN's names and ids.
inline constexpr std::string_view config_policy_name = "SelectionHeuristic::Config";
inline constexpr std::string_view pins_policy_name = "kernsel::Pins";
inline constexpr std::string_view library_policy_name = "kernsel::Library";
inline constexpr std::string_view static_ordering_policy_name =
    "SelectionHeuristic::StaticOrdering";

/// A solution that a policy puts forward.
struct Candidate {
  Candidate(const char* name) : solution(name) {}
  Candidate(std::string name, Origin basis = Origin::model, double merit = 0)
      : solution(std::move(name)),
        origin(basis),
        score(merit),
        confidence(basis == Origin::exact ? 1 : 0) {}

  std::string solution;  ///< `tiled[block=128]`. Knobs left out get their defaults.
  Origin origin = Origin::model;
  double score = 0;                  ///< On the policy's own scale. It is shown, never compared.
  std::uint32_t engine_version = 0;  ///< The version that was measured; 0 for any.
  std::string place;                 ///< Where it is written down, for explanations.
  float confidence = 0;              ///< From 0, nothing is known, to 1, this problem was tuned.
  bool extrapolated = false;         ///< The problem lies outside the sizes that were measured.
};

/// A policy's answer. With no candidates, it declines.
struct Advice {
  std::vector<Candidate> candidates;  ///< Best first.
  std::string reason = {};
  bool has_more = false;  ///< Asking again with a larger `wanted` would give more.
};

[[nodiscard]] inline Advice prefer(std::vector<Candidate> candidates) {
  return {std::move(candidates)};
}

[[nodiscard]] inline Advice decline(std::string reason) { return {{}, std::move(reason)}; }

/// What a policy is asked. It is valid during the call only.
struct PolicyQuery {
  const Schema& schema;
  const AnyProblem& problem;
  const Limits& limits;
  const Device& device;
  const std::vector<const EngineInfo*>& engines;
  /// Whether a complete setting of the engine at a position in `engines` would be admitted.
  std::function<bool(std::size_t, const Setting&)> admits;
  std::size_t wanted = 1;   ///< A policy may stop after so many, if it sets `has_more`.
  bool explaining = false;  ///< Someone will read the advice's reason.
};

struct PolicyInfo {
  Id id = -1;
  std::string name;
  std::string plugin_name;
  std::string plugin_version;
  std::string api_version;                ///< Of plugin.h, when the policy was built.
  std::string source;                     ///< `built-in`, `application`, or the path of a plugin.
  std::optional<std::size_t> place = {};  ///< In the order, from 0. Empty if it is not in it.
};

/// One voice on the order of candidates. Several threads may ask it at once, and its answers are
/// cached, so they should depend on the query alone.
struct Policy {
  PolicyInfo info;
  std::function<Result<Advice>(const PolicyQuery&)> advise;
  /// It reads stored entries: one that names no solution is stale, and not the policy's failure.
  bool reads_stored = false;
  /// It rests on tuning, and sits out when results are not to be used.
  bool uses_results = false;
  std::vector<Ban> bans = {};  ///< They bind every policy, whether or not this one is asked.
};

namespace detail {

inline constexpr std::string_view built_in_source = "built-in";
inline constexpr std::string_view application_source = "application";

inline std::string api_version_text(std::uint32_t version) {
  return fmt::format("{}.{}.0", version >> 16U, version & 0xFFFFU);
}

inline std::string status_text(kernsel_status status) {
  constexpr std::array<const char*, 4> names{"KERNSEL_OK", "KERNSEL_DECLINED", "KERNSEL_BAD_PARAM",
                                             "KERNSEL_FAILED"};
  const auto position = static_cast<std::size_t>(status);
  return position < names.size() ? names[position] : fmt::format("status {}", status);
}

inline PolicyInfo policy_info(std::string_view name, std::string_view plugin,
                              std::string_view source) {
  return {id_of(name),
          std::string(name),
          std::string(plugin),
          "1.0.0",
          api_version_text(KERNSEL_PLUGIN_API_VERSION),
          std::string(source)};
}

}  // namespace detail

/// A policy from `advise(problem)` or `advise(problem, query)`, which returns `prefer({...})`,
/// `decline("why")` or a `Result<Advice>`.
template <class Problem, class Advise>
[[nodiscard]] Policy policy(std::string_view name, Advise advise) {
  return {detail::policy_info(name, detail::application_source, detail::application_source),
          [advise](const PolicyQuery& query) -> Result<Advice> {
            if constexpr (std::is_invocable_v<const Advise&, const Problem&>) {
              return advise(from_any<Problem>(query.problem));
            } else {
              return advise(from_any<Problem>(query.problem), query);
            }
          }};
}

/// An engine's name or id, and its tier. Lower tiers go first, and engines not listed have tier 0.
using EngineTiers = std::vector<std::pair<std::string, int>>;

KERNSEL_DETAIL_END_NAMESPACE
