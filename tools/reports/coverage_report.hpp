#pragma once

#include <map>

#include "reports/coverage.hpp"
#include "reports/report_plots.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::array<std::string_view, 5> standing_colours{"#44aa99", "#228833", "#b8a020",
                                                                  "#4477aa", "#cc3311"};

/// The cause of a hole without the problem's own sizes, so that holes with one condition are one.
inline std::string condition_of(const Schema& schema, const Covered& row) {
  if (row.refusal == Refusal::workspace) return "the nearest solution needs more workspace";
  if (row.refusal == Refusal::launch_limits) return "the nearest solution passes the launch limits";
  std::string text = row.cause;
  for (const Field& field : schema.fields) {
    if (field.role == Role::kind) continue;
    for (std::size_t at = 0; (at = text.find(" (" + field.name + " is ")) != std::string::npos;) {
      text.erase(at, std::min(text.find(')', at), text.size()) - at + 1);
    }
  }
  return text;
}

class CoverageReporter {
 public:
  CoverageReporter(const Schema& schema, const ReportWorkload& workload, const DeviceTables& tables,
                   const std::vector<Covered>& rows)
      : schema_(schema), workload_(workload), tables_(tables), rows_(rows) {
    for (const Covered& row : rows_) {
      all_.add(row);
      totals_[static_cast<std::size_t>(row.standing())].add(row);
      if (row.is_tuned()) tuned_.add(row);
    }
  }

  Result<Report> report(std::string title, const std::vector<std::string>& named_axes) const {
    std::vector<AnyProblem> problems;
    for (const Covered& row : rows_) problems.push_back(row.request.problem);
    KERNSEL_ASSIGN(const auto axes, plot_axes(schema_, problems, named_axes));
    Report report{std::move(title)};
    const std::string census =
        fmt::format("{} in {:.0f} call{}. {}", counted(all_.problems, "distinct problem"),
                    all_.calls, all_.calls == 1 ? "" : "s", workload_.basis);
    if (!tables_.is_served) {
      report.findings = {tables_.finding, census};
      report.tables = {summary(), problems_table()};
      return report;
    }
    report.tables = {tune_first(report), summary(), holes()};
    add_own_findings(report.findings);
    if (!tables_.finding.empty()) report.findings.push_back(tables_.finding);
    const Total fallbacks = total_of([](const Covered& row) {
      return !row.own && row.pick && row.pick->origin == Origin::fallback;
    });
    if (fallbacks.problems > 0)
      report.findings.push_back(part_text(fallbacks) +
                                ", gets only a fallback, which no table or model ranked.");
    const Total estimates =
        total_of([](const Covered& row) { return !row.own && row.is_estimated(); });
    if (estimates.problems > 0) {
      report.findings.push_back(
          part_text(estimates) +
          ", has kernsel's estimate, which may not be the library's own pick.");
    }
    add_logged(report);
    report.findings.push_back(census);
    report.tables.push_back(problems_table());
    report.plots = {bars(), gain_plot()};
    if (!axes.empty()) report.plots.push_back(map(axes));
    return report;
  }

 private:
  [[nodiscard]] std::string measure() const { return workload_.has_times ? "time" : "work"; }
  [[nodiscard]] double share(double weight) const { return share_of(weight, all_.weight); }
  [[nodiscard]] std::string text(const Covered& row) const {
    return problem_text(schema_, row.request.problem);
  }

  template <class Test>
  [[nodiscard]] Total total_of(Test test) const {
    Total total;
    for (const Covered& row : rows_) {
      if (test(row)) total.add(row);
    }
    return total;
  }

  [[nodiscard]] std::string part_text(const Total& part) const {
    return fmt::format("{} of the {}, in {}", percent(share(part.weight)), measure(),
                       counted(part.problems, "problem"));
  }

  [[nodiscard]] ReportCell time_cell(double weight) const {
    return workload_.has_times ? share_cell(share(weight)) : "";
  }
  [[nodiscard]] ReportCell work_cell(double work) const {
    return share_cell(share_of(work, all_.work));
  }

  static ReportCell distance_cell(const Covered& row) {
    return row.nearest
               ? ReportCell(fmt::format("{:.2f}x", row.nearest->factor), row.nearest->factor)
               : "";
  }

  [[nodiscard]] std::size_t first_standing() const { return workload_.has_tuning_files ? 0 : 1; }

  [[nodiscard]] ReportTable summary() const {
    constexpr std::array<std::string_view, 5> meanings{
        "your tuning file has this problem", "this very problem is in a table",
        "from a range, a nearby size, a model or a fallback", "from the table of another device",
        "no solution is admitted"};
    ReportTable table{"coverage",
                      "Coverage",
                      "",
                      {"Standing", "Time", "Work", "Calls", "Problems", "Meaning"},
                      5};
    for (std::size_t i = first_standing(); i < totals_.size(); ++i) {
      const Total& total = totals_[i];
      table.rows.push_back({standing_names[i], time_cell(total.weight), work_cell(total.work),
                            share_cell(share_of(total.calls, all_.calls)),
                            count_cell(total.problems), meanings[i]});
    }
    return table;
  }

