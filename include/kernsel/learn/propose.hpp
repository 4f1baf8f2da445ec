#pragma once

#include <kernsel/results/timing_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Up to `count` unmeasured problems, the most worth measuring first: those far from any measured
/// or proposed one, where the measured ones around disagree about the winner. They are taken from
/// `candidates`, such as a workload; with none, from the points between measured neighbours.
[[nodiscard]] KERNSEL_DETAIL_INLINE Result<std::vector<AnyProblem>> propose_problems(
    const TimingTable& table, std::size_t count, const std::vector<AnyProblem>& candidates = {});

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/learn/detail/propose_body.hpp>
#endif
