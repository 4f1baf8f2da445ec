#pragma once

#include <deque>
#include <unordered_map>

#include <kernsel/formats/detail/file_notes.hpp>
#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/formats/detail/timing_words.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What a column of timings is, apart from the times themselves.
enum class ColumnUse : std::uint8_t {
  problem,  ///< A size or a kind, as its values say.
  unknown,  ///< It follows the solution's name in a table, so it may be anything.
  figure,   ///< Named like a measurement, but in the place of a size.
  size,
  kind,
  if_varying,  ///< As `problem`, but only if it has several values: a device, or part of a file's
               ///< name.
  solution,
  knob,
  fold,
  ignored,
  absent,  ///< Ignored, and not worth a word.
};

/// Keeps each distinct text once.
class TimingColumn {
 public:
  TimingColumn(std::string column_name, ColumnUse column_use)
      : name(std::move(column_name)), use(column_use) {
    number_of("");
  }
  TimingColumn(const TimingColumn&) = delete;
  TimingColumn& operator=(const TimingColumn&) = delete;

  std::string name;
  ColumnUse use;
  bool is_stated = false;            ///< By the options, and so not to be doubted.
  bool is_in_name = false;           ///< Of a knob that the solution's own name never stands for.
  std::vector<std::string> labels;   ///< Of a kind whose numbering is fixed.
  std::string next;                  ///< The cell of the row that is being read.
  std::deque<std::string> texts;     ///< The empty one first.
  std::vector<std::uint32_t> cells;  ///< For each row, a position in `texts`.

  [[nodiscard]] const std::string& text(std::size_t row) const { return texts[cells[row]]; }

  [[nodiscard]] bool varies() const {
    return std::adjacent_find(cells.begin(), cells.end(), std::not_equal_to<>()) != cells.end();
  }

  void keep_next(std::size_t row) {
    cells.resize(row);
    cells.push_back(row > 0 && text(row - 1) == next ? cells.back() : number_of(next));
  }

 private:
  std::uint32_t number_of(std::string_view text) {
    if (const auto known = numbers_.find(text); known != numbers_.end()) return known->second;
    const auto number = static_cast<std::uint32_t>(texts.size());
    numbers_.emplace(texts.emplace_back(text), number);
    return number;
  }

  std::unordered_map<std::string_view, std::uint32_t> numbers_;
};

/// Timings of any format, as text in named columns, before it is settled what each column is.
class TimingCells {
 public:
  static constexpr std::size_t max_columns = 512;

  struct Row {
    double time_us;  ///< 0 for a winner with no time.
    std::uint32_t line;
    std::uint16_t file;
    Outcome outcome;
  };

  explicit TimingCells(const TimingOptions& given) : options(given) {}

  const TimingOptions& options;
  std::deque<TimingColumn> columns;
  std::vector<Row> rows;
  std::vector<std::string> files;
  std::string default_solution = "kernel";  ///< For rows that have knobs and no name.
  std::string time_note;                    ///< Where the times are from, unless that is plain.
  bool holds_winners = false;               ///< The format keeps only the best of each problem.

  /// The options come before what a format says of its column.
  TimingColumn& column(std::string_view name, ColumnUse use) {
    for (TimingColumn& known : columns) {
      if (known.name == name) return known;
    }
    const std::optional<ColumnUse> stated = stated_use(name);
    TimingColumn& added = columns.emplace_back(std::string(name), stated.value_or(use));
    added.is_stated = stated.has_value();
    for (const auto& [column_name, value] : options.where) {
      if (column_key(column_name) == column_key(name))
        conditions_.emplace_back(&added, lowercase(value));
    }
    return added;
  }

  void set(std::string_view name, ColumnUse use, std::string_view text) {
    TimingColumn& target = column(name, use);
    target.next = text;
    target.is_in_name = use == ColumnUse::knob;
  }

  /// Keeps the cells that were set, if the options want this row.
  Status end_row(Outcome outcome, double time_us, std::size_t line) {
    if (columns.size() > max_columns) {
      return fail(ErrorCode::bad_file, "{}: there are more than the limit of {} columns",
                  files.back(), max_columns);
    }
    const bool is_wanted = std::all_of(
        conditions_.begin(), conditions_.end(),
        [](const auto& condition) { return lowercase(condition.first->next) == condition.second; });
    for (TimingColumn& each : columns) {
      if (is_wanted && each.use != ColumnUse::ignored) each.keep_next(rows.size());
      each.next.clear();
    }
    const bool has_time = outcome == Outcome::timed || outcome == Outcome::dropped;
    if (is_wanted) {
      rows.push_back({has_time ? time_us : 0, static_cast<std::uint32_t>(line),
                      static_cast<std::uint16_t>(files.size() - 1), outcome});
    }
    return {};
  }

  /// JSON has no lines to name.
  [[nodiscard]] std::string place(std::size_t row) const {
    const Row& at = rows[row];
    return at.line == 0 ? files[at.file] : fmt::format("{}, line {}", files[at.file], at.line);
  }

  [[nodiscard]] std::optional<ColumnUse> stated_use(std::string_view name) const {
    const auto is_in = [&](const std::vector<std::string>& names) {
      return find_column(names, name).has_value();
    };
    if (options.schema && is_in(options.schema->names())) return ColumnUse::size;
    if (is_in(options.kinds)) return ColumnUse::kind;
    if (is_in(options.sizes)) return ColumnUse::size;
    if (is_in(options.knobs)) return ColumnUse::knob;
    if (is_in(options.ignored)) return ColumnUse::ignored;
    if (!options.solution.empty() && is_in({options.solution})) return ColumnUse::solution;
    return std::nullopt;
  }

 private:
  std::vector<std::pair<const TimingColumn*, std::string>> conditions_;
};

/// Adds the timings of a table, or of JSON. False if the text is neither, and then nothing is
/// read, and `complaint` says what its header lacks, unless it is that of a GEMM tuner.
KERNSEL_DETAIL_INLINE Result<bool> add_timings(LineReader& lines, TimingCells& cells,
                                               std::string& complaint);

KERNSEL_DETAIL_INLINE Result<TimingTable> timing_table_of(TimingCells& cells);

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
