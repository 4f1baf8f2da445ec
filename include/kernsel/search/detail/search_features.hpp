#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <kernsel/search/search_space.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// What the model of a search sees of one axis. Its values fall into a bounded number of levels,
/// so that a long axis costs no more than a short one.
class AxisLevels {
 public:
  struct Level {
    double place = 0;    ///< From 0 to 1, by ratio where the values are positive.
    bool round = false;  ///< Zero or a power of two, which hardware tends to favour.
  };

  explicit AxisLevels(const Axis& axis) : categorical_(axis.categorical) {
    if (axis.values.empty()) return;
    const auto [low, high] = std::minmax_element(axis.values.begin(), axis.values.end());
    const auto scaled = [least = *low](double value) {
      if (least > 0) return std::log2(value);
      return least == 0 ? std::log2(1 + value) : value;
    };
    const double range = scaled(*high) - scaled(*low);
    std::map<std::pair<std::size_t, bool>, std::uint8_t> known;
    for (std::size_t i = 0; i < axis.values.size(); ++i) {
      const double value = axis.values[i];
      const double place = (scaled(value) - scaled(*low)) / range;
      int exponent = 0;
      const Level level{std::isfinite(place) ? place : 0,
                        categorical_ || value == 0 || std::frexp(value, &exponent) == 0.5};
      const std::size_t step = categorical_ || axis.values.size() <= max_steps
                                   ? i % max_steps
                                   : static_cast<std::size_t>(level.place * (max_steps - 1));
      const auto [found, is_new] =
          known.emplace(std::pair(step, level.round), static_cast<std::uint8_t>(levels_.size()));
      if (is_new) levels_.push_back(level);
      level_of_.push_back(found->second);
      if (level.round) round_positions_.push_back(static_cast<std::uint32_t>(i));
    }
  }

  [[nodiscard]] bool categorical() const { return categorical_; }
  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  [[nodiscard]] std::uint8_t level_of(std::uint32_t position) const { return level_of_[position]; }
  [[nodiscard]] const std::vector<std::uint32_t>& round_positions() const {
    return round_positions_;
  }

 private:
  static constexpr std::size_t max_steps = 64;

  bool categorical_;
  std::vector<Level> levels_;
  std::vector<std::uint8_t> level_of_;
  std::vector<std::uint32_t> round_positions_;
};

/// A model's belief about a point's score, in which higher is better.
struct Belief {
  double mean = 0;
  double variance = 0;

  /// How far the score is expected to exceed `best`, counting a shortfall as nothing.
  [[nodiscard]] double improvement_on(double best) const {
    const double deviation = std::sqrt(std::max(variance, 1e-12));
    const double z = (mean - best) / deviation;
    constexpr double density_at_zero = 0.3989422804014327;
    return deviation *
           (z * std::erfc(-z / std::sqrt(2.0)) / 2 + density_at_zero * std::exp(-z * z / 2));
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
