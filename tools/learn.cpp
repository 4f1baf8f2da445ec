#include <kernsel/core/detail/file.hpp>
#include <kernsel/learn/propose.hpp>
#include <kernsel/tree/library_file.hpp>
#include <kernsel/workload/problem_list.hpp>

#include "training.hpp"

namespace kernsel::tool {
namespace {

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

bool is_of_another_tool(const std::string& path) {
  return std::filesystem::is_directory(path) ||
         (std::filesystem::is_regular_file(path) && !is_results_store(path) &&
          !detail::TableReader::open(path, {"variant", "time_us"}));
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
  Status write_library(const std::vector<TimingTable>& tables, LearnOptions options) const {
    // Another tool's log or table of winners is often short, and is still worth starting from.
    const auto is_short = [](const TimingTable& table) {
      return table.problems.size() < detail::fewest_problems;
    };
    if (!options.model && options.baseline.empty() && is_of_another_tool(training.paths[0]) &&
        std::any_of(tables.begin(), tables.end(), is_short)) {
      say("there are too few problems to learn from, so each size gets the winner of the nearest");
      options.model = Model::nearest;
    }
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

}  // namespace

Command learn_command() {
  const auto given = std::make_shared<LearnArguments>();
  Command command{
      "learn", "Turn timings into a library that also picks well for other problems",
      timings_help() +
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

}  // namespace kernsel::tool
