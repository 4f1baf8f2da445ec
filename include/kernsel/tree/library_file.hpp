#pragma once

#include <kernsel/tree/detail/problem_traits.hpp>
#include <kernsel/tree/embedded_library.hpp>
#include <kernsel/tree/library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_INLINE Result<SharedLibrary> load_file(const std::string& path,
                                                      const ProblemTraits& traits);
KERNSEL_DETAIL_INLINE Result<SharedLibrary> load_embedded(const EmbeddedLibrary& embedded,
                                                          const ProblemTraits& traits);
KERNSEL_DETAIL_INLINE Result<SharedLibrary> retyped(const LibraryCore& library,
                                                    const ProblemTraits& traits);
KERNSEL_DETAIL_INLINE Result<std::string> file_bytes(const LibraryCore& library,
                                                     const std::optional<Device>& device);
KERNSEL_DETAIL_INLINE Status save_file(const LibraryCore& library, const std::string& path,
                                       const std::optional<Device>& device);

}  // namespace detail

/// Opens a file made by `save_library`. Parts are read and checked when a query first needs them.
template <class Problem>
Result<Library<Problem>> load_library(const std::string& path,
                                      const std::vector<NodeKind<Problem>>& own_kinds = {}) {
  return detail::typed_library<Problem>(detail::load_file(path, detail::problem_traits(own_kinds)));
}

template <class Problem>
Result<Library<Problem>> load_library(const EmbeddedLibrary& embedded,
                                      const std::vector<NodeKind<Problem>>& own_kinds = {}) {
  return detail::typed_library<Problem>(
      detail::load_embedded(embedded, detail::problem_traits(own_kinds)));
}

/// The contents of its file; with a device, only what that device reaches.
template <class Problem>
Result<std::string> library_bytes(const Library<Problem>& library,
                                  const std::optional<Device>& device = std::nullopt) {
  return detail::file_bytes(*library.tree(), device);
}

/// Replaces the file in one step, so that a reader never sees half of it.
template <class Problem>
Status save_library(const Library<Problem>& library, const std::string& path,
                    const std::optional<Device>& device = std::nullopt) {
  return detail::save_file(*library.tree(), path, device);
}

/// The same library over another problem type, whose fields are matched by name. This is how one
/// learned from a timing table gets its type.
template <class Problem, class From>
Result<Library<Problem>> library_as(const Library<From>& library) {
  return detail::typed_library<Problem>(
      detail::retyped(*library.tree(), detail::problem_traits<Problem>()));
}

/// The same for a problem type that is known only at run time.
template <class From>
Result<Library<AnyProblem>> library_as(const Schema& schema, const Library<From>& library) {
  return detail::typed_library<AnyProblem>(detail::retyped(*library.tree(), {schema}));
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/tree/detail/library_file_body.hpp>
#endif
