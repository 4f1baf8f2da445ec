#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include <kernsel/core/detail/text.hpp>

// Users' text on its way to a terminal.

namespace kernsel::tool {

using detail::printable;

inline std::string printable_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : detail::split(text, '\n')) lines.push_back(printable(line));
  return detail::join(lines, "\n");
}

/// On standard error.
inline void say(std::string_view message) {
  fmt::print(stderr, "kernsel: {}\n", printable_lines(message));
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

}  // namespace kernsel::tool
