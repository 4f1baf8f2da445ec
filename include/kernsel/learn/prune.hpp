#pragma once

#include <kernsel/learn/quality.hpp>
#include <kernsel/results/timing_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The best 1, 2, ... `most` solutions to ship. Suspect times have no say in the choice, but count
/// in the quality, which is that of the measured problems; `evaluate` says what to expect on
/// others. The curve ends early once no further solution helps.
[[nodiscard]] KERNSEL_DETAIL_INLINE Result<std::vector<PruningStep>> pruning_curve(
    const TimingTable& table, std::size_t most = 32);

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/learn/detail/prune_body.hpp>
#endif
