#pragma once

#include <cerrno>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <system_error>
#include <type_traits>
#include <variant>

#include <sqlite3.h>

#include <kernsel/core/detail/file.hpp>
#include <kernsel/core/error.hpp>
#include <kernsel/core/span.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

using SqlValue = std::variant<std::int64_t, double, std::string_view>;

/// The current row of a query. Its texts last until the next row.
class SqlRow {
 public:
  explicit SqlRow(sqlite3_stmt* statement) : statement_(statement) {}

  [[nodiscard]] std::int64_t integer(int column) const {
    return sqlite3_column_int64(statement_, column);
  }
  [[nodiscard]] double real(int column) const { return sqlite3_column_double(statement_, column); }
  [[nodiscard]] std::string_view text(int column) const {
    const auto* start = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
    if (start == nullptr) return "";
    return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

/// One connection, for one thread at a time. Its errors name the file.
class Database {
 public:
  static constexpr int busy_timeout_ms = 60'000;

  /// An `immutable` file is read with no locks and no log.
  static Result<Database> open(const std::string& path, int flags, const char* vfs,
                               bool immutable = false) {
    std::string uri = "file:";
    for (const char letter : path)
      uri += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    if (immutable) uri += "?immutable=1";
    sqlite3* handle = nullptr;
    const int code =
        sqlite3_open_v2(uri.c_str(), &handle, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, vfs);
    Database database(path, handle);
    if (code != SQLITE_OK) return database.failure(code);
    sqlite3_busy_timeout(handle, busy_timeout_ms);
    return database;
  }

  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Runs statements that take no values, and returns SQLite's own code.
  int attempt(const char* sql) { return sqlite3_exec(handle(), sql, nullptr, nullptr, nullptr); }

  Status execute(const char* sql) {
    const int code = attempt(sql);
    return code == SQLITE_OK ? Status() : failure(code);
  }

  /// Calls `visit`, which returns a Status, for each row. It must not run the same statement.
  template <class Visit>
  Status query(std::string_view sql, std::initializer_list<SqlValue> values, Visit visit) {
    KERNSEL_ASSIGN(sqlite3_stmt* const statement, prepared(sql));
    const std::unique_ptr<sqlite3_stmt, Reset> reset(statement);
    int position = 0;
    for (const SqlValue& value : values) {
      if (const int code = bind(statement, ++position, value); code != SQLITE_OK) {
        return failure(code);
      }
    }
    int code = SQLITE_OK;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) KERNSEL_TRY(visit(SqlRow(statement)));
    return code == SQLITE_DONE ? Status() : failure(code);
  }

  Status run(std::string_view sql, std::initializer_list<SqlValue> values) {
    return query(sql, values, [](SqlRow /*row*/) { return Status(); });
  }

  /// The first column of the last row, or 0 if there is no row.
  Result<std::int64_t> integer(std::string_view sql, std::initializer_list<SqlValue> values = {}) {
    std::int64_t result = 0;
    KERNSEL_TRY(query(sql, values, [&](SqlRow row) {
      result = row.integer(0);
      return Status();
    }));
    return result;
  }

  /// Everything that `work` writes is committed, or nothing is. The write lock is taken first,
  /// because SQLite does not wait for it once a transaction has read.
  template <class Work>
  Status writing(Work work) {
    return transaction("BEGIN IMMEDIATE", work);
  }

  /// `work` sees one state of the file, whatever others write meanwhile.
  template <class Work>
  Status reading(Work work) {
    return transaction("BEGIN", work);
  }

  /// Goes on with a copy in memory, and lets go of the file.
  Status move_to_memory() {
    KERNSEL_ASSIGN(Database copy, open(":memory:", SQLITE_OPEN_READWRITE, nullptr));
    KERNSEL_ASSIGN(const std::int64_t page_size, integer("PRAGMA page_size"));
    KERNSEL_TRY(copy.execute(fmt::format("PRAGMA page_size = {}", page_size).c_str()));
    sqlite3_backup* const backup = sqlite3_backup_init(copy.handle(), "main", handle(), "main");
    const int code = backup != nullptr ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM;
    sqlite3_backup_finish(backup);
    if (code != SQLITE_DONE) return failure(code);
    statements_.clear();
    handle_ = std::move(copy.handle_);
    return {};
  }

  /// Puts the write-ahead log on the disk. A checkpoint would wait for readers, and may do nothing.
  Status sync_log() {
    sqlite3_file* log = nullptr;
    const int code = sqlite3_file_control(handle(), "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (code != SQLITE_OK) return failure(code);
    if (log == nullptr || log->pMethods == nullptr) return {};
    if (log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK) return {};
    return io_failure("write", path_);
  }

  [[nodiscard]] Failure failure(int code) const {
    const int system_error = sqlite3_system_errno(handle());
    const std::string cause = system_error != 0 ? std::generic_category().message(system_error)
                                                : std::string(sqlite3_errmsg(handle()));
    switch (code) {
      case SQLITE_FULL:
        return fail(ErrorCode::io, "{}: the disk is full; earlier measurements are kept", path_);
      case SQLITE_IOERR:
        if (system_error == ENOSPC || system_error == EDQUOT) return failure(SQLITE_FULL);
        return fail(ErrorCode::io, "{}: cannot read or write: {}", path_, cause);
      case SQLITE_CANTOPEN:
        return fail(ErrorCode::io, "{}: cannot open: {}", path_, cause);
      case SQLITE_READONLY:
        return fail(ErrorCode::io, "{}: the results store is read-only", path_);
      case SQLITE_BUSY:
        return fail(ErrorCode::io,
                    "{}: cannot be locked: another program holds it, or its file system has no "
                    "locks",
                    path_);
      case SQLITE_NOTADB:
        return fail(ErrorCode::bad_file, "{}: not a results store", path_);
      case SQLITE_TOOBIG:
        return fail(ErrorCode::invalid_value, "{}: an entry is longer than {} bytes", path_,
                    sqlite3_limit(handle(), SQLITE_LIMIT_LENGTH, -1));
      case SQLITE_CORRUPT:
      case SQLITE_ERROR:
        return fail(ErrorCode::bad_file, "{}: the results store is damaged: {}", path_,
                    sqlite3_errmsg(handle()));
      default:
        return fail(ErrorCode::io, "{}: {}", path_, sqlite3_errmsg(handle()));
    }
  }

 private:
  struct Close {
    void operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  struct Reset {
    void operator()(sqlite3_stmt* statement) const { sqlite3_reset(statement); }
  };
  struct RollBack {
    void operator()(Database* database) const {
      if (sqlite3_get_autocommit(database->handle()) == 0) database->attempt("ROLLBACK");
    }
  };

  Database(std::string path, sqlite3* handle) : path_(std::move(path)), handle_(handle) {}

  template <class Work>
  Status transaction(std::string_view begin, Work& work) {
    KERNSEL_TRY(run(begin, {}));
    const std::unique_ptr<Database, RollBack> unless_committed(this);
    KERNSEL_TRY(work());
    return run("COMMIT", {});
  }

  Result<sqlite3_stmt*> prepared(std::string_view sql) {
    if (const auto found = statements_.find(sql); found != statements_.end()) {
      return found->second.get();
    }
    sqlite3_stmt* statement = nullptr;
    const int code =
        sqlite3_prepare_v2(handle(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr);
    if (code != SQLITE_OK) return failure(code);
    statements_[std::string(sql)].reset(statement);
    return statement;
  }

  static int bind(sqlite3_stmt* statement, int position, const SqlValue& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      return sqlite3_bind_int64(statement, position, *integer);
    }
    if (const auto* real = std::get_if<double>(&value)) {
      return sqlite3_bind_double(statement, position, *real);
    }
    const std::string_view text = std::get<std::string_view>(value);
    // A null pointer would bind NULL instead of an empty text.
    return sqlite3_bind_text64(statement, position, text.empty() ? "" : text.data(), text.size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }

  std::string path_;
  std::unique_ptr<sqlite3, Close> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>, std::less<>> statements_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
