#pragma once

#include <kernsel/tree/detail/loaded_library.hpp>
#include <kernsel/tree/detail/problem_traits.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A library that has not been loaded yet.
struct StoredLibrary {
  LibraryFacts facts;
  std::unique_ptr<PartSource> source;
};

KERNSEL_DETAIL_INLINE Result<SharedLibrary> open_tree(StoredLibrary stored,
                                                      const ProblemTraits& traits);

/// Parts that are already in memory.
class PartsInMemory : public PartSource {
 public:
  PartsInMemory(std::string file, std::map<std::string, Document> parts)
      : file_(std::move(file)), parts_(std::move(parts)) {}

  Result<PartDocument> read(const std::string& name) override {
    const auto part = parts_.find(name);
    if (part == parts_.end()) {
      return fail(ErrorCode::bad_file, "{}: the part '{}' is missing", file_, name);
    }
    PartDocument result{name.empty() || file_.empty() ? file_ : file_ + ": part " + name, {}};
    result.document.value = result.document.adopt(part->second);
    return result;
  }

 private:
  std::string file_;
  std::map<std::string, Document> parts_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/tree/detail/open_tree_body.hpp>
#endif
