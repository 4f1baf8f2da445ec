#pragma once

#include <functional>

#include <kernsel/workload/detail/inductor_log.hpp>
#include <kernsel/workload/detail/line_memo.hpp>
#include <kernsel/workload/detail/miopen_log.hpp>
#include <kernsel/workload/detail/profile_yaml.hpp>
#include <kernsel/workload/detail/tunableop.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Why no GEMM can have these sizes, or nothing. A leading dimension is the step from one column
/// to the next, so a matrix of one column may have any: PyTorch makes such calls.
inline std::optional<std::string> impossibility(const GemmProblem& gemm, bool single_columns) {
  if (gemm.m == 0 || gemm.n == 0 || gemm.batch == 0) {
    return fmt::format("{} is 0, so there is nothing to compute", gemm.m == 0   ? "m"
                                                                  : gemm.n == 0 ? "n"
                                                                                : "batch");
  }
  struct Matrix {
    const char* name;
    std::int64_t leading, rows, columns;
  };
  const auto operand = [](const char* name, std::int64_t leading, bool transposed,
                          std::int64_t rows, std::int64_t columns) {
    return transposed ? Matrix{name, leading, columns, rows} : Matrix{name, leading, rows, columns};
  };
  for (const Matrix& matrix : {operand("lda", gemm.lda, gemm.trans_a, gemm.m, gemm.k),
                               operand("ldb", gemm.ldb, gemm.trans_b, gemm.k, gemm.n),
                               operand("ldc", gemm.ldc, false, gemm.m, gemm.n),
                               operand("ldd", gemm.ldd, false, gemm.m, gemm.n)}) {
    if (matrix.leading >= matrix.rows || (matrix.columns <= 1 && !single_columns)) continue;
    return fmt::format("{} is {}, below the matrix's {} rows", matrix.name, matrix.leading,
                       matrix.rows);
  }
  return std::nullopt;
}

/// Streams the problems of one file, whose format it tells from the content.
class WorkloadReader {
 public:
  /// Queries are taken as hipBLASLt takes them: any sizes go, and a table's rows keep their
  /// places, so one that cannot be read is an error. Work that cannot be done is left out.
  enum class Rows : std::uint8_t { queries, work };

  /// Problems of a type that has no visitor count as other functions.
  WorkloadReader(LineReader lines, const WorkloadOptions& options, Rows rows, RowVisitors visit)
      : lines_(std::move(lines)),
        options_(options),
        rows_(rows),
        visit_(std::move(visit)),
        notes_(lines_.name(), options.logger),
        bench_output_(options, facts_, notes_, [this](auto row) { take(std::move(row)); }),
        inductor_(options, notes_, [this](auto row) { take(std::move(row)); }) {
    facts_.name = lines_.name();
  }
  WorkloadReader(const WorkloadReader&) = delete;
  WorkloadReader& operator=(const WorkloadReader&) = delete;

  Result<WorkloadFacts> read() {
    KERNSEL_ASSIGN(const bool table, read_lines());
    finish_command();
    bench_output_.finish();
    inductor_.finish();
    if (table) KERNSEL_TRY(read_table());
    if (left_out_ > max_notes)
      warn(fmt::format("{}: {} rows in all were left out", facts_.name, left_out_));
    if (taken_ > 0) {
      if (!hint_.empty() && programs_.count(traced_) == 0)
        warn(fmt::format("{}: {}", facts_.name, hint_));
      return facts_;
    }
    if (first_fault_) return fail(*first_fault_);
    if (!facts_.validators.empty() || facts_.git_version || (table && rows_ == Rows::queries))
      return facts_;
    return fail(Error(ErrorCode::bad_file, why_nothing_was_read(table)));
  }

 private:
  static constexpr std::uint64_t max_notes = 100;
  static constexpr std::uint64_t max_short_columns = 10;

