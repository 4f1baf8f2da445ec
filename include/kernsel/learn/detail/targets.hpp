#pragma once

#include <algorithm>
#include <vector>

#include <kernsel/learn/detail/neighbours.hpp>
#include <kernsel/learn/detail/samples.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// For each solution, whether it is missing from whole regions, as one is that does not apply
/// there, and not here and there, as a search leaves it.
inline std::vector<bool> missing_by_region(const Samples& samples,
                                           const std::vector<std::uint32_t>& solutions) {
  constexpr double least_clustering = 0.35;
  const Neighbours neighbours(samples);
  std::vector<double> present(solutions.size());
  std::vector<double> also_next_door(solutions.size());
  for (const Sample& sample : samples.rows) {
    const Sample& neighbour = samples.rows[neighbours.nearest(sample.problem, 2).back().row];
    for (std::size_t i = 0; i < solutions.size(); ++i) {
      if (sample.find(solutions[i]) == nullptr) continue;
      present[i] += 1;
      also_next_door[i] += neighbour.find(solutions[i]) != nullptr ? 1 : 0;
    }
  }
  std::vector<bool> result;
  for (std::size_t i = 0; i < solutions.size(); ++i) {
    const double chance = present[i] / static_cast<double>(samples.rows.size());
    result.push_back(also_next_door[i] >= present[i] * (chance + least_clustering * (1 - chance)));
  }
  return result;
}

/// What models learn: the relative performance of some solutions on every problem.
class Targets {
 public:
  /// The pull of one cell on a prediction, in weighted least squares.
  struct Pull {
    float error;  ///< Already weighted.
    float weight;
  };

  Targets(const Samples& samples, const std::vector<std::uint32_t>& solutions)
      : rows_(samples.rows.size()), outputs_(solutions.size()) {
    const std::vector<bool> by_region = missing_by_region(samples, solutions);
    cells_.reserve(rows_ * outputs_);
    for (const Sample& sample : samples.rows) {
      for (std::size_t i = 0; i < outputs_; ++i) {
        const Grade* grade = sample.find(solutions[i]);
        if (grade == nullptr) {
          cells_.push_back(by_region[i] ? absent : untried);
        } else {
          const bool applies = grade->outcome != Outcome::inadmissible;
          cells_.push_back(applies ? static_cast<float>(grade->relative) : absent);
        }
      }
    }
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t outputs() const { return outputs_; }

  /// Writes the pull of each cell of a row. A known cell weighs more the closer it is, or is
  /// predicted to be, to winning. An absent one barely counts where the solution was measured
  /// nearby, and elsewhere keeps it from the top. An untried one says nothing.
  void pulls(std::size_t row, const float* predicted, Pull* result) const {
    constexpr float least_weight = 0.05F;
    constexpr float absent_weight = 0.01F;
    constexpr float absent_performance = 0.3F;
    const float* const cells = &cells_[row * outputs_];
    const float share = share_of_best(cells, predicted);
    for (std::size_t i = 0; i < outputs_; ++i) {
      if (cells[i] < 0) {
        const float weight = cells[i] == absent ? absent_weight : 0;
        result[i] = {weight * (absent_performance - predicted[i]), weight};
        continue;
      }
      const float wanted = share * cells[i];
      const float higher = predicted[i] < wanted ? wanted : predicted[i] < 1 ? predicted[i] : 1;
      const float weight = least_weight + higher * higher;
      result[i] = {weight * (wanted - predicted[i]), weight};
    }
  }

  /// The mean of each output's known cells.
  [[nodiscard]] std::vector<float> means() const {
    std::vector<float> result;
    for (std::size_t output = 0; output < outputs_; ++output) {
      double sum = 0;
      double count = 0;
      for (std::size_t cell = output; cell < cells_.size(); cell += outputs_) {
        if (cells_[cell] < 0) continue;
        sum += cells_[cell];
        count += 1;
      }
      result.push_back(static_cast<float>(sum / std::max(count, 1.0)));
    }
    return result;
  }

 private:
  static constexpr float absent = -1;
  static constexpr float untried = -2;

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
};

/// One feature's value on every problem.
using Column = std::vector<std::int16_t>;

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
