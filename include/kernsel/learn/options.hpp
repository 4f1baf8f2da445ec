#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernsel/core/version.hpp>
#include <kernsel/knobs/any_engine.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What ranks the solutions for a problem that was not measured.
enum class Model : std::uint8_t {
  ensemble,  ///< The forest and the MLP together.
  forest,    ///< Gradient-boosted trees.
  mlp,
  nearest,  ///< The winner of the nearest measured problem, in log space.
  knobs,    ///< A model of time from the problem and the setting, distilled into a small network.
};

namespace detail {

/// For any model but `nearest`.
inline constexpr std::size_t fewest_problems = 4;

inline constexpr std::array<std::string_view, 5> model_names{"ensemble", "forest", "mlp", "nearest",
                                                             "knobs"};

}  // namespace detail

[[nodiscard]] constexpr std::string_view name_of(Model model) {
  return detail::model_names[static_cast<std::size_t>(model)];
}

struct LearnOptions {
  std::optional<std::size_t> keep;  ///< Ship only the best so many solutions for each device.
  std::optional<Model>
      model;  ///< Unset: `knobs` for many solutions that have knobs, or else by cross-validation.
  /// Formulas over the problem's fields, such as `ceil(m / 128) * ceil(n / 128)`, that the models
  /// see beside the features that kernsel derives.
  std::vector<std::string> features;
  std::uint64_t seed = 0;
  std::size_t threads = 0;  ///< 0: one for each core. The result does not depend on it.
  /// A solution that is trusted, or an engine, which stands for its default. The library leaves it
  /// only where it is sure of a gain.
  std::string baseline = {};
  /// Today's engines. With them, solutions that no longer exist are left out, and the library is
  /// learned knowing what applies where and what it needs.
  std::vector<AnyEngine> engines = {};
};

KERNSEL_DETAIL_END_NAMESPACE
