#include <map>

#include <kernsel/tree/detail/predicate.hpp>
#include <kernsel/tree/device_condition.hpp>

#include "library_argument.hpp"
#include "output.hpp"

namespace kernsel::tool {
namespace {

struct InspectArguments {
  LibraryArgument library;
  bool tree = false;
  bool solutions = false;
  std::optional<std::int64_t> index;
};

void print_solution(const Solution& solution) {
  std::string text = fmt::format("index: {}\nname: {}\n", solution.index, solution.name);
  if (!solution.kernel().empty()) text += fmt::format("kernel: {}\n", solution.kernel());
  if (!solution.part.empty()) text += fmt::format("part: {}\n", solution.part);
  const detail::Applicability& applies = solution.applicability;
  if (applies.device != nullptr) text += fmt::format("device: {}\n", applies.device->text());
  if (applies.problem != nullptr) text += fmt::format("when: {}\n", applies.problem->text());
  fmt::print("{}", printable_lines(text));
}

std::string summary(const Schema& schema, const std::vector<Device>& devices,
                    const std::vector<NodeInfo>& nodes) {
  std::string text = fmt::format("problem: {}\n", schema.name.empty() ? "(unnamed)" : schema.name);
  for (const auto& [title, role] :
       {std::pair("kinds", Role::kind), std::pair("sizes", Role::size)}) {
    const std::vector<std::string> names = schema.names(role);
    if (!names.empty()) text += fmt::format("{}: {}\n", title, detail::join(names, ", "));
  }
  std::vector<std::string> pieces;
  pieces.reserve(devices.size());
  for (const Device& device : devices) pieces.push_back(device.name());
  text += fmt::format("devices: {}\n", pieces.empty() ? "any" : detail::join(pieces, ", "));
  std::map<std::string, std::size_t> counts;
  for (const NodeInfo& node : nodes) ++counts[node.type];
  pieces.clear();
  for (const auto& [type, count] : counts) pieces.push_back(fmt::format("{} {}", count, type));
  return text + fmt::format("nodes: {}\n", detail::join(pieces, ", "));
}

template <class Problem>
Status inspect(const Library<Problem>& library, const InspectArguments& arguments) {
  if (arguments.index) {
    KERNSEL_ASSIGN(const Solution* solution, library.solution_by_index(*arguments.index));
    print_solution(*solution);
    return {};
  }
  KERNSEL_ASSIGN(const auto device, arguments.library.named());
  KERNSEL_ASSIGN(const auto nodes, library.outline(device));
  KERNSEL_ASSIGN(const auto solutions,
                 device ? Selector<Problem>(library, *device)
                              .find_all_solutions({from_any<Problem>({std::vector<std::int64_t>(
                                                      library.schema().fields.size())})},
                                                  SearchType::device_only)
                        : library.solutions());
  std::string text = summary(library.schema(), library.devices(), nodes);
  text += fmt::format("solutions: {}\n", solutions.size());

  constexpr std::size_t short_tree = 40;
  if (arguments.tree || nodes.size() <= short_tree) {
    for (const NodeInfo& node : nodes) {
      const bool has_row = !node.row.empty() && node.row != "any problem";
      text += fmt::format("{:{}}{}{}: {}\n", "", 2 * node.depth + 2,
                          has_row ? node.row + " -> " : "", node.type, node.description);
    }
  }
  for (std::size_t i = 0; arguments.solutions && i < solutions.size(); ++i) {
    text += fmt::format("{:>7}  {}\n", solutions[i]->index, solutions[i]->name);
  }
  fmt::print("{}", printable_lines(text));
  return {};
}

}  // namespace

Command inspect_command() {
  const auto arguments = std::make_shared<InspectArguments>();
  Command command{
      "inspect", "Check a library and show what it holds",
      fmt::format("{}Every part is read and checked; with --device, those that it reaches.\n\n"
                  "Examples:\n  kernsel inspect softmax.kernsel --solutions\n"
                  "  kernsel inspect /opt/rocm/lib/hipblaslt/library --index 85963",
                  library_help)};
  arguments->library.add_arguments(command.arguments);
  command.arguments.insert(
      command.arguments.end(),
      {{"--tree", &arguments->tree, "Show every node, even of a large tree"},
       {"--solutions", &arguments->solutions, "List the solutions"},
       {"--index", &arguments->index, "Show only the solution with this index"}});
  command.run = [arguments]() -> Status {
    KERNSEL_ASSIGN(const OpenedLibrary opened, arguments->library.open());
    return std::visit([&](const auto& library) { return inspect(library, *arguments); }, opened);
  };
  return command;
}

}  // namespace kernsel::tool
