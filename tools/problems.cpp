#include <memory>
#include <numeric>

#include <kernsel/workload/workload.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "output.hpp"
#include "problem_files.hpp"

namespace kernsel::tool {
namespace {

/// Every name and label is kernsel's own and needs no escape, so the array can be streamed.
template <class Problem>
void print_json(const Schema& schema, const Workload<Problem>& workload,
                const std::vector<std::size_t>& positions) {
  std::string_view before;
  fmt::print("[");
  for (const auto& [request, calls, work] : workload.entries) {
    const AnyProblem problem = to_any(request.problem);
    std::string members;
    for (const std::size_t i : positions) {
      const Field& field = schema.fields[i];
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

template <class Problem>
void print_table(const Schema& schema, const Workload<Problem>& workload, std::string_view title) {
  if (workload.entries.empty()) return;
  double total = 0;
  double all_calls = 0;
  for (const auto& entry : workload.entries) {
    total += entry.work;
    all_calls += static_cast<double>(entry.calls);
  }
  fmt::print("{:>7}  {:>9}  {}\n", "FLOPs", "calls", title);
  for (const auto& [request, calls, work] : workload.entries) {
    fmt::print("{:>6.2f}%  {:>9}  {}\n", total > 0 ? 100 * work / total : 0, calls,
               detail::problem_text(schema, to_any(request.problem)));
  }
  fmt::print("{} distinct problem{} in {:.0f} call{}, {:.4g} TFLOP\n", workload.entries.size(),
             workload.entries.size() == 1 ? "" : "s", all_calls, all_calls == 1 ? "" : "s",
             total / 1e12);
}

void print_gemms(const Workload<GemmProblem>& gemms, std::string_view format) {
  const Schema& schema = detail::gemm_schema();
  if (format == "json") print_json(schema, gemms, detail::listed_fields(gemms));
  if (format == "csv") fmt::print("{}", detail::workload_csv(gemms));
  if (format == "table") print_table(schema, gemms, "problem (m x n x k)");
}

void print_convolutions(const Workload<AnyProblem>& convolutions, std::string_view format) {
  const Schema& schema = convolution_schema();
  std::vector<std::size_t> positions(schema.fields.size());
  std::iota(positions.begin(), positions.end(), 0U);
  if (format == "json") print_json(schema, convolutions, positions);
  if (format == "csv") fmt::print("{}", detail::workload_csv(schema, convolutions));
  if (format == "table") print_table(schema, convolutions, "convolution");
}

struct ProblemsArguments {
  ProblemFiles files;
  std::string format = "table";
  bool convolutions = false;

  Status run() const {
    KERNSEL_ASSIGN(const WorkloadOptions options, files.options());
    KERNSEL_ASSIGN(const auto work,
                   detail::read_logged_work({files.paths.begin(), files.paths.end()}, options));
    const std::size_t count = work.convolutions.entries.size();
    if (convolutions && count == 0) return fail(ErrorCode::not_found, "there is no convolution");
    const bool lists_gemms = !convolutions && !work.gemms.entries.empty();
    if (lists_gemms) print_gemms(work.gemms, format);
    if (!lists_gemms || format == "table") {
      print_convolutions(work.convolutions, format);
    } else if (count > 0) {
      say(fmt::format("these are the GEMMs; --convolutions lists the other {}", count));
    }
    return {};
  }
};

}  // namespace

Command problems_command() {
  const auto options = std::make_shared<ProblemsArguments>();
  Command command{"problems", "List the distinct problems of logs and tuning files, heaviest first",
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
  command.arguments.push_back(
      {"--convolutions", &options->convolutions, "List only MIOpen's convolutions"});
  command.run = [options] { return options->run(); };
  return command;
}

}  // namespace kernsel::tool
