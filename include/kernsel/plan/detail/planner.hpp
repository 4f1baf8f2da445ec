#pragma once

#include <set>

#include <kernsel/plan/detail/knowledge.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::planning {

/// Says what to time next. It launches nothing, and knows no clock.
class Planner {
 public:
  /// The solutions that a visit may time, with their scores. The lowest go first.
  struct Choices {
    std::uint32_t problem;
    std::size_t wanted;
    std::vector<std::uint32_t> solutions = {};
    std::vector<float> scores = {};
  };

  Planner(PlanningSpace& space, Knowledge& known, std::uint64_t seed)
      : space_(space), known_(known), draws_(seed), seconds_(space.problems.size()) {
    // By hash, so that a resumed run holds out the same problems, however they are listed.
    std::vector<double> keys;
    for (std::size_t i = 0; i < space.weights.size(); ++i) {
      const auto hash =
          SplitMix::mixed(static_cast<std::uint64_t>(id_of(bytes_of(space.problems[i]))) + seed);
      keys.push_back(-std::log((static_cast<double>(hash >> 11U) + 1) * 0x1p-53) /
                     space.weights[i]);
    }
    order_ = sorted_positions(keys.size(), [&](auto a, auto b) { return keys[a] < keys[b]; });
    // That order favours the heavy problems, which are better tuned than held out.
    const std::size_t count = order_.size() < fewest_to_audit
                                  ? 0
                                  : std::clamp<std::size_t>(order_.size() / 8, 4, max_held_out);
    held_out_.assign(order_.end() - static_cast<std::ptrdiff_t>(count), order_.end());
    order_.resize(order_.size() - count);
    spread_out();
    for (const std::uint32_t problem : held_out_) known.hold_out(problem);
    for (std::uint32_t i = 0; i < space.solutions.size(); ++i) {
      const std::uint32_t engine = known.model().inputs().knobs.engine_of(i);
      by_engine_.resize(std::max<std::size_t>(by_engine_.size(), engine + 1));
      by_engine_[engine].push_back(i);
    }
  }

  [[nodiscard]] const std::vector<std::uint32_t>& held_out() const { return held_out_; }
  [[nodiscard]] std::size_t builds() const { return built_.size(); }
  [[nodiscard]] bool is_built(std::uint32_t solution) const {
    return built_.count(space_.builds[solution]) != 0;
  }
  /// True if that is news.
  bool mark_built(std::uint32_t solution) { return built_.insert(space_.builds[solution]).second; }

  /// What a timing on a problem costs. Where that is known, dear problems get fewer.
  void note_cost(std::uint32_t problem, double seconds) {
    seconds_[problem] = seconds_[problem] == 0 ? seconds : 0.7 * seconds_[problem] + 0.3 * seconds;
  }

  /// About `count` timings, which need at most `new_builds` builds. While `exploring`, they are
  /// drawn at random. None means that nothing is left to time.
  std::vector<Visit> next(std::size_t count, std::size_t new_builds, bool exploring) {
    ++round_;
    if (!exploring || known_.has_prior()) find_leaders();
    std::vector<Choices> all = choose_problems(count, exploring, new_builds);
    run_each(all.size(), known_.model().threads(), [&](std::size_t i) {
      if (!exploring || known_.has_prior()) score(all[i], exploring);
    });
    return choose_solutions(all, new_builds, count);
  }

  /// Some that are open on the problem: the leaders, and `others` more at random.
  std::vector<std::uint32_t> candidates(std::uint32_t problem, std::size_t others,
                                        bool built_only) {
    std::set<std::uint32_t> found;
    const auto offer = [&](std::uint32_t solution) {
      return (!built_only || is_built(solution)) && known_.is_open(problem, solution) &&
             found.insert(solution).second;
    };
    for (const auto& leader : leaders_) offer(leader.first);
    for (std::size_t i = 0;
         problem < space_.listed.size() && i < std::min(others, space_.listed[problem].size()); ++i)
      offer(space_.listed[problem][i]);
    const std::size_t wanted = found.size() + others;
    for (std::size_t tries = 0; tries < 2 * others && found.size() < wanted; ++tries)
      offer(any_solution());
    // Where few are open, drawing finds none.
    const std::size_t start = draws_.below(space_.solutions.size());
    for (std::size_t i = 0; i < space_.solutions.size() && found.size() + others / 2 < wanted;
         ++i) {
      offer(static_cast<std::uint32_t>((start + i) % space_.solutions.size()));
    }
    return {found.begin(), found.end()};
  }

