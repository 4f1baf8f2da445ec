#include <filesystem>
#include <memory>
#include <set>

#include <kernsel/core/detail/ban_text.hpp>
#include <kernsel/formats/detail/standard_folds.hpp>
#include <kernsel/formats/timing_table_csv.hpp>

#include "results_edits.hpp"
#include "store_choice.hpp"
#include "timing_files.hpp"

namespace kernsel::tool {
namespace {

Status print_summary(const ResultsStore& store, const ResultsScope& scope) {
  KERNSEL_ASSIGN(const TimingTable table, store.timing_table(scope));
  KERNSEL_ASSIGN(const auto winners, store.winners(scope));
  std::map<Outcome, std::size_t> counts;
  for (const TimingTable::Entry& entry : table.entries) ++counts[entry.outcome];
  std::vector<std::string> engines;
  for (const auto& [name, version] : scope.engines) {
    engines.push_back(fmt::format("{}={}", name, version));
  }
  fmt::print(
      "{}\n  engines    {}\n  problems   {} ({} with a winner)\n  solutions  {}\n"
      "  entries    {} timed, {} dropped, {} failed, {} inadmissible, {} untried\n",
      scope_text(scope), detail::join(engines, ", "), table.problems.size(), winners.size(),
      table.solutions.size(), counts[Outcome::timed], counts[Outcome::dropped],
      counts[Outcome::failed], counts[Outcome::inadmissible],
      table.problems.size() * table.solutions.size() - table.entries.size());
  for (const std::string& line : detail::ban_lines(table.bans))
    fmt::print("  {}\n", printable(line));
  return {};
}

Status print_entries(const ResultsStore& store, const ResultsScope& scope, bool only_winners) {
  KERNSEL_ASSIGN(const TimingTable table, store.timing_table(scope));
  detail::TableWriter writer;
  for (const AnyProblem& problem : table.problems) {
    KERNSEL_ASSIGN(const auto winner, store.winner(scope, problem));
    KERNSEL_ASSIGN(const auto entries, store.measurements(scope, problem));
    for (const Measurement& entry : entries) {
      const bool wins = winner && winner->solution == entry.solution;
      if (only_winners && !wins) continue;
      writer.cell(scope.schema.name).cell(scope.device.name()).cell(name_of(scope.cache_mode));
      writer.cell(scope.schema.text(problem)).cell(entry.solution).cell(entry.engine_version);
      writer.cell(wins ? 1 : 0).cell(name_of(entry.outcome));
      entry.time_us > 0 ? writer.cell(entry.time_us) : writer.cell("");
      writer.row(entry.spread, entry.samples, name_of(entry.stop_reason), name_of(entry.failure),
                 entry.message, entry.workspace, entry.compiler, entry.runtime);
    }
    fmt::print("{}", writer.take());
  }
  return {};
}

Command list_command() {
  struct Options {
    StoreChoice choice;
    bool entries = false;
    bool winners = false;
  };
  const auto options = std::make_shared<Options>();
  Command command{"list", "Summarise a store, or list its entries",
                  "Example:\n  kernsel results list results.db --winners --device mi300x",
                  options->choice.arguments()};
  command.arguments.push_back({"--entries", &options->entries, "Every entry in full, as CSV"});
  command.arguments.push_back({"--winners", &options->winners, "Each problem's winner, as CSV"});
  command.run = [options]() -> Status {
    KERNSEL_ASSIGN(const ResultsStore store, options->choice.open());
    KERNSEL_ASSIGN(const auto scopes, options->choice.scopes(store));
    const bool in_full = options->entries || options->winners;
    if (in_full) {
      fmt::print(
          "problem_type,device,cache_mode,problem,solution,engine_version,winner,outcome,time_us,"
          "spread,samples,stop_reason,failure,message,workspace,compiler,runtime\n");
    } else if (scopes.empty()) {
      fmt::print("{} holds no measurements\n", store.path());
    }
    for (const ResultsScope& scope : scopes) {
      KERNSEL_TRY(in_full ? print_entries(store, scope, !options->entries)
                          : print_summary(store, scope));
    }
    return {};
  };
  return command;
}

/// Only the entries that have a time, and only the problems that have such an entry. A table cannot
/// hold a ban, so a banned solution is left out.
TimingTable with_times_only(const TimingTable& table) {
  TimingTable result{table.schema, table.device, {}, {}, table.solutions, {}};
  std::set<std::string_view> banned;
  for (const Ban& ban : table.bans) banned.insert(ban.solution);
  for (const std::string& line : detail::ban_lines(table.bans)) say("left out: " + line);
  for (const TimingTable::Entry& entry : table.entries) {
    if (entry.time_us == 0 || banned.count(table.solutions[entry.solution]) != 0) continue;
    const AnyProblem& problem = table.problems[entry.problem];
    if (result.problems.empty() || !(result.problems.back() == problem)) {
      result.problems.push_back(problem);
    }
    result.entries.push_back(
        {static_cast<std::uint32_t>(result.problems.size() - 1), entry.solution, entry.time_us});
  }
  return result;
}

Command results_export_command() {
  struct Options {
    StoreChoice choice;
    std::string output;
    bool all = false;
  };
  const auto options = std::make_shared<Options>();
  Command command{"export", "Write one device's times as a timing table",
                  "Solutions that were dropped early are listed with their rough times.\n\n"
                  "Example:\n  kernsel results export results.db --device mi300x -o times.csv",
                  options->choice.arguments()};
  command.arguments.push_back(
      {"-o,--output", &options->output, "Instead of standard output; gzipped if it ends in .gz"});
  command.arguments.push_back(
      {"--all", &options->all, "Failed and inadmissible entries too, with a column 'outcome'"});
  command.run = [options]() -> Status {
    if (same_file(options->output, options->choice.path)) {
      return fail(ErrorCode::invalid_value, "{}: the output is the store itself", options->output);
    }
    KERNSEL_ASSIGN(const ResultsStore store, options->choice.open());
    KERNSEL_ASSIGN(const auto scopes, options->choice.scopes(store));
    if (scopes.size() > 1) {
      return fail(ErrorCode::invalid_value,
                  "{}: these cannot share a table; choose with --problem, --device, --cache or "
                  "--fields{}",
                  store.path(), scopes_text(scopes));
    }
    KERNSEL_ASSIGN(TimingTable table,
                   scopes.empty() ? TimingTable() : store.timing_table(scopes.front()));
    if (!options->all) table = with_times_only(table);
    if (table.entries.empty()) return fail(ErrorCode::not_found, "{}: no times", store.path());
    table.folds = detail::standard_folds(table.problems);
    const std::string csv =
        timing_table_csv(table, options->all ? TimingRows::all : TimingRows::timed);
    if (!options->output.empty()) return save_table(options->output, csv);
    fmt::print("{}", csv);
    return {};
  };
  return command;
}

Command merge_command() {
  struct Options {
    std::vector<std::string> paths;
    std::string output;
    bool no_locks = false;
  };
  const auto options = std::make_shared<Options>();
  const auto merge = [options]() -> Status {
    // A mistyped name should leave nothing half done.
    for (const std::string& path : options->paths) {
      KERNSEL_TRY(ResultsStore::open(path, {true, !options->no_locks}));
    }
    KERNSEL_ASSIGN(ResultsStore merged,
                   ResultsStore::open(options->output, {false, !options->no_locks}));
    for (const std::string& path : options->paths) {
      if (same_file(path, options->output)) continue;
      KERNSEL_ASSIGN(const ResultsStore part, ResultsStore::open(path, {true, !options->no_locks}));
      KERNSEL_TRY(merged.merge(part));
    }
    return merged.flush();
  };
  return {"merge",
          "Add the entries of some stores to another",
          "Where two stores have the same entry, the later one stays.\n\n"
          "Example:\n  kernsel results merge job/part-*.db -o job/results.db --no-locks",
          {{"STORE", &options->paths, "Results stores, which are left as they are", required},
           {"-o,--output", &options->output, "The store to add to, or to create", required},
           {"--no-locks", &options->no_locks, no_locks_help}},
          merge};
}

}  // namespace

Command results_command() {
  Command command{"results", "List, merge, export, edit and salvage results stores",     "", {},
                  {},        {list_command(), merge_command(), results_export_command()}};
  for (Command& edit : results_edit_commands()) command.subcommands.push_back(std::move(edit));
  return command;
}

}  // namespace kernsel::tool
