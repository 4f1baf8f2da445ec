#pragma once

#include "exports/solution_match.hpp"
#include "reports/coverage.hpp"
#include "reports/report_plots.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

enum class Change : std::uint8_t { changed, lost, gained, renumbered, same, unserved };

inline constexpr std::array<std::string_view, 6> change_names{"changed",    "lost", "gained",
                                                              "renumbered", "same", "unserved"};

inline Change change_of(const Covered& before, const Covered& after) {
  if (!before.pick) return after.pick ? Change::gained : Change::unserved;
  if (!after.pick) return Change::lost;
  const Solution& old = *before.pick->solution;
  const auto alike = likeness(old, NameParts(old.name), *after.pick->solution);
  if (!alike || !alike->same_family) return Change::changed;
  return old.index == after.pick->solution->index ? Change::same : Change::renumbered;
}

inline std::string difference_of(const Covered& before, const Covered& after) {
  if (!after.pick) return after.cause;
  const std::string_view name = after.pick->solution->name;
  if (!before.pick) return fmt::format("none -> {}", name);
  const std::string text = difference_text(before.pick->solution->name, name);
  return text == "the same parameters" ? text + ", built for another problem type" : text;
}

/// Whether the problem had a solution and has none, or was tuned and is now a guess.
inline bool is_lost(const Covered& before, const Covered& after) {
  return before.pick && (!after.pick || (before.pick->origin == Origin::exact &&
                                         after.pick->origin != Origin::exact));
}

inline Report diff_report(const Schema& schema, const std::vector<Covered>& before,
                          const std::vector<Covered>& after, bool has_times, std::string title) {
  constexpr std::array<std::string_view, 6> meanings{"another solution",
                                                     "served only before",
                                                     "served only now",
                                                     "the same solution under another index",
                                                     "the same solution and index",
                                                     "served by neither"};
  Total all;
  for (const Covered& row : before) all.add(row);
  const auto time_cell = [&](double weight) {
    return has_times ? share_cell(share_of(weight, all.weight)) : "";
  };
  std::array<Total, change_names.size()> totals;
  ReportTable changes{"changes",
                      "Picks that changed",
                      "Heaviest first.",
                      {"Time", "Work", "Change", "Problem", "Difference"},
                      10};
  ReportTable problems{"problems",
                       "Problems",
                       "Heaviest first.",
                       {"Problem", "Work", "Calls", "Change", "Old origin", "Old index",
                        "Old solution", "New origin", "New index", "New solution", "Time"}};
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Change change = change_of(before[i], after[i]);
    totals[static_cast<std::size_t>(change)].add(before[i]);
    const std::string_view name = change_names[static_cast<std::size_t>(change)];
    const std::string text = problem_text(schema, before[i].request.problem);
    const ReportCell work = share_cell(share_of(before[i].work, all.work));
    if (change <= Change::gained) {
      changes.rows.push_back(
          {time_cell(before[i].weight()), work, name, text, difference_of(before[i], after[i])});
    }
    std::vector<ReportCell> row{text, work, count_cell(before[i].calls), name};
    for (const Covered* side : {&before[i], &after[i]}) {
      const std::optional<Selection>& pick = side->pick;
      row.insert(row.end(), {side->origin(), pick ? count_cell(pick->solution->index) : "",
                             pick ? pick->solution->name : ""});
    }
    row.push_back(time_cell(before[i].weight()));
    problems.rows.push_back(std::move(row));
  }
  ReportTable summary{
      "summary", "Summary", "", {"Change", "Time", "Work", "Problems", "Meaning"}, 6};
  std::vector<PlotSeries> series;
  constexpr std::array<std::string_view, 6> colours{"#b8a020", "#cc3311", "#228833",
                                                    "#66aacc", "#4477aa", plot_grey};
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const double work = share_of(totals[i].work, all.work);
    summary.rows.push_back({change_names[i], time_cell(totals[i].weight), share_cell(work),
                            count_cell(totals[i].problems), meanings[i]});
    series.push_back(
        {std::string(change_names[i]),
         colours[i],
         {{share_of(totals[i].weight, all.weight)}, {share_of(totals[i].calls, all.calls)}}});
  }
  const std::string finding = fmt::format(
      "The pick differs for {} of {}, with {} of the {}.", changes.rows.size(),
      counted(all.problems, "distinct problem"),
      percent(share_of(totals[0].weight + totals[1].weight + totals[2].weight, all.weight)),
      has_times ? "time" : "work");
  return {
      std::move(title),
      {finding},
      {{"What became of the picks", "", bars_html({has_times ? "Time" : "Work", "Calls"}, series)}},
      {std::move(summary), std::move(changes), std::move(problems)}};
}

