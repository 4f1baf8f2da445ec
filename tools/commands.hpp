#pragma once

#include "command.hpp"

namespace kernsel::tool {

Command problems_command();

inline std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(problems_command());
  return commands;
}

}  // namespace kernsel::tool
