#pragma once

#include <kernsel/learn/detail/learn_tables.hpp>
#include <kernsel/learn/learn.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

KERNSEL_DETAIL_INLINE Result<LearnedLibrary> learn_tables(Span<TimingTable> tables,
                                                          const LearnOptions& options,
                                                          const ProblemTraits& traits,
                                                          bool scores) {
  if (tables.empty()) return fail(ErrorCode::invalid_value, "there are no timings to learn from");
  std::set<std::string> devices;
  for (const TimingTable& table : tables) {
    if (!(table.schema == tables[0].schema)) {
      return fail(ErrorCode::invalid_value, "the tables are for different types of problem");
    }
    if (const std::string device = device_condition_of(table.device).text();
        !devices.insert(device).second) {
      return fail(ErrorCode::invalid_value, "two tables are for {}", device);
    }
  }

  LearnedLibrary result;
  std::vector<DeviceTree> trees;
  for (const TimingTable& table : tables) {
    Result<LearnedDevice> learned = [&]() -> Result<LearnedDevice> {
      KERNSEL_ASSIGN(Times times, checked_times(table, options));
      KERNSEL_TRY(check_enough(times, options));
      return learn_device(std::move(times), options, scores);
    }();
    if (!learned)
      return fail(tables.size() == 1 ? learned.error() : learned.error().at(table.device.name()));
    trees.push_back(std::move(learned->tree));
    result.reports.push_back(std::move(learned->report));
  }
  KERNSEL_ASSIGN(result.library, detail::library_of(tables, trees, traits));
  return result;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
