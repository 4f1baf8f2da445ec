#pragma once

#include <optional>
#include <string>

#include <kernsel/core/error.hpp>
#include <kernsel/core/id.hpp>
#include <kernsel/core/seconds.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct JobPlace {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
};

/// What one process brings to a run.
struct JobWork {
  std::string folder;
  std::size_t problem_count = 0;
  Id work = 0;    ///< Of the problems and engines, which all processes must share.
  Id device = 0;  ///< Processes with one device model divide the problems among themselves.
};

struct JobStart {
  std::string part;   ///< The name of this process's part.
  std::int64_t time;  ///< When the job began, in microseconds since 1970.
};

/// How the processes of a job divide its problems. Each calls `begin` and, if that succeeds, `next`
/// until it gives nothing or the process wants no more, and then `end`.
class JobCoordinator {
 public:
  virtual ~JobCoordinator() = default;

  [[nodiscard]] virtual JobPlace place() const = 0;
  /// Whether the parts are in the folder's results when `end` returns.
  [[nodiscard]] virtual bool gathers() const = 0;
  virtual Result<JobStart> begin(const JobWork& work) = 0;
  /// The position of a problem.
  virtual Result<std::optional<std::size_t>> next() = 0;
  /// Takes how this process fared, with its part closed, and returns how the job did.
  virtual Status end(const Status& own) = 0;
};

/// One task of a job array, which never hears from the others.
class ShardCoordinator final : public JobCoordinator {
 public:
  explicit ShardCoordinator(JobPlace place) : place_(place) {}

  [[nodiscard]] JobPlace place() const override { return place_; }

  [[nodiscard]] bool gathers() const override { return false; }

  Result<JobStart> begin(const JobWork& work) override {
    next_ = static_cast<std::size_t>(place_.rank);
    count_ = work.problem_count;
    return JobStart{fmt::format("{}-of-{}", place_.rank, place_.size), microseconds_now()};
  }

  Result<std::optional<std::size_t>> next() override {
    if (next_ >= count_) return std::optional<std::size_t>();
    return std::optional(std::exchange(next_, next_ + static_cast<std::size_t>(place_.size)));
  }

  Status end(const Status& own) override { return own; }

 private:
  JobPlace place_;
  std::size_t next_ = 0;
  std::size_t count_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
