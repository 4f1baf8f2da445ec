// `kernsel learn` and `kernsel evaluate` share a file, so that the trainers are compiled once.

#include <filesystem>
#include <fstream>

#include <kernsel/formats/problem_list.hpp>
#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/learn/evaluate.hpp>
#include <kernsel/learn/propose.hpp>
#include <kernsel/tree/library_file.hpp>

#include "command.hpp"
#include "store_choice.hpp"

namespace kernsel::tool {
namespace {

constexpr const char* timings_help =
    "TIMINGS is a results store, or a CSV file, gzipped or not, with one row for each "
    "measurement:\n"
    "the problem's columns, then variant, time_us and optionally fold and outcome.\n";

bool is_results_store(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(16, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), 16);
  return detail::starts_with(start, "SQLite format 3");
}

/// The timings and the options that both commands take.
struct Training {
  std::vector<std::string> paths;
  std::vector<std::string> kinds;
  std::vector<std::string> devices;
  StoreChoice store;
  std::optional<std::int64_t> keep;
  std::string model;
  std::vector<std::string> features;
  std::int64_t seed = 0;
  std::int64_t threads = 0;

  std::vector<Argument> arguments() {
    std::vector<Argument> result{
        {"TIMINGS", &paths, "A results store, or a timing table for each device", required},
        {"--kind", &kinds, "The columns that are categories, not sizes"},
        {"--device", &devices, "The device of each table, or those to take from a store"},
        {"--keep", &keep, "Ship only the best so many solutions"},
        {"--model",
         &model,
         "Default: chosen by cross-validation",
         false,
         {detail::model_names.begin(), detail::model_names.end()}},
        {"--feature", &features, "A further input for the models, such as 'ceil(m/128)*n'"},
        {"--seed", &seed, "The same timings and seed give the same file"},
        {"--threads", &threads, "Default: one for each core"},
    };
    for (Argument& argument : store.arguments()) {
      if (argument.required || argument.names == "--device") continue;
      argument.help += " (for a store)";
      result.push_back(std::move(argument));
    }
    return result;
  }

  [[nodiscard]] Result<LearnOptions> options() const {
    if (keep && *keep < 1) return fail(ErrorCode::invalid_value, "--keep must be 1 or more");
    if (threads < 0) return fail(ErrorCode::invalid_value, "--threads must not be negative");
    LearnOptions result{
        keep, {}, {}, static_cast<std::uint64_t>(seed), static_cast<std::size_t>(threads)};
    for (std::size_t i = 0; i < detail::model_names.size(); ++i) {
      if (model == detail::model_names[i]) result.model = static_cast<Model>(i);
    }
    // Lists are split at commas, also at the one in `min(m, n)`.
    std::ptrdiff_t open = 0;
    for (const std::string& piece : features) {
      if (open > 0) {
        result.features.back() += "," + piece;
      } else {
        result.features.push_back(piece);
      }
      open +=
          std::count(piece.begin(), piece.end(), '(') - std::count(piece.begin(), piece.end(), ')');
    }
    return result;
  }

  [[nodiscard]] Result<std::vector<TimingTable>> tables() const {
    const bool has_store = std::any_of(paths.begin(), paths.end(), is_results_store);
    if (has_store && paths.size() > 1) {
      return fail(ErrorCode::invalid_value,
                  "give one results store: 'kernsel results' merges them");
    }
    return has_store ? store_tables() : file_tables();
  }

  [[nodiscard]] Result<TimingTable> one_table(std::string_view needed_by) const {
    KERNSEL_ASSIGN(std::vector<TimingTable> all, tables());
    if (all.size() == 1) return std::move(all.front());
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const TimingTable& table : all) names.push_back(table.device.name());
    return fail(ErrorCode::invalid_value, "{} takes one --device, and there are {}", needed_by,
                detail::join(names, ", "));
  }

  /// A shortage of rows is reported at the table's last line.
  [[nodiscard]] Failure failure(const Error& error) const {
    const std::string& path = paths.front();
    if (paths.size() > 1) return fail(error);
    const bool is_short = error.message().find("too few rows") != std::string_view::npos;
    std::error_code ignored;
    if (!is_short || is_results_store(path) || !std::filesystem::is_regular_file(path, ignored)) {
      return fail(error.at(path));
    }
    Result<detail::LineReader> lines = detail::LineReader::open(path);
    std::size_t last = 0;
    while (lines && lines->next().value_or(false)) last = lines->number();
    return fail(error.at(lines ? lines->place(last) : path));
  }

