#pragma once

#include <string>
#include <vector>

#include <sys/wait.h>

#include "support/files.hpp"

namespace kernsel::test {

struct ToolRun {
  int exit_code = -1;  ///< -1 after a signal.
  std::string out;
  std::string err;
};

inline std::string shell_quoted(const std::string& word) {
  std::string result = "'";
  for (const char letter : word) result += letter == '\'' ? "'\\''" : std::string(1, letter);
  return result + "'";
}

/// Runs the kernsel command. The test's target must be passed to kernsel_uses_tool.
inline ToolRun run_tool(const std::vector<std::string>& arguments) {
  const TemporaryFolder folder;
  std::string line = "exec " + shell_quoted(KERNSEL_TOOL);
  for (const std::string& argument : arguments) line += " " + shell_quoted(argument);
  line += " </dev/null >" + shell_quoted(folder.path("out"));
  line += " 2>" + shell_quoted(folder.path("err"));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(folder.path("out")),
          contents_of(folder.path("err"))};
}

}  // namespace kernsel::test
