#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <kernsel/learn/detail/draws.hpp>
#include <kernsel/learn/detail/matrix.hpp>
#include <kernsel/model/network_weights.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

inline constexpr std::size_t batch_rows = 64;

/// The values of one layer for a batch, row after row.
using Batch = std::vector<float>;

inline Batch batch_of(std::size_t width) { return Batch(batch_rows * width); }

/// A dense layer that learns. Its inputs are a multiple of 4, and its outputs of `column_granule`.
class TrainedLayer {
 public:
  /// The weights start between `-limit` and `limit`.
  TrainedLayer(std::size_t inputs, std::size_t outputs, float limit, Draws& draws)
      : inputs_(inputs), outputs_(outputs), weights_(inputs * outputs), bias_(4 * outputs) {
    for (float& weight : weights_.values) weight = limit * (2 * draws.fraction() - 1);
  }

  void set_bias(const std::vector<float>& bias) {
    std::copy(bias.begin(), bias.end(), bias_.values.begin());
  }

  void forward(const Batch& input, Batch& output, std::size_t rows = batch_rows) const {
    compute(Product{input.data(), inputs_, 1, weights_.values.data(), bias_.values.data(),
                    output.data(), rounded_up(rows, 4), inputs_, outputs_});
  }

  /// The gradient of the input, from that of the first `used` outputs. The inputs must be a
  /// multiple of `column_granule`.
  void backward(const Batch& gradient, Batch& input_gradient, std::size_t used) {
    transposed_.resize(used * inputs_);
    for (std::size_t input = 0; input < inputs_; ++input) {
      for (std::size_t output = 0; output < used; ++output)
        transposed_[output * inputs_ + input] = weights_.values[input * outputs_ + output];
    }
    compute(Product{gradient.data(), outputs_, 1, transposed_.data(), nullptr,
                    input_gradient.data(), batch_rows, used, inputs_});
  }

  void learn(const Batch& input, const Batch& gradient, float rate, float decay) {
    static constexpr float one = 1;
    compute(Product{input.data(), 1, inputs_, gradient.data(), nullptr, weights_.gradients.data(),
                    inputs_, batch_rows, outputs_});
    // A product has at least four rows, so the bias has too. The first is used.
    compute(Product{&one, 0, 0, gradient.data(), nullptr, bias_.gradients.data(), 4, batch_rows,
                    outputs_});
    weights_.step(inputs_ * outputs_, rate, decay);
    bias_.step(outputs_, rate, 0);
  }

  /// How much an input counts.
  [[nodiscard]] float norm(std::size_t input) const {
    float squares = 0;
    for (std::size_t i = input * outputs_; i < (input + 1) * outputs_; ++i)
      squares += weights_.values[i] * weights_.values[i];
    return std::sqrt(squares);
  }

  /// Takes `amount` off each input's norm, so that inputs which tell nothing end at zero.
  void shrink_inputs(float amount) {
    for (std::size_t input = 0; input < inputs_; ++input) {
      const float size = norm(input);
      const float factor = size > amount ? 1 - amount / size : 0;
      for (std::size_t i = input * outputs_; i < (input + 1) * outputs_; ++i)
        weights_.values[i] *= factor;
    }
  }

  /// Without the padding.
  [[nodiscard]] NetworkWeights::Layer weights(std::size_t inputs, std::size_t outputs) const {
    NetworkWeights::Layer layer{{}, {bias_.values.data(), bias_.values.data() + outputs}};
    for (std::size_t output = 0; output < outputs; ++output) {
      for (std::size_t input = 0; input < inputs; ++input)
        layer.weight.push_back(weights_.values[input * outputs_ + output]);
    }
    return layer;
  }

 private:
  struct Parameters {
    explicit Parameters(std::size_t count)
        : values(count), gradients(count), means(count), squares(count) {}

    void step(std::size_t count, float rate, float decay) {
      compute(AdamStep{values.data(), gradients.data(), means.data(), squares.data(), count, rate,
                       1 - rate * decay});
    }

    std::vector<float> values, gradients, means, squares;
  };

  std::size_t inputs_;
  std::size_t outputs_;
  Parameters weights_;
  Parameters bias_;
  std::vector<float> transposed_;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
