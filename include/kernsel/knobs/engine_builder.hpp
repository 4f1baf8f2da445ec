#pragma once

#include <kernsel/knobs/detail/engine_parts.hpp>
#include <kernsel/knobs/detail/instances.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

template <class Problem, class Args>
class Engine;

namespace detail {

/// How a launch receives all of its knobs: as the members of one struct.
template <class Knobs>
struct Members : Variable<Knobs> {};
template <class Form>
inline constexpr bool is_members = false;
template <class Knobs>
inline constexpr bool is_members<Members<Knobs>> = true;

/// Shared, so that a callable also sees the knobs that are declared after it.
using MemberSetter = std::function<void(void* knobs, const KnobValue&)>;
using MemberSetters = std::shared_ptr<std::vector<MemberSetter>>;

/// Collects an engine's parts. Knobs that are bound to members reach each callable as one struct.
/// Others reach it as parameters: those declared before it, in order.
template <class Problem, class Args, class Wanted, class... Forms>
class [[nodiscard]] EngineBuilder {
 public:
  EngineBuilder(EngineParts<Problem, Args> parts, Wanted wanted, MemberSetters setters = {})
      : parts_(std::move(parts)), wanted_(wanted), setters_(std::move(setters)) {}

  EngineBuilder version(std::uint32_t number) && {
    parts_.info.version = number;
    return std::move(*this);
  }

  /// A knob that callables receive as a member: `.knob("height", &Knobs::height, {1, 4, 16})`. The
  /// first value is the default.
  template <class Knobs, class T>
  auto knob(const std::string& name, T Knobs::*member,
            const std::vector<std::common_type_t<T>>& values) && {
    return std::move(*this).knob(knob_of(name, {values.begin(), values.end()}), member);
  }

  /// The same for a template argument, which the launch gets from `with_constant`.
  template <class Knobs, class T, auto... Values>
  auto knob(const std::string& name, T Knobs::*member, Constants<Values...> /*values*/) && {
    return std::move(*this).knob(knob_of(name, {Values...}), member);
  }

  /// The same for any knob: `.knob({"rows", 4, IntegerRange{1, 64}}, &Knobs::rows)`.
  template <class Knobs, class T>
  auto knob(Knob whole, T Knobs::*member) && {
    static_assert((std::is_same_v<Forms, Members<Knobs>> && ...),
                  "bind every knob of an engine to a member of one struct, or none");
    if (!setters_) setters_ = std::make_shared<std::vector<MemberSetter>>();
    setters_->push_back([member](void* knobs, const KnobValue& value) {
      static_cast<Knobs*>(knobs)->*member = value.as<T>();
    });
    parts_.info.knobs.push_back(std::move(whole));
    return EngineBuilder<Problem, Args, Wanted, Members<Knobs>>(std::move(parts_), wanted_,
                                                                setters_);
  }

  /// A parameter that is a template argument. The first value is the default.
  template <auto... Values>
  auto knob(const std::string& name, Constants<Values...> /*values*/) && {
    return add<Constants<Values...>>(knob_of(name, {Values...}));
  }

  /// A run-time value: a number, an enum or a string. The first is the default.
  template <class T>
  auto knob(const std::string& name, const std::vector<T>& values) && {
    using Received = std::conditional_t<std::is_same_v<T, const char*>, std::string, T>;
    return add<Variable<Received>>(knob_of(name, {values.begin(), values.end()}));
  }

  template <class T>
  auto knob(const std::string& name, std::initializer_list<T> values) && {
    return std::move(*this).knob(name, std::vector<T>(values));
  }

  /// Any knob, received as a `T`: `.knob<int>({"rows", 4, IntegerRange{1, 64}})`.
  template <class T>
  auto knob(Knob whole) && {
    return add<Variable<T>>(std::move(whole));
  }

  /// These five change the knob declared last.
  EngineBuilder by_default(const KnobValue& value) && {
    last_knob().default_value = value;
    return std::move(*this);
  }

  EngineBuilder described(std::string_view description) && {
    last_knob().description = description;
    return std::move(*this);
  }

  EngineBuilder deprecated() && {
    last_knob().deprecated = true;
    return std::move(*this);
  }

