#pragma once

#include <kernsel/search/detail/search_random.hpp>
#include <kernsel/search/search.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Every point in order, with the last axis moving fastest.
[[nodiscard]] inline Strategy exhaustive_search() {
  return [number = std::uint64_t{0}](const Search& search) mutable -> std::optional<Point> {
    if (number == search.space().combinations()) return std::nullopt;
    return search.space().point_at(number++);
  };
}

/// Every point, in an order drawn from the search's seed.
[[nodiscard]] inline Strategy random_search() {
  return [shuffle = std::optional<detail::Shuffle>()](const Search& search) mutable {
    if (!shuffle) shuffle.emplace(search.space(), search.seed());
    return shuffle->next(search.space());
  };
}

KERNSEL_DETAIL_END_NAMESPACE
