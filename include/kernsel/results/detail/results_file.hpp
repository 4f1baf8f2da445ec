#pragma once

#include <chrono>
#include <mutex>

#include <unistd.h>

#include <kernsel/results/detail/sqlite.hpp>
#include <kernsel/results/store_options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::int64_t results_application_id = 0x6B73656C;  // "ksel"
inline constexpr std::int64_t results_format_version = 1;

// `recorded` is in microseconds since 1970, and grows whenever its row is replaced.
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

/// Opens, creates and closes the file behind a results store.
class ResultsFile {
 public:
  static constexpr int max_entry_bytes = 1 << 20;

  static Result<std::shared_ptr<ResultsFile>> open(const std::string& path, StoreOptions options) {
    if (path.empty()) return fail(ErrorCode::invalid_value, "the results store's path is empty");
    const bool in_read_only_folder = is_in_read_only_folder(path);
    options.read_only = options.read_only || in_read_only_folder;
    Result<std::shared_ptr<ResultsFile>> file = open(path, options, false);
    if (file || !in_read_only_folder || exists(path + "-shm")) return file;
    // The file was left in logging mode, and the log's shared index cannot be made here. That it
    // is missing also means that no writer has the file open.
    return open(path, {true, false}, !exists(path + "-wal"));
  }

  explicit ResultsFile(Database opened) : database(std::move(opened)) {}
  ResultsFile(const ResultsFile&) = delete;
  ResultsFile& operator=(const ResultsFile&) = delete;

  // The last writer to leave folds the log in. One plain file remains, which can be copied, and
  // read from a folder that cannot be written.
  ~ResultsFile() {
    if (!logging_) return;
    sqlite3_busy_timeout(database.handle(), 0);
    database.attempt("PRAGMA journal_mode = MEMORY");
  }

  Database database;
  std::mutex mutex;

 private:
  static Result<std::shared_ptr<ResultsFile>> open(const std::string& path, StoreOptions options,
                                                   bool immutable) {
    const int flags =
        options.read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    const char* const vfs = options.file_locks ? nullptr : "unix-none";
    KERNSEL_ASSIGN(Database database, Database::open(path, flags, vfs, immutable));
    auto file = std::make_shared<ResultsFile>(std::move(database));
    KERNSEL_TRY(file->prepare(options));
    return file;
  }

  static bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

  // SQLite sees by itself that a file cannot be written, but its log goes in the folder.
  static bool is_in_read_only_folder(const std::string& path) {
    const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
    return exists(path) && access(folder.c_str(), W_OK) != 0;
  }

  Status prepare(StoreOptions options) {
    sqlite3* const handle = database.handle();
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, max_entry_bytes);
    // A store may come from anywhere, and we define no views or triggers.
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    const bool read_only = sqlite3_db_readonly(handle, "main") == 1;
    if (read_only) sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    // This keeps the log's index in the process instead of in shared memory, which needs locks.
    if (!options.file_locks) KERNSEL_TRY(database.execute("PRAGMA locking_mode = EXCLUSIVE"));

    bool is_new = false;
    const auto check = [&]() -> Status {
      KERNSEL_ASSIGN(is_new, check_format());
      return {};
    };
    KERNSEL_TRY(database.reading(check));
    if (read_only && is_new) {
      return fail(ErrorCode::bad_file, "{}: empty, not a results store", database.path());
    }
    if (read_only) return {};
    KERNSEL_TRY(start_log());
    if (!is_new) return {};
    return database.writing([&]() -> Status {
      KERNSEL_TRY(check());  // Another process may have come first.
      if (!is_new) return {};
      return database.execute(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}",
                                          results_tables, results_application_id,
                                          results_format_version)
                                  .c_str());
    });
  }

  // True for a file that holds nothing yet.
  Result<bool> check_format() {
    KERNSEL_ASSIGN(const std::int64_t id, database.integer("PRAGMA application_id"));
    KERNSEL_ASSIGN(const std::int64_t version, database.integer("PRAGMA user_version"));
    KERNSEL_ASSIGN(const std::int64_t tables,
                   database.integer("SELECT count(*) FROM sqlite_master"));
    if (id == 0 && tables == 0) return true;
    if (id != results_application_id) {
      return fail(ErrorCode::bad_file, "{}: a SQLite database, but not a results store",
                  database.path());
    }
    if (version != results_format_version) {
      return fail(ErrorCode::bad_file, "{}: results store of format version {}; kernsel reads {}",
                  database.path(), version, results_format_version);
    }
    return false;
  }

  // With a write-ahead log, a commit outlives its process without waiting for the disk.
  Status start_log() {
    // Changing the mode rewrites one page in one call, so it needs no journal file, which a killed
    // process would leave for readers to trip over.
    KERNSEL_ASSIGN(const std::int64_t logging,
                   database.integer("SELECT journal_mode = 'wal' FROM pragma_journal_mode"));
    // This is refused, and not needed, if another process has just started the log.
    if (logging == 0) database.attempt("PRAGMA journal_mode = MEMORY");

    // SQLite does not wait by itself when two processes change the mode at once.
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(Database::busy_timeout_ms);
    int code = SQLITE_OK;
    while ((code = database.attempt("PRAGMA journal_mode = WAL")) == SQLITE_BUSY &&
           std::chrono::steady_clock::now() < deadline) {
      sqlite3_sleep(5);
    }
    if (code != SQLITE_OK) return database.failure(code);
    logging_ = true;
    return database.execute("PRAGMA synchronous = NORMAL");
  }

  bool logging_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
