#pragma once

#include <chrono>
#include <cmath>
#include <utility>
#include <vector>

#include <kernsel/core/seconds.hpp>
#include <kernsel/results/detail/results_text.hpp>
#include <kernsel/results/detail/sqlite.hpp>
#include <kernsel/results/measurement.hpp>

// Reads and writes the rows of a results store. The caller holds the transaction.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct ProblemKey {
  std::string schema;
  std::string device;
  CacheMode cache_mode = CacheMode::warm;
  std::string problem;
};

struct MeasurementRow {
  Measurement measurement;
  std::int64_t recorded = 0;
};

struct WinnerRow {
  std::string solution;
  std::uint32_t engine_version = 0;
  std::int64_t recorded = 0;
};

inline Status check_measurement(const Measurement& entry) {
  const bool has_time = detail::has_time(entry);
  if (entry.solution.empty()) return fail(ErrorCode::invalid_value, "a solution has no name");
  if (has_time ? !(std::isfinite(entry.time_us) && entry.time_us > 0) : entry.time_us != 0) {
    return fail(ErrorCode::invalid_value, "'{}' is {} with a time of {} us, which must be {}",
                entry.solution, name_of(entry.outcome), entry.time_us,
                has_time ? "positive and finite" : "0");
  }
  if (!(std::isfinite(entry.spread) && entry.spread >= 0)) {
    return fail(ErrorCode::invalid_value,
                "'{}' has a spread of {}, which must be finite and not negative", entry.solution,
                entry.spread);
  }
  return {};
}

inline Failure damaged(const Database& database, std::string_view what) {
  return fail(ErrorCode::bad_file, "{}: the results store is damaged: {}", database.path(), what);
}

/// 0 if the store lacks the problem.
inline Result<std::int64_t> find_problem(Database& database, const ProblemKey& key) {
  return database.integer(
      "SELECT id FROM problems WHERE schema = ? AND device = ? AND cache_mode = ? AND problem = ?",
      {key.schema, key.device, name_of(key.cache_mode), key.problem});
}

inline Result<std::int64_t> add_problem(Database& database, const ProblemKey& key) {
  KERNSEL_ASSIGN(const std::int64_t id, find_problem(database, key));
  if (id != 0) return id;
  KERNSEL_TRY(database.run("INSERT INTO problems VALUES (NULL, ?, ?, ?, ?)",
                           {key.schema, key.device, name_of(key.cache_mode), key.problem}));
  return sqlite3_last_insert_rowid(database.handle());
}

inline Status add_schema(Database& database, const Schema& schema, std::int64_t recorded) {
  if (schema.fields.empty() || schema.fields.size() > Schema::max_fields) {
    return fail(ErrorCode::invalid_value, "a problem has 1 to {} fields, not {}",
                Schema::max_fields, schema.fields.size());
  }
  return database.run(
      "INSERT INTO schemas VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name, field_names) "
      "DO UPDATE SET fields = ?3, recorded = ?4 WHERE fields != ?3 AND recorded < ?4",
      {schema.name, ProblemText(schema).field_names(), fields_text(schema), recorded});
}

inline Status add_device(Database& database, const std::string& key, const Device& device) {
  const auto number = [](std::uint64_t value) { return static_cast<std::int64_t>(value); };
  return database.run(
      "INSERT INTO devices VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {key, device.architecture, number(device.cu_count), number(device.chip_id),
       number(device.xcd_count), number(device.lds_bytes), number(device.wavefront),
       number(device.l2_bytes), number(device.core_khz), number(device.memory_khz)});
}

/// Each with the time when it was recorded.
inline Result<std::vector<std::pair<Schema, std::int64_t>>> read_schemas(Database& database) {
  std::vector<std::pair<Schema, std::int64_t>> schemas;
  KERNSEL_TRY(
      database.query("SELECT name, fields, recorded FROM schemas ORDER BY name, field_names", {},
                     [&](SqlRow row) -> Status {
                       std::optional<Schema> schema = schema_from_text(row.text(0), row.text(1));
                       if (!schema)
                         return damaged(database, fmt::format("the fields of '{}'", row.text(0)));
                       schemas.emplace_back(std::move(*schema), row.integer(2));
                       return {};
                     }));
  return schemas;
}

struct StoredDevice {
  std::string key;  ///< What its problems call it: the name that it had when it was first recorded.
  Device device;
};

inline Result<std::vector<StoredDevice>> read_devices(Database& database) {
  std::vector<StoredDevice> devices;
  KERNSEL_TRY(database.query(
      "SELECT architecture, cu_count, chip_id, xcd_count, lds_bytes, wavefront, l2_bytes, "
      "core_khz, memory_khz, name FROM devices ORDER BY name",
      {}, [&](SqlRow row) {
        const auto number = [&](int at) { return static_cast<std::uint32_t>(row.integer(at)); };
        devices.push_back(
            {std::string(row.text(9)),
             {std::string(row.text(0)), number(1), number(2), number(3), number(4), number(5),
              static_cast<std::uint64_t>(row.integer(6)), number(7), number(8)}});
        return Status();
      }));
  return devices;
}

