#pragma once

#include <kernsel/search/detail/cholesky.hpp>
#include <kernsel/search/detail/search_features.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A Gaussian process over the points of a space, for scores on any scale.
///
/// Two points correlate by the product over the axes of exp(-weights . differences). Each factor
/// depends on two levels alone, so it is kept in a table and a prediction computes no exponential.
class GaussianProcess {
 public:
  explicit GaussianProcess(std::vector<AxisLevels> axes) : axes_(std::move(axes)) {
    // With many axes, each must matter less, or no two points would be alike.
    const double share = 6 / std::max(6.0, static_cast<double>(axes_.size()));
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      for (const double weight : usual_weights) prior_.push_back(std::log(weight * share));
    }
    prior_.push_back(std::log(usual_noise));
    log_weights_ = prior_;
    forget_points();
  }

  [[nodiscard]] const std::vector<AxisLevels>& axes() const { return axes_; }
  [[nodiscard]] std::size_t size() const { return factor_.size(); }

  /// Moves the weights towards those that best explain these scores, and forgets all points.
  void fit(const std::vector<Point>& points, const std::vector<double>& scores) {
    // Resilient propagation follows the gradient's sign alone, so it needs no line search.
    std::vector<double> steps(prior_.size(), 0.4);
    std::vector<double> previous(prior_.size());
    for (int round = 0; round < 5; ++round) {
      const std::vector<double> slope = gradient(points, scores);
      for (std::size_t i = 0; i < slope.size(); ++i) {
        if (slope[i] * previous[i] < 0) steps[i] /= 2;
        if (std::abs(slope[i]) > 1e-3) log_weights_[i] += std::copysign(steps[i], slope[i]);
      }
      log_weights_.back() = std::max(log_weights_.back(), std::log(1e-5));
      previous = slope;
    }
    forget_points();
  }

  void add(const Point& point) {
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      const std::size_t count = axes_[a].levels().size();
      const double* const factors = &tables_[a][axes_[a].level_of(point[a]) * count];
      for (std::size_t level = 0; level < count; ++level) {
        rows_[a][level].resize((size() / lanes + 1) * lanes);
        rows_[a][level][size()] = factors[level];
      }
    }
    correlate(point, size() + 1);
    std::vector<double> row(scratch_.data(), scratch_.data() + size() + 1);
    row.back() += noise_;
    factor_.append(std::move(row));
  }

  /// One score for each point added, in order.
  void set_scores(std::vector<double> scores) {
    // The level that far points revert to is estimated, since a search samples good ones most.
    const std::vector<double> ones = factor_.solve(std::vector<double>(size(), 1));
    double total = 0;
    for (const double one : ones) total += one;
    level_ = dot_product(ones.data(), scores.data(), size()) / total;
    for (double& score : scores) score -= level_;
    coefficients_ = factor_.solve(scores);
    amplitude_ = std::max(
        dot_product(coefficients_.data(), scores.data(), size()) / static_cast<double>(size()),
        1e-6);
  }

  /// The exact mean, and a bound on the variance that heeds only the most similar point.
  [[nodiscard]] Belief rough_belief(const Point& point) {
    const double nearest = correlate(point, size());
    return {mean(), amplitude_ * (1 - nearest * nearest / (1 + noise_))};
  }

  [[nodiscard]] Belief belief(const Point& point) {
    correlate(point, size());
    const double expected = mean();
    factor_.forward(scratch_.data());
    return {expected, amplitude_ * (1 - dot_product(scratch_.data(), scratch_.data(), size()))};
  }

 private:
  static constexpr std::size_t ways = 4;
  static constexpr std::size_t lanes = 4;
  static constexpr std::array<double, ways> usual_weights{0.1, 0.5, 0.15, 0.05};
  static constexpr double usual_noise = 0.003;

  // The ways in which two levels differ: by distance, smoothly and not; in roundness; and at all.
  [[nodiscard]] std::array<double, ways> differences(std::size_t axis, std::size_t i,
                                                     std::size_t j) const {
    if (i == j) return {};
    if (axes_[axis].categorical()) return {1, 0, 0, 1};
    const AxisLevels::Level& a = axes_[axis].levels()[i];
    const AxisLevels::Level& b = axes_[axis].levels()[j];
    const double apart = std::abs(a.place - b.place);
    return {apart, apart * apart, a.round != b.round ? 1.0 : 0.0, 1};
  }

  void forget_points() {
    factor_ = {};
    noise_ = std::exp(log_weights_.back());
    tables_.assign(axes_.size(), {});
    rows_.resize(axes_.size());
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      std::array<double, ways> weights{};
      for (std::size_t w = 0; w < ways; ++w) weights[w] = std::exp(log_weights_[a * ways + w]);
      const std::size_t count = axes_[a].levels().size();
      rows_[a].resize(count);
      for (std::vector<double>& row : rows_[a]) row.clear();
      tables_[a].resize(count * count);
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
          tables_[a][i * count + j] = tables_[a][j * count + i] =
              std::exp(-dot_product(weights.data(), differences(a, i, j).data(), ways));
        }
      }
    }
  }

  // Leaves the correlations with the first `count` points in scratch_, and returns the largest.
  double correlate(const Point& point, std::size_t count) {
    chosen_rows_.resize(axes_.size());
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      chosen_rows_[a] = rows_[a][axes_[a].level_of(point[a])].data();
    }
    scratch_.resize(count + lanes);
    double* const out = scratch_.data();
    const double* const* const rows = chosen_rows_.data();
    const std::size_t axis_count = axes_.size();
    double largest = 0;
    for (std::size_t i = 0; i < count; i += lanes) {
      double p0 = 1, p1 = 1, p2 = 1, p3 = 1;
      for (std::size_t a = 0; a < axis_count; ++a) {
        const double* const row = rows[a] + i;
        p0 *= row[0];
        p1 *= row[1];
        p2 *= row[2];
        p3 *= row[3];
      }
      out[i] = p0;
      out[i + 1] = p1;
      out[i + 2] = p2;
      out[i + 3] = p3;
      largest = std::max(largest, std::max(std::max(p0, p1), std::max(p2, p3)));
    }
    return largest;
  }

  [[nodiscard]] double mean() const {
    return level_ + dot_product(scratch_.data(), coefficients_.data(), size());
  }

  // Of the log likelihood and the log-normal priors, by each log weight.
  std::vector<double> gradient(const std::vector<Point>& points,
                               const std::vector<double>& scores) {
    forget_points();
    for (const Point& point : points) add(point);
    set_scores(scores);
    std::vector<double> sensitivities = factor_.inverse();
    std::vector<double> slope(prior_.size());
    for (std::size_t i = 0, at = 0; i < size(); ++i, ++at) {
      correlate(points[i], i);
      const double scaled = coefficients_[i] / amplitude_;
      for (std::size_t j = 0; j < i; ++j, ++at) {
        sensitivities[at] = (scaled * coefficients_[j] - sensitivities[at]) * scratch_[j];
      }
      slope.back() += (scaled * coefficients_[i] - sensitivities[at]) / 2;
    }
    std::vector<std::uint8_t> levels(size());
    for (std::size_t a = 0; a < axes_.size(); ++a) {
      for (std::size_t i = 0; i < size(); ++i) levels[i] = axes_[a].level_of(points[i][a]);
      const std::size_t count = axes_[a].levels().size();
      std::vector<double> by_levels(count * count);
      for (std::size_t i = 0, at = 0; i < size(); ++i, ++at) {
        double* const row = &by_levels[levels[i] * count];
        for (std::size_t j = 0; j < i; ++j, ++at) row[levels[j]] += sensitivities[at];
      }
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < i; ++j) {
          const double sensitivity = by_levels[i * count + j] + by_levels[j * count + i];
          const std::array<double, ways> apart = differences(a, i, j);
          for (std::size_t w = 0; w < ways; ++w) slope[a * ways + w] -= sensitivity * apart[w];
        }
      }
    }
    for (std::size_t i = 0; i < slope.size(); ++i) {
      slope[i] = slope[i] * std::exp(log_weights_[i]) - (log_weights_[i] - prior_[i]);
    }
    return slope;
  }

  std::vector<AxisLevels> axes_;
  std::vector<double> prior_;        // For each axis its ways, and last the noise.
  std::vector<double> log_weights_;  // Likewise.
  double noise_ = 0;
  std::vector<std::vector<double>> tables_;             // By axis, then by pair of levels.
  std::vector<std::vector<std::vector<double>>> rows_;  // By axis, level, and point added.
  Cholesky factor_;
  std::vector<double> coefficients_;
  double level_ = 0;
  double amplitude_ = 1;
  std::vector<const double*> chosen_rows_;
  std::vector<double> scratch_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
