#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kernsel/results/timing_table.hpp>
#include <kernsel/runtime/cache_mode.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Why no more samples were taken.
enum class StopReason : std::uint8_t {
  none,       ///< It was not timed.
  converged,  ///< The spread became small enough, or the race was decided.
  sample_limit,
  time_limit,
  too_slow,  ///< It could no longer win.
  cancelled,
};

enum class FailureReason : std::uint8_t {
  none,
  build,         ///< It did not compile or load.
  launch,        ///< Its launch returned an error.
  wrong_output,  ///< It failed the output check.
  bad_time,      ///< The timer gave zero, a negative or a non-finite time.
  crashed,       ///< It ended its process.
  hung,
};

/// One timing of a solution on a problem and device, or the reason why there is none.
struct Measurement {
  std::string solution;  ///< `tiled[tile_m=64,split_k=2]`
  std::uint32_t engine_version = 1;
  CacheMode cache_mode = CacheMode::warm;

  Outcome outcome = Outcome::timed;
  double time_us = 0;  ///< Of one launch: positive and finite if timed or dropped, and otherwise 0.
  double spread = 0;   ///< The samples' deviation, as a fraction of the time.
  std::uint32_t samples = 0;
  StopReason stop_reason = StopReason::none;
  FailureReason failure = FailureReason::none;
  std::string message;  ///< Why it failed or is inadmissible.
  std::uint64_t workspace = 0;

  std::string compiler;  ///< What built the kernel, with its version.
  std::string runtime;   ///< What ran it, with its version.
  /// A digest of the reference's outputs and the tolerances. A tuner checks again if its own
  /// differs.
  std::string checked_against = {};
  /// When the run that last checked it began, in microseconds since 1970.
  std::int64_t run = 0;
};

namespace detail {

/// Stores hold these as the `message` of a time, and as `checked_against`.
inline constexpr std::string_view unchecked_mark = "its output was not checked";
inline constexpr std::string_view recheck_mark = "recheck";

inline bool has_time(const Measurement& entry) {
  return entry.outcome == Outcome::timed || entry.outcome == Outcome::dropped;
}

/// Whether it ran, and its output was right.
inline bool has_passed(const Measurement& entry) {
  return has_time(entry) && entry.message != unchecked_mark;
}

/// Why the measurement bans its solution, or nothing. One that did not build or launch returns an
/// error when it is tried, so it does no harm.
inline std::string_view ban_cause(const Measurement& entry) {
  if (entry.outcome != Outcome::failed) return {};
  if (entry.failure == FailureReason::wrong_output) return "gave a wrong output";
  if (entry.failure == FailureReason::crashed) return "crashed";
  return entry.failure == FailureReason::hung ? "hung" : "";
}

// Stores hold these words, so they are part of the format.
constexpr std::array<std::string_view, 4> words_of(Outcome /*type*/) {
  return {"timed", "dropped", "failed", "inadmissible"};
}
constexpr std::array<std::string_view, 2> words_of(CacheMode /*type*/) { return {"cold", "warm"}; }
constexpr std::array<std::string_view, 6> words_of(StopReason /*type*/) {
  return {"none", "converged", "sample_limit", "time_limit", "too_slow", "cancelled"};
}
constexpr std::array<std::string_view, 7> words_of(FailureReason /*type*/) {
  return {"none", "build", "launch", "wrong_output", "bad_time", "crashed", "hung"};
}

template <class Enum>
constexpr std::string_view word_of(Enum value) {
  return words_of(value).at(static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> from_word(std::string_view word) {
  constexpr auto words = words_of(Enum{});
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == word) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace detail

[[nodiscard]] constexpr std::string_view name_of(Outcome value) { return detail::word_of(value); }
[[nodiscard]] constexpr std::string_view name_of(CacheMode value) { return detail::word_of(value); }
[[nodiscard]] constexpr std::string_view name_of(StopReason value) {
  return detail::word_of(value);
}
[[nodiscard]] constexpr std::string_view name_of(FailureReason value) {
  return detail::word_of(value);
}

KERNSEL_DETAIL_END_NAMESPACE
