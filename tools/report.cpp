#include <memory>

#include "report_output.hpp"
#include "reports/coverage_report.hpp"
#include "reports/timing_report.hpp"
#include "timing_files.hpp"

namespace kernsel::tool {
namespace {

struct ReportOptions {
  StoreChoice store;
  ProblemFiles files;
  ReportOutput output;
  TimingFiles timings;
  std::vector<std::string> axes;
  bool borrow = false;
  bool estimate_unknown = false;

  Result<detail::Report> of_library() {
    const LibraryArgument argument{store.path, store.device, borrow, false, estimate_unknown};
    const auto cover = [&](const auto& library) -> Result<detail::Report> {
      KERNSEL_ASSIGN(const auto selector, argument.selector(library));
      files.vendor = vendor_of(library);
      KERNSEL_ASSIGN(const auto workload, workload_for(library.schema(), selector.device(), files));
      output.schema = library.schema();
      const std::string name = selector_name(store.path, selector.device());
      return detail::coverage_report(selector, workload,
                                     workload_name(files.paths) + " with " + name, axes);
    };
    KERNSEL_ASSIGN(const OpenedLibrary opened, argument.open());
    return std::visit(cover, opened);
  }

  Result<detail::Report> of_store() const {
    KERNSEL_ASSIGN(const ResultsStore results, store.open());
    KERNSEL_ASSIGN(const auto scopes, store.scopes(results));
    if (scopes.empty()) return fail(ErrorCode::not_found, "{} holds no measurements", store.path);
    if (scopes.size() > 1) {
      return fail(ErrorCode::invalid_value,
                  "{}: choose one of these with --problem, --device, --cache or --fields{}",
                  store.path, scopes_text(scopes));
    }
    KERNSEL_ASSIGN(const TimingTable table, results.timing_table(scopes[0]));
    return detail::timing_report(table, file_name(store.path) + ": " + scope_text(scopes[0]), axes);
  }

  Result<detail::Report> report() {
    if (!files.paths.empty()) return of_library();
    if (is_results_store(store.path)) return of_store();
    const std::string start = first_bytes(store.path);
    std::error_code missing;
    const bool may_be_library =
        detail::starts_with(start, "{") || std::filesystem::is_directory(store.path, missing);
    if (detail::starts_with(start, "KERNSEL") || detail::ends_with(store.path, ".dat") ||
        (may_be_library && LibraryArgument{store.path}.open())) {
      return fail(ErrorCode::invalid_value, "{} is a library: name a workload after it",
                  store.path);
    }
    timings.type = files.type;
    KERNSEL_ASSIGN(const TimingTable table, timings.read(store.path));
    return detail::timing_report(table, file_name(store.path), axes);
  }
};

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  Command command{
      "report", "Show how a library covers a workload, or what some timings say",
      std::string(
          "With a library and a workload: what to tune first, by estimated time; how much is "
          "tuned,\n"
          "guessed, borrowed or unserved; and which condition leaves each hole. Override files "
          "and\n"
          "TunableOp results among the files count as your own tuning.\n"
          "With a results store or timing table alone: the winners over sizes, the loss against\n"
          "the best, the pruning curve and suspect times.\n\n") +
          problem_files_help + "\n" + timing_files_help +
          "\nExamples:\n"
          "  kernsel report /opt/rocm/lib/hipblaslt/library run.log --device mi300x -o run.html\n"
          "  kernsel report library run.log tuned.txt -d mi300x --to-tune next.sh --to-tune-as "
          "bench\n"
          "  kernsel report timings.csv.gz --kind trans_a,trans_b -o timings.html",
      options->store.arguments()};
  command.arguments[0] = {"SOURCE", &options->store.path,
                          "A library, a results store or a timing table", required};
  for (Argument& argument : command.arguments) {
    if (argument.names == "-d,--device") {
      argument.help = "The device, such as mi300x or gfx90a:104";
    } else if (!argument.required) {
      argument.help =
          "Of a store: " + detail::lowercase(argument.help.substr(0, 1)) + argument.help.substr(1);
    }
  }
  options->files.add_arguments(command.arguments, "WORKLOAD", false);
  options->output.add_arguments(command.arguments, "the problems to tune first");
  command.arguments.push_back(
      {"--borrow", &options->borrow, "Let a device with no table of its own use the nearest"});
  command.arguments.push_back(LibraryArgument::estimate_flag(options->estimate_unknown));
  for (Argument& argument : options->timings.arguments()) {
    argument.help += " (for timings)";
    if (argument.names != "--type") command.arguments.push_back(std::move(argument));
  }
  command.arguments.push_back(
      {"--axes", &options->axes, "The two sizes of the maps; by default those that vary most"});
  command.run = [options]() -> Status {
    KERNSEL_ASSIGN(const detail::Report report, options->report());
    std::vector<std::string> inputs = options->files.paths;
    inputs.push_back(options->store.path);
    return options->output.show(report, inputs);
  };
  return command;
}

}  // namespace kernsel::tool
