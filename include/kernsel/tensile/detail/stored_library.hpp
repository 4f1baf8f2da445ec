#pragma once

#include <kernsel/tensile/unknown_fields.hpp>
#include <kernsel/tree/detail/open_tree.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Any file or folder that `read_library` takes, before its problem type is known.
KERNSEL_DETAIL_INLINE Result<StoredLibrary> open_stored_library(
    const std::string& path, UnknownFields unknown_fields = UnknownFields::refuse);

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/tensile/detail/stored_library_body.hpp>
#endif
