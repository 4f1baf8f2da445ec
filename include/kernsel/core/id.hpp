#pragma once

#include <cstdint>
#include <string_view>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The identity of a solution, engine or policy: the hash of its name.
using Id = std::int64_t;

/// 64-bit FNV-1a, except that an empty name gives 0. hipDNN derives its ids the same way.
[[nodiscard]] constexpr Id id_of(std::string_view name) {
  if (name.empty()) return 0;
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char byte : name) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return static_cast<Id>(hash);
}

KERNSEL_DETAIL_END_NAMESPACE
