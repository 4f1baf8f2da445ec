#pragma once

#include <map>
#include <variant>

#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/formats/detail/table_writer.hpp>
#include <kernsel/formats/detail/timing_json.hpp>
#include <kernsel/formats/recorded_space_csv.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The values met in one knob's column: all numbers or all names, as the first row has it.
class KnobColumn {
 public:
  explicit KnobColumn(std::size_t column) : column_(column) {}

  /// A number for the row's value, counted in order of appearance.
  Result<std::uint32_t> read(TableReader& table) {
    const std::string_view cell = trimmed(table.text(column_));
    if (cell.empty()) return table.failure(column_, "the knob has no value");
    const Result<double> number = table.real(column_);
    if (seen_.empty()) numeric_ = number.has_value();
    if (numeric_) KERNSEL_TRY(number);
    if (number && !numeric_) return table.failure(column_, "the knob mixes names and numbers");
    if (number && !std::isfinite(*number)) return table.failure(column_, "the value is not finite");
    Value value = numeric_ ? Value(*number) : Value(std::string(cell));
    return seen_.emplace(std::move(value), static_cast<std::uint32_t>(seen_.size())).first->second;
  }

  /// The sorted values. `positions` gets the place in them of each number that `read` gave.
  [[nodiscard]] Axis axis(const TableReader& table, std::vector<std::uint32_t>& positions) const {
    Axis axis = Axis::choices(table.columns()[column_], seen_.size());
    axis.categorical = !numeric_;
    positions.resize(seen_.size());
    std::uint32_t position = 0;
    for (const auto& [value, number] : seen_) {
      if (numeric_) axis.values[position] = std::get<double>(value);
      if (!numeric_) axis.labels.push_back(std::get<std::string>(value));
      positions[number] = position++;
    }
    return axis;
  }

 private:
  using Value = std::variant<double, std::string>;

  std::size_t column_;
  bool numeric_ = true;
  std::map<Value, std::uint32_t> seen_;
};

inline Result<std::optional<double>> recorded_time(TableReader& table, std::size_t time_column,
                                                   std::size_t status_column) {
  const std::string status = lowercase(trimmed(table.text(status_column)));
  if (status == "compile_failed" || status == "runtime_failed") return std::optional<double>();
  if (status != "ok") {
    return table.failure(status_column,
                         fmt::format("{} is not ok, compile_failed or runtime_failed",
                                     shown(table.text(status_column))));
  }
  KERNSEL_ASSIGN(const double time, table.real(time_column));
  if (!(std::isfinite(time) && time > 0)) {
    return table.failure(time_column, "a time must be positive and finite");
  }
  return std::optional(time);
}

/// One of Kernel Tuner's caches as the table of a space, in the order of its keys.
inline Result<std::string> table_of_cache(LineReader& lines) {
  KERNSEL_ASSIGN(const auto file, TimingJson::parse(lines));
  if (!file.contains("tune_params_keys")) {
    return fail(ErrorCode::bad_file,
                "{} is not a cache of Kernel Tuner: it has no 'tune_params_keys'", lines.name());
  }
  const TimingOptions options;
  TimingCells cells(options);
  cells.files.push_back(lines.name());
  KERNSEL_TRY(TimingJson::add(file, cells));
  TableWriter writer;
  for (const TimingColumn& column : cells.columns) {
    if (column.use == ColumnUse::knob) writer.cell(column.name);
  }
  writer.row("time_ms", "status");
  for (std::size_t row = 0; row < cells.rows.size(); ++row) {
    const Outcome outcome = cells.rows[row].outcome;
    if (outcome == Outcome::inadmissible) continue;
    for (const TimingColumn& column : cells.columns) {
      if (column.use != ColumnUse::knob) continue;
      const auto number = parse_real(column.text(row));
      number ? writer.cell(*number) : writer.cell(column.text(row));
    }
    writer.row(cells.rows[row].time_us / 1000, outcome == Outcome::timed ? "ok" : "runtime_failed");
  }
  return writer.take();
}

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<RecordedSpace> read_recorded_space(const TextSource& source) {
  KERNSEL_ASSIGN(auto lines, detail::LineReader::open(source));
  if (detail::TimingJson::starts(lines.start())) {
    KERNSEL_ASSIGN(const std::string csv, detail::table_of_cache(lines));
    return read_recorded_space(TextSource::memory(csv, lines.name()));
  }
  constexpr std::size_t max_knobs = 64;
  constexpr std::size_t max_rows = 1U << 22U;
  KERNSEL_ASSIGN(auto table, detail::TableReader::open(std::move(lines), {"time_ms", "status"}));
  const std::size_t time_column = *table.find("time_ms");
  const std::size_t status_column = *table.find("status");
  // By name, so that the order of the columns changes no search.
  std::multimap<std::string, detail::KnobColumn> knobs;
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    if (i == time_column || i == status_column || table.columns()[i].empty()) continue;
    knobs.emplace(detail::lowercase(table.columns()[i]), i);
  }
  if (knobs.empty() || knobs.size() > max_knobs) {
    return table.failure(
        fmt::format("the header has {} knobs; a space has 1 to {}", knobs.size(), max_knobs));
  }

  std::vector<Evaluation> rows;
  std::unordered_map<Point, std::size_t, detail::PointHash> line_of;
  KERNSEL_TRY(table.for_each_row([&]() -> Status {
    if (rows.size() == max_rows) return table.failure(fmt::format("more than {} rows", max_rows));
    Evaluation& row = rows.emplace_back();
    for (auto& knob : knobs) {
      KERNSEL_ASSIGN(row.point.emplace_back(), knob.second.read(table));
    }
    KERNSEL_ASSIGN(row.time, detail::recorded_time(table, time_column, status_column));
    const auto [first, is_new] = line_of.emplace(row.point, table.line());
    if (is_new) return {};
    return table.failure(fmt::format("the same setting is on line {}", first->second));
  }));
  if (std::none_of(rows.begin(), rows.end(), [](const Evaluation& row) { return row.time; })) {
    return fail(ErrorCode::bad_file, "{}: no row has the status ok", table.name());
  }

  std::vector<Axis> axes;
  std::size_t from = 0;
  for (const auto& knob : knobs) {
    std::vector<std::uint32_t> positions;
    Axis axis = knob.second.axis(table, positions);
    for (Evaluation& row : rows) row.point[axes.size()] = positions[row.point[from]];
    if (axis.values.size() > 1) axes.push_back(std::move(axis));
    ++from;
  }
  for (Evaluation& row : rows) row.point.resize(axes.size());
  return RecordedSpace(std::move(axes), std::move(rows));
}

KERNSEL_DETAIL_END_NAMESPACE