  [[nodiscard]] std::string why_nothing_was_read(bool table) const {
    const std::string& name = facts_.name;
    if (!hint_.empty()) return fmt::format("{}: {}", name, hint_);
    if (!visit_.gemm) return name + " holds no MIOpenDriver command for a convolution";
    if (facts_.convolutions > 0)
      return name + " logs no GEMM, only convolutions and other functions";
    if (facts_.other_functions > 0) return name + " logs no GEMM, only other functions";
    if (table) return name + " has a header but no rows";
    if (closest_.missing.size() < gemm_sizes.size())
      return fmt::format("{}: {}", place(closest_line_), closest_.complaint());
    return fmt::format(
        "{} {}: expected a table with the columns m, n and k, a TunableOp file, or a log of "
        "hipBLASLt, rocBLAS, MIOpen, aiter or Inductor",
        name, filled_lines_ == 0 ? "is empty" : "holds no problems");
  }

  /// True if it stopped at the header of a table.
  Result<bool> read_lines() {
    for (std::string buffer;;) {
      KERNSEL_ASSIGN(const bool more, lines_.next());
      if (!more) return false;
      const std::string_view line = trimmed(lines_.line());
      if (line.empty()) continue;
      notes_.line = lines_.number();
      if (line[0] == '#') {
        finish_command();
        continue;
      }
      ++filled_lines_;
      KERNSEL_ASSIGN(const bool logged, read_entry(LogLine::of(lines_.line(), buffer)));
      in_log_ |= logged;
      if (logged) continue;
      KERNSEL_TRY(read_other_output(line));
      if (in_log_ || filled_lines_ > TableReader::max_title_lines) continue;
      Header header = Header::of(line, gemm_sizes);
      if (header.missing.empty()) {
        lines_.hold();
        return true;
      }
      if (header.better_than(closest_)) {
        closest_ = std::move(header);
        closest_line_ = lines_.number();
      }
    }
  }

  /// False for a line of other output.
  Result<bool> read_entry(const LogLine& logged) {
    if (const auto command = find_command(logged.text)) {
      finish_command();
      const bool is_miopen = command->program == Program::miopen_driver;
      command_.start(logged, *command, notes_.line, is_miopen ? miopen_flag_form : bench_flag_form);
      return command_.has_flags();
    }
    const std::string_view line = trimmed(logged.text);
    if (line.empty()) return false;
    if (!command_.empty() && command_.extend(logged.whole, notes_)) return true;
    finish_command();
    const std::size_t flow = line.find("- {");
    if (flow != std::string_view::npos || starts_with(line, "- ") || line == "-") {
      const bool whole = flow != std::string_view::npos && line.find('}', flow) != line.npos;
      KERNSEL_ASSIGN(const std::string item,
                     whole ? Result<std::string>(line.substr(flow)) : gather_item(lines_));
      if (!contains(item, "function") && !contains(lowercase(item), "function")) return false;
      take(memo_.rows_of(item, [&] { return read_profile_item(item, notes_); }), logged);
      return true;
    }
    if (const std::string_view miss = aiter_miss(line); !miss.empty()) {
      take(memo_.rows_of(miss, [&] { return read_aiter_miss(miss, options_, notes_); }), logged);
      return true;
    }
    return read_tunableop(line, logged) || inductor_.read(line) || bench_output_.read(line);
  }

  bool read_tunableop(std::string_view line, const LogLine& logged) {
    if (LoggedRows* rows = memo_.find(line)) {
      take(*rows, logged);
      return true;
    }
    std::vector<std::string> cells = tunableop_cells(line);
    if (cells.empty()) return false;
    if (lowercase(cells[0]) == "validator") {
      cells.resize(3);
      note_validator(cells[1], cells[2]);
    } else if (contains(lowercase(cells[0]), tunableop_mark)) {
      take(memo_.rows_of(line, [&] { return read_tunableop_row(std::move(cells)); }), logged);
    } else {
      return false;
    }
    return true;
  }

