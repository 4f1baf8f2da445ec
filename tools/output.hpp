#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/core.h>

// Users' text on its way to a terminal or into JSON.

namespace kernsel::tool {

/// With no control character but line ends, which a terminal would obey.
inline std::string printable(std::string text) {
  const auto is_control = [](unsigned char code) {
    return (code < 0x20 && code != '\n') || code == 0x7F;
  };
  std::replace_if(text.begin(), text.end(), is_control, '?');
  return text;
}

/// Cuts every word that is longer than a line should be, as hipBLASLt's names of 500 letters are.
inline std::string abridged(std::string_view text) {
  constexpr std::size_t longest = 110;
  constexpr std::size_t kept = 64;
  std::string result;
  while (!text.empty()) {
    const std::string_view word =
        text.substr(0, std::max<std::size_t>(text.find_first_of(" \n"), 1));
    const bool is_cut = word.size() > longest && word.substr(0, 5) == "Cijk_";
    result.append(word.substr(0, is_cut ? kept : word.size())).append(is_cut ? "..." : "");
    text.remove_prefix(word.size());
  }
  return result;
}

/// A JSON string.
std::string json_text(std::string_view text);

}  // namespace kernsel::tool
