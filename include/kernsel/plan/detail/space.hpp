#pragma once

#include <kernsel/learn/detail/shortlist.hpp>
#include <kernsel/plan/budget.hpp>
#include <kernsel/results/timing_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::planning {

using learning::MadeUpProblem;

/// All that the planner chooses from. Problems and solutions go by their positions here.
struct PlanningSpace {
  Schema schema;
  Device device;
  std::vector<AnyProblem> problems;
  /// Of the first problems, which are the ones to time. The rest come from a store.
  std::vector<double> weights;
  std::vector<std::string> solutions;
  std::vector<Setting> settings;
  std::vector<std::uint32_t> engine_versions;
  std::vector<std::uint32_t> builds;  ///< Solutions with one number here are built together.
  learning::NeedsOn needs;            ///< Empty for what does not apply, or may not run.
  std::optional<std::uint32_t> baseline;
  /// Where `solutions` is a sample of a larger space, this appends those next to one of them.
  std::function<void(std::uint32_t solution)> add_neighbours;
  /// By problem, or empty: what engines list for it, best guess first.
  std::vector<std::vector<std::uint32_t>> listed;
  std::vector<TimingTable> priors;  ///< From other devices or earlier versions.
};

/// Some solutions to time on one problem.
struct Visit {
  std::uint32_t problem;
  std::vector<std::uint32_t> solutions;
  bool checks_thoroughly = false;  ///< On several launches, and in full however large the buffers.
};

struct Finding {
  TimingTable::Entry entry;
  bool rules_out = false;  ///< The solution is banned, or cannot be built.
  double seconds = 0;      ///< What finding it out cost.
  bool ends_problem =
      false;  ///< Nothing can be measured on the problem, and the entry says no more.
};

/// Checks and times what it is told to, and decides nothing. A recorded table can stand in for it.
class Measurer {
 public:
  virtual ~Measurer() = default;

  [[nodiscard]] virtual Seconds elapsed() const = 0;
  [[nodiscard]] virtual bool is_cancelled() { return false; }
  [[nodiscard]] virtual std::size_t build_threads() const = 0;
  /// Builds solutions ahead of their timings. It is asked for each build once.
  virtual Status build(const std::vector<std::uint32_t>& solutions, Seconds deadline) = 0;
  /// It leaves out what it could not measure, or had no time for.
  virtual Result<std::vector<Finding>> measure(const std::vector<Visit>& visits,
                                               Seconds deadline) = 0;
  virtual Result<std::vector<Ban>> bans() { return std::vector<Ban>(); }
};

}  // namespace detail::planning
KERNSEL_DETAIL_END_NAMESPACE
