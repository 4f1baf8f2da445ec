#pragma once

#include <kernsel/core/version.hpp>

// A header declares what is slow to compile, and a `detail/*_body.hpp` defines it. Normally the
// header ends by including its body. With the target kernsel::compiled it does not, and the bodies
// are compiled once, into archives.

#ifdef KERNSEL_DETAIL_COMPILED
#define KERNSEL_DETAIL_INLINE
#define KERNSEL_DETAIL_DEFERRED
#define KERNSEL_DETAIL_DEFERRED_BODY
#else
/// Marks both the declaration and the definition of a function that has its body apart.
#define KERNSEL_DETAIL_INLINE inline
/// The same for the internal functions behind <kernsel/kernsel.hpp>, which every file includes. As
/// templates in name only, they are compiled in just those files that call them.
#define KERNSEL_DETAIL_DEFERRED template <int = 0>
#define KERNSEL_DETAIL_DEFERRED_BODY template <int>
#endif

// Linkers refuse a symbol that is thread-local in one file and not in another, and print its name.
// It is hidden, so each shared library chooses its own mode.
#if !defined(__HIP_DEVICE_COMPILE__) && !defined(__CUDA_ARCH__)
KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {
[[gnu::used, gnu::visibility("hidden")]] inline
#ifdef KERNSEL_DETAIL_COMPILED
    thread_local
#endif
    char link_kernsel_compiled_to_every_target_or_to_none = 0;
}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
#endif
