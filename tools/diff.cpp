#include <memory>

#include "report_output.hpp"
#include "reports/diff_report.hpp"

namespace kernsel::tool {
namespace {

struct DiffOptions {
  LibraryArgument before;
  LibraryArgument after;
  ProblemFiles files;
  ReportOutput output;

  Result<detail::Report> report() {
    if (after.device.empty()) after.device = before.device;
    after.borrow = before.borrow;
    after.estimate_unknown = before.estimate_unknown;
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
      if (vendor_of(library) == vendor_of(second.library())) files.vendor = vendor_of(library);
      KERNSEL_ASSIGN(const auto workload, workload_for(library.schema(), second.device(), files));
      output.schema = library.schema();
      return detail::diff_report(first, second, workload,
                                 fmt::format("{}: from {} to {}", workload_name(files.paths),
                                             selector_name(before.path, first.device()),
                                             selector_name(after.path, second.device())));
    };
    return std::visit(compare, old_library);
  }
};

}  // namespace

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
  command.arguments.push_back(LibraryArgument::estimate_flag(options->before.estimate_unknown));
  options->files.add_arguments(command.arguments, "WORKLOAD", required);
  options->output.add_arguments(command.arguments, "the problems whose tuning is lost");
  command.run = [options]() -> Status {
    KERNSEL_ASSIGN(const detail::Report report, options->report());
    std::vector<std::string> inputs = options->files.paths;
    inputs.insert(inputs.end(), {options->before.path, options->after.path});
    return options->output.show(report, inputs);
  };
  return command;
}

}  // namespace kernsel::tool
