#include "library_argument.hpp"

#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tensile/detail/stored_library.hpp>

#include "output.hpp"

namespace kernsel::tool {

const char* const library_help =
    "LIBRARY is a kernsel file, its JSON form, a master of hipBLASLt or rocBLAS\n"
    "(TensileLibrary_lazy_ARCH.dat) or a folder of masters. A device is a product (mi300x) or\n"
    "ARCH[:CUS][:0xCHIP] (gfx90a:104), with the CU count that HIP reports. It may be left out if\n"
    "the library names at most one.\n";

void LibraryArgument::add_arguments(std::vector<Argument>& arguments) {
  arguments.push_back({"LIBRARY", &path, "The library", required});
  arguments.push_back({"-d,--device", &device, "Such as mi300x or gfx90a:104"});
  arguments.push_back(estimate_flag(estimate_unknown));
}

void LibraryArgument::add_select_flags(std::vector<Argument>& arguments) {
  arguments.push_back({"--borrow", &borrow,
                       "Let a device borrow from the nearest CU count in a hipBLASLt library too"});
  arguments.push_back({"--no-top-up", &no_top_up,
                       "Do not fill a hipBLASLt library's short list with other solutions"});
  arguments.push_back(
      {"--clocks", &clocks, "CORE:MEMORY in MHz, as HIP reports them, for a Prediction node"});
  arguments.push_back(
      {"--l2-bytes", &l2_bytes, "If HIP reports another size than is usual for the architecture"});
  arguments.push_back({"--lds-bytes", &lds_bytes, "Likewise, for one work-group"});
}

Result<Schema> LibraryArgument::schema() const {
  KERNSEL_ASSIGN(const auto stored, detail::open_stored_library(path, unknown_fields()));
  const Schema gemm = schema_of<GemmProblem>();
  return stored.facts.schema.name == gemm.name ? gemm : stored.facts.schema;
}

Result<OpenedLibrary> LibraryArgument::open() const {
  KERNSEL_ASSIGN(auto stored, detail::open_stored_library(path, unknown_fields()));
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

Status LibraryArgument::complete(Device& chosen) const {
  const auto within = [](std::optional<std::int64_t> value, std::int64_t most) {
    return value && *value >= 1 && *value <= most ? static_cast<std::uint32_t>(*value) : 0;
  };
  if (!clocks.empty()) {
    const std::vector<std::string_view> mhz = detail::split(clocks, ':');
    chosen.core_khz = 1000 * within(detail::parse_integer(mhz.front()), 100'000);
    chosen.memory_khz = 1000 * within(detail::parse_integer(mhz.back()), 100'000);
    if (mhz.size() != 2 || chosen.core_khz == 0 || chosen.memory_khz == 0) {
      return fail(ErrorCode::invalid_value, "--clocks takes MHz, such as 2100:1300, not '{}'",
                  clocks);
    }
  }
  if (l2_bytes) chosen.l2_bytes = within(l2_bytes, 0xFFFFFFFF);
  if (lds_bytes) chosen.lds_bytes = within(lds_bytes, 0xFFFFFFFF);
  if ((l2_bytes && chosen.l2_bytes == 0) || (lds_bytes && chosen.lds_bytes == 0)) {
    return fail(ErrorCode::invalid_value,
                "--l2-bytes and --lds-bytes must be from 1 to 4294967295");
  }
  return {};
}

void LibraryArgument::note_hipblaslt_first(const Library<GemmProblem>& library,
                                           const Device& chosen) {
  const std::string& name = chosen.architecture;
  if (vendor_of(library) != GemmVendor::rocblas ||
      (name != "gfx950" && !detail::starts_with(name, "gfx12")))
    return;
  say(fmt::format(
      "on {}, a rocBLAS that was built with hipBLASLt may hand it the call, and not use this "
      "library, unless ROCBLAS_USE_HIPBLASLT=0",
      name));
}

SelectOptions LibraryArgument::options() const {
  SelectOptions result;
  if (borrow) result.borrow = true;
  result.top_up = !no_top_up;
  result.logger = [](Severity, std::string_view message) { say(message); };
  return result;
}

}  // namespace kernsel::tool