/// The stored device of the same model. One that might be either of two is neither.
inline const StoredDevice* same_model_among(const std::vector<StoredDevice>& stored,
                                            const Device& device) {
  std::vector<const StoredDevice*> found;
  for (const StoredDevice& each : stored) {
    if (each.device.cu_count != device.cu_count || !is_same_model(each.device, device)) continue;
    if (each.device.chip_id == device.chip_id) return &each;
    found.push_back(&each);
  }
  return found.size() == 1 ? found[0] : nullptr;
}

inline Result<std::optional<std::string>> find_device(Database& database, const Device& device) {
  KERNSEL_ASSIGN(const auto stored, read_devices(database));
  const StoredDevice* const same = same_model_among(stored, device);
  return same != nullptr ? std::optional(same->key) : std::nullopt;
}

/// Adds the device, or what is newly known of it, and returns its key.
inline Result<std::string> record_device(Database& database, const Device& device) {
  KERNSEL_ASSIGN(const auto stored, read_devices(database));
  if (const StoredDevice* const same = same_model_among(stored, device)) {
    if (same->device.chip_id == 0 && device.chip_id != 0) {
      KERNSEL_TRY(database.run("UPDATE devices SET chip_id = ? WHERE name = ?",
                               {std::int64_t{device.chip_id}, same->key}));
    }
    return same->key;
  }
  std::string key = device.name();
  while (std::any_of(stored.begin(), stored.end(),
                     [&](const StoredDevice& each) { return each.key == key; }))
    key += "'";
  KERNSEL_TRY(add_device(database, key, device));
  return key;
}

inline constexpr std::string_view measurement_columns =
    "solution, engine_version, outcome, time_us, spread, samples, stop_reason, failure, message, "
    "workspace, compiler, runtime, recorded, checked_against, run";

/// From a row that starts with `measurement_columns`.
inline Result<MeasurementRow> measurement_in(const Database& database, SqlRow row,
                                             CacheMode cache_mode) {
  const auto text = [&](int column) { return std::string(row.text(column)); };
  const auto outcome = from_word<Outcome>(row.text(2));
  const auto stop_reason = from_word<StopReason>(row.text(6));
  const auto failure = from_word<FailureReason>(row.text(7));
  if (!outcome || !stop_reason || !failure) {
    return damaged(database,
                   fmt::format("'{}' has an unknown outcome or reason", printable(text(0))));
  }
  MeasurementRow result{
      {text(0), static_cast<std::uint32_t>(row.integer(1)), cache_mode, *outcome, row.real(3),
       row.real(4), static_cast<std::uint32_t>(row.integer(5)), *stop_reason, *failure, text(8),
       static_cast<std::uint64_t>(row.integer(9)), text(10), text(11), text(13), row.integer(14)},
      row.integer(12)};
  if (const Status checked = check_measurement(result.measurement); !checked)
    return damaged(database, checked.error().message());
  return result;
}

/// Of every engine version, by solution name.
inline Result<std::vector<MeasurementRow>> read_measurements(Database& database,
                                                             std::int64_t problem_id,
                                                             CacheMode cache_mode) {
  std::vector<MeasurementRow> rows;
  static const std::string sql = fmt::format(
      "SELECT {} FROM measurements WHERE problem_id = ? ORDER BY solution, engine_version",
      measurement_columns);
  KERNSEL_TRY(database.query(sql, {problem_id}, [&](SqlRow row) -> Status {
    KERNSEL_ASSIGN(rows.emplace_back(), measurement_in(database, row, cache_mode));
    return {};
  }));
  return rows;
}

/// Replaces an older row. Of two rows as old, the same one stays whichever comes first.
inline Status write_measurement(Database& database, std::int64_t problem_id,
                                const Measurement& entry, std::int64_t recorded) {
  KERNSEL_TRY(database.run(
      "INSERT OR IGNORE INTO solutions SELECT schema, ?2, ?3, ?2 FROM problems WHERE id = ?1",
      {problem_id, entry.solution, std::int64_t{entry.engine_version}}));
  return database.run(
      "INSERT OR REPLACE INTO measurements "
      "SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16 WHERE NOT "
      "EXISTS ("
      "SELECT 1 FROM measurements WHERE problem_id = ?1 AND solution = ?2 AND engine_version = ?3 "
      "AND (recorded, time_us, outcome) >= (?14, ?5, ?4))",
      {problem_id, entry.solution, std::int64_t{entry.engine_version}, name_of(entry.outcome),
       entry.time_us, entry.spread, std::int64_t{entry.samples}, name_of(entry.stop_reason),
       name_of(entry.failure), entry.message, static_cast<std::int64_t>(entry.workspace),
       entry.compiler, entry.runtime, recorded, entry.checked_against, entry.run});
}

