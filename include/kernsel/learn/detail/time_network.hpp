#pragma once

#include <array>

#include <kernsel/learn/detail/trained_layer.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Predicts a log time. A kernel's time is a sum of a few terms (launching, loading, computing),
/// each of them about a product of powers of sizes and knobs. So the network gives the logs of such
/// terms, each linear in the inputs plus a correction, and they are added up.
class TimeNetwork {
 public:
  static constexpr std::size_t width = 48;

  /// The values of one pass. Each thread has its own.
  struct Pass {
    Batch first = batch_of(width), second = first, first_slopes = first, second_slopes = first;
    Batch terms = batch_of(column_granule), linear = terms;
    std::array<float, batch_rows> log_times{};
  };

  TimeNetwork(std::size_t inputs, Draws& draws)
      : first_(inputs, width, 0.2F, draws),
        second_(width, width, 0.35F, draws),
        head_(width, column_granule, 0.07F, draws),
        linear_(inputs, column_granule, 0.1F, draws) {}

  void forward(const Batch& inputs, std::size_t rows, Pass& pass) const {
    const std::size_t count = rounded_up(rows, 4) * width;
    first_.forward(inputs, pass.first, rows);
    compute(Activation{pass.first.data(), pass.first_slopes.data(), count, 1});
    second_.forward(pass.first, pass.second, rows);
    compute(Activation{pass.second.data(), pass.second_slopes.data(), count, 1});
    head_.forward(pass.second, pass.terms, rows);
    linear_.forward(inputs, pass.linear, rows);
    for (std::size_t row = 0; row < rows; ++row) {
      // This leaves each term's share of the sum, which is also its gradient.
      float* const terms = &pass.terms[row * column_granule];
      for (std::size_t i = 0; i < term_count; ++i)
        terms[i] += pass.linear[row * column_granule + i];
      const float largest = *std::max_element(terms, terms + term_count);
      float sum = 0;
      for (std::size_t i = 0; i < term_count; ++i)
        sum += terms[i] = std::exp(std::max(terms[i] - largest, -20.0F));
      for (std::size_t i = 0; i < term_count; ++i) terms[i] /= sum;
      pass.log_times[row] = largest + std::log(sum / term_count);
    }
  }

  /// After a full batch has gone forward. `gradients` are those of its log times.
  void learn(const Batch& inputs, const std::array<float, batch_rows>& gradients, Pass& pass,
             float rate, float sparsity) {
    constexpr float decay = 0.03F;
    for (std::size_t row = 0; row < batch_rows; ++row) {
      float* const terms = &pass.terms[row * column_granule];
      for (std::size_t i = 0; i < term_count; ++i) terms[i] *= gradients[row];
      std::fill(terms + term_count, terms + column_granule, 0.0F);
    }
    head_.backward(pass.terms, second_gradient_, term_count);
    compute(Combination{second_gradient_.data(), pass.second_slopes.data(), nullptr,
                        batch_rows * width});
    second_.backward(second_gradient_, first_gradient_, width);
    compute(
        Combination{first_gradient_.data(), pass.first_slopes.data(), nullptr, batch_rows * width});
    head_.learn(pass.second, pass.terms, rate, decay);
    linear_.learn(inputs, pass.terms, rate, decay / 5);
    second_.learn(pass.first, second_gradient_, rate, decay);
    first_.learn(inputs, first_gradient_, rate, decay);
    if (++steps_ % 8 == 0) first_.shrink_inputs(8 * rate * sparsity);
  }

  [[nodiscard]] float importance(std::size_t input) const {
    return first_.norm(input) + linear_.norm(input) / 4;
  }

 private:
  static constexpr std::size_t term_count = 4;

  TrainedLayer first_, second_, head_, linear_;
  Batch first_gradient_ = batch_of(width), second_gradient_ = batch_of(width);
  std::size_t steps_ = 0;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
