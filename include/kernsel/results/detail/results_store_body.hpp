#pragma once

#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/results/detail/salvage.hpp>
#include <kernsel/results/detail/scope_reader.hpp>
#include <kernsel/results/results_store.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

template <class Read>
auto read_scope(const ResultsStore& store, const ResultsScope& scope, const Read& read) {
  ResultsFile& file = StoreAccess::file(store);
  const std::lock_guard lock(file.mutex);
  using Answer = std::invoke_result_t<Read, ScopeReader&>;
  std::optional<Answer> answer;
  const Status status = file.database.reading([&]() -> Status {
    KERNSEL_ASSIGN(ScopeReader reader, ScopeReader::open(file, scope));
    answer.emplace(read(reader));
    return {};
  });
  return status ? std::move(*answer) : Answer(fail(status.error()));
}

inline Status write_entry(ResultsFile& file, const ResultsScope& scope, const AnyProblem& problem,
                          const Measurement& entry, bool wins) {
  KERNSEL_TRY(check_measurement(entry));
  if (entry.cache_mode != scope.cache_mode) {
    return fail(ErrorCode::invalid_value, "'{}' was measured {}, and cannot go among {} times",
                entry.solution, name_of(entry.cache_mode), name_of(scope.cache_mode));
  }
  KERNSEL_ASSIGN(const std::string text, ProblemText(scope.schema).text(problem));
  const std::lock_guard lock(file.mutex);
  Database& database = file.database;
  return file.writing([&]() -> Status {
    KERNSEL_ASSIGN(const std::string device, record_device(database, scope.device));
    KERNSEL_ASSIGN(const std::int64_t id,
                   add_problem(database, {scope.schema.name, device, scope.cache_mode, text}));
    KERNSEL_ASSIGN(const std::int64_t now, next_time(database, id, entry.solution));
    KERNSEL_TRY(add_schema(database, scope.schema, now));
    KERNSEL_ASSIGN(const Renames* const renames, file.renames_of(scope.schema.name));
    for (const std::string& name : renames->spellings(entry.solution, entry.engine_version)) {
      if (name == entry.solution) continue;
      KERNSEL_TRY(database.run(
          "DELETE FROM measurements WHERE problem_id = ? AND solution = ? AND engine_version = ?",
          {id, name, std::int64_t{entry.engine_version}}));
    }
    KERNSEL_TRY(write_measurement(database, id, entry, now));
    return wins ? write_winner(database, id, {entry.solution, entry.engine_version, now})
                : Status();
  });
}

enum class Edit : std::uint8_t { none, replace, remove };

/// `edit(problem, current_name, entry)` may change each stored entry of the scope.
inline Result<std::uint64_t> edit_entries(
    ResultsFile& file, const ResultsScope& scope,
    const std::function<Edit(const AnyProblem&, const std::string&, Measurement&)>& edit) {
  const std::lock_guard lock(file.mutex);
  Database& database = file.database;
  std::uint64_t count = 0;
  KERNSEL_TRY(file.writing([&]() -> Status {
    KERNSEL_ASSIGN(ScopeReader reader, ScopeReader::open(file, scope));
    KERNSEL_ASSIGN(const auto problems, reader.problems());
    for (const auto& [problem, id] : problems) {
      KERNSEL_ASSIGN(auto rows, read_measurements(database, id, scope.cache_mode));
      for (auto& [entry, recorded] : rows) {
        const auto engine = reader.scope().engines.find(engine_name_of(entry.solution));
        if (engine == reader.scope().engines.end() || engine->second != entry.engine_version)
          continue;
        Measurement current = entry;
        const std::string stored = entry.solution;
        const std::int64_t version = entry.engine_version;
        const Edit done =
            edit(problem, reader.make_current(current, false) ? current.solution : stored, entry);
        if (done == Edit::none) continue;
        ++count;
        KERNSEL_TRY(database.run(
            "DELETE FROM measurements WHERE problem_id = ? AND solution = ? AND engine_version = ?",
            {id, stored, version}));
        if (done == Edit::remove) continue;
        KERNSEL_TRY(write_measurement(database, id, entry, recorded));
        KERNSEL_TRY(
            database.run("UPDATE winners SET solution = ? WHERE problem_id = ? AND solution = ? "
                         "AND engine_version = ?",
                         {entry.solution, id, stored, version}));
      }
    }
    return {};
  }));
  return count;
}

inline bool matches(const ResultsFilter& filter, const AnyProblem& problem, const std::string& name,
                    const Measurement& entry) {
  return (filter.solution.empty() || filter.solution == name || filter.solution == entry.solution ||
          filter.solution == engine_name_of(name)) &&
         (!filter.problem || *filter.problem == problem) &&
         (!filter.only_failed || entry.outcome == Outcome::failed);
}

