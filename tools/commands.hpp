#pragma once

#include "command.hpp"

namespace kernsel::tool {

Command select_command();
Command explain_command();
Command inspect_command();
Command pack_command();

Command evaluate_command();
Command learn_command();
Command policies_command();
Command problems_command();
Command report_command();
Command diff_command();
Command export_command();
Command replay_command();
Command results_command();

inline std::vector<Command> all_commands() {
  std::vector<Command> commands{select_command(), explain_command(), inspect_command(),
                                pack_command()};
  commands.push_back(problems_command());
  commands.push_back(report_command());
  commands.push_back(diff_command());
  commands.push_back(export_command());
  commands.push_back(replay_command());
  commands.push_back(results_command());
  commands.push_back(learn_command());
  commands.push_back(evaluate_command());
  commands.push_back(policies_command());
  return commands;
}

}  // namespace kernsel::tool
