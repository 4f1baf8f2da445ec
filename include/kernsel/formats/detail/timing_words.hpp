#pragma once

#include <array>

#include <kernsel/formats/detail/cells.hpp>
#include <kernsel/formats/timing_options.hpp>
#include <kernsel/results/timing_table.hpp>

// How people and benchmark tools name the columns of timings.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The words of a column's name, in lower case: `GPU Time (sec)`, `DurationNs` and `time_ms`.
inline std::vector<std::string> name_words(std::string_view name) {
  std::string spaced;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool is_hump = i > 1 && name[i] >= 'A' && name[i] <= 'Z' && name[i - 1] >= 'a';
    spaced.append(is_hump ? " " : "") += name[i];
  }
  std::vector<std::string> words;
  for (const std::string_view word : words_in(spaced, " _-.:()[]/%"))
    words.push_back(lowercase(word));
  return words;
}

inline bool has_word(std::string_view name, std::string_view list) {
  const std::vector<std::string> words = name_words(name);
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return is_among(word, list); });
}

inline constexpr std::array<std::string_view, 5> time_unit_names{"s", "ms", "us", "ns", "rate"};

inline std::optional<TimeUnit> time_unit_of(std::string_view word) {
  if (is_among(word, "s sec secs second seconds")) return TimeUnit::s;
  if (is_among(word, "ms msec msecs millis milliseconds")) return TimeUnit::ms;
  if (is_among(word, "us usec usecs micros microseconds \xC2\xB5s \xCE\xBCs")) return TimeUnit::us;
  if (is_among(word, "ns nsec nsecs nanos nanoseconds")) return TimeUnit::ns;
  return std::nullopt;
}

inline double microseconds(double value, TimeUnit unit) {
  if (unit == TimeUnit::rate) return 1e6 / value;
  return unit == TimeUnit::ns ? value / 1e3
                              : value * std::array{1e6, 1e3, 1.0}[static_cast<std::size_t>(unit)];
}

inline bool is_rate_name(std::string_view name) {
  const std::string lower = lowercase(name);
  return contains(lower, "flop") || contains(lower, "/s") ||
         contains(column_key(name), "per_sec") ||
         has_word(name, "throughput bandwidth bw gbps gbs tbps tops gops speedup perf performance");
}

inline constexpr std::string_view time_words =
    "time times latency duration elapsed runtime timing walltime";
inline constexpr std::string_view centre_words = "median p50 mean avg average min best";
inline constexpr std::string_view side_time_words =
    "std stdev stddev sd max p90 p95 p99 err error noise variance compile compilation build warmup "
    "start end unit steps overhead";

/// A bare `s` or `ns` is as likely a size.
inline std::optional<TimeUnit> unit_in_name(std::string_view name) {
  const std::vector<std::string> words = name_words(name);
  if (words.empty() || is_rate_name(name) || (words.size() == 1 && is_among(words[0], "s ns")))
    return std::nullopt;
  if (words.back() == "s" && !has_word(name, time_words) && !has_word(name, centre_words) &&
      !contains(name, "("))
    return std::nullopt;
  return time_unit_of(words.back());
}

/// How well a name suits the column of times; 0 if not at all.
inline int time_rank(std::string_view name) {
  if (column_key(name) == "time_us") return 100;
  const bool has_unit = unit_in_name(name).has_value();
  if (is_rate_name(name) || has_word(name, side_time_words) ||
      (!has_unit && !has_word(name, time_words)))
    return 0;
  return 10 + (has_unit ? 20 : 0) + (has_word(name, "median p50") ? 8 : 0) +
         (has_word(name, "gpu kernel real") ? 4 : 0) +
         (has_word(name, "mean avg average") ? 2 : 0) + (has_word(name, time_words) ? 1 : 0) -
         (has_word(name, "cpu total") ? 5 : 0);
}

