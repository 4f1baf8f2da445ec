#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <kernsel/tree/device_condition.hpp>
#include <kernsel/tune/timing_table.hpp>

namespace kernsel {

/// A table for each device of a ResultsStore, which is a parameter so that learning from a file
/// needs no SQLite. `type` names the problem type, and may be empty if the store has only one. Warm
/// and cold times are never mixed: where a device has both, the table with more times is taken.
template <class Store>
Result<std::vector<TimingTable>> timing_tables_of(const Store& store, std::string_view type = {}) {
  const auto timed = [](const TimingTable& table) {
    return std::count_if(table.entries.begin(), table.entries.end(),
                         [](const auto& entry) { return entry.outcome == Outcome::timed; });
  };
  KERNSEL_ASSIGN(const auto scopes, store.scopes());
  std::set<std::string> types;
  for (const auto& scope : scopes) types.insert(scope.schema.name);
  if (type.empty() && types.size() > 1) {
    return fail(ErrorCode::invalid_value, "the store has several problem types, so name one: {}",
                detail::join(types, ", "));
  }
  std::map<std::string, TimingTable> by_device;
  for (const auto& scope : scopes) {
    if (!type.empty() && scope.schema.name != type) continue;
    KERNSEL_ASSIGN(TimingTable table, store.timing_table(scope));
    if (timed(table) == 0) continue;
    TimingTable& taken = by_device[only(table.device).text()];
    if (timed(table) > timed(taken)) taken = std::move(table);
  }
  if (by_device.empty()) {
    if (type.empty()) return fail(ErrorCode::not_found, "the store has no times");
    return fail(ErrorCode::not_found, "the store has no times for '{}' problems{}", type,
                detail::did_you_mean(type, types));
  }
  std::vector<TimingTable> tables;
  tables.reserve(by_device.size());
  for (auto& [device, table] : by_device) tables.push_back(std::move(table));
  return tables;
}

}  // namespace kernsel
