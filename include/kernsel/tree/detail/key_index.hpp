#pragma once

#include <kernsel/core/detail/problem_type.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Finds the rows of a table that equal some fields of a problem, in constant time.
class KeyIndex {
 public:
  static constexpr std::uint32_t none = 0xFFFFFFFFU;

  KeyIndex() = default;

  /// `rows` holds one value for each field, row after row. Both spans outlive the index.
  KeyIndex(Span<BoundField> fields, Span<std::int64_t> rows, std::size_t count)
      : fields_(fields), rows_(rows), next_(count, none) {
    while ((std::size_t{1} << bits_) < 2 * count) ++bits_;
    slots_.assign(std::size_t{1} << bits_, none);
    for (auto row = static_cast<std::uint32_t>(count); row-- > 0;) {
      const auto value = [&](std::size_t i) { return rows_[row * fields_.size() + i]; };
      next_[row] = std::exchange(slots_[slot_of(value)], row);
    }
  }

  /// The first such row, or `none`.
  [[nodiscard]] std::uint32_t find(const std::uint64_t* key) const {
    return slots_[slot_of([&](std::size_t i) { return fields_[i].read(key); })];
  }

  /// The next row that equals this one, or `none`.
  [[nodiscard]] std::uint32_t next(std::uint32_t row) const { return next_[row]; }

 private:
  template <class ValueAt>
  [[nodiscard]] std::size_t slot_of(const ValueAt& value) const {
    const std::size_t width = fields_.size();
    // Starting from an address keeps a file from choosing keys that all collide.
    std::uint64_t hash = reinterpret_cast<std::uintptr_t>(slots_.data());
    for (std::size_t i = 0; i < width; ++i) {
      hash = (hash ^ hash >> 29U ^ static_cast<std::uint64_t>(value(i))) * 0x9E3779B97F4A7C15U;
    }
    for (std::size_t slot = hash >> (64 - bits_);; slot = (slot + 1) & (slots_.size() - 1)) {
      if (slots_[slot] == none) return slot;
      std::size_t i = 0;
      while (i < width && rows_[slots_[slot] * width + i] == value(i)) ++i;
      if (i == width) return slot;
    }
  }

  Span<BoundField> fields_;
  Span<std::int64_t> rows_;
  unsigned bits_ = 1;
  std::vector<std::uint32_t> slots_;
  std::vector<std::uint32_t> next_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
