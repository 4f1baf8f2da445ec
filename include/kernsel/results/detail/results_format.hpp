#pragma once

#include <kernsel/results/detail/results_rows.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::int64_t results_application_id = 0x6B73656C;  // "ksel"
inline constexpr std::int64_t results_format_version = 2;

// Version 1. `recorded` is in microseconds since 1970, and grows whenever its row is replaced.
inline constexpr const char* results_tables = R"(
CREATE TABLE schemas (
  name TEXT NOT NULL, field_names TEXT NOT NULL, fields TEXT NOT NULL, recorded INTEGER NOT NULL,
  UNIQUE (name, field_names));
CREATE TABLE devices (
  name TEXT NOT NULL UNIQUE, architecture TEXT NOT NULL, cu_count INTEGER NOT NULL,
  chip_id INTEGER NOT NULL, xcd_count INTEGER NOT NULL, lds_bytes INTEGER NOT NULL,
  wavefront INTEGER NOT NULL, l2_bytes INTEGER NOT NULL, core_khz INTEGER NOT NULL,
  memory_khz INTEGER NOT NULL);
CREATE TABLE problems (
  id INTEGER PRIMARY KEY, schema TEXT NOT NULL, device TEXT NOT NULL, cache_mode TEXT NOT NULL,
  problem TEXT NOT NULL, UNIQUE (schema, device, cache_mode, problem));
CREATE TABLE measurements (
  problem_id INTEGER NOT NULL, solution TEXT NOT NULL, engine_version INTEGER NOT NULL,
  outcome TEXT NOT NULL, time_us REAL NOT NULL, spread REAL NOT NULL, samples INTEGER NOT NULL,
  stop_reason TEXT NOT NULL, failure TEXT NOT NULL, message TEXT NOT NULL,
  workspace INTEGER NOT NULL, compiler TEXT NOT NULL, runtime TEXT NOT NULL,
  recorded INTEGER NOT NULL, PRIMARY KEY (problem_id, solution, engine_version)) WITHOUT ROWID;
CREATE TABLE winners (
  problem_id INTEGER PRIMARY KEY, solution TEXT NOT NULL, engine_version INTEGER NOT NULL,
  recorded INTEGER NOT NULL);
)";

// What version 2 adds. A solution's `current` name is the one that its engine gives it today, which
// differs once a knob is added or renamed, and is empty once the engine no longer has it.
inline constexpr const char* results_tables_2 = R"(
ALTER TABLE measurements ADD COLUMN checked_against TEXT NOT NULL DEFAULT '';
ALTER TABLE measurements ADD COLUMN run INTEGER NOT NULL DEFAULT 0;
CREATE INDEX failures ON measurements (solution, engine_version, run)
  WHERE failure IN ('wrong_output', 'crashed', 'hung');
CREATE TABLE solutions (
  schema TEXT NOT NULL, name TEXT NOT NULL, engine_version INTEGER NOT NULL, current TEXT NOT NULL,
  PRIMARY KEY (schema, name, engine_version)) WITHOUT ROWID;
INSERT OR IGNORE INTO solutions
  SELECT schema, solution, engine_version, solution FROM measurements JOIN problems ON id = problem_id;
PRAGMA user_version = 2;
)";

/// The format's version, or 0 for a file that holds nothing yet.
inline Result<std::int64_t> format_version_of(Database& database) {
  KERNSEL_ASSIGN(const std::int64_t id, database.integer("PRAGMA application_id"));
  KERNSEL_ASSIGN(const std::int64_t version, database.integer("PRAGMA user_version"));
  KERNSEL_ASSIGN(const std::int64_t tables, database.integer("SELECT count(*) FROM sqlite_master"));
  if (id == 0 && tables == 0) return 0;
  if (id != results_application_id) {
    return fail(ErrorCode::bad_file, "{}: a SQLite database, but not a results store",
                database.path());
  }
  if (version < 1 || version > results_format_version) {
    return fail(ErrorCode::bad_file,
                "{}: results store of format version {}; kernsel reads up to {}", database.path(),
                version, results_format_version);
  }
  return version;
}

/// Version 1 told a GPU from itself by whether HIP gave its chip id, and from its virtual function.
inline Status join_devices(Database& database) {
  KERNSEL_ASSIGN(auto devices, read_devices(database));
  std::stable_partition(devices.begin(), devices.end(),
                        [](const StoredDevice& each) { return each.device.chip_id != 0; });
  std::vector<StoredDevice> kept;
  for (const StoredDevice& each : devices) {
    const StoredDevice* const same = same_model_among(kept, each.device);
    if (same == nullptr) {
      kept.push_back(each);
      continue;
    }
    KERNSEL_TRY(
        for_each_problem(database, each.key, [&](std::int64_t id, ProblemKey& key) -> Status {
          key.device = same->key;
          KERNSEL_TRY(copy_problem(database, id, database, key));
          KERNSEL_TRY(database.run("DELETE FROM measurements WHERE problem_id = ?", {id}));
          KERNSEL_TRY(database.run("DELETE FROM winners WHERE problem_id = ?", {id}));
          return database.run("DELETE FROM problems WHERE id = ?", {id});
        }));
    KERNSEL_TRY(database.run("DELETE FROM devices WHERE name = ?", {each.key}));
  }
  return {};
}

/// Makes or migrates the tables, in one transaction.
inline Status bring_up_to_date(Database& database) {
  return database.writing([&]() -> Status {
    // Another process may have come first.
    KERNSEL_ASSIGN(const std::int64_t version, format_version_of(database));
    if (version == results_format_version) return {};
    if (version == 0)
      KERNSEL_TRY(database.execute(
          fmt::format("{} PRAGMA application_id = {}", results_tables, results_application_id)
              .c_str()));
    KERNSEL_TRY(database.execute(results_tables_2));
    return join_devices(database);
  });
}

/// A query that follows a damaged index finds fewer rows and reports nothing, so the whole file is
/// checked when it is opened.
inline Status check_integrity(Database& database) {
  return database.query("PRAGMA integrity_check(1)", {}, [&](SqlRow row) -> Status {
    return row.text(0) == "ok" ? Status() : damaged(database, printable(row.text(0), 200));
  });
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
