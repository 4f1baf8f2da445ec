#pragma once

#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tree/library_file.hpp>
#include <kernsel/tree/testing.hpp>

#include "support/files.hpp"
#include "support/results.hpp"

namespace kernsel::test {

using testing::best_name;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::Shape;
using testing::top_names;

inline const Device any_gpu = testing::device("gfx942", 304);

inline Selector<Shape> selector_of(const NodeSpec& root, std::vector<SolutionSpec> particular = {},
                                   const Device& device = any_gpu, SelectOptions options = {}) {
  return {must(testing::library(root, std::move(particular))), device, std::move(options)};
}

inline NodeSpec singles(const nodes::Names& names) {
  std::vector<NodeSpec> children;
  for (const std::string& name : names) children.push_back(nodes::single(name));
  return nodes::in_order(children);
}

inline std::vector<std::string> names_of(const std::vector<const Solution*>& solutions) {
  std::vector<std::string> names;
  names.reserve(solutions.size());
  for (const Solution* solution : solutions) names.emplace_back(solution->name);
  return names;
}

}  // namespace kernsel::test
