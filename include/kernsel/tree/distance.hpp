#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How a nearest table compares a problem's sizes q with an entry's sizes e.
enum class Distance : std::uint8_t {
  log,             ///< Euclidean, between log2(1 + q) and log2(1 + e).
  euclidean,       ///< The sum of (q - e)^2 with no root, as in Tensile, like those below.
  manhattan,       ///< The sum of |q - e|.
  ratio,           ///< 1 plus the sum of |ln(q / e)|.
  jensen_shannon,  ///< The divergence between q and e, each scaled to sum to 1.
};

namespace detail {

inline constexpr std::array<std::string_view, 5> distance_names{"log", "euclidean", "manhattan",
                                                                "ratio", "jensen_shannon"};

}  // namespace detail

KERNSEL_DETAIL_END_NAMESPACE
