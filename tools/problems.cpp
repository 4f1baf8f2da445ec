#include <memory>

#include <kernsel/workload/workload_text.hpp>

#include "problem_files.hpp"

namespace kernsel::tool {
namespace {

/// Every name and label is kernsel's own and needs no escape, so the array can be streamed.
void print_json(const Workload<GemmProblem>& workload) {
  const std::vector<std::size_t> positions = detail::listed_fields(workload);
  std::string_view before;
  fmt::print("[");
  for (const auto& [request, calls, work] : workload.entries) {
    const AnyProblem problem = to_any(request.problem);
    std::string members;
    for (const std::size_t i : positions) {
      const Field& field = detail::gemm_schema().fields[i];
      members += fmt::format("\"{0}\": {1}{2}{1}, ", field.name, field.labels.empty() ? "" : "\"",
                             field.text(problem.values[i]));
    }
    if (request.limits.workspace != Limits::unlimited) {
      members += fmt::format("\"workspace\": {}, ", request.limits.workspace);
    }
    fmt::print("{}\n  {{{}\"calls\": {}, \"flops\": {}}}", before, members, calls, work);
    before = ",";
  }
  fmt::print("\n]\n");
}

void print_table(const Workload<GemmProblem>& workload) {
  double total = 0;
  double all_calls = 0;
  for (const auto& entry : workload.entries) {
    total += entry.work;
    all_calls += static_cast<double>(entry.calls);
  }
  fmt::print("{:>7}  {:>9}  problem (m x n x k)\n", "FLOPs", "calls");
  for (const auto& [request, calls, work] : workload.entries) {
    fmt::print("{:>6.2f}%  {:>9}  {}\n", total > 0 ? 100 * work / total : 0, calls,
               gemm_text(request.problem));
  }
  fmt::print("{} distinct problem{} in {:.0f} call{}, {:.4g} TFLOP\n", workload.entries.size(),
             workload.entries.size() == 1 ? "" : "s", all_calls, all_calls == 1 ? "" : "s",
             total / 1e12);
}

}  // namespace

Command problems_command() {
  struct Options {
    ProblemFiles files;
    std::string format = "table";
  };
  const auto options = std::make_shared<Options>();
  Command command{"problems", "List the distinct GEMMs of logs and tuning files, heaviest first",
                  std::string(problem_files_help) +
                      "\nAn impossible row is reported with its line and left out.\n\n"
                      "Examples:\n"
                      "  kernsel problems tunableop_results0.csv training.log\n"
                      "  kernsel problems shapes.csv --layout row-major --type bf16 --format csv"};
  options->files.add_arguments(command.arguments, "FILE", required);
  command.arguments.push_back({"--format",
                               &options->format,
                               "csv is what select and the tuner take",
                               false,
                               {"table", "csv", "json"}});
  command.run = [options]() -> Status {
    KERNSEL_ASSIGN(const auto workload, options->files.gemm_workload());
    if (options->format == "json") print_json(workload);
    if (options->format == "csv") fmt::print("{}", detail::workload_csv(workload));
    if (options->format == "table") print_table(workload);
    return {};
  };
  return command;
}

}  // namespace kernsel::tool
