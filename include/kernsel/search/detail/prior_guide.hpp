#pragma once

#include <map>

#include <kernsel/search/detail/cholesky.hpp>
#include <kernsel/search/detail/search_candidates.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Chooses a search's first points among those that did best elsewhere. A point's log speed is
/// taken to be that of the priors' mean, plus a leaning to one prior, plus what is new about this
/// device, which is alike for similar points.
class PriorGuide {
 public:
  explicit PriorGuide(const Search& search)
      : axes_(search.space().axes.begin(), search.space().axes.end()) {
    for (const Prior& prior : search.priors()) {
      Scores scores = scores_of(prior, search.space());
      if (!scores.empty() && is_smooth(scores, search.space()))
        priors_.push_back(std::move(scores));
    }
    Scores mean;
    for (const Scores& scores : priors_) {
      add_best(scores, 24, search.space());
      for (const auto& [point, score] : scores) mean[point] += score;
    }
    add_best(mean, 48, search.space());
  }

  /// Nothing once the priors have had their turn.
  std::optional<Point> next(const Search& search) {
    if (guided_ >= max_guided || candidates_.empty()) return std::nullopt;
    std::vector<Known> seen;
    std::vector<double> surprises;
    Cholesky factor;
    double best = -HUGE_VAL;
    for (const Evaluation& evaluation : search.evaluations()) {
      const auto known = candidates_.find(evaluation.point);
      if (known == candidates_.end() || !evaluation.time) continue;
      seen.push_back(known->second);
      surprises.push_back(std::log(*search.best()->time / *evaluation.time) -
                          known->second.log_mean);
      best = std::max(best, surprises.back() + known->second.log_mean);
      std::vector<double> row = covariances(known->second, seen);
      row.back() += noise;
      factor.append(std::move(row));
    }
    const std::vector<double> coefficients = factor.solve(surprises);
    std::optional<Point> chosen;
    double most = -HUGE_VAL;
    for (const auto& [point, candidate] : candidates_) {
      if (search.tried(point)) continue;
      std::vector<double> row = covariances(candidate, seen);
      Belief belief{candidate.log_mean + dot_product(row.data(), coefficients.data(), row.size())};
      factor.forward(row.data());
      belief.variance =
          covariances(candidate, {candidate})[0] - dot_product(row.data(), row.data(), row.size());
      const double promise = seen.empty() ? belief.mean : belief.improvement_on(best);
      if (promise <= most) continue;
      most = promise;
      chosen = point;
    }
    guided_ += chosen ? 1U : 0U;
    return chosen;
  }

  [[nodiscard]] std::size_t guided() const { return guided_; }

 private:
  /// The best time over each point's own.
  using Scores = std::map<Point, double>;

  struct Known {
    Point point;
    double log_mean;
    std::vector<double> leanings;  ///< Each prior's score, less the mean.
  };

  static constexpr std::size_t max_guided = 10;
  static constexpr double noise = 0.02 * 0.02;

  static Scores scores_of(const Prior& prior, const SearchSpace& space) {
    Scores scores;
    double best = HUGE_VAL;
    for (const auto& [point, time] : prior) {
      if (!time || !(*time > 0 && std::isfinite(*time)) || !space.spans(point)) continue;
      scores[point] = *time;
      best = std::min(best, *time);
    }
    for (auto& each : scores) each.second = best / each.second;
    return scores;
  }

  /// A kernel's times change little from a point to the next. Others are of something else.
  static bool is_smooth(const Scores& scores, const SearchSpace& space) {
    constexpr double fewest_pairs = 100;
    constexpr double least_correlation = 0.15;
    double mean = 0;
    for (const auto& each : scores)
      mean += std::log(each.second) / static_cast<double>(scores.size());
    double pairs = 0, together = 0, squares = 0;
    for (const auto& [point, score] : scores) {
      for (std::size_t axis = 0; axis < space.axes.size(); ++axis) {
        Point beside = point;
        ++beside[axis];
        const auto other = scores.find(beside);
        if (other == scores.end()) continue;
        const double a = std::log(score) - mean;
        const double b = std::log(other->second) - mean;
        pairs += 1;
        together += a * b;
        squares += (a * a + b * b) / 2;
      }
    }
    return pairs < fewest_pairs || together > least_correlation * squares;
  }

  void add_best(const Scores& scores, std::size_t count, const SearchSpace& space) {
    std::multimap<double, const Point*, std::greater<>> by_score;
    for (const auto& [point, score] : scores) by_score.emplace(score, &point);
    for (auto each = by_score.begin(); each != by_score.end() && count > 0; ++each) {
      if (!space.contains(*each->second)) continue;
      --count;
      candidates_.emplace(*each->second, known(*each->second));
    }
  }

  /// A prior that lacks the point has no opinion.
  [[nodiscard]] Known known(const Point& point) const {
    double sum = 0, count = 0;
    for (const Scores& scores : priors_) {
      if (const auto found = scores.find(point); found != scores.end())
        sum += found->second, count += 1;
    }
    Known result{point, std::log(sum / count), {}};
    for (const Scores& scores : priors_) {
      const auto found = scores.find(point);
      result.leanings.push_back(found != scores.end() ? found->second - sum / count : 0);
    }
    return result;
  }

  [[nodiscard]] std::vector<double> covariances(const Known& a,
                                                const std::vector<Known>& others) const {
    // Nothing is known of how fast this device is overall.
    constexpr double level = 100;
    constexpr double novelty = 0.2 * 0.2;
    std::vector<double> row;
    for (const Known& b : others) {
      double distance = 0;
      for (std::size_t i = 0; i < axes_.size(); ++i) {
        const auto place = [&](const Known& each) {
          return axes_[i].levels()[axes_[i].level_of(each.point[i])].place;
        };
        if (a.point[i] != b.point[i])
          distance += 0.3 + (axes_[i].categorical() ? 0.5 : std::abs(place(a) - place(b)));
      }
      row.push_back(level + dot_product(a.leanings.data(), b.leanings.data(), a.leanings.size()) +
                    novelty * std::exp(-distance / 2));
    }
    return row;
  }

  std::vector<AxisLevels> axes_;
  std::vector<Scores> priors_;
  std::map<Point, Known> candidates_;
  std::size_t guided_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
