#pragma once

#include <array>

#include <kernsel/workload/detail/log_line.hpp>

// Commands as logs, scripts and bug reports hold them.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

enum class Program : std::uint8_t { hipblaslt_bench, rocblas_bench, miopen_driver };

/// A line from the name of a benchmark program on.
struct CommandText {
  Program program;
  std::string_view text;
};

inline std::optional<CommandText> find_command(std::string_view line) {
  // With nothing after the name, the flags may be on the next line.
  const auto has_flags = [](std::string_view command) {
    const std::size_t end = command.find_first_of(" \t");
    const std::string_view rest = trimmed(command.substr(std::min(end, command.size())));
    return rest.empty() || rest[0] == '-' || rest == "\\" || rest == "^";
  };
  for (std::size_t at = 0; (at = line.find('-', at)) != std::string_view::npos; ++at) {
    if (at + 6 > line.size() || (line[at + 1] != 'b' && line[at + 1] != 'B')) continue;
    if (lowercase(line.substr(at, 6)) != "-bench") continue;
    for (const std::string_view name : {"hipblaslt", "rocblas"}) {
      if (at < name.size()) continue;
      const std::string_view command = line.substr(at - name.size());
      if (lowercase(command.substr(0, name.size())) != name || !has_flags(command)) continue;
      return {{name[0] == 'h' ? Program::hipblaslt_bench : Program::rocblas_bench, command}};
    }
  }
  // Its first argument names the operation.
  const std::size_t driver = line.find("MIOpenDriver");
  const std::size_t operation = line.find_first_not_of(" \t", line.find_first_of(" \t", driver));
  if (operation == line.npos || !has_flags(line.substr(operation))) return std::nullopt;
  return {{Program::miopen_driver, line.substr(driver)}};
}

/// Where a shell would end the command: at a pipe, a comment, or the start of another.
inline std::size_t end_of_command(std::string_view text) {
  static constexpr auto is_special = [] {
    std::array<bool, 256> table{};
    for (const char letter : std::string_view("|;&#)`"))
      table[static_cast<unsigned char>(letter)] = true;
    return table;
  }();
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (!is_special[static_cast<unsigned char>(text[i])]) continue;
    const bool in_word = text[i] == '#' && text[i - 1] > ' ';
    const bool redirects = text[i] == '&' && (text[i - 1] == '>' || text.substr(i + 1, 1) == ">");
    if (!in_word && !redirects) return i;
  }
  return text.size();
}

/// The arguments of one command, without its redirections.
class CommandArguments {
 public:
  /// A flag with no value, such as `--bias_vector`, has an empty one. A word that follows no flag
  /// has no name.
  struct Argument {
    std::string_view name;
    std::string_view value;
  };

  explicit CommandArguments(std::string_view text) : rest_(text) { advance(); }

  /// `-1.0` and `-nan` are values.
  static bool is_flag(std::string_view word) {
    return word.size() > 1 && word[0] == '-' &&
           (word[1] == '-' ? word.size() > 2 : word.size() == 2 && !is_digit(word[1]));
  }

  static std::string_view name_of(std::string_view flag) {
    flag.remove_prefix(flag[1] == '-' ? 2 : 1);
    return flag.substr(0, flag.find('=', 1));
  }

  std::optional<Argument> next() {
    if (word_.empty()) return std::nullopt;
    const std::string_view word = advance();
    if (!is_flag(word)) return {{{}, word}};
    const std::string_view name = name_of(word);
    const auto end = static_cast<std::size_t>(name.data() - word.data()) + name.size();
    if (end == word.size()) return {{name, is_flag(word_) ? std::string_view() : advance()}};
    const bool in_quotes = end + 1 == word.size() && !is_flag(word_);
    return {{name, in_quotes ? advance() : word.substr(end + 1)}};
  }

 private:
  static bool is_blank(char letter) {
    return static_cast<unsigned char>(letter) <= ' ' || letter == '"' || letter == '\'';
  }

  /// Gives the word that it leaves.
  std::string_view advance() {
    const std::string_view left = word_;
    for (bool is_file = false;;) {
      const char* first = rest_.data();
      const char* const last = first + rest_.size();
      while (first != last && is_blank(*first)) ++first;
      const char* end = first;
      bool redirects = false;
      for (; end != last && !is_blank(*end); ++end) redirects |= *end == '>' || *end == '<';
      word_ = {first, static_cast<std::size_t>(end - first)};
      rest_ = {end, static_cast<std::size_t>(last - end)};
      if (word_.empty() || !(redirects || is_file)) return left;
      is_file = word_.back() == '>' || word_.back() == '<';
    }
  }

