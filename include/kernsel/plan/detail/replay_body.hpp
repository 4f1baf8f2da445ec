#pragma once

#include <kernsel/learn/detail/learn_tables.hpp>
#include <kernsel/plan/detail/campaign.hpp>
#include <kernsel/plan/replay.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail::planning {

class TableMeasurer final : public Measurer {
 public:
  TableMeasurer(const TimingTable& table, std::size_t build_threads)
      : rows_(table.problems.size()), build_threads_(std::max<std::size_t>(build_threads, 1)) {
    for (const TimingTable::Entry& entry : table.entries) {
      if (entry.outcome != Outcome::inadmissible) rows_[entry.problem].push_back(&entry);
    }
    for (auto& row : rows_)
      std::sort(row.begin(), row.end(), [](auto* a, auto* b) { return a->solution < b->solution; });
  }

  std::vector<double> build_seconds;  ///< By solution.

  [[nodiscard]] const TimingTable::Entry* find(std::uint32_t problem,
                                               std::uint32_t solution) const {
    const auto& row = rows_[problem];
    const auto found = std::partition_point(
        row.begin(), row.end(), [&](auto* entry) { return entry->solution < solution; });
    return found != row.end() && (*found)->solution == solution ? *found : nullptr;
  }

  [[nodiscard]] Seconds elapsed() const override { return elapsed_; }
  [[nodiscard]] std::size_t build_threads() const override { return build_threads_; }

  Status build(const std::vector<std::uint32_t>& solutions, Seconds /*deadline*/) override {
    std::vector<double> busy(std::min(build_threads_, solutions.size()));
    for (const std::uint32_t solution : solutions)
      *std::min_element(busy.begin(), busy.end()) += build_seconds[solution];
    elapsed_ += Seconds(*std::max_element(busy.begin(), busy.end()));
    return {};
  }

  Result<std::vector<Finding>> measure(const std::vector<Visit>& visits,
                                       Seconds /*deadline*/) override {
    std::vector<Finding> findings;
    for (const Visit& visit : visits) {
      for (std::size_t i = 0; i < visit.solutions.size() && !visit.checks_thoroughly; ++i) {
        TimingTable::Entry entry = *find(visit.problem, visit.solutions[i]);
        entry.won = false;
        findings.push_back({entry, false, 3e-6 * entry.time_us + 5e-4});
        elapsed_ += Seconds(findings.back().seconds);
      }
    }
    return findings;
  }

 private:
  std::vector<std::vector<const TimingTable::Entry*>> rows_;
  std::size_t build_threads_;
  Seconds elapsed_{0};
};

/// In the order of the names, since a file that is sorted by time would give its winners away.
inline TimingTable sorted_by_name(TimingTable table) {
  const auto order = sorted_positions(table.solutions.size(), [&](auto a, auto b) {
    return table.solutions[a] < table.solutions[b];
  });
  const auto problem_order = sorted_positions(
      table.problems.size(), [&](auto a, auto b) { return table.problems[a] < table.problems[b]; });
  const auto arrange = [](auto& values, const std::vector<std::uint32_t>& by) {
    const auto old = values;
    for (std::size_t i = 0; i < by.size() && old.size() == by.size(); ++i) values[i] = old[by[i]];
    std::vector<std::uint32_t> moved_to(by.size());
    for (std::uint32_t i = 0; i < by.size(); ++i) moved_to[by[i]] = i;
    return moved_to;
  };
  const auto solutions = arrange(table.solutions, order);
  const auto problems = arrange(table.problems, problem_order);
  arrange(table.settings, order);
  arrange(table.engine_versions, order);
  for (TimingTable::Entry& entry : table.entries) {
    entry.problem = problems[entry.problem];
    entry.solution = solutions[entry.solution];
  }
  return table;
}