template <class Copy>
Status copy_between(ResultsFile& from, ResultsFile& to, const Copy& rows) {
  if (&from == &to) return {};
  const std::scoped_lock lock(from.mutex, to.mutex);
  to.renames.clear();
  return to.writing([&] { return from.database.reading(rows); });
}

KERNSEL_DETAIL_INLINE Result<StoredProblem> StoreAccess::read(const ResultsStore& store,
                                                              const ResultsScope& scope,
                                                              const AnyProblem& problem) {
  return read_scope(store, scope, [&](ScopeReader& reader) -> Result<StoredProblem> {
    KERNSEL_ASSIGN(const std::int64_t id, reader.find(problem));
    return reader.read(id);
  });
}

KERNSEL_DETAIL_INLINE Result<std::optional<std::int64_t>> StoreAccess::last_failure(
    const ResultsStore& store, const ResultsScope& scope, const Measurement& entry) {
  return read_scope(store, scope, [&](ScopeReader& reader) {
    return reader.last_failure(entry.solution, entry.engine_version);
  });
}

KERNSEL_DETAIL_INLINE Status
StoreAccess::reconcile(ResultsStore& store, const ResultsScope& scope,
                       const std::function<std::string(const std::string&)>& current_name) {
  ResultsFile& own = file(store);
  const std::lock_guard lock(own.mutex);
  Renames renames;
  std::vector<std::tuple<std::string, std::int64_t, std::string>> changes;
  KERNSEL_TRY(own.database.query(
      "SELECT name, engine_version, current FROM solutions WHERE schema = ?", {scope.schema.name},
      [&](SqlRow row) {
        const std::string name(row.text(0));
        const auto version = static_cast<std::uint32_t>(row.integer(1));
        const auto engine = scope.engines.find(engine_name_of(name));
        const std::string current = engine != scope.engines.end() && engine->second == version
                                        ? current_name(name)
                                        : std::string(row.text(2));
        if (current != row.text(2)) changes.emplace_back(name, version, current);
        renames.add(name, version, current);
        return Status();
      }));
  own.renames[scope.schema.name] = std::move(renames);
  if (changes.empty() || own.refusal) return {};
  return own.writing([&]() -> Status {
    for (const auto& [name, version, current] : changes) {
      KERNSEL_TRY(own.database.run(
          "UPDATE solutions SET current = ? WHERE schema = ? AND name = ? AND engine_version = ?",
          {current, scope.schema.name, name, version}));
    }
    return {};
  });
}

KERNSEL_DETAIL_INLINE Result<std::vector<ResultsScope>> StoreAccess::prior_scopes(
    const ResultsStore& store, const ResultsScope& scope) {
  ResultsFile& own = file(store);
  const std::lock_guard lock(own.mutex);
  ResultsScope earlier = scope;
  earlier.engines.clear();
  // By when they were recorded, since a version may be a digest of the kernel's source.
  KERNSEL_TRY(own.database.query(
      "SELECT solution, engine_version FROM measurements JOIN problems ON id = problem_id "
      "WHERE schema = ? GROUP BY solution, engine_version ORDER BY max(recorded)",
      {scope.schema.name}, [&](SqlRow row) {
        const auto engine = scope.engines.find(engine_name_of(row.text(0)));
        const auto version = static_cast<std::uint32_t>(row.integer(1));
        if (engine != scope.engines.end() && version != engine->second)
          earlier.engines[engine->first] = version;
        return Status();
      }));
  std::vector<ResultsScope> scopes;
  if (!earlier.engines.empty()) scopes.push_back(earlier);
  KERNSEL_ASSIGN(const auto devices, read_devices(own.database));
  const StoredDevice* const same = same_model_among(devices, scope.device);
  for (const StoredDevice& other : devices) {
    if (&other == same) continue;
    scopes.emplace_back(scope).device = other.device;
    if (!earlier.engines.empty()) scopes.emplace_back(earlier).device = other.device;
  }
  return scopes;
}

KERNSEL_DETAIL_INLINE Result<std::vector<Measurement>> StoreAccess::nearest_entries(
    const ResultsStore& store, const ResultsScope& scope, const AnyProblem& problem) {
  return read_scope(store, scope, [&](ScopeReader& reader) -> Result<std::vector<Measurement>> {
    KERNSEL_ASSIGN(const auto nearest, reader.nearest(problem, 4));
    for (const ScopeReader::ProblemId& each : nearest) {
      KERNSEL_ASSIGN(StoredProblem found, reader.read(each.id));
      if (found.winner) return std::move(found.entries);
    }
    return std::vector<Measurement>();
  });
}

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<ResultsStore> ResultsStore::open(const std::string& path,
                                                              StoreOptions options) {
  KERNSEL_ASSIGN(auto file, detail::ResultsFile::open(path, options));
  return ResultsStore(std::move(file));
}

