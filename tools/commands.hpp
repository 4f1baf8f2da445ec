#pragma once

#include "command.hpp"

namespace kernsel::tool {

inline std::vector<Command> all_commands() {
  std::vector<Command> commands;
  return commands;
}

}  // namespace kernsel::tool
