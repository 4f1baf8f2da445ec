#pragma once

#include <cstdint>

#include <kernsel/core/data_type.hpp>

namespace gpu {

enum class DataType : std::uint8_t { f32, f16 };

constexpr kernsel::DataType in_kernsel(DataType type) {
  return type == DataType::f32 ? kernsel::DataType::f32 : kernsel::DataType::f16;
}

constexpr int bytes_of(DataType type) { return type == DataType::f32 ? 4 : 2; }

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace gpu
