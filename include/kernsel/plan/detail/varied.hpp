#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include <kernsel/core/schema.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::planning {

/// Reorders positions of problems, given quickest first, so that the first few show most faults of
/// a kernel: each brings kinds, and remainders of sizes, that those before it lack.
inline std::vector<std::uint32_t> most_varied(const Schema& schema,
                                              const std::vector<AnyProblem>& problems,
                                              std::vector<std::uint32_t> order) {
  constexpr std::size_t max_chosen = 16;
  constexpr std::size_t max_compared = 1024;
  using Trait = std::pair<std::size_t, std::int64_t>;
  const auto traits_of = [&](std::uint32_t problem) {
    std::vector<Trait> traits;
    for (std::size_t i = 0; i < schema.fields.size(); ++i) {
      const std::int64_t value = problems[problem].values[i];
      if (schema.fields[i].role == Role::kind) {
        traits.emplace_back(i, value);
        continue;
      }
      traits.emplace_back(i, value % 2 != 0 ? 0 : value % 8 != 0 ? 1 : value % 64 != 0 ? 2 : 3);
      traits.emplace_back(i, value < 32 ? 4 : value < 1024 ? 5 : 6);
    }
    return traits;
  };
  std::set<Trait> seen;
  // The slowest quarter would take most of the time.
  const std::size_t compared = std::min(order.size() - order.size() / 4, max_compared);
  for (std::size_t next = 0; next < std::min(compared, max_chosen); ++next) {
    std::pair<std::ptrdiff_t, std::size_t> best{0, next};
    for (std::size_t i = next; i < compared; ++i) {
      const std::vector<Trait> traits = traits_of(order[i]);
      const auto news = std::count_if(traits.begin(), traits.end(),
                                      [&](const Trait& trait) { return seen.count(trait) == 0; });
      if (news > best.first) best = {news, i};
    }
    std::swap(order[next], order[best.second]);
    for (const Trait& trait : traits_of(order[next])) seen.insert(trait);
  }
  return order;
}

}  // namespace detail::planning
KERNSEL_DETAIL_END_NAMESPACE
