#pragma once

#include <kernsel/tree/detail/ascending.hpp>
#include <kernsel/tree/detail/node.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr float no_score = -std::numeric_limits<float>::infinity();

/// The position of the first highest score, or `count` if all are `no_score` or not numbers.
inline std::size_t highest_score(const float* scores, std::size_t count) {
  using Lanes [[gnu::vector_size(16)]] = float;
  constexpr std::size_t block = 16;
  const auto larger = [](auto a, auto b) { return a > b ? a : b; };
  float highest = no_score;
  std::size_t start = count;
  for (std::size_t i = 0; i < count; i += block) {
    float peak = no_score;
    if (i + block <= count) {
      Lanes peaks{no_score, no_score, no_score, no_score};
      for (std::size_t j = 0; j < block; j += 4) {
        Lanes lanes;
        std::memcpy(&lanes, scores + i + j, sizeof lanes);
        peaks = larger(lanes, peaks);
      }
      peak = larger(larger(peaks[0], peaks[1]), larger(peaks[2], peaks[3]));
    } else {
      for (std::size_t j = i; j < count; ++j) peak = larger(scores[j], peak);
    }
    start = peak > highest ? i : start;
    highest = larger(peak, highest);
  }
  while (start < count && scores[start] != highest) ++start;
  return start;
}

/// Offers solutions by descending score, the earlier first on a tie, and overwrites `scores`.
/// `evidence_for(position, score)` gives each offer's Evidence. True when the search is done.
template <class EvidenceFor>
bool offer_by_score(TreeSearch& search, Span<const Solution*> solutions, float* scores,
                    const EvidenceFor& evidence_for) {
  // Each pick costs a pass over the scores, so a long walk sorts the rest instead.
  constexpr std::size_t patience = 16;
  const auto offer = [&](std::size_t position, float score) {
    return search.admits(*solutions[position]) &&
           search.offer(*solutions[position], evidence_for(position, score));
  };
  for (std::size_t picks = 0; picks < patience; ++picks) {
    const std::size_t best = highest_score(scores, solutions.size());
    if (best == solutions.size()) return false;
    if (offer(best, std::exchange(scores[best], no_score))) return true;
  }
  SmallVector<Placed, 512> rest;
  for (std::size_t i = 0; i < solutions.size(); ++i) {
    if (scores[i] > no_score) rest.push_back({-scores[i], static_cast<std::uint32_t>(i)});
  }
  return in_ascending_order(
      rest, [&](const Placed& next) { return offer(next.position, scores[next.position]); });
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
