#include <array>

#include "binding.hpp"

namespace kernsel::python {

void raise(const Error& error) {
  constexpr std::array<const char*, 9> codes{"invalid_value", "bad_file",    "io",
                                             "not_found",     "no_solution", "refused",
                                             "runtime",       "plugin",      "cancelled"};
  const nb::object type = nb::module_::import_("kernsel._errors").attr("Error");
  const nb::object thrown =
      type(text_of(error.message()), codes.at(static_cast<std::size_t>(error.code())));
  PyErr_SetObject(type.ptr(), thrown.ptr());
  throw nb::python_error();
}

}  // namespace kernsel::python

NB_MODULE(_native, module) {
  // Kernels are globals, which Python need not free at exit.
  nanobind::set_leak_warnings(false);
  module.attr("version") =
      fmt::format("{}.{}.{}", KERNSEL_VERSION_MAJOR, KERNSEL_VERSION_MINOR, KERNSEL_VERSION_PATCH);
  kernsel::python::bind_library(module);
  kernsel::python::bind_runtime(module);
  kernsel::python::bind_store(module);
  kernsel::python::bind_tuning(module);
  kernsel::python::bind_ranking(module);
}
