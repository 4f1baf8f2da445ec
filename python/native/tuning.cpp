#include <map>
#include <set>

#include <kernsel/plan/autotune.hpp>

#include "listed_engine.hpp"

namespace kernsel::python {
namespace {

KnobValue knob_value(nb::handle value) {
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  return nb::cast<std::int64_t>(value);
}

/// A field's name and, for a kind, its labels.
using FieldFacts = std::pair<std::string, std::optional<std::vector<std::string>>>;

void make_engine(ListedEngine* room, const std::string& name, std::uint32_t version,
                 const std::vector<FieldFacts>& fields, const std::vector<std::string>& knobs,
                 const std::vector<std::vector<nb::handle>>& rows) {
  ListedEngine engine{{name, {}}, {name, version}};
  for (const auto& [field, labels] : fields) {
    engine.schema.fields.push_back(
        {field, labels ? Role::kind : Role::size, labels.value_or(std::vector<std::string>())});
  }
  std::vector<std::set<KnobValue>> choices(knobs.size());
  for (const std::vector<nb::handle>& row : rows) {
    Setting& setting = engine.settings.emplace_back();
    std::vector<KnobValue> values;
    for (std::size_t i = 0; i < knobs.size(); ++i) {
      setting.push_back({knobs[i], values.emplace_back(knob_value(row.at(i)))});
      choices[i].insert(values.back());
    }
    engine.by_values.emplace(std::move(values), engine.settings.size() - 1);
  }
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    engine.info.knobs.push_back(
        {knobs[i], engine.settings.at(0)[i].value, Choices(choices[i].begin(), choices[i].end())});
  }
  value_of(engine.info.status());
  for (const Setting& setting : engine.settings) {
    engine.by_name.emplace(engine.info.solution_name(setting), engine.names.size());
    engine.names.push_back(engine.info.solution_name(setting));
  }
  new (room) ListedEngine(std::move(engine));
}

/// One call of the tuner on a Python bench, which builds solutions and stages problems.
class Session {
 public:
  /// Each problem, and the solutions that it may use if those are not all.
  using Problems = std::vector<std::pair<Values, std::optional<Positions>>>;

  Session(const ListedEngine& listed, nb::handle bench, const Problems& given)
      : listed_(listed), bench_(bench) {
    for (const auto& [values, allowed] : given) {
      problems.push_back({values});
      if (!allowed) continue;
      Allowed& entry = allowed_[{values}] = {*allowed, std::vector<bool>(listed.settings.size())};
      for (const std::size_t position : *allowed) entry.mask.at(position) = true;
    }
    options.cache_mode =
        listed.scope(device_of(nb::cast<DeviceFacts>(bench.attr("device")))).cache_mode;
    options.check_outputs = nb::cast<bool>(bench.attr("checks_outputs"));
    options.cancelled = [this] { return is_interrupted(); };
  }

  std::vector<AnyProblem> problems;
  TuneOptions options;

  /// With `lists`, the allowed solutions are tried in their order.
  AnyEngine engine(bool lists) {
    AnyEngine::Parts parts = parts_of(listed_);
    parts.prepare = [this](const Device&, const Setting& setting) { return prepare(setting); };
    parts.needs = [this](const EngineQuery& query, const Setting& setting) -> Result<Needs> {
      const auto allowed = allowed_.find(query.problem);
      if (allowed == allowed_.end() || allowed->second.mask[*listed_.position(setting)])
        return Needs{};
      return fail(Error::literal(ErrorCode::no_solution, "is pruned for this problem"));
    };
    if (!lists) return AnyEngine(std::move(parts));
    parts.candidates = [this](const EngineQuery& query) {
      const auto allowed = allowed_.find(query.problem);
      if (allowed == allowed_.end()) return listed_.settings;
      std::vector<Setting> settings;
      for (const std::size_t i : allowed->second.order) settings.push_back(listed_.settings[i]);
      return settings;
    };
    return AnyEngine(std::move(parts));
  }

