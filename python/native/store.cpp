#include <kernsel/learn/learn.hpp>
#include <kernsel/results/results_store.hpp>
#include <kernsel/workload/timings.hpp>

#include "binding.hpp"

namespace kernsel::python {
namespace {

using Names = std::vector<std::string>;

/// The problem type that the store has under the name, or else a new one in which words are kinds.
ResultsScope scope_for(const ResultsStore& store, const std::string& name, const Device& device,
                       const nb::dict& problem) {
  ResultsScope scope{{name, {}}, device};
  for (const ResultsScope& known : value_of(store.scopes())) {
    if (known.schema.name != name) continue;
    scope.schema = known.schema;
    if (detail::is_same_model(known.device, device)) scope.cache_mode = known.cache_mode;
  }
  if (!scope.schema.fields.empty()) return scope;
  for (const auto [field, value] : problem) {
    scope.schema.fields.push_back(
        {nb::str(field).c_str(), nb::isinstance<nb::str>(value) ? Role::kind : Role::size});
  }
  return scope;
}

/// A kind gains any label that it lacks.
AnyProblem problem_in(Schema& schema, const nb::dict& fields) {
  if (fields.size() != schema.fields.size()) {
    raise({ErrorCode::invalid_value,
           fmt::format("a {} has the fields {}", schema.name, detail::join(schema.names(), ", "))});
  }
  AnyProblem problem{std::vector<std::int64_t>(fields.size())};
  for (const auto [name, given] : fields) {
    const std::size_t position = value_of(schema.position(nb::str(name).c_str()));
    Field& field = schema.fields[position];
    const std::string text = nb::str(given).c_str();
    if (field.role == Role::kind && !field.parse(text)) field.labels.push_back(text);
    const std::optional<std::int64_t> value = field.parse(text);
    if (!value) {
      raise({ErrorCode::invalid_value,
             fmt::format("the size '{}' is '{}', and must be an integer", field.name, text)});
    }
    problem.values[position] = *value;
  }
  return problem;
}

void record(ResultsStore& store, const std::string& name, const nb::dict& fields,
            const std::string& solution, double time_us, const std::string& device) {
  ResultsScope scope = scope_for(store, name, value_of(named_device(device)), fields);
  const AnyProblem problem = problem_in(scope.schema, fields);
  Measurement measurement{solution};
  measurement.cache_mode = scope.cache_mode;
  measurement.time_us = time_us;
  measurement.samples = 1;
  without_gil([&] { return store.record(scope, problem, measurement); });
}

nb::list measurements_of(const ResultsStore& store) {
  nb::list rows;
  for (const ResultsScope& scope : without_gil([&] { return store.scopes(); })) {
    const TimingTable table = without_gil([&] { return store.timing_table(scope); });
    for (const AnyProblem& problem : table.problems) {
      nb::dict fields;
      for (std::size_t i = 0; i < problem.values.size(); ++i) {
        const Field& field = table.schema.fields[i];
        fields[text_of(field.name)] = field.labels.empty()
                                          ? nb::object(nb::int_(problem.values[i]))
                                          : nb::object(text_of(field.text(problem.values[i])));
      }
      for (const Measurement& each : value_of(store.measurements(scope, problem))) {
        rows.append(nb::make_tuple(text_of(scope.schema.name), fields, text_of(each.solution),
                                   each.time_us, scope.device.name(), name_of(each.outcome),
                                   text_of(each.message)));
      }
    }
  }
  return rows;
}

/// A library, and its report.
template <class Learn>
std::pair<BoundLibrary, nb::str> learned_by(const Learn& learn) {
  const Learned<AnyProblem> learned = without_gil(learn);
  std::string text;
  for (const LearnReport& report : learned.reports) text += report.text();
  return {BoundLibrary(learned.library), text_of(text)};
}

LearnOptions learn_options(std::optional<std::size_t> keep, Names features, std::string baseline,
                           std::uint64_t seed) {
  LearnOptions options;
  options.keep = keep;
  options.features = std::move(features);
  options.baseline = std::move(baseline);
  options.seed = seed;
  return options;
}

auto learn_table(const std::string& name, std::optional<std::string_view> text, Names kinds,
                 Names knobs, const std::optional<std::string>& device,
                 const LearnOptions& options) {
  TimingOptions columns;
  columns.kinds = std::move(kinds);
  columns.knobs = std::move(knobs);
  return learned_by([&]() -> Result<Learned<AnyProblem>> {
    KERNSEL_ASSIGN(TimingTable table,
                   read_timings({text ? TextSource::memory(*text, name) : name}, columns));
    if (device) {
      KERNSEL_ASSIGN(table.device, named_device(*device));
    }
    return learn_and_report(table, options);
  });
}

}  // namespace

void bind_store(nb::module_& module) {
  nb::class_<ResultsStore>(module, "Store")
      .def(nb::new_([](const std::filesystem::path& path, bool read_only) {
        return without_gil([&] { return ResultsStore::open(path, {read_only}); });
      }))
      .def("record", record)
      .def("measurements", measurements_of)
      .def("merge", [](ResultsStore& store, const ResultsStore& other) {
        without_gil([&] { return store.merge(other); });
      });

  nb::class_<LearnOptions>(module, "LearnOptions")
      .def(nb::new_(&learn_options), "keep"_a.none(), "features"_a, "baseline"_a, "seed"_a);
  module.def("learn_table", learn_table, "name"_a, "text"_a.none(), "kinds"_a, "knobs"_a,
             "device"_a.none(), "options"_a);
  module.def("learn_store", [](const ResultsStore& store, const LearnOptions& options) {
    return learned_by([&] { return learn_and_report(store, options); });
  });
}

}  // namespace kernsel::python
