#pragma once

#include <kernsel/learn/detail/choose_model.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

inline Status check_options(const Schema& schema, const LearnOptions& options) {
  constexpr std::size_t max_formulas = 32;
  if (options.keep == std::size_t{0})
    return fail(ErrorCode::invalid_value, "keep must be 1 or more");
  if (options.features.size() > max_formulas) {
    return fail(ErrorCode::invalid_value, "there are {} features of your own, and may be {}",
                options.features.size(), max_formulas);
  }
  for (const std::string& formula : options.features) {
    KERNSEL_TRY(Formula::parse(formula, any_problem_type(schema)));
  }
  return {};
}

inline Status check_enough(const Times& times, const LearnOptions& options) {
  if (times.rows.size() >= fewest_problems || options.model == Model::nearest) return {};
  return fail(ErrorCode::invalid_value,
              "too few rows: learning needs times for {} problems, and there are {} (the model "
              "'nearest' takes any number)",
              fewest_problems, times.rows.size());
}

/// The table without the solutions that the engines no longer have, and with today's names.
inline TimingTable as_of_today(const TimingTable& table, const std::vector<AnyEngine>& engines) {
  Catalog<> catalog(engines, table.device);
  TimingTable result = table;
  result.solutions = {};
  result.settings = {};
  result.engine_versions = {};
  result.entries = {};
  std::map<const Catalog<>::Entry*, std::uint32_t> positions;
  std::vector<std::optional<std::uint32_t>> moved_to(table.solutions.size());
  for (std::size_t i = 0; i < table.solutions.size(); ++i) {
    const Catalog<>::Entry* const entry = catalog.find_stored(table.solutions[i]).value_or(nullptr);
    const std::uint32_t version = entry != nullptr ? catalog.infos()[entry->engine]->version : 0;
    if (entry == nullptr ||
        (i < table.engine_versions.size() && table.engine_versions[i] != version))
      continue;
    const auto [position, is_new] =
        positions.emplace(entry, static_cast<std::uint32_t>(positions.size()));
    moved_to[i] = position->second;
    if (!is_new) continue;
    result.solutions.push_back(entry->name);
    result.engine_versions.push_back(version);
  }
  std::set<std::pair<std::uint32_t, std::uint32_t>> taken;
  for (TimingTable::Entry entry : table.entries) {
    if (!moved_to[entry.solution]) continue;
    entry.solution = *moved_to[entry.solution];
    if (taken.emplace(entry.problem, entry.solution).second) result.entries.push_back(entry);
  }
  for (Ban& ban : result.bans) {
    if (const auto entry = catalog.find_stored(ban.solution)) ban.solution = (*entry)->name;
  }
  return result;
}

inline Result<Times> checked_times(const TimingTable& table, const LearnOptions& options) {
  KERNSEL_TRY(check_table(table));
  KERNSEL_TRY(check_options(table.schema, options));
  if (options.engines.empty()) return times_of(table);
  KERNSEL_TRY(Catalog<>::check(options.engines));
  if (options.engines[0].schema().names() != table.schema.names()) {
    return fail(ErrorCode::invalid_value,
                "the engines' problems have the fields ({}), and the table's ({})",
                join(options.engines[0].schema().names(), ", "), join(table.schema.names(), ", "));
  }
  return times_of(as_of_today(table, options.engines));
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
