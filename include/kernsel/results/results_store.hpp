#pragma once

#include <kernsel/results/detail/results_file.hpp>
#include <kernsel/results/detail/scope_reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {
class ProblemRecord;
}

/// Measurements in one SQLite file, which many threads and processes may use at once. Copies share
/// one connection; a forked child must open its own.
class ResultsStore {
 public:
  /// Creates the file if it is missing.
  [[nodiscard]] static Result<ResultsStore> open(const std::string& path,
                                                 StoreOptions options = {}) {
    KERNSEL_ASSIGN(auto file, detail::ResultsFile::open(path, options));
    return ResultsStore(std::move(file));
  }

  /// A store that ends with its last copy.
  [[nodiscard]] static Result<ResultsStore> in_memory() { return open(":memory:"); }

  [[nodiscard]] const std::string& path() const { return database().path(); }
  [[nodiscard]] bool read_only() const {
    const std::lock_guard lock(file_->mutex);
    return sqlite3_db_readonly(database().handle(), "main") == 1;
  }

  /// Once this succeeds, the measurement outlives the process. It replaces an earlier one of the
  /// same solution and engine version.
  Status record(const ResultsScope& scope, const AnyProblem& problem,
                const Measurement& measurement) {
    return write(scope, problem, measurement, false);
  }

  /// Records a timed measurement as the tuner's choice, which need not be the fastest: an incumbent
  /// stays within the noise.
  Status record_winner(const ResultsScope& scope, const AnyProblem& problem,
                       const Measurement& measurement) {
    if (measurement.outcome != Outcome::timed) {
      return fail(ErrorCode::invalid_value, "'{}' cannot win, as it is {}", measurement.solution,
                  name_of(measurement.outcome));
    }
    return write(scope, problem, measurement, true);
  }

  /// The problem's current entries, by solution name. A solution with none is untried.
  [[nodiscard]] Result<std::vector<Measurement>> measurements(const ResultsScope& scope,
                                                              const AnyProblem& problem) const {
    return read<std::vector<Measurement>>(
        scope, [&](detail::ScopeReader& reader) -> Result<std::vector<Measurement>> {
          KERNSEL_ASSIGN(const std::int64_t id, reader.find(problem));
          return reader.measurements(id);
        });
  }

  /// The recorded winner while it is current and timed, and otherwise the fastest timed entry.
  [[nodiscard]] Result<std::optional<Measurement>> winner(const ResultsScope& scope,
                                                          const AnyProblem& problem) const {
    return read<std::optional<Measurement>>(
        scope, [&](detail::ScopeReader& reader) -> Result<std::optional<Measurement>> {
          KERNSEL_ASSIGN(const std::int64_t id, reader.find(problem));
          return reader.winner(id);
        });
  }

  /// One for each problem that has a winner, sorted by problem: the rows of an exact table.
  [[nodiscard]] Result<std::vector<Winner>> winners(const ResultsScope& scope) const {
    return read<std::vector<Winner>>(scope, [](auto& reader) { return reader.winners(); });
  }

  /// Up to `count` different solutions that won the nearest problems, nearest first: where a search
  /// starts. Earlier versions of the scope's engines count too, and so does the problem itself.
  [[nodiscard]] Result<std::vector<Winner>> similar_winners(const ResultsScope& scope,
                                                            const AnyProblem& problem,
                                                            std::size_t count) const {
    return read<std::vector<Winner>>(
        scope, [&](auto& reader) { return reader.similar_winners(problem, count); });
  }

  [[nodiscard]] Result<TimingTable> timing_table(const ResultsScope& scope) const {
    return read<TimingTable>(scope, [](auto& reader) { return reader.timing_table(); });
  }

