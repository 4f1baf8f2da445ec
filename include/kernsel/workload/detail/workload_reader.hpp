#pragma once

#include <functional>

#include <kernsel/workload/detail/gemm_table.hpp>
#include <kernsel/workload/detail/line_memo.hpp>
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

/// Streams the GEMMs of one file, whose format it tells from the content.
class WorkloadReader {
 public:
  using Visit = std::function<void(const WorkloadRow&)>;

  /// Queries are taken as hipBLASLt takes them: any sizes go, and a table's rows keep their
  /// places, so one that cannot be read is an error. Work that cannot be done is left out.
  enum class Rows : std::uint8_t { queries, work };

  WorkloadReader(const WorkloadOptions& options, Rows rows, Visit visit)
      : options_(options), rows_(rows), visit_(std::move(visit)) {}

  Result<WorkloadFacts> read(LineReader lines) {
    facts_.name = lines.name();
    KERNSEL_ASSIGN(const bool table, read_lines(lines));
    if (table) KERNSEL_TRY(read_table(std::move(lines)));
    if (left_out_ > max_notes) {
      log(options_.logger, Severity::warning,
          fmt::format("{}: {} rows in all were left out", facts_.name, left_out_));
    }
    if (taken_ == 0 && first_fault_) return fail(*first_fault_);
    if (taken_ > 0 || table || !facts_.validators.empty() || facts_.git_version) return facts_;
    if (facts_.other_functions > 0) {
      return fail(ErrorCode::bad_file, "{} logs no GEMM, only other functions", facts_.name);
    }
    if (closest_.missing.size() < gemm_sizes.size()) {
      return fail(ErrorCode::bad_file, "{}: {}", place(closest_line_), closest_.complaint());
    }
    return fail(ErrorCode::bad_file,
                "{} {}: expected a table with the columns m, n and k, a TunableOp file, or a log "
                "or profile of hipBLASLt or rocBLAS",
                facts_.name, filled_lines_ == 0 ? "is empty" : "holds no problems");
  }

 private:
  static constexpr std::uint64_t max_notes = 100;
  static constexpr std::uint64_t max_oddities = 10;

  /// True if it stopped at the header of a table.
  Result<bool> read_lines(LineReader& lines) {
    for (;;) {
      KERNSEL_ASSIGN(const bool more, lines.next());
      if (!more) return false;
      const std::string_view line = trimmed(lines.line());
      if (line.empty() || line[0] == '#') continue;
      ++filled_lines_;
      KERNSEL_ASSIGN(const bool logged, read_entry(lines, line));
      in_log_ |= logged;
      if (in_log_ || filled_lines_ > TableReader::max_title_lines) continue;
      if (const std::size_t colon = line.find(':');
          lowercase(line.substr(0, colon)) == "git version") {
        const std::string_view rest = line.substr(colon + 1);
        facts_.git_version = trimmed(rest.substr(0, rest.find_first_of(",;")));
      }
      Header header = Header::of(line, gemm_sizes);
      if (header.missing.empty()) {
        lines.hold();
        return true;
      }
      if (header.better_than(closest_)) {
        closest_ = std::move(header);
        closest_line_ = lines.number();
      }
    }
  }

  /// False for a line of other output.
  Result<bool> read_entry(LineReader& lines, std::string_view line) {
    const std::size_t number = lines.number();
    if (const std::string_view command = bench_command(line); !command.empty()) {
      take(memo_.rows_of(command, [&] { return bench_.read(command); }), number);
      return true;
    }
    const std::size_t flow = line.find("- {");
    if (flow != std::string_view::npos || starts_with(line, "- ") || line == "-") {
      const bool whole = flow != std::string_view::npos && line.find('}', flow) != line.npos;
      KERNSEL_ASSIGN(const std::string item,
                     whole ? Result<std::string>(line.substr(flow)) : gather_item(lines));
      const auto names_function = [](const std::string& text) {
        return text.find("function") != text.npos;
      };
      if (!names_function(item) && !names_function(lowercase(item))) return false;
      take(memo_.rows_of(item, [&] { return read_profile_item(item); }), number);
      return true;
    }
    if (LoggedRows* rows = memo_.find(line)) {
      take(*rows, number);
      return true;
    }
    std::vector<std::string> cells = tunableop_cells(line);
    if (cells.empty()) return false;
    if (lowercase(cells[0]) == "validator") {
      cells.resize(3);
      note_validator(cells[1], cells[2]);
    } else if (lowercase(cells[0]).find(tunableop_mark) != std::string::npos) {
      take(memo_.rows_of(line, [&] { return read_tunableop_row(std::move(cells)); }), number);
    } else {
      return false;
    }
    return true;
  }

