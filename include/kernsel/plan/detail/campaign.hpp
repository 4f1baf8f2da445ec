#pragma once

#include <kernsel/core/detail/ban_text.hpp>
#include <kernsel/plan/detail/auditor.hpp>
#include <kernsel/plan/detail/varied.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::planning {

struct CampaignResult {
  AutotuneReport report;
  TimingTable table;  ///< All that was measured.
};

/// Spends a budget: rounds of planning, measuring and learning, then the library and its audit.
class Campaign {
 public:
  Campaign(PlanningSpace& space, Measurer& measurer, const AutotuneBudget& budget,
           const LearnOptions& options)
      : space_(space),
        measurer_(measurer),
        budget_(budget),
        options_(options),
        known_(space, options),
        planner_(space, known_, options.seed) {}

  static Status check(const AutotuneBudget& budget) {
    if (budget.time.count() > 0 && budget.timings > 0 && budget.builds > 0) return {};
    return fail(ErrorCode::invalid_value,
                "the budget must be above 0, in time, timings and builds");
  }

  /// `stored` is what earlier runs found.
  Result<CampaignResult> run(const std::vector<Finding>& stored) {
    take_stored(stored);
    KERNSEL_TRY(explore());
    KERNSEL_TRY(check_leaders());
    known_.model().train(learning::final_steps(known_.model().timings()) *
                         (stored_ == known_.timings() ? 2 : 1));
    KERNSEL_TRY(distil());
    KERNSEL_TRY(check_shipped());

    Auditor auditor(space_, known_, planner_);
    KERNSEL_ASSIGN(std::vector<Visit> audit, auditor.plan(nodes_, audit_timings()));
    for (Visit& visit : audit) {
      // If earlier runs have spent the budget, today's pick and one rival are still timed.
      const std::uint64_t each =
          std::max<std::uint64_t>(timings_left() / audit.size(), stored_ != 0 ? 2 : 0);
      if (visit.solutions.size() > each) visit.solutions.resize(each);
    }
    // A little over the budget is better than no verdict.
    KERNSEL_TRY(measure(audit, budget_.time * 1.1));
    const std::size_t bans = bans_.size();
    KERNSEL_ASSIGN(bans_, measurer_.bans());
    if (is_exhausted_) {
      known_.learn_held_out();
      known_.model().train(learning::final_steps(known_.model().timings()) / 2);
    }
    if (is_exhausted_ || bans_.size() != bans) KERNSEL_TRY(distil());
    return finish(auditor);
  }

  /// For one process of many, whose timings another will learn from.
  Status only_explore(const std::vector<Finding>& stored) {
    only_explores_ = true;
    take_stored(stored);
    return explore();
  }

 private:
  static constexpr double near_best = 1.1;
  /// Each round grows the timings by so much.
  static constexpr double growth = 0.3;
  static constexpr double audit_share = 0.1;
  static constexpr double check_share = 0.04;  ///< Of the time, for each round of thorough checks.
  static constexpr std::size_t max_audited_each = 12;
  /// More would teach a model of this size little, and would take it long.
  static constexpr std::uint64_t max_timings_in_time = 200'000;

  [[nodiscard]] bool is_timed() const { return std::isfinite(budget_.time.count()); }
  [[nodiscard]] std::uint64_t timings_left() const {
    return budget_.timings - std::min(budget_.timings, known_.timings());
  }

  /// What did well before is in the code cache, so it costs no build.
  void take_stored(const std::vector<Finding>& stored) {
    known_.add(stored);
    stored_ = known_.timings();
    for (const TimingTable::Entry& entry : known_.entries()) {
      if (entry.time_us > 0 && entry.time_us <= near_best * known_.best_us(entry.problem))
        planner_.mark_built(entry.solution);
    }
    stored_builds_ = planner_.builds();
  }

  [[nodiscard]] std::size_t builds() const { return planner_.builds() - stored_builds_; }