 private:
  [[nodiscard]] Result<std::vector<TimingTable>> file_tables() const {
    if (devices.size() != paths.size() && (paths.size() > 1 || !devices.empty())) {
      return fail(ErrorCode::invalid_value, "give one --device for each table: there are {} for {}",
                  devices.size(), paths.size());
    }
    if (!store.schema.empty() || !store.cache_mode.empty() || !store.fields.empty() ||
        !store.engines.empty()) {
      return fail(ErrorCode::invalid_value,
                  "--problem, --cache, --fields and --engine are for a store");
    }
    std::vector<TimingTable> result;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      KERNSEL_ASSIGN(TimingTable table, i == 0 ? read_timing_table(paths[i], kinds)
                                               : read_timing_table_of(result[0].schema, paths[i]));
      if (!devices.empty()) {
        KERNSEL_ASSIGN(table.device, named_device(devices[i]));
      }
      result.push_back(std::move(table));
    }
    return result;
  }

  [[nodiscard]] Result<std::vector<TimingTable>> store_tables() const {
    if (!kinds.empty()) {
      return fail(ErrorCode::invalid_value, "a results store knows its kinds: leave out --kind");
    }
    StoreChoice choice = store;
    choice.path = paths.front();
    KERNSEL_ASSIGN(const ResultsStore opened, choice.open());
    std::vector<ResultsScope> scopes;
    for (const std::string& device : devices.empty() ? std::vector<std::string>(1) : devices) {
      choice.device = device;
      KERNSEL_ASSIGN(const std::vector<ResultsScope> chosen, choice.scopes(opened));
      scopes.insert(scopes.end(), chosen.begin(), chosen.end());
    }
    Result<std::vector<TimingTable>> result = detail::learning::tables_by_device(opened, scopes);
    return result ? result : failure(result.error());
  }
};

Status print_curve(const TimingTable& table, std::size_t most) {
  KERNSEL_ASSIGN(const std::vector<PruningStep> curve, pruning_curve(table, most));
  fmt::print("{}{}a perfect choice among the best solutions, on the measured problems:\n{}",
             table.device.name(), table.device.architecture.empty() ? "" : ": ",
             detail::quality_heading());
  for (const PruningStep& step : curve) {
    std::string name = fmt::format("keep {}", step.solutions.size());
    if (step.uncovered != 0) name += fmt::format(", {} bare", step.uncovered);
    fmt::print("{}", detail::quality_line(name, step.quality));
  }
  return {};
}

Status print_proposals(const TimingTable& table, std::size_t count, const std::string& among) {
  std::vector<AnyProblem> candidates;
  if (!among.empty()) {
    KERNSEL_ASSIGN(const auto rows, read_problem_list(table.schema, among));
    if (rows.empty()) return fail(ErrorCode::invalid_value, "{} lists no problems", among);
    for (const auto& row : rows) candidates.push_back(row.request.problem);
  }
  KERNSEL_ASSIGN(const auto proposed, propose_problems(table, count, candidates));
  detail::TableWriter writer;
  for (const Field& field : table.schema.fields) writer.cell(field.name);
  writer.end_row();
  for (const AnyProblem& problem : proposed) {
    for (std::size_t i = 0; i < problem.values.size(); ++i) {
      const Field& field = table.schema.fields[i];
      field.labels.empty() ? writer.cell(problem.values[i])
                           : writer.cell(field.text(problem.values[i]));
    }
    writer.end_row();
  }
  fmt::print("{}", writer.take());
  return {};
}

struct LearnArguments {
  Training training;
  std::string output;
  bool curve = false;
  std::optional<std::int64_t> propose;
  std::string among;

  Status run() const {
    if (propose) return run_propose();
    if (!among.empty()) return fail(ErrorCode::invalid_value, "--among needs --propose");
    if (output.empty() && !curve) {
      return fail(ErrorCode::invalid_value, "name the library to write with -o (see --help)");
    }
    for (const std::string& path : training.paths) {
      if (!same_file(path, output)) continue;
      return fail(ErrorCode::invalid_value, "-o {} would overwrite the timings", output);
    }
    KERNSEL_ASSIGN(const LearnOptions options, training.options());
    KERNSEL_ASSIGN(const std::vector<TimingTable> tables, training.tables());
    if (!output.empty()) KERNSEL_TRY(write_library(tables, options));
    constexpr std::size_t usual_curve = 32;
    for (std::size_t i = 0; i < tables.size() && (curve || options.keep); ++i) {
      const std::size_t most = std::max(curve ? usual_curve : 0, options.keep.value_or(0));
      if (const Status printed = print_curve(tables[i], most); !printed) {
        return training.failure(printed.error());
      }
    }
    return {};
  }

