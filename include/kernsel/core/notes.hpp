#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Facts about a solution's arithmetic and behaviour that a request can require or exclude.
/// Combine them with `|`.
enum class Notes : std::uint16_t {
  none = 0,
  nondeterministic = 1U << 0U,  ///< Atomics, for instance: runs may differ in their last bits.
  matrix_core = 1U << 1U,
  down_converts_inputs = 1U << 2U,
  reduced_precision_reduction = 1U << 3U,
  fft = 1U << 4U,
  winograd = 1U << 5U,
  strict_nan_propagation = 1U << 6U,
  runtime_compilation = 1U << 7U,
  supports_graph_capture = 1U << 8U,
};

namespace detail {

/// The name of each note, by bit.
inline constexpr std::array<std::string_view, 9> note_names{"nondeterministic",
                                                            "matrix_core",
                                                            "down_converts_inputs",
                                                            "reduced_precision_reduction",
                                                            "fft",
                                                            "winograd",
                                                            "strict_nan_propagation",
                                                            "runtime_compilation",
                                                            "supports_graph_capture"};

}  // namespace detail

constexpr Notes operator|(Notes a, Notes b) {
  return static_cast<Notes>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

constexpr Notes operator&(Notes a, Notes b) {
  return static_cast<Notes>(static_cast<unsigned>(a) & static_cast<unsigned>(b));
}

KERNSEL_DETAIL_END_NAMESPACE
