#pragma once

#include <kernsel/workload/detail/command_line.hpp>
#include <kernsel/workload/detail/gemm_columns.hpp>

// The commands that MIOpen logs under MIOPEN_ENABLE_LOGGING_CMD=1.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A flag of MIOpenDriver's convolutions, and the field of `convolution_schema` that it sets.
struct ConvolutionFlag {
  std::string_view letter;
  std::string_view name;
  std::string_view field;
  std::int64_t usual;  ///< Negative if the flag is needed.
};

// clang-format off
inline constexpr std::array<ConvolutionFlag, 23> convolution_flags{{
    {"n", "batchsize", "n", -1},      {"c", "in_channels", "c", -1},    {"k", "out_channels", "k", -1},
    {"!", "in_d", "d", 1},            {"H", "in_h", "h", -1},           {"W", "in_w", "w", -1},
    {"@", "fil_d", "filter_d", 1},    {"y", "fil_h", "filter_h", -1},   {"x", "fil_w", "filter_w", -1},
    {"$", "pad_d", "pad_d", 0},       {"p", "pad_h", "pad_h", 0},       {"q", "pad_w", "pad_w", 0},
    {"#", "conv_stride_d", "stride_d", 1}, {"u", "conv_stride_h", "stride_h", 1},
    {"v", "conv_stride_w", "stride_w", 1}, {"^", "dilation_d", "dilation_d", 1},
    {"l", "dilation_h", "dilation_h", 1},  {"j", "dilation_w", "dilation_w", 1},
    {"g", "group_count", "groups", 1},     {"m", "mode", "transposed", 0},
    {"I", "in_layout", "in_layout", 0},    {"f", "fil_layout", "filter_layout", 0},
    {"O", "out_layout", "out_layout", 0}}};
// clang-format on

inline constexpr std::string_view harmless_miopen_flags =
    "t time V verify i iter w wall S solution s search P printconv C verification_cache _ "
    "spatial_dim";

inline const ConvolutionFlag* convolution_flag(std::string_view name) {
  for (const ConvolutionFlag& flag : convolution_flags) {
    if (name == flag.letter || name == flag.name) return &flag;
  }
  return nullptr;
}

inline FlagForm miopen_flag_form(std::string_view name) {
  const bool known = convolution_flag(name) != nullptr || is_among(name, "F forw") ||
                     is_among(name, harmless_miopen_flags);
  return known ? FlagForm::with_value : FlagForm::unknown;
}

inline Result<std::int64_t> convolution_value(const ConvolutionFlag& flag, std::string_view text) {
  const bool is_mode = flag.name == "mode";
  if (!is_mode && !ends_with(flag.name, "layout")) return setters::count_in(text);
  const std::string word = lowercase(text);
  if (is_among(word, is_mode ? "conv" : "nchw ncdhw")) return 0;
  if (is_among(word, is_mode ? "trans" : "nhwc ndhwc")) return 1;
  return fail(ErrorCode::bad_file, "{} is none of {}", shown(text),
              is_mode ? "conv, trans" : "NCHW, NHWC, NCDHW, NDHWC");
}

/// One problem for each direction that the command runs, and none for another operation.
inline Result<std::vector<AnyProblem>> read_miopen_command(std::string_view text,
                                                           FileNotes& notes) {
  const Schema& schema = convolution_schema();
  static const std::vector<std::size_t> positions = [&] {
    std::vector<std::size_t> all;
    all.reserve(convolution_flags.size());
    for (const ConvolutionFlag& flag : convolution_flags)
      all.push_back(*schema.position(flag.field));
    return all;
  }();
  CommandArguments arguments(text.substr(0, end_of_command(text)));
  arguments.next();
  const std::string_view operation = arguments.next().value_or(CommandArguments::Argument{}).value;
  if (!starts_with(operation, "conv")) return std::vector<AnyProblem>{};
  constexpr std::array<std::string_view, 6> types{"", "fp16", "bfp16", "int8", "fp8", "bfp8"};
  const auto* const type = std::find(types.begin(), types.end(), operation.substr(4));
  if (type == types.end())
    return fail(ErrorCode::bad_file, "the operation {} is not known", shown(operation));

  AnyProblem problem{std::vector<std::int64_t>(schema.fields.size(), -1)};
  std::int64_t directions = 0;
  while (const auto argument = arguments.next()) {
    const auto& [name, value] = *argument;
    if (const ConvolutionFlag* flag = convolution_flag(name)) {
      std::int64_t& target =
          problem.values[positions[static_cast<std::size_t>(flag - convolution_flags.data())]];
      const auto number = convolution_value(*flag, value);
      if (!number) return fail(number.error().at(name));
      if (target >= 0 && target != *number)
        return fail(ErrorCode::bad_file, "the line has {} twice", flag->name);
      target = *number;
    } else if (name == "F" || name == "forw") {
      const auto number = setters::at_most<7>(value);
      if (!number) return fail(number.error().at(name));
      directions = *number;
    } else if (!is_among(name, harmless_miopen_flags)) {
      note_unknown(notes, name.empty() ? "word" : "flag", name.empty() ? value : name);
    }
  }
  for (std::size_t i = 0; i < positions.size(); ++i) {
    std::int64_t& value = problem.values[positions[i]];
    if (value < 0) value = convolution_flags[i].usual;
    if (value < 0)
      return fail(ErrorCode::bad_file, "the size -{} is missing", convolution_flags[i].letter);
  }
  problem.values[*schema.position("dtype")] = type - types.begin();
  std::vector<AnyProblem> problems;
  for (std::int64_t direction = 0; direction < 3; ++direction) {
    problem.values[*schema.position("direction")] = direction;
    if (directions == 0 || (directions >> direction & 1) != 0) problems.push_back(problem);
  }
  return problems;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
