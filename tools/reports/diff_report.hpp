#pragma once

#include "exports/solution_match.hpp"
#include "reports/coverage_report.hpp"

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

/// A TensileLite name is too long to compare by eye, so only the parameters that differ are given.
inline std::string difference_of(const Covered& before, const Covered& after) {
  if (!after.pick) return after.cause;
  const std::string_view name = after.pick->solution->name;
  if (!before.pick) return fmt::format("none -> {}", name);
  const NameParts old(before.pick->solution->name);
  const NameParts now(name);
  std::vector<std::string> differences;
  for (const auto& [key, value] : old.parameters) {
    const auto other = now.parameters.find(key);
    if (other == now.parameters.end() || other->second == value) continue;
    differences.insert(key == "MT" ? differences.begin() : differences.end(),
                       fmt::format("{} {} -> {}", key, value, other->second));
  }
  constexpr std::size_t most = 3;
  if (differences.size() > most + 1) {
    differences[most] = fmt::format("{} more", differences.size() - most);
    differences.resize(most + 1);
  }
  if (!differences.empty()) return join(differences, ", ");
  if (!now.parameters.empty()) return "the same parameters, built for another problem type";
  return fmt::format("{} -> {}", before.pick->solution->name, name);
}

inline Report diff_report(const Schema& schema, const std::vector<Covered>& before,
                          const std::vector<Covered>& after, std::string title) {
  constexpr std::array<std::string_view, 6> meanings{"another solution",
                                                     "served only before",
                                                     "served only now",
                                                     "the same solution under another index",
                                                     "the same solution and index",
                                                     "served by neither"};
  Tally all;
  for (const Covered& row : before) all.add(row, 0);
  std::array<Tally, change_names.size()> tallies;
  ReportTable changes{"changes",
                      "Picks that changed",
                      "Heaviest first.",
                      {"Work", "Change", "Problem", "Difference"},
                      10};
  ReportTable problems{"problems",
                       "Problems",
                       "Heaviest first.",
                       {"Problem", "Work", "Calls", "Change", "Old origin", "Old index",
                        "Old solution", "New origin", "New index", "New solution"}};
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Change change = change_of(before[i], after[i]);
    tallies[static_cast<std::size_t>(change)].add(before[i], i);
    const std::string_view name = change_names[static_cast<std::size_t>(change)];
    const std::string text = problem_text(schema, before[i].problem);
    const ReportCell work = share_cell(share_of(before[i].work, all.work));
    if (change <= Change::gained) {
      changes.rows.push_back({work, name, text, difference_of(before[i], after[i])});
    }
    std::vector<ReportCell> row{text, work, count_cell(before[i].calls), name};
    for (const std::optional<Selection>& pick : {before[i].pick, after[i].pick}) {
      row.insert(row.end(),
                 {pick ? name_of(pick->origin) : "", pick ? count_cell(pick->solution->index) : "",
                  pick ? pick->solution->name : ""});
    }
    problems.rows.push_back(std::move(row));
  }
  ReportTable summary{"summary", "Summary", "", {"Change", "Work", "Problems", "Meaning"}, 6};
  std::vector<PlotSeries> series;
  constexpr std::array<std::string_view, 6> colours{"#b8a020", "#cc3311", "#228833",
                                                    "#66aacc", "#4477aa", plot_grey};
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    const double work = share_of(tallies[i].work, all.work);
    summary.rows.push_back(
        {change_names[i], share_cell(work), count_cell(tallies[i].problems), meanings[i]});
    series.push_back({std::string(change_names[i]),
                      colours[i],
                      {{work}, {share_of(tallies[i].calls, all.calls)}}});
  }
  const std::string finding =
      fmt::format("The pick differs for {} of {}, with {} of the work.", changes.rows.size(),
                  counted(all.problems, "distinct problem"),
                  percent(share_of(tallies[0].work + tallies[1].work + tallies[2].work, all.work)));
  return {std::move(title),
          {finding},
          {{"What became of the picks", "", bars_html({"Work", "Calls"}, series)}},
          {std::move(summary), std::move(changes), std::move(problems)}};
}

/// Which picks differ between two libraries, or two devices, on a workload. Solutions are compared
/// by name, or by parameters where two builds of hipBLASLt name one differently.
template <class Problem>
Result<Report> diff_report(const Selector<Problem>& before, const Selector<Problem>& after,
                           const Workload<Problem>& workload, const std::string& title) {
  const Schema schema = before.library().schema();
  if (!(schema.fields == after.library().schema().fields)) {
    return fail(ErrorCode::invalid_value, "the libraries are for problems with different fields");
  }
  KERNSEL_ASSIGN(const auto old_picks, cover(before, workload));
  KERNSEL_ASSIGN(const auto new_picks, cover(after, workload));
  return diff_report(schema, old_picks, new_picks, title);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
