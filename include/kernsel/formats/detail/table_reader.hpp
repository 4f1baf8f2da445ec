#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernsel/formats/detail/cells.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A name in the same letters wins over one that differs in case, so `n` and `N` can both exist.
inline std::optional<std::size_t> find_column(const std::vector<std::string>& columns,
                                              std::string_view name) {
  auto found = std::find(columns.begin(), columns.end(), name);
  if (found == columns.end()) {
    const std::string key = column_key(name);
    found = std::find_if(columns.begin(), columns.end(),
                         [&](const std::string& column) { return column_key(column) == key; });
  }
  if (found == columns.end()) return std::nullopt;
  return static_cast<std::size_t>(found - columns.begin());
}

/// A line read as a header, with the separator that finds most of the required columns.
struct Header {
  char separator = ',';
  std::vector<std::string> columns;
  std::vector<std::string> missing;

  static Header of(std::string_view line, const std::vector<std::string>& required) {
    Header best{',', {}, required};
    for (const char separator : {',', ';', '\t'}) {
      if (separator != ',' && line.find(separator) == std::string_view::npos) continue;
      CellSplitter cells(separator);
      if (!cells.split(line)) continue;
      Header header{separator, {}, {}};
      for (std::size_t i = 0; i < cells.size(); ++i) header.columns.emplace_back(trimmed(cells[i]));
      while (!header.columns.empty() && header.columns.back().empty()) header.columns.pop_back();
      for (const std::string& name : required) {
        if (!find_column(header.columns, name)) header.missing.push_back(name);
      }
      if (header.better_than(best)) best = std::move(header);
    }
    return best;
  }

  [[nodiscard]] bool better_than(const Header& other) const {
    if (missing.size() != other.missing.size()) return missing.size() < other.missing.size();
    return columns.size() > other.columns.size();
  }

  [[nodiscard]] std::string complaint() const {
    return fmt::format("the header has no column {}{} (it has {})", shown(missing.front()),
                       missing.size() > 1 ? fmt::format(", nor {} more", missing.size() - 1) : "",
                       shown(join(columns, ", ")));
  }
};

/// Reads a table row by row, as people and spreadsheets save it: separated by commas, semicolons or
/// tabs, with any line ends, a byte-order mark, a title above the header, blank rows, `#` comments
/// and repeats of the header. Column names match in any letter case.
class TableReader {
 public:
  static constexpr std::size_t max_columns = 4096;
  static constexpr std::size_t max_row_bytes = LineReader::max_line_bytes;
  static constexpr std::size_t max_title_lines = 100;

  /// The header is the first line that has every required column. Name at least one.
  static Result<TableReader> open(const TextSource& source,
                                  const std::vector<std::string>& required) {
    KERNSEL_ASSIGN(auto lines, LineReader::open(source));
    return open(std::move(lines), required);
  }

  /// `may_repeat` lists columns that nobody reads, and that the header may have more than once.
  static Result<TableReader> open(LineReader lines, const std::vector<std::string>& required,
                                  std::string_view may_repeat = {}) {
    std::optional<Header> closest;
    std::size_t closest_line = 0;
    for (std::size_t titles = 0; titles <= max_title_lines; ++titles) {
      KERNSEL_ASSIGN(const bool more, next_filled(lines));
      if (!more) break;
      Header header = Header::of(lines.line(), required);
      if (header.missing.empty()) {
        TableReader table(std::move(lines));
        table.may_repeat_ = may_repeat;
        KERNSEL_TRY(table.use(std::move(header)));
        return table;
      }
      if (!closest || header.better_than(*closest)) {
        closest = std::move(header);
        closest_line = lines.number();
      }
    }
    if (!closest) {
      return fail(ErrorCode::bad_file, "{} is empty; it needs a header with the columns {}",
                  lines.name(), join(required, ", "));
    }
    return fail(ErrorCode::bad_file, "{}: {}", lines.place(closest_line), closest->complaint());
  }

