#include <kernsel/gemm/gemm.hpp>
#include <kernsel/gemm/rocblas.hpp>
#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/tensile/read_library.hpp>
#include <kernsel/workload/problem_list.hpp>

#include "binding.hpp"

namespace kernsel::python {
namespace {

/// A selection, with the library that its solution lies in.
struct HeldSelection : Selection {
  detail::SharedLibrary library;
};

std::vector<Device> devices_of(const BoundLibrary::Any& library) {
  return std::visit([](const auto& typed) { return typed.devices(); }, library);
}

std::vector<std::string> device_names(const BoundLibrary& bound) {
  std::vector<std::string> names;
  for (const Device& device : devices_of(bound.library)) names.push_back(device.name());
  return names;
}

Result<BoundLibrary::Any> read_either(const std::string& path) {
  const Result<Library<AnyProblem>> any = read_library<AnyProblem>(path);
  if (any && any->schema().name != Description<GemmProblem>::value.name) return {*any};
  const Result<Library<GemmProblem>> gemms = read_library<GemmProblem>(path);
  if (gemms) return {*gemms};
  return fail(any ? gemms.error() : any.error());
}

/// The usual call, which gives each field an integer or a label, makes no text.
std::optional<AnyProblem> plain_problem(const Schema& schema, const nb::kwargs& fields) {
  if (fields.size() != schema.fields.size()) return std::nullopt;
  AnyProblem problem{std::vector<std::int64_t>(fields.size())};
  for (const auto [key, given] : fields) {
    const auto name = nb::cast<std::string_view>(key);
    const auto field = std::find_if(schema.fields.begin(), schema.fields.end(),
                                    [&](const Field& each) { return each.name == name; });
    if (field == schema.fields.end()) return std::nullopt;
    std::int64_t& value = problem.values[static_cast<std::size_t>(field - schema.fields.begin())];
    if (field->labels.empty()) {
      if (!nb::try_cast(given, value, false) || value < 0) return std::nullopt;
      continue;
    }
    std::string_view word;
    if (!nb::try_cast(given, word)) return std::nullopt;
    const auto label = std::find(field->labels.begin(), field->labels.end(), word);
    if (label == field->labels.end()) return std::nullopt;
    value = label - field->labels.begin();
  }
  return problem;
}

/// Any other is read as a row of a table is, with a GEMM's defaults and the request's limits.
template <class Problem>
Request<Problem> request_of(const Schema& schema, const Selector<Problem>& selector,
                            const nb::kwargs& fields) {
  if constexpr (std::is_same_v<Problem, AnyProblem>) {
    if (auto problem = plain_problem(schema, fields)) return {std::move(*problem)};
  }
  std::vector<detail::NamedCell> cells;
  cells.reserve(fields.size());
  for (const auto [name, value] : fields) {
    cells.emplace_back(nb::cast<std::string>(name), nb::isinstance<nb::bool_>(value)
                                                        ? (nb::cast<bool>(value) ? "1" : "0")
                                                        : nb::str(value).c_str());
  }
  WorkloadOptions options;
  options.layout = Layout::blas;
  options.vendor = vendor_of(selector.library());
  const Request<AnyProblem> request = value_of(detail::problem_request(schema, cells, options));
  return {from_any<Problem>(request.problem), request.limits};
}

template <class Question>
auto ask(const BoundLibrary& bound, const nb::kwargs& fields, const Question& question) {
  if (!bound.selector) {
    raise({ErrorCode::invalid_value,
           fmt::format("the library serves several devices ({}): name one when you load it",
                       detail::join(device_names(bound), ", "))});
  }
  return std::visit(
      [&](const auto& selector) {
        return question(selector, request_of(bound.schema, selector, fields));
      },
      *bound.selector);
}

HeldSelection pick(const BoundLibrary& bound, const nb::kwargs& fields) {
  return ask(bound, fields, [](const auto& selector, const auto& request) {
    return HeldSelection{value_of(selector.find_best_solution(request)), selector.library().tree()};
  });
}

std::vector<HeldSelection> rank(const BoundLibrary& bound, std::int64_t count,
                                const nb::kwargs& fields) {
  return ask(bound, fields, [&](const auto& selector, const auto& request) {
    std::vector<HeldSelection> picks;
    for (const Selection& each : value_of(selector.find_top_solutions(request, count)))
      picks.push_back({each, selector.library().tree()});
    return picks;
  });
}

nb::str explain(const BoundLibrary& bound, std::size_t count, const nb::kwargs& fields) {
  return ask(bound, fields, [&](const auto& selector, const auto& request) {
    return text_of(without_gil([&] { return selector.explain(request, count); }).text);
  });
}

nb::dict knobs_of(const HeldSelection& pick) {
  nb::dict knobs;
  for (const Assignment& each :
       detail::split_solution_name(pick.solution->name).value_or(Setting())) {
    const KnobValue value = KnobValue::parse(each.value.text(), KnobType::integer);
    nb::object given = text_of(value.text());
    if (value.type() == KnobType::integer) given = nb::int_(value.as<std::int64_t>());
    if (value.type() == KnobType::floating) given = nb::float_(value.as<double>());
    knobs[text_of(each.knob)] = given;
  }
  return knobs;
}

nb::list solutions_of(const BoundLibrary& bound) {
  nb::list names;
  for (const Solution* solution : without_gil([&] {
         return std::visit([](const auto& typed) { return typed.solutions(); }, bound.library);
       }))
    names.append(text_of(solution->name));
  return names;
}

}  // namespace

BoundLibrary::BoundLibrary(Any given, const std::optional<Device>& device)
    : library(std::move(given)),
      schema(std::visit([](const auto& typed) { return typed.schema(); }, library)) {
  const std::vector<Device> devices = device ? std::vector{*device} : devices_of(library);
  if (devices.size() > 1) return;
  std::visit(
      [&](const auto& typed) {
        selector.emplace(Selector(typed, devices.empty() ? Device() : devices[0]));
      },
      library);
}

void bind_library(nb::module_& module) {
  using Held = const HeldSelection&;
  nb::class_<HeldSelection>(module, "Pick")
      .def_prop_ro("solution", [](Held pick) { return text_of(pick.solution->name); })
      .def_prop_ro("knobs", knobs_of)
      .def_prop_ro("index", [](Held pick) { return pick.solution->index; })
      .def_prop_ro("workspace", [](Held pick) { return pick.workspace; })
      .def_prop_ro("origin", [](Held pick) { return name_of(pick.origin); })
      .def_prop_ro("confidence", [](Held pick) { return pick.confidence; })
      .def("__repr__", [](Held pick) {
        return text_of(fmt::format("<Pick {} ({})>", pick.solution->name, name_of(pick.origin)));
      });

  nb::class_<BoundLibrary>(module, "Library")
      .def("pick", pick)
      .def("rank", rank)
      .def("explain", [](const BoundLibrary& bound,
                         const nb::kwargs& fields) { return explain(bound, 1, fields); })
      .def("explain", explain)
      .def("solutions", solutions_of)
      .def_prop_ro("fields", [](const BoundLibrary& bound) { return bound.schema.names(); })
      .def_prop_ro("devices", device_names)
      .def(
          "save",
          [](const BoundLibrary& bound, const std::filesystem::path& path) {
            without_gil([&] {
              return std::visit([&](const auto& typed) { return save_library(typed, path); },
                                bound.library);
            });
          },
          "path"_a);

  module.def(
      "load",
      [](const std::filesystem::path& path, const std::optional<std::string>& device) {
        std::optional<Device> named;
        if (device) named = value_of(named_device(*device));
        return BoundLibrary(without_gil([&] { return read_either(path); }), named);
      },
      "path"_a, "device"_a = nb::none());
}

}  // namespace kernsel::python