  AnyTuner local_tuner(const AnyEngine& engine) {
    const SharedRuntime runtime = runtime_of(bench_.attr("start")());
    return without_gil([&] { return make_tuner(runtime, {engine}, make_args(), options); });
  }

  /// The process must have one thread. Its copy that forks the workers runs no Python.
  AnyTuner isolated_tuner(const AnyEngine& engine) {
    const auto in_worker = [this]() -> Result<SharedRuntime> {
      PyOS_AfterFork_Child();
      SharedRuntime runtime;
      const Status started = in_python([&] { runtime = runtime_of(bench_.attr("start")()); });
      PyEval_SaveThread();
      KERNSEL_TRY(started);
      return runtime;
    };
    PyOS_BeforeFork();
    Result<AnyTuner> tuner = make_isolated_tuner(in_worker, {engine}, make_args(), options);
    PyOS_AfterFork_Parent();
    return value_of(std::move(tuner));
  }

  /// Runs `work` without the GIL. Ctrl-C counts for more than the error that it causes.
  template <class Work>
  auto run(const Work& work) {
    auto result = [&] {
      const nb::gil_scoped_release released;
      return work();
    }();
    if (interruption_) std::rethrow_exception(interruption_);
    return value_of(std::move(result));
  }

 private:
  struct Allowed {
    Positions order;
    std::vector<bool> mask;
  };

  /// An exception is a solution's failure, unless the time is up or the user has interrupted.
  template <class Call>
  Status in_python(const Call& call) {
    const nb::gil_scoped_acquire held;
    try {
      call();
      return {};
    } catch (const nb::python_error& thrown) {
      const bool interrupts = !thrown.matches(PyExc_Exception);
      if (interrupts && !interruption_) interruption_ = std::current_exception();
      return fail(interrupts || thrown.matches(PyExc_TimeoutError) ? ErrorCode::refused
                                                                   : ErrorCode::runtime,
                  "{}: {}", nb::type_name(thrown.type()).c_str(), nb::str(thrown.value()).c_str());
    }
  }

  bool is_interrupted() {
    const nb::gil_scoped_acquire held;
    if (!interruption_ && PyErr_CheckSignals() != 0)
      interruption_ = std::make_exception_ptr(nb::python_error());
    return interruption_ != nullptr;
  }

  Result<AnyLauncher> prepare(const Setting& setting) {
    const std::size_t position = listed_.position(setting).value();
    KERNSEL_TRY(in_python([&] {
      if (!interruption_) bench_.attr("build")(position);
    }));
    return AnyLauncher([this, position](const AnyProblem&, AnyArgs staged, AnyStream, Workspace) {
      return in_python(
          [&] { nb::handle(static_cast<const PyObject*>(staged)).attr("launch")(position); });
    });
  }

  AnyMakeArgs make_args() {
    return [this](const AnyProblem& problem, Scratch& scratch) {
      const auto add = [&](std::string_view type, std::uint64_t count, std::uintptr_t source,
                           std::optional<std::pair<double, double>> tolerance) {
        Elements elements{parse_data_type(type).value(), reinterpret_cast<const void*>(source)};
        if (tolerance) elements.tolerance = {tolerance->first, tolerance->second};
        void* const copy = scratch.in_out(count, elements);
        if (copy == nullptr) raise({ErrorCode::runtime, "there is no room for a copy"});
        return reinterpret_cast<std::uintptr_t>(copy);
      };
      nb::handle staged;
      const Status made = in_python([&] {
        const nb::object add_copy =
            nb::cpp_function(add, "type"_a, "count"_a, "source"_a, "tolerance"_a.none());
        staged = bench_.attr("stage")(nb::tuple(nb::cast(problem.values)), add_copy).release();
      });
      if (!made) throw std::runtime_error(std::string(made.error().message()));
      scratch.reference(
          [this, staged](AnyStream) { return in_python([&] { staged.attr("reference")(); }); });
      return std::shared_ptr<const void>(staged.ptr(), [](PyObject* object) {
        const nb::gil_scoped_acquire held;
        Py_DECREF(object);
      });
    };
  }

