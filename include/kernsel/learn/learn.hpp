#pragma once

#include <kernsel/learn/detail/store_tables.hpp>
#include <kernsel/learn/prune.hpp>
#include <kernsel/learn/report.hpp>
#include <kernsel/learn/suspects.hpp>
#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/selector.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

template <class Problem>
struct Learned {
  Library<Problem> library;
  std::vector<LearnReport> reports;  ///< One for each device.
};

namespace detail::learning {

struct LearnedLibrary {
  SharedLibrary library;
  std::vector<LearnReport> reports;
};

KERNSEL_DETAIL_INLINE Result<LearnedLibrary> learn_tables(Span<TimingTable> tables,
                                                          const LearnOptions& options,
                                                          const ProblemTraits& traits, bool scores);

template <class Problem, class Source>
Result<LearnedLibrary> learn_from(const Source& source, const LearnOptions& options, bool scores) {
  if constexpr (std::is_same_v<Source, TimingTable>) {
    return learn_tables({&source, 1}, options, problem_traits<Problem>(), scores);
  } else if constexpr (std::is_convertible_v<Source, Span<TimingTable>>) {
    return learn_tables(source, options, problem_traits<Problem>(), scores);
  } else {
    KERNSEL_ASSIGN(const auto tables, tables_for<Problem>(source));
    return learn_tables(tables, options, problem_traits<Problem>(), scores);
  }
}

}  // namespace detail::learning

/// Like `learn`, and also says how well it picks for problems left out, and which model it is.
template <class Problem = AnyProblem, class Source>
Result<Learned<Problem>> learn_and_report(const Source& source, const LearnOptions& options = {}) {
  KERNSEL_ASSIGN(auto learned, detail::learning::learn_from<Problem>(source, options, true));
  return Learned<Problem>{Library<Problem>(std::move(learned.library)), std::move(learned.reports)};
}

/// A library that gives each measured problem its fastest solutions and asks a model for every
/// other. The source is a ResultsStore, a TimingTable, or a vector with a table for each device.
/// The same source and seed give the same library.
template <class Problem = AnyProblem, class Source>
Result<Library<Problem>> learn(const Source& source, const LearnOptions& options = {}) {
  KERNSEL_ASSIGN(auto learned, detail::learning::learn_from<Problem>(source, options, false));
  return Library<Problem>(std::move(learned.library));
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/learn/detail/learn_body.hpp>
#endif
