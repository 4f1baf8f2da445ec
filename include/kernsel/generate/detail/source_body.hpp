#pragma once

#include <kernsel/generate/detail/c_writer.hpp>
#include <kernsel/generate/detail/flatten.hpp>
#include <kernsel/generate/detail/python_writer.hpp>
#include <kernsel/generate/source.hpp>
#include <kernsel/tree/detail/loaded_library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {
namespace generating {

inline Status add_devices(Flattener& flattener, const LibraryCore& library,
                          const std::vector<Device>& asked) {
  std::vector<Device> devices = asked.empty() ? library.devices() : asked;
  if (asked.empty()) devices.emplace_back();
  std::set<std::string> names;
  for (const Device& device : devices) {
    const std::string name = device.architecture.empty() ? "any" : device.name();
    if (!names.insert(name).second) continue;
    KERNSEL_ASSIGN(const bool is_served, flattener.add_device(device, name));
    if (!is_served && !asked.empty())
      return fail(ErrorCode::no_solution, "the library has nothing for the device {}", name);
  }
  if (flattener.program().devices.empty() || flattener.program().solutions.empty())
    return fail(ErrorCode::no_solution, "the library offers nothing until a device is named");
  return {};
}

}  // namespace generating

KERNSEL_DETAIL_INLINE Result<std::string> source_of(const LibraryCore& library, Language language,
                                                    const SourceOptions& options) {
  generating::Flattener flattener(tree_of(library));
  if (const Status added = generating::add_devices(flattener, library, options.devices); !added)
    return fail(library.file().empty() ? added.error() : added.error().at(library.file()));
  if (language == Language::python) return generating::PythonWriter(flattener.program()).source();
  return generating::CWriter(flattener.program(), options.prefix).source();
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
