#pragma once

#include <kernsel/workload/workload_row.hpp>

#include "command.hpp"

namespace kernsel::tool {

/// The problem files of a command, in any format. What the readers have to say goes to standard
/// error.
struct ProblemFiles {
  std::vector<std::string> paths;
  std::string layout;
  std::string type;
  GemmVendor vendor = GemmVendor::none;  ///< Of the library that is to be asked.

  /// Adds a positional argument of this name for the files, `--layout` and `--type`.
  void add_arguments(std::vector<Argument>& arguments, const std::string& name, bool needed);

  /// Every row in its place, for `select` and `explain`. The layout is BLAS unless given.
  [[nodiscard]] Result<std::vector<ListedProblem<AnyProblem>>> rows(const Schema& schema) const;

  /// One request from flags, such as `{{"m", "64"}, {"a_type", "f16"}, ...}`.
  [[nodiscard]] Result<Request<AnyProblem>> request(
      const Schema& schema, const std::vector<detail::NamedCell>& cells) const;

  [[nodiscard]] Result<WorkloadOptions> options() const;
};

/// For `--help`: the formats, and the columns of a table with their defaults.
extern const char* const problem_files_help;

}  // namespace kernsel::tool
