#include "library_argument.hpp"

#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tensile/detail/stored_library.hpp>

#include "output.hpp"

namespace kernsel::tool {

const char* const library_help =
    "LIBRARY is a kernsel file, its JSON form, a hipBLASLt master (TensileLibrary_lazy_ARCH.dat)\n"
    "or a folder of masters. A device is a product (mi300x) or ARCH[:CUS][:0xCHIP] (gfx90a:104),\n"
    "with the CU count that HIP reports. It may be left out if the library names at most one.\n";

void LibraryArgument::add_arguments(std::vector<Argument>& arguments) {
  arguments.push_back({"LIBRARY", &path, "The library", required});
  arguments.push_back({"-d,--device", &device, "Such as mi300x or gfx90a:104"});
}

void LibraryArgument::add_select_flags(std::vector<Argument>& arguments) {
  arguments.push_back({"--borrow", &borrow,
                       "Let a device borrow from the nearest CU count in a hipBLASLt library too"});
  arguments.push_back({"--no-top-up", &no_top_up,
                       "Do not fill a hipBLASLt library's short list with other solutions"});
}

Result<Schema> LibraryArgument::schema() const {
  KERNSEL_ASSIGN(const auto stored, detail::open_stored_library(path));
  const Schema gemm = schema_of<GemmProblem>();
  return stored.facts.schema.name == gemm.name ? gemm : stored.facts.schema;
}

Result<OpenedLibrary> LibraryArgument::open() const {
  KERNSEL_ASSIGN(auto stored, detail::open_stored_library(path));
  if (stored.facts.schema.name == Description<GemmProblem>::value.name) {
    KERNSEL_ASSIGN(const auto gemms,
                   detail::typed_library<GemmProblem>(detail::open_tree(
                       std::move(stored), detail::problem_traits<GemmProblem>())));
    return OpenedLibrary(gemms);
  }
  KERNSEL_ASSIGN(const auto library, detail::typed_library<AnyProblem>(detail::open_tree(
                                         std::move(stored), detail::problem_traits<AnyProblem>())));
  return OpenedLibrary(library);
}

Result<std::optional<Device>> LibraryArgument::named() const {
  if (device.empty()) return std::optional<Device>();
  KERNSEL_ASSIGN(Device result, named_device(device));
  return std::optional(std::move(result));
}

Result<Device> LibraryArgument::choose(const std::vector<Device>& candidates) const {
  if (!device.empty()) return named_device(device);
  if (candidates.size() <= 1) return candidates.empty() ? Device() : candidates[0];
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const Device& candidate : candidates) names.push_back(candidate.name());
  return fail(ErrorCode::invalid_value, "{} serves several devices ({}): choose one with --device",
              path, detail::join(names, ", "));
}

SelectOptions LibraryArgument::options() const {
  SelectOptions result;
  if (borrow) result.borrow = true;
  result.top_up = !no_top_up;
  result.logger = [](Severity, std::string_view message) { say(message); };
  return result;
}

}  // namespace kernsel::tool
