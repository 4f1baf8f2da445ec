#pragma once

#include <string_view>

#include <kernsel/policy/policy.hpp>
#include <kernsel/tree/selector.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A policy that offers a library's solutions by name, in the library's order.
template <class Problem>
[[nodiscard]] Policy library_policy(std::string_view name, Selector<Problem> selector) {
  const auto advise = [selector](const PolicyQuery& query) -> Result<Advice> {
    const Request<Problem> request{from_any<Problem>(query.problem), query.limits};
    KERNSEL_ASSIGN(const Ranking ranking,
                   selector.find_top_solutions(request, static_cast<std::int64_t>(query.wanted)));
    Advice advice;
    advice.has_more = !ranking.exhausted;
    for (const Selection& selection : ranking) {
      const Solution& solution = *selection.solution;
      Candidate& candidate = advice.candidates.emplace_back(std::string(solution.name),
                                                            selection.origin, selection.fitness);
      candidate.engine_version = solution.engine_version;
      candidate.confidence = selection.confidence;
      candidate.extrapolated = selection.extrapolated;
    }
    if (query.wanted == 1 && query.explaining) {
      KERNSEL_ASSIGN(const Explanation explanation, selector.explain(request));
      advice.reason = explanation.text;
    } else if (ranking.empty()) {
      advice.reason = detail::no_solution(ranking.first_refusal).value().message();
    }
    return advice;
  };
  return {detail::policy_info(name, "kernsel", detail::application_source), advise, true, true,
          selector.bans()};
}

KERNSEL_DETAIL_END_NAMESPACE
