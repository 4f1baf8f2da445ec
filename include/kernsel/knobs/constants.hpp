#pragma once

#include <array>
#include <type_traits>

#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

template <auto First, decltype(First)... Rest>
struct Constants {
  using Value = decltype(First);
  using Received = std::integral_constant<Value, First>;
  static constexpr bool constant = true;
  static constexpr std::size_t count = 1 + sizeof...(Rest);
  static constexpr std::array<Value, count> values{First, Rest...};
};

template <class Run, class Constant>
Status run_with(Run& run, Constant constant) {
  if constexpr (std::is_void_v<decltype(run(constant))>) {
    run(constant);
    return {};
  } else {
    return run(constant);
  }
}

template <class Run, auto First, decltype(First)... Rest>
Status run_with_match(Constants<First, Rest...> /*values*/, decltype(First) value, Run& run) {
  if (value == First) return run_with(run, std::integral_constant<decltype(First), First>());
  if constexpr (sizeof...(Rest) == 0) {
    return fail(Error::literal(ErrorCode::refused, "no kernel is compiled for a knob's value"));
  } else {
    return run_with_match(Constants<Rest...>(), value, run);
  }
}

}  // namespace detail

/// The values of a knob that is a template argument: `constants<64, 128, 256>`. They are integers,
/// bools or enums of one type.
template <auto... Values>
inline constexpr detail::Constants<Values...> constants{};

/// Calls `run(constant)` with the `std::integral_constant` that equals `value`, so that `run` is
/// compiled for each of `values`. It returns nothing or a `Status`. A file of kernels needs no
/// other header of kernsel, so a change to an engine's rules does not recompile it.
template <class Values, class Run>
Status with_constant(Values values, typename Values::Value value, Run run) {
  return detail::run_with_match(values, value, run);
}

KERNSEL_DETAIL_END_NAMESPACE
