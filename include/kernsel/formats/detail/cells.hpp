#pragma once

#include <charconv>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <csv.h>

#include <kernsel/formats/detail/line_reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Whether a spreadsheet would run this text as a formula. Leading apostrophes are passed over, so
/// that the one we add can always be told from the text's own.
inline bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' \t\r\n");
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

/// How column names are compared: `Trans A` and `trans-a` are `trans_a`.
inline std::string column_key(std::string_view name) {
  std::string key = lowercase(trimmed(name));
  for (char& letter : key) {
    if (letter == ' ' || letter == '-') letter = '_';
  }
  return key;
}

/// Empty unless the whole text is one number. `inf` and `nan` are numbers here.
inline std::optional<double> parse_real(std::string_view text) {
  if (starts_with(text, "+")) text.remove_prefix(1);
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return value;
}

/// Reads `4096`, and also `4096.0` and `4.096e3`, as spreadsheets and data frames write it.
inline Result<std::int64_t> whole_number(std::string_view text) {
  if (const auto value = parse_integer(text)) return *value;
  text = trimmed(text);
  if (const auto value = parse_integer(text)) return *value;
  if (text.empty()) return fail(ErrorCode::bad_file, "a whole number is needed, but it is empty");
  const auto real = parse_real(text);
  // `2.000` is 2 in one country and 2000 in another.
  const bool grouped = text.size() > 4 && text[0] != '0' && text.find_first_of(".,") <= 3 &&
                       text.find_last_of(".,") == text.size() - 4 &&
                       text.find_first_not_of("0123456789.,") == std::string_view::npos;
  if (grouped) {
    return fail(ErrorCode::bad_file, "{} seems to have a thousands separator; write digits only",
                shown(text));
  }
  if (!real || !std::isfinite(*real) || *real != std::floor(*real)) {
    return fail(ErrorCode::bad_file, "{} is not a whole number", shown(text));
  }
  if (std::abs(*real) >= 0x1p53) return fail(ErrorCode::bad_file, "{} is too large", shown(text));
  return static_cast<std::int64_t>(*real);
}

/// Splits one row of CSV into cells, through libcsv.
class CellSplitter {
 public:
  enum class State : std::uint8_t { complete, inside_quotes, misplaced_quote };

  explicit CellSplitter(char separator = ',') : separator_(separator) { restart(); }

  /// Forgets the row.
  void clear() {
    if (!complete_) restart();
    bytes_.clear();
    ends_.clear();
  }

  /// Adds a line to the row. Its ending is kept only inside quotes.
  State add(std::string_view line, std::string_view ending = {}) {
    complete_ = false;
    if (!feed(line) || !feed(ending.empty() ? "\n" : ending)) return State::misplaced_quote;
    return complete_ ? State::complete : State::inside_quotes;
  }

  /// Takes a line as a whole row. False if its quotes are wrong.
  [[nodiscard]] bool split(std::string_view line) {
    clear();
    return add(line) == State::complete;
  }

  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_.size() + parser_->entry_pos; }
  [[nodiscard]] bool blank() const { return trimmed(bytes_).empty(); }
  [[nodiscard]] std::size_t size() const { return ends_.size(); }

  /// Empty past the last cell.
  std::string_view operator[](std::size_t position) const {
    if (position >= ends_.size()) return {};
    const std::size_t first = position == 0 ? 0 : ends_[position - 1];
    std::string_view cell(bytes_.data() + first, ends_[position] - first);
    if (!cell.empty() && cell[0] == '\'' && looks_like_formula(cell)) cell.remove_prefix(1);
    return cell;
  }

 private:
  struct Free {
    void operator()(csv_parser* parser) const {
      csv_free(parser);
      delete parser;
    }
  };

  void restart() {
    parser_.reset(new csv_parser{});
    csv_init(parser_.get(), CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(parser_.get(), static_cast<unsigned char>(separator_));
    csv_set_blk_size(parser_.get(), 4096);
    if (separator_ == '\t') {
      csv_set_space_func(parser_.get(), [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
    }
    complete_ = true;
  }

  bool feed(std::string_view text) {
    const auto on_cell = [](void* cell, std::size_t size, void* target) {
      auto& self = *static_cast<CellSplitter*>(target);
      self.bytes_.append(static_cast<const char*>(cell), size);
      self.ends_.push_back(self.bytes_.size());
    };
    const auto on_row = [](int, void* self) { static_cast<CellSplitter*>(self)->complete_ = true; };
    return text.empty() ||
           csv_parse(parser_.get(), text.data(), text.size(), on_cell, on_row, this) == text.size();
  }

  char separator_;
  std::unique_ptr<csv_parser, Free> parser_;
  std::string bytes_;
  std::vector<std::size_t> ends_;
  bool complete_ = true;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
