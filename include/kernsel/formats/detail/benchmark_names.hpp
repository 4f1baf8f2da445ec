#pragma once

#include <kernsel/formats/detail/timing_cells.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Sets the cells that one of Google Benchmark's names holds, as in `BM_copy<float>/64/rows:8`.
/// False for a row of statistics. A median is taken, in case the runs themselves were not printed.
inline bool set_google_benchmark_name(std::string_view name, TimingCells& cells) {
  for (const std::string_view statistic : {"_mean", "_stddev", "_cv", "_BigO", "_RMS"}) {
    if (ends_with(name, statistic)) return false;
  }
  if (ends_with(name, "_median")) name.remove_suffix(7);
  std::vector<std::string_view> solution;
  std::size_t position = 0;
  for (const std::string_view piece : words_in(name, "/")) {
    const std::size_t colon = piece.rfind(':');
    const bool is_named =
        colon != piece.npos && colon > 0 && piece[colon - 1] != ':' && !solution.empty();
    const std::string_view key = is_named ? piece.substr(0, colon) : "";
    if (is_among(is_named ? key : piece,
                 "real_time manual_time process_time iterations repeats min_time min_warmup_time"))
      continue;
    if (is_named) {
      cells.set(key, is_knob_name(key) ? ColumnUse::knob : ColumnUse::problem,
                piece.substr(colon + 1));
    } else if (!solution.empty() && parse_integer(piece)) {
      cells.set(fmt::format("arg{}", position++), ColumnUse::problem, piece);
    } else {
      solution.push_back(piece);
    }
  }
  cells.set("name", ColumnUse::solution, join(solution, "/"));
  return true;
}

/// The rows that Google Benchmark prints to a terminal: `BM_copy/64  192 ns  190 ns  100`.
inline Status add_google_benchmark_lines(LineReader& lines, TimingCells& cells) {
  cells.time_note = "Time";
  for (;;) {
    KERNSEL_ASSIGN(const bool more, lines.next());
    if (!more) return {};
    const std::vector<std::string_view> words = words_in(lines.line());
    for (std::size_t i = 1; i + 2 < words.size(); ++i) {
      const auto unit = time_unit_of(words[i + 1]);
      const double time = unit ? parse_real(words[i]).value_or(0) : 0;
      const bool has_failed = words[i] == "ERROR" && starts_with(words[i + 1], "OCCURRED");
      if (!has_failed && !(std::isfinite(time) && time > 0)) continue;
      const auto length = static_cast<std::size_t>(words[i].data() - lines.line().data());
      if (set_google_benchmark_name(trimmed(lines.line().substr(0, length)), cells)) {
        KERNSEL_TRY(cells.end_row(has_failed ? Outcome::failed : Outcome::timed,
                                  has_failed ? 0 : microseconds(time, *unit), lines.number()));
      }
      break;
    }
  }
}

/// nvbench does not tell the axes of a problem from those of a kernel.
inline ColumnUse use_of_axis(std::string_view name) {
  return is_knob_name(name) || is_among(column_key(name), solution_names) ? ColumnUse::knob
                                                                          : ColumnUse::problem;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
