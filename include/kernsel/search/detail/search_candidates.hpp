#pragma once

#include <kernsel/search/detail/search_features.hpp>
#include <kernsel/search/detail/search_random.hpp>
#include <kernsel/search/search.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline bool is_open(const Search& search, const Point& point) {
  return !search.tried(point) && search.space().contains(point);
}

/// The valid, untried points that differ from `centre` on one axis. A long axis gives a few at
/// every scale of distance.
inline std::vector<Point> open_neighbours(const Search& search, const Point& centre,
                                          SearchRandom& random) {
  constexpr std::uint32_t short_axis = 32;
  std::vector<Point> result;
  Point point = centre;
  for (std::size_t a = 0; a < centre.size(); ++a) {
    const auto count = static_cast<std::uint32_t>(search.space().axes[a].values.size());
    const auto offer = [&](std::uint32_t position) {
      point[a] = position;
      if (position != centre[a] && is_open(search, point)) result.push_back(point);
    };
    if (count <= short_axis) {
      for (std::uint32_t position = 0; position < count; ++position) offer(position);
    } else {
      for (std::uint64_t scale = 1; scale < count; scale *= 2) {
        const auto step = static_cast<std::uint32_t>(scale) + random.below(scale);
        if (step <= centre[a]) offer(centre[a] - step);
        if (step < count - centre[a]) offer(centre[a] + step);
      }
    }
    point[a] = centre[a];
  }
  return result;
}

/// Up to `count` valid, untried points with a round value on every axis that has one.
inline std::vector<Point> open_round_points(const Search& search,
                                            const std::vector<AxisLevels>& axes, std::size_t count,
                                            SearchRandom& random) {
  constexpr int max_draws = 512;
  std::vector<Point> result;
  Point point(axes.size());
  for (int drawn = 0; drawn < max_draws && result.size() < count; ++drawn) {
    for (std::size_t a = 0; a < axes.size(); ++a) {
      const std::vector<std::uint32_t>& round = axes[a].round_positions();
      point[a] = round.empty() ? random.below(search.space().axes[a].values.size())
                               : round[random.below(round.size())];
    }
    if (is_open(search, point)) result.push_back(point);
  }
  // Constraints may leave one round point to be drawn many times.
  std::sort(result.begin(), result.end());
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

/// A random sample of a space's valid points. It is gathered a little at each call, so that a
/// sparse space is covered in time and no one suggestion pays for it.
class CandidatePool {
 public:
  CandidatePool(const SearchSpace& space, std::uint64_t seed) : shuffle_(space, seed) {}

  /// Up to `count` untried points, in random order.
  std::vector<Point> sample(const Search& search, std::size_t count, SearchRandom& random) {
    const std::size_t wanted = std::min(points_.size() + count, max_points);
    for (std::size_t drawn = 0; drawn < max_draws && points_.size() < wanted; ++drawn) {
      std::optional<Point> point = draw(search.space());
      if (!point) break;
      if (search.space().contains(*point)) points_.push_back(std::move(*point));
    }
    std::vector<Point> result;
    while (result.size() < std::min(count, points_.size())) {
      const std::size_t i = result.size();
      std::swap(points_[i], points_[i + random.below(points_.size() - i)]);
      if (search.tried(points_[i])) {
        std::swap(points_[i], points_.back());
        points_.pop_back();
      } else {
        result.push_back(points_[i]);
      }
    }
    return result;
  }

  /// A combination, valid or not, that the pool has not seen and will not see again.
  std::optional<Point> draw(const SearchSpace& space) { return shuffle_.next(space); }

 private:
  static constexpr std::size_t max_draws = 2048;
  static constexpr std::size_t max_points = 32768;

  Shuffle shuffle_;
  std::vector<Point> points_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
