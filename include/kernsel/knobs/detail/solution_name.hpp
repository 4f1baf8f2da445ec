#pragma once

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/knobs/setting.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

/// Whether a byte would make a solution's name ambiguous or hard to read.
inline bool is_reserved(char byte) {
  return static_cast<unsigned char>(byte) <= ' ' ||
         std::string_view("[]=,%\x7f").find(byte) != std::string_view::npos;
}

KERNSEL_DETAIL_ON_USE
Status check_name(std::string_view what, std::string_view name) {
  if (name.empty()) return fail(ErrorCode::invalid_value, "the name of {} is empty", what);
  if (std::any_of(name.begin(), name.end(), is_reserved)) {
    return fail(ErrorCode::invalid_value,
                "the name '{}' of {} holds a blank, a control character or one of [ ] = , %", name,
                what);
  }
  return {};
}

inline std::string percent_encoded(std::string_view text, bool (*is_encoded)(char) = is_reserved) {
  std::string result;
  for (const char byte : text) {
    if (is_encoded(byte)) {
      result += fmt::format("%{:02X}", static_cast<unsigned>(static_cast<unsigned char>(byte)));
    } else {
      result += byte;
    }
  }
  return result;
}

inline std::optional<std::string> percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      result += text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    const auto byte = parse_integer(digits, 16);
    if (digits.size() != 2 || digits[0] == '-' || !byte) return std::nullopt;
    result += static_cast<char>(*byte);
    i += 2;
  }
  return result;
}

/// The knobs that a solution's name lists, with every value still a string.
KERNSEL_DETAIL_ON_USE
Result<Setting> split_solution_name(std::string_view solution) {
  solution = trimmed(solution);
  const std::size_t open = solution.find('[');
  Setting setting;
  if (open == std::string_view::npos) return setting;
  if (solution.back() != ']') {
    return fail(ErrorCode::invalid_value, "solution '{}' does not end with ']'", solution);
  }
  const std::string_view list = trimmed(solution.substr(open + 1, solution.size() - open - 2));
  if (list.empty()) return setting;
  for (const std::string_view item : split(list, ',')) {
    const std::size_t equals = item.find('=');
    const auto value = equals == std::string_view::npos
                           ? std::nullopt
                           : percent_decoded(trimmed(item.substr(equals + 1)));
    if (!value) {
      return fail(ErrorCode::invalid_value, "solution '{}': '{}' is not knob=value", solution,
                  item);
    }
    setting.push_back({std::string(trimmed(item.substr(0, equals))), *value});
  }
  return setting;
}

}  // namespace detail

KERNSEL_DETAIL_END_NAMESPACE
