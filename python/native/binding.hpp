#pragma once

// What the extension's files share. python/kernsel/_native.pyi describes it as Python sees it.

#include <variant>

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <kernsel/gemm/problem.hpp>
#include <kernsel/knobs/setting.hpp>
#include <kernsel/runtime/runtime.hpp>
#include <kernsel/tree/selector.hpp>

namespace kernsel::python {

namespace nb = nanobind;
using namespace nb::literals;

/// Files and their readers' messages may hold any bytes.
inline nb::str text_of(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

[[noreturn]] void raise(const Error& error);

template <class T>
T value_of(Result<T> result) {
  if (!result) raise(result.error());
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// The value of a long call, during which other threads of Python run.
template <class Call>
auto without_gil(const Call& call) {
  return value_of([&] {
    const nb::gil_scoped_release released;
    return call();
  }());
}

/// A device's name, and the bytes of its L2 and LDS.
using DeviceFacts = std::tuple<std::string, std::uint64_t, std::uint32_t>;
Device device_of(const DeviceFacts& facts);

/// The runtime that a Python object describes. It borrows the object, and needs the GIL to be made.
SharedRuntime runtime_of(nb::handle place);

/// A library, bound to a device if one was named or it names at most one.
struct BoundLibrary {
  using Any = std::variant<Library<AnyProblem>, Library<GemmProblem>>;

  explicit BoundLibrary(Any given, const std::optional<Device>& device = std::nullopt);

  Any library;
  std::optional<std::variant<Selector<AnyProblem>, Selector<GemmProblem>>> selector;
  Schema schema;
};

void bind_library(nb::module_& module);
void bind_ranking(nb::module_& module);
void bind_runtime(nb::module_& module);
void bind_store(nb::module_& module);
void bind_tuning(nb::module_& module);

}  // namespace kernsel::python