KERNSEL_DETAIL_INLINE const std::string& ResultsStore::path() const {
  return file_->database.path();
}
KERNSEL_DETAIL_INLINE bool ResultsStore::read_only() const { return file_->refusal.has_value(); }
KERNSEL_DETAIL_INLINE const std::vector<std::string>& ResultsStore::warnings() const {
  return file_->warnings;
}

KERNSEL_DETAIL_INLINE Status ResultsStore::record(const ResultsScope& scope,
                                                  const AnyProblem& problem,
                                                  const Measurement& measurement) {
  return detail::write_entry(*file_, scope, problem, measurement, false);
}

KERNSEL_DETAIL_INLINE Status ResultsStore::record_winner(const ResultsScope& scope,
                                                         const AnyProblem& problem,
                                                         const Measurement& measurement) {
  if (measurement.outcome != Outcome::timed) {
    return fail(ErrorCode::invalid_value, "'{}' cannot win, as it is {}", measurement.solution,
                name_of(measurement.outcome));
  }
  return detail::write_entry(*file_, scope, problem, measurement, true);
}

KERNSEL_DETAIL_INLINE Result<std::vector<Measurement>> ResultsStore::measurements(
    const ResultsScope& scope, const AnyProblem& problem) const {
  KERNSEL_ASSIGN(detail::StoredProblem found, detail::StoreAccess::read(*this, scope, problem));
  return std::move(found.entries);
}

KERNSEL_DETAIL_INLINE Result<std::optional<Measurement>> ResultsStore::winner(
    const ResultsScope& scope, const AnyProblem& problem) const {
  KERNSEL_ASSIGN(detail::StoredProblem found, detail::StoreAccess::read(*this, scope, problem));
  return std::move(found.winner);
}

KERNSEL_DETAIL_INLINE Result<std::vector<Winner>> ResultsStore::winners(
    const ResultsScope& scope) const {
  return detail::read_scope(*this, scope, [](auto& reader) { return reader.winners(); });
}

KERNSEL_DETAIL_INLINE Result<std::vector<Winner>> ResultsStore::similar_winners(
    const ResultsScope& scope, const AnyProblem& problem, std::size_t count) const {
  return detail::read_scope(*this, scope,
                            [&](auto& reader) { return reader.similar_winners(problem, count); });
}

KERNSEL_DETAIL_INLINE Result<TimingTable> ResultsStore::timing_table(
    const ResultsScope& scope) const {
  return detail::read_scope(*this, scope, [](auto& reader) { return reader.timing_table(); });
}

KERNSEL_DETAIL_INLINE Result<std::vector<Ban>> ResultsStore::bans(const ResultsScope& scope) const {
  return detail::read_scope(*this, scope, [](auto& reader) { return reader.bans(); });
}

KERNSEL_DETAIL_INLINE Result<std::vector<ResultsScope>> ResultsStore::scopes() const {
  const std::lock_guard lock(file_->mutex);
  std::vector<ResultsScope> result;
  KERNSEL_TRY(file_->database.reading([&]() -> Status {
    KERNSEL_ASSIGN(const auto schemas, detail::read_schemas(file_->database));
    KERNSEL_ASSIGN(const auto devices, detail::read_devices(file_->database));
    for (const auto& schema : schemas) {
      for (const detail::StoredDevice& stored : devices) {
        for (const CacheMode mode : {CacheMode::cold, CacheMode::warm}) {
          KERNSEL_ASSIGN(const auto reader,
                         detail::ScopeReader::open(*file_, {schema.first, stored.device, mode}));
          if (!reader.scope().engines.empty()) result.push_back(reader.scope());
        }
      }
    }
    return {};
  }));
  return result;
}

KERNSEL_DETAIL_INLINE Result<std::uint64_t> ResultsStore::remove(const ResultsScope& scope,
                                                                 const ResultsFilter& filter) {
  return detail::edit_entries(
      *file_, scope, [&](const AnyProblem& problem, const std::string& name, Measurement& entry) {
        return detail::matches(filter, problem, name, entry) ? detail::Edit::remove
                                                             : detail::Edit::none;
      });
}