/// `tile16` for `tile16_ms` or `tile16 time (us)`.
inline std::string without_unit(std::string_view name) {
  const auto cut_last = [&](bool (*is_cut)(std::string_view)) {
    const std::string_view bare = name.substr(0, name.find_last_not_of(")] ") + 1);
    const std::size_t start = bare.find_last_of(" _-([");
    if (start == name.npos || !is_cut(lowercase(bare.substr(start + 1)))) return;
    name = bare.substr(0, std::max<std::size_t>(bare.find_last_not_of(" _-([", start) + 1, 1));
  };
  cut_last(
      [](std::string_view word) { return time_unit_of(word).has_value() || is_rate_name(word); });
  cut_last([](std::string_view word) { return is_among(word, time_words); });
  return std::string(name);
}

/// In the order in which they are preferred.
inline constexpr std::string_view solution_names =
    "variant solution kernel kernel_name kernelname benchmark implementation impl algorithm algo "
    "solver provider config method backend name";

/// The number of a row or a repeat, or a remark.
inline bool is_bookkeeping_name(std::string_view name) {
  return starts_with(lowercase(name), "unnamed") ||
         is_among(column_key(name),
                  "# id idx index row no run run_id rep repeat repetition trial iter iteration "
                  "seed timestamp date "
                  "note notes remark remarks comment error_message");
}

inline bool is_measurement_name(std::string_view name) {
  return is_rate_name(name) || unit_in_name(name) || has_word(name, time_words) ||
         is_among(column_key(name),
                  "reps repeats iters iterations std stdev stddev noise cv mean median min max avg "
                  "error err "
                  "errratio err_ratio max_error efficiency bwutil");
}

inline bool is_knob_name(std::string_view name) {
  return has_word(name,
                  "block blocksize tile warps waves wave stages unroll split splitk ksplit "
                  "vector vec threads workgroup wg lds prefetch kpack occupancy") ||
         is_among(column_key(name), "group_m group_size_m bm bn bk wgm");
}

inline bool is_device_name(std::string_view name) {
  return is_among(column_key(name), "device device_name gpu gpu_name arch gfx cu_num cus");
}

inline constexpr std::string_view status_names = "outcome status";
inline constexpr std::string_view success_names = "ok valid success passed correct verified";
inline constexpr std::string_view failure_names = "failed error_occurred";
inline constexpr std::array<std::string_view, 4> outcome_cells{"timed", "dropped", "failed",
                                                               "inadmissible"};

inline bool is_outcome_name(std::string_view name) {
  const std::string key = column_key(name);
  return is_among(key, status_names) || is_among(key, success_names) ||
         is_among(key, failure_names) || key == "skipped";
}

inline std::optional<Outcome> outcome_of_word(std::string_view text) {
  const std::string word = column_key(text);
  if (is_among(word, "timed ok okay success succeeded pass passed correct valid done completed"))
    return Outcome::timed;
  if (word == "dropped") return Outcome::dropped;
  for (const std::string_view piece :
       {"inadmissible", "skip", "unsupported", "not_supported", "invalid"}) {
    if (contains(word, piece)) return Outcome::inadmissible;
  }
  for (const std::string_view piece : {"fail", "error", "timeout", "timed_out", "wrong",
                                       "incorrect", "mismatch", "crash", "oom", "out_of"}) {
    if (contains(word, piece)) return Outcome::failed;
  }
  return std::nullopt;
}

/// `key` is the `column_key` of a name that `is_outcome_name`.
inline Result<Outcome> outcome_in(std::string_view key, std::string_view text) {
  if (text.empty()) return Outcome::timed;
  if (const auto outcome = outcome_of_word(text)) return *outcome;
  const std::string word = lowercase(text);
  // A status of 0 may be an exit code, and so may mean either.
  const bool is_status = is_among(key, status_names);
  const bool yes = is_among(word, is_status ? "true yes" : "true yes y 1 1.0");
  if (!yes && !is_among(word, is_status ? "false no" : "false no n 0 0.0")) {
    return fail(ErrorCode::bad_file, "{} is none of {}", shown(text),
                is_status ? "ok, timed, dropped, failed, inadmissible" : "true, false");
  }
  if (key == "skipped") return yes ? Outcome::inadmissible : Outcome::timed;
  return yes == is_among(key, failure_names) ? Outcome::failed : Outcome::timed;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
