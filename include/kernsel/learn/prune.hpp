#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <kernsel/learn/quality.hpp>
#include <kernsel/learn/suspects.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The best set of solutions found for one count.
struct PruningStep {
  std::vector<std::string> solutions;
  Quality quality;  ///< Of a perfect choice within the set, against the best of all solutions.
  std::size_t uncovered = 0;  ///< Problems where none has a time. They score as their slowest.
};

namespace detail::learning {

/// Grows the set of solutions with the best geometric mean: adds the one that gains most, and then
/// exchanges members while that gains, since an early all-rounder may lose its place to
/// specialists.
class Pruner {
 public:
  explicit Pruner(const Samples& samples)
      : columns_(samples.solutions.size()),
        order_(overall_order(samples)),
        leaders_(samples.rows.size()) {
    // Leaving a problem with no solution at all is worse than leaving it the slowest.
    constexpr double uncovered_penalty = 4;
    for (std::uint32_t row = 0; row < samples.rows.size(); ++row) {
      const double floor = samples.rows[row].slowest() / uncovered_penalty;
      for (const Grade& grade : samples.rows[row].grades) {
        if (!grade.has_time()) continue;
        columns_[grade.solution].push_back({row, std::log(grade.relative / floor)});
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

  /// Scores the set on `samples`, which may have more times than it was chosen by.
  [[nodiscard]] PruningStep step(const Samples& samples) const {
    PruningStep result{samples.names_of(kept_), {}};
    std::vector<double> scores;
    for (const Sample& sample : samples.rows) {
      double best = 0;
      for (const std::uint32_t solution : kept_) {
        if (const Grade* grade = sample.find(solution)) best = std::max(best, grade->relative);
      }
      scores.push_back(best > 0 ? best : sample.slowest());
      result.uncovered += best > 0 ? 0 : 1;
    }
    result.quality = quality_of(std::move(scores));
    return result;
  }

 private:
  struct Cell {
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
      for (const Cell& cell : columns_[kept_[slot]]) {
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
      for (const Cell& cell : columns_[solution]) {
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

  std::vector<std::vector<Cell>> columns_;
  std::vector<std::uint32_t> order_;  // A tie goes to the solution that is better overall.
  std::vector<std::uint32_t> kept_;
  std::vector<Leaders> leaders_;
};

/// The best `count` solutions, and then more, up to `most`, while they fall short of `quality`.
/// Once every problem has its winner, the best overall fill the count.
inline std::vector<std::uint32_t> best_solutions(const Samples& samples, std::size_t count,
                                                 std::size_t most = 0, double quality = 0) {
  std::vector<std::uint32_t> order = overall_order(samples);
  if (order.size() <= count) return order;
  Pruner pruner(samples);
  const auto wants_more = [&] {
    const std::size_t size = pruner.kept().size();
    return size < count || (size < most && pruner.step(samples).quality.geometric_mean < quality);
  };
  while (wants_more() && pruner.grow()) {
  }
  std::vector<bool> kept(samples.solutions.size());
  for (const std::uint32_t solution : pruner.kept()) kept[solution] = true;
  std::stable_partition(order.begin(), order.end(),
                        [&](std::uint32_t solution) { return kept[solution]; });
  order.resize(std::max(count, pruner.kept().size()));
  return order;
}

}  // namespace detail::learning

/// The best 1, 2, ... `most` solutions to ship. Suspect times have no say in the choice, but count
/// in the quality, which is that of the measured problems; `evaluate` says what to expect on
/// others. The curve ends early once no further solution helps.
[[nodiscard]] inline Result<std::vector<PruningStep>> pruning_curve(const TimingTable& table,
                                                                    std::size_t most = 32) {
  namespace learning = detail::learning;
  KERNSEL_ASSIGN(const learning::Samples measured, learning::samples_of(table));
  learning::Samples trusted = measured;
  learning::remove_suspects(trusted);
  learning::Pruner pruner(trusted);
  std::vector<PruningStep> curve;
  while (curve.size() < most && pruner.grow()) curve.push_back(pruner.step(measured));
  return curve;
}

KERNSEL_DETAIL_END_NAMESPACE
