#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/core/span.hpp>

// The builder, the binary file, the JSON form and hipBLASLt's files all describe a library as a
// tree of Values, so that one loader checks them all.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The numbers are those of the binary file.
enum class ValueType : std::uint8_t {
  null,
  boolean,
  integer,
  real,
  text,
  list,
  map,
  u8_array,
  u16_array,
  u32_array,
  i64_array,
  f32_array,
};

template <class T>
constexpr ValueType array_type() {
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    return ValueType::u8_array;
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    return ValueType::u16_array;
  } else if constexpr (std::is_same_v<T, std::uint32_t>) {
    return ValueType::u32_array;
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return ValueType::i64_array;
  } else {
    static_assert(std::is_same_v<T, float>);
    return ValueType::f32_array;
  }
}

struct Member;

/// A view of a JSON-like value. An Arena or a file's bytes own what it points to.
class Value {
 public:
  /// How deep lists and maps may nest in any file.
  static constexpr std::size_t max_depth = 128;

  Value() = default;
  Value(const char* text) : Value(std::string_view(text)) {}
  Value(std::string_view text) : Value(ValueType::text, text.data(), text.size()) {}
  Value(ValueType type, const void* data, std::size_t size)
      : type_(type), size_(static_cast<std::uint32_t>(size)), data_(data) {}

  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Value(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      type_ = ValueType::real;
      real_ = static_cast<double>(number);
    } else {
      type_ = std::is_same_v<Number, bool> ? ValueType::boolean : ValueType::integer;
      integer_ = static_cast<std::int64_t>(+number);
    }
  }

  template <class T>
  static Value array(Span<T> values) {
    return {array_type<T>(), values.data(), values.size()};
  }

  [[nodiscard]] ValueType type() const { return type_; }
  [[nodiscard]] bool is_null() const { return type_ == ValueType::null; }
  [[nodiscard]] bool is_text() const { return type_ == ValueType::text; }
  [[nodiscard]] bool is_list() const { return type_ == ValueType::list; }
  [[nodiscard]] bool is_map() const { return type_ == ValueType::map; }
  [[nodiscard]] bool is_array() const { return type_ >= ValueType::u8_array; }
  [[nodiscard]] bool is_integer() const {
    return type_ == ValueType::integer || type_ == ValueType::boolean;
  }

  // Each of these gives zero or nothing for a value of another type.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::int64_t integer() const { return is_integer() ? integer_ : 0; }
  [[nodiscard]] double real() const {
    return type_ == ValueType::real ? real_ : static_cast<double>(integer());
  }
  [[nodiscard]] std::string_view text() const {
    const Span<char> letters = view<char>(ValueType::text);
    return {letters.data(), letters.size()};
  }
  [[nodiscard]] Span<Value> items() const { return view<Value>(ValueType::list); }
  [[nodiscard]] Span<Member> members() const { return view<Member>(ValueType::map); }
  template <class T>
  [[nodiscard]] Span<T> elements() const {
    return view<T>(array_type<T>());
  }

  /// Null if this is no map or lacks the key.
  [[nodiscard]] Value operator[](std::string_view key) const;

  /// An item of a list, or an element of an array.
  [[nodiscard]] Value at(std::size_t position) const {
    if (position >= size_) return {};
    switch (type_) {
      case ValueType::list:
        return items()[position];
      case ValueType::u8_array:
        return elements<std::uint8_t>()[position];
      case ValueType::u16_array:
        return elements<std::uint16_t>()[position];
      case ValueType::u32_array:
        return elements<std::uint32_t>()[position];
      case ValueType::i64_array:
        return elements<std::int64_t>()[position];
      case ValueType::f32_array:
        return elements<float>()[position];
      default:
        return {};
    }
  }

  /// What a text or an array points to.
  [[nodiscard]] std::string_view bytes() const {
    if (!is_text() && !is_array()) return {};
    return {static_cast<const char*>(data_), size_ * element_bytes(type_)};
  }

  static constexpr std::size_t element_bytes(ValueType type) {
    if (type == ValueType::i64_array) return 8;
    if (type == ValueType::u32_array || type == ValueType::f32_array) return 4;
    return type == ValueType::u16_array ? 2 : 1;
  }

 private:
  template <class T>
  [[nodiscard]] Span<T> view(ValueType type) const {
    return type_ == type ? Span<T>(static_cast<const T*>(data_), size_) : Span<T>();
  }

  ValueType type_ = ValueType::null;
  std::uint32_t size_ = 0;
  union {
    std::int64_t integer_ = 0;
    double real_;
    const void* data_;
  };
};

