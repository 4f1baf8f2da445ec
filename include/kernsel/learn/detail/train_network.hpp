#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <Eigen/Core>

#include <kernsel/learn/detail/draws.hpp>
#include <kernsel/learn/detail/targets.hpp>
#include <kernsel/model/detail/derived_features.hpp>
#include <kernsel/model/detail/network.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// A layer that learns by Adam with weight decay. A batch has one column for each problem.
class TrainedLayer {
 public:
  using Matrix = Eigen::MatrixXf;

  TrainedLayer(Eigen::Index outputs, Eigen::Index inputs, float spread, Draws& draws)
      : weight_(outputs, inputs), bias_(outputs, 1) {
    const float limit = spread * std::sqrt(3 / static_cast<float>(inputs));
    for (Eigen::Index i = 0; i < weight_.value.size(); ++i) {
      weight_.value(i) = limit * (2 * draws.fraction() - 1);
    }
  }

  void set_bias(const std::vector<float>& bias) {
    std::copy(bias.begin(), bias.end(), bias_.value.data());
  }

  void forward(const Matrix& input, Matrix& output) const {
    output.noalias() = weight_.value * input;
    output.colwise() += bias_.value.col(0);
  }

  /// The pull on this layer's `input`, which came out of a ReLU, from the pull on its output.
  void backward(const Matrix& pull, const Matrix& input, Matrix& input_pull) const {
    input_pull.noalias() = weight_.value.transpose() * pull;
    input_pull.array() *= (input.array() > 0).cast<float>();
  }

  void learn(const Matrix& pull, const Matrix& input, float rate) {
    constexpr float decay = 0.1F;
    weight_.pull.noalias() = pull * input.transpose();
    bias_.pull = pull.rowwise().sum();
    weight_.step(rate, decay);
    bias_.step(rate, 0);
  }

  [[nodiscard]] NetworkWeights::Layer weights() const {
    const Matrix by_output = weight_.value.transpose();
    return {{by_output.data(), by_output.data() + by_output.size()},
            {bias_.value.data(), bias_.value.data() + bias_.value.size()}};
  }

 private:
  struct Parameters {
    Parameters(Eigen::Index rows, Eigen::Index columns)
        : value(Matrix::Zero(rows, columns)), pull(value), mean(value), square(value) {}

    void step(float rate, float decay) {
      // The tiny terms keep a dead unit's averages from decaying into slow subnormal numbers.
      mean.array() = 0.9F * mean.array() + 0.1F * pull.array() + 1e-20F;
      square.array() = 0.99F * square.array() + 0.01F * pull.array().square() + 1e-14F;
      value.array() =
          (1 - rate * decay) * value.array() + rate * mean.array() / square.array().sqrt();
    }

    Matrix value, pull, mean, square;
  };

  Parameters weight_;
  Parameters bias_;
};

/// Fills in the scaler of `weights`, and returns the scaled inputs.
inline Eigen::MatrixXf standardised(Span<Column> columns, NetworkWeights& weights) {
  // A feature that hardly varies must not be blown up where it does.
  constexpr double least_scale = Feature::unit / 2.0;
  const auto rows = static_cast<double>(columns[0].size());
  Eigen::MatrixXf inputs(columns.size(), columns[0].size());
  Eigen::Index feature = 0;
  for (const Column& column : columns) {
    double sum = 0;
    double squares = 0;
    for (const double value : column) {
      sum += value;
      squares += value * value;
    }
    const double variance = squares / rows - sum / rows * sum / rows;
    const auto mean = static_cast<float>(sum / rows);
    const auto scale = static_cast<float>(std::sqrt(std::max(variance, least_scale * least_scale)));
    Eigen::Index row = 0;
    for (const float value : column) inputs(feature, row++) = (value - mean) / scale;
    weights.mean.push_back(mean);
    weights.scale.push_back(scale);
    ++feature;
  }
  return inputs;
}

/// One residual block and a dense layer. There is at least one column.
inline NetworkWeights train_network(Span<Column> columns, const Targets& targets, Draws& draws) {
  constexpr Eigen::Index width = 48;
  constexpr std::size_t batch = 64;
  constexpr std::size_t epochs = 100;
  constexpr std::size_t max_steps = 10000;
  constexpr float peak_rate = 0.01F;
  constexpr float warm_up_steps = 50;

  NetworkWeights weights;
  const Eigen::MatrixXf inputs = standardised(columns, weights);
  TrainedLayer first(width, inputs.rows(), 1, draws);
  TrainedLayer second(width, width, 1, draws);
  TrainedLayer shortcut(width, inputs.rows(), 0.5F, draws);
  TrainedLayer dense(static_cast<Eigen::Index>(targets.outputs()), width, 0.1F, draws);
  dense.set_bias(targets.means());

  const std::size_t fewest_steps = std::min<std::size_t>(300, 60 + 2 * targets.rows());
  const std::size_t steps = std::clamp(epochs * targets.rows() / batch, fewest_steps, max_steps);
  std::vector<std::size_t> rows(batch);
  std::vector<Targets::Pull> pulls(targets.outputs());
  Eigen::MatrixXf x(inputs.rows(), static_cast<Eigen::Index>(batch));
  Eigen::MatrixXf inner, bypass, outer, scores, outer_pull, inner_pull;
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t i = 0; i < batch; ++i) {
      rows[i] = draws.below(targets.rows());
      x.col(static_cast<Eigen::Index>(i)) = inputs.col(static_cast<Eigen::Index>(rows[i]));
    }
    first.forward(x, inner);
    inner = inner.cwiseMax(0);
    second.forward(inner, outer);
    shortcut.forward(x, bypass);
    outer = (outer + bypass).cwiseMax(0);
    dense.forward(outer, scores);

    float* cell = scores.data();
    for (const std::size_t row : rows) {
      targets.pulls(row, cell, pulls.data());
      for (const Targets::Pull& pull : pulls) *cell++ = pull.error;
    }
    dense.backward(scores, outer, outer_pull);
    second.backward(outer_pull, inner, inner_pull);

    const auto done = static_cast<float>(step);
    const float rate =
        peak_rate * std::min((done + 1) / warm_up_steps, 1 - done / static_cast<float>(steps));
    dense.learn(scores, outer, rate);
    second.learn(outer_pull, inner, rate);
    shortcut.learn(outer_pull, x, rate);
    first.learn(inner_pull, x, rate);
  }
  weights.blocks.push_back({first.weights(), second.weights(), shortcut.weights()});
  weights.dense = dense.weights();
  return weights;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
