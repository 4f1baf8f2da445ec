#pragma once

#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/formats/detail/table_writer.hpp>
#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/workload/timings.hpp>

#include "command.hpp"

namespace kernsel::tool {

/// How the commands that take timings read them. What was inferred goes to standard error.
struct TimingFiles {
  TimingOptions columns;
  std::string unit;
  std::vector<std::string> where;
  std::string type;

  std::vector<Argument> arguments();

  /// Whether a flag was given that means nothing for a results store.
  [[nodiscard]] bool has_flags() const;

  /// A folder's files are pooled. With a schema, the table is of that problem type.
  [[nodiscard]] Result<TimingTable> read(const std::string& path,
                                         const std::optional<Schema>& schema = std::nullopt) const;
};

/// Gzipped, if the path ends in `.gz`.
Status save_table(const std::string& path, const std::string& csv);

/// For `--help`: the formats.
extern const char* const timing_files_help;

}  // namespace kernsel::tool
