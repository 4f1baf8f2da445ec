#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/core/log.hpp>
#include <kernsel/core/request.hpp>
#include <kernsel/policy/overrides.hpp>
#include <kernsel/policy/plugin_search.hpp>
#include <kernsel/policy/policy.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct DispatchOptions {
  /// Names or ids. By default: Config, Pins, the application's policies, Library, StaticOrdering.
  std::optional<std::vector<std::string>> policy_order = {};
  PluginSearch plugins = {};

  /// An override file, and what reads it: `read_overrides` from formats/override_file.hpp.
  std::string overrides_path = {};
  std::function<Result<Overrides>(const std::string&)> read_overrides = {};

  /// Names or ids. If any are given, only these engines run, and StaticOrdering has them in order.
  std::vector<std::string> engine_order = {};
  EngineTiers engine_tiers = {};
  std::vector<std::string> excluded_engines = {};
  /// Held to in addition to each request's own.
  Limits limits = {};

  bool use_results = true;    ///< Ask libraries and pins.
  bool record_misses = true;  ///< Keep the first `max_misses` problems that were not tuned.
  bool tune_on_miss = true;   ///< Call what `on_miss` was given, if anything.
  /// The pick depends on the request, the device and what was passed to `use`, and nothing else:
  /// there is no tuning and no pinning, and a pick that cannot run is an error.
  bool frozen = false;
  std::chrono::milliseconds tuning_budget{60000};  ///< For all misses together.
  std::chrono::milliseconds tuning_budget_per_miss{1000};
  std::size_t max_misses = 4096;  ///< So many are recorded, and so many are tuned.
  std::size_t cache_bytes = std::size_t{2} << 20U;

  Logger logger = {};
  bool read_environment = true;  ///< Let the `KERNSEL_` variables overrule these options.
  /// A miss is tuned only if its pick has less confidence than this. At 1, every miss is.
  float tune_below_confidence = 1;
};

KERNSEL_DETAIL_END_NAMESPACE
