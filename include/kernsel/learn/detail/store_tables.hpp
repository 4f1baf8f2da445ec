#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <kernsel/core/problem.hpp>
#include <kernsel/results/timing_table.hpp>
#include <kernsel/tree/device_condition.hpp>

// The ResultsStore is a template parameter, so that learning from a table needs no SQLite.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// A table for each device of the scopes. Warm and cold times are never mixed: where a device has
/// both, the table with more times is taken.
template <class Store, class Scopes>
Result<std::vector<TimingTable>> tables_by_device(const Store& store, const Scopes& scopes) {
  const auto timed = [](const TimingTable& table) {
    return std::count_if(table.entries.begin(), table.entries.end(),
                         [](const auto& entry) { return entry.outcome == Outcome::timed; });
  };
  std::set<std::string> types;
  for (const auto& scope : scopes) {
    types.insert(fmt::format("{} ({})", scope.schema.name, join(scope.schema.names(), ", ")));
  }
  if (types.size() > 1) {
    return fail(ErrorCode::invalid_value, "the store has several problem types, so name one: {}",
                join(types, "; "));
  }
  std::map<std::string, TimingTable> by_device;
  for (const auto& scope : scopes) {
    KERNSEL_ASSIGN(TimingTable table, store.timing_table(scope));
    if (timed(table) == 0) continue;
    TimingTable& taken = by_device[device_condition_of(table.device).text()];
    if (timed(table) > timed(taken)) taken = std::move(table);
  }
  if (by_device.empty()) return fail(ErrorCode::not_found, "the store has no times");
  std::vector<TimingTable> tables;
  tables.reserve(by_device.size());
  for (auto& [device, table] : by_device) tables.push_back(std::move(table));
  return tables;
}

template <class Problem, class Store>
Result<std::vector<TimingTable>> tables_for(const Store& store) {
  KERNSEL_ASSIGN(auto scopes, store.scopes());
  if constexpr (!std::is_same_v<Problem, AnyProblem>) {
    const Schema schema = schema_of<Problem>();
    const auto is_other = [&](const auto& scope) {
      return scope.schema.name != schema.name || scope.schema.names() != schema.names();
    };
    scopes.erase(std::remove_if(scopes.begin(), scopes.end(), is_other), scopes.end());
    if (scopes.empty()) {
      return fail(ErrorCode::not_found, "the store has no times for {} ({})", schema.name,
                  join(schema.names(), ", "));
    }
  }
  return tables_by_device(store, scopes);
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