  /// Scans the whole space on a few problems, for the solutions that some member puts first. Those
  /// and the measured winners are the leaders, which every visit considers.
  void find_leaders() {
    constexpr std::size_t scanned_problems = 12;
    constexpr std::size_t max_scanned = 4096;
    constexpr std::size_t rounds_kept = 4;
    constexpr std::size_t max_leaders = 384;
    std::vector<Choices> scans;
    for (std::size_t i = 0; i < std::min(scanned_problems, 2 * order_.size()); ++i) {
      Choices& scan = scans.emplace_back(Choices{order_[draws_.below(order_.size())], 0});
      const bool is_whole = space_.solutions.size() <= max_scanned;
      for (std::uint32_t j = 0; j < std::min(space_.solutions.size(), max_scanned); ++j) {
        const std::uint32_t solution = is_whole ? j : any_solution();
        if (known_.applies(scan.problem, solution)) scan.solutions.push_back(solution);
      }
      for (std::size_t j = 0; !is_whole && j < nearby_.size(); ++j) {
        if (known_.applies(scan.problem, nearby_[j])) scan.solutions.push_back(nearby_[j]);
      }
    }
    run_each(scans.size(), known_.model().threads(), [&](std::size_t i) {
      const std::vector<std::uint32_t> solutions = std::exchange(scans[i].solutions, {});
      if (solutions.empty()) return;
      learning::Forecast forecast =
          known_.model().predict(space_.problems[scans[i].problem], solutions);
      forecast.members.push_back(forecast.mean);
      for (const std::vector<float>& member : forecast.members) {
        scans[i].solutions.push_back(solutions[static_cast<std::size_t>(
            std::min_element(member.begin(), member.end()) - member.begin())]);
      }
    });
    for (const Choices& scan : scans) {
      for (const std::uint32_t solution : scan.solutions) leaders_[solution] = round_;
    }
    std::set<std::uint32_t> winners;
    for (const learning::TimedProblem& problem : known_.model().problems()) {
      if (problem.times.size() > 2) winners.insert(problem.times[0].solution);
    }
    for (const std::uint32_t winner : winners)
      leaders_[winner] = std::max(leaders_[winner], round_ - 1);
    for (std::size_t age = rounds_kept;
         age > 0 && (age == rounds_kept || leaders_.size() > max_leaders); --age) {
      for (auto leader = leaders_.begin(); leader != leaders_.end();)
        leader = leader->second + age < round_ ? leaders_.erase(leader) : std::next(leader);
    }
    if (!space_.add_neighbours) return;
    const std::size_t before = space_.solutions.size();
    for (const auto& [solution, round] : leaders_) {
      if (round + 1 >= round_ && widened_.insert(solution).second) space_.add_neighbours(solution);
    }
    known_.take_new_solutions();
    for (std::size_t i = before; i < space_.solutions.size(); ++i)
      nearby_.push_back(static_cast<std::uint32_t>(i));
    if (nearby_.size() > max_scanned) nearby_.erase(nearby_.begin(), nearby_.end() - max_scanned);
  }

  [[nodiscard]] learning::Draws& draws() { return draws_; }

 private:
  static constexpr std::size_t fewest_to_audit = 12;
  static constexpr std::size_t max_held_out = 32;
  /// Only differences within a problem teach anything, and making its arguments takes time.
  static constexpr std::size_t timings_per_visit = 3;
  static constexpr std::size_t timings_per_problem = 7;

  /// Makes every second problem the one farthest from those before it, so that however few are
  /// visited, the corners are among them.
  void spread_out() {
    constexpr std::size_t max_spread = 512;
    constexpr std::size_t max_compared = 8192;
    constexpr double other_kind = 3;
    const NearestProblems scale(space_.schema);
    struct Waiting {
      NearestProblems::Point point;
      std::vector<std::int64_t> kind;
      double distance = HUGE_VAL;
    };
    std::vector<Waiting> all;
    for (std::size_t i = 0; i < std::min(order_.size(), max_compared); ++i) {
      all.push_back(
          {scale.point_of(space_.problems[order_[i]]), scale.kind_of(space_.problems[order_[i]])});
    }
    for (std::size_t next = 0; next < std::min(all.size(), max_spread); ++next) {
      const auto worth = [&](std::size_t i) {
        return all[i].distance * std::sqrt(space_.weights[order_[i]]);
      };
      std::size_t farthest = next;
      for (std::size_t i = next; next % 2 == 1 && i < all.size(); ++i)
        farthest = worth(i) > worth(farthest) ? i : farthest;
      std::swap(all[next], all[farthest]);
      std::swap(order_[next], order_[farthest]);
      for (std::size_t i = next + 1; i < all.size(); ++i) {
        all[i].distance =
            std::min(all[i].distance, NearestProblems::distance(all[i].point, all[next].point) +
                                          (all[i].kind == all[next].kind ? 0 : other_kind));
      }
    }
  }

