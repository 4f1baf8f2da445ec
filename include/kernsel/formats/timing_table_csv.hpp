#pragma once

#include <kernsel/formats/text_source.hpp>
#include <kernsel/results/timing_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Reads a timing table: one row for each measurement, with the problem's columns, then `variant`,
/// `time_us`, and optionally `fold` and `outcome`. `kinds` names the problem's columns of numbers
/// that are categories. Fields get their names in lower case. Problems and solutions keep the order
/// of the file, and a repeated pair gets its median time. Other columns and names are inferred;
/// `read_timings` also says how, and lets you say otherwise.
KERNSEL_DETAIL_INLINE Result<TimingTable> read_timing_table(
    const TextSource& source, const std::vector<std::string>& kinds = {});

/// Reads a timing table whose problems are of a known type, such as `schema_of<Problem>()`.
KERNSEL_DETAIL_INLINE Result<TimingTable> read_timing_table_of(const Schema& schema,
                                                               const TextSource& source);

enum class TimingRows : std::uint8_t {
  timed,  ///< Only finished measurements.
  all,    ///< Dropped, failed and inadmissible entries too, told apart by a column `outcome`.
};

/// Whether the table's `settings` are written, as a column `knob_NAME` for each knob.
enum class KnobColumns : std::uint8_t { left_out, written };

/// The table as CSV, with kinds as numbers.
KERNSEL_DETAIL_INLINE std::string timing_table_csv(const TimingTable& table,
                                                   TimingRows rows = TimingRows::timed,
                                                   KnobColumns columns = KnobColumns::left_out);

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/formats/detail/timing_table_csv_body.hpp>
#endif
