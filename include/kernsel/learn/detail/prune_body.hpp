#pragma once

#include <kernsel/learn/detail/pruner.hpp>
#include <kernsel/learn/prune.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

KERNSEL_DETAIL_INLINE Result<std::vector<PruningStep>> pruning_curve(const TimingTable& table,
                                                                     std::size_t most) {
  namespace learning = detail::learning;
  KERNSEL_ASSIGN(const detail::Times measured, detail::times_of(table));
  detail::Times trusted = measured;
  learning::remove_suspects(trusted);
  learning::Pruner pruner(trusted);
  std::vector<PruningStep> curve;
  while (curve.size() < most && pruner.grow()) curve.push_back(pruner.step(measured));
  return curve;
}

KERNSEL_DETAIL_END_NAMESPACE
