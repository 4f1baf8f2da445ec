#pragma once

#include <kernsel/tree/library_file.hpp>
#include <kernsel/tree/node_specs.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A solution as a library's author states it.
struct SolutionSpec {
  SolutionSpec(std::string solution_name, Condition applies_when = {}, Needs solution_needs = {})
      : name(std::move(solution_name)), when(std::move(applies_when)), needs(solution_needs) {}
  SolutionSpec(const char* solution_name) : name(solution_name) {}

  std::string name;
  Condition when;
  Needs needs;
  DeviceCondition device;
  std::optional<std::int64_t> index;  ///< Unset: its place in the list.
  std::string kernel;
  std::vector<std::uint32_t> rule;   ///< Parameters of the problem type's own rule: `gemm_rule`.
  std::uint32_t engine_version = 0;  ///< A dispatcher skips it under any other; 0 for any.
};

namespace detail {

KERNSEL_DETAIL_INLINE Result<SharedLibrary> build_tree(Schema schema,
                                                       const std::vector<SolutionSpec>& solutions,
                                                       const NodeSpec& root,
                                                       const ProblemTraits& traits);

}  // namespace detail

/// Checks and compiles a tree. The error names the node and field at fault.
template <class Problem>
Result<Library<Problem>> build_library(const std::vector<SolutionSpec>& solutions,
                                       const NodeSpec& root,
                                       const std::vector<NodeKind<Problem>>& own_kinds = {}) {
  return detail::typed_library<Problem>(
      detail::build_tree(schema_of<Problem>(), solutions, root, detail::problem_traits(own_kinds)));
}

/// For problems whose type is known only at run time.
template <class Problem = AnyProblem>
// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved.
Result<Library<Problem>> build_library(Schema schema, const std::vector<SolutionSpec>& solutions,
                                       const NodeSpec& root) {
  return detail::typed_library<Problem>(
      detail::build_tree(std::move(schema), solutions, root, detail::problem_traits<Problem>()));
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/tree/detail/builder_body.hpp>
#endif
