#pragma once

#include <kernsel/core/error.hpp>
#include <kernsel/formats/text_source.hpp>
#include <kernsel/search/replay.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Reads a table with one row for each valid setting. Every column but `time_ms` and `status` is a
/// knob. It may have 64 knobs and 4,194,304 rows. A cache of Kernel Tuner is read too.
KERNSEL_DETAIL_INLINE Result<RecordedSpace> read_recorded_space(const TextSource& source);

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/formats/detail/recorded_space_csv_body.hpp>
#endif
