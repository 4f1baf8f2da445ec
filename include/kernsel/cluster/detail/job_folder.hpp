#pragma once

#include <chrono>
#include <filesystem>
#include <set>

#include <kernsel/results/results_store.hpp>

// A job's folder holds `results.db` and, for each process that tunes, a `part-*.db` that it alone
// writes. No file has two writers, so none is locked.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr StoreOptions sole_writer{false, false};
inline constexpr StoreOptions unlocked_reader{true, false};

inline std::string job_results_path(const std::string& folder) { return folder + "/results.db"; }

inline Status make_job_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) return {};
  return fail(ErrorCode::io, "cannot make the job's folder '{}': {}", folder, error.message());
}

/// Moves every part into the results. Killed at any point, it can be run again.
inline Status gather_parts(const std::string& folder) {
  namespace fs = std::filesystem;
  KERNSEL_TRY(make_job_folder(folder));
  std::vector<std::string> parts;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; file != end; file.increment(error)) {
    const std::string name = file->path().filename();
    if (starts_with(name, "part-") && ends_with(name, ".db")) parts.push_back(file->path());
  }
  if (error) return fail(ErrorCode::io, "cannot list '{}': {}", folder, error.message());

  KERNSEL_ASSIGN(ResultsStore results, ResultsStore::open(job_results_path(folder), sole_writer));
  for (const std::string& path : parts) {
    Result<ResultsStore> part = ResultsStore::open(path, unlocked_reader);
    // A process killed while creating its part leaves a file that only a writer can finish.
    if (!part) part = ResultsStore::open(path, sole_writer);
    KERNSEL_TRY(part);
    KERNSEL_TRY(results.merge(*part));
  }
  KERNSEL_TRY(results.flush());
  for (const std::string& path : parts) {
    for (const std::string& file : {path, path + "-wal", path + "-shm"}) {
      fs::remove(file, error);
      if (error) return fail(ErrorCode::io, "cannot remove '{}': {}", file, error.message());
    }
  }
  return {};
}

/// One process's store within a job.
class JobPart {
 public:
  static Result<JobPart> open(const std::string& folder, const std::string& name) {
    KERNSEL_TRY(make_job_folder(folder));
    std::error_code ignored;
    const std::string results = job_results_path(folder);
    KERNSEL_ASSIGN(ResultsStore earlier, std::filesystem::exists(results, ignored)
                                             ? ResultsStore::open(results, unlocked_reader)
                                             : ResultsStore::in_memory());
    KERNSEL_ASSIGN(ResultsStore own,
                   ResultsStore::open(fmt::format("{}/part-{}.db", folder, name), sole_writer));
    return JobPart(std::move(earlier), std::move(own));
  }

  [[nodiscard]] ResultsStore& store() { return own_; }
  [[nodiscard]] ResultsStore& earlier() { return earlier_; }

  /// Brings in what earlier runs know of the problem or, if it is new, of those most like it.
  Status begin(const ResultsScope& scope, const AnyProblem& problem) {
    constexpr std::size_t similar_count = 4;
    std::vector<AnyProblem> wanted;
    const auto want = [&](const AnyProblem& each) {
      if (copied_.insert(each).second) wanted.push_back(each);
    };
    KERNSEL_ASSIGN(const auto known, earlier_.measurements(scope, problem));
    if (known.empty()) {
      KERNSEL_ASSIGN(const auto similar, earlier_.similar_winners(scope, problem, similar_count));
      for (const Winner& winner : similar) want(winner.problem);
    }
    want(problem);
    return own_.merge(earlier_, scope, wanted);
  }

  Status end() {
    std::error_code error;
    if (!std::filesystem::exists(own_.path(), error)) {
      return fail(ErrorCode::io, "{} is gone: another job may be using its folder", own_.path());
    }
    // A killed process loses nothing anyway. This is for a machine that goes down.
    const auto now = std::chrono::steady_clock::now();
    if (now - flushed_ < std::chrono::seconds(5)) return {};
    flushed_ = now;
    return own_.flush();
  }

 private:
  JobPart(ResultsStore earlier, ResultsStore own)
      : earlier_(std::move(earlier)), own_(std::move(own)) {}

  ResultsStore earlier_;
  ResultsStore own_;
  std::set<AnyProblem> copied_;
  std::chrono::steady_clock::time_point flushed_ = std::chrono::steady_clock::now();
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