  [[nodiscard]] const std::string& name() const { return lines_.name(); }
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] std::optional<std::size_t> find(std::string_view column) const {
    return find_column(columns_, column);
  }

  /// Calls `Status visit()` on each row, which it reads through this reader. Stops at an error.
  template <class Visit>
  Status for_each_row(Visit visit) {
    for (;;) {
      KERNSEL_ASSIGN(const bool more, next());
      if (!more) return check_points();
      KERNSEL_TRY(check_row());
      KERNSEL_TRY(visit());
    }
  }

  /// The line on which the row starts, from 1; before the first row, the header's.
  [[nodiscard]] std::size_t line() const { return line_; }

  /// These last until the next row.
  [[nodiscard]] const CellSplitter& cells() const { return cells_; }
  [[nodiscard]] std::string_view text(std::size_t column) const { return cells_[column]; }

  Result<std::int64_t> integer(std::size_t column) const {
    auto value = whole_number(text(column));
    return value ? value : failure(column, value.error().message());
  }

  /// May be infinite or NaN. A table with semicolons may have decimal commas, but then throughout.
  Result<double> real(std::size_t column) { return real(column, trimmed(text(column))); }

  /// The same for a part of the column's cell.
  Result<double> real(std::size_t column, std::string_view cell) {
    if (cell.empty()) return failure(column, "a number is needed, but it is empty");
    const bool comma = cells_.separator() == ';' && cell.find(',') != std::string_view::npos;
    std::string pointed;
    if (comma) {
      pointed = cell;
      pointed[cell.find(',')] = '.';
    }
    const auto value = parse_real(comma ? pointed : cell);
    if (!value) {
      const bool marks = cell.find(',') != std::string_view::npos;
      return failure(column, fmt::format("{} is not a number{}", shown(cell),
                                         marks ? "; write it like 1234.5" : ""));
    }
    seen_decimal_comma_ |= comma;
    seen_decimal_point_ |= cell.find('.') != std::string_view::npos;
    if (seen_decimal_comma_ && seen_decimal_point_) {
      return failure(column, fmt::format("{} is ambiguous, as the table has numbers with a comma "
                                         "and with a point; write them all like 1234.5",
                                         shown(cell)));
    }
    const std::size_t point = cell.find('.');
    const bool may_be_grouped = point <= 3 && point + 4 == cell.size() && cell[0] != '0';
    if (may_be_grouped && !grouped_) grouped_ = {line_, column};
    seen_plain_point_ |= point != cell.npos && !may_be_grouped;
    seen_whole_number_ |= point == cell.npos && std::isfinite(*value);
    return *value;
  }

  /// An error that names the file and line.
  [[nodiscard]] Failure failure(std::string_view cause) const {
    return fail(ErrorCode::bad_file, "{}: {}", lines_.place(line_), cause);
  }

  /// An error that names the file, line and column.
  [[nodiscard]] Failure failure(std::size_t column, std::string_view cause) const {
    return fail(ErrorCode::bad_file, "{}, column {}: {}", lines_.place(line_),
                shown(columns_[column]), cause);
  }

  // The steps of for_each_row, for a reader that goes on after a bad row.

  /// Moves to the next row. False at the end.
  Result<bool> next() {
    using State = CellSplitter::State;
    for (;;) {
      KERNSEL_ASSIGN(bool more, next_filled(lines_));
      if (!more) return false;
      line_ = lines_.number();
      cells_.clear();
      State state = cells_.add(lines_.line(), lines_.ending());
      while (state == State::inside_quotes) {
        KERNSEL_ASSIGN(more, lines_.next());
        if (!more || cells_.bytes() > max_row_bytes) return failure("a quote is never closed");
        state = cells_.add(lines_.line(), lines_.ending());
      }
      if (state == State::misplaced_quote) {
        return failure("a quote is out of place; put the cell in quotes and double those in it");
      }
      if (!cells_.blank() && !repeats_header()) return true;
    }
  }

  Status check_row() const {
    std::size_t width = cells_.size();
    while (width > columns_.size() && cells_[width - 1].empty()) --width;
    if (const std::string_view first = cells_[0]; !first.empty() && first[0] > '9') {
      const std::string word = column_key(first);
      if (word == "total" || word == "totals" || word == "grand_total") {
        return failure("a row of totals is not data");
      }
    }
    if (width == columns_.size()) return {};
    return failure(fmt::format("the row has {} cell{}, but the header has {}", width,
                               width == 1 ? "" : "s", columns_.size()));
  }

  /// If the row is another header with the required columns, later rows follow it.
  Result<bool> adopt_header(const std::vector<std::string>& required) {
    Header header = Header::of(lines_.line(), required);
    if (!header.missing.empty()) return false;
    KERNSEL_TRY(use(std::move(header)));
    return true;
  }

 private:
  explicit TableReader(LineReader lines) : lines_(std::move(lines)) {}

  /// Where semicolons separate cells, `768` beside `1.024` is most likely below it.
  Status check_points() {
    if (cells_.separator() != ';' || !grouped_ || seen_plain_point_ || !seen_whole_number_)
      return {};
    line_ = grouped_->first;
    return failure(grouped_->second,
                   "the point may be a thousands separator; write numbers like 1024 or 1,024");
  }

  /// Passes over blank lines, comments and code fences. `#N/A` is a cell, not a comment.
  static Result<bool> next_filled(LineReader& lines) {
    for (;;) {
      KERNSEL_ASSIGN(const bool more, lines.next());
      if (!more) return false;
      const std::string_view line = trimmed(lines.line());
      if (line.empty() || starts_with(line, "```")) continue;
      if (line[0] != '#' || (line.size() > 1 && line[1] >= 'A' && line[1] <= 'Z')) return true;
    }
  }

  Status use(Header header) {
    line_ = lines_.number();
    if (header.columns.size() > max_columns) {
      return failure(fmt::format("the header has {} columns, past the limit of {}",
                                 header.columns.size(), max_columns));
    }
    std::vector<std::string_view> sorted(header.columns.begin(), header.columns.end());
    std::sort(sorted.begin(), sorted.end());
    const auto twice = std::adjacent_find(sorted.begin(), sorted.end(), [&](auto a, auto b) {
      return a == b && !a.empty() && !is_among(column_key(a), may_repeat_);
    });
    if (twice != sorted.end()) {
      return failure(fmt::format("the header has the column {} twice", shown(*twice)));
    }
    columns_ = std::move(header.columns);
    cells_ = CellSplitter(header.separator);
    return {};
  }

  [[nodiscard]] bool repeats_header() const {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (trimmed(cells_[i]) != columns_[i]) return false;
    }
    return cells_[columns_.size()].empty();
  }

  LineReader lines_;
  CellSplitter cells_;
  std::vector<std::string> columns_;
  std::string_view may_repeat_;
  std::size_t line_ = 0;
  bool seen_decimal_comma_ = false;
  bool seen_decimal_point_ = false;
  bool seen_plain_point_ = false;  ///< One that cannot be a thousands separator.
  bool seen_whole_number_ = false;
  std::optional<std::pair<std::size_t, std::size_t>>
      grouped_;  ///< The line and column of one that can.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
