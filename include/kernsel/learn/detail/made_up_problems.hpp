#pragma once

#include <cmath>

#include <kernsel/core/detail/nearest_problems.hpp>
#include <kernsel/learn/detail/draws.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// A problem that was not measured, and the position of the measured one that it was made from.
struct MadeUpProblem {
  AnyProblem problem;
  std::uint32_t source;
};

/// The measured problems, and then others like them, up to `count`. The sizes stay within their
/// measured ranges and mostly keep their alignment.
inline std::vector<MadeUpProblem> problems_like(const Schema& schema,
                                                const std::vector<MadeUpProblem>& measured,
                                                std::size_t count, Draws& draws) {
  constexpr std::int64_t max_aligned = 256;
  const std::vector<std::size_t> sizes = positions_of(schema, Role::size);
  std::vector<std::int64_t> least = measured[0].problem.values;
  std::vector<std::int64_t> greatest = least;
  for (const MadeUpProblem& each : measured) {
    for (const std::size_t size : sizes) {
      least[size] = std::min(least[size], each.problem.values[size]);
      greatest[size] = std::max(greatest[size], each.problem.values[size]);
    }
  }
  const auto any = [&]() -> const MadeUpProblem& { return measured[draws.below(measured.size())]; };

  std::vector<MadeUpProblem> result = measured;
  while (result.size() < count) {
    const MadeUpProblem& source = any();
    MadeUpProblem made = source;
    // A few take each size from another problem, which reaches the corners.
    const float mixing = draws.below(8) == 0 ? 1 : 0.1F;
    for (const std::size_t size : sizes) {
      std::int64_t& value = made.problem.values[size];
      if (draws.fraction() < mixing) value = any().problem.values[size];
      if (value < 1 || value > std::int64_t{1} << 52 || draws.below(6) == 0) continue;
      const std::int64_t like =
          (draws.below(4) == 0 ? any().problem.values[size] : value) | max_aligned;
      const auto lowest_bit = static_cast<std::int64_t>(1)
                              << __builtin_ctzll(static_cast<std::uint64_t>(like));
      const std::int64_t step = lowest_bit <= value ? lowest_bit : 1;
      const double moved =
          static_cast<double>(value) * std::exp2(1.2 * (draws.fraction() - draws.fraction()));
      value = std::clamp<std::int64_t>(std::llround(moved / static_cast<double>(step)) * step,
                                       least[size], greatest[size]);
    }
    // An extra field follows a size that it equals, as a dense leading dimension does.
    for (const std::size_t extra : positions_of(schema, Role::extra)) {
      for (const std::size_t size : sizes) {
        if (source.problem.values[extra] == source.problem.values[size])
          made.problem.values[extra] = made.problem.values[size];
      }
    }
    result.push_back(std::move(made));
  }
  return result;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
