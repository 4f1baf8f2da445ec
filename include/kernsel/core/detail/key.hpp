#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include <kernsel/core/problem.hpp>
#include <kernsel/core/request.hpp>

// A key is a request packed into 64-bit words: the problem's fields, then the limits. Nodes read
// fields from it and caches compare it, so neither depends on the problem's type.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Where a field lies in a key.
struct Slot {
  std::uint8_t word = 0;
  std::uint8_t shift = 0;
  bool is_byte = false;

  [[nodiscard]] constexpr std::uint64_t mask() const { return is_byte ? 0xFFU : ~std::uint64_t{0}; }
  [[nodiscard]] constexpr std::int64_t read(const std::uint64_t* key) const {
    return static_cast<std::int64_t>((key[word] >> shift) & mask());
  }
};

template <class Member>
constexpr bool fits_a_byte() {
  if constexpr (std::is_enum_v<Member>) {
    return fits_a_byte<std::underlying_type_t<Member>>();
  } else {
    return sizeof(Member) == 1 && std::is_unsigned_v<Member>;
  }
}

struct KeyLayout {
  std::array<Slot, Schema::max_fields> slots{};
  std::size_t field_count = 0;
  std::size_t bits = 0;

  constexpr void add(bool is_byte) {
    if (!is_byte) bits = word_count() * 64;
    slots[field_count++] = {static_cast<std::uint8_t>(bits / 64),
                            static_cast<std::uint8_t>(bits % 64), is_byte};
    bits += is_byte ? 8 : 64;
  }
  [[nodiscard]] constexpr std::size_t word_count() const { return (bits + 63) / 64; }
};

// As a lambda in the initialiser below, this would crash nvcc 12.4.
template <class Problem>
constexpr KeyLayout lay_out_key() {
  KeyLayout layout;
  if constexpr (std::is_same_v<Problem, AnyProblem>) {
    while (layout.field_count < Schema::max_fields) layout.add(false);
  } else {
    for_each_field<Problem>([&](const auto& field) {
      layout.add(fits_a_byte<typename std::decay_t<decltype(field)>::Type>());
    });
  }
  return layout;
}

template <class Problem>
inline constexpr KeyLayout key_layout = lay_out_key<Problem>();

/// Whether a problem's bytes are its described fields and nothing else, and so can be its key.
template <class Problem>
constexpr bool is_its_own_key() {
  std::size_t bytes = 0;
  for_each_field<Problem>(
      [&](const auto& field) { bytes += sizeof(typename std::decay_t<decltype(field)>::Type); });
  return bytes == sizeof(Problem) && bytes % 8 == 0 &&
         std::has_unique_object_representations_v<Problem>;
}

inline constexpr std::size_t limit_words = 3;
static_assert(sizeof(Limits) == limit_words * 8 && std::has_unique_object_representations_v<Limits>,
              "a key copies the bytes of Limits, so that it holds every limit");

/// Mixes two words, for the hash of a key.
inline std::uint64_t fold(std::uint64_t a, std::uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

/// The key of an AnyProblem, whose length is known only at run time.
class AnyKey {
 public:
  AnyKey(const AnyProblem& problem, const Limits& limits)
      : size_(std::min(problem.values.size(), Schema::max_fields) + limit_words) {
    std::copy_n(problem.values.begin(), size_ - limit_words, words_.begin());
    std::memcpy(&words_[size_ - limit_words], &limits, sizeof limits);
  }

  [[nodiscard]] const std::uint64_t* data() const { return words_.data(); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::array<std::uint64_t, Schema::max_fields + limit_words> words_;
  std::size_t size_;
};

template <class Problem, std::size_t Position, class Key>
[[gnu::always_inline]] inline void pack_field(const Problem& problem, Key& key) {
  constexpr Slot slot = key_layout<Problem>.slots[Position];
  constexpr auto member = std::get<Position>(Description<Problem>::value.fields).member;
  key[slot.word] |= static_cast<std::uint64_t>(problem.*member) << slot.shift;
}

template <class Problem, std::size_t Position>
[[gnu::always_inline]] inline bool lies_as_in_key(const Problem& problem) {
  constexpr Slot slot = key_layout<Problem>.slots[Position];
  constexpr auto member = std::get<Position>(Description<Problem>::value.fields).member;
  const auto offset =
      reinterpret_cast<const char*>(&(problem.*member)) - reinterpret_cast<const char*>(&problem);
  return offset == slot.word * 8 + slot.shift / 8 &&
         sizeof(problem.*member) == (slot.is_byte ? 1 : 8);
}

/// Whether the problem's bytes are those of its key. The optimiser settles this.
template <class Problem, std::size_t... Positions>
[[gnu::always_inline]] inline bool lies_as_key(const Problem& problem,
                                               std::index_sequence<Positions...> /*fields*/) {
  return is_its_own_key<Problem>() && (lies_as_in_key<Problem, Positions>(problem) && ...);
}

template <class Problem, std::size_t... Positions>
[[gnu::always_inline]] inline auto pack_key(const Problem& problem, const Limits& limits,
                                            std::index_sequence<Positions...> fields) {
  constexpr std::size_t problem_words = key_layout<Problem>.word_count();
  std::array<std::uint64_t, problem_words + limit_words> key{};
  if (lies_as_key(problem, fields)) {
    std::memcpy(key.data(), &problem, std::min(sizeof problem, sizeof key));
  } else {
    (pack_field<Problem, Positions>(problem, key), ...);
  }
  std::memcpy(&key[problem_words], &limits, sizeof limits);
  return key;
}

template <class Problem>
[[gnu::always_inline]] inline auto make_key(const Problem& problem, const Limits& limits) {
  if constexpr (std::is_same_v<Problem, AnyProblem>) {
    return AnyKey(problem, limits);
  } else {
    return pack_key(problem, limits, std::make_index_sequence<key_layout<Problem>.field_count>());
  }
}

template <class Problem>
Problem problem_in(const std::uint64_t* key) {
  Problem problem{};
  std::size_t position = 0;
  for_each_field<Problem>([&](const auto& field) {
    using Type = typename std::decay_t<decltype(field)>::Type;
    problem.*field.member = static_cast<Type>(key_layout<Problem>.slots[position++].read(key));
  });
  return problem;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
