#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#include <kernsel/measure/detail/elements.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Two arrays in a device's memory.
struct Comparison {
  const void* actual = nullptr;
  const void* expected = nullptr;
  std::uint64_t count = 0;
  ElementFormat format;
  Tolerance tolerance;  ///< With the typical magnitude already in `absolute`.
  bool sum_expected = false;
};

struct Differences {
  unsigned long long count = 0;
  unsigned long long first = ~0ULL;
  // Of the finite expected elements, if `sum_expected` is set.
  unsigned long long finite = 0;
  double magnitude = 0;
};

KERNSEL_DETAIL_HOST_DEVICE inline void compare_element(const Comparison& arrays,
                                                       std::uint64_t index, Differences& found) {
  const std::uint64_t expected = bits_at(arrays.expected, index, arrays.format.bytes);
  const std::uint64_t actual = bits_at(arrays.actual, index, arrays.format.bytes);
  if (!elements_agree(actual, expected, arrays.format, arrays.tolerance) && found.count++ == 0) {
    found.first = index;
  }
  if (!arrays.sum_expected) return;
  if (const double value = decode_element(expected, arrays.format); is_finite_element(value)) {
    ++found.finite;
    found.magnitude += value < 0 ? -value : value;
  }
}

}  // namespace detail

/// Where outputs are compared. Only `compare_on_host` and `compare_on_gpu` make one.
using Comparer =
    std::function<Result<detail::Differences>(Runtime&, AnyStream, const detail::Comparison&)>;

/// Copies both arrays to the host, a piece at a time. It works with every runtime and compiler.
[[nodiscard]] inline Comparer compare_on_host() {
  return [actual = std::vector<std::byte>(), expected = std::vector<std::byte>()](
             Runtime& runtime, AnyStream stream,
             const detail::Comparison& arrays) mutable -> Result<detail::Differences> {
    constexpr std::size_t piece_bytes = std::size_t{1} << 19U;
    actual.resize(piece_bytes);
    expected.resize(piece_bytes);
    const std::uint32_t width = arrays.format.bytes;
    detail::Comparison piece = arrays;
    piece.actual = actual.data();
    piece.expected = expected.data();
    detail::Differences found;
    for (std::uint64_t start = 0; start < arrays.count; start += piece.count) {
      piece.count = std::min<std::uint64_t>(arrays.count - start, piece_bytes / width);
      const std::size_t bytes = piece.count * width;
      const auto from = [&](const void* array) {
        return static_cast<const std::byte*>(array) + start * width;
      };
      KERNSEL_TRY(runtime.copy(actual.data(), from(arrays.actual), bytes, stream));
      const Status copied = runtime.copy(expected.data(), from(arrays.expected), bytes, stream);
      KERNSEL_TRY(runtime.synchronize(stream));
      KERNSEL_TRY(copied);
      if (!arrays.sum_expected && std::memcmp(actual.data(), expected.data(), bytes) == 0) continue;
      const bool had_none = found.count == 0;
      for (std::uint64_t i = 0; i < piece.count; ++i) detail::compare_element(piece, i, found);
      if (had_none && found.count != 0) found.first += start;
    }
    return found;
  };
}

KERNSEL_DETAIL_END_NAMESPACE
