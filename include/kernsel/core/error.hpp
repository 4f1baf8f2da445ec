#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <tl/expected.hpp>

#include <kernsel/core/detail/compiled.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

enum class ErrorCode : std::uint8_t {
  invalid_value,  ///< An argument, option or setting is wrong.
  bad_file,       ///< A file's content is damaged, unknown or past a limit.
  io,             ///< The system could not read or write a file.
  not_found,      ///< Nothing has that name or index.
  no_solution,    ///< No solution is admitted.
  refused,        ///< A solution declined to run, and queued no work.
  runtime,        ///< The HIP or host runtime failed.
  plugin,         ///< A plugin failed.
  cancelled,
};

/// A failure, with a message that names the place and the cause.
class Error {
 public:
  Error(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  /// Allocates nothing, for warm paths. The text must outlive the error.
  static Error literal(ErrorCode code, const char* text) {
    Error error(code, {});
    error.literal_ = text;
    return error;
  }

  [[nodiscard]] ErrorCode code() const { return code_; }
  [[nodiscard]] std::string_view message() const {
    return literal_ != nullptr ? std::string_view(literal_) : std::string_view(message_);
  }

  /// The same failure, with a file, line or field in front of its message.
  [[nodiscard]] Error at(std::string_view place) const {
    return {code_, fmt::format("{}: {}", place, message())};
  }

 private:
  ErrorCode code_;
  const char* literal_ = nullptr;
  std::string message_;
};

/// Converts to any Result.
using Failure = tl::unexpected<Error>;

// nvcc would warn about every assignment to a Result.
#ifdef __NVCC__
#define KERNSEL_DETAIL_MUST_USE
#else
#define KERNSEL_DETAIL_MUST_USE [[nodiscard]]
#endif

/// A value or an Error. It is a class, not an alias, so that ignoring one draws a warning.
template <class T>
class KERNSEL_DETAIL_MUST_USE Result : public tl::expected<T, Error> {
 public:
  using tl::expected<T, Error>::expected;
};

using Status = Result<void>;

[[nodiscard]] inline Failure fail(Error error) { return Failure(std::move(error)); }

template <class... Args>
[[nodiscard]] Failure fail(ErrorCode code, fmt::format_string<Args...> text, const Args&... args) {
  return fail(Error(code, fmt::vformat(text, fmt::make_format_args(args...))));
}

KERNSEL_DETAIL_END_NAMESPACE

/// Lets `and_then` and `or_else` take a callable that returns a Result.
template <class T>
struct tl::detail::is_expected_impl<kernsel::Result<T>> : std::true_type {};

#define KERNSEL_DETAIL_JOIN_TOKENS(a, b) a##b
#define KERNSEL_DETAIL_JOIN(a, b) KERNSEL_DETAIL_JOIN_TOKENS(a, b)
#define KERNSEL_DETAIL_TRY(result, ...)                                                 \
  do {                                                                                  \
    if (auto&& result = (__VA_ARGS__); !result) return ::kernsel::fail(result.error()); \
  } while (false)
#define KERNSEL_DETAIL_ASSIGN(result, target, ...)     \
  auto result = (__VA_ARGS__);                         \
  if (!result) return ::kernsel::fail(result.error()); \
  target = std::move(*result)

/// Returns from the calling function if the result holds an error.
#define KERNSEL_TRY(...) \
  KERNSEL_DETAIL_TRY(KERNSEL_DETAIL_JOIN(kernsel_tried_, __LINE__), __VA_ARGS__)

/// `KERNSEL_ASSIGN(auto value, function())`: takes the value, or returns the error.
#define KERNSEL_ASSIGN(target, ...) \
  KERNSEL_DETAIL_ASSIGN(KERNSEL_DETAIL_JOIN(kernsel_result_, __LINE__), target, __VA_ARGS__)
