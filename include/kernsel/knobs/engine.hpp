#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <kernsel/core/admission.hpp>
#include <kernsel/knobs/constants.hpp>
#include <kernsel/knobs/engine_info.hpp>
#include <kernsel/knobs/launcher.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

template <class Problem, class Args>
struct EngineParts {
  template <class T>
  using Query = std::function<T(const Problem&, const Device&, const Setting&)>;

  EngineInfo info;
  Needs always;  ///< The alignment and notes of every solution.
  std::vector<Query<bool>> conditions;
  Query<Needs> needs;
  std::function<Result<Launcher<Problem, Args>>(const Device&, const Setting&)> prepare;
};

}  // namespace detail

/// A family of kernels, made by `kernsel::engine`. It is immutable, and cheap to copy.
/// Every `Setting` passed here is complete: it comes from `info()`.
template <class Problem, class Args>
class Engine {
 public:
  explicit Engine(detail::EngineParts<Problem, Args> parts)
      : parts_(std::make_shared<detail::EngineParts<Problem, Args>>(std::move(parts))) {}

  [[nodiscard]] const EngineInfo& info() const { return parts_->info; }
  [[nodiscard]] const std::string& name() const { return info().name; }

  /// What a solution needs for a problem, for `admit` to judge. Empty if the setting breaks a
  /// requirement between knobs, or does not apply to the problem or the device.
  [[nodiscard]] std::optional<Needs> needs(const Problem& problem, const Device& device,
                                           const Setting& setting) const {
    if (info().broken_requirement(setting) != nullptr) return std::nullopt;
    for (const auto& applies : parts_->conditions) {
      if (!applies(problem, device, setting)) return std::nullopt;
    }
    Needs result = parts_->needs ? parts_->needs(problem, device, setting) : Needs{};
    result.notes = result.notes | parts_->always.notes;
    result.alignment = std::max(result.alignment, parts_->always.alignment);
    return result;
  }

  /// Does a solution's slow work, such as compiling it, once.
  [[nodiscard]] Result<Launcher<Problem, Args>> prepare(const Device& device,
                                                        const Setting& setting) const {
    KERNSEL_ASSIGN(const Setting valid, info().validate(setting));
    Result<Launcher<Problem, Args>> launcher = parts_->prepare(device, valid);
    if (launcher && !*launcher) {
      return fail(ErrorCode::invalid_value, "engine '{}' prepared an empty launcher", name());
    }
    return launcher;
  }

 private:
  std::shared_ptr<const detail::EngineParts<Problem, Args>> parts_;
};

namespace detail {

/// Collects an engine's parts. Callables receive the knobs declared before them as parameters, in
/// order; `auto...` takes those that one does not need.
template <class Problem, class Args, class Wanted, class... Forms>
class [[nodiscard]] EngineBuilder {
 public:
  EngineBuilder(EngineParts<Problem, Args> parts, Wanted wanted)
      : parts_(std::move(parts)), wanted_(wanted) {}

  EngineBuilder version(std::uint32_t number) && {
    parts_.info.version = number;
    return std::move(*this);
  }

  /// A template argument. The first value is the default.
  template <auto... Values>
  auto knob(std::string name, Constants<Values...> /*values*/) && {
    Choices choices{Values...};
    return add<Constants<Values...>>({std::move(name), choices.front(), choices});
  }

  /// A run-time value: a number, an enum or a string. The first is the default.
  template <class T>
  auto knob(std::string name, const std::vector<T>& values) && {
    using Received = std::conditional_t<std::is_same_v<T, const char*>, std::string, T>;
    Choices choices(values.begin(), values.end());
    const KnobValue first = choices.empty() ? KnobValue() : choices.front();
    return add<Variable<Received>>({std::move(name), first, std::move(choices)});
  }

  template <class T>
  auto knob(std::string name, std::initializer_list<T> values) && {
    return std::move(*this).knob(std::move(name), std::vector<T>(values));
  }

