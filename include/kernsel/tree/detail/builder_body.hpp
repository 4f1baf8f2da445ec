#pragma once

#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/detail/open_tree.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_INLINE Result<SharedLibrary> build_tree(Schema schema,
                                                       const std::vector<SolutionSpec>& solutions,
                                                       const NodeSpec& root,
                                                       const ProblemTraits& traits) {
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
  return open_tree(
      {{"", std::move(schema), true, ""},
       std::make_unique<PartsInMemory>("", std::map<std::string, Document>{{"", main}})},
      traits);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
