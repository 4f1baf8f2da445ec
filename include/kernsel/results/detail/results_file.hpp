#pragma once

#include <chrono>
#include <mutex>

#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <kernsel/core/detail/nearest_problems.hpp>
#include <kernsel/results/detail/renames.hpp>
#include <kernsel/results/detail/results_format.hpp>
#include <kernsel/results/detail/sqlite.hpp>
#include <kernsel/results/store_options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One scope's problems, for finding those like another. It only ever grows.
struct ProblemIndex {
  NearestProblems nearest;
  std::vector<std::pair<AnyProblem, std::int64_t>> problems = {};  ///< With their ids.
  std::int64_t last_id = 0;
};

/// Opens, creates and closes the file behind a results store.
class ResultsFile {
 public:
  static constexpr int max_entry_bytes = 1 << 20;

  static Result<std::shared_ptr<ResultsFile>> open(const std::string& path, StoreOptions options) {
    if (path.empty()) return fail(ErrorCode::invalid_value, "the results store's path is empty");
    const bool in_read_only_folder = is_in_read_only_folder(path);
    options.read_only = options.read_only || in_read_only_folder;
    const bool existed = exists(path);
    Result<std::shared_ptr<ResultsFile>> file = open(path, options, false);
    const bool is_full = !file && existed && is_disk_full(path, file.error());
    if (is_full) file = open(path, {true, options.file_locks}, false);
    if (!file && (is_full || (in_read_only_folder && !exists(path + "-shm")))) {
      // The file was left in logging mode, and the log's shared index cannot be made here. That it
      // is missing also means that no writer has the file open.
      file = open(path, {true, false}, !exists(path + "-wal"));
    }
    if (!file && file.error().code() == ErrorCode::bad_file &&
        file.error().message().find("is damaged") != std::string_view::npos) {
      return fail(ErrorCode::bad_file, "{}; 'kernsel results salvage' rescues what is sound",
                  file.error().message());
    }
    if (file && is_full) (*file)->refusal = (*file)->database.failure(SQLITE_FULL).value();
    if (file && options.file_locks) (*file)->warnings = lock_warnings(path);
    return file;
  }

  /// For salvage: read-only, and not checked.
  static Result<Database> open_unchecked(const std::string& path) {
    KERNSEL_ASSIGN(Database database,
                   Database::open(path, SQLITE_OPEN_READONLY, "unix-none", !exists(path + "-wal")));
    distrust(database);
    sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    // The second lets a file that was cut short be read as far as it goes.
    KERNSEL_TRY(database.execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA writable_schema = ON"));
    return database;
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

  /// Fails if the store is read-only. The caller holds the mutex.
  template <class Work>
  Status writing(const Work& work) {
    if (refusal) return fail(*refusal);
    return database.writing(work);
  }

  Result<const Renames*> renames_of(const std::string& schema) {
    if (const auto known = renames.find(schema); known != renames.end()) return &known->second;
    KERNSEL_ASSIGN(Renames read, Renames::read(database, schema));
    return &(renames[schema] = std::move(read));
  }

  std::mutex mutex;  ///< Guards the rest.
  Database database;
  std::optional<Error> refusal;  ///< Why it cannot be written.
  std::vector<std::string> warnings;
  std::map<std::string, Renames> renames;  ///< By problem type.
  std::map<std::string, ProblemIndex> indices;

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

  static bool is_disk_full(const std::string& path, const Error& error) {
    struct statvfs disk {};
    const bool has_no_room = statvfs(path.c_str(), &disk) == 0 && disk.f_blocks != 0 &&
                             disk.f_bavail * disk.f_frsize < (1U << 20U);
    return error.code() == ErrorCode::io &&
           (has_no_room || error.message().find("disk is full") != std::string_view::npos);
  }

  static std::vector<std::string> lock_warnings(const std::string& path) {
    constexpr std::uint32_t nfs = 0x6969;
    constexpr std::uint32_t lustre = 0x0BD00BD0;
    struct statfs disk {};
    const auto type =
        statfs(path.c_str(), &disk) == 0 ? static_cast<std::uint32_t>(disk.f_type) : 0;
    if (type != nfs && type != lustre) return {};
    return {
        fmt::format("{} lies on {}, where SQLite's locks and log cannot be shared between "
                    "machines: keep it on a local disk, or use a job, whose stores take no locks",
                    path, type == nfs ? "NFS" : "Lustre")};
  }

  /// A store may come from anywhere, and we define no views or triggers.
  static void distrust(const Database& database) {
    sqlite3* const handle = database.handle();
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, max_entry_bytes);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  }

  Status prepare(StoreOptions options) {
    distrust(database);
    if (sqlite3_db_readonly(database.handle(), "main") == 1) {
      refusal = database.failure(SQLITE_READONLY).value();
      sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    }
    // This keeps the log's index in the process instead of in shared memory, which needs locks.
    if (!options.file_locks) KERNSEL_TRY(database.execute("PRAGMA locking_mode = EXCLUSIVE"));

    std::int64_t version = 0;
    KERNSEL_TRY(database.reading([&]() -> Status {
      KERNSEL_ASSIGN(version, format_version_of(database));
      return check_integrity(database);
    }));
    if (refusal && version == 0)
      return fail(ErrorCode::bad_file, "{}: empty, not a results store", database.path());
    if (!refusal) KERNSEL_TRY(start_log());
    if (version == results_format_version) return {};
    if (refusal) {
      // An earlier format that may not be changed is migrated in memory.
      KERNSEL_TRY(database.move_to_memory());
      distrust(database);
    }
    return bring_up_to_date(database);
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
