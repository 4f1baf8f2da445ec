#pragma once

#include <kernsel/workload/problem_list.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Calls `visit` on each GEMM of a file of any workload format, with the winner that the file
/// names. A row that cannot be read, or that no GEMM can have, goes to the logger and is left out.
KERNSEL_DETAIL_INLINE Result<WorkloadFacts> for_each_workload_row(
    const TextSource& source, const WorkloadOptions& options,
    std::function<void(const WorkloadRow&)> visit);

}  // namespace detail

/// Merges the repeats in GEMM files of any format. Memory grows only with the distinct problems.
KERNSEL_DETAIL_INLINE Result<Workload<GemmProblem>> read_workload(
    const std::vector<TextSource>& sources, const WorkloadOptions& options = {});

/// The same for any problem type, from the files that `read_problem_list` takes.
KERNSEL_DETAIL_INLINE Result<Workload<AnyProblem>> read_workload_of(
    const Schema& schema, const std::vector<TextSource>& sources,
    const WorkloadOptions& options = {});

/// The distinct problems of a file, heaviest first: what the tuner takes.
template <class Problem = GemmProblem>
Result<std::vector<Problem>> read_problems(const TextSource& source,
                                           const WorkloadOptions& options = {}) {
  KERNSEL_ASSIGN(const auto workload, read_workload_of(schema_of<Problem>(), {source}, options));
  std::vector<Problem> problems;
  problems.reserve(workload.entries.size());
  for (const auto& entry : workload.entries) {
    problems.push_back(from_any<Problem>(entry.request.problem));
  }
  return problems;
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/workload/detail/workload_body.hpp>
#endif
