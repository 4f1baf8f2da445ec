#pragma once

#include <map>
#include <numeric>

#include <kernsel/learn/prune.hpp>
#include <kernsel/learn/suspects.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "reports/report_plots.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

class TimingReporter {
 public:
  explicit TimingReporter(const TimingTable& table)
      : table_(table),
        timed_(table.problems.size()),
        scores_(table.solutions.size()),
        wins_(table.solutions.size()),
        order_(table.solutions.size()) {
    for (const Entry& entry : table.entries) {
      if (entry.time_us > 0) timed_[entry.problem].push_back(entry);
    }
    for (std::vector<Entry>& entries : timed_) {
      std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
        return std::tie(a.outcome, a.time_us) < std::tie(b.outcome, b.time_us);
      });
      if (!entries.empty() && entries[0].outcome != Outcome::timed) entries.clear();
      if (entries.empty()) continue;
      ++wins_[entries[0].solution];
      for (const Entry& entry : entries) scores_[entry.solution].push_back(score(entries, entry));
    }
    timed_.erase(
        std::remove_if(timed_.begin(), timed_.end(), [](auto& all) { return all.empty(); }),
        timed_.end());
    std::iota(order_.begin(), order_.end(), 0U);
    std::stable_sort(order_.begin(), order_.end(),
                     [&](auto a, auto b) { return wins_[a] > wins_[b]; });
  }

  [[nodiscard]] std::string census() const {
    const auto winners = std::count_if(wins_.begin(), wins_.end(), [](auto n) { return n > 0; });
    const auto failed = std::count_if(table_.entries.begin(), table_.entries.end(),
                                      [](const Entry& e) { return e.outcome == Outcome::failed; });
    std::string text = fmt::format("{} and {}, of which {} win somewhere.",
                                   counted(table_.problems.size(), "problem"),
                                   counted(table_.solutions.size(), "solution"), winners);
    if (failed > 0) text += fmt::format(" Failed runs: {}.", failed);
    if (timed_.size() < table_.problems.size()) {
      text += fmt::format(" Problems with no time: {}.", table_.problems.size() - timed_.size());
    }
    return text;
  }

  /// Pruning sets suspect times aside. A report counts every time, so that its figures agree.
  void rescore(PruningStep& step) const {
    step.quality = quality_of(sorted_scores(step.solutions));
    const std::vector<bool> kept = members(step.solutions);
    const auto is_kept = [&](const Entry& entry) { return kept[entry.solution]; };
    step.uncovered = 0;
    for (const auto& entries : timed_) {
      if (std::none_of(entries.begin(), entries.end(), is_kept)) ++step.uncovered;
    }
  }

  /// One map for each of the commonest kinds.
  void add_maps(const std::vector<std::size_t>& axes, std::vector<ReportPlot>& plots) const {
    constexpr std::size_t max_maps = 6;
    std::map<std::string, std::vector<Entry>> by_kind;
    const std::vector<std::size_t> kinds = varying_kinds();
    for (const auto& entries : timed_) {
      std::string kind;
      for (const std::size_t i : kinds) {
        const Field& field = table_.schema.fields[i];
        kind += fmt::format("{} {}={}", kind.empty() ? ":" : "", field.name,
                            field.text(table_.problems[entries[0].problem].values[i]));
      }
      by_kind[kind].push_back(entries[0]);
    }
    std::vector<std::pair<std::string, std::vector<Entry>>> groups(by_kind.begin(), by_kind.end());
    std::stable_sort(groups.begin(), groups.end(),
                     [](auto& a, auto& b) { return a.second.size() > b.second.size(); });
    for (std::size_t i = 0; i < groups.size() && i < max_maps; ++i) {
      std::string note = counted(groups[i].second.size(), "problem") +
                         ". Where several share a spot, it shows their commonest winner.";
      if (groups.size() > max_maps) note += fmt::format(" Kind {} of {}.", i + 1, groups.size());
      plots.push_back({"Winners" + groups[i].first, note, map_html(axes, groups[i].second)});
    }
  }

  [[nodiscard]] ReportPlot loss_plot(const std::vector<PruningStep>& curve) const {
    constexpr std::size_t max_points = 400;
    std::vector<PlotSeries> all;
    for (std::size_t count = 1; count <= curve.size() && count <= 16; count *= 2) {
      const std::vector<double> scores = sorted_scores(curve[count - 1].solutions);
      all.push_back({counted(count, "solution"), plot_colours[all.size()]});
      const std::size_t points = std::clamp<std::size_t>(scores.size(), 2, max_points);
      for (std::size_t i = 0; i < points; ++i) {
        all.back().points.push_back({static_cast<double>(i) / static_cast<double>(points - 1),
                                     scores[i * (scores.size() - 1) / (points - 1)]});
      }
    }
    return {"Loss against the best", "Each problem's speed with the best few solutions alone.",
            plot_html({"problems, worst first", PlotScale::share},
                      {"speed against the best", PlotScale::share}, all, PlotStyle::lines)};
  }

  [[nodiscard]] ReportTable solutions_table() const {
    ReportTable rows{"solutions",
                     "Solutions",
                     "Speed against the best, where each was timed.",
                     {"Wins", "Timed", "Geometric mean", "Worst", "Solution"},
                     5};
    for (const std::uint32_t solution : order_) {
      const Quality quality = quality_of(scores_[solution]);
      const bool timed = !scores_[solution].empty();
      rows.rows.push_back({count_cell(wins_[solution]), count_cell(scores_[solution].size()),
                           timed ? share_cell(quality.geometric_mean) : "",
                           timed ? share_cell(quality.worst) : "", table_.solutions[solution]});
    }
    return rows;
  }

  [[nodiscard]] ReportTable problems_table() const {
    ReportTable rows{"problems",
                     "Problems",
                     "Times are in microseconds.",
                     {"Problem", "Winner", "Time us", "Runner-up", "Runner-up speed"}};
    for (const auto& entries : timed_) {
      const bool second = entries.size() > 1;
      rows.rows.push_back({text_of(entries[0]), table_.solutions[entries[0].solution],
                           real_cell(entries[0].time_us),
                           second ? table_.solutions[entries[1].solution] : "",
                           second ? share_cell(score(entries, entries[1])) : ""});
    }
    return rows;
  }

 private:
  using Entry = TimingTable::Entry;

  static double score(const std::vector<Entry>& entries, const Entry& entry) {
    return std::min(1.0, entries[0].time_us / entry.time_us);
  }

  [[nodiscard]] std::string text_of(const Entry& entry) const {
    return problem_text(table_.schema, table_.problems[entry.problem]);
  }

  [[nodiscard]] std::vector<std::size_t> varying_kinds() const {
    std::vector<std::size_t> kinds;
    for (std::size_t i = 0; i < table_.schema.fields.size(); ++i) {
      const auto differs = [&](const AnyProblem& problem) {
        return problem.values[i] != table_.problems[0].values[i];
      };
      if (table_.schema.fields[i].role == Role::kind &&
          std::any_of(table_.problems.begin(), table_.problems.end(), differs)) {
        kinds.push_back(i);
      }
    }
    return kinds;
  }

  [[nodiscard]] std::vector<bool> members(const std::vector<std::string>& set) const {
    std::vector<bool> kept;
    for (const std::string& name : table_.solutions) {
      kept.push_back(std::find(set.begin(), set.end(), name) != set.end());
    }
    return kept;
  }

  /// A problem on which none of the set was timed scores as its slowest solution.
  [[nodiscard]] std::vector<double> sorted_scores(const std::vector<std::string>& set) const {
    const std::vector<bool> kept = members(set);
    std::vector<double> scores;
    for (const auto& entries : timed_) {
      const auto best = std::find_if(entries.begin(), entries.end() - 1,
                                     [&](const Entry& entry) { return kept[entry.solution]; });
      scores.push_back(score(entries, *best));
    }
    std::sort(scores.begin(), scores.end());
    return scores;
  }

  /// With one size only, the best time is the other axis. A solution has one colour in every map.
  [[nodiscard]] std::string map_html(const std::vector<std::size_t>& axes,
                                     const std::vector<Entry>& winners) const {
    std::vector<PlotSeries> all;
    for (std::size_t i = 0; i < plot_colours.size() && i < order_.size(); ++i) {
      all.push_back({table_.solutions[order_[i]], plot_colours[i]});
    }
    all.push_back({"others", plot_grey});
    std::map<std::pair<double, double>, std::map<std::uint32_t, std::vector<Entry>>> spots;
    for (const Entry& entry : winners) {
      const auto size = [&](std::size_t axis) {
        return static_cast<double>(table_.problems[entry.problem].values[axes[axis]]);
      };
      spots[{size(0), axes.size() > 1 ? size(1) : entry.time_us}][entry.solution].push_back(entry);
    }
    for (const auto& [spot, by_solution] : spots) {
      const auto& [solution, entries] =
          *std::max_element(by_solution.begin(), by_solution.end(),
                            [](auto& a, auto& b) { return a.second.size() < b.second.size(); });
      const auto coloured = order_.begin() + static_cast<std::ptrdiff_t>(all.size() - 1);
      const auto rank = std::find(order_.begin(), coloured, solution) - order_.begin();
      all[static_cast<std::size_t>(rank)].points.push_back(
          {spot.first, spot.second, text_of(entries[0]) + "\n" + table_.solutions[solution],
           spots.size() > 500 ? 2.2 : 4.5});
    }
    const std::vector<Field>& fields = table_.schema.fields;
    return plot_html(
        {fields[axes[0]].name, PlotScale::logarithmic},
        {axes.size() > 1 ? fields[axes[1]].name : "best time, us", PlotScale::logarithmic}, all,
        PlotStyle::dots);
  }

  const TimingTable& table_;
  std::vector<std::vector<Entry>> timed_;    ///< For each problem with a winner, the winner first.
  std::vector<std::vector<double>> scores_;  ///< For each solution.
  std::vector<std::size_t> wins_;
  std::vector<std::uint32_t> order_;  ///< The solutions, by their wins.
};

