#pragma once

#include "command.hpp"

namespace kernsel::tool {

Command select_command();
Command explain_command();
Command inspect_command();
Command pack_command();
Command generate_command();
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
  return {select_command(),   explain_command(), inspect_command(), pack_command(),
          problems_command(), report_command(),  diff_command(),    export_command(),
          replay_command(),   results_command(), learn_command(),   evaluate_command(),
          policies_command(), generate_command()};
}

}  // namespace kernsel::tool
