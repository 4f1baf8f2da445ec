#pragma once

#include <kernsel/learn/learn.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How picks for problems that were left out of training compare with the best of all solutions.
struct HeldOutQuality {
  std::size_t problems = 0;
  std::size_t folds = 0;
  Quality learned;
  Quality nearest;               ///< Nearest neighbour in log space.
  Quality single_best;           ///< The same order of solutions for every problem.
  Quality perfect;               ///< The best of the solutions kept.
  std::size_t extrapolated = 0;  ///< Picks that said that they lay outside what was measured.
  /// `learned` again, for the half of the picks with more confidence and the half with less.
  Quality confident;
  Quality unsure;
  /// Picks that were never timed, which count as the slowest. They are left out of `timed_picks`.
  std::size_t untimed = 0;
  Quality timed_picks = {};
  /// Problems where a better-placed solution had no time, and was taken not to apply.
  std::size_t passed_over = 0;

  [[nodiscard]] std::string text() const {
    using detail::quality_line;
    return fmt::format("{} held-out problems{}; best time over chosen time:\n", problems,
                       folds > 1 ? fmt::format(" in {} folds", folds) : "") +
           detail::quality_heading() + quality_line("kernsel", learned) +
           quality_line("  more confident", confident) + quality_line("  less confident", unsure) +
           quality_line("nearest neighbour", nearest) + quality_line("single best", single_best) +
           (perfect.worst < 1 ? quality_line("best of those kept", perfect) : "") +
           fmt::format("picks outside what was measured: {}\n", extrapolated) +
           (untimed == 0 ? ""
                         : fmt::format("picks that were never timed, and count as the slowest: {}; "
                                       "the others reach {:.4f}\n",
                                       untimed, timed_picks.geometric_mean)) +
           (passed_over == 0
                ? ""
                : fmt::format(
                      "problems where a choice had no time, and was taken not to apply: {}\n",
                      passed_over));
  }
};

/// Cross-validates `learn`, pruning and the choice of model included. The folds are the table's own
/// if it has two or more, and otherwise five drawn from the seed. If `hold_out` names fields, the
/// problems that agree in them form a family, and each family lies in one of five folds.
[[nodiscard]] KERNSEL_DETAIL_INLINE Result<HeldOutQuality> evaluate(
    const TimingTable& table, const LearnOptions& options = {},
    const std::vector<std::string>& hold_out = {});

/// Scores a finished library on `held_out`, beside baselines fitted to `training`.
[[nodiscard]] KERNSEL_DETAIL_INLINE Result<HeldOutQuality> evaluate(
    const Library<AnyProblem>& library, const TimingTable& training, const TimingTable& held_out);

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/learn/detail/evaluate_body.hpp>
#endif
