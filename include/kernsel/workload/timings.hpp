#pragma once

#include <kernsel/formats/text_source.hpp>
#include <kernsel/formats/timing_options.hpp>
#include <kernsel/results/timing_table.hpp>
#include <kernsel/workload/workload_row.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// One table from timings in any format: tables whose columns have any names, Google Benchmark's
/// and nvbench's results, Kernel Tuner's caches, what hipblaslt-bench and Inductor print, and the
/// winners in tuning files. Several sources are pooled, so they must have one problem type. `gemms`
/// is for the formats that hold GEMMs.
KERNSEL_DETAIL_INLINE Result<TimingTable> read_timings(const std::vector<TextSource>& sources,
                                                       const TimingOptions& options = {},
                                                       const WorkloadOptions& gemms = {});

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/workload/detail/timings_body.hpp>
#endif
