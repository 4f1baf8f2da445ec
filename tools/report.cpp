#include <memory>

#include <kernsel/core/detail/file.hpp>
#include <kernsel/formats/detail/diff_report.hpp>
#include <kernsel/formats/detail/report_html.hpp>
#include <kernsel/formats/detail/report_json.hpp>
#include <kernsel/formats/detail/timing_report.hpp>
#include <kernsel/formats/timing_table_csv.hpp>

#include "library_argument.hpp"
#include "problem_files.hpp"
#include "store_choice.hpp"

namespace kernsel::tool {
namespace {

struct ReportOutput {
  std::string format = "table";
  std::string page;

  void add_arguments(std::vector<Argument>& arguments) {
    arguments.push_back({"-o,--html", &page, "Also write a self-contained HTML page to this file"});
    arguments.push_back({"--format",
                         &format,
                         "table is a summary, csv has a row for each problem, and json has all",
                         false,
                         {"table", "csv", "json"}});
  }

  Status show(const detail::Report& report, const std::vector<std::string>& inputs) const {
    for (const std::string& input : inputs) {
      if (!same_file(page, input)) continue;
      return fail(ErrorCode::invalid_value, "{}: the page would replace an input", page);
    }
    if (!page.empty()) KERNSEL_TRY(detail::replace_file(page, detail::report_html(report)));
    if (format != "table") {
      fmt::print("{}", format == "csv" ? detail::report_csv(report) : detail::report_json(report));
    } else if (page.empty()) {
      fmt::print("{}\nAdd -o report.html for a page with plots and every row.\n",
                 detail::report_text(report));
    } else {
      fmt::print("{}\nWrote {}\n", detail::report_text(report), page);
    }
    return {};
  }
};

/// A page is passed around, so it does not show the folders of the machine that made it.
std::string file_name(const std::string& path) {
  const std::filesystem::path whole(path);
  return path == "-" ? "standard input"
                     : (whole.has_filename() ? whole : whole.parent_path()).filename().string();
}

std::string workload_name(const std::vector<std::string>& paths) {
  const std::string first = file_name(paths.front());
  return paths.size() == 1 ? first : fmt::format("{} and {} more", first, paths.size() - 1);
}

std::string selector_name(const std::string& path, const Device& device) {
  return file_name(path) + (device.architecture.empty() ? "" : " on " + device.name());
}

Result<Workload<GemmProblem>> workload_for(const Library<GemmProblem>&, const ProblemFiles& files) {
  return files.gemm_workload();
}

Result<Workload<AnyProblem>> workload_for(const Library<AnyProblem>& library,
                                          const ProblemFiles& files) {
  return files.workload(library.schema());
}

struct ReportOptions {
  StoreChoice store;
  ProblemFiles files;
  ReportOutput output;
  std::vector<std::string> kinds;
  std::vector<std::string> axes;
  bool borrow = false;

