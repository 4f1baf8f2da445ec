#pragma once

#include <set>

#include <kernsel/gemm/problem.hpp>
#include <kernsel/tree/selector.hpp>

#include "exports/solution_match.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The cause for leaving a row out, as opposed to a library that cannot be read.
template <class... Args>
Failure left_out(fmt::format_string<Args...> text, const Args&... args) {
  return fail(Error(ErrorCode::no_solution, fmt::vformat(text, fmt::make_format_args(args...))));
}

template <class Problem>
Result<const Solution*> admitted_solution(const Selector<Problem>& selector,
                                          const Solution& solution, const Request<Problem>& request,
                                          std::string_view verdict) {
  const auto selection = selector.admit(solution, request);
  if (selection) return &solution;
  std::string_view reason = selection.error().message();
  if (starts_with(reason, solution.name)) reason.remove_prefix(solution.name.size());
  return left_out("{}: the solution {}{}", verdict, solution.index, reason);
}

template <class Problem>
Result<const Solution*> admitted_index(const Selector<Problem>& selector,
                                       const Request<Problem>& request, std::int64_t index,
                                       std::string_view verdict) {
  auto solution = selector.library().solution_by_index(index);
  if (solution) return admitted_solution(selector, **solution, request, verdict);
  if (solution.error().code() != ErrorCode::not_found) return solution;
  return left_out("{}: no solution has the index {}", verdict, index);
}

/// The solution of the target library that is the same as one of another.
inline Result<const Solution*> counterpart(const Selector<GemmProblem>& target, const Solution& old,
                                           const Request<GemmProblem>& request) {
  const NameParts parts(old.name);
  KERNSEL_ASSIGN(auto candidates, target.find_all_solutions(request, SearchType::kind_only));
  KERNSEL_ASSIGN(const auto served, target.find_all_solutions(request));
  candidates.insert(candidates.end(), served.begin(), served.end());
  const Solution* best = nullptr;
  std::pair<bool, Likeness> best_claim;
  std::set<std::string_view> tied_names;
  for (const Solution* candidate : candidates) {
    const auto alike = likeness(old, parts, *candidate);
    if (!alike) continue;
    const bool serves = target.admit(*candidate, request).has_value();
    if (!serves && !alike->same_family) continue;
    const auto claim = std::pair(serves, alike->rank());
    const auto to_beat = std::pair(best_claim.first, best_claim.second.rank());
    if (best != nullptr && claim < to_beat) continue;
    if (best == nullptr || to_beat < claim) {
      best = candidate;
      best_claim = {serves, *alike};
      tied_names.clear();
    }
    tied_names.insert(candidate->name);
  }
  if (best == nullptr) {
    auto elsewhere = target.library().solution_by_name(old.name);
    if (!elsewhere && elsewhere.error().code() != ErrorCode::not_found) return elsewhere;
    if (!elsewhere) return left_out("the new library lacks its solution, {}", old.name);
    best = *elsewhere;
  }
  if (best_claim.first && tied_names.size() > 1) {
    return left_out(
        "{} solutions of the new library fit the name {}, which does not tell them apart",
        tied_names.size(), old.name);
  }
  return admitted_solution(target, *best, request, "it no longer applies");
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
