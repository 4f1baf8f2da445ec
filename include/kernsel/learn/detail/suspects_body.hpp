#pragma once

#include <kernsel/learn/detail/remove_suspects.hpp>
#include <kernsel/learn/suspects.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

KERNSEL_DETAIL_INLINE Result<std::vector<Suspect>> find_suspects(const TimingTable& table) {
  KERNSEL_ASSIGN(detail::Times times, detail::times_of(table));
  std::vector<Suspect> suspects = detail::learning::remove_suspects(times);
  const auto surprise = [](const Suspect& suspect) {
    return std::abs(std::log(suspect.time_us / suspect.expected_us));
  };
  std::stable_sort(suspects.begin(), suspects.end(),
                   [&](const Suspect& a, const Suspect& b) { return surprise(a) > surprise(b); });
  return suspects;
}

KERNSEL_DETAIL_END_NAMESPACE