  /// Versions, and the marks of formats that are not read.
  Status read_other_output(std::string_view line) {
    constexpr std::size_t longest_label = 64;
    const std::size_t colon = line.substr(0, longest_label).find(':');
    if (colon != line.npos) {
      const std::string label = lowercase(line.substr(0, colon));
      const std::string_view rest = line.substr(colon + 1);
      if (label == "git version" || ends_with(label, "hipblaslt git version")) {
        note_git_version(trimmed(rest.substr(0, rest.find_first_of(",;"))));
      }
      if (!in_log_ && rest.empty() && is_among(line, "Tests: Definitions: Defaults:"))
        return notes_.failure(test_suite_hint);
    }
    if (contains(line, "[rocblaslt_matmul]")) {
      hint_ =
          "hipBLASLt's trace log is not read; set HIPBLASLT_LOG_MASK=32, with no "
          "HIPBLASLT_LOG_LEVEL";
      traced_ = Program::hipblaslt_bench;
    } else if (starts_with(line, "rocblas_") && contains(line.substr(0, line.find(',')), "gemm")) {
      hint_ = "rocBLAS's trace log is not read; set ROCBLAS_LAYER=2 or 4";
      traced_ = Program::rocblas_bench;
    }
    return {};
  }

  void note_git_version(std::string_view version) {
    facts_.has_several_builds |= facts_.git_version && facts_.git_version != version;
    facts_.git_version = version;
  }

  void finish_command() {
    if (!command_.has_flags()) return command_.clear();
    const std::size_t line = std::exchange(notes_.line, command_.line);
    const LogLine& logged = command_.first;
    if (command_.program == Program::miopen_driver) {
      take_convolutions(logged);
    } else {
      programs_.insert(command_.program);
      take(memo_.rows_of(logged.text,
                         [&] {
                           return bench_.read({command_.program, logged.text}, notes_);
                         }),
           logged);
    }
    command_.clear();
    notes_.line = line;
  }

  /// A YAML item that goes on over the lines that are indented further.
  static Result<std::string> gather_item(LineReader& lines) {
    const std::size_t indent = lines.line().find_first_not_of(" \t");
    std::string item(lines.line());
    while (item.size() <= LineReader::max_line_bytes) {
      KERNSEL_ASSIGN(const bool more, lines.next());
      if (!more) break;
      if (lines.line().find_first_not_of(" \t") <= indent || find_command(lines.line())) {
        lines.hold();
        break;
      }
      item.append("\n").append(lines.line());
    }
    return item;
  }

  void note_validator(const std::string& name, const std::string& value) {
    constexpr std::size_t most = 64;
    if (column_key(name) == "gcn_arch_name") architecture_ = value;
    const std::pair validator(name, value);
    auto& known = facts_.validators;
    if (known.size() < most && std::find(known.begin(), known.end(), validator) == known.end()) {
      known.push_back(validator);
    }
  }

  Status read_table() {
    KERNSEL_ASSIGN(auto table, TableReader::open(std::move(lines_), gemm_sizes));
    KERNSEL_ASSIGN(auto columns, GemmTable::of(table.columns(), options_, facts_, notes_));
    for (;;) {
      KERNSEL_ASSIGN(const bool more, table.next());
      if (!more) return {};
      notes_.line = table.line();
      const Status fits = table.check_row();
      auto row = fits ? columns.row(table.cells()) : fail(fits.error());
      if (row) {
        take(std::move(row));
        continue;
      }
      // Override files have a header for each row, and its columns change between releases.
      KERNSEL_ASSIGN(const bool header, table.adopt_header(gemm_sizes));
      if (header) {
        KERNSEL_ASSIGN(columns, GemmTable::of(table.columns(), options_, facts_, notes_));
      } else if (starts_with(lowercase(table.text(0)), "git version")) {
        KERNSEL_TRY(read_other_output(table.text(0)));
      } else {
        if (rows_ == Rows::queries) return fail(row.error());
        leave_out(row.error());
      }
    }
  }