  /// Its value in results from before it was added, if that is not its default.
  EngineBuilder implied(const KnobValue& value) && {
    last_knob().implied = value;
    return std::move(*this);
  }
  /// A name that it had, so that stored results still count.
  EngineBuilder formerly(std::string name) && {
    last_knob().former_names.push_back(std::move(name));
    return std::move(*this);
  }

  /// A requirement between knobs: `holds(knobs...)`.
  template <class Holds>
  EngineBuilder require(std::string description, Holds holds) && {
    constexpr bool fits = std::is_invocable_r_v<bool, const Holds&, typename Forms::Value...>;
    static_assert(
        fits,
        "require takes the struct of knobs, or else each knob declared so far, and returns a bool");
    if constexpr (fits) {
      parts_.info.requirements.push_back(
          {std::move(description), [holds, setters = setters_](const Setting& setting) -> bool {
             return std::apply(holds, values_of(setting, setters));
           }});
    }
    return std::move(*this);
  }

  /// Leaves out combinations of template arguments. `wanted` captures nothing, and receives all
  /// the knobs declared with `constants` and no others.
  template <class Keep>
  auto compile_if(Keep wanted) && {
    static_assert(std::is_same_v<Wanted, CompileAll>, "an engine has one compile_if");
    return EngineBuilder<Problem, Args, Keep, Forms...>(std::move(parts_), wanted, setters_);
  }

  /// `applies(problem, knobs...)` or `applies(problem, device, knobs...)`. All must hold.
  template <class Applies>
  EngineBuilder applies_if(Applies applies) && {
    return std::move(*this).applies_if("", std::move(applies));
  }

  /// The same, with what must hold in words, which explanations quote.
  template <class Applies>
  EngineBuilder applies_if(std::string description, Applies applies) && {
    parts_.conditions.push_back({std::move(description), query<bool>(std::move(applies))});
    return std::move(*this);
  }

  /// `list(problem, device)` gives the settings to try, in place of every combination of values.
  template <class List>
  EngineBuilder candidates(List list) && {
    parts_.candidates = std::move(list);
    return std::move(*this);
  }

  /// `needs_of(problem, knobs...)` or `needs_of(problem, device, knobs...)` gives the `Needs`.
  template <class NeedsOf>
  EngineBuilder needs(NeedsOf needs_of) && {
    parts_.needs = query<Needs>(std::move(needs_of));
    return std::move(*this);
  }

  /// What every solution has, besides what `needs` says.
  EngineBuilder notes(Notes added) && {
    parts_.always.notes = parts_.always.notes | added;
    return std::move(*this);
  }

  EngineBuilder alignment(std::uint32_t bytes) && {
    parts_.always.alignment = bytes;
    return std::move(*this);
  }

  /// Ends the description. `run(problem, args, stream, knobs...)` queues the work, and may take a
  /// `Workspace` after the stream. It returns nothing or a `Status`.
  template <class Launch>
  Engine<Problem, Args> launch(Launch run) && {
    // Asking about a combination that compile_if leaves out would compile it.
    constexpr bool fits =
        std::disjunction_v<std::negation<std::is_same<Wanted, CompileAll>>, Fits<Launch>>;
    static_assert(fits, KERNSEL_DETAIL_LAUNCH_FORM);
    if constexpr (fits) {
      using Compiled = Instances<Problem, Args, Launch, Forms...>;
      const auto table = std::make_shared<typename Compiled::Table>(Compiled::table(wanted_));
      if constexpr (!std::is_same_v<Wanted, CompileAll>) {
        parts_.info.requirements.insert(
            parts_.info.requirements.begin(),
            {"compile_if leaves it out", [table](const Setting& setting) {
               return (*table)[Compiled::combination_of(setting)] != nullptr;
             }});
      }
      parts_.prepare = [table, run, setters = setters_](const Device& /*device*/,
                                                        const Setting& setting) {
        using State = typename Compiled::State;
        return Result<Launcher<Problem, Args>>(Launcher<Problem, Args>(
            LaunchTarget{(*table)[Compiled::combination_of(setting)],
                         std::make_shared<State>(State{run, values_of(setting, setters)})}));
      };
    }
    return Engine<Problem, Args>(std::move(parts_));
  }