  const ListedEngine& listed_;
  nb::handle bench_;
  std::map<AnyProblem, Allowed> allowed_;
  std::exception_ptr interruption_;  ///< Guarded by the GIL.
};

/// For each solution that ran, the best first: its position, time, failure and message.
nb::list race(const ListedEngine& listed, nb::handle bench, ResultsStore& store,
              const Values& problem, const Positions& runners, double seconds) {
  // The caller is waiting, and would gain little from a closer finish.
  constexpr double tie = 0.02;
  Session session(listed, bench, {{problem, runners}});
  session.options.tie = tie;
  session.options.budget.evaluations = 2 * runners.size() + 2;
  session.options.budget.time = Seconds(seconds);
  AnyTuner tuner = session.local_tuner(session.engine(true));
  const TuneReport report = session.run([&] { return tuner.tune(session.problems, store); });
  value_of(report.status());
  nb::list results;
  for (const ProblemReport& problem_report : report.problems) {
    for (const CandidateResult& each : problem_report.candidates) {
      const Measurement& entry = each.measurement;
      if (entry.outcome == Outcome::inadmissible) continue;
      results.append(nb::make_tuple(listed.position(each.setting), entry.time_us,
                                    name_of(entry.failure), text_of(entry.message)));
    }
  }
  return results;
}

nb::tuple plan(const ListedEngine& listed, nb::handle bench, ResultsStore& store,
               const Session::Problems& problems, double seconds,
               std::optional<std::uint64_t> timings, std::optional<double> hang_seconds,
               bool quiet) {
  Session session(listed, bench, problems);
  if (hang_seconds) session.options.hang_time = Seconds(*hang_seconds);
  // The planner draws from a large product of knobs, and would miss settings that are rare in it.
  const std::uint64_t product = listed.info.space().size();
  const AnyEngine engine =
      session.engine(product > max_exhaustive_settings && product / 16 > listed.settings.size());
  AnyTuner tuner = hang_seconds ? session.isolated_tuner(engine) : session.local_tuner(engine);
  AutotuneBudget budget{Seconds(seconds)};
  budget.timings = timings.value_or(AutotuneBudget::unlimited);
  AutotuneOptions options;
  options.quiet = quiet;
  const AutotuneReport report =
      session.run([&] { return autotune(tuner, session.problems, store, budget, options); });
  nb::dict bans;
  for (const Ban& ban : report.bans) bans[text_of(ban.solution)] = text_of(ban.cause);
  return nb::make_tuple(BoundLibrary(report.library), text_of(report.text()), report.timings,
                        report.builds, report.estimate, bans);
}

std::tuple<bool, double, float> overruled(bool frozen, double seconds, float confidence) {
  constexpr double longest = 1e9;
  DispatchOptions given;
  given.frozen = frozen;
  given.tuning_budget_per_miss =
      std::chrono::ceil<std::chrono::milliseconds>(Seconds(std::min(seconds, longest)));
  given.tune_below_confidence = confidence;
  given.logger = [](Severity, std::string_view text) {
    nb::module_::import_("kernsel._errors").attr("warn")(text_of(text));
  };
  const DispatchOptions options = with_environment(given);
  return {options.frozen,
          options.tune_on_miss ? Seconds(options.tuning_budget_per_miss).count() : 0,
          options.tune_below_confidence};
}

}  // namespace

void bind_tuning(nb::module_& module) {
  nb::class_<ListedEngine>(module, "Engine")
      .def("__init__", make_engine)
      .def_ro("names", &ListedEngine::names)
      .def("race", race)
      .def("plan", plan, "bench"_a, "store"_a, "problems"_a, "seconds"_a, "timings"_a = nb::none(),
           "hang_seconds"_a = nb::none(), "quiet"_a = false);

  module.def("overruled", overruled);
}

}  // namespace kernsel::python