  void take_convolutions(const LogLine& logged) {
    const auto& problems = convolution_memo_.rows_of(
        logged.text, [&] { return read_miopen_command(logged.text, notes_); });
    if (!problems && visit_.convolution) return leave_out(problems.error().at(notes_.place()));
    ++facts_.other_functions;
    if (!problems || problems->empty()) return;
    ++facts_.convolutions;
    if (!visit_.convolution) return;
    logged.explain_count(notes_);
    ++taken_;
    for (const AnyProblem& problem : *problems)
      visit_.convolution({{problem}, notes_.line, logged.calls});
  }

  void take(Result<std::optional<WorkloadRow>>&& row) {
    if (!row) return leave_out(row.error());
    *row ? take(**row) : void(++facts_.other_functions);
  }

  void take(LoggedRows& rows, const LogLine& logged) {
    if (!rows) return leave_out(rows.error().at(notes_.place()));
    if (rows->empty()) ++facts_.other_functions;
    for (WorkloadRow& row : *rows) {
      logged.explain_count(notes_);
      row.line = notes_.line;
      if (!row.tunableop_cells.empty()) row.winner.architecture = architecture_;
      const std::uint64_t own_calls = row.calls;
      if (__builtin_mul_overflow(own_calls, logged.calls, &row.calls) || row.calls > max_calls)
        row.calls = max_calls;
      take(row);
      row.calls = own_calls;
    }
  }

  void take(const WorkloadRow& row) {
    if (!visit_.gemm) return;
    if (rows_ == Rows::work) {
      if (const auto short_column = impossibility(row.request.problem, true)) {
        if (const auto cause = impossibility(row.request.problem, false)) {
          return leave_out(Error(ErrorCode::bad_file, *cause).at(place(row.line)));
        }
        if (++short_columns_ <= max_short_columns) {
          warn(fmt::format("{}: {}, which BLAS forbids; kept, as the matrix has only one column",
                           place(row.line), *short_column));
        }
      }
    }
    note_other_vendor(row.logged_by);
    ++taken_;
    visit_.gemm(row);
  }

  void note_other_vendor(GemmVendor logger) {
    const GemmVendor asked = options_.vendor;
    if (logger == asked || logger == GemmVendor::none || asked == GemmVendor::none) return;
    notes_.once(Severity::warning,
                logger == GemmVendor::rocblas
                    ? "rocBLAS logged this call, but the library is hipBLASLt's; for what rocBLAS "
                      "runs, name rocblas/library"
                    : "hipBLASLt logged this call, but the library is rocBLAS's; for what "
                      "hipBLASLt runs, name hipblaslt/library");
  }

  void leave_out(const Error& fault) {
    if (!first_fault_) {
      first_fault_ = Error(fault.code(), fmt::format("{}; no row is usable", fault.message()));
    }
    if (++left_out_ > max_notes) return;
    warn(fmt::format("{}; left out", fault.message()));
  }

  void warn(std::string_view text) const { log(options_.logger, Severity::warning, text); }

  [[nodiscard]] std::string place(std::size_t line) const {
    return fmt::format("{}, line {}", facts_.name, line);
  }

  LineReader lines_;
  const WorkloadOptions& options_;
  Rows rows_;
  RowVisitors visit_;
  WorkloadFacts facts_;
  FileNotes notes_;
  LineMemo<LoggedRows> memo_;
  LineMemo<Result<std::vector<AnyProblem>>> convolution_memo_;
  PendingCommand command_;
  BenchReader bench_;
  BenchOutput bench_output_;
  InductorLog inductor_;
  std::string_view hint_;  ///< How to get a log that is read, in place of one that is not.
  Program traced_ = Program::hipblaslt_bench;  ///< Whose commands would make up for that log.
  std::set<Program> programs_;
  std::string architecture_;  ///< Of the TunableOp rows that follow.
  Header closest_{',', {}, gemm_sizes};
  std::size_t closest_line_ = 0;
  std::size_t filled_lines_ = 0;
  bool in_log_ = false;
  std::uint64_t taken_ = 0;
  std::uint64_t left_out_ = 0;
  std::uint64_t short_columns_ = 0;
  std::optional<Error> first_fault_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
