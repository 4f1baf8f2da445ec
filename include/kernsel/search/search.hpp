#pragma once

#include <cmath>
#include <optional>
#include <unordered_set>
#include <utility>

#include <kernsel/search/search_space.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

class Search;

/// Proposes the next point, or nothing when it has no more. Each search works on a copy of its
/// own, so a mutable lambda may keep state. Invalid and repeated points are skipped at no cost.
using Strategy = std::function<std::optional<Point>(const Search&)>;

struct Evaluation {
  Point point;
  std::optional<double> time;  ///< In any one unit. Empty for a failure.
};

/// The times of some points on another device, or before a kernel changed. They guide a search.
using Prior = std::vector<Evaluation>;

namespace detail {

struct PointHash {
  std::size_t operator()(const Point& point) const {
    std::uint64_t hash = 0;
    for (const std::uint32_t position : point) hash = (hash + position + 1) * 0x9E3779B97F4A7C15U;
    return static_cast<std::size_t>(hash ^ (hash >> 32U));
  }
};

using PointSet = std::unordered_set<Point, PointHash>;

}  // namespace detail

/// One search of one space: ask for a point, measure it, tell the time. The caller keeps the
/// budget.
class Search {
 public:
  /// `starts` are asked first, in order: the default setting, and the winners of similar problems.
  Search(SearchSpace space, Strategy strategy, std::uint64_t seed = 1,
         std::vector<Point> starts = {}, std::vector<Prior> priors = {})
      : space_(std::move(space)),
        strategy_(std::move(strategy)),
        seed_(seed),
        starts_(std::move(starts)),
        priors_(std::move(priors)) {}

  /// A valid point that was never asked or told, or nothing when the search is over. Several
  /// points may be asked before their times are told.
  [[nodiscard]] std::optional<Point> ask() {
    while (next_start_ < starts_.size()) {
      if (const Point& start = starts_[next_start_++]; claim(start)) return start;
    }
    if (!strategy_ || gave_up_ || space_.combinations() == 0) return std::nullopt;
    for (std::uint64_t skipped = 0; skipped < max_skipped; ++skipped) {
      std::optional<Point> point = strategy_(*this);
      if (!point || claim(*point)) return point;
    }
    gave_up_ = true;
    return std::nullopt;
  }

  /// The point need not have been asked, so stored measurements can be told first. No time, or one
  /// that is not positive and finite, is a failure. A point outside the axes is ignored.
  void tell(const Point& point, std::optional<double> time) {
    if (!space_.spans(point)) return;
    if (time && !(std::isfinite(*time) && *time > 0)) time.reset();
    if (time && (!best_ || *time < *evaluations_[*best_].time)) best_ = evaluations_.size();
    tried_.insert(point);
    evaluations_.push_back({point, time});
  }

  [[nodiscard]] const SearchSpace& space() const { return space_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  [[nodiscard]] const std::vector<Prior>& priors() const { return priors_; }
  /// What was told, in order.
  [[nodiscard]] const std::vector<Evaluation>& evaluations() const { return evaluations_; }
  /// The fastest so far, or null. The pointer lasts until the next `tell`.
  [[nodiscard]] const Evaluation* best() const { return best_ ? &evaluations_[*best_] : nullptr; }
  /// Whether the point was asked or told.
  [[nodiscard]] bool tried(const Point& point) const { return tried_.count(point) != 0; }
  /// Whether the search ended on millions of invalid or repeated proposals, when valid points may
  /// remain.
  [[nodiscard]] bool gave_up() const { return gave_up_; }

 private:
  /// A search ends after this many proposals in a row that are invalid or repeated.
  static constexpr std::uint64_t max_skipped = 1U << 24U;

  bool claim(const Point& point) {
    return !tried(point) && space_.contains(point) && tried_.insert(point).second;
  }

  SearchSpace space_;
  Strategy strategy_;
  std::uint64_t seed_;
  std::vector<Point> starts_;
  std::vector<Prior> priors_;
  std::size_t next_start_ = 0;
  detail::PointSet tried_;
  std::vector<Evaluation> evaluations_;
  std::optional<std::size_t> best_;
  bool gave_up_ = false;
};

KERNSEL_DETAIL_END_NAMESPACE
