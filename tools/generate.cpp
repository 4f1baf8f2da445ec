#include <filesystem>

#include <kernsel/core/detail/file.hpp>
#include <kernsel/generate/moe_config.hpp>
#include <kernsel/generate/source.hpp>

#include "library_argument.hpp"
#include "output.hpp"

namespace kernsel::tool {
namespace {

struct GenerateArguments {
  LibraryArgument library;
  std::vector<std::string> devices;
  std::string language;
  std::string output;
  std::string prefix;
  std::string tokens_field;
  std::vector<std::string> tokens;
  std::vector<std::string> fields;
};

Result<std::string> generated_source(const OpenedLibrary& opened,
                                     const GenerateArguments& arguments) {
  SourceOptions options;
  options.prefix = arguments.prefix;
  if (options.prefix.empty()) {
    options.prefix = std::filesystem::path(arguments.output).stem();
    for (char& letter : options.prefix) letter = letter == '-' || letter == '.' ? '_' : letter;
  }
  for (const std::string& name : arguments.devices) {
    KERNSEL_ASSIGN(options.devices.emplace_back(), named_device(name));
  }
  const Language language = arguments.language == "c" ? Language::c : Language::python;
  return std::visit(
      [&](const auto& library) { return selector_source(library, language, options); }, opened);
}

Result<std::string> generated_moe_config(const OpenedLibrary& opened,
                                         const GenerateArguments& arguments) {
  const auto* const library = std::get_if<Library<AnyProblem>>(&opened);
  if (library == nullptr) {
    return fail(ErrorCode::invalid_value, "{} is for GEMMs, not for mixtures of experts",
                arguments.library.path);
  }
  if (arguments.devices.size() > 1)
    return fail(ErrorCode::invalid_value, "a configuration is for one --device");
  MoeOptions options;
  options.logger = [](Severity, std::string_view message) { say(message); };
  if (!arguments.tokens_field.empty()) options.tokens_field = arguments.tokens_field;
  if (!arguments.tokens.empty()) options.tokens.clear();
  for (const std::string& text : arguments.tokens) {
    const auto count = detail::parse_integer(text);
    if (!count) return fail(ErrorCode::invalid_value, "--tokens takes numbers, not '{}'", text);
    options.tokens.push_back(*count);
  }
  for (const std::string& field : arguments.fields) {
    const std::size_t sign = field.find('=');
    if (sign == std::string::npos)
      return fail(ErrorCode::invalid_value, "--set takes NAME=VALUE, not '{}'", field);
    options.fields[field.substr(0, sign)] = field.substr(sign + 1);
  }
  LibraryArgument for_device = arguments.library;
  for_device.device = detail::join(arguments.devices, "");
  KERNSEL_ASSIGN(const auto selector, for_device.selector(*library));
  return moe_config(selector, arguments.output, options);
}

Status generate(const GenerateArguments& arguments) {
  const bool is_moe = arguments.language == "moe";
  if (!arguments.prefix.empty() && arguments.language != "c")
    return fail(ErrorCode::invalid_value, "--prefix is for --language c");
  if (!is_moe &&
      !(arguments.tokens_field.empty() && arguments.tokens.empty() && arguments.fields.empty())) {
    return fail(ErrorCode::invalid_value,
                "--tokens, --tokens-field and --set are for --language moe");
  }
  KERNSEL_ASSIGN(const OpenedLibrary opened, arguments.library.open());
  KERNSEL_ASSIGN(const std::string text, is_moe ? generated_moe_config(opened, arguments)
                                                : generated_source(opened, arguments));
  KERNSEL_TRY(detail::replace_file(arguments.output, text));
  fmt::print(stderr, "wrote {} ({} bytes)\n", printable(arguments.output), text.size());
  return {};
}

}  // namespace

Command generate_command() {
  const auto arguments = std::make_shared<GenerateArguments>();
  return {
      "generate",
      "Write a library as C or Python, or as vLLM's and SGLang's JSON",
      "The C header and the Python module rank as the library does, and need only their standard\n"
      "libraries. With --language moe, the file's name is the one that the server looks for, and\n"
      "gives the problem.\n\nExamples:\n"
      "  kernsel generate matmul.kernsel --language c -o matmul.h\n"
      "  kernsel generate matmul.kernsel --language python -o matmul_picks.py\n"
      "  kernsel generate moe.kernsel --language moe -o E=8,N=3584,device_name=NVIDIA_H200.json",
      {{"LIBRARY", &arguments->library.path, "A kernsel file, or its JSON form", required},
       {"--language", &arguments->language, "What to write", required, {"c", "python", "moe"}},
       {"-o,--output", &arguments->output, "The file to write", required},
       {"-d,--device", &arguments->devices,
        "Such as mi300x,gfx90a:104; by default, all that the library names"},
       {"--prefix", &arguments->prefix, "c: starts every name; by default, the file's name"},
       {"--tokens", &arguments->tokens, "moe: the counts to list; by default, 18 from 1 to 4096"},
       {"--tokens-field", &arguments->tokens_field, "moe: their field, if it is not 'tokens'"},
       {"--set", &arguments->fields, "moe: a field that the name does not give, as NAME=VALUE"}},
      [arguments] { return generate(*arguments); }};
}

}  // namespace kernsel::tool