  /// What the audit may still spend. What earlier runs measured for it counts.
  [[nodiscard]] std::size_t audit_timings() const {
    const std::size_t problems = only_explores_ ? 0 : planner_.held_out().size();
    if (is_exhausted_)
      return std::min<std::uint64_t>(timings_left(), problems * space_.solutions.size()) +
             audited_before();
    const double by_time =
        is_timed() ? audit_share * budget_.time.count() / seconds_per_timing() : HUGE_VAL;
    const double share = std::min(by_time, audit_share * static_cast<double>(budget_.timings));
    const double fewest = budget_.timings >= 100 ? 4 * Auditor::fewest_each : 0;
    return static_cast<std::size_t>(
        std::min(std::max(share, fewest), static_cast<double>(problems * max_audited_each)));
  }

  [[nodiscard]] std::size_t audited_before() const {
    std::size_t count = 0;
    for (const std::uint32_t problem : planner_.held_out()) count += known_.timings_on(problem);
    return count;
  }

  [[nodiscard]] double seconds_per_timing() const {
    return measured_ == 0 ? 1e-3 : measuring_.count() / static_cast<double>(measured_) + 1e-9;
  }

  /// When exploring must end, for the checks and the last training, distilling and audit to fit.
  [[nodiscard]] Seconds exploring_deadline(std::size_t timings) const {
    if (only_explores_) return budget_.time;
    const double made_up = static_cast<double>(learning::made_up_count(timings));
    const double steps = passes() * static_cast<double>(learning::final_steps(timings)) +
                         made_up * (3 + passes() / 2);
    const Seconds reserved = Seconds(step_seconds_ * steps) + budget_.time * (4 * check_share) +
                             Seconds(static_cast<double>(audit_timings()) * seconds_per_timing());
    return budget_.time - std::min(reserved, budget_.time * 0.6);
  }

  /// How many of the model's members each thread trains.
  [[nodiscard]] double passes() const {
    return std::ceil(learning::TimeModel::member_count /
                     static_cast<double>(thread_count(options_.threads)));
  }

  /// Builds are front-loaded: later rounds can only choose among what earlier ones built.
  [[nodiscard]] std::size_t builds_allowed(double progress) const {
    const auto done = static_cast<double>(builds());
    double most = static_cast<double>(budget_.builds);
    if (is_timed()) {
      if (done == 0)
        return std::min<std::uint64_t>(budget_.builds,
                                       std::max<std::size_t>(4, measurer_.build_threads()));
      most = std::min(most, done * 0.6 * budget_.time.count() / (building_.count() + 1e-9));
    }
    const double by_now = std::floor(std::min(most, 1e9) * std::min(1.0, 0.3 + progress));
    return static_cast<std::size_t>(std::max(done == 0 ? 1.0 : 0.0, by_now - done));
  }

  Status explore() {
    const std::size_t opening = std::min<std::uint64_t>(
        {budget_.timings / 3 + 1, 40 + budget_.timings / 9, known_.has_prior() ? 120U : 240U});
    for (int fruitless = 0; fruitless < 3 && !measurer_.is_cancelled();) {
      const std::uint64_t count = known_.timings();
      const std::size_t reserved =
          audit_timings() - std::min(audit_timings() / 2, audited_before());
      double left =
          static_cast<double>(timings_left() - std::min<std::uint64_t>(timings_left(), reserved));
      const Seconds deadline = exploring_deadline(count + count / 4);
      if (is_timed()) {
        left = std::min({left, (deadline - measurer_.elapsed()).count() / seconds_per_timing(),
                         static_cast<double>(max_timings_in_time) - static_cast<double>(count)});
      }
      // However late it is, something must be timed.
      if (known_.model().timings() == 0)
        left = std::max(left, std::min<double>(3, static_cast<double>(timings_left())));
      if (left < 1) break;

      const double progress =
          std::max(static_cast<double>(count) / (static_cast<double>(count) + left),
                   is_timed() ? measurer_.elapsed() / deadline : 0);
      const bool exploring =
          known_.model().timings() < opening && (progress < 0.4 || known_.model().timings() < 12);
      double wanted = exploring ? static_cast<double>(opening - known_.model().timings())
                                : std::max(12.0, growth * static_cast<double>(count));
      if (is_timed() && exploring)
        wanted = std::min(wanted, measured_ == 0 ? 12 : std::max(12.0, left / 7));
      if (left < 1.5 * wanted) wanted = left;
      if (!exploring) train();

      const std::size_t new_builds = builds_allowed(progress);
      const std::vector<Visit> visits =
          planner_.next(static_cast<std::size_t>(wanted), new_builds, exploring);
      if (visits.empty()) {
        is_exhausted_ = new_builds != 0;
        break;
      }
      const std::size_t before = known_.entries().size();
      KERNSEL_TRY(measure(visits, deadline));
      fruitless = known_.entries().size() == before ? fruitless + 1 : 0;
    }
    return {};
  }

