#pragma once

#include <kernsel/cluster/detail/job_coordinator.hpp>
#include <kernsel/tune/tuner.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct JobOptions {
  /// Where results are kept, on a file system that every process sees. One job at a time uses it.
  std::string folder;
  /// Problems go out by the product of their sizes, so that no long one is left for last. Turn this
  /// off to keep the order given.
  bool largest_first = true;
};

namespace detail {
struct JobAccess;
KERNSEL_DETAIL_INLINE Result<TuneReport> tune_share(JobCoordinator& coordinator, TunerState& state,
                                                    const std::vector<AnyProblem>& problems,
                                                    const JobOptions& options);
}  // namespace detail

/// This process's place in tuning that is spread over devices. It is made by `shard_job`, or by
/// `mpi_job` in <kernsel/cluster/mpi.hpp>. Each problem goes whole to one process of each device
/// model.
class Job {
 public:
  explicit Job(std::unique_ptr<detail::JobCoordinator> coordinator)
      : coordinator_(std::move(coordinator)) {}

  [[nodiscard]] int rank() const { return coordinator_->place().rank; }
  [[nodiscard]] int size() const { return coordinator_->place().size; }
  /// Counts from 0 among the ranks of one machine: the ordinal of this process's GPU.
  [[nodiscard]] int local_rank() const { return coordinator_->place().local_rank; }

  /// Tunes this process's share of the problems, going on from what the folder holds, and reports
  /// on that share. Every process calls this with the same problems, engines and options.
  template <class Problem>
  Result<TuneReport> tune(Tuner<Problem>& tuner, const std::vector<Problem>& problems,
                          const JobOptions& options) {
    return detail::tune_share(*coordinator_, detail::TunerAccess::state(tuner),
                              detail::erase_problems(problems), options);
  }

 private:
  friend struct detail::JobAccess;

  std::unique_ptr<detail::JobCoordinator> coordinator_;
};

namespace detail {
struct JobAccess {
  static JobCoordinator& coordinator(Job& job) { return *job.coordinator_; }
};
}  // namespace detail

/// Task I of N in a job array, from `I/N` with I counted from 0. It takes every Nth problem, and
/// leaves its results in the folder as `part-I-of-N.db`.
[[nodiscard]] KERNSEL_DETAIL_INLINE Result<Job> shard_job(std::string_view shard);

/// This process's number among those that `mpirun`, `mpiexec`, `srun` or `torchrun` started on its
/// machine, or else 0. It needs no MPI call, so an isolated tuner can be made before the job.
[[nodiscard]] KERNSEL_DETAIL_INLINE int launcher_local_rank();

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/cluster/detail/job_body.hpp>
#endif
