#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <tuple>
#include <vector>

#include <kernsel/core/detail/catching.hpp>
#include <kernsel/tune/detail/race.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Times from the final outrank those from screening, which were taken at another moment.
inline int tier_of(const TunedCandidate& candidate) {
  if (!candidate.is(Outcome::timed)) return 2 + static_cast<int>(candidate.measurement.outcome);
  if (!candidate.finalist) return 2;
  return candidate.measurement.stop_reason == StopReason::too_slow ? 1 : 0;
}

/// Applies the user's ranking to the first `timed` candidates, unless it misbehaves.
inline Status apply_ranking(const RankCandidates& ranking, std::vector<CandidateResult>& candidates,
                            std::size_t timed) {
  const std::vector<CandidateResult> shown(candidates.begin(),
                                           candidates.begin() + static_cast<std::ptrdiff_t>(timed));
  KERNSEL_ASSIGN(const auto order,
                 catching([&] { return Result<std::vector<std::size_t>>(ranking(shown)); }));
  std::vector<std::size_t> sorted = order;
  std::vector<std::size_t> each(timed);
  std::sort(sorted.begin(), sorted.end());
  std::iota(each.begin(), each.end(), std::size_t{0});
  if (sorted != each) {
    return fail(ErrorCode::invalid_value, "it did not return each position below {} once", timed);
  }
  for (std::size_t rank = 0; rank < timed; ++rank) candidates[rank] = shown[order[rank]];
  return {};
}

/// Best first. Of those that tie with the fastest, the incumbent wins, or else the first by engine
/// and name, so that noise does not decide.
inline std::vector<TunedCandidate*> standings(std::deque<TunedCandidate>& candidates,
                                              TunedCandidate* incumbent, double tie) {
  std::vector<TunedCandidate*> order;
  order.reserve(candidates.size());
  for (TunedCandidate& candidate : candidates) order.push_back(&candidate);
  std::stable_sort(order.begin(), order.end(),
                   [](const TunedCandidate* a, const TunedCandidate* b) {
                     return std::pair(tier_of(*a), a->measurement.time_us) <
                            std::pair(tier_of(*b), b->measurement.time_us);
                   });
  const auto precedence = [&](const TunedCandidate* each) {
    return std::tuple(each != incumbent, each->engine, std::string_view(each->name()));
  };
  auto winner = order.begin();
  for (auto each = order.begin(); each != order.end() && (*each)->is(Outcome::timed) &&
                                  tier_of(**each) == tier_of(*order.front());
       ++each) {
    // Outside a final the times are too rough for a tie to mean much.
    const bool ties =
        (*each)->finalist || *each == incumbent
            ? within_noise((*each)->measurement, order.front()->measurement, tie)
            : (*each)->measurement.time_us <= (1 + tie) * order.front()->measurement.time_us;
    if (ties && precedence(*each) < precedence(*winner)) winner = each;
  }
  if (!order.empty()) std::rotate(order.begin(), winner, winner + 1);
  return order;
}

/// Fills a report's candidates, with their ranks and ties.
inline void report_standings(const std::vector<TunedCandidate*>& order, const TuneOptions& options,
                             ProblemReport& report) {
  std::size_t timed = 0;
  report.candidates.clear();
  for (const TunedCandidate* candidate : order) {
    report.candidates.push_back(static_cast<const CandidateResult&>(*candidate));
    if (candidate->is(Outcome::timed)) ++timed;
  }
  if (options.ranking && timed > 0) {
    if (const Status ranked = apply_ranking(options.ranking, report.candidates, timed); !ranked) {
      const std::string warning =
          fmt::format("the option ranking is ignored: {}", ranked.error().message());
      if (report.warnings.empty() || report.warnings.back() != warning)
        report.warnings.push_back(warning);
    }
  }
  for (std::size_t rank = 0; rank < timed; ++rank) {
    CandidateResult& candidate = report.candidates[rank];
    candidate.rank = static_cast<int>(rank);
    // The wide uncertainty of one that missed the final is no tie.
    const Measurement& winner = report.candidates.front().measurement;
    const bool comparable =
        options.timing != Timing::race ||
        candidate.measurement.samples >= std::min(winner.samples, RaceRules::min_rounds);
    candidate.tied =
        rank > 0 && comparable && within_noise(candidate.measurement, winner, options.tie);
  }
}

/// Why nothing won, with a count and an example for each reason.
inline Error no_winner(const ProblemReport& report) {
  std::map<std::string, std::pair<int, const Measurement*>> reasons;
  bool ran = false;
  bool replayed = false;
  for (const CandidateResult& candidate : report.candidates) {
    const Measurement& entry = candidate.measurement;
    const bool failed = entry.outcome == Outcome::failed;
    ran = ran || (failed && entry.failure != FailureReason::build);
    replayed = replayed || (failed && candidate.stored);
    auto& [count, example] =
        reasons[candidate.excluded ? std::string("excluded by the caller")
                : failed           ? fmt::format("failed with {}", name_of(entry.failure))
                                   : std::string(name_of(entry.outcome))];
    if (count++ == 0) example = &entry;
  }
  std::vector<std::string> parts;
  parts.reserve(reasons.size() + 1);
  for (const auto& [reason, found] : reasons) {
    parts.push_back(fmt::format("{} {} ({}: {})", found.first, reason, found.second->solution,
                                found.second->message));
  }
  if (replayed) parts.emplace_back(TuningRun::how_to_retry);
  if (report.cut_short) parts.emplace_back("tuning was cut short");
  if (parts.empty()) parts.emplace_back("none is admitted");
  const ErrorCode code = report.cut_short ? ErrorCode::cancelled
                         : ran            ? ErrorCode::runtime
                                          : ErrorCode::invalid_value;
  return {code, "no solution was timed: " + join(parts, "; ")};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