inline void add_pruning(const std::vector<PruningStep>& curve, Report& report) {
  ReportTable table{
      "pruning",
      "Pruning",
      "A perfect choice within the best set of each size. A problem on which none of "
      "the set was timed is uncovered, and scores as its slowest solution.",
      {"Kept", "Geometric mean", "5th percentile", "Worst", "Uncovered", "Solutions"}};
  std::vector<PlotSeries> all{{"geometric mean", plot_colours[0]},
                              {"5th percentile", plot_colours[1]}};
  for (const PruningStep& step : curve) {
    const auto kept = static_cast<double>(step.solutions.size());
    const Quality& quality = step.quality;
    table.rows.push_back({count_cell(step.solutions.size()), share_cell(quality.geometric_mean),
                          share_cell(quality.fifth_percentile), share_cell(quality.worst),
                          count_cell(step.uncovered), join(step.solutions, " ")});
    all[0].points.push_back({kept, quality.geometric_mean, percent(quality.geometric_mean)});
    all[1].points.push_back({kept, quality.fifth_percentile, percent(quality.fifth_percentile)});
  }
  report.tables.push_back(std::move(table));
  report.plots.push_back(
      {"Pruning curve", "What shipping only the best few solutions keeps.",
       plot_html({"solutions kept", PlotScale::linear},
                 {"speed against the best", PlotScale::share}, all, PlotStyle::lines)});
  if (curve.empty()) return;
  report.findings.push_back(fmt::format(
      "The best single solution, {}, gives {} of the best speed (geometric mean), and {} at worst.",
      curve[0].solutions[0], percent(curve[0].quality.geometric_mean),
      percent(curve[0].quality.worst)));
  const auto enough = std::find_if(curve.begin(), curve.end() - 1, [](const PruningStep& step) {
    return step.quality.geometric_mean >= 0.99 && step.uncovered == 0;
  });
  if (enough == curve.begin()) return;
  report.findings.push_back(fmt::format("A perfect choice among the best {} gives {}.",
                                        enough->solutions.size(),
                                        percent(enough->quality.geometric_mean)));
}

