#pragma once

#include <tuple>

#include <kernsel/knobs/constants.hpp>
#include <kernsel/knobs/launcher.hpp>
#include <kernsel/knobs/setting.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// How a launch receives a knob: as an ordinary value. `Constants` is the other way.
template <class T>
struct Variable {
  using Value = T;
  using Received = T;
  static constexpr bool constant = false;
  static constexpr std::size_t count = 1;
};

template <class Form>
std::size_t position_in([[maybe_unused]] const Setting& setting,
                        [[maybe_unused]] std::size_t knob) {
  std::size_t found = 0;
  if constexpr (Form::constant) {
    while (found + 1 < Form::count && KnobValue(Form::values[found]) != setting[knob].value)
      ++found;
  }
  return found;
}

struct CompileAll {
  template <class... Values>
  constexpr bool operator()(Values... /*values*/) const {
    return true;
  }
};

/// A launch, instantiated once for each combination of its constant knobs that is wanted.
template <class Problem, class Args, class Launch, class... Forms>
class Instances {
 public:
  static constexpr std::size_t count = (std::size_t{1} * ... * Forms::count);
  using Table = std::array<LaunchFunction, count>;  ///< Null where a combination is not compiled.

  struct State {
    Launch launch;
    std::tuple<typename Forms::Value...> values;
  };

  template <class Wanted>
  static Table table(Wanted wanted) {
    return table(wanted, std::make_index_sequence<count>());
  }

  static std::size_t combination_of([[maybe_unused]] const Setting& setting) {
    std::size_t combination = 0;
    [[maybe_unused]] std::size_t knob = 0;
    ((combination = combination * Forms::count + position_in<Forms>(setting, knob++)), ...);
    return combination;
  }

 private:
  using Knobs = std::index_sequence_for<Forms...>;
  template <std::size_t K>
  using Form = std::tuple_element_t<K, std::tuple<Forms...>>;

  static constexpr std::size_t position(std::size_t combination, std::size_t knob) {
    constexpr std::array<std::size_t, sizeof...(Forms) + 1> counts{Forms::count..., 1};
    for (std::size_t later = knob + 1; later < counts.size(); ++later) combination /= counts[later];
    return combination % counts[knob];
  }

  template <std::size_t Combination, std::size_t K>
  static decltype(auto) argument([[maybe_unused]] const State& state) {
    if constexpr (Form<K>::constant) {
      return std::integral_constant<typename Form<K>::Value,
                                    Form<K>::values[position(Combination, K)]>();
    } else {
      return std::get<K>(state.values);
    }
  }

  template <std::size_t Combination, std::size_t... K>
  static Status call(const void* erased, const void* problem, const void* args, AnyStream stream,
                     Workspace workspace) {
    const State& state = *static_cast<const State*>(erased);
    return call_launch(state.launch, *static_cast<const Problem*>(problem),
                       *static_cast<const Args*>(args), stream, workspace,
                       argument<Combination, K>(state)...);
  }

  /// Gathers the constant knobs from `K` on, and asks `wanted` about them.
  template <std::size_t K, class Wanted, class... Gathered>
  static constexpr bool is_wanted(Wanted wanted, [[maybe_unused]] std::size_t combination,
                                  Gathered... gathered) {
    if constexpr (K == sizeof...(Forms)) {
      return wanted(gathered...);
    } else if constexpr (Form<K>::constant) {
      return is_wanted<K + 1>(wanted, combination, gathered...,
                              Form<K>::values[position(combination, K)]);
    } else {
      return is_wanted<K + 1>(wanted, combination, gathered...);
    }
  }

  // `wanted` comes by value: a reference could not be used in a constant expression.
  template <std::size_t Combination, class Wanted, std::size_t... K>
  static LaunchFunction entry([[maybe_unused]] Wanted wanted, std::index_sequence<K...> /*knobs*/) {
    if constexpr (is_wanted<0>(wanted, Combination)) {
      return &call<Combination, K...>;
    } else {
      return nullptr;
    }
  }

  template <class Wanted, std::size_t... Combination>
  static Table table(Wanted wanted, std::index_sequence<Combination...> /*combinations*/) {
    return {entry<Combination>(wanted, Knobs())...};
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
