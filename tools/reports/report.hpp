#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/formats/detail/table_writer.hpp>
#include <kernsel/workload/workload_row.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct ReportCell {
  ReportCell(std::string words) : text(std::move(words)) {}
  ReportCell(std::string_view words) : text(words) {}
  ReportCell(const char* words) : text(words) {}
  ReportCell(std::string shown, double value) : text(std::move(shown)), number(value) {}

  std::string text;
  std::optional<double> number;  ///< What sorting, CSV and JSON use in place of the text.
};

struct ReportTable {
  std::string key;  ///< Its name in JSON.
  std::string title;
  std::string note;
  std::vector<std::string> columns;
  std::size_t summary_rows = 0;  ///< How many the terminal shows.
  std::vector<std::vector<ReportCell>> rows = {};
  bool leads = false;  ///< It goes above the plots.

  /// Those with anything in them, which are the ones that people are shown.
  [[nodiscard]] std::vector<std::size_t> filled_columns() const {
    std::vector<std::size_t> filled;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const auto has_text = [&](const auto& row) { return !row[column].text.empty(); };
      if (std::any_of(rows.begin(), rows.end(), has_text)) filled.push_back(column);
    }
    return filled;
  }
};

struct ReportPlot {
  std::string title;
  std::string note;
  std::string html;  ///< Made by kernsel, with users' text escaped.
};

/// What a report says, apart from how it is shown. Its last table has a row for each problem.
struct Report {
  std::string title;
  std::vector<std::string> findings = {};
  std::vector<ReportPlot> plots = {};
  std::vector<ReportTable> tables = {};
  std::optional<Workload<AnyProblem>> to_tune = {};  ///< Empty where tuning cannot help.
};

template <class Integer>
ReportCell count_cell(Integer count) {
  return {std::to_string(count), static_cast<double>(count)};
}

/// A part that is not nothing never shows as 0.0%, nor one that is not all as 100.0%.
inline std::string percent(double share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share < 1 - 1e-9 && share >= 0.9995) return ">99.9%";
  return fmt::format("{:.1f}%", 100 * share);
}

inline ReportCell share_cell(double share) { return {percent(share), share}; }

inline ReportCell real_cell(double value) {
  return {value >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value), value};
}

inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

inline bool holds_numbers(const ReportTable& table, std::size_t column) {
  return std::any_of(table.rows.begin(), table.rows.end(),
                     [&](const auto& row) { return row[column].number.has_value(); });
}

inline std::string table_summary(const ReportTable& table) {
  constexpr std::size_t widest = 80;
  const std::size_t count = std::min(table.summary_rows, table.rows.size());
  std::vector<std::string> lines(count + 1);
  const std::vector<std::size_t> columns = table.filled_columns();
  for (const std::size_t column : columns) {
    const bool last = column == columns.back();
    std::vector<std::string> cells{table.columns[column]};
    for (std::size_t row = 0; row < count; ++row) {
      cells.push_back(printable(table.rows[row][column].text, last ? 3 * widest : widest));
    }
    std::size_t width = 0;
    for (const std::string& cell : cells) width = std::max(width, cell.size());
    const bool numbers = holds_numbers(table, column);
    for (std::size_t row = 0; row <= count; ++row) {
      lines[row] += numbers ? fmt::format("  {:>{}}", cells[row], width)
                            : fmt::format("  {:<{}}", cells[row], last ? 1 : width);
    }
  }
  if (count < table.rows.size()) {
    lines.push_back(fmt::format("  and {} more", table.rows.size() - count));
  }
  return fmt::format("\n{}\n{}\n", table.title, join(lines, "\n"));
}

/// A short summary for a terminal.
inline std::string report_text(const Report& report) {
  std::string text = printable(report.title) + "\n";
  for (const std::string& finding : report.findings) text += printable(finding) + "\n";
  for (const ReportTable& table : report.tables) {
    if (table.summary_rows > 0 && !table.rows.empty()) text += table_summary(table);
  }
  return text;
}

/// The table with a row for each problem, safe to open in a spreadsheet.
inline std::string report_csv(const Report& report) {
  TableWriter writer;
  if (report.tables.empty()) return {};
  for (const std::string& column : report.tables.back().columns) {
    writer.cell(column_key(column));
  }
  writer.end_row();
  for (const auto& row : report.tables.back().rows) {
    for (const ReportCell& cell : row)
      cell.number ? writer.cell(*cell.number) : writer.cell(cell.text);
    writer.end_row();
  }
  return writer.take();
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
