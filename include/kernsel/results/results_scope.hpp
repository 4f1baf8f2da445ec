#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <kernsel/core/device.hpp>
#include <kernsel/core/schema.hpp>
#include <kernsel/results/measurement.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The measurements that can be compared with one another.
struct ResultsScope {
  Schema schema;
  Device device;
  CacheMode cache_mode = CacheMode::warm;
  /// Today's version of each engine, by name. Entries of other engines or versions are stale: kept,
  /// but not seen. When this is empty, each engine counts at the version last recorded.
  std::map<std::string, std::uint32_t, std::less<>> engines = {};
};

struct Winner {
  AnyProblem problem;
  Measurement measurement;
};

KERNSEL_DETAIL_END_NAMESPACE