  /// From 0 to 0.4: how near the front of the problem's list its engine puts the solution.
  [[nodiscard]] float favour(std::uint32_t problem, std::uint32_t solution) const {
    if (problem >= space_.listed.size()) return 0;
    const std::vector<std::uint32_t>& listed = space_.listed[problem];
    const auto found = std::find(listed.begin(), listed.end(), solution);
    return found == listed.end() ? 0 : 3.2F / static_cast<float>(8 + found - listed.begin());
  }

  /// Half of the time an engine is drawn first, so that a small one is not lost beside a large one.
  std::uint32_t any_solution() {
    if (draws_.below(2) == 0)
      return static_cast<std::uint32_t>(draws_.below(space_.solutions.size()));
    const std::vector<std::uint32_t>& own = by_engine_[draws_.below(by_engine_.size())];
    return own[draws_.below(own.size())];
  }

  /// Those with the fewest timings for their weight and cost, among as many as the timings support.
  std::vector<Choices> choose_problems(std::size_t count, bool exploring, std::size_t new_builds) {
    constexpr std::size_t random_candidates = 48;
    const std::size_t total = known_.timings() + count;
    active_ = std::min(
        order_.size(),
        std::max(active_, std::max<std::size_t>(
                              1, total / (exploring ? timings_per_visit : timings_per_problem))));
    double sum = 0;
    double costed = 0;
    for (const double seconds : seconds_) {
      sum += seconds;
      costed += seconds > 0 ? 1 : 0;
    }
    const auto share = [&](std::uint32_t problem) {
      return std::sqrt(space_.weights[problem] *
                       (seconds_[problem] > 0 ? sum / costed / seconds_[problem] : 1));
    };
    std::vector<std::size_t> wanted(order_.size());
    std::priority_queue<std::pair<double, std::size_t>> queue;
    const auto enqueue = [&](std::size_t i) {
      queue.emplace(
          -static_cast<double>(known_.timings_on(order_[i]) + wanted[i] + 1) / share(order_[i]),
          ~i);
    };
    for (std::size_t i = 0; i < active_; ++i) {
      if (finished_.count(order_[i]) == 0) enqueue(i);
    }
    for (std::size_t left = count; left > 0 && !queue.empty();) {
      const std::size_t i = ~queue.top().second;
      queue.pop();
      const std::size_t more = std::min(left, timings_per_visit);
      wanted[i] += more;
      left -= more;
      enqueue(i);
    }

    std::vector<Choices> all;
    bool any_finished = false;
    for (std::size_t i = 0; i < active_; ++i) {
      if (wanted[i] == 0) continue;
      Choices choices{
          order_[i], wanted[i],
          candidates(order_[i], std::max(random_candidates, 4 * wanted[i]), new_builds == 0)};
      if (space_.baseline && known_.is_open(order_[i], *space_.baseline) &&
          std::count(choices.solutions.begin(), choices.solutions.end(), *space_.baseline) == 0) {
        choices.solutions.push_back(*space_.baseline);
      }
      for (const std::uint32_t solution : choices.solutions)
        choices.scores.push_back(draws_.fraction() -
                                 draws_.fraction() * favour(order_[i], solution));
      if (choices.solutions.empty()) any_finished = finished_.insert(order_[i]).second;
      if (!choices.solutions.empty()) all.push_back(std::move(choices));
    }
    if (!all.empty() || (!any_finished && active_ == order_.size())) return all;
    active_ = std::min(order_.size(), 2 * active_);
    return choose_problems(count, exploring, new_builds);
  }

