#pragma once

#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/formats/detail/table_writer.hpp>
#include <kernsel/formats/timing_table_csv.hpp>

#include "command.hpp"

namespace kernsel::tool {

/// How the commands that take timing tables read them.
struct TimingFiles {
  std::vector<std::string> kinds;

  std::vector<Argument> arguments() {
    return {{"--kind", &kinds, "The columns that are categories, not sizes"}};
  }

  /// Whether a flag was given that means nothing for a results store.
  [[nodiscard]] bool has_flags() const { return !kinds.empty(); }

  [[nodiscard]] Result<TimingTable> read(const std::string& path) const {
    return read_timing_table(path, kinds);
  }

  /// A further table, of the same problem type as the first.
  [[nodiscard]] Result<TimingTable> read(const std::string& path, const Schema& schema) const {
    return read_timing_table_of(schema, path);
  }
};

}  // namespace kernsel::tool
