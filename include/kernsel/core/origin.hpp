#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What a selection rests on.
enum class Origin : std::uint8_t {
  exact,     ///< This very problem was tuned.
  range,     ///< The problem lies in a tuned range of sizes.
  nearest,   ///< A tuned problem nearby.
  model,     ///< A learned or analytical model.
  borrowed,  ///< The table of another device.
  fallback,  ///< Nothing but admission.
};

namespace detail {

inline constexpr std::array<std::string_view, 6> origin_names{"exact", "range",    "nearest",
                                                              "model", "borrowed", "fallback"};

}  // namespace detail

[[nodiscard]] constexpr std::string_view name_of(Origin origin) {
  return detail::origin_names[static_cast<std::size_t>(origin)];
}

KERNSEL_DETAIL_END_NAMESPACE
