#pragma once

#include <algorithm>
#include <vector>

#include <kernsel/learn/samples.hpp>

namespace kernsel::detail::learning {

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
    cells_.reserve(rows_ * outputs_);
    for (const Sample& sample : samples.rows) {
      for (const std::uint32_t solution : solutions) {
        const Grade* grade = sample.find(solution);
        const bool is_known = grade != nullptr && grade->outcome != Outcome::inadmissible;
        cells_.push_back(is_known ? static_cast<float>(grade->relative) : unknown);
      }
    }
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t outputs() const { return outputs_; }

  /// A known cell weighs more the closer it is, or is predicted to be, to winning. An unknown one
  /// barely counts where the solution was measured nearby, and elsewhere keeps it from the top.
  [[nodiscard]] Pull pull(std::size_t row, std::size_t output, float predicted) const {
    constexpr float least_weight = 0.05F;
    constexpr float unknown_weight = 0.01F;
    constexpr float unknown_performance = 0.3F;
    const float cell = cells_[row * outputs_ + output];
    if (cell == unknown)
      return {unknown_weight * (unknown_performance - predicted), unknown_weight};
    const float higher = predicted < cell ? cell : predicted < 1 ? predicted : 1;
    const float weight = least_weight + higher * higher;
    return {weight * (cell - predicted), weight};
  }

  /// The mean of each output's known cells.
  [[nodiscard]] std::vector<float> means() const {
    std::vector<float> result;
    for (std::size_t output = 0; output < outputs_; ++output) {
      double sum = 0;
      double count = 0;
      for (std::size_t cell = output; cell < cells_.size(); cell += outputs_) {
        if (cells_[cell] == unknown) continue;
        sum += cells_[cell];
        count += 1;
      }
      result.push_back(static_cast<float>(sum / std::max(count, 1.0)));
    }
    return result;
  }

 private:
  static constexpr float unknown = -1;

  std::size_t rows_;
  std::size_t outputs_;
  std::vector<float> cells_;
};

/// One feature's value on every problem.
using Column = std::vector<std::int16_t>;

}  // namespace kernsel::detail::learning