inline Status assign_builds(PlanningSpace& space, TableMeasurer& measurer,
                            const std::vector<BuildTime>& times) {
  const auto key_of = [&](const Setting& setting) {
    std::vector<std::string> key;
    for (const Assignment& compiled : times[0].knobs) {
      const KnobValue* const value = find_value(setting, compiled.knob);
      key.push_back(value != nullptr ? value->text() : "");
    }
    return key;
  };
  std::map<std::vector<std::string>, std::uint32_t> builds;
  for (std::uint32_t i = 0; i < times.size(); ++i) builds.emplace(key_of(times[i].knobs), i);
  for (std::uint32_t i = 0; i < space.solutions.size(); ++i) {
    const Setting setting = space.settings[i].empty()
                                ? split_solution_name(space.solutions[i]).value_or(Setting())
                                : space.settings[i];
    const auto build = times.empty() ? builds.end() : builds.find(key_of(setting));
    if (build == builds.end() && !times.empty() && !setting.empty()) {
      return fail(ErrorCode::not_found, "there is no build time for the knobs of '{}'",
                  space.solutions[i]);
    }
    // A solution with no knobs, such as a vendor's library, comes ready built.
    space.builds.push_back(build != builds.end() ? build->second
                                                 : static_cast<std::uint32_t>(times.size()) + i);
    measurer.build_seconds.push_back(build != builds.end() ? times[build->second].seconds : 0);
  }
  return {};
}

}  // namespace detail::planning

KERNSEL_DETAIL_INLINE Result<Replayed> replay_autotune(const TimingTable& given,
                                                       const AutotuneBudget& budget,
                                                       const ReplayOptions& options) {
  namespace planning = detail::planning;
  KERNSEL_TRY(planning::Campaign::check(budget));
  KERNSEL_TRY(detail::check_table(given));
  KERNSEL_TRY(detail::learning::check_options(given.schema, options.learning));
  for (const TimingTable& prior : options.priors) {
    KERNSEL_TRY(detail::check_table(prior));
    if (prior.schema.names() != given.schema.names())
      return fail(ErrorCode::invalid_value, "a prior has other fields than the table");
  }
  if (given.entries.empty()) return fail(ErrorCode::invalid_value, "the table has no entries");
  const TimingTable table = planning::sorted_by_name(given);
  planning::TableMeasurer measurer(table, options.build_threads);
  planning::PlanningSpace space{table.schema,         table.device,
                                table.problems,       std::vector<double>(table.problems.size(), 1),
                                table.solutions,      table.settings,
                                table.engine_versions};
  space.settings.resize(space.solutions.size());
  space.priors = options.priors;
  space.needs = [&](const planning::MadeUpProblem& made, std::uint32_t solution) {
    const TimingTable::Entry* const entry = measurer.find(made.source, solution);
    return entry != nullptr ? std::optional(Needs{entry->workspace}) : std::nullopt;
  };
  KERNSEL_TRY(planning::assign_builds(space, measurer, options.build_times));
  if (const std::string& name = options.learning.baseline; !name.empty()) {
    auto found = std::find(space.solutions.begin(), space.solutions.end(), name);
    const auto is_its = [&](const std::string& solution) {
      return engine_name_of(solution) == name;
    };
    if (found == space.solutions.end() &&
        std::count_if(space.solutions.begin(), space.solutions.end(), is_its) == 1)
      found = std::find_if(space.solutions.begin(), space.solutions.end(), is_its);
    if (found == space.solutions.end())
      return fail(ErrorCode::not_found, "the baseline '{}' is not one solution of the table{}",
                  name, detail::did_you_mean(name, space.solutions));
    space.baseline = static_cast<std::uint32_t>(found - space.solutions.begin());
  }
  KERNSEL_ASSIGN(auto result,
                 planning::Campaign(space, measurer, budget, options.learning).run({}));
  return Replayed{std::move(result.report), std::move(result.table)};
}

KERNSEL_DETAIL_END_NAMESPACE