  /// Every scope that has entries, with each engine at the version last recorded.
  [[nodiscard]] Result<std::vector<ResultsScope>> scopes() const {
    const std::lock_guard lock(file_->mutex);
    std::vector<ResultsScope> result;
    KERNSEL_TRY(database().reading([&]() -> Status {
      KERNSEL_ASSIGN(const auto schemas, detail::read_schemas(database()));
      KERNSEL_ASSIGN(const auto devices, detail::read_devices(database()));
      for (const auto& schema : schemas) {
        for (const Device& device : devices) {
          for (const CacheMode mode : {CacheMode::cold, CacheMode::warm}) {
            detail::ScopeReader reader(database(), {schema.first, device, mode});
            KERNSEL_TRY(reader.find_engines());
            if (!reader.scope().engines.empty()) result.push_back(reader.scope());
          }
        }
      }
      return {};
    }));
    return result;
  }

  /// Adds everything in `other`, stale entries included, or nothing. Where both have an entry, the
  /// later one stays, so neither order nor repetition matters.
  Status merge(const ResultsStore& other) {
    return copy(other, [&] { return detail::copy_everything(other.database(), database()); });
  }

  /// The same, for the entries of some problems.
  Status merge(const ResultsStore& other, const ResultsScope& scope,
               const std::vector<AnyProblem>& problems) {
    return copy(other, [&]() -> Status {
      KERNSEL_TRY(detail::add_schema(database(), scope.schema, detail::microseconds_now()));
      KERNSEL_TRY(detail::add_device(database(), scope.device));
      const detail::ScopeReader reader(other.database(), scope);
      for (const AnyProblem& problem : problems) {
        KERNSEL_ASSIGN(const detail::ProblemKey key, reader.key(problem));
        KERNSEL_ASSIGN(const std::int64_t id, detail::find_problem(other.database(), key));
        if (id != 0) KERNSEL_TRY(detail::copy_problem(other.database(), id, database(), key));
      }
      return {};
    });
  }

  /// Waits for the disk, so that what is recorded also outlives the machine.
  Status flush() {
    const std::lock_guard lock(file_->mutex);
    return database().sync_log();
  }

 private:
  friend class detail::ProblemRecord;

  explicit ResultsStore(std::shared_ptr<detail::ResultsFile> file) : file_(std::move(file)) {}

  [[nodiscard]] detail::Database& database() const { return file_->database; }

  template <class T, class Read>
  Result<T> read(const ResultsScope& scope, Read from) const {
    const std::lock_guard lock(file_->mutex);
    T result{};
    KERNSEL_TRY(database().reading([&]() -> Status {
      detail::ScopeReader reader(database(), scope);
      KERNSEL_TRY(reader.find_engines());
      KERNSEL_ASSIGN(result, from(reader));
      return {};
    }));
    return result;
  }

  Status write(const ResultsScope& scope, const AnyProblem& problem, const Measurement& entry,
               bool wins) {
    KERNSEL_TRY(detail::check_measurement(entry));
    if (entry.cache_mode != scope.cache_mode) {
      return fail(ErrorCode::invalid_value, "'{}' was measured {}, and cannot go among {} times",
                  entry.solution, name_of(entry.cache_mode), name_of(scope.cache_mode));
    }
    KERNSEL_ASSIGN(const detail::ProblemKey key,
                   detail::ScopeReader(database(), scope).key(problem));
    const std::lock_guard lock(file_->mutex);
    return database().writing([&]() -> Status {
      KERNSEL_ASSIGN(const std::int64_t id, detail::add_problem(database(), key));
      KERNSEL_ASSIGN(const std::int64_t now, detail::next_time(database(), id, entry.solution));
      KERNSEL_TRY(detail::add_schema(database(), scope.schema, now));
      KERNSEL_TRY(detail::add_device(database(), scope.device));
      KERNSEL_TRY(detail::write_measurement(database(), id, entry, now));
      if (!wins) return {};
      return detail::write_winner(database(), id, {entry.solution, entry.engine_version, now});
    });
  }

  template <class Copy>
  Status copy(const ResultsStore& other, Copy rows) {
    if (other.file_ == file_) return {};
    const std::scoped_lock lock(file_->mutex, other.file_->mutex);
    return database().writing([&] { return other.database().reading(rows); });
  }

  std::shared_ptr<detail::ResultsFile> file_;
};

KERNSEL_DETAIL_END_NAMESPACE
