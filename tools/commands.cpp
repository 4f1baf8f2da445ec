#include "commands.hpp"

namespace kernsel::tool {

Command program() {
  return {"kernsel",
          "Picks the best kernel for each problem and device.",
          "Run 'kernsel COMMAND --help' for a command's arguments and examples.",
          {},
          {},
          all_commands()};
}

}  // namespace kernsel::tool
