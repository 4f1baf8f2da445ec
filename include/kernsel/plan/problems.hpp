#pragma once

#include <cmath>
#include <vector>

#include <kernsel/core/detail/split_mix.hpp>
#include <kernsel/core/problem.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// What `autotune` learns from. A plain list converts to it.
template <class Problem>
struct WeightedProblems {
  WeightedProblems() = default;
  WeightedProblems(std::vector<Problem> all, std::vector<double> importance = {})
      : problems(std::move(all)), weights(std::move(importance)) {}
  WeightedProblems(std::initializer_list<Problem> all) : problems(all) {}

  std::vector<Problem> problems;
  /// One for each problem, or none. Heavy problems are timed first and most. Repeats add up.
  std::vector<double> weights;
};

namespace detail {

/// Evenly in its logarithm. Real sizes are often round, so most are made multiples of 8 or more.
inline std::int64_t size_between(std::int64_t low, std::int64_t high, SplitMix& random) {
  const double fraction = static_cast<double>(random.next() >> 11U) * 0x1p-53;
  const double from = std::log(static_cast<double>(std::max<std::int64_t>(low, 1)));
  const double to = std::log(std::min(static_cast<double>(high) + 1, 0x1p62));
  const auto size = static_cast<std::int64_t>(std::exp(from + fraction * (to - from)));
  std::int64_t step = random.next() % 3 == 0 ? 1 : std::int64_t{8} << (random.next() % 6);
  while (step > 1 && step > size / 2) step /= 2;
  return std::clamp((size + step / 2) / step * step, low, high);
}

/// Without its defaults, so that a leading dimension that was left out follows each drawn size.
template <class Problem>
AnyProblem as_given(const Problem& problem) {
  AnyProblem any;
  for_each_field<Problem>([&](const auto& field) {
    any.values.push_back(static_cast<std::int64_t>(problem.*field.member));
  });
  return any;
}

}  // namespace detail

/// `count` problems whose sizes lie between those of two corners, which come first. Any other field
/// is that of one corner or the other.
inline std::vector<AnyProblem> problems_between(const Schema& schema, const AnyProblem& low,
                                                const AnyProblem& high, std::size_t count = 512,
                                                std::uint64_t seed = 0) {
  std::vector<AnyProblem> problems{low, high};
  // `autotune` names the corner that is at fault.
  if (low.values.size() != schema.fields.size() || high.values.size() != schema.fields.size())
    return problems;
  detail::SplitMix random(seed);
  while (problems.size() < count) {
    AnyProblem& drawn = problems.emplace_back(low);
    for (std::size_t i = 0; i < schema.fields.size(); ++i) {
      const auto [least, most] = std::minmax(low.values[i], high.values[i]);
      const bool is_size = schema.fields[i].role == Role::size && most > 0;
      drawn.values[i] = is_size                  ? detail::size_between(least, most, random)
                        : random.next() % 2 == 0 ? least
                                                 : most;
    }
  }
  problems.resize(count);
  return problems;
}

template <class Problem>
std::vector<Problem> problems_between(const Problem& low, const Problem& high,
                                      std::size_t count = 512, std::uint64_t seed = 0) {
  std::vector<Problem> problems;
  for (const AnyProblem& drawn : problems_between(schema_of<Problem>(), detail::as_given(low),
                                                  detail::as_given(high), count, seed))
    problems.push_back(from_any<Problem>(drawn));
  return problems;
}

KERNSEL_DETAIL_END_NAMESPACE
