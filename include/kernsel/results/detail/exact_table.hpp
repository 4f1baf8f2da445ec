#pragma once

#include <set>

#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/results/detail/times.hpp>
#include <kernsel/tree/builder.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What an exact table offers for one problem, best first, of the cells that are `wanted`.
inline std::vector<Cell> exact_cells(const Times& times, const ProblemTimes& row,
                                     FunctionRef<bool(const Cell&)> wanted = {}) {
  // Many rows of many solutions would pass the limits of a library file.
  const std::size_t ranked = times.rows.size() <= 2048 ? 16 : 4;
  std::vector<Cell> cells;
  const bool any_checked = std::any_of(row.cells.begin(), row.cells.end(), [](const Cell& cell) {
    return cell.has_time() && cell.checked;
  });
  for (const Cell& cell : row.cells) {
    if (!cell.has_time() || (any_checked && !cell.checked) || (wanted && !wanted(cell))) continue;
    const Ban* const ban = times.ban_on(cell.solution);
    if (ban == nullptr || ban->allows(row.problem)) cells.push_back(cell);
  }
  std::stable_sort(cells.begin(), cells.end(), [](const Cell& a, const Cell& b) {
    return std::pair(a.outcome, a.time_us) < std::pair(b.outcome, b.time_us);
  });
  // Beyond the first few, one is kept only if it serves a caller with less workspace.
  std::vector<Cell> kept;
  std::uint64_t least_workspace = Limits::unlimited;
  for (const Cell& cell : cells) {
    if (kept.size() >= ranked && cell.workspace >= least_workspace) continue;
    least_workspace = std::min(least_workspace, cell.workspace);
    kept.push_back(cell);
  }
  return kept;
}

inline NodeSpec bans_spec(const Schema& schema, const std::vector<Ban>& bans) {
  return node_spec([&](const Document&, Arena& arena) {
    std::vector<Value> items;
    for (const Ban& ban : bans) {
      std::vector<Value> passed;
      for (const AnyProblem& problem : ban.passed) {
        passed.push_back(
            arena.list(std::vector<Value>(problem.values.begin(), problem.values.end())));
      }
      items.push_back(arena.map({{"solution", arena.text(ban.solution)},
                                 {"engine_version", ban.engine_version},
                                 {"cause", arena.text(ban.cause)},
                                 {"example", arena.text(printable(ban.example, 400))},
                                 {"passed", arena.list(passed)}}));
    }
    return arena.map(
        {{"type", "bans"}, {"fields", arena.texts(schema.names())}, {"bans", arena.list(items)}});
  });
}

/// In any letter case, since a table's columns lose theirs.
inline Setting knobs_beyond_name(std::string_view solution, const Setting& setting) {
  std::set<std::string> spelt;
  for (const Assignment& each : split_solution_name(solution).value_or(Setting()))
    spelt.insert(lowercase(percent_decoded(each.knob).value_or(each.knob)));
  Setting rest;
  for (const Assignment& each : setting) {
    if (spelt.count(lowercase(each.knob)) == 0 && find_value(rest, each.knob) == nullptr)
      rest.push_back(each);
  }
  return rest;
}

/// Nothing if the names of the `shipped` solutions spell all their knobs.
inline std::optional<NodeSpec> settings_spec(const TimingTable& table,
                                             const std::set<std::string>& shipped) {
  std::map<std::string, Setting> settings;
  for (std::size_t i = 0; i < table.settings.size(); ++i) {
    if (shipped.count(table.solutions[i]) == 0) continue;
    Setting rest = knobs_beyond_name(table.solutions[i], table.settings[i]);
    if (!rest.empty()) settings.emplace(table.solutions[i], std::move(rest));
  }
  if (settings.empty()) return std::nullopt;
  return node_spec([&](const Document&, Arena& arena) {
    std::vector<Value> rows;
    for (const auto& [solution, setting] : settings) {
      std::vector<Member> knobs;
      for (const auto& [knob, value] : setting) {
        knobs.push_back({arena.text(knob), value.type() == KnobType::integer
                                               ? Value(value.as<std::int64_t>())
                                               : Value(arena.text(value.text()))});
      }
      rows.push_back(arena.map({{"solution", arena.text(solution)}, {"knobs", arena.map(knobs)}}));
    }
    return arena.map({{"type", "settings"}, {"settings", arena.list(rows)}});
  });
}

/// The nodes of one device, in order, and the solutions that they name.
struct DeviceTree {
  std::vector<NodeSpec> nodes;
  std::set<std::string> solutions;
  /// Trusted in any version. Were it to go stale, what it had beaten would run in its place.
  std::optional<std::string> baseline;

  /// `cells_of(row)` gives what to offer for the problems that equal a row's in the fields at
  /// `positions`.
  template <class CellsOf>
  void add_exact(const Times& times, const std::vector<std::size_t>& positions,
                 const CellsOf& cells_of) {
    nodes::Names fields;
    for (const std::size_t position : positions)
      fields.push_back(times.schema.fields[position].name);
    std::vector<nodes::Entry> entries;
    for (const ProblemTimes& row : times.rows) {
      for (const Cell& cell : cells_of(row)) {
        entries.push_back({values_at(row.problem, positions), times.solutions[cell.solution]});
        solutions.insert(entries.back().solution);
      }
    }
    if (!entries.empty()) nodes.push_back(nodes::exact(fields, entries));
  }

  void add_bans(const Times& times) {
    if (!times.bans.empty()) nodes.push_back(bans_spec(times.schema, times.bans));
  }
};

inline std::vector<std::size_t> every_field(const Schema& schema) {
  std::vector<std::size_t> positions(schema.fields.size());
  std::iota(positions.begin(), positions.end(), std::size_t{0});
  return positions;
}

/// A library with a row for each table's device. It lets a dispatcher skip a solution whose engine
/// has changed; one that the devices measured at different versions is tied to none.
inline Result<SharedLibrary> library_of(Span<TimingTable> tables,
                                        const std::vector<DeviceTree>& trees,
                                        const ProblemTraits& traits) {
  std::map<std::string_view, std::uint32_t> versions;
  std::set<std::string_view> names;
  std::vector<nodes::HardwareRow> rows;
  for (std::size_t device = 0; device < tables.size(); ++device) {
    const TimingTable& table = tables[device];
    for (std::size_t i = 0; i < std::min(table.solutions.size(), table.engine_versions.size());
         ++i) {
      const std::uint32_t version = table.engine_versions[i];
      std::uint32_t& recorded = versions.emplace(table.solutions[i], version).first->second;
      if (recorded != version) recorded = 0;
    }
    if (trees[device].baseline) versions[*trees[device].baseline] = 0;
    names.insert(trees[device].solutions.begin(), trees[device].solutions.end());
    std::vector<NodeSpec> in_order = trees[device].nodes;
    if (auto settings = settings_spec(table, trees[device].solutions))
      in_order.push_back(std::move(*settings));
    rows.push_back({device_condition_of(table.device), nodes::in_order(in_order)});
  }
  std::vector<SolutionSpec> solutions;
  for (const std::string_view name : names)
    solutions.emplace_back(std::string(name)).engine_version = versions[name];
  return build_tree(tables[0].schema, solutions, nodes::hardware(std::move(rows)), traits);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
