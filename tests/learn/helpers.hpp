#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <kernsel/learn/evaluate.hpp>

#include "learn/tiled_timings.hpp"
#include "support/results.hpp"

namespace kernsel::test {

inline LearnOptions using_model(Model model) {
  LearnOptions options;
  options.model = model;
  return options;
}

/// Problems with the one size `n`. A time of 0 is untried.
inline TimingTable table_of(const std::vector<std::string>& solutions,
                            const std::vector<std::pair<std::int64_t, std::vector<double>>>& rows) {
  TimingTable table{{"", {{"n"}}}, {}, {}, {}, solutions, {}};
  for (const auto& [size, times] : rows) {
    for (std::uint32_t solution = 0; solution < times.size(); ++solution) {
      if (times[solution] == 0) continue;
      table.entries.push_back(
          {static_cast<std::uint32_t>(table.problems.size()), solution, times[solution]});
    }
    table.problems.push_back({{size}});
  }
  return table;
}

/// `times(n)` for n = 100, 200, ... 4000.
template <class Times>
TimingTable line_of(const std::vector<std::string>& solutions, const Times& times) {
  std::vector<std::pair<std::int64_t, std::vector<double>>> rows;
  for (std::int64_t n = 100; n <= 4000; n += 100) rows.emplace_back(n, times(n));
  return table_of(solutions, rows);
}

template <class Problem>
Selection best_for(const Library<Problem>& library, const Problem& problem,
                   const Device& device = {}) {
  return must(Selector<Problem>(library, device).find_best_solution({problem}));
}

template <class Problem>
std::vector<std::string> ranking_for(const Library<Problem>& library, const Problem& problem,
                                     std::int64_t count = 1000) {
  std::vector<std::string> names;
  for (const Selection& selection :
       must(Selector<Problem>(library, {}).find_top_solutions({problem}, count))) {
    names.emplace_back(selection.solution->name);
  }
  return names;
}

inline std::string pick_for(const Library<AnyProblem>& library, std::int64_t n) {
  return ranking_for(library, {{n}}, 1).at(0);
}

}  // namespace kernsel::test
