#pragma once

#include <kernsel/core/detail/ban_text.hpp>
#include <kernsel/learn/report.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

inline std::string verdict_of(const LearnReport& report) {
  if (report.trials.empty())
    return "there are too few problems to hold any out, so how well it picks for new ones is not "
           "known";
  const double score = report.trials[0].quality.geometric_mean;
  if (report.untimed == 0) {
    return fmt::format(
        "on {} problems left out, its picks reach {:.3f} of the best measured, and one fixed "
        "solution {:.3f}. {}",
        report.held_out, score, report.single_best.geometric_mean,
        score >= 0.98 ? "More timings would buy little"
                      : "Timing more problems would buy part of the rest");
  }
  if (report.untimed == report.held_out) {
    return fmt::format(
        "none of its picks for {} problems left out was ever timed, so how good they are is not "
        "known. autotune times its picks, and gives a firm score",
        report.held_out);
  }
  return fmt::format(
      "on {} problems left out, {} of its picks were never timed. Counting those as the slowest, "
      "it reaches {:.3f} of the best measured; the other picks reach {:.3f}. autotune times its "
      "picks, and gives a firm score",
      report.held_out, report.untimed, score, report.timed_picks.geometric_mean);
}

}  // namespace detail

KERNSEL_DETAIL_INLINE std::string LearnReport::text() const {
  std::string result = device.architecture.empty() ? "" : device.name() + ": ";
  result += fmt::format("{} problems, {} of {} solutions kept\n", problems, kept.size(), solutions);
  if (!suspects.empty())
    result += fmt::format("suspect times, which the model ignores: {}\n", suspects.size());
  for (const std::string& line : detail::ban_lines(bans)) result += line + "\n";
  result += fmt::format("model: {}", name_of(model));
  if (trials.size() > 1) {
    const double lead = trials[0].quality.geometric_mean / trials[1].quality.geometric_mean - 1;
    result += fmt::format(", {:.2f}% {} {} in {}-fold cross-validation{}", 100 * std::abs(lead),
                          lead < 0 ? "behind" : "ahead of", name_of(trials[1].model), folds,
                          lead < 0 ? ", which is within the noise" : "");
  }
  result += trials.empty() ? "\n" : "\n" + detail::quality_heading();
  for (const ModelTrial& trial : trials)
    result += detail::quality_line(name_of(trial.model), trial.quality);
  for (const std::string& warning : warnings) result += "warning: " + warning + "\n";
  return result + "verdict: " + detail::verdict_of(*this) + ".\n";
}

KERNSEL_DETAIL_END_NAMESPACE