  std::string_view rest_;
  std::string_view word_;
};

enum class FlagForm : std::uint8_t { unknown, alone, with_value };

/// A command that the next line may continue: after a backslash, or because a terminal, a mail or
/// a web page wrapped it.
class PendingCommand {
 public:
  using FormOf = FlagForm (*)(std::string_view name);

  LogLine first;  ///< Its text is the whole command.
  std::size_t line = 0;
  Program program = Program::hipblaslt_bench;

  [[nodiscard]] bool empty() const { return text_.empty(); }
  [[nodiscard]] bool has_flags() const { return contains(text_, " -") || contains(text_, "\t-"); }
  void clear() { text_.clear(); }

  void start(const LogLine& logged, const CommandText& command, std::size_t number,
             FormOf form_of) {
    const std::string_view before = logged.text.substr(0, logged.text.size() - command.text.size());
    prefix_ = before.substr(0, before.find_last_of(" \t") + 1);
    text_ = command.text;
    first = {text_, logged.calls, logged.count};
    line = number;
    program = command.program;
    form_of_ = form_of;
    width_ = logged.text.size();
    is_cut_evenly_ = false;
  }

  /// Adds the line, which holds no command of its own, if it goes on with this one.
  bool extend(std::string_view next, FileNotes& notes) {
    if (text_.size() > LineReader::max_line_bytes) return false;
    const bool is_full = next.size() == width_;
    if (!trimmed(prefix_).empty() && starts_with(next, prefix_)) next.remove_prefix(prefix_.size());
    const std::string_view whole = trimmed(text_);
    const bool is_marked =
        ends_with(whole, "\\") || ends_with(whole, " ^") || ends_with(whole, " `");
    if (is_marked) {
      if (whole.back() == '`' && !reads_as_flags(next)) return false;
      text_.resize(whole.size());
      text_.back() = ' ';
      if (starts_with(next, "> ")) next.remove_prefix(1);  // The shell's second prompt.
    } else {
      const std::vector<std::string_view> words = words_in(next);
      const std::string last(whole.substr(whole.find_last_of(" \t") + 1));
      const bool completes_a_flag = form(last + std::string(words[0])) != FlagForm::unknown;
      const bool gives_a_value =
          form(last) == FlagForm::with_value && (words.size() == 1 || words[1][0] == '-');
      const bool fills_the_screen =
          is_cut_evenly_ && next.size() <= width_ && next.find_first_of(":,") == next.npos;
      if (!completes_a_flag && !gives_a_value && !fills_the_screen && !reads_as_flags(next))
        return false;
      const bool cuts_a_word = last == "-" || completes_a_flag ||
                               (form(last) == FlagForm::unknown && words[0][0] != '-');
      if (!cuts_a_word) text_ += ' ';
      notes.once(Severity::info, "this line is taken as the rest of the command above it");
    }
    is_cut_evenly_ = is_full && !is_marked;
    first.text = text_.append(next);
    return true;
  }

 private:
  [[nodiscard]] FlagForm form(std::string_view word) const {
    return CommandArguments::is_flag(word) ? form_of_(CommandArguments::name_of(word))
                                           : FlagForm::unknown;
  }

  /// Whether it reads as this program's flags, perhaps after the end of a word and a value.
  [[nodiscard]] bool reads_as_flags(std::string_view next) const {
    CommandArguments arguments(next.substr(0, end_of_command(next)));
    std::size_t leading_words = 0;
    std::size_t known = 0;
    std::size_t unknown = 0;
    while (const auto argument = arguments.next()) {
      if (!argument->name.empty()) {
        ++(form_of_(argument->name) == FlagForm::unknown ? unknown : known);
      } else if (known + unknown == 0) {
        const bool is_program = ends_with(argument->value, ".py") ||
                                contains(argument->value, "/") || contains(argument->value, ":");
        if (is_program || ++leading_words > 2) return false;
      }
    }
    return known > 0 && (leading_words == 0 || known >= unknown);
  }

  std::string text_;
  std::string prefix_;  ///< What a launcher puts in front of every line.
  FormOf form_of_ = nullptr;
  std::size_t width_ = 0;
  bool is_cut_evenly_ = false;  ///< The last line had the length of the first.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
