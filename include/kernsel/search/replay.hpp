#pragma once

#include <algorithm>
#include <memory>
#include <unordered_map>

#include <kernsel/search/search.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A space whose every valid point was measured, so that a strategy can be judged with no device.
class RecordedSpace {
 public:
  /// Each row is a different point of the axes. A combination with no row is invalid.
  RecordedSpace(std::vector<Axis> axes, std::vector<Evaluation> rows) : rows_(std::move(rows)) {
    auto row_of = std::make_shared<RowOf>();
    auto listed = std::make_shared<std::vector<Point>>();
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      row_of->emplace(rows_[i].point, i);
      listed->push_back(rows_[i].point);
      optimum_ = std::min(optimum_, rows_[i].time.value_or(HUGE_VAL));
    }
    // Otherwise a file sorted by time would give its optimum away.
    std::sort(listed->begin(), listed->end());
    row_of_ = row_of;
    space_ = {std::move(axes), [row_of](const Point& point) { return row_of->count(point) != 0; },
              listed};
  }

  [[nodiscard]] const SearchSpace& space() const { return space_; }
  [[nodiscard]] const std::vector<Evaluation>& rows() const { return rows_; }

  /// The rows that a search tries, in order. It learns a time only by spending an evaluation on it.
  [[nodiscard]] std::vector<std::size_t> replay(const Strategy& strategy, std::size_t budget,
                                                std::uint64_t seed) const {
    return replay_with({}, strategy, budget, seed);
  }

  /// The same, guided by priors whose points are on this space's axes.
  [[nodiscard]] std::vector<std::size_t> replay_with(std::vector<Prior> priors,
                                                     const Strategy& strategy, std::size_t budget,
                                                     std::uint64_t seed) const {
    Search search(space_, strategy, seed, {}, std::move(priors));
    std::vector<std::size_t> tried;
    while (tried.size() < budget) {
      const std::optional<Point> point = search.ask();
      if (!point) break;
      tried.push_back(row_of_->at(*point));
      search.tell(*point, rows_[tried.back()].time);
    }
    return tried;
  }

  /// The optimum over the best time among the first `budget` rows tried, or 0 if they all failed.
  [[nodiscard]] double fraction_of_optimum(const std::vector<std::size_t>& tried,
                                           std::size_t budget) const {
    double fraction = 0;
    for (std::size_t i = 0; i < std::min(budget, tried.size()); ++i) {
      if (const auto time = rows_[tried[i]].time) fraction = std::max(fraction, optimum_ / *time);
    }
    return fraction;
  }

 private:
  using RowOf = std::unordered_map<Point, std::size_t, detail::PointHash>;

  std::vector<Evaluation> rows_;
  std::shared_ptr<const RowOf> row_of_;
  SearchSpace space_;
  double optimum_ = HUGE_VAL;
};

KERNSEL_DETAIL_END_NAMESPACE
