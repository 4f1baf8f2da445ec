#pragma once

#include <kernsel/formats/detail/table_writer.hpp>
#include <kernsel/formats/detail/timing_header.hpp>
#include <kernsel/formats/detail/timing_json.hpp>
#include <kernsel/formats/detail/timing_table_builder.hpp>
#include <kernsel/formats/timing_table_csv.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Whether a table is one that only the readers of GEMMs understand.
inline bool is_from_gemm_tuner(const TimingHeader& header) {
  if (!header.has("m") || !header.has("n") || !header.has("k") || header.has("variant"))
    return false;
  const auto is_mark = [&](const char* name) { return header.has(name); };
  const auto marks = {"hipblaslt-Gflops", "rocblas-Gflops", "solution_index", "solidx",
                      "kernelId",         "libtype",        "algo_id"};
  return std::any_of(marks.begin(), marks.end(), is_mark);
}

KERNSEL_DETAIL_INLINE Result<bool> add_timings(LineReader& lines, TimingCells& cells,
                                               std::string& complaint) {
  constexpr std::size_t max_files = 0xFFFF;
  if (cells.files.size() == max_files)
    return fail(ErrorCode::bad_file, "there are more than {} files", max_files);
  cells.files.push_back(lines.name());
  if (TimingJson::starts(lines.start())) {
    KERNSEL_ASSIGN(const auto file, TimingJson::parse(lines));
    KERNSEL_TRY(TimingJson::add(file, cells));
    return true;
  }
  for (const std::string_view line : split(lines.start().substr(0, 1U << 14U), '\n')) {
    if (words_in(line, " \t\r").size() < 4 ||
        join(words_in(line, " \t\r"), " ").find("Benchmark Time CPU Iterations") != 0)
      continue;
    KERNSEL_TRY(add_google_benchmark_lines(lines, cells));
    return true;
  }
  std::size_t line = 0;
  KERNSEL_ASSIGN(TimingHeader header, TimingHeader::find(lines.start(), cells, line));
  if (is_from_gemm_tuner(header)) return false;
  if (header.times.empty() || header.names.size() < 2) {
    const std::vector<std::string>& named = cells.options.times;
    complaint =
        header.names.empty()
            ? lines.name() + " has no header; it needs the problem's columns, variant and time_us"
            : fmt::format(
                  "{}: the header has no column {} (it has {}){}", lines.place(line),
                  shown(named.empty() ? "time_us" : join(named, ", ")),
                  shown(join(header.names, ", ")),
                  named.empty()
                      ? "; --time-column names another, and --unit takes a column for each solution"
                      : "");
    return false;
  }
  std::vector<std::string> required = header.names;
  required.erase(std::remove(required.begin(), required.end(), ""), required.end());
  KERNSEL_ASSIGN(auto table, TableReader::open(std::move(lines), required, "noise samples"));
  KERNSEL_TRY(TimingRowReader(std::move(table), std::move(header), cells).read());
  return true;
}

inline Status check_named_columns(const TimingCells& cells) {
  std::vector<std::string> names;
  for (const TimingColumn& column : cells.columns) names.push_back(column.name);
  const TimingOptions& options = cells.options;
  std::vector<std::string> wanted =
      options.schema ? options.schema->names() : std::vector<std::string>();
  for (const auto* list : {&options.kinds, &options.sizes, &options.knobs, &options.ignored}) {
    wanted.insert(wanted.end(), list->begin(), list->end());
  }
  if (!options.solution.empty()) wanted.push_back(options.solution);
  for (const auto& condition : options.where) wanted.push_back(condition.first);
  for (const std::string& name : wanted) {
    if (find_column(names, name)) continue;
    return fail(ErrorCode::bad_file, "{} has no column {} (it has {}){}", cells.files[0],
                shown(name), printable(join(names, ", "), 400), did_you_mean(name, names));
  }
  return {};
}

