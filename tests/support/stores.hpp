#pragma once

#include <kernsel/results/results_store.hpp>

#include "support/results.hpp"

namespace kernsel::test {

/// Softmax problems of the form {dtype, rows, columns}, with two engines at version 1.
inline ResultsScope softmax_scope() {
  return {{"softmax", {{"dtype", Role::kind, {"f16", "f32"}}, {"rows"}, {"columns"}}},
          {"gfx90a", 104},
          CacheMode::cold,
          {{"tiled", 1}, {"simple", 1}}};
}

inline Measurement timed(std::string solution, double time_us, std::uint32_t version = 1) {
  Measurement measurement{std::move(solution), version, CacheMode::cold};
  measurement.time_us = time_us;
  return measurement;
}

/// Those of `solutions` that have no current entry.
inline std::vector<std::string> untried_in(const ResultsStore& store, const ResultsScope& scope,
                                           const AnyProblem& problem,
                                           std::vector<std::string> solutions) {
  for (const Measurement& entry : must(store.measurements(scope, problem))) {
    solutions.erase(std::remove(solutions.begin(), solutions.end(), entry.solution),
                    solutions.end());
  }
  return solutions;
}

/// `name=time` for each current entry.
inline std::vector<std::string> times_in(const ResultsStore& store, const ResultsScope& scope,
                                         const AnyProblem& problem) {
  std::vector<std::string> result;
  for (const Measurement& entry : must(store.measurements(scope, problem))) {
    result.push_back(fmt::format("{}={}", entry.solution, entry.time_us));
  }
  return result;
}

}  // namespace kernsel::test
