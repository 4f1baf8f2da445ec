#pragma once

#include <map>

#include <kernsel/tree/selector.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "reports/report_plots.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

enum class Standing : std::uint8_t { tuned, guessed, borrowed, unserved };

inline constexpr std::array<std::string_view, 4> standing_names{"tuned", "guessed", "borrowed",
                                                                "unserved"};
inline constexpr std::array<std::string_view, 4> standing_colours{"#228833", "#b8a020", "#4477aa",
                                                                  "#cc3311"};

/// What a library makes of one problem of a workload.
struct Covered {
  AnyProblem problem;
  std::uint64_t calls = 0;
  double work = 0;
  std::optional<Selection> pick = {};
  std::string cause = {};  ///< Of a hole.
  Refusal refusal = Refusal::none;

  [[nodiscard]] Standing standing() const {
    if (!pick) return Standing::unserved;
    if (pick->origin == Origin::borrowed) return Standing::borrowed;
    return pick->origin == Origin::exact ? Standing::tuned : Standing::guessed;
  }
};

struct Tally {
  std::size_t problems = 0;
  double calls = 0;
  double work = 0;
  std::size_t first = 0;  ///< Its heaviest problem.

  void add(const Covered& row, std::size_t position) {
    if (problems++ == 0) first = position;
    calls += static_cast<double>(row.calls);
    work += row.work;
  }
};