  [[nodiscard]] ReportTable holes() const {
    std::map<std::string, Total> by_condition;
    for (const Covered& row : rows_) {
      if (row.standing() == Standing::unserved) by_condition[condition_of(schema_, row)].add(row);
    }
    std::vector<std::pair<std::string, Total>> sorted(by_condition.begin(), by_condition.end());
    std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) {
      return a.second.weight > b.second.weight;
    });
    ReportTable table{"holes",
                      "Holes",
                      "Unserved problems, by the condition that they fail.",
                      {"Time", "Work", "Problems", "Heaviest", "Condition"},
                      5};
    for (const auto& [condition, total] : sorted) {
      table.rows.push_back({time_cell(total.weight), work_cell(total.work),
                            count_cell(total.problems), text(*total.heaviest), condition});
    }
    return table;
  }

  /// Tuning only chooses among AMD's solutions, so it cannot fill a hole in their libraries.
  [[nodiscard]] ReportTable tune_first(Report& report) const {
    constexpr double aim = 0.9;
    ReportTable table{"tune_first",
                      "Tune first",
                      fmt::format("The heaviest problems that are not tuned, up to nine tenths of "
                                  "their {}. The distance is the largest factor by which a size "
                                  "differs from the nearest in the library's tables.",
                                  measure()),
                      {"Time", "Work", "Tuned after", "Now", "Distance", "Problem"},
                      5};
    table.leads = true;
    const auto can_be_tuned = [&](const Covered& row) {
      return !row.is_tuned() && (row.pick || tables_.vendor == GemmVendor::none);
    };
    const double wanted = aim * total_of(can_be_tuned).weight;
    double gained = 0;
    report.to_tune.emplace();
    for (const Covered& row : rows_) {
      if (!can_be_tuned(row) || gained >= wanted) continue;
      gained += row.weight();
      table.rows.push_back({time_cell(row.weight()), work_cell(row.work),
                            share_cell(share(tuned_.weight + gained)),
                            row.pick ? row.origin() : "unserved", distance_cell(row), text(row)});
      report.to_tune->entries.push_back({row.request, row.calls, row.work});
    }
    std::string finding =
        fmt::format("{} of the {} is tuned.", percent(share(tuned_.weight)), measure());
    if (!table.rows.empty()) {
      finding +=
          fmt::format(" Tuning {} would make that {}.", counted(table.rows.size(), "problem"),
                      percent(share(tuned_.weight + gained)));
    }
    report.findings.push_back(finding);
    for (const bool by_gemv : {false, true}) {
      const Total unserved = total_of([&](const Covered& row) {
        return row.standing() == Standing::unserved && row.uses_gemv == by_gemv;
      });
      if (unserved.problems == 0) continue;
      report.findings.push_back(
          part_text(unserved) +
          (by_gemv ? ", goes to rocBLAS's matrix-vector kernels, and not to the library."
                   : ", has no solution at all."));
    }
    return table;
  }

  void add_own_findings(std::vector<std::string>& findings) const {
    if (!workload_.has_tuning_files) return;
    findings.push_back(fmt::format("Your tuning files cover {}, which is {} of the FLOPs.",
                                   part_text(totals_[0]),
                                   percent(share_of(totals_[0].work, all_.work))));
    const Total refused = total_of([](const Covered& row) { return row.is_own_refused; });
    if (refused.problems > 0) {
      findings.push_back(fmt::format(
          "For {} they name a solution that this library does not admit, which does not count. If "
          "they are from another build, carry them over with kernsel export --from.",
          counted(refused.problems, "problem")));
    }
    if (workload_.for_other_devices > 0)
      findings.push_back(fmt::format("Tuned for another device, and not counted: {}.",
                                     counted(workload_.for_other_devices, "row")));
  }

  void add_logged(Report& report) const {
    ReportTable table{"logged",
                      "Logged solutions that differ",
                      "The log's own --solution_index, where this report has another.",
                      {"Time", "Logged", "Admitted", "Index", "Problem"},
                      3};
    const auto differs = [](const Covered& row) {
      return row.logged_index && row.logged_index != row.index();
    };
    for (const Covered& row : rows_) {
      if (!differs(row)) continue;
      table.rows.push_back({time_cell(row.weight()), count_cell(*row.logged_index),
                            row.is_logged_admitted ? "yes" : "no",
                            row.index() ? count_cell(*row.index()) : "", text(row)});
    }
    if (table.rows.empty()) return;
    const std::size_t foreign = total_of([&](const Covered& row) {
                                  return differs(row) && !row.is_logged_admitted;
                                }).problems;
    report.findings.push_back(fmt::format(
        "The log names another solution for {}. {}", part_text(total_of(differs)),
        2 * foreign > table.rows.size()
            ? "This library does not admit most of them, so the log is from another build or "
              "device."
            : "The program may have had an override, less workspace, or a choice of its own."));
    report.tables.push_back(std::move(table));
  }

  [[nodiscard]] ReportTable problems_table() const {
    ReportTable table{"problems",
                      "Problems",
                      "Heaviest first.",
                      {"Problem", "Work", "Calls", "Standing", "Origin", "Index", "Solution",
                       "Cause", "Time", "Time us", "Time from", "Distance", "Nearest", "Logged"}};
    for (const Covered& row : rows_) {
      const std::optional<Selection>& pick = row.pick;
      const Solution* const solution = row.own ? row.own_solution : pick ? pick->solution : nullptr;
      const std::string own_name = !row.own                ? ""
                                   : row.own->name.empty() ? row.own->backend
                                                           : row.own->name;
      table.rows.push_back({text(row), work_cell(row.work), count_cell(row.calls),
                            standing_names[static_cast<std::size_t>(row.standing())], row.origin(),
                            row.index() ? count_cell(*row.index()) : "",
                            solution != nullptr ? std::string(solution->name) : own_name, row.cause,
                            time_cell(row.weight()),
                            workload_.has_times ? real_cell(row.time_us) : "",
                            !workload_.has_times ? ""
                            : row.is_measured    ? "measured"
                                                 : "roofline",
                            distance_cell(row), row.nearest ? row.nearest->text : "",
                            row.logged_index ? count_cell(*row.logged_index) : ""});
    }
    return table;
  }

  [[nodiscard]] static std::vector<PlotSeries> standings() {
    std::vector<PlotSeries> all;
    for (std::size_t i = 0; i < standing_names.size(); ++i)
      all.push_back({std::string(standing_names[i]), standing_colours[i]});
    return all;
  }

  [[nodiscard]] ReportPlot bars() const {
    std::vector<PlotSeries> all = standings();
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Total& total = totals_[i];
      all[i].points = {
          {share(total.weight)},
          {share_of(total.calls, all_.calls)},
          {share_of(static_cast<double>(total.problems), static_cast<double>(all_.problems))}};
    }
    if (!workload_.has_tuning_files) all.erase(all.begin());
    return {"What the picks rest on", "",
            bars_html({workload_.has_times ? "Time" : "Work", "Calls", "Distinct problems"}, all)};
  }

  [[nodiscard]] ReportPlot gain_plot() const {
    double tuned = tuned_.weight;
    PlotSeries series{"", standing_colours[1], {{0, share(tuned)}}};
    double count = 0;
    for (const Covered& row : rows_) {
      if (row.is_tuned()) continue;
      tuned += row.weight();
      ++count;
      if (count > 20 && share(tuned) > 0.99) break;
      // Steps too small to see would only make the page longer.
      if (count > 100 && share(tuned) - series.points.back().y < 0.002) continue;
      series.points.push_back({count, share(tuned), count <= 20 ? text(row) : ""});
    }
    series.points.push_back({count, share(tuned)});
    return {"What tuning would cover", "Taking the heaviest untuned problems first, up to 99%.",
            plot_html({"problems tuned", PlotScale::linear},
                      {measure() + " tuned", PlotScale::share}, {series}, PlotStyle::lines)};
  }

  [[nodiscard]] ReportPlot map(const std::vector<std::size_t>& axes) const {
    constexpr std::size_t max_points = 3000;
    std::vector<PlotSeries> all = standings();
    for (std::size_t i = 0; i < rows_.size() && i < max_points; ++i) {
      const Covered& row = rows_[i];
      const auto size = [&](std::size_t axis) {
        return static_cast<double>(row.request.problem.values[axes[axis]]);
      };
      all[static_cast<std::size_t>(row.standing())].points.push_back(
          {size(0), axes.size() > 1 ? size(1) : static_cast<double>(row.calls),
           fmt::format("{}\n{} of the {}", text(row), percent(share(row.weight())), measure()),
           2.5 + 7 * std::sqrt(share_of(row.weight(), rows_[0].weight()))});
    }
    return {"Where the problems lie",
            rows_.size() > max_points ? fmt::format("The heaviest {}.", max_points)
                                      : fmt::format("A larger dot is more {}.", measure()),
            plot_html(
                {schema_.fields[axes[0]].name, PlotScale::logarithmic},
                {axes.size() > 1 ? schema_.fields[axes[1]].name : "calls", PlotScale::logarithmic},
                all, PlotStyle::dots)};
  }

  const Schema& schema_;
  const ReportWorkload& workload_;
  const DeviceTables& tables_;
  const std::vector<Covered>& rows_;
  Total all_;
  Total tuned_;
  std::array<Total, 5> totals_;
};

/// What to tune first; how much of a workload is tuned, guessed, borrowed or unserved; and the
/// condition behind each hole. `axes` names up to two sizes for the map.
template <class Problem>
Result<Report> coverage_report(const Selector<Problem>& selector, const ReportWorkload& workload,
                               std::string title, const std::vector<std::string>& axes = {}) {
  KERNSEL_ASSIGN(auto rows, cover(selector, workload));
  const DeviceTables tables = device_tables(selector, rows);
  KERNSEL_TRY(examine(selector, tables, rows));
  const Library<Problem> library = selector.library();
  return CoverageReporter(library.schema(), workload, tables, rows).report(std::move(title), axes);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
