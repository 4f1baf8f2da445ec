#pragma once

#include <cstdint>
#include <string_view>

#include <kernsel/core/admission.hpp>
#include <kernsel/core/detail/kernel_name.hpp>
#include <kernsel/core/id.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct DeviceCondition;

namespace detail {

class Predicate;

/// What `kernel_name` expands.
using StoredKernelName = std::string_view;

/// Where a solution applies. A null member rules nothing out.
struct Applicability {
  const DeviceCondition* device = nullptr;
  const Predicate* problem = nullptr;
  const std::uint32_t* parameters = nullptr;  ///< For the problem type's own admission.
  const Predicate* kind = nullptr;            ///< Stands in for `problem` when sizes are ignored.
};

}  // namespace detail

/// One solution of a library, valid for as long as the library is.
struct alignas(64) Solution {
  detail::Applicability applicability;
  Needs needs;             ///< For every problem; a Selection has the workspace for one.
  std::int64_t index = 0;  ///< Unique in this library, and meaningless outside it.
  std::string_view name;
  detail::StoredKernelName stored_kernel;
  std::string_view part;             ///< Its part; hipBLASLt's code object is this name plus `.co`.
  std::uint32_t engine_version = 0;  ///< That of its engine when it was tuned; 0 for any.

  [[nodiscard]] Id id() const { return id_of(name); }
  /// The kernel's symbol, if the library records it.
  [[nodiscard]] std::string kernel() const { return detail::kernel_name(stored_kernel, name); }
};

KERNSEL_DETAIL_END_NAMESPACE
