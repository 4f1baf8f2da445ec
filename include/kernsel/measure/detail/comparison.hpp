#pragma once

#include <kernsel/measure/detail/elements.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

// clang-format off
KERNSEL_DETAIL_HOST_AND_GPU(comparison_source,

/// Two arrays in a device's memory, each aligned as its elements are.
struct Comparison {
  const void* actual = nullptr;
  const void* expected = nullptr;  ///< If null, each byte is expected to be `fill`.
  Word count = 0;
  ElementFormat format;
  Tolerance tolerance;  ///< With the typical magnitude already in `absolute`.
  bool sum_expected = false;
  unsigned char fill = 0;
};

struct Differences {
  Word count = 0;
  Word first = ~0ULL;
  // Of the finite expected elements, if `sum_expected` is set.
  Word finite = 0;
  double magnitude = 0;
  Word compared = 0;  ///< The elements that were looked at.
};

KERNSEL_DETAIL_SHARED void add_differences(Differences& total, const Differences& part) {
  total.count += part.count;
  if (part.first < total.first) total.first = part.first;
  total.finite += part.finite;
  total.magnitude += part.magnitude;
  total.compared += part.compared;
}

/// What a GPU's thread loads at once.
struct alignas(16) Chunk {
  Word low;
  Word high;
};

template <class Element>
KERNSEL_DETAIL_SHARED void compare_element(const Comparison& arrays, Element actual,
                                           Element expected, Word index, Differences& found) {
  ElementFormat format = arrays.format;
  format.bytes = sizeof(Element);  // As a constant, it spares most of the decoding.
  if (!elements_agree(actual, expected, format, arrays.tolerance)) {
    ++found.count;
    if (index < found.first) found.first = index;
  }
  if (!arrays.sum_expected) return;
  if (const double value = decode_element(expected, format); is_finite_element(value)) {
    ++found.finite;
    found.magnitude += magnitude_of(value);
  }
}

template <class Element>
KERNSEL_DETAIL_SHARED void compare_chunk(const Comparison& arrays, Chunk actual, Chunk expected,
                                         Word index, Differences& found) {
  if (actual.low == expected.low && actual.high == expected.high && !arrays.sum_expected) return;
  constexpr unsigned bits = 8 * sizeof(Element);
  KERNSEL_DETAIL_ROLLED
  for (unsigned shift = 0; shift < 64; shift += bits, ++index) {
    compare_element(arrays, static_cast<Element>(actual.low >> shift),
                    static_cast<Element>(expected.low >> shift), index, found);
    compare_element(arrays, static_cast<Element>(actual.high >> shift),
                    static_cast<Element>(expected.high >> shift), index + 64 / bits, found);
  }
}

/// Whole chunks where both arrays allow, and single elements before and after them.
template <class Element>
KERNSEL_DETAIL_SHARED Differences compare_share_of(const Comparison& arrays, Word thread,
                                                   Word threads) {
  constexpr Word width = sizeof(Chunk) / sizeof(Element);
  const auto* const actual = static_cast<const Element*>(arrays.actual);
  const auto* const expected = static_cast<const Element*>(arrays.expected);
  const Word fill = arrays.fill * 0x0101010101010101ULL;
  const Word to_chunk = -reinterpret_cast<Word>(actual) % sizeof(Chunk);
  const bool in_step =
      expected == nullptr || -reinterpret_cast<Word>(expected) % sizeof(Chunk) == to_chunk;
  const Word lead = to_chunk / sizeof(Element);
  const Word chunks = in_step && lead < arrays.count ? (arrays.count - lead) / width : 0;

  Differences found;
  KERNSEL_DETAIL_ROLLED
  for (Word chunk = thread; chunk < chunks; chunk += threads) {
    const Word index = lead + chunk * width;
    const Chunk got = *reinterpret_cast<const Chunk*>(actual + index);
    Chunk wanted{fill, fill};
    if (expected != nullptr) wanted = *reinterpret_cast<const Chunk*>(expected + index);
    compare_chunk<Element>(arrays, got, wanted, index, found);
    found.compared += width;
  }
  KERNSEL_DETAIL_ROLLED
  for (Word single = thread; single < arrays.count - chunks * width; single += threads) {
    const Word index = single < lead ? single : single + chunks * width;
    const Element wanted = expected != nullptr ? expected[index] : static_cast<Element>(fill);
    compare_element(arrays, actual[index], wanted, index, found);
    ++found.compared;
  }
  return found;
}

/// The part of a comparison that falls to one of several threads.
KERNSEL_DETAIL_SHARED Differences compare_share(const Comparison& arrays, Word thread,
                                                Word threads) {
  if (arrays.format.bytes == 1) return compare_share_of<unsigned char>(arrays, thread, threads);
  if (arrays.format.bytes == 2) return compare_share_of<unsigned short>(arrays, thread, threads);
  if (arrays.format.bytes == 4) return compare_share_of<unsigned>(arrays, thread, threads);
  return compare_share_of<Word>(arrays, thread, threads);
}

constexpr unsigned compare_threads = 256;

/// The comparisons of one launch. As an argument, they need no copy of their own.
struct ComparisonBatch {
  static constexpr unsigned most = 32;
  Comparison arrays[most];
  unsigned ends[most];  ///< Where the blocks of each one end.
  Word call;
};

/// What one block found. Its call's number shows that it is not left from an earlier one.
struct BlockTally {
  Differences found;
  Word call;
};

);
// clang-format on

/// For an input and its first contents. Differences are counted in bytes.
inline Comparison same_bytes(const void* actual, const void* expected, std::uint64_t bytes) {
  return {actual, expected, bytes, {}, {}};
}

/// For a guard. Differences are counted in bytes.
inline Comparison filled_with(const void* actual, std::uint8_t value, std::uint64_t bytes) {
  return {actual, nullptr, bytes, {}, {}, false, value};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
