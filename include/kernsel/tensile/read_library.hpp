#pragma once

#include <kernsel/formats/library_json.hpp>
#include <kernsel/tensile/unknown_fields.hpp>
#include <kernsel/tree/library_file.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_INLINE Result<SharedLibrary> read_any_library(const std::string& path,
                                                             const ProblemTraits& traits,
                                                             UnknownFields unknown_fields);

}  // namespace detail

/// Opens a kernsel library file, its JSON form (`.json`), a master of hipBLASLt or rocBLAS (`.dat`,
/// `.dat.zlib`) or a folder of masters. Their libraries are for GemmProblem.
template <class Problem>
Result<Library<Problem>> read_library(const std::string& path,
                                      const std::vector<NodeKind<Problem>>& own_kinds = {},
                                      UnknownFields unknown_fields = UnknownFields::refuse) {
  return detail::typed_library<Problem>(
      detail::read_any_library(path, detail::problem_traits(own_kinds), unknown_fields));
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/tensile/detail/read_library_body.hpp>
#endif
