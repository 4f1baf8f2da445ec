#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernsel/core/log.hpp>
#include <kernsel/core/schema.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

enum class TimeUnit : std::uint8_t {
  s,
  ms,
  us,
  ns,
  rate,  ///< A throughput, in any unit: more is better.
};

/// Says what the columns of timings are. What is left out is inferred from their names and values.
struct TimingOptions {
  std::vector<std::string> kinds = {};
  std::vector<std::string> sizes = {};
  std::vector<std::string> knobs = {};
  std::vector<std::string> ignored = {};
  std::string solution = {};
  std::vector<std::string> times = {};  ///< Several, if the table has a column for each solution.
  std::optional<TimeUnit> unit = {};
  /// Only rows that have these values in these columns are read.
  std::vector<std::pair<std::string, std::string>> where = {};
  std::optional<Schema> schema = {};  ///< The problem type, if it is known.
  Logger logger = {};                 ///< Hears what was inferred.
};

KERNSEL_DETAIL_END_NAMESPACE