inline ReportTable suspects_table(const Schema& schema, const std::vector<Suspect>& suspects) {
  ReportTable table{"suspects",
                    "Suspect times",
                    "Nearby problems contradict these at least twofold: measure them again.",
                    {"Time us", "Expected us", "Solution", "Problem"},
                    3};
  for (const Suspect& suspect : suspects) {
    table.rows.push_back({real_cell(suspect.time_us), real_cell(suspect.expected_us),
                          suspect.solution, problem_text(schema, suspect.problem)});
  }
  return table;
}

/// Winners over sizes, the loss against the best, the pruning curve and suspect times. `axes` names
/// up to two sizes for the maps; by default they are those with most distinct values.
inline Result<Report> timing_report(const TimingTable& table, std::string title,
                                    const std::vector<std::string>& axes = {}) {
  KERNSEL_ASSIGN(auto curve, pruning_curve(table));
  KERNSEL_ASSIGN(const auto suspects, find_suspects(table));
  KERNSEL_ASSIGN(const auto positions, plot_axes(table.schema, table.problems, axes));
  const TimingReporter reporter(table);
  for (PruningStep& step : curve) reporter.rescore(step);
  Report report{std::move(title), {reporter.census()}};
  report.tables.push_back(reporter.solutions_table());
  report.plots.push_back(reporter.loss_plot(curve));
  add_pruning(curve, report);
  if (!positions.empty()) reporter.add_maps(positions, report.plots);
  report.findings.push_back(fmt::format("Suspect times: {}.", suspects.size()));
  report.tables.push_back(suspects_table(table.schema, suspects));
  report.tables.push_back(reporter.problems_table());
  return report;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
