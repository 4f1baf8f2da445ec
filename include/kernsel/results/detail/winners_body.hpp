#pragma once

#include <kernsel/results/detail/exact_table.hpp>
#include <kernsel/results/winners.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

KERNSEL_DETAIL_INLINE Result<SharedLibrary> winners_tree(const ResultsStore& store,
                                                         const ResultsScope& scope,
                                                         const ProblemTraits& traits) {
  KERNSEL_ASSIGN(const TimingTable table, store.timing_table(scope));
  const auto is_timed = [](const TimingTable::Entry& entry) {
    return entry.outcome == Outcome::timed;
  };
  if (std::none_of(table.entries.begin(), table.entries.end(), is_timed)) {
    return fail(ErrorCode::not_found, "{}: no {} problem has a {} time on {}", store.path(),
                scope.schema.name, name_of(scope.cache_mode), scope.device.name());
  }
  KERNSEL_ASSIGN(const Times times, times_of(table));
  DeviceTree tree;
  tree.add_bans(times);
  tree.add_exact(times, every_field(times.schema),
                 [&](const ProblemTimes& row) { return exact_cells(times, row); });
  return library_of({&table, 1}, {tree}, traits);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
