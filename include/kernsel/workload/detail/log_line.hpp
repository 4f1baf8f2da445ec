#pragma once

#include <string>

#include <kernsel/formats/detail/file_notes.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A line of a log, without what terminals and the tools that gather logs add to it.
struct LogLine {
  enum class Count : std::uint8_t { none, in_front, line_number, repeated };

  std::string_view text;
  std::uint64_t calls = 1;
  Count count = Count::none;
  std::string_view whole = {};  ///< With any counts, as a number may be the rest of a command.

  /// `buffer` holds the text if the line has colours, or the no-break spaces of a web page.
  static LogLine of(std::string_view text, std::string& buffer) {
    LogLine line{text.find('\x1b') == text.npos && text.find('\xA0') == text.npos
                     ? text
                     : plain(text, buffer)};
    line.whole = line.text;
    line.take_count_in_front();
    line.take_repeats();
    return line;
  }

  /// For a line that turned out to be a call.
  void explain_count(FileNotes& notes) const {
    if (count == Count::in_front) {
      notes.once(Severity::info,
                 "a number in front is taken for a count of calls, as from uniq -c");
    } else if (count == Count::line_number) {
      notes.once(Severity::warning,
                 "a number and a tab in front are taken for a line number; put a space after a "
                 "count of calls");
    } else if (count == Count::repeated) {
      notes.once(Severity::warning,
                 "repeats are counted as this problem, though Ray also merges lines that differ in "
                 "their numbers; set RAY_DEDUP_LOGS=0");
    }
  }

 private:
  static std::string_view plain(std::string_view text, std::string& buffer) {
    buffer.clear();
    for (std::size_t at = 0; (at = text.find("\x1b[")) != text.npos;) {
      buffer.append(text.substr(0, at));
      const std::size_t last = text.find_first_not_of("0123456789;", at + 2);
      text.remove_prefix(last == text.npos ? text.size() : last + 1);
    }
    buffer.append(text);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < buffer.size(); ++i) {
      const bool is_space = buffer.compare(i, 2, "\xC2\xA0") == 0;
      buffer[kept++] = is_space ? ' ' : buffer[i];
      i += is_space ? 1 : 0;
    }
    buffer.resize(kept);
    return buffer;
  }

  void take_count_in_front() {
    constexpr std::size_t uniq_width = 7;
    constexpr std::size_t most_digits = 9;  // Ten are a time in seconds.
    const std::size_t first = text.find_first_not_of(' ');
    if (first == text.npos || !is_digit(text[first])) return;
    const std::size_t end = text.find_first_not_of("0123456789", first);
    if (end >= text.size() - 1 || end - first > most_digits || text[first] == '0') return;
    const bool starts_a_date = is_digit(text[end + 1]) && end != uniq_width;
    if (starts_a_date || (text[end] != ' ' && text[end] != '\t')) return;
    count = text[end] == ' ' ? Count::in_front : Count::line_number;
    if (count == Count::in_front)
      calls = static_cast<std::uint64_t>(*parse_integer(text.substr(first, end - first)));
    text.remove_prefix(end + 1);
  }

  /// Ray prints the first of some lines, and later one that stands for the rest.
  void take_repeats() {
    constexpr std::string_view mark = "[repeated ";
    const std::size_t at = text.find(mark);
    if (at == text.npos) return;
    const std::string_view rest = text.substr(at + mark.size(), 10);
    const auto repeats = parse_integer(rest.substr(0, rest.find('x')));
    if (!repeats || *repeats < 1 || !contains(rest, "x")) return;
    calls *= static_cast<std::uint64_t>(*repeats);
    count = Count::repeated;
    text = text.substr(0, at);
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