  void train() {
    const std::size_t fresh =
        known_.model().timings() - std::exchange(trained_on_, known_.model().timings());
    const std::size_t steps =
        std::min<std::size_t>(3000, 120 + fresh / 3) * (trainings_++ == 0 ? 2 : 1);
    const Seconds start = measurer_.elapsed();
    known_.model().train(steps);
    const double each =
        (measurer_.elapsed() - start).count() / static_cast<double>(steps) / passes();
    step_seconds_ = trainings_ == 1 ? each : std::min(each, 1.2 * step_seconds_);
  }

  Status measure(const std::vector<Visit>& visits, Seconds deadline) {
    std::vector<std::uint32_t> wanted;
    for (const Visit& visit : visits) {
      for (const std::uint32_t solution : visit.solutions) {
        planner_.mark_built(solution);
        if (ordered_.insert(space_.builds[solution]).second) wanted.push_back(solution);
      }
    }
    const Seconds start = measurer_.elapsed();
    if (!wanted.empty()) KERNSEL_TRY(measurer_.build(wanted, deadline));
    const Seconds built = measurer_.elapsed();
    KERNSEL_ASSIGN(const std::vector<Finding> findings, measurer_.measure(visits, deadline));
    building_ += built - start;
    measuring_ += measurer_.elapsed() - built;
    measured_ += findings.size();
    known_.add(findings);
    for (const Finding& finding : findings) {
      if (is_timed()) planner_.note_cost(finding.entry.problem, finding.seconds);
    }
    return {};
  }

  /// Exploring checks few launches, and only part of large buffers. So each solution that came near
  /// the best is checked thoroughly, on the quickest problem where it did.
  Status check_leaders() {
    constexpr std::size_t max_checked = 128;
    std::map<std::uint32_t, std::pair<std::size_t, const TimingTable::Entry*>> leaders;
    for (const TimingTable::Entry& entry : known_.entries()) {
      if (entry.problem >= space_.weights.size() || entry.time_us == 0 ||
          entry.time_us > near_best * known_.best_us(entry.problem) ||
          !planner_.is_built(entry.solution) || !known_.applies(entry.problem, entry.solution))
        continue;
      auto& [count, quickest] = leaders[entry.solution];
      if (count++ == 0 || entry.time_us < quickest->time_us) quickest = &entry;
    }
    std::multimap<std::size_t, const TimingTable::Entry*, std::greater<>> by_count;
    for (const auto& leader : leaders) by_count.insert(leader.second);
    std::map<std::uint32_t, Visit> by_problem;
    std::size_t taken = 0;
    for (auto leader = by_count.begin(); leader != by_count.end() && taken++ < max_checked;
         ++leader) {
      const TimingTable::Entry& entry = *leader->second;
      by_problem.try_emplace(entry.problem, Visit{entry.problem, {}, true})
          .first->second.solutions.push_back(entry.solution);
    }
    return check(by_problem);
  }

  /// The library will launch its solutions where they have never run. So each is checked on some
  /// more problems: quick ones, with sizes that are not round, where kernels go wrong.
  Status check_shipped() {
    constexpr std::size_t problems_each = 6;
    constexpr int max_rounds = 4;
    std::vector<std::uint32_t> problems;
    for (std::uint32_t i = 0; i < space_.weights.size(); ++i) {
      if (known_.best_us(i) != HUGE_VAL) problems.push_back(i);
    }
    std::stable_sort(problems.begin(), problems.end(),
                     [&](auto a, auto b) { return known_.best_us(a) < known_.best_us(b); });
    problems = most_varied(space_.schema, space_.problems, problems);
    std::set<std::string> checked;
    for (int round = 0; round < max_rounds; ++round) {
      std::map<std::uint32_t, Visit> by_problem;
      for (std::uint32_t solution = 0; solution < names_.size(); ++solution) {
        if (std::count(nodes_.kept.begin(), nodes_.kept.end(), names_[solution]) == 0 ||
            !checked.insert(names_[solution]).second)
          continue;
        std::size_t count = 0;
        for (auto problem = problems.begin(); problem != problems.end() && count < problems_each;
             ++problem) {
          if (!known_.applies(*problem, solution)) continue;
          ++count;
          by_problem.try_emplace(*problem, Visit{*problem, {}, true})
              .first->second.solutions.push_back(solution);
        }
      }
      const std::size_t before = known_.ruled_out();
      KERNSEL_TRY(check(by_problem));
      if (known_.ruled_out() == before) break;
      KERNSEL_TRY(distil());
    }
    return {};
  }

