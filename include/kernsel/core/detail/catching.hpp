#pragma once

#include <exception>

#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Calls code that is not ours and returns a Result, and turns what it throws into an error.
template <class Function>
auto catching(const Function& call) -> decltype(call()) {
#ifdef __cpp_exceptions
  try {
    return call();
  } catch (const std::exception& thrown) {
    return fail(ErrorCode::plugin, "it threw an exception: {}", thrown.what());
  } catch (...) {
    return fail(ErrorCode::plugin, "it threw an exception");
  }
#else
  return call();
#endif
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
