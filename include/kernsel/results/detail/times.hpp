#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/core/detail/nearest_problems.hpp>
#include <kernsel/core/error.hpp>
#include <kernsel/results/timing_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// How one solution did on one problem.
struct Cell {
  std::uint32_t solution = 0;
  Outcome outcome = Outcome::timed;
  double time_us = 0;
  double relative = 0;  ///< The problem's best time over this time; 0 with no time.
  bool checked = true;
  bool won = false;
  std::uint64_t workspace = 0;

  [[nodiscard]] bool has_time() const {
    return outcome == Outcome::timed || outcome == Outcome::dropped;
  }
};

struct ProblemTimes {
  AnyProblem problem;
  std::uint32_t fold = 0;
  std::vector<Cell> cells;  ///< By ascending solution.

  [[nodiscard]] const Cell* find(std::uint32_t solution) const {
    const auto found = std::partition_point(
        cells.begin(), cells.end(), [&](const Cell& cell) { return cell.solution < solution; });
    return found != cells.end() && found->solution == solution ? &*found : nullptr;
  }

  /// The score of the slowest solution that has a time.
  [[nodiscard]] double slowest() const {
    double least = 1;
    for (const Cell& cell : cells) {
      if (cell.has_time()) least = std::min(least, cell.relative);
    }
    return least;
  }

  /// The timed cells, fastest first.
  [[nodiscard]] std::vector<Cell> ranked(std::size_t most) const {
    std::vector<Cell> result;
    for (const Cell& cell : cells) {
      if (cell.outcome == Outcome::timed) result.push_back(cell);
    }
    const auto end = result.begin() + static_cast<std::ptrdiff_t>(std::min(most, result.size()));
    std::partial_sort(result.begin(), end, result.end(), [](const Cell& a, const Cell& b) {
      return a.relative != b.relative ? a.relative > b.relative : a.solution < b.solution;
    });
    return {result.begin(), end};
  }

  /// The tuner's choice stands, for reasons that its times do not show. Whatever was faster is
  /// taken to be as far behind it as it was ahead.
  void defer_to_winner() {
    const auto winner =
        std::find_if(cells.begin(), cells.end(), [](const Cell& cell) { return cell.won; });
    if (winner == cells.end()) return;
    for (Cell& cell : cells) {
      if (!cell.has_time() || cell.won || cell.time_us > winner->time_us) continue;
      cell.time_us = winner->time_us * (winner->time_us / cell.time_us) * (1 + 1e-9);
    }
  }

  /// Sets each `relative`. False if nothing has a time, which leaves nothing to compare with.
  bool compare() {
    // A dropped solution lost to the winner, whatever its rough time says.
    constexpr double best_dropped = 0.9;
    constexpr double least_relative = 1e-12;
    // If the one that they lost to is gone, the best of the dropped takes its place.
    const auto standing = [](const Cell& cell) {
      return std::tuple(!cell.has_time(), cell.outcome, cell.time_us);
    };
    const auto leader =
        std::min_element(cells.begin(), cells.end(),
                         [&](const Cell& a, const Cell& b) { return standing(a) < standing(b); });
    if (leader != cells.end() && leader->has_time()) leader->outcome = Outcome::timed;
    double best = 0;
    for (const Cell& each : cells) {
      if (each.outcome == Outcome::timed && (best == 0 || each.time_us < best)) best = each.time_us;
    }
    for (Cell& each : cells) {
      const double most = each.outcome == Outcome::dropped ? best_dropped : 1;
      each.relative = each.has_time() ? std::clamp(best / each.time_us, least_relative, most) : 0;
    }
    return best > 0;
  }
};

/// A timing table by problem. Problems and solutions are sorted, so that nothing learned depends
/// on the order of the rows.
struct Times {
  Schema schema;
  Device device;
  std::vector<std::string> solutions;
  std::vector<Setting> settings;  ///< One for each solution, or none.
  std::vector<Ban> bans;          ///< By solution.
  bool gaps_are_untried = false;  ///< Otherwise a solution with no cell does not apply.
  std::vector<ProblemTimes> rows = {};

  [[nodiscard]] Times without_rows() const {
    return {schema, device, solutions, settings, bans, gaps_are_untried};
  }

  [[nodiscard]] std::optional<std::uint32_t> position_of(std::string_view solution) const {
    const auto name = std::lower_bound(solutions.begin(), solutions.end(), solution);
    if (name == solutions.end() || *name != solution) return std::nullopt;
    return static_cast<std::uint32_t>(name - solutions.begin());
  }

  [[nodiscard]] const Ban* ban_on(std::uint32_t solution) const {
    const auto ban = std::partition_point(bans.begin(), bans.end(), [&](const Ban& each) {
      return each.solution < solutions[solution];
    });
    return ban != bans.end() && ban->solution == solutions[solution] ? &*ban : nullptr;
  }

