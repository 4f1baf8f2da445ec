#pragma once

#include <unordered_map>

#include <kernsel/learn/detail/learn_knobs.hpp>
#include <kernsel/plan/detail/space.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::planning {

/// What has been measured, and the model that follows from it.
class Knowledge {
 public:
  Knowledge(const PlanningSpace& space, const LearnOptions& options)
      : space_(space),
        model_(space.schema, space.problems, learning::KnobTable(space.solutions, space.settings),
               space.device.cu_count, options),
        problems_(space.problems.size()) {
    if (space.baseline) model_.set_baseline(*space.baseline);
    if (auto prior = learn_priors(options)) {
      model_.lean_on(std::move(prior));
      has_prior_ = true;
    }
    take_new_solutions();
  }

  [[nodiscard]] learning::TimeModel& model() { return model_; }
  [[nodiscard]] const learning::TimeModel& model() const { return model_; }
  [[nodiscard]] bool has_prior() const { return has_prior_; }
  [[nodiscard]] const std::vector<TimingTable::Entry>& entries() const { return entries_; }
  /// Those that count against the budget: on the problems to time, and no refusals.
  [[nodiscard]] std::uint64_t timings() const { return timings_; }
  [[nodiscard]] std::size_t timings_on(std::uint32_t problem) const {
    return problems_[problem].entries.size();
  }
  [[nodiscard]] std::size_t timings_of_engine(std::uint32_t solution) const {
    return by_engine_[model_.inputs().knobs.engine_of(solution)];
  }

  /// After the space has grown.
  void take_new_solutions() {
    for (std::size_t i = model_.inputs().knobs.size(); i < space_.solutions.size(); ++i)
      model_.add_solution(space_.solutions[i], space_.settings[i]);
    ruled_out_.resize(space_.solutions.size());
    by_engine_.resize(model_.inputs().knobs.engine_count());
  }

  /// The model does not learn of a problem while it is held out.
  void hold_out(std::uint32_t problem) { problems_[problem].is_held_out = true; }
  [[nodiscard]] bool is_held_out(std::uint32_t problem) const {
    return problems_[problem].is_held_out;
  }

  void learn_held_out() {
    for (std::uint32_t problem = 0; problem < problems_.size(); ++problem) {
      if (std::exchange(problems_[problem].is_held_out, false)) teach(problem);
    }
  }

  [[nodiscard]] std::size_t ruled_out() const {
    return static_cast<std::size_t>(std::count(ruled_out_.begin(), ruled_out_.end(), true));
  }

