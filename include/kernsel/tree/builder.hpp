#pragma once

#include <kernsel/tree/detail/open_tree.hpp>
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

inline Result<StoredLibrary> stored_library(Schema schema,
                                            const std::vector<SolutionSpec>& solutions,
                                            const NodeSpec& root) {
  Document main;
  Reader in("", *main.arena);
  SolutionPacker packer(in);
  std::map<std::string_view, std::size_t> places;
  for (const SolutionSpec& solution : solutions) {
    const std::size_t position = places.size();
    const Reader::Place place(in, "solutions", position);
    if (!places.emplace(solution.name, position).second) {
      in.reject("two solutions have the name '{}'", solution.name);
    }
    packer.add({solution.name, solution.kernel, solution.index.value_or(position), solution.needs,
                stored(solution.device, *main.arena), solution.when.document.value, Value(),
                solution.rule, solution.engine_version});
  }
  main.value =
      main.arena->map({{"solutions", packer.finish()}, {"root", main.adopt(root.document)}});
  KERNSEL_TRY(in.status());
  return StoredLibrary{
      {"", std::move(schema), true, ""},
      std::make_unique<PartsInMemory>("", std::map<std::string, Document>{{"", main}})};
}

}  // namespace detail

/// Checks and compiles a tree. The error names the node and field at fault.
template <class Problem>
Result<Library<Problem>> build_library(const std::vector<SolutionSpec>& solutions,
                                       const NodeSpec& root,
                                       const std::vector<NodeKind<Problem>>& own_kinds = {}) {
  KERNSEL_ASSIGN(auto stored, detail::stored_library(schema_of<Problem>(), solutions, root));
  return detail::open_tree<Problem>(std::move(stored), own_kinds);
}

/// For problems whose type is known only at run time.
template <class Problem = AnyProblem>
Result<Library<Problem>> build_library(Schema schema, const std::vector<SolutionSpec>& solutions,
                                       const NodeSpec& root) {
  KERNSEL_ASSIGN(auto stored, detail::stored_library(std::move(schema), solutions, root));
  return detail::open_tree<Problem>(std::move(stored), {});
}

KERNSEL_DETAIL_END_NAMESPACE
