#pragma once

#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Failure gpu_failure(std::string_view platform, int error, const char* text,
                           std::string_view attempt) {
  return fail(ErrorCode::runtime, "{} failed: {} ({} error {})", attempt, text, platform, error);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
