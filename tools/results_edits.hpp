#pragma once

#include "command.hpp"

namespace kernsel::tool {

/// The subcommands of `results` that change a store, or rescue one.
std::vector<Command> results_edit_commands();

}  // namespace kernsel::tool
