#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

/// For a search through similar names, where most comparisons can end without a call.
inline bool same_text(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         (a.empty() || (a.front() == b.front() && a.back() == b.back() && a == b));
}

inline bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

/// Keeps empty pieces.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

template <class Texts>
std::string join(const Texts& texts, std::string_view separator) {
  std::string result;
  std::string_view before;
  for (const auto& text : texts) {
    result.append(before).append(text);
    before = separator;
  }
  return result;
}

/// Empty unless the whole text is one integer that fits.
inline std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10) {
  std::int64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value, base);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return value;
}

/// Control characters could command a terminal or forge a line, so they show as `?`. A text of more
/// than `most` bytes loses its middle.
inline std::string printable(std::string_view text, std::size_t most = std::string::npos) {
  const auto whole_character = [&](std::size_t at) {
    const std::size_t last = std::min(at + 3, text.size());
    while (at < last && (text[at] & 0xC0) == 0x80) ++at;
    return std::min(at, last);
  };
  std::string result(text.size() <= most ? text : text.substr(0, whole_character(most * 3 / 4)));
  if (text.size() > most) {
    result.append("...").append(text.substr(whole_character(text.size() - most / 4 + 3)));
  }
  for (char& letter : result) {
    if (static_cast<unsigned char>(letter) < 0x20 || letter == 0x7F) letter = '?';
  }
  return result;
}

inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  for (std::size_t j = 0; j < row.size(); ++j) row[j] = j;
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// "; did you mean 'x'?" for the known name nearest to a misspelt one, or "" if none is near.
template <class Names>
std::string did_you_mean(std::string_view misspelt, const Names& known) {
  constexpr std::size_t longest_compared = 256;
  if (misspelt.size() > longest_compared) return {};
  std::size_t steps_left = 50'000'000;
  std::string nearest;
  std::size_t least = std::max<std::size_t>(2, misspelt.size() / 3) + 1;
  for (const auto& name : known) {
    const std::size_t size = std::string_view(name).size();
    if (size >= misspelt.size() + least || misspelt.size() >= size + least) continue;
    if (size * misspelt.size() > steps_left) return {};
    steps_left -= size * misspelt.size();
    const std::size_t distance = edit_distance(lowercase(misspelt), lowercase(name));
    if (distance < least) {
      least = distance;
      nearest = name;
    }
  }
  return nearest.empty() ? nearest : "; did you mean '" + nearest + "'?";
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
