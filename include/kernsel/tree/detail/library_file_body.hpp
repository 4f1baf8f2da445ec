#pragma once

#include <kernsel/tree/detail/file_format.hpp>
#include <kernsel/tree/library_file.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_INLINE Result<SharedLibrary> load_file(const std::string& path,
                                                      const ProblemTraits& traits) {
  KERNSEL_ASSIGN(auto stored, open_library_file(path));
  return open_tree(std::move(stored), traits);
}

KERNSEL_DETAIL_INLINE Result<SharedLibrary> load_embedded(const EmbeddedLibrary& embedded,
                                                          const ProblemTraits& traits) {
  KERNSEL_ASSIGN(auto stored, LibraryFile::open(std::make_unique<LibraryFile>(
                                  std::string(embedded.name), embedded.bytes, nullptr)));
  return open_tree(std::move(stored), traits);
}

KERNSEL_DETAIL_INLINE Result<SharedLibrary> retyped(const LibraryCore& library,
                                                    const ProblemTraits& traits) {
  KERNSEL_ASSIGN(std::string bytes, file_bytes(library, std::nullopt));
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  KERNSEL_ASSIGN(auto stored,
                 LibraryFile::open(std::make_unique<LibraryFile>(library.file(), *owner, owner)));
  return open_tree(std::move(stored), traits);
}

KERNSEL_DETAIL_INLINE Result<std::string> file_bytes(const LibraryCore& library,
                                                     const std::optional<Device>& device) {
  return library_bytes(tree_of(library), device ? &*device : nullptr);
}

KERNSEL_DETAIL_INLINE Status save_file(const LibraryCore& library, const std::string& path,
                                       const std::optional<Device>& device) {
  KERNSEL_ASSIGN(const std::string bytes, file_bytes(library, device));
  return replace_file(path, bytes);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
