#include "results_edits.hpp"

#include <memory>

#include "store_choice.hpp"

namespace kernsel::tool {
namespace {

using Edit = std::function<Result<std::uint64_t>(ResultsStore&, const ResultsScope&)>;

/// That nothing matched is an error, since it is most likely a mistyped name.
Status edit_store(const StoreChoice& choice, std::string_view done, const Edit& edit) {
  KERNSEL_ASSIGN(ResultsStore store, choice.open(false));
  KERNSEL_ASSIGN(const auto scopes, choice.scopes(store));
  std::uint64_t total = 0;
  for (const ResultsScope& scope : scopes) {
    KERNSEL_ASSIGN(const std::uint64_t count, edit(store, scope));
    if (count != 0)
      fmt::print("{}: {} {} {}\n", printable(scope_text(scope)), done, count,
                 count == 1 ? "entry" : "entries");
    total += count;
  }
  if (total != 0) return store.flush();
  return fail(ErrorCode::not_found, "{}: no entry matches; see 'kernsel results list --entries'",
              choice.path);
}

struct EntryChoice {
  StoreChoice store;
  std::string solution;
  std::vector<std::string> at;
  bool failed = false;
  bool all = false;

  std::vector<Argument> arguments() {
    std::vector<Argument> result = store.arguments();
    result.insert(result.end(), {{"--solution", &solution, "Only this solution, or this engine's"},
                                 {"--at", &at, "Only this problem, as FIELD=VALUE for each field"},
                                 {"--failed", &failed, "Only failures"}});
    return result;
  }

  [[nodiscard]] Result<ResultsFilter> filter(const Schema& schema) const {
    ResultsFilter result{solution, {}, failed};
    if (at.empty()) return result;
    std::vector<std::optional<std::int64_t>> values(schema.fields.size());
    const std::string words = detail::join(at, " ");
    for (const std::string_view word : detail::split(words, ' ')) {
      if (word.empty()) continue;
      const std::size_t sign = std::min(word.find('='), word.size() - 1);
      KERNSEL_ASSIGN(const std::size_t field, schema.position(word.substr(0, sign)));
      values[field] = schema.fields[field].parse(word.substr(sign + 1));
      if (!values[field])
        return fail(ErrorCode::invalid_value, "--at {}: that is no value of the field", word);
    }
    result.problem.emplace();
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!values[i] && !schema.fields[i].optional)
        return fail(ErrorCode::invalid_value, "--at lacks the field '{}'", schema.fields[i].name);
      result.problem->values.push_back(values[i].value_or(0));
    }
    return result;
  }
};

Command delete_command() {
  const auto given = std::make_shared<EntryChoice>();
  Command command{
      "delete", "Remove entries, so that they are measured again",
      "Example:\n  kernsel results delete results.db --solution 'tiled[tile=8]' --device mi300x",
      given->arguments()};
  command.arguments.push_back(
      {"--all", &given->all, "Needed unless entries are chosen by --solution, --at or --failed"});
  command.run = [given]() -> Status {
    if (given->solution.empty() && given->at.empty() && !given->failed && !given->all)
      return fail(ErrorCode::invalid_value,
                  "say what to delete: --solution, --at, --failed or --all");
    return edit_store(given->store, "deleted", [&](ResultsStore& store, const ResultsScope& scope) {
      return given->filter(scope.schema).and_then([&](const ResultsFilter& filter) {
        return store.remove(scope, filter);
      });
    });
  };
  return command;
}

Command recheck_command() {
  const auto given = std::make_shared<EntryChoice>();
  return {"recheck", "Have the next tuning check times again, and run failures again",
          "Example:\n  kernsel results recheck results.db --failed", given->arguments(), [given] {
            return edit_store(
                given->store, "marked", [&](ResultsStore& store, const ResultsScope& scope) {
                  return given->filter(scope.schema).and_then([&](const ResultsFilter& filter) {
                    return store.mark_for_recheck(scope, filter);
                  });
                });
          }};
}

Command unban_command() {
  const auto given = std::make_shared<EntryChoice>();
  Command command{"unban", "Forget the failures that ban a solution",
                  "Example:\n  kernsel results unban results.db --solution 'tiled[tile=8]'",
                  given->store.arguments()};
  command.arguments.push_back(
      {"--solution", &given->solution, "A solution, or an engine for all of its own", required});
  command.run = [given] {
    return edit_store(given->store, "forgot", [&](ResultsStore& store, const ResultsScope& scope) {
      return store.lift_ban(scope, given->solution);
    });
  };
  return command;
}

Command rename_command() {
  struct Options {
    StoreChoice store;
    std::string from;
    std::string to;
    std::string knob_of;
  };
  const auto given = std::make_shared<Options>();
  Command command{"rename", "Give an engine or a knob another name",
                  "Examples:\n  kernsel results rename results.db --from tiled --to blocked\n"
                  "  kernsel results rename results.db --knob-of tiled --from tile --to tile_m",
                  given->store.arguments()};
  command.arguments.insert(
      command.arguments.end(),
      {{"--from", &given->from, "The name in the store", required},
       {"--to", &given->to, "The new name", required},
       {"--knob-of", &given->knob_of, "The names are those of a knob of this engine"}});
  command.run = [given] {
    return edit_store(given->store, "renamed", [&](ResultsStore& store, const ResultsScope& scope) {
      return given->knob_of.empty()
                 ? store.rename_engine(scope, given->from, given->to)
                 : store.rename_knob(scope, given->knob_of, given->from, given->to);
    });
  };
  return command;
}

Command salvage_command() {
  const auto paths = std::make_shared<std::pair<std::string, std::string>>();
  const auto salvage = [paths]() -> Status {
    const auto& [damaged, output] = *paths;
    if (same_file(damaged, output))
      return fail(ErrorCode::invalid_value, "{}: the output is the damaged store itself", output);
    // A mistyped name should leave no empty store behind.
    KERNSEL_ASSIGN(ResultsStore rescued, ResultsStore::in_memory());
    KERNSEL_ASSIGN(const Salvaged found, rescued.salvage(damaged));
    KERNSEL_ASSIGN(ResultsStore store, ResultsStore::open(output));
    KERNSEL_TRY(store.merge(rescued));
    fmt::print(
        "saved {} entries of {} problems in {}; {} problems are known to have lost some, and "
        "others may be gone\n",
        found.measurements, found.problems, output, found.damaged_problems);
    return store.flush();
  };
  return {"salvage",
          "Copy what is sound in a damaged store to another",
          "Example:\n  kernsel results salvage damaged.db -o results.db",
          {{"STORE", &paths->first, "A damaged store, which is left as it is", required},
           {"-o,--output", &paths->second, "The store to add to, or to create", required}},
          salvage};
}

}  // namespace

std::vector<Command> results_edit_commands() {
  return {delete_command(), recheck_command(), unban_command(), rename_command(),
          salvage_command()};
}

}  // namespace kernsel::tool
