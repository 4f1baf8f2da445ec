#pragma once

#include <kernsel/tree/detail/open_tree.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Any file or folder that `read_library` takes, before its problem type is known.
KERNSEL_DETAIL_INLINE Result<StoredLibrary> open_stored_library(const std::string& path);

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/tensile/detail/stored_library_body.hpp>
#endif