 private:
  Status write_library(const std::vector<TimingTable>& tables, const LearnOptions& options) const {
    const Result<Learned<AnyProblem>> learned = learn_and_report(tables, options);
    if (!learned) return training.failure(learned.error());
    KERNSEL_ASSIGN(const std::string bytes, library_bytes(learned->library));
    KERNSEL_TRY(detail::replace_file(output, bytes));
    for (const LearnReport& report : learned->reports) {
      fmt::print("{}", report.text());
      if (options.keep) fmt::print("kept:\n  {}\n", detail::join(report.kept, "\n  "));
    }
    fmt::print("wrote {} ({} bytes)\n", output, bytes.size());
    return {};
  }

  Status run_propose() const {
    if (*propose < 1) return fail(ErrorCode::invalid_value, "--propose must be 1 or more");
    if (!output.empty() || curve) {
      return fail(ErrorCode::invalid_value,
                  "--propose prints a list of problems, and goes with neither -o nor --curve");
    }
    KERNSEL_ASSIGN(const TimingTable table, training.one_table("--propose"));
    return print_proposals(table, static_cast<std::size_t>(*propose), among);
  }
};

struct EvaluateArguments {
  Training training;
  std::vector<std::string> hold_out;
  std::string test;
  std::string library;

  Status run() const {
    if (test.empty() ? !library.empty() : !hold_out.empty()) {
      return fail(ErrorCode::invalid_value, "--library needs --test, and --hold-out excludes it");
    }
    KERNSEL_ASSIGN(const LearnOptions options, training.options());
    KERNSEL_ASSIGN(const TimingTable table, training.one_table("evaluate"));
    KERNSEL_ASSIGN(const HeldOutQuality quality,
                   test.empty() ? cross_validate(table, options) : on_test_table(table, options));
    fmt::print("{}", quality.text());
    return {};
  }

 private:
  Result<HeldOutQuality> cross_validate(const TimingTable& table,
                                        const LearnOptions& options) const {
    // Columns are matched as --kind matches them.
    std::vector<std::string> fields = hold_out;
    const std::vector<std::string> names = table.schema.names();
    for (std::string& field : fields) {
      if (const auto position = detail::find_column(names, field)) field = names[*position];
    }
    Result<HeldOutQuality> quality = evaluate(table, options, fields);
    return quality ? quality : training.failure(quality.error());
  }

  Result<HeldOutQuality> on_test_table(const TimingTable& table,
                                       const LearnOptions& options) const {
    KERNSEL_ASSIGN(TimingTable held_out, read_timing_table_of(table.schema, test));
    held_out.device = table.device;
    const auto judged = library.empty() ? learn(table, options) : load_library<AnyProblem>(library);
    if (!judged) return library.empty() ? training.failure(judged.error()) : fail(judged.error());
    return evaluate(*judged, table, held_out);
  }
};

}  // namespace

Command learn_command() {
  const auto given = std::make_shared<LearnArguments>();
  Command command{
      "learn", "Turn timings into a library that also picks well for other problems",
      std::string(timings_help) +
          "\nExamples:\n"
          "  kernsel learn timings.csv --kind trans_a,trans_b --keep 8 -o gemm.kernsel\n"
          "  kernsel learn results.db -o softmax.kernsel\n"
          "  kernsel learn results.db --curve\n"
          "  kernsel learn results.db --propose 50 > next.csv",
      given->training.arguments(), [given] { return given->run(); }};
  command.arguments.insert(
      command.arguments.end(),
      {{"-o,--output", &given->output, "The library file to write"},
       {"--curve", &given->curve, "Print the quality of keeping 1, 2, 3, ... solutions"},
       {"--propose", &given->propose, "Print so many problems that are most worth measuring next"},
       {"--among", &given->among, "The problem list or workload to propose from"}});
  return command;
}

Command evaluate_command() {
  const auto given = std::make_shared<EvaluateArguments>();
  Command command{"evaluate", "Measure how well learning picks for problems that it has not seen",
                  std::string(timings_help) +
                      "The folds are the table's own, or else five drawn from the seed.\n"
                      "\nExamples:\n"
                      "  kernsel evaluate timings.csv --kind trans_a,trans_b --keep 8\n"
                      "  kernsel evaluate timings.csv --kind trans_a,trans_b --hold-out m,n\n"
                      "  kernsel evaluate timings.csv --test other.csv --library gemm.kernsel",
                  given->training.arguments(), [given] { return given->run(); }};
  command.arguments.insert(
      command.arguments.end(),
      {{"--hold-out", &given->hold_out, "Keep problems that agree in these fields in one fold"},
       {"--test", &given->test, "Learn from all of TIMINGS, and score on this timing table"},
       {"--library", &given->library, "With --test: score this library, learned from TIMINGS"}});
  return command;
}

}  // namespace kernsel::tool
