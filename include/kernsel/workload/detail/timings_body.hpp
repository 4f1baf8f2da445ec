#pragma once

#include <kernsel/formats/detail/timing_cells.hpp>
#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/workload/detail/workload_reader.hpp>
#include <kernsel/workload/timings.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Adds the timed solutions, or else the winner, of each row of a GEMM format.
class GemmTimings {
 public:
  explicit GemmTimings(TimingCells& cells) : cells_(cells) {}

  Status status;
  std::size_t rows = 0;
  std::size_t unnamed = 0;  ///< Runs with neither an index nor a name.

  void add(const WorkloadRow& row) {
    if (row.is_tuning()) add(row, row.winner);
    for (const RecordedSolution& solution : row.timed) add(row, solution);
  }

  /// Fields that never vary are left out, but for those that every GEMM is known by.
  void finish() {
    for (TimingColumn* column : fields_) {
      const bool is_usual = is_among(column->name, "trans_a trans_b a_type m n k batch");
      if (!is_usual && !column->is_stated && !column->varies()) column->use = ColumnUse::absent;
    }
  }

 private:
  void add(const WorkloadRow& row, const RecordedSolution& solution) {
    if (solution.name.empty() && !solution.index && solution.backend != "default") {
      ++unnamed;
      return;
    }
    if (!status) return;
    if (fields_.empty()) add_columns();
    ++rows;
    cells_.holds_winners |= row.timed.empty();
    const AnyProblem problem = to_any(row.request.problem);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      fields_[i]->next = gemm_schema().fields[positions_[i]].text(problem.values[positions_[i]]);
    }
    if (!solution.architecture.empty())
      cells_.set("gfx", ColumnUse::if_varying, split(solution.architecture, ':')[0]);
    if (solution.cu_count != 0)
      cells_.set("cu_num", ColumnUse::if_varying, std::to_string(solution.cu_count));
    const std::string numbered =
        solution.index ? fmt::format("{}_{}", solution.backend, *solution.index) : solution.backend;
    cells_.set("variant", ColumnUse::solution, solution.name.empty() ? numbered : solution.name);
    for (const auto& [knob, value] : solution.knobs)
      cells_.set(knob, ColumnUse::knob, value.text());
    add_tile(solution.name);
    const bool has_failed = solution.time_us == 0 && !row.timed.empty();
    status =
        cells_.end_row(has_failed ? Outcome::failed : Outcome::timed, solution.time_us, row.line);
  }

  /// From the `MT64x32x16` in one of Tensile's names.
  void add_tile(std::string_view name) {
    const std::size_t at = starts_with(name, "Cijk_") ? name.find("_MT") : name.npos;
    if (at == name.npos) return;
    const auto sizes = split(split(name.substr(at + 3), '_')[0], 'x');
    for (std::size_t i = 0; i < 3 && sizes.size() == 3; ++i) {
      cells_.column(fmt::format("tile_{}", "mnk"[i]), ColumnUse::knob).next = sizes[i];
    }
  }

  void add_columns() {
    cells_.time_note = "as printed";
    for (std::size_t i = 0; i < gemm_schema().fields.size(); ++i) {
      const Field& field = gemm_schema().fields[i];
      const bool is_wanted = field.role != Role::extra && !is_among(field.name, "alpha beta");
      if (!is_wanted && !cells_.stated_use(field.name)) continue;
      TimingColumn& column =
          cells_.column(field.name, field.role == Role::kind ? ColumnUse::kind : ColumnUse::size);
      column.labels = field.labels;
      fields_.push_back(&column);
      positions_.push_back(i);
    }
  }

  TimingCells& cells_;
  std::vector<TimingColumn*> fields_;
  std::vector<std::size_t> positions_;  ///< Of those fields in a GEMM.
};

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<TimingTable> read_timings(const std::vector<TextSource>& sources,
                                                       const TimingOptions& options,
                                                       const WorkloadOptions& gemms) {
  using detail::WorkloadReader;
  if (sources.empty()) return fail(ErrorCode::invalid_value, "there is no file of timings");
  detail::TimingCells cells(options);
  detail::GemmTimings timings(cells);
  WorkloadOptions reading = gemms;
  if (!reading.logger) reading.logger = options.logger;
  for (const TextSource& source : sources) {
    KERNSEL_ASSIGN(auto lines, detail::LineReader::open(source));
    std::string complaint;
    KERNSEL_ASSIGN(const bool is_read, detail::add_timings(lines, cells, complaint));
    if (is_read) continue;
    // The notes on a file that turns out to hold no timings would only confuse.
    std::vector<std::pair<Severity, std::string>> notes;
    WorkloadOptions quiet = reading;
    quiet.logger = [&](Severity severity, std::string_view text) {
      notes.emplace_back(severity, text);
    };
    const std::size_t rows_before = timings.rows;
    const auto add = [&](const detail::WorkloadRow& row) { timings.add(row); };
    const auto facts =
        WorkloadReader(std::move(lines), quiet, WorkloadReader::Rows::work, {add}).read();
    KERNSEL_TRY(timings.status);
    if (timings.unnamed > 0) {
      notes.emplace_back(
          Severity::warning,
          fmt::format("{}: {} runs name no solution; give hipblaslt-bench --print_kernel_info",
                      cells.files.back(), timings.unnamed));
    }
    if (timings.rows == rows_before) {
      if (timings.unnamed > 0) complaint = notes.back().second;
      if (complaint.empty())
        complaint =
            facts ? cells.files.back() + " holds no timings" : std::string(facts.error().message());
      return fail(Error(ErrorCode::bad_file, complaint));
    }
    KERNSEL_TRY(facts);
    timings.unnamed = 0;
    for (const auto& [severity, text] : notes) detail::log(reading.logger, severity, text);
  }
  timings.finish();
  return detail::timing_table_of(cells);
}

KERNSEL_DETAIL_END_NAMESPACE
