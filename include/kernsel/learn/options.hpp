#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What ranks the solutions for a problem that was not measured.
enum class Model : std::uint8_t {
  ensemble,  ///< The forest and the MLP together.
  forest,    ///< Gradient-boosted trees.
  mlp,
  nearest,  ///< The winner of the nearest measured problem, in log space.
};

namespace detail {

inline constexpr std::array<std::string_view, 4> model_names{"ensemble", "forest", "mlp",
                                                             "nearest"};

}  // namespace detail

[[nodiscard]] constexpr std::string_view name_of(Model model) {
  return detail::model_names[static_cast<std::size_t>(model)];
}

struct LearnOptions {
  std::optional<std::size_t> keep;  ///< Ship only the best so many solutions for each device.
  std::optional<Model> model;       ///< Unset: cross-validation chooses.
  /// Formulas over the problem's fields, such as `ceil(m / 128) * ceil(n / 128)`, that the models
  /// see beside the features that kernsel derives.
  std::vector<std::string> features;
  std::uint64_t seed = 0;
  std::size_t threads = 0;  ///< 0: one for each core. The result does not depend on it.
};

KERNSEL_DETAIL_END_NAMESPACE