inline Result<std::optional<WinnerRow>> read_winner(Database& database, std::int64_t problem_id) {
  std::optional<WinnerRow> winner;
  KERNSEL_TRY(database.query(
      "SELECT solution, engine_version, recorded FROM winners WHERE problem_id = ?", {problem_id},
      [&](SqlRow row) {
        winner = WinnerRow{std::string(row.text(0)), static_cast<std::uint32_t>(row.integer(1)),
                           row.integer(2)};
        return Status();
      }));
  return winner;
}

inline Status write_winner(Database& database, std::int64_t problem_id, const WinnerRow& winner) {
  return database.run(
      "INSERT OR REPLACE INTO winners SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS ("
      "SELECT 1 FROM winners WHERE problem_id = ?1 AND (recorded, solution) >= (?4, ?2))",
      {problem_id, winner.solution, std::int64_t{winner.engine_version}, winner.recorded});
}

/// A time for a new row of this problem that is later than its other rows', even if they came from
/// a machine whose clock is ahead.
inline Result<std::int64_t> next_time(Database& database, std::int64_t problem_id,
                                      std::string_view solution) {
  return database.integer(
      "SELECT max(?3, coalesce((SELECT recorded + 1 FROM winners WHERE problem_id = ?1), 0), "
      "coalesce((SELECT max(recorded) + 1 FROM measurements "
      "WHERE problem_id = ?1 AND solution = ?2), 0))",
      {problem_id, solution, microseconds_now()});
}

inline Status copy_problem(Database& from, std::int64_t from_id, Database& to,
                           const ProblemKey& key) {
  KERNSEL_ASSIGN(const auto rows, read_measurements(from, from_id, key.cache_mode));
  KERNSEL_ASSIGN(const auto winner, read_winner(from, from_id));
  KERNSEL_ASSIGN(const std::int64_t to_id, add_problem(to, key));
  for (const MeasurementRow& row : rows) {
    KERNSEL_TRY(write_measurement(to, to_id, row.measurement, row.recorded));
  }
  return winner ? write_winner(to, to_id, *winner) : Status();
}

/// Calls `visit(id, key)` for each problem, or for those of one device.
template <class Visit>
Status for_each_problem(Database& database, const std::optional<std::string>& device,
                        const Visit& visit) {
  std::vector<std::pair<std::int64_t, ProblemKey>> all;
  KERNSEL_TRY(database.query("SELECT id, schema, device, cache_mode, problem FROM problems", {},
                             [&](SqlRow row) -> Status {
                               const auto cache_mode = from_word<CacheMode>(row.text(3));
                               if (!cache_mode) return damaged(database, "a cache mode is unknown");
                               if (device && *device != row.text(2)) return {};
                               all.emplace_back(
                                   row.integer(0),
                                   ProblemKey{std::string(row.text(1)), std::string(row.text(2)),
                                              *cache_mode, std::string(row.text(4))});
                               return {};
                             }));
  for (auto& [id, key] : all) KERNSEL_TRY(visit(id, key));
  return {};
}

/// The schemas and devices. It returns the key that each device of `from` has in `to`.
inline Result<std::map<std::string, std::string>> copy_descriptions(Database& from, Database& to) {
  KERNSEL_ASSIGN(const auto schemas, read_schemas(from));
  for (const auto& [schema, recorded] : schemas) KERNSEL_TRY(add_schema(to, schema, recorded));
  KERNSEL_ASSIGN(const auto devices, read_devices(from));
  std::map<std::string, std::string> keys;
  for (const StoredDevice& each : devices) {
    KERNSEL_ASSIGN(keys[each.key], record_device(to, each.device));
  }
  return keys;
}

inline Status copy_everything(Database& from, Database& to) {
  KERNSEL_ASSIGN(auto devices, copy_descriptions(from, to));
  KERNSEL_TRY(for_each_problem(from, std::nullopt, [&](std::int64_t id, ProblemKey& key) {
    key.device = devices[key.device];
    return copy_problem(from, id, to, key);
  }));
  return from.query("SELECT * FROM solutions WHERE current != name", {}, [&](SqlRow row) {
    return to.run(
        "UPDATE solutions SET current = ?4 WHERE schema = ?1 AND name = ?2 AND engine_version = ?3 "
        "AND current = name",
        {row.text(0), row.text(1), row.integer(2), row.text(3)});
  });
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