  Result<detail::Report> of_library() const {
    const LibraryArgument argument{store.path, store.device, borrow};
    const auto cover = [&](const auto& library) -> Result<detail::Report> {
      KERNSEL_ASSIGN(const auto selector, argument.selector(library));
      KERNSEL_ASSIGN(const auto workload, workload_for(library, files));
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

  Result<detail::Report> report() const {
    if (!files.paths.empty()) return of_library();
    if (is_results_store(store.path)) return of_store();
    const std::string start = first_bytes(store.path);
    std::error_code missing;
    if (detail::starts_with(start, "KERNSEL") || detail::starts_with(start, "{") ||
        detail::ends_with(store.path, ".dat") ||
        std::filesystem::is_directory(store.path, missing)) {
      return fail(ErrorCode::invalid_value, "{} is a library: name a workload after it",
                  store.path);
    }
    KERNSEL_ASSIGN(const TimingTable table, read_timing_table(store.path, kinds));
    return detail::timing_report(table, file_name(store.path), axes);
  }
};

struct DiffOptions {
  LibraryArgument before;
  LibraryArgument after;
  ProblemFiles files;
  ReportOutput output;

  Result<detail::Report> report() {
    if (after.device.empty()) after.device = before.device;
    after.borrow = before.borrow;
    KERNSEL_ASSIGN(const OpenedLibrary old_library, before.open());
    KERNSEL_ASSIGN(const OpenedLibrary new_library, after.open());
    if (old_library.index() != new_library.index()) {
      return fail(ErrorCode::invalid_value, "{} and {} are for different types of problem",
                  before.path, after.path);
    }
    const auto compare = [&](const auto& library) -> Result<detail::Report> {
      using Same = std::decay_t<decltype(library)>;
      KERNSEL_ASSIGN(const auto first, before.selector(library));
      KERNSEL_ASSIGN(const auto second, after.selector(std::get<Same>(new_library)));
      KERNSEL_ASSIGN(const auto workload, workload_for(library, files));
      return detail::diff_report(first, second, workload,
                                 fmt::format("{}: from {} to {}", workload_name(files.paths),
                                             selector_name(before.path, first.device()),
                                             selector_name(after.path, second.device())));
    };
    return std::visit(compare, old_library);
  }
};

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  Command command{
      "report", "Show how a library covers a workload, or what some timings say",
      std::string(
          "With a library and a workload: how much of the work is tuned exactly, guessed, "
          "borrowed\n"
          "or unserved, which condition leaves each hole, and what to tune first.\n"
          "With a results store or timing table alone: the winners over sizes, the loss against\n"
          "the best, the pruning curve and suspect times.\n\n") +
          problem_files_help +
          "\nExamples:\n"
          "  kernsel report /opt/rocm/lib/hipblaslt/library run.log --device mi300x -o run.html\n"
          "  kernsel report timings.csv.gz --kind trans_a,trans_b -o timings.html",
      options->store.arguments()};
  command.arguments[0] = {"SOURCE", &options->store.path,
                          "A library, a results store or a timing table", required};
  for (Argument& argument : command.arguments) {
    if (argument.names == "--device") {
      argument.names = "-d,--device";
      argument.help = "The device, such as mi300x or gfx90a:104";
    } else if (!argument.required) {
      argument.help =
          "Of a store: " + detail::lowercase(argument.help.substr(0, 1)) + argument.help.substr(1);
    }
  }
  options->files.add_arguments(command.arguments, "WORKLOAD", false);
  options->output.add_arguments(command.arguments);
  command.arguments.push_back(
      {"--borrow", &options->borrow, "Let a device with no table of its own use the nearest"});
  command.arguments.push_back(
      {"--kind", &options->kinds, "The columns of a timing table that are categories"});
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

Command diff_command() {
  const auto options = std::make_shared<DiffOptions>();
  Command command{
      "diff",
      "Show which picks differ between two libraries or two devices",
      std::string(problem_files_help) +
          "\nExamples:\n"
          "  kernsel diff rocm-6.4/library rocm-7.1/library run.log --device mi300x\n"
          "  kernsel diff library library run.log --device gfx90a:104 --new-device gfx90a:110",
      {{"OLD", &options->before.path, "A library", required},
       {"NEW", &options->after.path, "Another, or the same one to compare devices", required},
       {"-d,--device", &options->before.device, "The device, such as mi300x or gfx90a:104"},
       {"--new-device", &options->after.device, "The device for NEW, if it is another"},
       {"--borrow", &options->before.borrow,
        "Let a device with no table of its own use the nearest"}}};
  options->files.add_arguments(command.arguments, "WORKLOAD", required);
  options->output.add_arguments(command.arguments);
  command.run = [options]() -> Status {
    KERNSEL_ASSIGN(const detail::Report report, options->report());
    std::vector<std::string> inputs = options->files.paths;
    inputs.insert(inputs.end(), {options->before.path, options->after.path});
    return options->output.show(report, inputs);
  };
  return command;
}

}  // namespace kernsel::tool
