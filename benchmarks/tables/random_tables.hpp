// Libraries and problems of random sizes.
#pragma once

#include <cmath>
#include <random>

#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tree/testing.hpp>

namespace benchmark {

using Requests = std::vector<kernsel::Request<kernsel::GemmProblem>>;

inline const kernsel::nodes::Names fields{"m", "n", "batch", "k"};

inline std::int64_t any_size(std::mt19937& random) {
  return std::llround(std::exp2(std::uniform_real_distribution<>(4, 16)(random)));
}

inline Requests any_requests(std::mt19937& random, std::size_t count) {
  Requests requests(count);
  for (auto& [problem, limits] : requests) {
    problem.m = any_size(random), problem.n = any_size(random), problem.k = any_size(random);
    problem = problem.completed();
  }
  return requests;
}

inline std::vector<kernsel::SolutionSpec> numbered_solutions(std::size_t count) {
  std::vector<kernsel::SolutionSpec> solutions;
  solutions.reserve(count);
  for (std::size_t i = 0; i < count; ++i) solutions.emplace_back(std::to_string(i));
  return solutions;
}

inline std::vector<kernsel::nodes::Entry> any_entries(std::mt19937& random, std::size_t count,
                                                      std::size_t solutions) {
  std::vector<kernsel::nodes::Entry> entries(count);
  for (std::size_t i = 0; i < count; ++i) {
    entries[i] = {{any_size(random), any_size(random), 1, any_size(random)},
                  std::to_string(i % solutions)};
  }
  return entries;
}

/// A grid has no builder, since only hipBLASLt's files hold one. Its entries are a table's.
inline kernsel::NodeSpec grid(const std::vector<kernsel::nodes::Entry>& entries) {
  using namespace kernsel::detail;
  const kernsel::NodeSpec table = kernsel::nodes::exact(fields, entries);
  return node_spec([&](const Document& document, Arena& arena) {
    return arena.map({{"type", "grid"}, {"entries", document.adopt(table.document)["entries"]}});
  });
}

}  // namespace benchmark
