#pragma once

#include <algorithm>

#include <kernsel/core/request.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Limits stricter(Limits a, const Limits& b) {
  const auto lower = [](auto x, auto y) { return x == 0 || (y != 0 && y < x) ? y : x; };
  a.workspace = std::min(a.workspace, b.workspace);
  a.alignment = std::min(a.alignment, b.alignment);
  a.lds_bytes = lower(a.lds_bytes, b.lds_bytes);
  a.cu_budget = lower(a.cu_budget, b.cu_budget);
  a.required = a.required | b.required;
  a.excluded = a.excluded | b.excluded;
  if (a.scheduling == Scheduling::standard) a.scheduling = b.scheduling;
  a.deterministic_only = a.deterministic_only || b.deterministic_only;
  return a;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
