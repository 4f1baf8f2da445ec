#pragma once

#include <nlohmann/json.hpp>

#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/library_file.hpp>

#include "support/results.hpp"
#include "support/tool.hpp"

namespace kernsel::test {

/// Saves a library of GEMM solutions, and returns its path.
inline std::string saved_gemms(const TemporaryFolder& folder, const std::string& name,
                               const std::vector<SolutionSpec>& solutions, const NodeSpec& root) {
  must(save_library(must(build_library<GemmProblem>(solutions, root)), folder.path(name)));
  return folder.path(name);
}

/// What the command prints with `--format json`.
inline nlohmann::json json_of(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--format", "json"});
  const ToolRun run = run_tool(arguments);
  if (run.exit_code != 0) throw std::runtime_error(run.err);
  return nlohmann::json::parse(run.out);
}

/// One member of each object, with a space after each.
inline std::string column_of(const nlohmann::json& rows, const char* key) {
  std::string text;
  for (const auto& row : rows) {
    text += (row.at(key).is_string() ? row.at(key).get<std::string>() : row.at(key).dump()) + " ";
  }
  return text;
}

}  // namespace kernsel::test
