#include <kernsel/workload/workload_text.hpp>

#include "library_argument.hpp"
#include "output.hpp"
#include "problem_flags.hpp"

namespace kernsel::tool {
namespace {

struct ExplainArguments {
  LibraryArgument library;
  ProblemFlags problems;
  std::int64_t top = 1;
  bool full_names = false;
};

template <class Problem>
Status explain_rows(const Library<Problem>& library, const ExplainArguments& arguments) {
  if (arguments.top < 1) return fail(ErrorCode::invalid_value, "--top must be at least 1");
  KERNSEL_ASSIGN(const auto rows, arguments.problems.rows(library.schema(), vendor_of(library)));
  KERNSEL_ASSIGN(const auto selector, arguments.library.selector(library));
  const std::string device = selector.device().name();
  for (const auto& row : rows) {
    KERNSEL_ASSIGN(
        const Explanation explanation,
        selector.explain(typed<Problem>(row.request), static_cast<std::size_t>(arguments.top)));
    fmt::print(
        "{}{}{}\n{}", &row == rows.data() ? "" : "\n",
        printable(detail::problem_text(library.schema(), row.request.problem)),
        device.empty() ? "" : " on " + printable(device),
        printable_lines(arguments.full_names ? explanation.text : abridged(explanation.text)));
  }
  return {};
}

}  // namespace

Command explain_command() {
  const auto arguments = std::make_shared<ExplainArguments>();
  Command command{
      "explain", "Say why a solution is picked, and why others are not",
      fmt::format("{}\n{}\nExample:\n"
                  "  kernsel explain LIBRARY -d mi210 -m 64 -n 64 -k 8192 --type f16 --workspace 0",
                  library_help, problem_files_help)};
  arguments->library.add_arguments(command.arguments);
  command.arguments.push_back({"--top", &arguments->top, "How many solutions to account for"});
  command.arguments.push_back(
      {"--full-names", &arguments->full_names, "Do not cut AMD's long names"});
  arguments->library.add_select_flags(command.arguments);
  arguments->problems.add_arguments(command.arguments);
  command.run = [arguments]() -> Status {
    KERNSEL_ASSIGN(const OpenedLibrary opened, arguments->library.open());
    return std::visit([&](const auto& library) { return explain_rows(library, *arguments); },
                      opened);
  };
  return command;
}

}  // namespace kernsel::tool
