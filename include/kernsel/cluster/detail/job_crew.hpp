#pragma once

#include <optional>
#include <string>

#include <kernsel/core/error.hpp>
#include <kernsel/core/id.hpp>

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

/// How the processes of a job divide its problems. Each calls `begin` and, if that succeeds, `next`
/// until it gives nothing or the process wants no more, and then `end`.
class Crew {
 public:
  virtual ~Crew() = default;

  [[nodiscard]] virtual JobPlace place() const = 0;
  /// Returns the name of this process's part.
  virtual Result<std::string> begin(const JobWork& work) = 0;
  /// The position of a problem.
  virtual Result<std::optional<std::size_t>> next() = 0;
  /// Takes how this process fared, with its part closed, and returns how the job did.
  virtual Status end(const Status& own) = 0;
};

/// One task of a job array, which never hears from the others.
class ShardCrew final : public Crew {
 public:
  explicit ShardCrew(JobPlace place) : place_(place) {}

  [[nodiscard]] JobPlace place() const override { return place_; }

  Result<std::string> begin(const JobWork& work) override {
    next_ = static_cast<std::size_t>(place_.rank);
    count_ = work.problem_count;
    return fmt::format("{}-of-{}", place_.rank, place_.size);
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
