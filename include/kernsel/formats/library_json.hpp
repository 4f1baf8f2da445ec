#pragma once

#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tree/library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_INLINE Result<std::string> json_form(const LibraryCore& library,
                                                    const std::optional<Device>& device);

}  // namespace detail

/// With a device, only what that device reaches. `read_library` reads it back.
template <class Problem>
Result<std::string> library_json(const Library<Problem>& library,
                                 const std::optional<Device>& device = std::nullopt) {
  return detail::json_form(*library.tree(), device);
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/formats/detail/library_json_body.hpp>
#endif
