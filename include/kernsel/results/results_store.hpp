#pragma once

#include <functional>
#include <memory>

#include <kernsel/core/ban.hpp>
#include <kernsel/results/detail/stored_problem.hpp>
#include <kernsel/results/results_filter.hpp>
#include <kernsel/results/results_scope.hpp>
#include <kernsel/results/store_options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {
class ResultsFile;
struct StoreAccess;
}  // namespace detail

/// Measurements in one SQLite file, which many threads and processes may use at once. Copies share
/// one connection; a forked child must open its own.
class ResultsStore {
 public:
  /// Creates the file if it is missing, and fails if it is damaged. On a full disk it can be read.
  [[nodiscard]] static KERNSEL_DETAIL_INLINE Result<ResultsStore> open(const std::string& path,
                                                                       StoreOptions options = {});

  /// A store that ends with its last copy.
  [[nodiscard]] static Result<ResultsStore> in_memory() { return open(":memory:"); }

  [[nodiscard]] KERNSEL_DETAIL_INLINE const std::string& path() const;
  [[nodiscard]] KERNSEL_DETAIL_INLINE bool read_only() const;
  /// About where the file lies. A tuner's report repeats them.
  [[nodiscard]] KERNSEL_DETAIL_INLINE const std::vector<std::string>& warnings() const;

  /// Once this succeeds, the measurement outlives the process. It replaces an earlier one of the
  /// same solution and engine version.
  KERNSEL_DETAIL_INLINE Status record(const ResultsScope& scope, const AnyProblem& problem,
                                      const Measurement& measurement);

  /// Records a timed measurement as the tuner's choice, which need not be the fastest: an incumbent
  /// stays within the noise.
  KERNSEL_DETAIL_INLINE Status record_winner(const ResultsScope& scope, const AnyProblem& problem,
                                             const Measurement& measurement);

  /// The problem's current entries, by solution name. A solution with none is untried.
  [[nodiscard]] KERNSEL_DETAIL_INLINE Result<std::vector<Measurement>> measurements(
      const ResultsScope& scope, const AnyProblem& problem) const;

  /// The recorded winner while it is current, timed and allowed here, and otherwise the fastest
  /// entry that is. One that was not checked wins only where none was.
  [[nodiscard]] KERNSEL_DETAIL_INLINE Result<std::optional<Measurement>> winner(
      const ResultsScope& scope, const AnyProblem& problem) const;

  /// One for each problem that has a winner, sorted by problem: the rows of an exact table.
  [[nodiscard]] KERNSEL_DETAIL_INLINE Result<std::vector<Winner>> winners(
      const ResultsScope& scope) const;

  /// Up to `count` different solutions that won the nearest problems, nearest first: where a search
  /// starts. Earlier versions of the scope's engines count too, and so does the problem itself.
  [[nodiscard]] KERNSEL_DETAIL_INLINE Result<std::vector<Winner>> similar_winners(
      const ResultsScope& scope, const AnyProblem& problem, std::size_t count) const;

  [[nodiscard]] KERNSEL_DETAIL_INLINE Result<TimingTable> timing_table(
      const ResultsScope& scope) const;

  /// The solutions that have failed a check, crashed or hung, by name.
  [[nodiscard]] KERNSEL_DETAIL_INLINE Result<std::vector<Ban>> bans(
      const ResultsScope& scope) const;

  /// Every scope that has entries, with each engine at the version last recorded.
  [[nodiscard]] KERNSEL_DETAIL_INLINE Result<std::vector<ResultsScope>> scopes() const;

  // These five return how many entries they changed.

  KERNSEL_DETAIL_INLINE Result<std::uint64_t> remove(const ResultsScope& scope,
                                                     const ResultsFilter& filter);
  /// The next tuning checks these times again, and runs these failures again.
  KERNSEL_DETAIL_INLINE Result<std::uint64_t> mark_for_recheck(const ResultsScope& scope,
                                                               const ResultsFilter& filter);
  /// Forgets the failures that ban a solution, or an engine's solutions, in both cache modes.
  KERNSEL_DETAIL_INLINE Result<std::uint64_t> lift_ban(const ResultsScope& scope,
                                                       const std::string& solution);
  KERNSEL_DETAIL_INLINE Result<std::uint64_t> rename_engine(const ResultsScope& scope,
                                                            const std::string& from,
                                                            const std::string& to);
  KERNSEL_DETAIL_INLINE Result<std::uint64_t> rename_knob(const ResultsScope& scope,
                                                          const std::string& engine,
                                                          const std::string& from,
                                                          const std::string& to);

  /// Adds everything in `other`, stale entries included, or nothing. Where both have an entry, the
  /// later one stays, so neither order nor repetition matters.
  KERNSEL_DETAIL_INLINE Status merge(const ResultsStore& other);

  /// The same, for the entries of some problems.
  KERNSEL_DETAIL_INLINE Status merge(const ResultsStore& other, const ResultsScope& scope,
                                     const std::vector<AnyProblem>& problems);

  /// Adds what is sound in a damaged store, which is left as it is.
  KERNSEL_DETAIL_INLINE Result<Salvaged> salvage(const std::string& damaged_path);

  /// Waits for the disk, so that what is recorded also outlives the machine.
  KERNSEL_DETAIL_INLINE Status flush();

 private:
  friend struct detail::StoreAccess;

  explicit ResultsStore(std::shared_ptr<detail::ResultsFile> file) : file_(std::move(file)) {}

  std::shared_ptr<detail::ResultsFile> file_;
};

namespace detail {

/// What the tuner needs besides.
struct StoreAccess {
  static ResultsFile& file(const ResultsStore& store) { return *store.file_; }

  static KERNSEL_DETAIL_INLINE Result<StoredProblem> read(const ResultsStore& store,
                                                          const ResultsScope& scope,
                                                          const AnyProblem& problem);
  /// The run in which the solution last earned a ban, if it has.
  static KERNSEL_DETAIL_INLINE Result<std::optional<std::int64_t>> last_failure(
      const ResultsStore& store, const ResultsScope& scope, const Measurement& entry);
  /// Tells the store what the scope's engines call each stored solution today: nothing, if it is
  /// gone.
  static KERNSEL_DETAIL_INLINE Status
  reconcile(ResultsStore& store, const ResultsScope& scope,
            const std::function<std::string(const std::string&)>& current_name);
  /// The scope on each other device that has times, and with its engines' versions before today's.
  static KERNSEL_DETAIL_INLINE Result<std::vector<ResultsScope>> prior_scopes(
      const ResultsStore& store, const ResultsScope& scope);
  /// The entries of the problem, or else of the nearest that has any.
  static KERNSEL_DETAIL_INLINE Result<std::vector<Measurement>> nearest_entries(
      const ResultsStore& store, const ResultsScope& scope, const AnyProblem& problem);
};

}  // namespace detail

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/results/detail/results_store_body.hpp>
#endif