struct Member {
  std::string_view key;
  Value value;
};

[[gnu::always_inline]] inline Value Value::operator[](std::string_view key) const {
  for (const Member& member : members()) {
    if (member.key == key) return member.value;
  }
  return {};
}

inline bool operator==(const Value& a, const Value& b) {
  if (a.type() != b.type() || a.size() != b.size()) return false;
  if (a.is_text() || a.is_array()) return a.bytes() == b.bytes();
  const auto same = [](const Member& x, const Member& y) {
    return x.key == y.key && x.value == y.value;
  };
  if (a.is_map())
    return std::equal(a.members().begin(), a.members().end(), b.members().begin(), same);
  if (a.is_list()) return std::equal(a.items().begin(), a.items().end(), b.items().begin());
  return a.integer() == b.integer() && a.real() == b.real();
}

/// Owns what Values point to, and frees it all at once.
class Arena {
 public:
  /// Uninitialised, and aligned for any Value or array.
  template <class T>
  T* allocate(std::size_t count) {
    const std::size_t words = (count * sizeof(T) + 7) / 8;
    if (words > next_chunk_words_) return reinterpret_cast<T*>(new_chunk(words));
    if (words > free_words_) {
      next_chunk_words_ = std::min<std::size_t>(2 * next_chunk_words_, 8192);
      free_ = new_chunk(next_chunk_words_);
      free_words_ = next_chunk_words_;
    }
    free_words_ -= words;
    return reinterpret_cast<T*>(std::exchange(free_, free_ + words));
  }

  template <class T>
  Span<T> copy(Span<T> values) {
    T* const target = allocate<T>(values.size());
    if (!values.empty()) std::memcpy(target, values.data(), values.size() * sizeof(T));
    return {target, values.size()};
  }

  std::string_view text(std::string_view text) { return {copy<char>(text).data(), text.size()}; }
  template <class T>
  Value array(Span<T> values) {
    return Value::array(copy(values));
  }
  Value list(Span<Value> items) { return {ValueType::list, copy(items).data(), items.size()}; }
  Value list(std::initializer_list<Value> items) {
    return list(Span<Value>(items.begin(), items.size()));
  }

  /// Leaves out null members. Keys and texts are not copied: pass literals or `text(...)`.
  Value map(Span<Member> members) {
    auto* const kept = allocate<Member>(members.size());
    const Member* end = std::copy_if(members.begin(), members.end(), kept,
                                     [](const Member& member) { return !member.value.is_null(); });
    return {ValueType::map, kept, static_cast<std::size_t>(end - kept)};
  }
  Value map(std::initializer_list<Member> members) {
    return map(Span<Member>(members.begin(), members.size()));
  }

  template <class Texts>
  Value texts(const Texts& texts) {
    Value* const items = allocate<Value>(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) items[i] = text(texts[i]);
    return {ValueType::list, items, texts.size()};
  }

  struct Mark {
    std::size_t owned;
    std::uint64_t* free;
    std::size_t free_words;
  };

  [[nodiscard]] Mark mark() const { return {owned_.size(), free_, free_words_}; }

  /// Frees all that was allocated since the mark.
  void rewind(const Mark& mark) {
    while (owned_.size() > mark.owned) owned_.pop_back();
    free_ = mark.free;
    free_words_ = mark.free_words;
  }

  /// Keeps another arena, or a file's bytes, for as long as this arena.
  void keep(std::shared_ptr<const void> owner) { owned_.push_back(std::move(owner)); }

 private:
  KERNSEL_DETAIL_ON_USE
  [[gnu::noinline]] std::uint64_t* new_chunk(std::size_t words) {
    void* const chunk = ::operator new(words * 8);
    keep({chunk, [](void* memory) { ::operator delete(memory); }});
    return static_cast<std::uint64_t*>(chunk);
  }

  std::vector<std::shared_ptr<const void>> owned_;
  std::uint64_t* free_ = nullptr;
  std::size_t free_words_ = 0;
  std::size_t next_chunk_words_ = 32;
};

/// A value together with its owner.
struct Document {
  std::shared_ptr<Arena> arena = std::make_shared<Arena>();
  Value value;

  /// Makes another document's value usable inside this one.
  Value adopt(const Document& other) const {
    arena->keep(other.arena);
    return other.value;
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
