#pragma once

#include <unordered_map>

#include <kernsel/workload/problem_list.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Visits each problem of a file of any workload format, with the winner that the file names. A row
/// that cannot be read, or that no GEMM can have, goes to the logger and is left out.
KERNSEL_DETAIL_INLINE Result<WorkloadFacts> for_each_workload_row(const TextSource& source,
                                                                  const WorkloadOptions& options,
                                                                  RowVisitors visit);

/// Numbers the distinct GEMMs, and adds up their calls. Alpha and beta do not make another problem.
class GemmMerger {
 public:
  /// Gives the position of its entry.
  KERNSEL_DETAIL_INLINE std::size_t add(const Request<GemmProblem>& request, std::uint64_t calls);

  /// In the order met, with no work yet.
  std::vector<Workload<GemmProblem>::Entry> entries;

 private:
  struct Same {
    KERNSEL_DETAIL_INLINE std::size_t operator()(const GemmProblem& gemm) const;
    KERNSEL_DETAIL_INLINE bool operator()(const GemmProblem& a, const GemmProblem& b) const;
  };

  std::unordered_map<GemmProblem, std::size_t, Same, Same> positions_;
};

/// Both types of problem that logs hold, from one reading.
struct LoggedWork {
  Workload<GemmProblem> gemms;
  Workload<AnyProblem> convolutions;
};

KERNSEL_DETAIL_INLINE Result<LoggedWork> read_logged_work(const std::vector<TextSource>& sources,
                                                          const WorkloadOptions& options,
                                                          bool with_convolutions = true);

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
