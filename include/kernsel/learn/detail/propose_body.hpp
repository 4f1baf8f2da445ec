#pragma once

#include <set>

#include <kernsel/learn/detail/remove_suspects.hpp>
#include <kernsel/learn/propose.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail::learning {

/// About the geometric mean, and a multiple of whatever divides both, so that it stays valid.
inline std::int64_t size_between(std::int64_t a, std::int64_t b) {
  const auto [low, high] = std::minmax(a, b);
  if (low < 0 || low == high) return low;
  const std::int64_t step = std::gcd(low, high);
  const std::int64_t fewest = low / step;
  const std::int64_t most = high / step;
  const double mean = std::sqrt(static_cast<double>(fewest) * static_cast<double>(most));
  return std::clamp<std::int64_t>(std::llround(std::min(mean, 0x1p62)), fewest, most) * step;
}

/// Between two problems of one kind. An extra field follows a size that it equals in both, as a
/// dense leading dimension does, and otherwise takes the larger value.
inline AnyProblem problem_between(const Schema& schema, const AnyProblem& a, const AnyProblem& b) {
  const std::vector<std::size_t> sizes = positions_of(schema, Role::size);
  AnyProblem between = a;
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    const bool is_like_a_size = std::any_of(sizes.begin(), sizes.end(), [&](std::size_t size) {
      return a.values[i] == a.values[size] && b.values[i] == b.values[size];
    });
    between.values[i] = is_like_a_size ? size_between(a.values[i], b.values[i])
                                       : std::max(a.values[i], b.values[i]);
  }
  return between;
}

/// What even the best single solution loses on these problems: 0 if they agree on a winner.
inline double disagreement(const Times& times, const std::vector<NearestProblems::Found>& around) {
  double best = 0;
  for (const NearestProblems::Found& source : around) {
    for (const Cell& leader : times.rows[source.row].ranked(2)) {
      double sum = 0;
      for (const NearestProblems::Found& found : around) {
        const Cell* cell = times.rows[found.row].find(leader.solution);
        sum += cell != nullptr ? cell->relative : times.rows[found.row].slowest();
      }
      best = std::max(best, sum / static_cast<double>(around.size()));
    }
  }
  return 1 - best;
}

}  // namespace detail::learning

KERNSEL_DETAIL_INLINE Result<std::vector<AnyProblem>> propose_problems(
    const TimingTable& table, std::size_t count, const std::vector<AnyProblem>& candidates) {
  using detail::NearestProblems;
  constexpr std::size_t around = 6;
  constexpr double least_doubt = 0.01;
  constexpr double farthest_octaves = 64;

  KERNSEL_ASSIGN(detail::Times times, detail::times_of(table));
  KERNSEL_TRY(detail::check_fields(table.schema, candidates));
  detail::learning::remove_suspects(times);
  const NearestProblems neighbours = times.neighbours();
  std::set<AnyProblem> open(candidates.begin(), candidates.end());
  for (std::size_t row = 0; candidates.empty() && row < times.rows.size(); ++row) {
    const AnyProblem& problem = times.rows[row].problem;
    for (const NearestProblems::Found& found : neighbours.nearest(problem, around + 1)) {
      open.insert(
          detail::learning::problem_between(table.schema, problem, times.rows[found.row].problem));
    }
  }
  for (const AnyProblem& problem : table.problems) open.erase(problem);

  struct Candidate {
    const AnyProblem* problem;
    std::vector<std::int64_t> kind;
    NearestProblems::Point point;
    double distance;
    double doubt;
  };
  std::vector<Candidate> left;
  for (const AnyProblem& problem : open) {
    const std::vector<NearestProblems::Found> found = neighbours.nearest(problem, around);
    left.push_back({&problem, neighbours.kind_of(problem), neighbours.point_of(problem),
                    found.empty() ? farthest_octaves : found.front().distance,
                    least_doubt + detail::learning::disagreement(times, found)});
  }
  std::vector<AnyProblem> proposed;
  while (proposed.size() < count && !left.empty()) {
    const auto best = std::max_element(left.begin(), left.end(), [](const auto& a, const auto& b) {
      return a.distance * a.doubt < b.distance * b.doubt;
    });
    std::swap(*best, left.back());
    const Candidate taken = std::move(left.back());
    left.pop_back();
    proposed.push_back(*taken.problem);
    for (Candidate& other : left) {
      if (other.kind != taken.kind) continue;
      other.distance =
          std::min(other.distance, NearestProblems::distance(other.point, taken.point));
    }
  }
  return proposed;
}

KERNSEL_DETAIL_END_NAMESPACE
