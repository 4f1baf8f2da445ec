#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include <kernsel/core/error.hpp>
#include <kernsel/results/timing_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// How one solution did on one problem.
struct Grade {
  std::uint32_t solution = 0;
  Outcome outcome = Outcome::timed;
  double time_us = 0;
  double relative = 0;  ///< The problem's best time over this time; 0 with no time.

  [[nodiscard]] bool has_time() const {
    return outcome == Outcome::timed || outcome == Outcome::dropped;
  }
};

struct Sample {
  AnyProblem problem;
  std::uint32_t fold = 0;
  std::vector<Grade> grades;  ///< By ascending solution.

  [[nodiscard]] const Grade* find(std::uint32_t solution) const {
    const auto found = std::partition_point(grades.begin(), grades.end(), [&](const Grade& grade) {
      return grade.solution < solution;
    });
    return found != grades.end() && found->solution == solution ? &*found : nullptr;
  }

  /// What a pick scores that has no time here: it is taken to be as bad as the slowest that has.
  [[nodiscard]] double slowest() const {
    double least = 1;
    for (const Grade& grade : grades) {
      if (grade.has_time()) least = std::min(least, grade.relative);
    }
    return least;
  }

  /// The timed grades, fastest first.
  [[nodiscard]] std::vector<Grade> ranked(std::size_t most) const {
    std::vector<Grade> result;
    for (const Grade& grade : grades) {
      if (grade.outcome == Outcome::timed) result.push_back(grade);
    }
    const auto end = result.begin() + static_cast<std::ptrdiff_t>(std::min(most, result.size()));
    std::partial_sort(result.begin(), end, result.end(), [](const Grade& a, const Grade& b) {
      return a.relative != b.relative ? a.relative > b.relative : a.solution < b.solution;
    });
    return {result.begin(), end};
  }

  /// Sets each `relative`. False if nothing is timed, which leaves nothing to compare with.
  bool grade() {
    // A dropped solution lost to the winner, whatever its rough time says.
    constexpr double best_dropped = 0.9;
    constexpr double least_relative = 1e-12;
    double best = 0;
    for (const Grade& each : grades) {
      if (each.outcome == Outcome::timed && (best == 0 || each.time_us < best)) best = each.time_us;
    }
    for (Grade& each : grades) {
      const double most = each.outcome == Outcome::dropped ? best_dropped : 1;
      each.relative = each.has_time() ? std::clamp(best / each.time_us, least_relative, most) : 0;
    }
    return best > 0;
  }
};

/// A timing table by problem. Problems and solutions are sorted, so that nothing learned depends
/// on the order of the rows.
struct Samples {
  Schema schema;
  std::vector<std::string> solutions;
  std::vector<Sample> rows;

  template <class Wanted>
  [[nodiscard]] Samples where(Wanted wanted) const {
    Samples result{schema, solutions, {}};
    for (const Sample& row : rows) {
      if (wanted(row)) result.rows.push_back(row);
    }
    return result;
  }

  /// Without the other solutions' grades. What is left still compares with the best of all.
  [[nodiscard]] Samples only(const std::vector<std::uint32_t>& kept) const {
    std::vector<bool> is_kept(solutions.size());
    for (const std::uint32_t solution : kept) is_kept[solution] = true;
    Samples result{schema, solutions, {}};
    for (const Sample& row : rows) {
      Sample& copy = result.rows.emplace_back(Sample{row.problem, row.fold, {}});
      std::copy_if(row.grades.begin(), row.grades.end(), std::back_inserter(copy.grades),
                   [&](const Grade& grade) { return is_kept[grade.solution]; });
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

inline std::vector<std::size_t> positions_of(const Schema& schema, Role role) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    if (schema.fields[i].role == role) positions.push_back(i);
  }
  return positions;
}

inline std::vector<std::int64_t> values_at(const AnyProblem& problem,
                                           const std::vector<std::size_t>& positions) {
  std::vector<std::int64_t> values;
  values.reserve(positions.size());
  for (const std::size_t position : positions) values.push_back(problem.values[position]);
  return values;
}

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
  for (std::size_t i = 0; i < table.entries.size(); ++i) {
    const TimingTable::Entry& entry = table.entries[i];
    if (entry.problem >= table.problems.size() || entry.solution >= table.solutions.size()) {
      return fail(ErrorCode::invalid_value,
                  "entry {} names a problem or solution that the table lacks", i);
    }
    if (Grade{0, entry.outcome}.has_time() &&
        !(std::isfinite(entry.time_us) && entry.time_us > 0)) {
      return fail(ErrorCode::invalid_value, "the time of '{}' on {} is {}, not a positive number",
                  table.solutions[entry.solution], table.schema.text(table.problems[entry.problem]),
                  entry.time_us);
    }
  }
  return {};
}

