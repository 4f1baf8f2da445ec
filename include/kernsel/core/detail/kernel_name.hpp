#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// hipBLASLt's kernel names are hundreds of letters long, and are their solution's name less a few
// of its `_words`. Such a name is stored as a zero byte and then pairs of counts: letters of the
// solution's name to keep, and letters to skip. Any other is stored as it is.

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline std::string stored_kernel_name(std::string_view kernel, std::string_view solution) {
  constexpr std::size_t most = 255;
  const bool is_plain = kernel.empty() || kernel[0] != '\0';
  std::string counts(1, '\0');
  for (std::string_view rest = kernel; !rest.empty();) {
    const std::string_view start = rest.substr(0, most);
    auto keep = static_cast<std::size_t>(
        std::mismatch(start.begin(), start.end(), solution.begin(), solution.end()).first -
        start.begin());
    const auto ends_word = [&](std::string_view text) {
      return keep == text.size() || text[keep] == '_';
    };
    while (keep > 0 && !(ends_word(rest) && ends_word(solution))) --keep;
    const std::size_t skip = keep > 0 ? 0 : std::min(solution.find('_', 1), solution.size());
    if (keep + skip == 0 || skip > most) return is_plain ? std::string(kernel) : "";
    counts += {static_cast<char>(keep), static_cast<char>(skip)};
    rest.remove_prefix(keep);
    solution.remove_prefix(keep + skip);
  }
  return counts.size() < kernel.size() || !is_plain ? counts : std::string(kernel);
}

inline std::string kernel_name(std::string_view stored, std::string_view solution) {
  if (stored.empty() || stored[0] != '\0') return std::string(stored);
  std::string kernel;
  for (std::size_t i = 1; i < stored.size(); ++i) {
    const std::string_view letters = solution.substr(0, static_cast<unsigned char>(stored[i]));
    if (i % 2 == 1) kernel += letters;
    solution.remove_prefix(letters.size());
  }
  return kernel;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
