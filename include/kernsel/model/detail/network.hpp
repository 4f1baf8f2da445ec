#pragma once

#include <cmath>

#include <kernsel/core/detail/reader.hpp>
#include <kernsel/core/detail/small_vector.hpp>
#include <kernsel/model/detail/dense_layer.hpp>
#include <kernsel/model/detail/stored_weights.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Evaluates NetworkWeights, whose stored form has the field names of TensileLite's `mlp`.
class Network {
 public:
  static constexpr std::size_t max_width = 65536;
  /// Room for the inputs or outputs of a layer.
  using Values = SmallVector<float, 2048>;

  Network(Reader& in, Value mlp, std::size_t input_count) : source_(mlp) {
    const Reader::Place place(in, "mlp");
    {
      const Value scaler = in.map(mlp, "scaler");
      const Reader::Place scaler_place(in, "scaler");
      mean_ = finite(in, scaler, "mean");
      scale_ = finite(in, scaler, "scale");
      if (mean_.size() != input_count || scale_.size() != input_count) {
        in.reject("'mean' has {} values and 'scale' {}, and there are {} inputs", mean_.size(),
                  scale_.size(), input_count);
      }
      if (std::count(scale_.begin(), scale_.end(), 0.0F) != 0) in.reject("'scale' holds a zero");
    }
    std::size_t width = widest_ = input_count;
    for (const Value& stored_block : in.list(mlp, "res_blocks", Reader::node_cost)) {
      const Reader::Place block_place(in, "res_blocks", blocks_.size());
      Block& block = blocks_.emplace_back();
      block.linear1 = layer(in, stored_block, "linear1", width);
      block.linear2 = layer(in, stored_block, "linear2", block.linear1.outputs());
      block.res = layer(in, stored_block, "res", width);
      width = block.res.outputs();
      if (block.linear2.outputs() != width) {
        in.reject("'linear2' has {} outputs and 'res' {}", block.linear2.outputs(), width);
      }
      widest_ = std::max({widest_, block.linear1.padded_outputs(), block.res.padded_outputs()});
    }
    dense_ = layer(in, mlp, "dense", width);
  }

  [[nodiscard]] Value source() const { return source_; }
  [[nodiscard]] std::size_t outputs() const { return dense_.outputs(); }

  [[nodiscard]] std::string description() const {
    std::string text = std::to_string(mean_.size());
    for (const Block& block : blocks_) text += fmt::format(" > {}", block.res.outputs());
    return fmt::format("{} > {}", text, outputs());
  }

  /// Takes the inputs in `values`, and leaves the scores there.
  void evaluate(Values& values, Simd simd) const {
    SmallVector<float, 1024> kept(widest_);
    SmallVector<std::uint32_t, 1024> positions(widest_);
    SmallVector<float, 1024> shortcut(widest_);
    values.resize(std::max(widest_, dense_.padded_outputs()));
    float* const x = values.data();
    SparseInput input{kept.data(), positions.data(), mean_.size()};
    for (std::uint32_t i = 0; i < input.count; ++i) {
      kept[i] = (x[i] - mean_[i]) / scale_[i];
      positions[i] = i;
    }
    const auto relu = [&, to = kept.data(), at = positions.data()](std::size_t count, auto value) {
      std::size_t found = 0;
      for (std::uint32_t i = 0; i < count; ++i) {
        const float each = value(i);
        to[found] = each;
        at[found] = i;
        found += static_cast<std::size_t>(each > 0);
      }
      input.count = found;
    };
    for (const Block& block : blocks_) {
      block.res.apply(simd, input, shortcut.data());
      block.linear1.apply(simd, input, x);
      relu(block.linear1.outputs(), [x](std::size_t i) { return x[i]; });
      block.linear2.apply(simd, input, x);
      relu(block.res.outputs(),
           [x, res = shortcut.data()](std::size_t i) { return x[i] + res[i]; });
    }
    dense_.apply(simd, input, x);
    values.resize(outputs());
  }

 private:
  struct Block {
    DenseLayer linear1, linear2, res;
  };

  static Span<float> finite(Reader& in, Value map, std::string_view key) {
    const Span<float> values = in.array<float>(map, key);
    if (!std::all_of(values.begin(), values.end(), [](float v) { return std::isfinite(v); })) {
      in.reject("'{}' holds a number that is not finite", key);
    }
    return values;
  }

  static DenseLayer layer(Reader& in, Value map, std::string_view key, std::size_t inputs) {
    const Value stored_layer = in.map(map, key);
    const Reader::Place place(in, key);
    const Span<float> weight = finite(in, stored_layer, "weight");
    const Span<float> bias = finite(in, stored_layer, "bias");
    if (bias.empty() || bias.size() > max_width) {
      in.reject("'bias' has {} values, and must have 1 to {}", bias.size(), max_width);
    } else if (weight.size() != inputs * bias.size()) {
      in.reject("'weight' has {} values, and {} inputs by {} outputs need {}", weight.size(),
                inputs, bias.size(), inputs * bias.size());
    }
    const bool fits =
        in.claim((inputs + 1) * (bias.size() + DenseLayer::granule), 2 * sizeof(float));
    return fits ? DenseLayer(weight, bias) : DenseLayer();
  }

  Value source_;
  Span<float> mean_;
  Span<float> scale_;
  std::vector<Block> blocks_;
  DenseLayer dense_;
  std::size_t widest_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
