#pragma once

#include <kernsel/plan/detail/space.hpp>
#include <kernsel/plan/problems.hpp>
#include <kernsel/tune/detail/tuning_setup.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::planning {

/// The solutions of a tuner's engines, as the planner sees them.
class EngineSpace {
 public:
  /// The problems are distinct, and each has a weight.
  EngineSpace(const TuningSetup& setup, const WeightedProblems<AnyProblem>& wanted)
      : setup_(setup),
        space_{setup.catalog->engine(0).schema(), setup.catalog->device(), wanted.problems,
               wanted.weights} {
    for (std::uint32_t i = 0; i < space_.problems.size(); ++i)
      problems_.emplace(space_.problems[i], i);
    space_.needs = [this](const MadeUpProblem& made, std::uint32_t position) {
      const SweptSolution& solution = solutions_[position];
      const Admission admission = setup_.admit(solution.engine, solution.setting, made.problem);
      return admission ? std::optional(*admission.needs) : std::nullopt;
    };
  }
  EngineSpace(const EngineSpace&) = delete;
  EngineSpace& operator=(const EngineSpace&) = delete;

  [[nodiscard]] PlanningSpace& space() { return space_; }
  [[nodiscard]] const SweptSolution& solution(std::uint32_t position) const {
    return solutions_[position];
  }

  Status add_solutions(const std::string& baseline, std::uint64_t seed) {
    if (!baseline.empty()) {
      const auto named = setup_.catalog->find(baseline);
      if (!named) return fail(named.error().at("the baseline"));
      space_.baseline = add({(*named)->engine, (*named)->setting, (*named)->name});
    }
    learning::Draws draws(seed);
    for (const SweepPlan::Sweep& sweep : setup_.sweeps.sweeps()) {
      if (setup_.filtered(sweep.engine) == nullptr) add_sweep(sweep, draws);
    }
    KERNSEL_TRY(add_listed());
    if (!solutions_.empty()) return {};
    return fail(ErrorCode::no_solution,
                "the options and the engines' requirements leave no solution to try");
  }

  /// The position of a stored solution, unless the engines or the options no longer have it.
  std::optional<std::uint32_t> add_stored(const std::string& name) {
    if (const auto known = positions_.find(name); known != positions_.end()) return known->second;
    std::optional<SweptSolution> solution = setup_.stored_solution(name);
    if (!solution || !setup_.is_wanted(*solution) || setup_.filtered(solution->engine) != nullptr)
      return std::nullopt;
    return add(std::move(*solution));
  }

  /// One that was not asked for gets no weight, so it is learned from and never visited.
  std::uint32_t add_stored(const AnyProblem& problem) {
    const auto [known, is_new] =
        problems_.emplace(problem, static_cast<std::uint32_t>(problems_.size()));
    if (is_new) space_.problems.push_back(problem);
    return known->second;
  }

  /// Gives it today's names.
  void add_prior(TimingTable table) {
    for (std::string& name : table.solutions) {
      if (const auto position = add_stored(name)) name = solutions_[*position].name;
    }
    space_.priors.push_back(std::move(table));
  }

 private:
  /// Of a larger sweep, or of what engines list.
  static constexpr std::size_t sample_size = 8192;

  std::uint32_t add(SweptSolution solution) {
    const auto position = static_cast<std::uint32_t>(solutions_.size());
    const auto [known, is_new] = positions_.emplace(solution.name, position);
    if (!is_new) return known->second;
    space_.solutions.push_back(solution.name);
    space_.settings.push_back(solution.setting);
    space_.engine_versions.push_back(setup_.info(solution.engine).version);
    space_.builds.push_back(position);
    solutions_.push_back(std::move(solution));
    return position;
  }

  void add_if_valid(std::size_t engine, Setting setting) {
    if (setup_.info(engine).broken_requirement(setting) == nullptr)
      add(setup_.solution(engine, std::move(setting)));
  }

  void add_sweep(const SweepPlan::Sweep& sweep, learning::Draws& draws) {
    constexpr std::uint64_t max_draws = 200'000;
    const std::size_t before = solutions_.size();
    if (const Setting usual = setup_.info(sweep.engine).default_setting();
        sweep.space.locate(usual))
      add_if_valid(sweep.engine, usual);
    if (sweep.space.size() <= max_exhaustive_settings) {
      for (std::uint64_t i = 0; i < sweep.space.size(); ++i)
        add_if_valid(sweep.engine, sweep.space[i]);
      return;
    }
    std::vector<std::uint64_t> point(sweep.space.axes().size());
    for (std::uint64_t i = 0; i < max_draws && solutions_.size() < before + sample_size; ++i) {
      for (std::size_t axis = 0; axis < point.size(); ++axis)
        point[axis] = draws.below(sweep.space.axes()[axis].value_count());
      add_if_valid(sweep.engine, sweep.space.at(point));
    }
    space_.add_neighbours = [this](std::uint32_t solution) { add_neighbours(solution); };
  }

  void add_neighbours(std::uint32_t solution) {
    constexpr std::uint64_t reach = 2;
    const SweptSolution centre = solutions_[solution];
    for (const SweepPlan::Sweep& sweep : setup_.sweeps.sweeps()) {
      const auto point =
          sweep.engine == centre.engine ? sweep.space.locate(centre.setting) : std::nullopt;
      for (std::size_t axis = 0; point && axis < point->size(); ++axis) {
        std::vector<std::uint64_t> moved = *point;
        const std::uint64_t end =
            std::min(moved[axis] + reach + 1, sweep.space.axes()[axis].value_count());
        for (moved[axis] -= std::min(moved[axis], reach); moved[axis] < end; ++moved[axis])
          add_if_valid(sweep.engine, sweep.space.at(moved));
      }
    }
  }

  Status add_listed() {
    const std::size_t before = solutions_.size();
    space_.listed.resize(space_.problems.size());
    for (std::size_t i = 0; i < space_.problems.size(); ++i) {
      KERNSEL_ASSIGN(std::vector<SweptSolution> listed, setup_.listed(space_.problems[i]));
      for (SweptSolution& solution : listed) {
        // Once there are many, only a problem's first few may be new.
        const bool has_room =
            solutions_.size() < before + sample_size || space_.listed[i].size() < 4;
        if (has_room || positions_.count(solution.name) != 0)
          space_.listed[i].push_back(add(std::move(solution)));
      }
    }
    return {};
  }

  const TuningSetup& setup_;
  PlanningSpace space_;
  std::vector<SweptSolution> solutions_;
  std::unordered_map<std::string, std::uint32_t> positions_;
  std::map<AnyProblem, std::uint32_t> problems_;
};

}  // namespace detail::planning
KERNSEL_DETAIL_END_NAMESPACE
