#pragma once

#include <kernsel/core/detail/ban_text.hpp>
#include <kernsel/plan/report.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

inline std::string verdict_of(const AutotuneReport& report) {
  const Audit& audit = report.audit;
  if (!report.estimate)
    return "the listed problems are tuned, but too few were left out and timed to tell how well it "
           "picks for new ones";
  const double estimate = *report.estimate;
  std::string text = fmt::format(
      "{}. Expect about {:.2f} of the best solution's speed on new problems like these: {:.2f}x "
      "one fixed solution",
      estimate >= 0.93   ? "good"
      : estimate >= 0.85 ? "fair"
                         : "poor",
      estimate, audit.picks.geometric_mean / audit.single_best);
  if (audit.baseline > 0) {
    text += fmt::format(", and {:.2f}x the baseline, with {} of {} picks over 10% behind it",
                        audit.picks.geometric_mean / audit.baseline, audit.behind_baseline,
                        audit.problems);
  }
  if (report.is_exhaustive)
    return text + ". Everything was timed, so only more problems would buy more";
  // On recorded tables, four times the timings takes about a third off the loss.
  const double gain = (1 - estimate) / 3;
  return text + (gain < 0.01 ? ". More budget would buy less than 0.01"
                             : fmt::format(". Four times the budget would buy about {:.2f}", gain));
}

}  // namespace detail

KERNSEL_DETAIL_INLINE std::string AutotuneReport::text() const {
  std::string result = fmt::format(
      "{} timings{} on {} problems, with {} builds among {} solutions{}\n", timings,
      stored == 0 ? "" : fmt::format(" and {} stored", stored), problems, builds, solutions,
      elapsed.count() > 0 ? fmt::format(", in {:.1f} s", elapsed.count()) : "");
  if (audit.problems != 0) {
    result += fmt::format(
        "on {} problems left out, the picks reach {:.3f} of the best found there, and {:.3f} at "
        "worst\n",
        audit.problems, audit.picks.geometric_mean, audit.picks.worst);
  }
  if (audit.untimed != 0)
    result +=
        fmt::format("{} of those picks were not timed, and count as failures\n", audit.untimed);
  for (const std::string& line : detail::ban_lines(bans)) result += line + "\n";
  for (const std::string& warning : warnings) result += "warning: " + warning + "\n";
  return result + "verdict: " + detail::verdict_of(*this) + ".\n";
}

KERNSEL_DETAIL_END_NAMESPACE
