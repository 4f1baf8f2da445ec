#pragma once

#include <kernsel/learn/options.hpp>
#include <kernsel/plan/budget.hpp>
#include <kernsel/plan/report.hpp>
#include <kernsel/results/timing_table.hpp>
#include <kernsel/tree/builder.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What it takes to compile one combination of the knobs that are compiled.
struct BuildTime {
  Setting knobs;
  double seconds = 0;
};

struct ReplayOptions {
  LearnOptions learning = {};  ///< With the seed and the baseline.
  /// Solutions that agree in these knobs share a build. Without any, each has its own, for free.
  std::vector<BuildTime> build_times = {};
  std::size_t build_threads = 1;
  std::vector<TimingTable> priors = {};  ///< From other devices.
};

struct Replayed {
  AutotuneReport report;
  TimingTable spent;  ///< The entries that were looked at.
};

/// Runs the planner and the learner of `autotune` on a table, with no device. A pair with no entry
/// does not apply, and an entry is seen only by spending a timing on it. Against a budget of time,
/// a timing costs three launches and half a millisecond, and planning nothing.
KERNSEL_DETAIL_INLINE Result<Replayed> replay_autotune(const TimingTable& table,
                                                       const AutotuneBudget& budget,
                                                       const ReplayOptions& options = {});

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/plan/detail/replay_body.hpp>
#endif
