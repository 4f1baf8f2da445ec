#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <vector>

#include <mpi.h>

#include <kernsel/cluster/detail/job_coordinator.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The ranks of a job, on a communicator of their own. A failure of MPI itself ends the job, as is
/// MPI's default; what was measured is on disk by then.
class MpiRanks {
 public:
  MpiRanks(MPI_Comm communicator, bool owns_mpi) : owns_mpi_(owns_mpi) {
    MPI_Comm_dup(communicator, &communicator_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator_, &place_.rank);
    MPI_Comm_size(communicator_, &place_.size);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, place_.rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &place_.local_rank);
    MPI_Comm_free(&machine);
  }
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;
  ~MpiRanks() {
    if (ended()) return;
    MPI_Comm_free(&communicator_);
    if (owns_mpi_) MPI_Finalize();
  }

  [[nodiscard]] static bool ended() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    return finalized != 0;
  }

  [[nodiscard]] JobPlace place() const { return place_; }

  void send(std::int64_t value, int to) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(&value, 1, MPI_INT64_T, to, 0, communicator_, &request);
    wait(request, prompt);
  }

  /// The value and its sender.
  std::pair<std::int64_t, int> receive(int from) {
    std::int64_t value = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&value, 1, MPI_INT64_T, from, 0, communicator_, &request);
    const int sender = wait(request, prompt).MPI_SOURCE;
    return {value, sender};
  }

  /// Every rank's values, by rank.
  template <std::size_t Count>
  std::vector<std::array<std::int64_t, Count>> exchange(
      const std::array<std::int64_t, Count>& own) {
    std::vector<std::array<std::int64_t, Count>> all(static_cast<std::size_t>(place_.size));
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(own.data(), Count, MPI_INT64_T, all.data(), Count, MPI_INT64_T, communicator_,
                   &request);
    wait(request, patient);
    return all;
  }

  /// On every rank, the failure of the lowest rank that has one. It waits for them all.
  Status agree(const Status& own) {
    std::string message = own ? "" : std::string(own.error().message());
    const auto all = exchange<2>({own ? -1 : static_cast<std::int64_t>(own.error().code()),
                                  static_cast<std::int64_t>(message.size())});
    const auto failed =
        std::find_if(all.begin(), all.end(), [](const auto& each) { return each[0] >= 0; });
    if (failed == all.end()) return {};
    const auto rank = static_cast<int>(failed - all.begin());
    message.resize(static_cast<std::size_t>((*failed)[1]));
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(message.data(), static_cast<int>(message.size()), MPI_CHAR, rank, communicator_,
               &request);
    wait(request, patient);
    return fail(static_cast<ErrorCode>((*failed)[0]), "rank {}: {}", rank, message);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::duration prompt = std::chrono::milliseconds(1);
  static constexpr Clock::duration patient = std::chrono::milliseconds(10);

  // MPI's own waits spin, which takes a core from whatever is being timed. The naps grow with the
  // wait, so a quick answer is still seen quickly.
  static MPI_Status wait(MPI_Request& request, Clock::duration longest_nap) {
    const Clock::time_point start = Clock::now();
    for (;;) {
      int done = 0;
      MPI_Status status{};
      MPI_Test(&request, &done, &status);
      if (done != 0) return status;
      std::this_thread::sleep_for(std::min((Clock::now() - start) / 2, longest_nap));
    }
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  JobPlace place_;
  bool owns_mpi_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
