#pragma once

#include <kernsel/learn/suspect.hpp>
#include <kernsel/results/timing_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The times that differ at least twofold from what nearly all of the eight nearest problems
/// suggest, the most surprising first. Models do not learn from them; measure them again.
[[nodiscard]] KERNSEL_DETAIL_INLINE Result<std::vector<Suspect>> find_suspects(
    const TimingTable& table);

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/learn/detail/suspects_body.hpp>
#endif
