#pragma once

#include <cstddef>
#include <optional>

#include <kernsel/core/detail/function_ref.hpp>
#include <kernsel/core/log.hpp>
#include <kernsel/core/request.hpp>
#include <kernsel/core/solution.hpp>
#include <kernsel/model/simd.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct SelectOptions {
  /// The cache grows to about this size, and then forgets its oldest answers. 0 turns it off.
  std::size_t cache_bytes = std::size_t{2} << 20U;

  /// Whether a device with no table of its own uses that of the nearest CU count of its
  /// architecture. Unset, hipBLASLt's libraries do not borrow and all others do.
  std::optional<bool> borrow;

  /// Whether a short list from one of hipBLASLt's libraries is filled with other admitted
  /// solutions.
  bool top_up = true;

  /// Passes over exact, range and nearest tables.
  bool models_only = false;

  /// Replaces the scheduling of every request.
  std::optional<Scheduling> forced_scheduling;

  /// Considers no solution but the one with this index.
  std::optional<std::int64_t> forced_index;

  /// Networks use the widest path that the processor has, up to this one.
  Simd widest_simd = Simd::avx512;

  Logger logger;
};

/// What `find_all_solutions` asks of a solution, beside being for the device.
enum class SearchType : std::uint8_t {
  admitted,     ///< It passes admission. TensileLite's DEFAULT.
  kind_only,    ///< It serves the problem's kind, whatever the sizes. GEMM_TYPE_ONLY.
  device_only,  ///< Nothing. HARDWARE_ONLY.
};

/// The caller's own test, applied after admission: false refuses the solution.
using SolutionFilter = detail::FunctionRef<bool(const Solution&)>;

KERNSEL_DETAIL_END_NAMESPACE
