#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <gmock/gmock.h>

#include <kernsel/core/error.hpp>

namespace kernsel::test {

/// The value of a result. An error ends the test with its message.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(std::string(result.error().message()));
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// The message of a result's error, or a text that no message holds.
template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "(succeeded)" : std::string(result.error().message());
}

/// Matches a text that holds every piece.
template <class... Pieces>
auto mentions(const Pieces&... pieces) {
  return ::testing::AllOf(::testing::HasSubstr(pieces)...);
}

}  // namespace kernsel::test
