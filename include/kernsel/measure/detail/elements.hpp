#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include <kernsel/core/data_type.hpp>
#include <kernsel/measure/tolerance.hpp>

/// Compiles the code for the host, and keeps its text as `name` for a GPU's run-time compiler, so
/// that both judge an element alike. The code can use no header.
#define KERNSEL_DETAIL_HOST_AND_GPU(name, ...) \
  __VA_ARGS__ inline constexpr const char* name = #__VA_ARGS__
// The GPU's compiler is given other definitions of these two.
#define KERNSEL_DETAIL_SHARED inline  // Marks each function in such code.
#define KERNSEL_DETAIL_ROLLED         // Marks a loop that would be slow to compile if unrolled.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

// clang-format off
KERNSEL_DETAIL_HOST_AND_GPU(elements_source,

using Word = unsigned long long;

/// How a number lies in memory.
struct ElementFormat {
  unsigned bytes = 1;
  unsigned mantissa_bits = 0;  ///< 0 for a signed integer.
  int bias = 0;
  bool has_infinity = true;
  bool negative_zero_is_nan = false;
};

KERNSEL_DETAIL_SHARED double double_of_bits(Word bits) {
  double value = 0;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

KERNSEL_DETAIL_SHARED double decode_element(Word bits, ElementFormat format) {
  const Word sign = 1ULL << (8 * format.bytes - 1);
  if (format.mantissa_bits == 0) {
    return static_cast<double>(static_cast<long long>((bits ^ sign) - sign));
  }
  if (format.bytes == 8) return double_of_bits(bits);
  const auto magnitude = static_cast<unsigned>(bits & (sign - 1));
  const auto infinity = static_cast<unsigned>(sign) - (1U << format.mantissa_bits);
  const Word double_sign = (bits & sign) << (64 - 8 * format.bytes);
  if (format.has_infinity          ? magnitude >= infinity
      : format.negative_zero_is_nan ? bits == sign
                                    : magnitude == sign - 1) {
    const bool is_infinite = format.has_infinity && magnitude == infinity;
    return double_of_bits(double_sign | (is_infinite ? 0x7FF0ULL : 0x7FF8ULL) << 48U);
  }
  // With its fields in a double's places, only the bias is wrong, subnormal numbers included.
  return double_of_bits(double_sign | Word{magnitude} << (52 - format.mantissa_bits)) *
         double_of_bits(static_cast<Word>(2046 - format.bias) << 52U);
}

KERNSEL_DETAIL_SHARED double magnitude_of(double value) { return value < 0 ? -value : value; }

KERNSEL_DETAIL_SHARED bool is_finite_element(double value) {
  return magnitude_of(value) <= 1.7976931348623157e308;
}

/// Equal bits always agree, so memory that neither side wrote is right. Two NaNs do not otherwise:
/// a reference that leaves poison expects it to stay.
KERNSEL_DETAIL_SHARED bool elements_agree(Word actual, Word expected, ElementFormat format,
                                          Tolerance tolerance) {
  if (actual == expected) return true;
  if (format.mantissa_bits == 0 && tolerance.relative == 0 && tolerance.absolute == 0) return false;
  const double got = decode_element(actual, format);
  const double wanted = decode_element(expected, format);
  if (is_finite_element(wanted)) {
    return magnitude_of(got - wanted) <=
           tolerance.relative * magnitude_of(wanted) + tolerance.absolute;
  }
  const Word poison = ~0ULL >> (64 - 8 * format.bytes);
  return wanted != wanted && got != got && actual != poison && expected != poison;
}

);
// clang-format on

struct ElementType {
  ElementFormat format;
  Tolerance tolerance;      ///< A few roundings for the short types, a long sum for the others.
  std::uint32_t parts = 1;  ///< 2 for a complex number.
};

/// Empty for types of less than a byte and for scale factors.
inline std::optional<ElementType> element_type(DataType type) {
  switch (type) {
    case DataType::f64:
    case DataType::c64:
      return ElementType{{8, 52, 1023}, {1e-10, 0}, type == DataType::c64 ? 2U : 1U};
    case DataType::f32:
    case DataType::c32:
      return ElementType{{4, 23, 127}, {2e-4, 0}, type == DataType::c32 ? 2U : 1U};
    case DataType::xf32:
      return ElementType{{4, 23, 127}, {1e-2, 0}};
    case DataType::f16:
      return ElementType{{2, 10, 15}, {4e-3, 0x1p-24}};
    case DataType::bf16:
      return ElementType{{2, 7, 127}, {2e-2, 0}};
    case DataType::f8:
      return ElementType{{1, 3, 7, false}, {0.125, 0x1p-9}};
    case DataType::bf8:
      return ElementType{{1, 2, 15}, {0.25, 0x1p-16}};
    case DataType::f8_fnuz:
      return ElementType{{1, 3, 8, false, true}, {0.125, 0x1p-10}};
    case DataType::bf8_fnuz:
      return ElementType{{1, 2, 16, false, true}, {0.25, 0x1p-17}};
    case DataType::i64:
      return ElementType{{8}, {}};
    case DataType::i32:
      return ElementType{{4}, {}};
    case DataType::i8:
    case DataType::i8x4:
      return ElementType{{1}, {}, type == DataType::i8x4 ? 4U : 1U};
    default:
      return std::nullopt;
  }
}

/// Rounds toward zero. The value must be within the format's range.
inline std::uint64_t encode_element(double value, ElementFormat format) {
  if (format.mantissa_bits == 0) return static_cast<std::uint64_t>(std::llround(value));
  if (value == 0) return 0;
  const int exponent = std::max(std::ilogb(value), 1 - format.bias);
  const auto significand = static_cast<std::uint64_t>(
      std::ldexp(std::abs(value), static_cast<int>(format.mantissa_bits) - exponent));
  const std::uint64_t magnitude =
      (static_cast<std::uint64_t>(exponent + format.bias - 1) << format.mantissa_bits) +
      significand;
  const std::uint64_t sign = value < 0 && magnitude != 0 ? 1 : 0;
  return magnitude | sign << (8 * format.bytes - 1);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
