#pragma once

#include <cstdint>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Times of different modes are never compared.
enum class CacheMode : std::uint8_t {
  cold,  ///< The operands were evicted from the device's caches before each launch.
  warm,
};

KERNSEL_DETAIL_END_NAMESPACE
