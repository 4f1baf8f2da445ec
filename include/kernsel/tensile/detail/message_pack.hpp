#pragma once

#include <kernsel/core/detail/reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Reads MessagePack a piece at a time. A `.dat` file is nearly all records that repeat the same
/// bytes, and stepping over those is several times faster than any parser that visits each value.
class Unpacker {
 public:
  static constexpr std::size_t max_values = 4'000'000;

  /// Values point into `bytes` and `arena`. Errors go to `in`, and give null values from then on.
  Unpacker(Reader& in, Arena& arena, std::string_view bytes)
      : in_(in), arena_(arena), start_(bytes.data()), at_(start_), end_(start_ + bytes.size()) {}

  [[nodiscard]] bool at_end() const { return at_ == end_; }
  [[nodiscard]] std::string_view rest() const {
    return {at_, static_cast<std::size_t>(end_ - at_)};
  }
  void step(std::size_t bytes) { at_ += bytes; }

  /// The bytes of a map or list that `value` gave.
  static std::string_view bytes_of(const Value& container) {
    const void* items = container.is_map() ? static_cast<const void*>(container.members().data())
                                           : container.items().data();
    return items == nullptr ? std::string_view() : static_cast<const std::string_view*>(items)[-1];
  }

  /// If a map or list of this type is next, steps into it and gives its count.
  std::optional<std::size_t> open(ValueType type) {
    if (at_end()) return std::nullopt;
    const auto tag = static_cast<unsigned char>(*at_);
    const unsigned short_form = type == ValueType::map ? 0x80 : 0x90;
    const unsigned long_form = type == ValueType::map ? 0xDE : 0xDC;
    if ((tag & 0xF0U) != short_form && (tag & 0xFEU) != long_form) return std::nullopt;
    ++at_;
    const std::size_t count = tag < 0xA0 ? tag & 0x0FU : number(2U << (tag & 1U));
    values_ += count + 1;
    return count > rest().size() || values_ > max_values ? refuse(count) : count;
  }

  /// An integer gives its digits, since the mapping file has integers for keys.
  [[gnu::always_inline]] std::string_view key(std::size_t depth) {
    const Value key = value(depth);
    return key.is_text() ? key.text() : digits_of(key);
  }

  /// A map or list with the very bytes of `twin`, an earlier value, is not read again.
  [[gnu::always_inline]] Value value(std::size_t depth, const Value& twin = {}) {
    if (!at_end()) {
      const auto tag = static_cast<unsigned char>(*at_);
      if (tag < 0x80) return ++at_, tag;
      if ((tag & 0xE0U) == 0xA0) return ++at_, take(tag & 0x1FU);
    }
    return other_value(depth, twin);
  }

  /// For a value that is used at once: `forget` frees all that was read since `mark`.
  struct Mark {
    Arena::Mark memory;
    std::size_t values;
  };
  [[nodiscard]] Mark mark() const { return {arena_.mark(), values_}; }
  void forget(const Mark& mark) {
    claim_values(mark.values);
    arena_.rewind(mark.memory);
    values_ = mark.values;
  }

  /// Claims the values that were read after the first `earlier`. Many at once need fresh pages.
  void claim_values(std::size_t earlier = 0) {
    const std::size_t count = values_ - earlier;
    in_.claim(count, count < 4096 ? 12 : 32);
  }

  [[gnu::noinline]] Value stop() { return at_ = end_, Value(); }

 private:
  /// Each level compares the bytes again, so a deep twin would cost more than it saves.
  static constexpr std::size_t deepest_twin = 5;

  [[gnu::always_inline]] std::string_view take(std::size_t count) {
    if (count > rest().size()) return cut_short(), "";
    return {std::exchange(at_, at_ + count), count};
  }

  std::uint64_t number(std::size_t bytes) {
    std::uint64_t result = 0;
    for (const char byte : take(bytes)) result = result << 8U | static_cast<unsigned char>(byte);
    return result;
  }

