#pragma once

#include <kernsel/tree/library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

enum class Language : std::uint8_t {
  c,       ///< A C99 header, which C++ can include too.
  python,  ///< A module for Python 3.9 or later.
};

struct SourceOptions {
  std::string prefix = "selector";  ///< Starts every name in a C header.
  /// Empty: those that the library names, and then `any` if it has rows for every device.
  std::vector<Device> devices = {};
};

namespace detail {
KERNSEL_DETAIL_INLINE Result<std::string> source_of(const LibraryCore& library, Language language,
                                                    const SourceOptions& options);
}  // namespace detail

/// Source that ranks as the library does under the default Limits, keeps to its bans, and needs
/// only the language's standard library. What it could not rank exactly is an error.
template <class Problem>
Result<std::string> selector_source(const Library<Problem>& library, Language language,
                                    const SourceOptions& options = {}) {
  return detail::source_of(*library.tree(), language, options);
}

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/generate/detail/source_body.hpp>
#endif
