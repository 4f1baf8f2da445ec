#pragma once

#include <map>
#include <mutex>

#include <kernsel/cluster/detail/job_folder.hpp>
#include <kernsel/cluster/detail/mpi_ranks.hpp>
#include <kernsel/cluster/job.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Hands out problems as ranks come free. Rank 0 tunes like the rest, while a second thread, the
/// only one to call MPI meanwhile, answers them.
class MpiCoordinator final : public JobCoordinator {
 public:
  MpiCoordinator(MPI_Comm communicator, bool owns_mpi) : ranks_(communicator, owns_mpi) {}

  // A rank that leaves early, say for want of a GPU, must not leave the others waiting.
  ~MpiCoordinator() override {
    if (!departed_ && !MpiRanks::ended()) ranks_.exchange(Greeting{});
  }

  [[nodiscard]] JobPlace place() const override { return ranks_.place(); }

  [[nodiscard]] bool gathers() const override { return true; }

  Result<JobStart> begin(const JobWork& work) override {
    KERNSEL_ASSIGN(const std::int64_t started, compare_work(work));
    work_ = work;
    handed_out_.clear();
    KERNSEL_TRY(ranks_.agree(leads() ? gather_parts(work.folder) : Status()));
    KERNSEL_TRY(ranks_.agree(sees_folder()));
    released_ = false;
    if (leads()) answering_ = std::thread([this] { answer_ranks(); });
    // A rank of a killed job may linger, so each run has files of its own.
    return JobStart{fmt::format("{:x}-rank-{}", started, place().rank), started};
  }

  Result<std::optional<std::size_t>> next() override {
    if (!leads()) ranks_.send(wants_more, 0);
    const std::int64_t position = leads() ? hand_out(0) : ranks_.receive(0).first;
    released_ = position == nothing;
    return released_ ? std::nullopt : std::optional(static_cast<std::size_t>(position));
  }

  Status end(const Status& own) override {
    if (leads()) answering_.join();
    if (!leads() && !released_) ranks_.send(nothing, 0);
    const Status tuned = ranks_.agree(own);
    const Status gathered = ranks_.agree(leads() ? gather_parts(work_.folder) : Status());
    return tuned ? gathered : tuned;
  }

 private:
  static constexpr std::int64_t nothing = -1;
  static constexpr std::int64_t wants_more = 0;
  using Greeting = std::array<std::int64_t, 3>;  // When it began (0: it has left), work, device.

  [[nodiscard]] bool leads() const { return place().rank == 0; }

  // Returns when rank 0 began.
  Result<std::int64_t> compare_work(const JobWork& work) {
    if (departed_) return fail(*departed_);
    const auto all = ranks_.exchange(Greeting{microseconds_now(), work.work, work.device});
    for (std::size_t rank = 0; rank < all.size(); ++rank) {
      if (all[rank][0] != 0) continue;
      departed_ = Error(ErrorCode::runtime, fmt::format("rank {} left before tuning began", rank));
      return fail(*departed_);
    }
    devices_.clear();
    for (std::size_t rank = 0; rank < all.size(); ++rank) {
      devices_.push_back(all[rank][2]);
      if (all[rank][1] == all[0][1]) continue;
      return fail(ErrorCode::invalid_value,
                  "ranks 0 and {} differ in their problems, engines or cache mode", rank);
    }
    return all[0][0];
  }

  [[nodiscard]] Status sees_folder() const {
    std::error_code ignored;
    if (std::filesystem::exists(job_results_path(work_.folder), ignored)) return {};
    return fail(ErrorCode::io, "cannot see {}: the folder must be on a file system shared by all",
                job_results_path(work_.folder));
  }

  std::int64_t hand_out(int rank) {
    const std::lock_guard lock(mutex_);
    std::size_t& count = handed_out_[devices_[static_cast<std::size_t>(rank)]];
    return count < work_.problem_count ? static_cast<std::int64_t>(count++) : nothing;
  }

  void answer_ranks() {
    for (int working = place().size - 1; working > 0;) {
      const auto [wish, rank] = ranks_.receive(MPI_ANY_SOURCE);
      const std::int64_t position = wish == wants_more ? hand_out(rank) : nothing;
      if (wish == wants_more) ranks_.send(position, rank);
      if (position == nothing) --working;
    }
  }

  MpiRanks ranks_;
  JobWork work_;
  std::optional<Error> departed_;
  bool released_ = false;  // Rank 0 expects to hear no more from this rank.

  std::vector<Id> devices_;  // By rank.
  std::mutex mutex_;
  std::map<Id, std::size_t> handed_out_;  // By device.
  std::thread answering_;
};

}  // namespace detail

/// The job of the ranks that `mpirun` or `srun` started, or of this process alone. If MPI is not
/// yet running, it starts now and ends with the job. Every rank must make the job, and destroy it.
[[nodiscard]] inline Result<Job> mpi_job(MPI_Comm communicator = MPI_COMM_WORLD) {
  if (detail::MpiRanks::ended()) {
    return fail(ErrorCode::runtime, "MPI has ended, and cannot start again: keep the first job");
  }
  int running = 0;
  int threading = 0;
  MPI_Initialized(&running);
  if (running == 0) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
  MPI_Query_thread(&threading);
  if (threading < MPI_THREAD_SERIALIZED) {
    if (running == 0) MPI_Finalize();
    return fail(ErrorCode::runtime, "MPI must be started with MPI_THREAD_SERIALIZED or more");
  }
  return Job(std::make_unique<detail::MpiCoordinator>(communicator, running == 0));
}

KERNSEL_DETAIL_END_NAMESPACE