/// A table from before an optional field was added has no column for it, which means zero.
inline void add_optional_columns(TimingCells& cells) {
  if (!cells.options.schema) return;
  std::vector<std::string> names;
  for (const TimingColumn& column : cells.columns) names.push_back(column.name);
  for (const Field& field : cells.options.schema->fields) {
    if (!field.optional || find_column(names, field.name)) continue;
    TimingColumn& column = cells.column(field.name, ColumnUse::size);
    column.next = "0";
    for (std::size_t row = 0; row < cells.rows.size(); ++row) column.keep_next(row);
  }
}

KERNSEL_DETAIL_INLINE Result<TimingTable> timing_table_of(TimingCells& cells) {
  add_optional_columns(cells);
  KERNSEL_TRY(check_named_columns(cells));
  if (cells.rows.empty()) {
    return fail(ErrorCode::bad_file, "{} has no rows{}", cells.files[0],
                cells.options.where.empty() ? "" : " with the values of --where");
  }
  for (TimingColumn& column : cells.columns)
    column.cells.resize(column.use == ColumnUse::ignored ? 0 : cells.rows.size());
  KERNSEL_TRY(ColumnSettler(cells).settle());
  return TimingTableBuilder(cells).build();
}

inline Result<TimingTable> read_one_table(const TextSource& source, const TimingOptions& options) {
  KERNSEL_ASSIGN(auto lines, LineReader::open(source));
  TimingCells cells(options);
  std::string complaint;
  KERNSEL_ASSIGN(const bool is_read, add_timings(lines, cells, complaint));
  if (is_read) return timing_table_of(cells);
  if (complaint.empty())
    complaint = lines.name() + " is from a tuner of GEMMs; read_timings reads it";
  return fail(Error(ErrorCode::bad_file, complaint));
}

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<TimingTable> read_timing_table(const TextSource& source,
                                                            const std::vector<std::string>& kinds) {
  return detail::read_one_table(source, {kinds});
}

KERNSEL_DETAIL_INLINE Result<TimingTable> read_timing_table_of(const Schema& schema,
                                                               const TextSource& source) {
  TimingOptions options;
  options.schema = schema;
  return detail::read_one_table(source, options);
}

KERNSEL_DETAIL_INLINE std::string timing_table_csv(const TimingTable& table, TimingRows rows,
                                                   KnobColumns columns) {
  detail::TableWriter writer;
  for (const Field& field : table.schema.fields) writer.cell(field.name);
  std::vector<std::string> knobs;
  for (const Setting& setting : table.settings) {
    for (const Assignment& each : setting) {
      if (std::find(knobs.begin(), knobs.end(), each.knob) == knobs.end())
        knobs.push_back(each.knob);
    }
  }
  if (columns == KnobColumns::left_out) knobs.clear();
  writer.cell("variant");
  for (const std::string& knob : knobs) writer.cell("knob_" + knob);
  writer.cell("time_us");
  if (!table.folds.empty()) writer.cell("fold");
  if (rows == TimingRows::all) writer.cell("outcome");
  writer.end_row();
  for (const TimingTable::Entry& entry : table.entries) {
    if (rows == TimingRows::timed && entry.outcome != Outcome::timed) continue;
    for (const std::int64_t value : table.problems[entry.problem].values) writer.cell(value);
    writer.cell(detail::with_knob_separator(table.solutions[entry.solution], ',', ';'));
    for (const std::string& knob : knobs) {
      const KnobValue* const value = find_value(table.settings[entry.solution], knob);
      writer.cell(value != nullptr ? value->text() : "");
    }
    entry.time_us > 0 ? writer.cell(entry.time_us) : writer.cell("");
    if (!table.folds.empty()) writer.cell(table.folds[entry.problem]);
    if (rows == TimingRows::all) {
      writer.cell(detail::outcome_cells[static_cast<std::size_t>(entry.outcome)]);
    }
    writer.end_row();
  }
  return writer.take();
}

KERNSEL_DETAIL_END_NAMESPACE