  /// For each solution, whether it may be offered for a problem that it has not run: it is not
  /// banned, and has a checked time. Where checks were off throughout, any time will do.
  [[nodiscard]] std::vector<bool> shippable() const {
    std::vector<bool> timed(solutions.size());
    std::vector<bool> checked(solutions.size());
    for (const ProblemTimes& row : rows) {
      for (const Cell& cell : row.cells) {
        if (cell.has_time()) timed[cell.solution] = true;
        if (cell.has_time() && cell.checked) checked[cell.solution] = true;
      }
    }
    if (std::find(checked.begin(), checked.end(), true) == checked.end()) checked = timed;
    for (const Ban& ban : bans) {
      if (const auto solution = position_of(ban.solution)) checked[*solution] = false;
    }
    return checked;
  }

  [[nodiscard]] std::vector<AnyProblem> problems() const {
    std::vector<AnyProblem> result;
    result.reserve(rows.size());
    for (const ProblemTimes& row : rows) result.push_back(row.problem);
    return result;
  }

  [[nodiscard]] NearestProblems neighbours() const {
    NearestProblems index(schema);
    for (const ProblemTimes& row : rows) index.add(row.problem);
    return index;
  }

  template <class Wanted>
  [[nodiscard]] Times where(Wanted wanted) const {
    Times result = without_rows();
    for (const ProblemTimes& row : rows) {
      if (wanted(row)) result.rows.push_back(row);
    }
    return result;
  }

  /// Without the other solutions' cells. What is left still compares with the best of all.
  [[nodiscard]] Times only(const std::vector<std::uint32_t>& kept) const {
    std::vector<bool> is_kept(solutions.size());
    for (const std::uint32_t solution : kept) is_kept[solution] = true;
    Times result = without_rows();
    for (const ProblemTimes& row : rows) {
      ProblemTimes& copy = result.rows.emplace_back(ProblemTimes{row.problem, row.fold, {}});
      std::copy_if(row.cells.begin(), row.cells.end(), std::back_inserter(copy.cells),
                   [&](const Cell& cell) { return is_kept[cell.solution]; });
    }
    return result;
  }

  [[nodiscard]] std::vector<std::string> names_of(const std::vector<std::uint32_t>& some) const {
    std::vector<std::string> names;
    names.reserve(some.size());
    for (const std::uint32_t solution : some) names.push_back(solutions[solution]);
    return names;
  }
};

/// The positions 0 to count - 1, sorted stably.
template <class Before>
std::vector<std::uint32_t> sorted_positions(std::size_t count, Before before) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0U);
  std::stable_sort(order.begin(), order.end(), before);
  return order;
}

inline Status check_fields(const Schema& schema, const std::vector<AnyProblem>& problems) {
  for (std::size_t i = 0; i < problems.size(); ++i) {
    if (problems[i].values.size() == schema.fields.size()) continue;
    return fail(ErrorCode::invalid_value, "problem {} has {} values, but there are {} fields", i,
                problems[i].values.size(), schema.fields.size());
  }
  return {};
}

inline Status check_table(const TimingTable& table) {
  if (table.schema.fields.empty() || table.schema.fields.size() > Schema::max_fields) {
    return fail(ErrorCode::invalid_value, "a problem has 1 to {} fields, but the table's have {}",
                Schema::max_fields, table.schema.fields.size());
  }
  KERNSEL_TRY(check_fields(table.schema, table.problems));
  if (!table.folds.empty() && table.folds.size() != table.problems.size()) {
    return fail(ErrorCode::invalid_value, "the table has {} problems but {} folds",
                table.problems.size(), table.folds.size());
  }
  if (!table.settings.empty() && table.settings.size() != table.solutions.size()) {
    return fail(ErrorCode::invalid_value, "the table has {} solutions but {} settings",
                table.solutions.size(), table.settings.size());
  }
  for (std::size_t i = 0; i < table.entries.size(); ++i) {
    const TimingTable::Entry& entry = table.entries[i];
    if (entry.problem >= table.problems.size() || entry.solution >= table.solutions.size()) {
      return fail(ErrorCode::invalid_value,
                  "entry {} names a problem or solution that the table lacks", i);
    }
    if (Cell{0, entry.outcome}.has_time() && !(std::isfinite(entry.time_us) && entry.time_us > 0)) {
      return fail(ErrorCode::invalid_value, "the time of '{}' on {} is {}, not a positive number",
                  table.solutions[entry.solution], table.schema.text(table.problems[entry.problem]),
                  entry.time_us);
    }
  }
  return {};
}

/// How often a solution has a cell, and how often it then has one on the nearest problem too.
struct Presence {
  double present = 0;
  double also_nearby = 0;
  double by_chance = 0;  ///< What `also_nearby` would be if its cells were scattered.

  /// A solution that does not apply is missing from whole regions. A search leaves scattered gaps.
  [[nodiscard]] bool is_by_region() const {
    constexpr double least_clustering = 0.35;
    return also_nearby - by_chance >= least_clustering * (present - by_chance);
  }
};

