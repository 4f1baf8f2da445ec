#pragma once

#include <chrono>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

using Seconds = std::chrono::duration<double>;

namespace detail {

inline std::int64_t microseconds_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
