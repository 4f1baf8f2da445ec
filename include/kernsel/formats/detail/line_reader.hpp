#pragma once

#include <cerrno>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <unistd.h>
#include <zlib.h>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/core/error.hpp>
#include <kernsel/formats/text_source.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Users' text for a message: in quotes, cut short, and with control characters made visible.
inline std::string shown(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string result = "'";
  for (const char letter : text.substr(0, length)) {
    const auto code = static_cast<unsigned char>(letter);
    result += code < 0x20 || code == 0x7F ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return result + (length < text.size() ? "...'" : "'");
}

inline bool contains(std::string_view text, std::string_view piece) {
  return text.find(piece) != std::string_view::npos;
}

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The pieces between any of the separators, with no empty one.
inline std::vector<std::string_view> words_in(std::string_view text,
                                              std::string_view separators = " \t") {
  std::vector<std::string_view> words;
  for (std::size_t first = 0; (first = text.find_first_not_of(separators, first)) != text.npos;) {
    words.push_back(text.substr(first, text.find_first_of(separators, first) - first));
    first += words.back().size();
  }
  return words;
}

/// Whether a word is in a list that has a space between each two.
inline bool is_among(std::string_view word, std::string_view list) {
  for (std::size_t at = 0; !word.empty() && (at = list.find(word, at)) != list.npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

/// Gives the lines of UTF-8 text one at a time, in constant memory. LF, CRLF and CR end a line.
class LineReader {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

  static Result<LineReader> open(const TextSource& source) {
    LineReader reader;
    reader.name_ = source.name;
    if (source.text) {
      reader.memory_ = *source.text;
    } else {
      const bool standard_input = source.name == "-";
      if (standard_input) reader.name_ = "standard input";
      reader.file_.reset(standard_input ? gzdopen(dup(STDIN_FILENO), "rb")
                                        : gzopen(source.name.c_str(), "rb"));
      if (!reader.file_) {
        return fail(ErrorCode::io, "cannot open {}: {}", reader.name_, std::strerror(errno));
      }
      gzbuffer(reader.file_.get(), chunk_bytes / 4);
    }
    KERNSEL_TRY(reader.refill());
    const std::string_view start = reader.buffer_;
    if (starts_with(start, "\xFF\xFE") || starts_with(start, "\xFE\xFF")) {
      return fail(ErrorCode::bad_file, "{} is in UTF-16 or UTF-32; save it as UTF-8", reader.name_);
    }
    if (starts_with(start, "PK\x03\x04")) {
      return fail(ErrorCode::bad_file, "{} is a workbook or zip archive; save it as CSV",
                  reader.name_);
    }
    return reader;
  }

  /// Moves to the next line. False at the end.
  Result<bool> next() {
    if (std::exchange(held_, false)) return true;
    first_ = next_;
    for (;;) {
      // The next LF is remembered, so that a file with none is not searched again for each line.
      const std::string_view text = buffer_;
      if (!feed_ || *feed_ < first_) feed_ = std::min(text.find('\n', first_), text.size());
      end_ = std::min(text.substr(0, *feed_).find('\r', first_), *feed_);
      if (end_ - first_ > max_line_bytes) {
        return fail(ErrorCode::bad_file, "{}: the line is longer than the limit of {} bytes",
                    place(number_ + 1), max_line_bytes);
      }
      if (exhausted_ || end_ + 1 < text.size()) break;
      KERNSEL_TRY(refill());
    }
    if (first_ == buffer_.size()) return false;
    const bool two_bytes = std::string_view(buffer_).substr(end_, 2) == "\r\n";
    next_ = std::min(end_ + (two_bytes ? 2 : 1), buffer_.size());
    // Files that were joined end to end have a byte-order mark on later lines too.
    if (starts_with(line(), "\xEF\xBB\xBF")) first_ += 3;
    ++number_;
    return true;
  }

  /// Before the first `next`: the start of the text, by which to tell its format.
  [[nodiscard]] std::string_view start() const { return buffer_; }

  /// In place of any `next`: all the text.
  Result<std::string> whole(std::size_t max_bytes) {
    while (!exhausted_) {
      if (buffer_.size() > max_bytes) {
        return fail(ErrorCode::bad_file, "{} is larger than the limit of {} MiB", name_,
                    max_bytes >> 20U);
      }
      KERNSEL_TRY(refill());
    }
    return std::move(buffer_);
  }

  /// Makes `next` stay on this line once.
  void hold() { held_ = true; }

  /// These views last until `next`.
  [[nodiscard]] std::string_view line() const { return {buffer_.data() + first_, end_ - first_}; }
  [[nodiscard]] std::string_view ending() const { return {buffer_.data() + end_, next_ - end_}; }

  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string place(std::size_t number) const {
    return fmt::format("{}, line {}", name_, number);
  }

 private:
  static constexpr unsigned chunk_bytes = 1U << 17;

  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  LineReader() = default;

  Status refill() {
    buffer_.erase(0, first_);
    first_ = next_ = 0;
    feed_.reset();
    const std::size_t kept = buffer_.size();
    if (file_) {
      buffer_.resize(kept + chunk_bytes);
      const int count = gzread(file_.get(), &buffer_[kept], chunk_bytes);
      int code = Z_OK;
      gzerror(file_.get(), &code);
      if (code == Z_ERRNO) {
        return fail(ErrorCode::io, "cannot read {}: {}", name_, std::strerror(errno));
      }
      if (code != Z_OK || count < 0) {
        return fail(ErrorCode::bad_file, "{}: the gzip data is {}", name_,
                    code == Z_BUF_ERROR ? "cut short" : "damaged");
      }
      buffer_.resize(kept + static_cast<std::size_t>(count));
    } else {
      buffer_.append(memory_.substr(0, chunk_bytes));
      memory_.remove_prefix(buffer_.size() - kept);
    }
    exhausted_ = buffer_.size() == kept;
    return {};
  }

  std::string name_;
  std::unique_ptr<gzFile_s, Close> file_;
  std::string_view memory_;
  std::string buffer_;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::size_t next_ = 0;
  std::optional<std::size_t> feed_;
  std::size_t number_ = 0;
  bool exhausted_ = false;
  bool held_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
