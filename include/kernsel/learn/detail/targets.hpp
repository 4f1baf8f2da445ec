#pragma once

#include <algorithm>
#include <vector>

#include <kernsel/results/detail/times.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// What models learn: the relative performance of some solutions on every problem.
class Targets {
 public:
  /// How far one cell asks its prediction to rise, in weighted least squares.
  struct Gradient {
    float error;  ///< Already weighted.
    float weight;
  };

  Targets(const Times& times, const std::vector<std::uint32_t>& solutions)
      : rows_(times.rows.size()), outputs_(solutions.size()) {
    const std::vector<Presence> presence = presence_of(times);
    std::vector<bool> by_region;
    for (const std::uint32_t solution : solutions) {
      by_region.push_back(presence[solution].is_by_region());
      const double gaps = std::max(static_cast<double>(rows_) - presence[solution].present, 1.0);
      // A tree would dig a hole wherever a proven solution happens to be untried.
      const double unproven =
          std::pow(std::min(1.0, 3 / std::max(presence[solution].present, 1.0)), 3);
      untried_weights_.push_back(
          static_cast<float>(unproven * std::min(untried_weight / gaps, 0.05)));
    }
    cells_.reserve(rows_ * outputs_);
    for (const ProblemTimes& timed : times.rows) {
      for (std::size_t i = 0; i < outputs_; ++i) {
        const Cell* cell = timed.find(solutions[i]);
        if (cell == nullptr) {
          cells_.push_back(by_region[i] ? absent : untried);
        } else {
          const bool applies = cell->outcome != Outcome::inadmissible;
          cells_.push_back(applies ? static_cast<float>(cell->relative) : absent);
        }
      }
    }
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t outputs() const { return outputs_; }

  /// Writes the gradient of each cell of a row. A known cell weighs more the closer it is, or is
  /// predicted to be, to winning. An absent one barely counts where the solution was measured
  /// nearby, and elsewhere keeps it from the top. The untried cells of a solution that was seldom
  /// tried together count as two that are known, so that it cannot lead.
  void gradients(std::size_t row, const float* predicted, Gradient* result) const {
    constexpr float least_weight = 0.05F;
    constexpr float absent_weight = 0.01F;
    constexpr auto absent_performance = static_cast<float>(untried_score);
    const float* const cells = &cells_[row * outputs_];
    const float share = share_of_best(cells, predicted);
    for (std::size_t i = 0; i < outputs_; ++i) {
      if (cells[i] < 0) {
        const float weight = cells[i] == absent ? absent_weight : untried_weights_[i];
        result[i] = {weight * (absent_performance - predicted[i]), weight};
        continue;
      }
      const float wanted = share * cells[i];
      const float higher = predicted[i] < wanted ? wanted : predicted[i] < 1 ? predicted[i] : 1;
      const float weight = least_weight + higher * higher;
      result[i] = {weight * (wanted - predicted[i]), weight};
    }
  }

  /// The weighted mean of each output's cells. Winning among weak rivals must count for less, so a
  /// row with untried cells is scaled, in turns, to agree with the means of those that it has.
  [[nodiscard]] std::vector<float> means() const {
    const int turns = std::count(cells_.begin(), cells_.end(), untried) == 0 ? 1 : 24;
    std::vector<float> result;
    for (int turn = 0; turn < turns; ++turn) {
      std::vector<double> counts, sums;
      for (const float weight : untried_weights_) {
        counts.push_back(static_cast<double>(weight) * static_cast<double>(rows_));
        sums.push_back(counts.back() * untried_score);
      }
      for (std::size_t row = 0; row < rows_; ++row) {
        const float* const cells = &cells_[row * outputs_];
        const double scale = result.empty() ? 1 : scale_of(cells, result);
        for (std::size_t i = 0; i < outputs_; ++i) {
          if (cells[i] < 0) continue;
          sums[i] += scale * cells[i];
          counts[i] += 1;
        }
      }
      result.clear();
      for (std::size_t i = 0; i < outputs_; ++i)
        result.push_back(static_cast<float>(sums[i] / std::max(counts[i], 1.0)));
    }
    return result;
  }

 private:
  static constexpr float absent = -1;
  static constexpr float untried = -2;

  [[nodiscard]] double scale_of(const float* cells, const std::vector<float>& means) const {
    if (std::count(cells, cells + outputs_, untried) == 0) return 1;
    double expected = 0, seen = 0;
    for (std::size_t i = 0; i < outputs_; ++i) {
      if (cells[i] <= 0) continue;
      expected += means[i];
      seen += cells[i];
    }
    return expected < seen ? expected / seen : 1;
  }

  /// The fastest that was tried need not be the best there is. This is its share of the best, as
  /// far as the predictions tell.
  [[nodiscard]] float share_of_best(const float* cells, const float* predicted) const {
    float best_tried = 0;
    float best_cell = 0;
    float best_untried = 0;
    for (std::size_t i = 0; i < outputs_; ++i) {
      if (cells[i] == untried && predicted[i] > best_untried) best_untried = predicted[i];
      if (cells[i] >= 0 && predicted[i] > best_tried) best_tried = predicted[i];
      if (cells[i] > best_cell) best_cell = cells[i];
    }
    // If the winner is none of the outputs, the cells already compare with a better solution.
    return best_cell == 1 && best_untried > best_tried ? best_tried / best_untried : 1;
  }

  std::size_t rows_;
  std::size_t outputs_;
  std::vector<float> cells_;
  std::vector<float> untried_weights_;
};

/// One feature's value on every problem.
using Column = std::vector<std::int16_t>;

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
