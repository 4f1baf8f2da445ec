#pragma once

#include <kernsel/workload/detail/gemm_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Gathers what hipblaslt-bench and rocblas-bench print into one row for each problem. They print a
/// header and values for each solution that they time, and then those of the winner again.
class BenchOutput {
 public:
  /// Hears of each finished row, of each fault, and of each function that is no GEMM.
  using Visit = std::function<void(Result<std::optional<WorkloadRow>>)>;

  BenchOutput(const WorkloadOptions& options, WorkloadFacts& facts, FileNotes& notes, Visit visit)
      : options_(options), facts_(facts), notes_(notes), visit_(std::move(visit)) {}

  /// False for a line of other output.
  bool read(std::string_view line) {
    if (read_header(line)) return true;
    if (!table_) return false;
    if (const std::size_t colon = line.find(':'); colon < longest_label) {
      const std::string label = lowercase(line.substr(0, colon));
      if (read_labelled(label, trimmed(line.substr(colon + 1)))) return true;
    }
    if (starts_with(line, prefix_)) line.remove_prefix(prefix_.size());
    const bool follows_header = std::exchange(awaits_values_, false);
    if (!cells_.split(line) || cells_.size() < table_->width() ||
        !cells_[table_->width()].empty()) {
      if (follows_header) visit_(notes_.failure("the line does not fit the header above it"));
      return follows_header;
    }
    auto row = table_->row(cells_);
    last_is_read_ = row && *row;
    last_is_read_ ? add(std::move(**row)) : visit_(std::move(row));
    return true;
  }

  void finish() {
    if (!row_) return;
    WorkloadRow row = *std::exchange(row_, std::nullopt);
    if (!has_winner_) {
      const auto time = [](const RecordedSolution& one) {
        return one.time_us > 0 ? one.time_us : HUGE_VAL;
      };
      row.winner =
          *std::min_element(row.timed.begin(), row.timed.end(),
                            [&](const auto& a, const auto& b) { return time(a) < time(b); });
    }
    // One run with no index is whatever the library picked.
    if (row.timed.size() > 1 && row.winner.backend.empty()) row.winner.backend = "hipblaslt";
    has_winner_ = false;
    visit_(std::move(row));
  }

 private:
  static constexpr std::size_t longest_label = 256;

  bool read_header(std::string_view line) {
    const std::size_t flops =
        std::min({line.find("-Gflops"), line.find("-gflops"), line.find("-GFLOPS")});
    if (flops == line.npos) return false;
    // `[3]:` numbers a header, and a launcher may put more in front of every line.
    const std::size_t first = line.substr(0, line.find_first_of(",;\t")).find_last_of(": ") + 1;
    const std::string_view before = line.substr(0, first);
    const std::size_t bracket = before.rfind('[');
    const bool is_numbered =
        ends_with(before, "]:") && bracket != line.npos && is_digit(before[bracket + 1]);
    prefix_ = before.substr(0, is_numbered ? bracket : first);
    line.remove_prefix(first);
    if (line != header_) {
      Header header = Header::of(line, gemm_sizes);
      // An override file has these columns too, and is a table.
      if (find_column(header.columns, "gcnArchName") ||
          find_column(header.columns, "solution_index") ||
          find_column(header.columns, "soulution_index")) {
        if (!is_numbered && !find_column(header.columns, "rocblas-Gflops")) return false;
      }
      header_ = line;
      table_.reset();
      if (!header.missing.empty()) {
        visit_(std::nullopt);
        return true;
      }
      cells_ = CellSplitter(header.separator);
      auto table = GemmTable::of(std::move(header.columns), options_, facts_, notes_);
      table ? void(table_ = std::move(*table)) : visit_(fail(table.error()));
    }
    awaits_values_ = true;
    return true;
  }

  bool read_labelled(std::string_view label, std::string_view value) {
    if (ends_with(label, "winner")) {
      awaits_winner_ = true;
      return true;
    }
    if (!contains(label, "--solution") && !contains(label, "--kernel")) return false;
    if (!row_ || !last_is_read_) return true;
    RecordedSolution& last = has_winner_ ? row_->winner : row_->timed.back();
    value = value.substr(0, value.find_first_of(",;\t"));
    if (ends_with(label, "solution name")) last.name = value;
    if (ends_with(label, "solution index")) {
      last.index = parse_integer(value);
      last.backend = last.index ? "hipblaslt" : "";
    }
    return true;
  }

  void add(WorkloadRow next) {
    const bool is_winner = std::exchange(awaits_winner_, false);
    const bool goes_on =
        row_ && !has_winner_ && to_any(row_->request.problem) == to_any(next.request.problem);
    if (!goes_on) {
      finish();
      row_ = next;
    }
    if (!is_winner || !goes_on) row_->timed.push_back(next.winner);
    has_winner_ = is_winner && goes_on;
    if (has_winner_) row_->winner = std::move(next.winner);
  }

  const WorkloadOptions& options_;
  WorkloadFacts& facts_;
  FileNotes& notes_;
  Visit visit_;
  std::string header_;
  std::string prefix_;
  std::optional<GemmTable> table_;
  CellSplitter cells_;
  std::optional<WorkloadRow> row_;
  bool awaits_values_ = false;
  bool awaits_winner_ = false;
  bool has_winner_ = false;
  bool last_is_read_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