  Status check(std::map<std::uint32_t, Visit>& by_problem) {
    std::vector<Visit> visits;
    visits.reserve(by_problem.size());
    for (auto& each : by_problem) visits.push_back(std::move(each.second));
    // Quickest first, should time run out.
    std::stable_sort(visits.begin(), visits.end(), [&](const Visit& a, const Visit& b) {
      return known_.best_us(a.problem) < known_.best_us(b.problem);
    });
    KERNSEL_ASSIGN(const auto findings,
                   measurer_.measure(visits, measurer_.elapsed() + budget_.time * check_share));
    known_.add(findings);
    return {};
  }

  Result<Times> times(TimingTable& table) const {
    table = known_.table();
    table.bans = bans_;
    // The audit's searches have tried the pick, so their winners stand whatever the model expects.
    for (TimingTable::Entry& entry : table.entries)
      entry.won = entry.won || (known_.is_held_out(entry.problem) &&
                                entry.time_us == known_.best_us(entry.problem));
    return times_of(table);
  }

  Status distil() {
    KERNSEL_ASSIGN(bans_, measurer_.bans());
    if (known_.model().timings() == 0)
      return fail(ErrorCode::no_solution, "no solution could be timed{}{}",
                  bans_.empty() ? "" : ": ", join(ban_lines(bans_), "; "));
    TimingTable table;
    KERNSEL_ASSIGN(const Times measured, times(table));
    // The nodes refer to the names, which move if the space grows.
    names_ = space_.solutions;
    nodes_ = learning::distilled_nodes(known_.model(), names_, measured, space_.needs, options_);
    return {};
  }

  Result<CampaignResult> finish(const Auditor& auditor) {
    TimingTable table;
    KERNSEL_ASSIGN(const Times measured, times(table));
    const auto baseline =
        space_.baseline ? measured.position_of(space_.solutions[*space_.baseline]) : std::nullopt;
    KERNSEL_ASSIGN(
        SharedLibrary library,
        library_of({&table, 1}, {learning::device_tree(measured, nodes_, options_, baseline)}, {}));
    AutotuneReport report{Library<AnyProblem>(std::move(library)),
                          measured.rows.size(),
                          space_.solutions.size(),
                          known_.timings() - stored_,
                          stored_,
                          builds(),
                          measurer_.elapsed()};
    report.is_exhaustive = is_exhausted_ && timings_left() > 0;
    report.bans = bans_;
    auditor.conclude(report);
    if (std::all_of(measured.rows.begin(), measured.rows.end(),
                    [](const ProblemTimes& row) { return row.cells.size() < 2; })) {
      report.warnings.emplace_back(learning::nothing_compared);
      report.estimate.reset();
    }
    return CampaignResult{std::move(report), std::move(table)};
  }

  PlanningSpace& space_;
  Measurer& measurer_;
  AutotuneBudget budget_;
  LearnOptions options_;
  Knowledge known_;
  Planner planner_;

  bool only_explores_ = false;
  std::uint64_t stored_ = 0;
  std::size_t stored_builds_ = 0;
  std::set<std::uint32_t> ordered_;  // The builds that the measurer was asked for.
  bool is_exhausted_ = false;
  Seconds building_{0};
  Seconds measuring_{0};
  std::size_t measured_ = 0;
  std::size_t trained_on_ = 0;
  std::size_t trainings_ = 0;
  double step_seconds_ = 0;

  std::vector<Ban> bans_;
  std::vector<std::string> names_;
  learning::ModelNodes nodes_;
};

}  // namespace detail::planning
KERNSEL_DETAIL_END_NAMESPACE