inline std::vector<Presence> presence_of(const Times& times) {
  const NearestProblems neighbours = times.neighbours();
  std::vector<Presence> result(times.solutions.size());
  for (const ProblemTimes& row : times.rows) {
    const ProblemTimes& nearest = times.rows[neighbours.nearest(row.problem, 2).back().row];
    for (const Cell& cell : row.cells) {
      result[cell.solution].present += 1;
      result[cell.solution].also_nearby += nearest.find(cell.solution) != nullptr ? 1 : 0;
    }
  }
  for (Presence& each : result)
    each.by_chance = each.present * each.present / static_cast<double>(times.rows.size());
  return result;
}

inline bool looks_searched(const Times& times) {
  constexpr double few_gaps = 0.25;
  Presence all;
  for (const Presence& each : presence_of(times)) {
    all = {all.present + each.present, all.also_nearby + each.also_nearby,
           all.by_chance + each.by_chance};
  }
  const auto cells = static_cast<double>(times.rows.size() * times.solutions.size());
  return all.present < (1 - few_gaps) * cells && !all.is_by_region();
}

/// Leaves out the problems on which nothing is timed.
inline Result<Times> times_of(const TimingTable& table) {
  KERNSEL_TRY(check_table(table));
  Times times{table.schema, table.device, table.solutions, table.settings, table.bans};
  std::sort(times.bans.begin(), times.bans.end(),
            [](const Ban& a, const Ban& b) { return a.solution < b.solution; });
  std::vector<std::string>& names = times.solutions;
  std::sort(names.begin(), names.end());
  if (const auto twin = std::adjacent_find(names.begin(), names.end()); twin != names.end()) {
    return fail(ErrorCode::invalid_value, "the table lists the solution '{}' twice", *twin);
  }
  std::vector<std::uint32_t> sorted_place;
  for (const std::string& name : table.solutions) {
    const auto place = std::lower_bound(names.begin(), names.end(), name) - names.begin();
    if (!table.settings.empty())
      times.settings[static_cast<std::size_t>(place)] = table.settings[sorted_place.size()];
    sorted_place.push_back(static_cast<std::uint32_t>(place));
  }

  std::vector<ProblemTimes> rows;
  for (std::size_t i = 0; i < table.problems.size(); ++i) {
    rows.push_back({table.problems[i], table.folds.empty() ? 0 : table.folds[i], {}});
  }
  for (const TimingTable::Entry& entry : table.entries) {
    rows[entry.problem].cells.push_back(
        {sorted_place[entry.solution], entry.outcome, entry.time_us, 0, entry.checked,
         entry.won && entry.outcome == Outcome::timed, entry.workspace});
  }
  std::sort(rows.begin(), rows.end(),
            [](const ProblemTimes& a, const ProblemTimes& b) { return a.problem < b.problem; });
  for (ProblemTimes& row : rows) {
    std::sort(row.cells.begin(), row.cells.end(),
              [](const Cell& a, const Cell& b) { return a.solution < b.solution; });
    for (std::size_t i = 1; i < row.cells.size(); ++i) {
      if (row.cells[i].solution != row.cells[i - 1].solution) continue;
      return fail(ErrorCode::invalid_value, "the table has two entries for '{}' on {}",
                  names[row.cells[i].solution], table.schema.text(row.problem));
    }
    if (!times.rows.empty() && times.rows.back().problem == row.problem) {
      return fail(ErrorCode::invalid_value, "the table lists the problem {} twice",
                  table.schema.text(row.problem));
    }
    row.defer_to_winner();
    if (row.compare()) times.rows.push_back(std::move(row));
  }
  if (times.rows.empty()) {
    return fail(ErrorCode::invalid_value, "too few rows: no solution is timed on any problem");
  }
  times.gaps_are_untried =
      table.missing == Missing::unknown ? looks_searched(times) : table.missing == Missing::untried;
  return times;
}

/// What is assumed of a solution where it was not tried: as much as two cells, with a poor score.
/// So one that won its only try does not lead everywhere.
inline constexpr double untried_score = 0.3;
inline constexpr double untried_weight = 2;

/// The solutions that may be shipped, by descending geometric mean of their scores. A failure
/// counts as very slow.
inline std::vector<std::uint32_t> overall_order(const Times& times) {
  constexpr double failure = 0.01;
  struct Mean {
    double sum = 0;
    double count = 0;
  };
  std::vector<Mean> means(times.solutions.size());
  for (const ProblemTimes& row : times.rows) {
    for (const Cell& cell : row.cells) {
      if (cell.outcome == Outcome::inadmissible) continue;
      Mean& mean = means[cell.solution];
      mean.sum += std::log(cell.has_time() ? cell.relative : failure);
      mean.count += 1;
    }
  }
  const std::vector<bool> shippable = times.shippable();
  std::vector<std::uint32_t> order;
  for (std::uint32_t solution = 0; solution < means.size(); ++solution) {
    Mean& mean = means[solution];
    const double doubt =
        std::min(untried_weight, static_cast<double>(times.rows.size()) - mean.count);
    mean = {mean.sum + doubt * std::log(untried_score), mean.count + doubt};
    if (shippable[solution]) order.push_back(solution);
  }
  std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return means[a].sum / means[a].count > means[b].sum / means[b].count;
  });
  return order;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
