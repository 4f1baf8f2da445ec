#pragma once

#include <kernsel/core/detail/function_ref.hpp>
#include <kernsel/learn/detail/targets.hpp>
#include <kernsel/learn/detail/trained_layer.hpp>
#include <kernsel/model/detail/derived_features.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Fills in the scaler of `weights`, and returns the scaled inputs: `width` for each row.
inline std::vector<float> standardised(Span<Column> columns, std::size_t width,
                                       NetworkWeights& weights) {
  // A feature that hardly varies must not be blown up where it does.
  constexpr double least_scale = Feature::unit / 2.0;
  const auto rows = static_cast<double>(columns[0].size());
  std::vector<float> inputs(columns[0].size() * width);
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
    for (std::size_t row = 0; row < column.size(); ++row) {
      inputs[row * width + weights.mean.size()] = (static_cast<float>(column[row]) - mean) / scale;
    }
    weights.mean.push_back(mean);
    weights.scale.push_back(scale);
  }
  return inputs;
}

struct NetworkPlan {
  std::size_t width;  ///< A multiple of `column_granule`.
  std::size_t steps;
  float decay;
  std::vector<float> first_outputs;
};

/// Trains the network that a library runs: one residual block and a dense layer. There is at least
/// one column. `to_gradient(row, outputs)` replaces a row's outputs with the loss's gradient.
inline NetworkWeights train_network(Span<Column> columns, const NetworkPlan& plan,
                                    FunctionRef<void(std::size_t, float*)> to_gradient,
                                    Draws& draws) {
  constexpr float peak_rate = 0.01F;
  constexpr float warm_up_steps = 50;
  const std::size_t inputs = rounded_up(columns.size(), 4);
  const std::size_t width = plan.width;
  const std::size_t used = plan.first_outputs.size();
  const std::size_t outputs = rounded_up(used, column_granule);
  const auto limit = [](float spread, std::size_t count) {
    return spread * std::sqrt(3 / static_cast<float>(count));
  };

  NetworkWeights weights;
  const std::vector<float> all = standardised(columns, inputs, weights);
  TrainedLayer first(inputs, width, limit(1, columns.size()), draws);
  TrainedLayer second(width, width, limit(1, width), draws);
  TrainedLayer shortcut(inputs, width, limit(0.5F, columns.size()), draws);
  TrainedLayer dense(width, outputs, limit(0.1F, width), draws);
  dense.set_bias(plan.first_outputs);

  std::vector<std::size_t> rows(batch_rows);
  Batch x = batch_of(inputs), scores = batch_of(outputs);
  Batch inner = batch_of(width), outer = inner, bypass = inner;
  Batch inner_slopes = inner, outer_slopes = inner, inner_gradient = inner, outer_gradient = inner;
  for (std::size_t step = 0; step < plan.steps; ++step) {
    for (std::size_t i = 0; i < batch_rows; ++i) {
      rows[i] = draws.below(columns[0].size());
      std::copy_n(&all[rows[i] * inputs], inputs, &x[i * inputs]);
    }
    first.forward(x, inner);
    compute(Activation{inner.data(), inner_slopes.data(), inner.size(), 0});
    second.forward(inner, outer);
    shortcut.forward(x, bypass);
    compute(Combination{outer.data(), nullptr, bypass.data(), outer.size()});
    compute(Activation{outer.data(), outer_slopes.data(), outer.size(), 0});
    dense.forward(outer, scores);

    for (std::size_t i = 0; i < batch_rows; ++i) {
      float* const row = &scores[i * outputs];
      to_gradient(rows[i], row);
      std::fill(row + used, row + outputs, 0.0F);
    }
    dense.backward(scores, outer_gradient, used);
    compute(Combination{outer_gradient.data(), outer_slopes.data(), nullptr, outer.size()});
    second.backward(outer_gradient, inner_gradient, width);
    compute(Combination{inner_gradient.data(), inner_slopes.data(), nullptr, inner.size()});

    const auto done = static_cast<float>(step);
    const float rate =
        peak_rate * std::min((done + 1) / warm_up_steps, 1 - done / static_cast<float>(plan.steps));
    dense.learn(outer, scores, rate, plan.decay);
    second.learn(inner, outer_gradient, rate, plan.decay);
    shortcut.learn(x, outer_gradient, rate, plan.decay);
    first.learn(x, inner_gradient, rate, plan.decay);
  }
  weights.blocks.push_back({first.weights(columns.size(), width), second.weights(width, width),
                            shortcut.weights(columns.size(), width)});
  weights.dense = dense.weights(width, used);
  return weights;
}

/// One output for each of the targets' solutions.
inline NetworkWeights train_network(Span<Column> columns, const Targets& targets, Draws& draws) {
  constexpr std::size_t epochs = 150;
  constexpr std::size_t max_steps = 20000;
  const std::size_t fewest_steps = std::min<std::size_t>(300, 60 + 2 * targets.rows());
  const std::size_t steps =
      std::clamp(epochs * targets.rows() / batch_rows, fewest_steps, max_steps);
  std::vector<Targets::Gradient> gradients(targets.outputs());
  const auto to_gradient = [&](std::size_t row, float* outputs) {
    targets.gradients(row, outputs, gradients.data());
    for (const Targets::Gradient& gradient : gradients) *outputs++ = -gradient.error;
  };
  return train_network(columns, {48, steps, 0.1F, targets.means()}, to_gradient, draws);
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
