#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kernsel/formats/detail/cells.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Builds CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front, which
/// TableReader takes off again.
class TableWriter {
 public:
  TableWriter& cell(std::string_view text) {
    separate();
    const std::string guarded = (looks_like_formula(text) ? "'" : "") + std::string(text);
    // `#` starts our comments, and a semicolon separates cells in some spreadsheets.
    bool plain =
        guarded.find_first_of(",\t\"\r\n#`") == std::string::npos && trimmed(guarded) == guarded;
    for (std::size_t at = 0; plain && (at = text.find(';', at)) != std::string_view::npos;) {
      plain = !looks_like_formula(text.substr(++at));
    }
    if (plain) {
      csv_ += guarded;
    } else {
      const std::size_t first = csv_.size();
      const std::size_t size = csv_write(nullptr, 0, guarded.data(), guarded.size());
      csv_.resize(first + size);
      csv_write(&csv_[first], size, guarded.data(), guarded.size());
    }
    return *this;
  }

  /// A number, in the fewest digits that read back the same.
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  TableWriter& cell(Number number) {
    separate();
    csv_ += fmt::format("{}", number);
    return *this;
  }

  void end_row() {
    csv_ += '\n';
    in_row_ = false;
  }

  template <class... Cells>
  void row(const Cells&... cells) {
    (cell(cells), ...);
    end_row();
  }

  /// What was written since the last call.
  [[nodiscard]] std::string take() { return std::exchange(csv_, {}); }

 private:
  void separate() {
    if (std::exchange(in_row_, true)) csv_ += ',';
  }

  std::string csv_;
  bool in_row_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
