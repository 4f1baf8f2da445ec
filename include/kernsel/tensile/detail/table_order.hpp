#pragma once

#include <algorithm>
#include <cstddef>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The partitioning of the GNU C++ library's quicksort, which is all that moves equal entries.
template <class Entry, class Below>
void partition_as_gnu(Entry* begin, Entry* end, std::size_t levels, const Below& below) {
  for (; end - begin > 16 && levels > 0; --levels) {
    Entry* const a = begin + 1;
    Entry* const b = begin + (end - begin) / 2;
    Entry* const c = end - 1;
    Entry* pivot = nullptr;
    if (below(*a, *b)) {
      pivot = below(*b, *c) ? b : (below(*a, *c) ? c : a);
    } else {
      pivot = below(*a, *c) ? a : (below(*b, *c) ? c : b);
    }
    std::iter_swap(begin, pivot);
    Entry* up = begin + 1;
    for (Entry* down = end - 1;; std::iter_swap(up++, down--)) {
      while (below(*up, *begin)) ++up;
      while (below(*begin, *down)) --down;
      if (up >= down) break;
    }
    partition_as_gnu(up, end, levels - 1, below);
    end = up;
  }
}

template <class Entry, class Below>
bool is_strictly_sorted(const Entry* begin, const Entry* end, const Below& below) {
  return std::adjacent_find(begin, end,
                            [&](const Entry& a, const Entry& b) { return !below(a, b); }) == end;
}

/// Sorts a table as Tensile's `std::sort` does, whichever C++ library compiles this. Some shipped
/// tables repeat keys with different solutions, so the order of ties decides answers.
template <class Entry, class Below>
void sort_as_tensile(Entry* begin, Entry* end, const Below& below) {
  if (is_strictly_sorted(begin, end, below)) return;
  std::size_t levels = 0;
  for (auto count = end - begin; count > 1; count /= 2) levels += 2;
  partition_as_gnu(begin, end, levels, below);
  std::stable_sort(begin, end, below);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
