#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include <kernsel/core/detail/split_mix.hpp>
#include <kernsel/measure/compare.hpp>

#include "support/results.hpp"

namespace kernsel::test {

/// A float's value, from the formats' definitions and not as the comparer finds it.
inline double value_of(std::uint64_t bits, detail::ElementFormat format) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * format.bytes - 1);
  const std::uint64_t one = std::uint64_t{1} << format.mantissa_bits;
  const std::uint64_t exponent = (bits & (sign - 1)) / one;
  const std::uint64_t fraction = bits % one;
  const bool is_top = exponent == sign / one - 1;
  double magnitude = std::ldexp(static_cast<double>(fraction + (exponent == 0 ? 0 : one)),
                                std::max(static_cast<int>(exponent), 1) - format.bias -
                                    static_cast<int>(format.mantissa_bits));
  if (format.negative_zero_is_nan) {
    if (bits == sign) magnitude = NAN;
  } else if (format.has_infinity) {
    if (is_top) magnitude = fraction == 0 ? INFINITY : NAN;
  } else if (is_top && fraction == one - 1) {
    magnitude = NAN;
  }
  return (bits & sign) != 0 ? -magnitude : magnitude;
}

/// Arrays of a random type, length and alignment, with wrong elements at known places.
struct Planted {
  Buffer actual;
  Buffer expected;
  detail::Comparison comparison;
  detail::Differences truth;

  Planted(Runtime& runtime, detail::SplitMix& random, std::uint64_t longest) {
    constexpr DataType types[] = {DataType::f64, DataType::f32,     DataType::f16, DataType::bf16,
                                  DataType::f8,  DataType::f8_fnuz, DataType::i32, DataType::i8};
    const detail::ElementType type = *detail::element_type(types[random.next() % 8]);
    const std::size_t width = type.format.bytes;
    const bool is_float = type.format.mantissa_bits != 0;
    const std::uint64_t count = random.next() % (random.next() % 2 == 0 ? 40 : longest);
    comparison = {nullptr, nullptr, count, type.format, type.tolerance, random.next() % 2 == 0};
    std::vector<char> got(count * width);
    std::vector<char> wanted(count * width);
    for (std::uint64_t i = 0; i < count; ++i) {
      const auto value = static_cast<double>(2 + random.next() % 7);
      const bool wrong = random.next() % count < 2;
      const std::uint64_t right = detail::encode_element(value, type.format);
      // A float may be off in its last place.
      const std::uint64_t bits = wrong ? detail::encode_element(-value, type.format)
                                       : right + (is_float ? random.next() % 2 : 0);
      std::memcpy(&wanted[i * width], &right, width);
      std::memcpy(&got[i * width], &bits, width);
      if (wrong && truth.count++ == 0) truth.first = i;
      if (comparison.sum_expected) ++truth.finite, truth.magnitude += value;
    }
    truth.compared = count;
    const auto place = [&](Buffer& buffer, const std::vector<char>& bytes, std::size_t offset) {
      buffer = must(runtime.allocate(bytes.size() + offset + 1));
      must(runtime.copy(buffer.as<char>() + offset, bytes.data(), bytes.size(), nullptr));
      must(runtime.synchronize(nullptr));
      return buffer.as<char>() + offset;
    };
    const std::size_t offset = random.next() % 16 * width;
    comparison.actual = place(actual, got, offset);
    comparison.expected = place(expected, wanted, random.next() % 4 == 0 ? width : offset);
  }
};

inline auto fields_of(const detail::Differences& found) {
  return std::tuple(found.count, found.first, found.finite, found.magnitude, found.compared);
}

/// Lists of planted arrays, and a guard with one stray byte, give exactly what was planted.
inline void expect_planted_found(Runtime& runtime, detail::StreamComparer& comparer,
                                 std::size_t arrays, std::uint64_t longest) {
  detail::SplitMix random(arrays);
  std::vector<Planted> planted;
  std::vector<detail::Comparison> list;
  while (planted.size() < arrays) {
    list.push_back(planted.emplace_back(runtime, random, longest).comparison);
  }
  const Buffer guard = must(runtime.allocate(4096));
  const std::size_t stray = 3 + random.next() % 4093;
  must(runtime.fill(guard.data(), 0xA5, guard.size(), nullptr));
  must(runtime.fill(guard.as<char>() + stray, 0xA4, 1, nullptr));
  must(runtime.synchronize(nullptr));
  list.push_back(detail::filled_with(guard.as<char>() + 3, 0xA5, 4093));

  const std::vector<detail::Differences> found = must(comparer.compare(list));
  ASSERT_EQ(found.size(), arrays + 1);
  for (std::size_t i = 0; i < arrays; ++i) {
    EXPECT_EQ(fields_of(found[i]), fields_of(planted[i].truth)) << "array " << i;
  }
  EXPECT_EQ(fields_of(found.back()), fields_of({1, stray - 3, 0, 0, 4093}));
}

}  // namespace kernsel::test
