#pragma once

#include <optional>
#include <string>

#include <kernsel/core/detail/value.hpp>

// A value's bytes are its type, then a number or a count in 7-bit groups, then its contents. Arrays
// start on a multiple of 8, so that a reader uses them where they lie.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "library files are little-endian");

inline void pad_to_word(std::string& bytes) { bytes.resize((bytes.size() + 7) / 8 * 8); }

inline void encode_count(std::uint64_t count, std::string& bytes) {
  for (; count >= 0x80; count >>= 7U) bytes += static_cast<char>(count | 0x80U);
  bytes += static_cast<char>(count);
}

inline void encode(Value value, std::string& bytes) {
  bytes += static_cast<char>(value.type());
  auto count = value.is_integer() ? static_cast<std::uint64_t>(value.integer()) : value.size();
  if (value.type() == ValueType::real) {
    const double real = value.real();
    std::memcpy(&count, &real, sizeof real);
  }
  encode_count(count, bytes);
  if (value.is_array()) pad_to_word(bytes);
  bytes += value.bytes();
  for (const Value& item : value.items()) encode(item, bytes);
  for (const Member& member : value.members()) {
    encode_count(member.key.size(), bytes);
    bytes += member.key;
    encode(member.value, bytes);
  }
}

class Decoder {
 public:
  static constexpr std::size_t max_values = 4'000'000;

  /// `bytes` start on a multiple of 8, and outlive the value.
  Decoder(std::string_view bytes, Arena& arena)
      : bytes_(bytes), arena_(arena), unclaimed_values_(std::min(bytes.size() / 2, max_values)) {}

  /// Empty if the bytes are no value, nest too deeply or hold too many.
  std::optional<Value> decode() {
    const Value result = value(0);
    return failed_ ? std::nullopt : std::optional(result);
  }

 private:
  std::string_view take(std::uint64_t count, std::size_t element_bytes = 1) {
    failed_ = failed_ || count > 0xFFFFFFFFU || count * element_bytes > bytes_.size() - position_;
    if (failed_) return {};
    const std::string_view taken(bytes_.data() + position_, count * element_bytes);
    position_ += taken.size();
    return taken;
  }

  unsigned byte() {
    failed_ = failed_ || position_ == bytes_.size();
    return failed_ ? 0 : static_cast<unsigned char>(bytes_[position_++]);
  }

  std::uint64_t count() {
    std::uint64_t result = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const unsigned group = byte();
      result |= std::uint64_t{group & 0x7FU} << shift;
      if (group < 0x80) return result;
    }
    failed_ = true;
    return 0;
  }

  Value value(std::size_t depth) {
    const auto type = static_cast<ValueType>(byte());
    const std::uint64_t size = count();
    if (type == ValueType::null) return {};
    if (type == ValueType::boolean) return size != 0;
    if (type == ValueType::integer) return size;
    if (type == ValueType::text) return take(size);
    if (type == ValueType::list || type == ValueType::map) return container(type, size, depth);
    if (type == ValueType::real) {
      double real = 0;
      std::memcpy(&real, &size, sizeof real);
      return real;
    }
    failed_ = failed_ || type > ValueType::f32_array;
    take((8 - position_ % 8) % 8);
    return {type, take(size, Value::element_bytes(type)).data(), size};
  }

  Value container(ValueType type, std::uint64_t size, std::size_t depth) {
    // Each value takes two bytes or more, which bounds what a false count can allocate.
    failed_ = failed_ || depth == Value::max_depth || size > unclaimed_values_;
    if (failed_) return {};
    unclaimed_values_ -= size;
    if (type == ValueType::list) {
      auto* const items = arena_.allocate<Value>(size);
      for (std::size_t i = 0; i < size && !failed_; ++i) items[i] = value(depth + 1);
      return {type, items, size};
    }
    auto* const members = arena_.allocate<Member>(size);
    for (std::size_t i = 0; i < size && !failed_; ++i) {
      members[i].key = take(count());
      members[i].value = value(depth + 1);
    }
    return {type, members, size};
  }

  std::string_view bytes_;
  Arena& arena_;
  std::size_t unclaimed_values_;
  std::size_t position_ = 0;
  bool failed_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
