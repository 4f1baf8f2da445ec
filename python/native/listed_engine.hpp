#pragma once

#include <map>

#include <kernsel/knobs/any_engine.hpp>
#include <kernsel/results/results_store.hpp>

#include "binding.hpp"

namespace kernsel::python {

using Values = std::vector<std::int64_t>;
using Positions = std::vector<std::size_t>;

/// An engine whose solutions are a list, which Python knows by their positions.
struct ListedEngine {
  Schema schema;
  EngineInfo info;
  std::vector<Setting> settings;
  std::vector<std::string> names;
  std::map<std::string, std::size_t, std::less<>> by_name;
  std::map<std::vector<KnobValue>, std::size_t> by_values;

  [[nodiscard]] std::optional<std::size_t> position(const Setting& setting) const {
    std::vector<KnobValue> values;
    values.reserve(setting.size());
    for (const Assignment& each : setting) values.push_back(each.value);
    const auto found = by_values.find(values);
    return found != by_values.end() ? std::optional(found->second) : std::nullopt;
  }

  /// Nothing for a solution that the engine no longer has.
  void append_position(std::string_view name, Positions& positions) const {
    if (const auto found = by_name.find(name); found != by_name.end())
      positions.push_back(found->second);
  }

  /// A GPU's caches are cleared before each launch, as Triton clears them.
  [[nodiscard]] ResultsScope scope(const Device& device) const {
    const CacheMode mode = device.lds_bytes != 0 ? CacheMode::cold : CacheMode::warm;
    return {schema, device, mode, {{info.name, info.version}}};
  }
};

/// The engine as the core sees it, with nothing to launch. It borrows `listed`.
inline AnyEngine::Parts parts_of(const ListedEngine& listed) {
  AnyEngine::Parts parts{listed.schema, listed.info, {}};
  parts.info.requirements.push_back(
      {"it is one of the given settings",
       [&](const Setting& setting) { return listed.position(setting).has_value(); }});
  return parts;
}

}  // namespace kernsel::python
