#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include <kernsel/core/data_type.hpp>
#include <kernsel/measure/tolerance.hpp>

#if defined(__CUDACC__) || defined(__HIP__)
#define KERNSEL_DETAIL_HOST_DEVICE __attribute__((host)) __attribute__((device))
#else
#define KERNSEL_DETAIL_HOST_DEVICE
#endif

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// How a number lies in memory. A plain value, so that device code can take it.
struct ElementFormat {
  std::uint32_t bytes = 1;
  std::uint32_t mantissa_bits = 0;  ///< 0 for a signed integer.
  int bias = 0;
  bool has_infinity = true;
  bool negative_zero_is_nan = false;
};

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

KERNSEL_DETAIL_HOST_DEVICE inline std::uint64_t bits_at(const void* data, std::uint64_t index,
                                                        std::uint32_t bytes) {
  if (bytes == 4) return static_cast<const std::uint32_t*>(data)[index];
  if (bytes == 2) return static_cast<const std::uint16_t*>(data)[index];
  if (bytes == 8) return static_cast<const std::uint64_t*>(data)[index];
  return static_cast<const std::uint8_t*>(data)[index];
}

KERNSEL_DETAIL_HOST_DEVICE inline double double_of_bits(std::uint64_t bits) {
  double value = 0;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

KERNSEL_DETAIL_HOST_DEVICE inline double decode_element(std::uint64_t bits, ElementFormat format) {
  constexpr std::uint64_t one = 1;
  const std::uint64_t sign = one << (8 * format.bytes - 1);
  if (format.mantissa_bits == 0) {
    return static_cast<double>(static_cast<std::int64_t>((bits ^ sign) - sign));
  }
  if (format.bytes == 8) return double_of_bits(bits);
  const std::uint64_t magnitude = bits & (sign - 1);
  const std::uint64_t implicit = one << format.mantissa_bits;
  const std::uint64_t infinity = sign - implicit;
  const bool is_nan = format.negative_zero_is_nan ? bits == sign
                      : format.has_infinity       ? magnitude > infinity
                                                  : magnitude == sign - 1;
  if (is_nan) return double_of_bits(0x7FF8ULL << 48U);
  const int exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  const int power =
      (exponent == 0 ? 1 : exponent) - format.bias - static_cast<int>(format.mantissa_bits);
  const double value =
      format.has_infinity && magnitude == infinity
          ? double_of_bits(0x7FFULL << 52U)
          : static_cast<double>((magnitude & (implicit - 1)) + (exponent == 0 ? 0 : implicit)) *
                double_of_bits(static_cast<std::uint64_t>(power + 1023) << 52U);
  return (bits & sign) != 0 ? -value : value;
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

KERNSEL_DETAIL_HOST_DEVICE inline bool is_finite_element(double value) {
  return value > -1.7e308 && value < 1.7e308;
}

/// Equal bits always agree, so memory that neither side wrote is right. Two NaNs do not otherwise:
/// a reference that leaves poison expects it to stay.
KERNSEL_DETAIL_HOST_DEVICE inline bool elements_agree(std::uint64_t actual, std::uint64_t expected,
                                                      ElementFormat format, Tolerance tolerance) {
  if (actual == expected) return true;
  if (format.mantissa_bits == 0 && tolerance.relative == 0 && tolerance.absolute == 0) return false;
  const std::uint64_t poison = ~std::uint64_t{0} >> (64 - 8 * format.bytes);
  const double got = decode_element(actual, format);
  const double wanted = decode_element(expected, format);
  if (wanted != wanted) return got != got && actual != poison && expected != poison;
  if (!is_finite_element(wanted)) return false;
  const double allowed = tolerance.relative * (wanted < 0 ? -wanted : wanted) + tolerance.absolute;
  return got - wanted <= allowed && wanted - got <= allowed;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
