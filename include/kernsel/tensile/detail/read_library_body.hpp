#pragma once

#include <kernsel/tensile/detail/stored_library.hpp>
#include <kernsel/tensile/read_library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_INLINE Result<SharedLibrary> read_any_library(const std::string& path,
                                                             const ProblemTraits& traits,
                                                             UnknownFields unknown_fields) {
  KERNSEL_ASSIGN(auto stored, open_stored_library(path, unknown_fields));
  if (!traits.schema && stored.facts.schema.name == Description<GemmProblem>::value.name) {
    return fail(ErrorCode::invalid_value, "{}: is a library of GEMMs: open it for GemmProblem",
                path);
  }
  return open_tree(std::move(stored), traits);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
