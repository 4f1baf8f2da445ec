#pragma once

#include <kernsel/core/detail/value.hpp>
#include <kernsel/model/network_weights.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Value stored(const NetworkWeights& weights, Arena& arena) {
  const auto layer = [&](const NetworkWeights::Layer& each) {
    return arena.map(
        {{"weight", arena.array<float>(each.weight)}, {"bias", arena.array<float>(each.bias)}});
  };
  std::vector<Value> blocks;
  for (const NetworkWeights::Block& block : weights.blocks) {
    blocks.push_back(arena.map({{"linear1", layer(block.linear1)},
                                {"linear2", layer(block.linear2)},
                                {"res", layer(block.res)}}));
  }
  return arena.map({{"scaler", arena.map({{"mean", arena.array<float>(weights.mean)},
                                          {"scale", arena.array<float>(weights.scale)}})},
                    {"res_blocks", arena.list(blocks)},
                    {"dense", layer(weights.dense)}});
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
