#pragma once

#include <optional>

#include <kernsel/core/detail/split_mix.hpp>
#include <kernsel/search/search_space.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

class SearchRandom : public SplitMix {
 public:
  explicit SearchRandom(std::uint64_t seed) : SplitMix(mixed(seed)) {}

  std::uint32_t below(std::size_t count) {
    return static_cast<std::uint32_t>(((next() >> 32U) * count) >> 32U);
  }
};

/// Visits every combination of a space once, in random order and constant memory. An uncountable
/// space is sampled for ever instead.
class Shuffle {
 public:
  Shuffle(const SearchSpace& space, std::uint64_t seed)
      : random_(seed), key_(random_.next()), count_(space.combinations()) {
    while (half_bits_ < 32 && (count_ >> (2 * half_bits_)) != 0) ++half_bits_;
  }

  std::optional<Point> next(const SearchSpace& space) {
    if (count_ == SearchSpace::uncountable) {
      Point point;
      for (const Axis& axis : space.axes) point.push_back(random_.below(axis.values.size()));
      return point;
    }
    if (visited_ == count_) return std::nullopt;
    // Following a cycle until it comes back in range keeps the mapping one to one.
    std::uint64_t number = permuted(visited_++);
    while (number >= count_) number = permuted(number);
    return space.point_at(number);
  }

 private:
  // A Feistel network, which permutes the numbers of 2 * half_bits_ bits.
  [[nodiscard]] std::uint64_t permuted(std::uint64_t number) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    std::uint64_t left = number >> half_bits_;
    std::uint64_t right = number & mask;
    for (std::uint64_t round = 0; round < 6; ++round) {
      left ^= SearchRandom::mixed(key_ + (round << 32U) + right) & mask;
      std::swap(left, right);
    }
    return (left << half_bits_) | right;
  }

  SearchRandom random_;
  std::uint64_t key_;
  std::uint64_t count_;
  std::uint64_t visited_ = 0;
  unsigned half_bits_ = 2;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