  void add(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      const TimingTable::Entry& entry = finding.entry;
      if (finding.rules_out) ruled_out_[entry.solution] = true;
      Problem& problem = problems_[entry.problem];
      if (finding.ends_problem) {
        problem.is_ended = true;
        continue;
      }
      const auto [known, is_new] = problem.entries.emplace(entry.solution, entries_.size());
      if (!is_new) {
        // A second look says nothing of who won.
        const bool won = entries_[known->second].won && entry.time_us > 0;
        (entries_[known->second] = entry).won = won;
        if (entry.time_us == 0) find_best(problem);
        continue;
      }
      entries_.push_back(entry);
      if (entry.outcome == Outcome::inadmissible) continue;
      timings_ += entry.problem < space_.weights.size() ? 1U : 0U;
      ++by_engine_[model_.inputs().knobs.engine_of(entry.solution)];
      if (entry.time_us > 0) problem.best_us = std::min(problem.best_us, entry.time_us);
      // A wrong solution's time would teach nothing about the right ones.
      if (!finding.rules_out) problem.untaught.push_back(known->second);
    }
    for (const Finding& finding : findings) teach(finding.entry.problem);
  }

  /// Null if it was not tried.
  [[nodiscard]] const TimingTable::Entry* find(std::uint32_t problem,
                                               std::uint32_t solution) const {
    const auto found = problems_[problem].entries.find(solution);
    return found != problems_[problem].entries.end() ? &entries_[found->second] : nullptr;
  }

  /// Infinite if nothing is timed.
  [[nodiscard]] double best_us(std::uint32_t problem) const { return problems_[problem].best_us; }

  /// Whether the solution applies, as far as is known. The engine is asked once.
  bool applies(std::uint32_t problem, std::uint32_t solution) {
    std::vector<Applies>& known = problems_[problem].applies;
    known.resize(space_.solutions.size());
    if (known[solution] == Applies::unknown) {
      known[solution] =
          space_.needs({space_.problems[problem], problem}, solution) ? Applies::yes : Applies::no;
    }
    return known[solution] == Applies::yes && !ruled_out_[solution];
  }

  bool is_open(std::uint32_t problem, std::uint32_t solution) {
    return !problems_[problem].is_ended && applies(problem, solution) &&
           find(problem, solution) == nullptr;
  }

  [[nodiscard]] TimingTable table() const {
    return {space_.schema,    space_.device, space_.problems,        {},
            space_.solutions, entries_,      space_.engine_versions, space_.settings,
            Missing::untried};
  }

 private:
  enum class Applies : std::uint8_t { unknown, no, yes };

  struct Problem {
    std::unordered_map<std::uint32_t, std::size_t> entries;  // By solution.
    std::vector<std::size_t> untaught;
    std::vector<Applies> applies;
    double best_us = HUGE_VAL;
    bool is_held_out = false;
    bool is_ended = false;
  };

  void find_best(Problem& problem) const {
    problem.best_us = HUGE_VAL;
    for (const auto& [solution, entry] : problem.entries) {
      if (entries_[entry].time_us > 0 && !ruled_out_[solution])
        problem.best_us = std::min(problem.best_us, entries_[entry].time_us);
    }
  }

  /// A failure is taught as a multiple of the best time, so it waits until there is one.
  void teach(std::uint32_t position) {
    Problem& problem = problems_[position];
    if (problem.is_held_out || problem.best_us == HUGE_VAL) return;
    for (const std::size_t i : std::exchange(problem.untaught, {})) {
      model_.add(position, entries_[i].solution,
                 entries_[i].time_us > 0 ? entries_[i].time_us
                                         : learning::failure_slowdown * problem.best_us);
    }
  }

  [[nodiscard]] std::unique_ptr<learning::TimeModel> learn_priors(
      const LearnOptions& options) const {
    constexpr std::size_t members = 2;
    constexpr std::size_t max_steps = 3000;
    std::unordered_map<std::string_view, std::uint32_t> positions;
    for (std::uint32_t i = 0; i < space_.solutions.size(); ++i)
      positions.emplace(space_.solutions[i], i);
    std::vector<AnyProblem> problems;
    for (const TimingTable& table : space_.priors)
      problems.insert(problems.end(), table.problems.begin(), table.problems.end());
    if (problems.empty()) return nullptr;
    auto prior =
        std::make_unique<learning::TimeModel>(space_.schema, problems, model_.inputs().knobs,
                                              space_.priors[0].device.cu_count, options, members);
    std::uint32_t first = 0;
    for (const TimingTable& table : space_.priors) {
      for (const TimingTable::Entry& entry : table.entries) {
        const auto solution = positions.find(table.solutions[entry.solution]);
        if (solution != positions.end() && entry.time_us > 0)
          prior->add(first + entry.problem, solution->second, entry.time_us);
      }
      first += static_cast<std::uint32_t>(table.problems.size());
    }
    if (prior->timings() == 0) return nullptr;
    prior->train(std::min(max_steps, 2 * learning::final_steps(prior->timings())));
    return prior;
  }

  const PlanningSpace& space_;
  learning::TimeModel model_;
  bool has_prior_ = false;
  std::vector<Problem> problems_;
  std::vector<TimingTable::Entry> entries_;
  std::uint64_t timings_ = 0;
  std::vector<bool> ruled_out_;
  std::vector<std::size_t> by_engine_;
};

}  // namespace detail::planning
KERNSEL_DETAIL_END_NAMESPACE