  /// Ends the description of an engine that has slow work to do for each solution, such as
  /// compiling it. `make(device, setting)` returns a `Result<Launcher<Problem, Args>>`.
  template <class Make>
  Engine<Problem, Args> prepare(Make make) && {
    static_assert(!(Forms::constant || ...), "only launch compiles knobs declared as constants");
    parts_.prepare = std::move(make);
    return Engine<Problem, Args>(std::move(parts_));
  }

  /// Ends the description of an engine that has slow work to do for each problem, such as making a
  /// vendor's descriptors. `make(problem, knobs...)` or `make(problem, device, knobs...)` returns a
  /// `Result<Launcher<Problem, Args>>`, which dispatchers and tuners keep for that problem.
  template <class Make>
  Engine<Problem, Args> bind(Make make) && {
    static_assert(!(Forms::constant || ...), "only launch compiles knobs declared as constants");
    parts_.bind = query<Result<Launcher<Problem, Args>>>(std::move(make));
    parts_.prepare = [bind = parts_.bind](const Device& device, const Setting& setting) {
      return Launcher<Problem, Args>([=](const Problem& problem, const Args& args, AnyStream stream,
                                         Workspace workspace) -> Status {
        KERNSEL_ASSIGN(const auto bound, bind(problem, device, setting));
        return bound(problem, args, stream, workspace);
      });
    };
    return Engine<Problem, Args>(std::move(parts_));
  }

 private:
  using Values = std::tuple<typename Forms::Value...>;
  static constexpr bool has_members = (is_members<Forms> || ...);

  template <class Launch>
  struct Fits : IsLaunch<Launch, Problem, Args, typename Forms::Received...> {};

  static Knob knob_of(std::string name, Choices choices) {
    KnobValue first = choices.empty() ? KnobValue() : choices.front();
    return {std::move(name), std::move(first), std::move(choices)};
  }

  static Values values_of([[maybe_unused]] const Setting& setting,
                          [[maybe_unused]] const MemberSetters& setters) {
    if constexpr (has_members) {
      Values values{};
      for (std::size_t i = 0; i < setters->size(); ++i)
        (*setters)[i](&std::get<0>(values), setting[i].value);
      return values;
    } else {
      return parameters_of(setting, std::index_sequence_for<Forms...>());
    }
  }

  template <std::size_t... K>
  static Values parameters_of([[maybe_unused]] const Setting& setting,
                              std::index_sequence<K...> /*knobs*/) {
    return Values(setting[K].value.template as<typename Forms::Value>()...);
  }

  template <class T, class Function>
  typename EngineParts<Problem, Args>::template Query<T> query(
      [[maybe_unused]] Function function) const {
    using WithoutDevice = std::is_invocable<Function, const Problem&, typename Forms::Value...>;
    constexpr bool fits = std::conditional_t<
        WithoutDevice::value,
        std::is_invocable_r<T, Function, const Problem&, typename Forms::Value...>,
        std::is_invocable_r<T, Function, const Problem&, const Device&,
                            typename Forms::Value...>>::value;
    static_assert(fits,
                  "this callable takes the problem, the device if it wants it, and then the struct "
                  "of knobs, or else each knob declared so far; applies_if returns a bool, needs a "
                  "kernsel::Needs, and bind a launcher");
    if constexpr (!fits) {
      return {};
    } else {
      return [function, setters = setters_](const Problem& problem,
                                            [[maybe_unused]] const Device& device,
                                            const Setting& setting) -> T {
        if constexpr (WithoutDevice::value) {
          return std::apply(function,
                            std::tuple_cat(std::tie(problem), values_of(setting, setters)));
        } else {
          return std::apply(function,
                            std::tuple_cat(std::tie(problem, device), values_of(setting, setters)));
        }
      };
    }
  }

  template <class Form>
  auto add(Knob added) {
    static_assert(!has_members, "bind every knob of an engine to a member of one struct, or none");
    parts_.info.knobs.push_back(std::move(added));
    return EngineBuilder<Problem, Args, Wanted, Forms..., Form>(std::move(parts_), wanted_);
  }

  Knob& last_knob() {
    static_assert(sizeof...(Forms) > 0, "declare a knob first");
    return parts_.info.knobs.back();
  }

  EngineParts<Problem, Args> parts_;
  Wanted wanted_;
  MemberSetters setters_;
};

}  // namespace detail

KERNSEL_DETAIL_END_NAMESPACE
