#pragma once

#include <cstdint>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What to do with a field of hipBLASLt's or rocBLAS's files that kernsel does not know, and that
/// might change that library's answers. An unknown node, predicate or type is always refused.
enum class UnknownFields : std::uint8_t {
  refuse,
  estimate,  ///< Pass over it, and mark every selection that it could affect as `estimated`.
};

KERNSEL_DETAIL_END_NAMESPACE
