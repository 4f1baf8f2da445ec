#pragma once

#include <vector>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The weights of an MLP in TensileLite's shape. Inputs become (x - mean) / scale; each block makes
/// x into ReLU(linear2(ReLU(linear1(x))) + res(x)); and `dense` gives the scores.
struct NetworkWeights {
  struct Layer {
    std::vector<float> weight;  ///< One row of inputs for each output.
    std::vector<float> bias;
  };
  struct Block {
    Layer linear1, linear2, res;
  };

  std::vector<float> mean;
  std::vector<float> scale;
  std::vector<Block> blocks;
  Layer dense;
};

KERNSEL_DETAIL_END_NAMESPACE
