#pragma once

#include <kernsel/formats/detail/json_form.hpp>
#include <kernsel/formats/library_json.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_INLINE Result<std::string> json_form(const LibraryCore& library,
                                                    const std::optional<Device>& device) {
  return library_json(tree_of(library), device ? &*device : nullptr);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