  /// A YAML item that goes on over the lines that are indented further.
  static Result<std::string> gather_item(LineReader& lines) {
    const std::size_t indent = lines.line().find_first_not_of(" \t");
    std::string item(lines.line());
    while (item.size() <= LineReader::max_line_bytes) {
      KERNSEL_ASSIGN(const bool more, lines.next());
      if (!more) break;
      if (lines.line().find_first_not_of(" \t") <= indent || !bench_command(lines.line()).empty()) {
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

  Status read_table(LineReader lines) {
    KERNSEL_ASSIGN(auto table, TableReader::open(std::move(lines), gemm_sizes));
    KERNSEL_ASSIGN(auto columns, GemmTable::of(table, options_, facts_));
    for (;;) {
      KERNSEL_ASSIGN(const bool more, table.next());
      if (!more) return {};
      const auto row = columns.row(table);
      if (row) {
        take(*row);
        continue;
      }
      // Override files have a header for each row, and its columns change between releases.
      KERNSEL_ASSIGN(const bool header, table.adopt_header(gemm_sizes));
      if (header) {
        KERNSEL_ASSIGN(columns, GemmTable::of(table, options_, facts_));
      } else if (!starts_with(lowercase(table.text(0)), "git version")) {
        if (rows_ == Rows::queries) return fail(row.error());
        leave_out(row.error());
      }
    }
  }

  void take(LoggedRows& rows, std::size_t line) {
    if (!rows) return leave_out(rows.error().at(place(line)));
    if (rows->empty()) ++facts_.other_functions;
    for (WorkloadRow& row : *rows) {
      row.line = line;
      if (!row.tunableop_cells.empty()) row.winner.architecture = architecture_;
      take(row);
    }
  }

  void take(const WorkloadRow& row) {
    if (rows_ == Rows::work) {
      if (const auto oddity = impossibility(row.request.problem, true)) {
        if (const auto cause = impossibility(row.request.problem, false)) {
          return leave_out(Error(ErrorCode::bad_file, *cause).at(place(row.line)));
        }
        if (++oddities_ <= max_oddities) {
          log(options_.logger, Severity::warning,
              fmt::format("{}: {}, which BLAS forbids; kept, as the matrix has only one column",
                          place(row.line), *oddity));
        }
      }
    }
    ++taken_;
    visit_(row);
  }

  void leave_out(const Error& fault) {
    if (!first_fault_) {
      first_fault_ = Error(fault.code(), fmt::format("{}; no row is usable", fault.message()));
    }
    if (++left_out_ > max_notes) return;
    log(options_.logger, Severity::warning, fmt::format("{}; left out", fault.message()));
  }

  [[nodiscard]] std::string place(std::size_t line) const {
    return fmt::format("{}, line {}", facts_.name, line);
  }

  const WorkloadOptions& options_;
  Rows rows_;
  Visit visit_;
  WorkloadFacts facts_;
  LineMemo memo_;
  BenchReader bench_;
  std::string architecture_;  ///< Of the TunableOp rows that follow.
  Header closest_{',', {}, gemm_sizes};
  std::size_t closest_line_ = 0;
  std::size_t filled_lines_ = 0;
  bool in_log_ = false;
  std::uint64_t taken_ = 0;
  std::uint64_t left_out_ = 0;
  std::uint64_t oddities_ = 0;
  std::optional<Error> first_fault_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
