#pragma once

#include <algorithm>
#include <cstdint>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A position in some list, and the value that it is ranked by.
struct Placed {
  double value;
  std::uint32_t position;

  friend bool operator<(const Placed& a, const Placed& b) {
    return a.value != b.value ? a.value < b.value : a.position < b.position;
  }
};

/// Calls `take` on each item, least first, until that returns true. It sorts only as far as it
/// goes.
template <class Items, class Take>
bool in_ascending_order(Items& items, const Take& take) {
  const auto is_later = [](const Placed& a, const Placed& b) { return b < a; };
  std::make_heap(items.begin(), items.end(), is_later);
  for (auto end = items.end(); end != items.begin();) {
    std::pop_heap(items.begin(), end--, is_later);
    if (take(*end)) return true;
  }
  return false;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