  template <class Real, class Bits>
  Real real() {
    const auto bits = static_cast<Bits>(number(sizeof(Bits)));
    Real result = 0;
    std::memcpy(&result, &bits, sizeof result);
    return result;
  }

  Value other_value(std::size_t depth, const Value& twin) {
    if (at_end()) return cut_short();
    const auto tag = static_cast<unsigned char>(*at_);
    if (tag < 0xA0 || (tag >= 0xDC && tag <= 0xDF))
      return container(tag < 0x90 || tag >= 0xDE, depth, twin);
    ++at_;
    if (tag >= 0xE0) return std::int64_t{tag} - 0x100;
    if (tag == 0xC2 || tag == 0xC3) return tag == 0xC3;
    if (tag >= 0xCC && tag <= 0xCF) return number(1U << (tag - 0xCCU));
    if (tag >= 0xD9) return take(number(1U << (tag - 0xD9U)));
    if (tag >= 0xD0 && tag <= 0xD3) {
      const unsigned bits = 8U << (tag - 0xD0U);
      const std::uint64_t sign = std::uint64_t{1} << (bits - 1);
      return (number(bits / 8) ^ sign) - sign;
    }
    if (tag == 0xCA) return real<float, std::uint32_t>();
    if (tag == 0xCB) return real<double, std::uint64_t>();
    if (tag >= 0xC4 && tag <= 0xC6) {
      const std::string_view binary = take(number(1U << (tag - 0xC4U)));
      return {ValueType::u8_array, binary.data(), binary.size()};
    }
    if (tag == 0xC0) return {};
    in_.reject("has MessagePack of an unknown type at byte {}", at_ - 1 - start_);
    return stop();
  }

  Value container(bool is_map, std::size_t depth, const Value& twin) {
    const char* const begin = at_;
    const std::string_view known = depth <= deepest_twin ? bytes_of(twin) : std::string_view();
    if (!known.empty() && starts_with(rest(), known)) return step(known.size()), twin;
    if (depth >= Value::max_depth) {
      in_.reject("nests more than {} deep", Value::max_depth);
      return stop();
    }
    const ValueType type = is_map ? ValueType::map : ValueType::list;
    const std::size_t count = *open(type);
    // Its bytes lie just before its items.
    auto* const bytes = reinterpret_cast<std::string_view*>(arena_.allocate<char>(
        sizeof(std::string_view) + count * (is_map ? sizeof(Member) : sizeof(Value))));
    const Value none{};
    std::size_t i = 0;
    for (auto* members = reinterpret_cast<Member*>(bytes + 1); is_map && i < count && in_.ok();
         ++i) {
      members[i].key = key(depth + 1);
      members[i].value =
          value(depth + 1, i < twin.members().size() ? twin.members()[i].value : none);
    }
    for (auto* items = reinterpret_cast<Value*>(bytes + 1); !is_map && i < count && in_.ok(); ++i) {
      items[i] = value(depth + 1, i < twin.items().size() ? twin.items()[i] : none);
    }
    *bytes = {begin, static_cast<std::size_t>(at_ - begin)};
    return {type, bytes + 1, i};
  }

  [[gnu::noinline]] std::string_view digits_of(const Value& key) {
    return key.is_integer() ? arena_.text(std::to_string(key.integer())) : "";
  }

  [[gnu::noinline]] Value cut_short() {
    in_.reject("is cut short");
    return stop();
  }

  [[gnu::noinline]] std::size_t refuse(std::size_t count) {
    if (count > rest().size())
      in_.reject("claims {} items in {} bytes: it is cut short or damaged", count, end_ - start_);
    in_.reject("holds more than the limit of {} values", max_values);
    return stop(), 0;
  }

  Reader& in_;
  Arena& arena_;
  const char* start_;
  const char* at_;
  const char* end_;
  std::size_t values_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
