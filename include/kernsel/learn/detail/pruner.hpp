#pragma once

#include <kernsel/learn/detail/remove_suspects.hpp>
#include <kernsel/learn/quality.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Grows the set of solutions with the best geometric mean: adds the one that gains most, and then
/// exchanges members while that gains, since an early all-rounder may lose its place to
/// specialists.
class Pruner {
 public:
  explicit Pruner(const Times& times)
      : columns_(times.solutions.size()),
        order_(overall_order(times)),
        leaders_(times.rows.size()) {
    // Leaving a problem with no solution at all is worse than leaving it the slowest.
    constexpr double uncovered_penalty = 4;
    for (std::uint32_t row = 0; row < times.rows.size(); ++row) {
      const double floor = times.rows[row].slowest() / uncovered_penalty;
      for (const Cell& cell : times.rows[row].cells) {
        if (!cell.has_time()) continue;
        columns_[cell.solution].push_back({row, std::log(cell.relative / floor)});
      }
    }
    find_leaders();
  }

  [[nodiscard]] const std::vector<std::uint32_t>& kept() const { return kept_; }

  /// False when no further solution would help any problem.
  bool grow() {
    constexpr int max_exchanges = 8;
    // On few problems, a small gain is more likely chance than a better set.
    const double least_gain = 0.06 * std::sqrt(static_cast<double>(leaders_.size()));
    const Move addition = best_move(false);
    if (addition.gain <= 0) return false;
    kept_.push_back(addition.solution);
    find_leaders();
    for (int round = 0; round < max_exchanges; ++round) {
      const Move exchange = best_move(true);
      if (exchange.gain < least_gain) break;
      kept_[exchange.slot] = exchange.solution;
      find_leaders();
    }
    return true;
  }

  /// Scores the set on `times`, which may have more times than it was chosen by.
  [[nodiscard]] PruningStep step(const Times& times) const {
    PruningStep result{times.names_of(kept_), {}};
    std::vector<double> scores;
    for (const ProblemTimes& timed : times.rows) {
      double best = 0;
      for (const std::uint32_t solution : kept_) {
        if (const Cell* cell = timed.find(solution)) best = std::max(best, cell->relative);
      }
      scores.push_back(best > 0 ? best : timed.slowest());
      result.uncovered += best > 0 ? 0 : 1;
    }
    result.quality = quality_of(std::move(scores));
    return result;
  }

 private:
  struct Merit {
    std::uint32_t row;
    double merit;  // Positive; no solution at all has merit 0.
  };
  /// The two best merits that a problem gets from the set, and the member that gives the first.
  struct Leaders {
    double first = 0;
    double second = 0;
    std::size_t slot = 0;
  };
  struct Move {
    double gain = 0;
    std::uint32_t solution = 0;
    std::size_t slot = 0;
  };

  void find_leaders() {
    std::fill(leaders_.begin(), leaders_.end(), Leaders{});
    for (std::size_t slot = 0; slot < kept_.size(); ++slot) {
      for (const Merit& cell : columns_[kept_[slot]]) {
        Leaders& leaders = leaders_[cell.row];
        leaders = cell.merit > leaders.first
                      ? Leaders{cell.merit, leaders.first, slot}
                      : Leaders{leaders.first, std::max(leaders.second, cell.merit), leaders.slot};
      }
    }
  }

  /// One pass over the cells prices a solution against every member that it could replace.
  [[nodiscard]] Move best_move(bool exchange) const {
    constexpr double rounding = 1e-9;
    std::vector<double> removal(std::max<std::size_t>(kept_.size(), 1));
    for (const Leaders& leaders : leaders_) removal[leaders.slot] += leaders.first - leaders.second;
    Move best;
    std::vector<double> loss;
    for (const std::uint32_t solution : order_) {
      loss = removal;
      double gain = 0;
      for (const Merit& cell : columns_[solution]) {
        const Leaders& leaders = leaders_[cell.row];
        if (cell.merit <= leaders.second) continue;
        gain += std::max(0.0, cell.merit - leaders.first);
        loss[leaders.slot] -= std::min(cell.merit, leaders.first) - leaders.second;
      }
      const auto least = std::min_element(loss.begin(), loss.end());
      if (exchange) gain -= *least;
      if (gain > best.gain + rounding) {
        best = {gain, solution, static_cast<std::size_t>(least - loss.begin())};
      }
    }
    return best;
  }

  std::vector<std::vector<Merit>> columns_;
  std::vector<std::uint32_t> order_;  // A tie goes to the solution that is better overall.
  std::vector<std::uint32_t> kept_;
  std::vector<Leaders> leaders_;
};

/// The best `count` solutions, and then more, up to `most`, while they fall short of `quality`.
/// Once every problem has its winner, the best overall fill the count.
inline std::vector<std::uint32_t> best_solutions(const Times& times, std::size_t count,
                                                 std::size_t most = 0, double quality = 0) {
  std::vector<std::uint32_t> order = overall_order(times);
  if (order.size() <= count) return order;
  Pruner pruner(times);
  const auto wants_more = [&] {
    const std::size_t size = pruner.kept().size();
    return size < count || (size < most && pruner.step(times).quality.geometric_mean < quality);
  };
  while (wants_more() && pruner.grow()) {
  }
  std::vector<bool> kept(times.solutions.size());
  for (const std::uint32_t solution : pruner.kept()) kept[solution] = true;
  std::stable_partition(order.begin(), order.end(),
                        [&](std::uint32_t solution) { return kept[solution]; });
  order.resize(std::max(count, pruner.kept().size()));
  return order;
}

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
