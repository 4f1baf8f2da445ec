#include <cstdio>
#include <exception>

#include <CLI/CLI.hpp>

#include "command.hpp"
#include "output.hpp"

namespace kernsel::tool {
namespace {

template <class Target>
CLI::Option* add_argument(CLI::App& app, const Argument& argument, Target* target) {
  if constexpr (std::is_same_v<Target, bool>) {
    return app.add_flag(argument.names, *target, argument.help);
  } else {
    CLI::Option* option = app.add_option(argument.names, *target, argument.help);
    if constexpr (std::is_same_v<Target, std::vector<std::string>>) {
      // An option takes `a,b` or is repeated, so that it never swallows a positional argument.
      if (option->nonpositional()) option->delimiter(',')->allow_extra_args(false);
    } else if constexpr (!std::is_same_v<Target, std::optional<std::int64_t>>) {
      if (*target != Target{}) option->capture_default_str();
    }
    return option;
  }
}

void describe(CLI::App& app, const Command& command, Status& status) {
  app.footer(command.details);
  for (const Argument& argument : command.arguments) {
    CLI::Option* option = std::visit(
        [&](auto* target) { return add_argument(app, argument, target); }, argument.target);
    option->required(argument.required);
    if (!argument.choices.empty()) {
      option->transform(CLI::IsMember(argument.choices, CLI::ignore_case));
    }
  }
  for (const Command& subcommand : command.subcommands)
    describe(*app.add_subcommand(subcommand.name, subcommand.summary), subcommand, status);
  if (command.run) {
    app.callback([&] { status = command.run(); });
  } else {
    app.require_subcommand(1);
  }
}

Status run(int argc, char** argv) {
  const Command whole = program();
  CLI::App app(whole.summary, whole.name);
  app.set_version_flag("--version", fmt::format("kernsel {}.{}.{}", KERNSEL_VERSION_MAJOR,
                                                KERNSEL_VERSION_MINOR, KERNSEL_VERSION_PATCH));
  Status status;
  describe(app, whole, status);
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return {};
  } catch (const CLI::ParseError& error) {
    return fail(ErrorCode::invalid_value, "{} (see --help)", error.what());
  }
  if (!whole.run && app.get_subcommands().empty()) {
    return fail(ErrorCode::invalid_value, "name a command\n\n{}", app.help());
  }
  if (status && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
    return fail(ErrorCode::io, "cannot write to standard output");
  }
  return status;
}

}  // namespace
}  // namespace kernsel::tool

int main(int argc, char** argv) {
  try {
    const kernsel::Status status = kernsel::tool::run(argc, argv);
    if (status) return 0;
    kernsel::tool::say(status.error().message());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernsel: %s\n", error.what());
  }
  return 1;
}