/// Leads the report with what to tune again, and the surviving solution most like each old one.
template <class Problem>
Status add_losses(const Selector<Problem>& selector, const std::vector<Covered>& before,
                  const std::vector<Covered>& after, Report& report) {
  ReportTable table{"lost",
                    "Tune again",
                    "These were tuned and are now a guess, or have no solution any more. The "
                    "closest is the admitted solution most like the old one.",
                    {"Now", "Closest", "Problem", "Difference"},
                    5};
  table.leads = true;
  report.to_tune.emplace();
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (!is_lost(before[i], after[i])) continue;
    KERNSEL_ASSIGN(const auto admitted,
                   selector.find_all_solutions(request_as<Problem>(after[i].request)));
    const std::string_view old_name = before[i].pick->solution->name;
    const Solution* const closest = closest_solution(old_name, admitted);
    table.rows.push_back(
        {after[i].pick ? after[i].origin() : "unserved",
         closest != nullptr ? count_cell(closest->index) : "",
         problem_text(selector.library().schema(), after[i].request.problem),
         closest != nullptr ? difference_text(old_name, closest->name) : after[i].cause});
    report.to_tune->entries.push_back({after[i].request, after[i].calls, after[i].work});
  }
  if (!table.rows.empty())
    report.findings.push_back(fmt::format("Tuned or served before, and not now: {}.",
                                          counted(table.rows.size(), "problem")));
  report.tables.insert(report.tables.begin(), std::move(table));
  return {};
}

/// Which picks differ between two libraries, or two devices, on a workload. Solutions are compared
/// by name, or by parameters where two builds of hipBLASLt name one differently.
template <class Problem>
Result<Report> diff_report(const Selector<Problem>& before, const Selector<Problem>& after,
                           const ReportWorkload& workload, const std::string& title) {
  const Schema schema = before.library().schema();
  if (!(schema.fields == after.library().schema().fields)) {
    return fail(ErrorCode::invalid_value, "the libraries are for problems with different fields");
  }
  KERNSEL_ASSIGN(const auto old_picks, cover(before, workload));
  KERNSEL_ASSIGN(const auto new_picks, cover(after, workload));
  Report report = diff_report(schema, old_picks, new_picks, workload.has_times, title);
  const DeviceTables old_tables = device_tables(before, old_picks);
  const DeviceTables new_tables = device_tables(after, new_picks);
  if (new_tables.is_served) KERNSEL_TRY(add_losses(after, old_picks, new_picks, report));
  for (const auto& [side, tables] : {std::pair("Old", &old_tables), {"New", &new_tables}}) {
    if (tables->finding.empty()) continue;
    report.findings.insert(tables->is_served ? report.findings.end() : report.findings.begin(),
                           fmt::format("{}: {}", side, tables->finding));
  }
  std::size_t estimates = 0;
  for (std::size_t i = 0; i < old_picks.size(); ++i) {
    if (old_picks[i].is_estimated() || new_picks[i].is_estimated()) ++estimates;
  }
  if (estimates > 0) {
    report.findings.push_back(
        fmt::format("For {}, a pick is kernsel's estimate, which may not be the library's own.",
                    counted(estimates, "problem")));
  }
  report.findings.push_back(workload.basis);
  return report;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
