#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <kernsel/core/error.hpp>

// Commands declare their arguments as plain data, so that only main.cpp pays for compiling CLI11.

namespace kernsel::tool {

struct Argument {
  std::string names;  ///< `LIBRARY` for a positional argument, or `-o,--output`.
  /// A bool is a flag. A value that is already there is the default.
  std::variant<bool*, std::int64_t*, std::optional<std::int64_t>*, double*, std::string*,
               std::vector<std::string>*>
      target;
  std::string help;
  bool required = false;
  std::vector<std::string> choices = {};
};

inline constexpr bool required = true;

struct Command {
  std::string name;
  std::string summary;
  std::string details;  ///< Printed at the end of `--help`: defaults and examples.
  std::vector<Argument> arguments;
  std::function<Status()> run;  ///< Owns what the arguments point to.
  std::vector<Command> subcommands = {};
};

/// What main.cpp runs. Each program defines it.
Command program();

}  // namespace kernsel::tool