inline double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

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
  CoverageReporter(const Schema& schema, std::vector<Covered> rows)
      : schema_(schema), rows_(std::move(rows)) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      all_.add(rows_[i], i);
      tallies_[static_cast<std::size_t>(rows_[i].standing())].add(rows_[i], i);
    }
  }

  Result<Report> report(std::string title, const std::vector<std::string>& named_axes) const {
    std::vector<AnyProblem> problems;
    for (const Covered& row : rows_) problems.push_back(row.problem);
    KERNSEL_ASSIGN(const auto axes, plot_axes(schema_, problems, named_axes));
    Report report{std::move(title)};
    report.findings.push_back(fmt::format(
        "{} in {:.0f} calls. Work is counted {}.", counted(all_.problems, "distinct problem"),
        all_.calls,
        schema_.name == gemm_schema().name ? "in FLOPs" : "as the product of the sizes"));
    report.tables = {summary(), holes(), tune_first(report.findings), problems_table()};
    Tally fallbacks;
    for (const Covered& row : rows_) {
      if (row.pick && row.pick->origin == Origin::fallback) fallbacks.add(row, 0);
    }
    if (fallbacks.problems > 0) {
      report.findings.push_back(fmt::format(
          "{} of the work, in {}, gets only a fallback, which no table or model ranked.",
          percent(share(fallbacks.work)), counted(fallbacks.problems, "problem")));
    }
    report.plots = {bars(), gain_plot()};
    if (!axes.empty()) report.plots.push_back(map(axes));
    return report;
  }

 private:
  [[nodiscard]] double share(double work) const { return share_of(work, all_.work); }
  [[nodiscard]] std::string text(const Covered& row) const {
    return problem_text(schema_, row.problem);
  }

  [[nodiscard]] ReportTable summary() const {
    constexpr std::array<std::string_view, 4> meanings{
        "this very problem is in a table", "from a range, a nearby size, a model or a fallback",
        "from the table of another device", "no solution is admitted"};
    ReportTable table{
        "coverage", "Coverage", "", {"Standing", "Work", "Calls", "Problems", "Meaning"}, 4};
    for (std::size_t i = 0; i < tallies_.size(); ++i) {
      table.rows.push_back({standing_names[i], share_cell(share(tallies_[i].work)),
                            share_cell(share_of(tallies_[i].calls, all_.calls)),
                            count_cell(tallies_[i].problems), meanings[i]});
    }
    return table;
  }

  [[nodiscard]] ReportTable holes() const {
    std::map<std::string, Tally> by_condition;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (!rows_[i].pick) by_condition[condition_of(schema_, rows_[i])].add(rows_[i], i);
    }
    std::vector<std::pair<std::string, Tally>> sorted(by_condition.begin(), by_condition.end());
    std::stable_sort(sorted.begin(), sorted.end(),
                     [](const auto& a, const auto& b) { return a.second.work > b.second.work; });
    ReportTable table{"holes",
                      "Holes",
                      "Unserved problems, by the condition that they fail.",
                      {"Work", "Problems", "Heaviest", "Condition"},
                      5};
    for (const auto& [condition, tally] : sorted) {
      table.rows.push_back({share_cell(share(tally.work)), count_cell(tally.problems),
                            text(rows_[tally.first]), condition});
    }
    return table;
  }

  [[nodiscard]] ReportTable tune_first(std::vector<std::string>& findings) const {
    constexpr double aim = 0.9;
    ReportTable table{"tune_first",
                      "Tune first",
                      "The heaviest problems that are not tuned, until nine tenths of the untuned "
                      "work are.",
                      {"Work", "Tuned after", "Now", "Problem"},
                      5};
    const double before = tallies_[0].work;
    double tuned = before;
    for (const Covered& row : rows_) {
      if (row.standing() == Standing::tuned) continue;
      if (tuned - before >= aim * (all_.work - before)) break;
      tuned += row.work;
      table.rows.push_back({share_cell(share(row.work)), share_cell(share(tuned)),
                            row.pick ? name_of(row.pick->origin) : "unserved", text(row)});
    }
    std::string finding = fmt::format("{} of the work is tuned exactly.", percent(share(before)));
    if (!table.rows.empty()) {
      finding += fmt::format(" Tuning {} would make that {}.",
                             counted(table.rows.size(), "problem"), percent(share(tuned)));
    }
    findings.push_back(finding);
    return table;
  }

  [[nodiscard]] ReportTable problems_table() const {
    ReportTable table{
        "problems",
        "Problems",
        "Heaviest first.",
        {"Problem", "Work", "Calls", "Standing", "Origin", "Index", "Solution", "Cause"}};
    for (const Covered& row : rows_) {
      const std::optional<Selection>& pick = row.pick;
      table.rows.push_back({text(row), share_cell(share(row.work)), count_cell(row.calls),
                            standing_names[static_cast<std::size_t>(row.standing())],
                            pick ? name_of(pick->origin) : "",
                            pick ? count_cell(pick->solution->index) : "",
                            pick ? pick->solution->name : "", row.cause});
    }
    return table;
  }

  [[nodiscard]] static std::vector<PlotSeries> standings() {
    std::vector<PlotSeries> all;
    for (std::size_t i = 0; i < standing_names.size(); ++i) {
      all.push_back({std::string(standing_names[i]), standing_colours[i]});
    }
    return all;
  }

  [[nodiscard]] ReportPlot bars() const {
    std::vector<PlotSeries> all = standings();
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Tally& tally = tallies_[i];
      all[i].points = {
          {share(tally.work)},
          {share_of(tally.calls, all_.calls)},
          {share_of(static_cast<double>(tally.problems), static_cast<double>(all_.problems))}};
    }
    return {"What the picks rest on", "", bars_html({"Work", "Calls", "Distinct problems"}, all)};
  }

  [[nodiscard]] ReportPlot gain_plot() const {
    double tuned = tallies_[0].work;
    PlotSeries series{"", standing_colours[0], {{0, share(tuned)}}};
    double count = 0;
    for (const Covered& row : rows_) {
      if (row.standing() == Standing::tuned) continue;
      tuned += row.work;
      ++count;
      if (count > 20 && share(tuned) > 0.99) break;
      // Steps too small to see would only make the page longer.
      if (count > 100 && share(tuned) - series.points.back().y < 0.002) continue;
      series.points.push_back({count, share(tuned), count <= 20 ? text(row) : ""});
    }
    series.points.push_back({count, share(tuned)});
    return {"What tuning would cover", "Taking the heaviest untuned problems first, up to 99%.",
            plot_html({"problems tuned", PlotScale::linear},
                      {"work tuned exactly", PlotScale::share}, {series}, PlotStyle::lines)};
  }

  [[nodiscard]] ReportPlot map(const std::vector<std::size_t>& axes) const {
    constexpr std::size_t max_points = 3000;
    std::vector<PlotSeries> all = standings();
    for (std::size_t i = 0; i < rows_.size() && i < max_points; ++i) {
      const Covered& row = rows_[i];
      const auto size = [&](std::size_t axis) {
        return static_cast<double>(row.problem.values[axes[axis]]);
      };
      all[static_cast<std::size_t>(row.standing())].points.push_back(
          {size(0), axes.size() > 1 ? size(1) : static_cast<double>(row.calls),
           fmt::format("{}\n{} of the work", text(row), percent(share(row.work))),
           2.5 + 7 * std::sqrt(share_of(row.work, rows_[0].work))});
    }
    return {"Where the problems lie",
            rows_.size() > max_points ? fmt::format("The heaviest {}.", max_points)
                                      : "A larger dot is more work.",
            plot_html(
                {schema_.fields[axes[0]].name, PlotScale::logarithmic},
                {axes.size() > 1 ? schema_.fields[axes[1]].name : "calls", PlotScale::logarithmic},
                all, PlotStyle::dots)};
  }

  const Schema& schema_;
  std::vector<Covered> rows_;
  Tally all_;
  std::array<Tally, 4> tallies_;
};

template <class Problem>
Result<std::vector<Covered>> cover(const Selector<Problem>& selector,
                                   const Workload<Problem>& workload) {
  std::vector<Covered> rows;
  for (const auto& [request, calls, work] : workload.entries) {
    Covered& row = rows.emplace_back(Covered{to_any(request.problem), calls, work});
    KERNSEL_ASSIGN(const Ranking best, selector.find_top_solutions(request, 1));
    if (!best.empty()) {
      row.pick = best.front();
      continue;
    }
    KERNSEL_ASSIGN(const Explanation explanation, selector.explain(request));
    row.cause = explanation.cause;
    if (!explanation.refused.empty()) row.refusal = explanation.refused[0].refusal;
  }
  return rows;
}

/// How much of a workload is tuned exactly, guessed, borrowed or unserved; the condition behind
/// each hole; and what to tune first. `axes` names up to two sizes for the map.
template <class Problem>
Result<Report> coverage_report(const Selector<Problem>& selector, const Workload<Problem>& workload,
                               std::string title, const std::vector<std::string>& axes = {}) {
  KERNSEL_ASSIGN(auto rows, cover(selector, workload));
  const Library<Problem> library = selector.library();
  return CoverageReporter(library.schema(), std::move(rows)).report(std::move(title), axes);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