  /// A solution is worth timing if it may well be the best: its prediction, less twice the doubt.
  void score(Choices& choices, bool exploring) const {
    constexpr float optimism = 2;
    const learning::Forecast forecast =
        known_.model().predict(space_.problems[choices.problem], choices.solutions);
    if (exploring) {
      // The prior's favourite joins the random ones, which show how far it can be trusted.
      choices.scores[forecast.best()] = -1;
      return;
    }
    for (std::size_t i = 0; i < choices.solutions.size(); ++i) {
      // Members may agree about an engine only because none has seen it.
      const float novelty =
          2 /
          std::pow(1 + static_cast<float>(known_.timings_of_engine(choices.solutions[i])), 2.0F);
      choices.scores[i] = forecast.mean[i] - optimism * forecast.deviation[i] - novelty -
                          favour(choices.problem, choices.solutions[i]) / 2;
    }
  }

  /// Up to `count` builds, each the one that most lowers the scores on offer to all the visits.
  [[nodiscard]] std::set<std::uint32_t> choose_builds(const std::vector<Choices>& all,
                                                      std::size_t count) const {
    std::map<std::uint32_t, std::map<std::size_t, float>> offers;
    std::vector<float> least(all.size());
    for (std::size_t visit = 0; visit < all.size(); ++visit) {
      const Choices& choices = all[visit];
      least[visit] = *std::max_element(choices.scores.begin(), choices.scores.end()) + 1;
      for (std::size_t i = 0; i < choices.solutions.size(); ++i) {
        float& score = is_built(choices.solutions[i]) ? least[visit]
                                                      : offers[space_.builds[choices.solutions[i]]]
                                                            .emplace(visit, choices.scores[i])
                                                            .first->second;
        score = std::min(score, choices.scores[i]);
      }
    }
    std::set<std::uint32_t> chosen;
    if (space_.baseline && count > 0 && !is_built(*space_.baseline))
      chosen.insert(space_.builds[*space_.baseline]);
    if (offers.size() + chosen.size() <= count) {
      for (const auto& offer : offers) chosen.insert(offer.first);
      return chosen;
    }
    std::priority_queue<std::pair<float, std::uint32_t>> gains;
    for (const auto& offer : offers) gains.emplace(HUGE_VALF, offer.first);
    while (chosen.size() < count && !gains.empty()) {
      const std::uint32_t build = gains.top().second;
      gains.pop();
      float gain = 0;
      for (const auto& [visit, score] : offers[build]) gain += std::max(0.0F, least[visit] - score);
      if (!gains.empty() && gain < gains.top().first) {
        gains.emplace(gain, build);
        continue;
      }
      chosen.insert(build);
      for (const auto& [visit, score] : offers[build]) least[visit] = std::min(least[visit], score);
    }
    return chosen;
  }

  std::vector<Visit> choose_solutions(const std::vector<Choices>& all, std::size_t new_builds,
                                      std::size_t count) {
    const std::set<std::uint32_t> allowed = choose_builds(all, new_builds);
    std::vector<Visit> visits;
    for (const Choices& choices : all) {
      Visit visit{choices.problem, {}};
      const auto key = [&](std::uint32_t i) {
        return std::pair(choices.solutions[i] != space_.baseline, choices.scores[i]);
      };
      for (const std::uint32_t i : sorted_positions(
               choices.scores.size(), [&](auto a, auto b) { return key(a) < key(b); })) {
        const std::uint32_t solution = choices.solutions[i];
        if (visit.solutions.size() == choices.wanted || count == 0) break;
        if (!is_built(solution) && allowed.count(space_.builds[solution]) == 0) continue;
        visit.solutions.push_back(solution);
        --count;
      }
      if (!visit.solutions.empty()) visits.push_back(std::move(visit));
    }
    return visits;
  }

  PlanningSpace& space_;
  Knowledge& known_;
  learning::Draws draws_;
  std::vector<std::uint32_t> order_;  // The problems to learn from.
  std::vector<std::uint32_t> held_out_;
  std::size_t active_ = 0;            // So many of the first are visited.
  std::set<std::uint32_t> finished_;  // Nothing is left to time on these.
  std::vector<double> seconds_;
  std::vector<std::vector<std::uint32_t>> by_engine_;
  std::set<std::uint32_t> built_;
  std::size_t round_ = 1;
  std::map<std::uint32_t, std::size_t> leaders_;  // With the last round in which each led.
  std::set<std::uint32_t> widened_;
  std::vector<std::uint32_t> nearby_;
};

}  // namespace detail::planning
KERNSEL_DETAIL_END_NAMESPACE