/// Leaves out the problems on which nothing is timed.
inline Result<Samples> samples_of(const TimingTable& table) {
  KERNSEL_TRY(check_table(table));
  Samples samples{table.schema, table.solutions, {}};
  std::vector<std::string>& names = samples.solutions;
  std::sort(names.begin(), names.end());
  if (const auto twin = std::adjacent_find(names.begin(), names.end()); twin != names.end()) {
    return fail(ErrorCode::invalid_value, "the table lists the solution '{}' twice", *twin);
  }
  std::vector<std::uint32_t> sorted_place;
  for (const std::string& name : table.solutions) {
    const auto place = std::lower_bound(names.begin(), names.end(), name) - names.begin();
    sorted_place.push_back(static_cast<std::uint32_t>(place));
  }

  std::vector<Sample> rows;
  for (std::size_t i = 0; i < table.problems.size(); ++i) {
    rows.push_back({table.problems[i], table.folds.empty() ? 0 : table.folds[i], {}});
  }
  for (const TimingTable::Entry& entry : table.entries) {
    rows[entry.problem].grades.push_back(
        {sorted_place[entry.solution], entry.outcome, entry.time_us});
  }
  std::sort(rows.begin(), rows.end(),
            [](const Sample& a, const Sample& b) { return a.problem < b.problem; });
  for (Sample& row : rows) {
    std::sort(row.grades.begin(), row.grades.end(),
              [](const Grade& a, const Grade& b) { return a.solution < b.solution; });
    for (std::size_t i = 1; i < row.grades.size(); ++i) {
      if (row.grades[i].solution != row.grades[i - 1].solution) continue;
      return fail(ErrorCode::invalid_value, "the table has two entries for '{}' on {}",
                  names[row.grades[i].solution], table.schema.text(row.problem));
    }
    if (!samples.rows.empty() && samples.rows.back().problem == row.problem) {
      return fail(ErrorCode::invalid_value, "the table lists the problem {} twice",
                  table.schema.text(row.problem));
    }
    if (row.grade()) samples.rows.push_back(std::move(row));
  }
  if (samples.rows.empty()) {
    return fail(ErrorCode::invalid_value, "too few rows: no solution is timed on any problem");
  }
  return samples;
}

/// The solutions that have a time anywhere, by descending geometric mean of relative performance
/// over the problems on which they were tried. A failure counts as very slow.
inline std::vector<std::uint32_t> overall_order(const Samples& samples) {
  constexpr double failure = 0.01;
  struct Mean {
    double sum = 0;
    double count = 0;
    bool has_time = false;
  };
  std::vector<Mean> means(samples.solutions.size());
  for (const Sample& row : samples.rows) {
    for (const Grade& grade : row.grades) {
      if (grade.outcome == Outcome::inadmissible) continue;
      Mean& mean = means[grade.solution];
      mean.sum += std::log(grade.has_time() ? grade.relative : failure);
      mean.count += 1;
      mean.has_time = mean.has_time || grade.has_time();
    }
  }
  std::vector<std::uint32_t> order;
  for (std::uint32_t solution = 0; solution < means.size(); ++solution) {
    if (means[solution].has_time) order.push_back(solution);
  }
  std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return means[a].sum / means[a].count > means[b].sum / means[b].count;
  });
  return order;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