KERNSEL_DETAIL_INLINE Result<std::uint64_t> ResultsStore::mark_for_recheck(
    const ResultsScope& scope, const ResultsFilter& filter) {
  return detail::edit_entries(
      *file_, scope, [&](const AnyProblem& problem, const std::string& name, Measurement& entry) {
        entry.checked_against = detail::recheck_mark;
        return detail::matches(filter, problem, name, entry) ? detail::Edit::replace
                                                             : detail::Edit::none;
      });
}

KERNSEL_DETAIL_INLINE Result<std::uint64_t> ResultsStore::lift_ban(const ResultsScope& scope,
                                                                   const std::string& solution) {
  std::uint64_t total = 0;
  for (const CacheMode mode : {CacheMode::cold, CacheMode::warm}) {
    KERNSEL_ASSIGN(const std::uint64_t count,
                   detail::edit_entries(
                       *file_, {scope.schema, scope.device, mode, scope.engines},
                       [&](const AnyProblem& problem, const std::string& name, Measurement& entry) {
                         return detail::matches({solution}, problem, name, entry) &&
                                        !detail::ban_cause(entry).empty()
                                    ? detail::Edit::remove
                                    : detail::Edit::none;
                       }));
    total += count;
  }
  return total;
}

KERNSEL_DETAIL_INLINE Result<std::uint64_t> ResultsStore::rename_engine(const ResultsScope& scope,
                                                                        const std::string& from,
                                                                        const std::string& to) {
  KERNSEL_TRY(detail::check_name("an engine", to));
  return detail::edit_entries(*file_, scope,
                              [&](const AnyProblem&, const std::string&, Measurement& entry) {
                                if (engine_name_of(entry.solution) != from)
                                  return detail::Edit::none;
                                entry.solution.replace(0, from.size(), to);
                                return detail::Edit::replace;
                              });
}

KERNSEL_DETAIL_INLINE Result<std::uint64_t> ResultsStore::rename_knob(const ResultsScope& scope,
                                                                      const std::string& engine,
                                                                      const std::string& from,
                                                                      const std::string& to) {
  KERNSEL_TRY(detail::check_name("a knob", to));
  return detail::edit_entries(*file_, scope,
                              [&](const AnyProblem&, const std::string&, Measurement& entry) {
                                const auto place_of = [&](const std::string& knob) {
                                  return std::min(entry.solution.find("[" + knob + "="),
                                                  entry.solution.find("," + knob + "="));
                                };
                                const std::size_t place = place_of(from);
                                if (engine_name_of(entry.solution) != engine ||
                                    place == std::string::npos || place_of(to) != std::string::npos)
                                  return detail::Edit::none;
                                entry.solution.replace(place + 1, from.size(), to);
                                return detail::Edit::replace;
                              });
}

KERNSEL_DETAIL_INLINE Status ResultsStore::merge(const ResultsStore& other) {
  return detail::copy_between(*other.file_, *file_, [&] {
    return detail::copy_everything(other.file_->database, file_->database);
  });
}

KERNSEL_DETAIL_INLINE Status ResultsStore::merge(const ResultsStore& other,
                                                 const ResultsScope& scope,
                                                 const std::vector<AnyProblem>& problems) {
  detail::Database& from = other.file_->database;
  detail::Database& to = file_->database;
  return detail::copy_between(*other.file_, *file_, [&]() -> Status {
    KERNSEL_TRY(detail::add_schema(to, scope.schema, detail::microseconds_now()));
    KERNSEL_ASSIGN(const std::string device, detail::record_device(to, scope.device));
    KERNSEL_ASSIGN(auto reader, detail::ScopeReader::open(*other.file_, scope));
    for (const AnyProblem& problem : problems) {
      KERNSEL_ASSIGN(const std::int64_t id, reader.find(problem));
      KERNSEL_ASSIGN(detail::ProblemKey key, reader.key(problem));
      key.device = device;
      if (id != 0) KERNSEL_TRY(detail::copy_problem(from, id, to, key));
    }
    return {};
  });
}

KERNSEL_DETAIL_INLINE Result<Salvaged> ResultsStore::salvage(const std::string& damaged_path) {
  KERNSEL_ASSIGN(detail::Database damaged, detail::ResultsFile::open_unchecked(damaged_path));
  const std::lock_guard lock(file_->mutex);
  Salvaged salvaged;
  KERNSEL_TRY(file_->writing([&]() -> Status {
    KERNSEL_ASSIGN(salvaged, detail::Salvager(damaged, file_->database).run());
    return {};
  }));
  return salvaged;
}

KERNSEL_DETAIL_INLINE Status ResultsStore::flush() {
  const std::lock_guard lock(file_->mutex);
  return file_->database.sync_log();
}

KERNSEL_DETAIL_END_NAMESPACE
