#pragma once

#include <kernsel/results/results_store.hpp>
#include <kernsel/tree/builder.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {
KERNSEL_DETAIL_INLINE Result<SharedLibrary> winners_tree(const ResultsStore& store,
                                                         const ResultsScope& scope,
                                                         const ProblemTraits& traits);
}  // namespace detail

/// An exact table, for the scope's device, of each tuned problem's winner and its runners-up, with
/// the bans. It has no answer for any other problem: `learn` makes a library that has.
template <class Problem = AnyProblem>
Result<Library<Problem>> winners_library(const ResultsStore& store, const ResultsScope& scope) {
  return detail::typed_library<Problem>(
      detail::winners_tree(store, scope, detail::problem_traits<Problem>()));
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/results/detail/winners_body.hpp>
#endif
