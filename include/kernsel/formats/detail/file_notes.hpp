#pragma once

#include <set>
#include <string>

#include <kernsel/core/log.hpp>
#include <kernsel/formats/detail/line_reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Where a reader stands in a file, and what it has told the logger about it.
class FileNotes {
 public:
  FileNotes(std::string file, Logger logger) : file_(std::move(file)), logger_(std::move(logger)) {}

  std::size_t line = 0;

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] std::string place() const { return fmt::format("{}, line {}", file_, line); }

  /// A log repeats itself, so each text is said only for the first line that earns it.
  void once(Severity severity, std::string text) {
    constexpr std::size_t most = 40;
    if (said_.size() == most || !said_.insert(text).second) return;
    if (said_.size() == most) text += "; further notes on this file are left out";
    log(logger_, severity, fmt::format("{}: {}", place(), text));
  }

  [[nodiscard]] Failure failure(std::string_view cause) const {
    return fail(ErrorCode::bad_file, "{}: {}", place(), cause);
  }

  [[nodiscard]] Failure failure(std::string_view column, std::string_view cause) const {
    return fail(ErrorCode::bad_file, "{}, column {}: {}", place(), shown(column), cause);
  }

 private:
  std::string file_;
  Logger logger_;
  std::set<std::string> said_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
