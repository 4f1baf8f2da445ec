#include <kernsel/formats/library_json.hpp>
#include <kernsel/tree/library_file.hpp>

#include "library_argument.hpp"

namespace kernsel::tool {
namespace {

struct PackArguments {
  LibraryArgument library;
  std::string output;
};

template <class Problem>
Status pack(const Library<Problem>& library, const PackArguments& arguments) {
  KERNSEL_ASSIGN(const auto device, arguments.library.named());
  if (device) {
    KERNSEL_ASSIGN(const auto reached, library.outline(device));
    const auto first = std::find_if(reached.begin(), reached.end(), [](const NodeInfo& node) {
      return node.type != "hipblaslt" && node.type != "rocblas";
    });
    if (first->type == "hardware" &&
        (first + 1 == reached.end() || first[1].depth <= first->depth)) {
      return fail(ErrorCode::invalid_value, "{} has nothing for {}; it serves {}", library.file(),
                  device->name(), first->description);
    }
  }
  const bool is_json = detail::ends_with(detail::lowercase(arguments.output), ".json");
  KERNSEL_ASSIGN(const std::string bytes,
                 is_json ? library_json(library, device) : library_bytes(library, device));
  KERNSEL_TRY(detail::replace_file(arguments.output, bytes));
  fmt::print(stderr, "wrote {} ({} bytes)\n", arguments.output, bytes.size());
  return {};
}

}  // namespace

Command pack_command() {
  const auto arguments = std::make_shared<PackArguments>();
  Command command{
      "pack", "Write a library as one kernsel file, or as JSON",
      fmt::format("{}With --device, only what that device reaches is kept.\n\nExamples:\n"
                  "  kernsel pack /opt/rocm/lib/hipblaslt/library --device mi210 -o mi210.kernsel\n"
                  "  kernsel pack softmax.kernsel -o softmax.json",
                  library_help)};
  arguments->library.add_arguments(command.arguments);
  command.arguments.push_back({"-o,--output", &arguments->output,
                               "The file to write: the JSON form if its name ends in .json",
                               required});
  command.run = [arguments]() -> Status {
    KERNSEL_ASSIGN(const OpenedLibrary opened, arguments->library.open());
    return std::visit([&](const auto& library) { return pack(library, *arguments); }, opened);
  };
  return command;
}

}  // namespace kernsel::tool