  /// Any knob, received as a `T`: `.knob<int>({"rows", 4, IntegerRange{1, 64}})`.
  template <class T>
  auto knob(Knob whole) && {
    return add<Variable<T>>(std::move(whole));
  }

  /// These three change the knob declared last.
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

  /// A requirement between knobs: `holds(knobs...)`.
  template <class Holds>
  EngineBuilder require(std::string description, Holds holds) && {
    parts_.info.requirements.push_back(
        {std::move(description), [holds](const Setting& setting) -> bool {
           return std::apply(holds, values_of(setting));
         }});
    return std::move(*this);
  }

  /// Leaves out combinations of template arguments. `wanted` captures nothing, and receives all
  /// the knobs declared with `constants` and no others.
  template <class Keep>
  auto compile_if(Keep wanted) && {
    static_assert(std::is_same_v<Wanted, CompileAll>, "an engine has one compile_if");
    return EngineBuilder<Problem, Args, Keep, Forms...>(std::move(parts_), wanted);
  }

  /// `applies(problem, knobs...)` or `applies(problem, device, knobs...)`. All must hold.
  template <class Applies>
  EngineBuilder applies_if(Applies applies) && {
    parts_.conditions.push_back(query<bool>(std::move(applies)));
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
    using Compiled = Instances<Problem, Args, Launch, Forms...>;
    const auto table = std::make_shared<typename Compiled::Table>(Compiled::table(wanted_));
    if constexpr (!std::is_same_v<Wanted, CompileAll>) {
      parts_.info.requirements.insert(parts_.info.requirements.begin(),
                                      {"compile_if leaves it out", [table](const Setting& setting) {
                                         return (*table)[Compiled::combination_of(setting)] !=
                                                nullptr;
                                       }});
    }
    parts_.prepare = [table, run](const Device& /*device*/, const Setting& setting) {
      using State = typename Compiled::State;
      return Result<Launcher<Problem, Args>>(
          Launcher<Problem, Args>((*table)[Compiled::combination_of(setting)],
                                  std::make_shared<State>(State{run, values_of(setting)})));
    };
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

 private:
  using Values = std::tuple<typename Forms::Value...>;

  static Values values_of([[maybe_unused]] const Setting& setting) {
    return values_of(setting, std::index_sequence_for<Forms...>());
  }

  template <std::size_t... K>
  static Values values_of([[maybe_unused]] const Setting& setting,
                          std::index_sequence<K...> /*knobs*/) {
    return Values(setting[K].value.template as<typename Forms::Value>()...);
  }

  template <class T, class Function>
  static auto query(Function function) {
    return [function](const Problem& problem, const Device& device, const Setting& setting) -> T {
      if constexpr (std::is_invocable_v<Function, const Problem&, typename Forms::Value...>) {
        static_cast<void>(device);
        return std::apply(function, std::tuple_cat(std::tie(problem), values_of(setting)));
      } else {
        static_assert(
            std::is_invocable_v<Function, const Problem&, const Device&, typename Forms::Value...>,
            "this callable takes the problem, the device if it wants it, and then each knob "
            "declared so far, in order");
        return std::apply(function, std::tuple_cat(std::tie(problem, device), values_of(setting)));
      }
    };
  }

  template <class Form>
  auto add(Knob added) {
    parts_.info.knobs.push_back(std::move(added));
    return EngineBuilder<Problem, Args, Wanted, Forms..., Form>(std::move(parts_), wanted_);
  }

  Knob& last_knob() {
    static_assert(sizeof...(Forms) > 0, "declare a knob first");
    return parts_.info.knobs.back();
  }

  EngineParts<Problem, Args> parts_;
  Wanted wanted_;
};

}  // namespace detail

/// Starts the description of an engine, which `launch` or `prepare` ends.
template <class Problem, class Args>
[[nodiscard]] auto engine(std::string_view name) {
  detail::EngineParts<Problem, Args> parts;
  parts.info.name = name;
  return detail::EngineBuilder<Problem, Args, detail::CompileAll>(std::move(parts), {});
}

KERNSEL_DETAIL_END_NAMESPACE
