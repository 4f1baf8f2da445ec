#pragma once

#include <string_view>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The bytes of a library file inside a program, as `kernsel_embed_library` provides them.
struct EmbeddedLibrary {
  std::string_view bytes;  ///< They outlive the library.
  std::string_view name = "embedded library";
};

KERNSEL_DETAIL_END_NAMESPACE
