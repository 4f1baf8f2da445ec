#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <kernsel/core/detail/text.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Library files store these numbers, so a new type goes at the end.
enum class DataType : std::uint8_t {
  none,
  f64,
  f32,
  xf32,
  f16,
  bf16,
  i64,
  i32,
  i8,
  f8,   ///< OCP E4M3
  bf8,  ///< OCP E5M2
  f8_fnuz,
  bf8_fnuz,
  f6,
  bf6,
  f4,
  e8,
  e5m3,
  c32,
  c64,
  i8x4,
  e8_swizzled,  ///< Block scales of the type e8, in the order in which a kernel reads them.
};

inline constexpr std::array<std::string_view, 22> data_type_names{
    "none", "f64",  "f32", "xf32",    "f16",      "bf16",       "i64", "i32",
    "i8",   "f8",   "bf8", "f8_fnuz", "bf8_fnuz", "f6",         "bf6", "f4",
    "e8",   "e5m3", "c32", "c64",     "i8x4",     "e8_swizzled"};

namespace detail {

/// TensileLite's spelling of each type, in lower case.
inline constexpr std::array<std::string_view, data_type_names.size()> tensile_type_names{
    "none",         "double",        "float",   "xfloat32",     "half",    "bfloat16",
    "int64",        "int32",         "int8",    "float8",       "bfloat8", "float8_fnuz",
    "bfloat8_fnuz", "float6",        "bfloat6", "float4",       "e8m0",    "e5m3",
    "complexfloat", "complexdouble", "int8x4",  "e8m0_swizzled"};

inline constexpr std::array<std::uint8_t, data_type_names.size()> data_type_bits{
    0, 64, 32, 32, 16, 16, 64, 32, 8, 8, 8, 8, 8, 6, 6, 4, 8, 8, 64, 128, 32, 8};

}  // namespace detail

[[nodiscard]] constexpr std::string_view name_of(DataType type) {
  return data_type_names[static_cast<std::size_t>(type)];
}

[[nodiscard]] constexpr std::uint32_t bits_of(DataType type) {
  const auto position = static_cast<std::size_t>(type);
  return position < detail::data_type_bits.size() ? detail::data_type_bits[position] : 0;
}

/// Reads kernsel's name (`bf16`) or TensileLite's (`BFloat16`), in any letter case.
[[nodiscard]] inline std::optional<DataType> parse_data_type(std::string_view text) {
  const std::string lower = detail::lowercase(text);
  for (std::size_t i = 0; i < data_type_names.size(); ++i) {
    if (detail::same_text(lower, data_type_names[i]) ||
        detail::same_text(lower, detail::tensile_type_names[i])) {
      return static_cast<DataType>(i);
    }
  }
  return std::nullopt;
}

namespace detail {

/// The types that the multiplier takes for A and B. One name covers both, except for TensileLite's
/// mixed names such as `Float8BFloat8`.
[[nodiscard]] inline std::optional<std::pair<DataType, DataType>> parse_input_types(
    std::string_view text) {
  if (const auto type = parse_data_type(text)) return {{*type, *type}};
  const std::string lower = lowercase(text);
  if (lower == "float8bfloat8") return {{DataType::f8, DataType::bf8}};
  if (lower == "bfloat8float8") return {{DataType::bf8, DataType::f8}};
  if (lower == "float8bfloat8_fnuz") return {{DataType::f8_fnuz, DataType::bf8_fnuz}};
  if (lower == "bfloat8float8_fnuz") return {{DataType::bf8_fnuz, DataType::f8_fnuz}};
  return std::nullopt;
}

}  // namespace detail

KERNSEL_DETAIL_END_NAMESPACE
