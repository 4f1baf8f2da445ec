#pragma once

#include <kernsel/search/detail/gaussian_process.hpp>
#include <kernsel/search/detail/search_random.hpp>
#include <kernsel/search/search.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Follows a search's evaluations and says which candidate promises most. A point's score is the
/// best time over its own, so that the model attends to the fast points and not to the hopeless.
class SearchModel {
 public:
  struct Choice {
    std::optional<Point> point;
    double promise = -1;
  };

  explicit SearchModel(const SearchSpace& space)
      : process_(std::vector<AxisLevels>(space.axes.begin(), space.axes.end())) {}

  [[nodiscard]] const std::vector<AxisLevels>& axes() const { return process_.axes(); }

  /// The search must have a best point.
  void update(const Search& search, SearchRandom& random) {
    const std::vector<Evaluation>& all = search.evaluations();
    for (; seen_ < all.size(); ++seen_) kept_.push_back(seen_);
    const bool full = kept_.size() > max_kept;
    if (full) kept_ = thinned(all, kept_, max_kept * 3 / 4, random);
    if (full || all.size() >= next_fit_) {
      const std::vector<std::size_t> chosen = thinned(all, kept_, max_fitted, random);
      std::vector<Point> points;
      points.reserve(chosen.size());
      for (const std::size_t i : chosen) points.push_back(all[i].point);
      process_.fit(points, scores(search, chosen));
      next_fit_ = all.size() + all.size() / 8 + 1;
    }
    while (process_.size() < kept_.size()) process_.add(all[kept_[process_.size()]].point);
    process_.set_scores(scores(search, kept_));
  }

  /// The candidate expected to exceed the best score plus `margin` by most.
  [[nodiscard]] Choice choose(const std::vector<Point>& candidates, double margin) {
    // A variance costs far more than its bound, so only the best by their bounds get one.
    std::vector<std::pair<double, std::size_t>> bounds;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      bounds.emplace_back(-process_.rough_belief(candidates[i]).improvement_on(1 + margin), i);
    }
    std::sort(bounds.begin(), bounds.end());
    bounds.resize(std::min(bounds.size(), max_examined));
    Choice best;
    for (const auto& [negated_bound, i] : bounds) {
      if (-negated_bound <= best.promise) break;
      const double promise = process_.belief(candidates[i]).improvement_on(1 + margin);
      if (promise > best.promise) best = {candidates[i], promise};
    }
    return best;
  }

 private:
  // These bound the cost of a suggestion, however long the search runs.
  static constexpr std::size_t max_kept = 256;
  static constexpr std::size_t max_fitted = 80;
  static constexpr std::size_t max_examined = 24;

  // At most `count` of the evaluations: half the fastest, and half drawn from the rest.
  static std::vector<std::size_t> thinned(const std::vector<Evaluation>& all,
                                          std::vector<std::size_t> chosen, std::size_t count,
                                          SearchRandom& random) {
    if (chosen.size() <= count) return chosen;
    std::stable_sort(chosen.begin(), chosen.end(), [&](std::size_t a, std::size_t b) {
      return all[a].time.value_or(HUGE_VAL) < all[b].time.value_or(HUGE_VAL);
    });
    for (std::size_t i = count / 2; i < count; ++i) {
      std::swap(chosen[i], chosen[i + random.below(chosen.size() - i)]);
    }
    chosen.resize(count);
    return chosen;
  }

  // A failure counts as a little worse than the slowest success, since a score of zero would drown
  // the differences among the rest.
  static std::vector<double> scores(const Search& search, const std::vector<std::size_t>& chosen) {
    const std::vector<Evaluation>& all = search.evaluations();
    const double best = *search.best()->time;
    double slowest = best;
    for (const std::size_t i : chosen) slowest = std::max(slowest, all[i].time.value_or(best));
    std::vector<double> result;
    result.reserve(chosen.size());
    for (const std::size_t i : chosen)
      result.push_back(best / all[i].time.value_or(1.25 * slowest));
    return result;
  }

  GaussianProcess process_;
  std::vector<std::size_t> kept_;  // The evaluations that the process holds, in its order.
  std::size_t seen_ = 0;
  std::size_t next_fit_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
