#pragma once

#include <kernsel/knobs/detail/catalog.hpp>
#include <kernsel/learn/detail/distil.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// What a solution needs on a problem, by the engines if they are known, and otherwise by the
/// table.
class TableNeeds {
 public:
  TableNeeds(const Times& times, const std::vector<AnyEngine>& engines)
      : times_(times), catalog_(engines, times.device) {
    for (std::size_t i = 0; !engines.empty() && i < times.solutions.size(); ++i) {
      entries_.push_back(catalog_.find(times.solutions[i]).value_or(nullptr));
    }
  }

  /// `problem` is the row's, or was made up from it.
  [[nodiscard]] std::optional<Needs> needs(const ProblemTimes& row, const AnyProblem& problem,
                                           std::uint32_t solution) const {
    const Catalog<>::Entry* const entry = entries_.empty() ? nullptr : entries_[solution];
    // An engine that lists its candidates asks a vendor's library, which is too slow for this.
    if (entry != nullptr && !catalog_.engine(entry->engine).lists_candidates()) {
      const Admission admission = catalog_.admit(entry->engine, entry->setting, problem, {});
      return admission ? std::optional(*admission.needs) : std::nullopt;
    }
    const Cell* const cell = row.find(solution);
    if (cell == nullptr ? !times_.gaps_are_untried : cell->outcome == Outcome::inadmissible)
      return std::nullopt;
    return Needs{cell != nullptr ? cell->workspace : 0};
  }

 private:
  const Times& times_;
  Catalog<> catalog_;
  std::vector<const Catalog<>::Entry*> entries_;
};

/// What the model learns of a solution that failed: that it is to be avoided there.
inline constexpr double failure_slowdown = 5;

/// Enough to settle, for so many timings.
inline std::size_t final_steps(std::size_t timings) {
  return std::clamp<std::size_t>(timings * 3 / 4, 400, 12000);
}

/// `names` are those of the model's solutions, which must outlive the result, like the model.
inline ModelNodes distilled_nodes(const TimeModel& model, const std::vector<std::string>& names,
                                  const Times& measured, const NeedsOn& needs_on,
                                  const LearnOptions& options) {
  const std::vector<bool> shippable = measured.shippable();
  std::vector<std::uint32_t> candidates;
  const auto positions = std::make_shared<std::map<std::string_view, std::uint32_t>>();
  for (std::uint32_t i = 0; i < names.size(); ++i) {
    const auto solution = measured.position_of(names[i]);
    if (solution) positions->emplace(names[i], i);
    if (solution && shippable[*solution]) candidates.push_back(i);
  }
  if (candidates.empty() || model.timings() == 0) return {};
  Distiller distiller(model, measured.schema, names, std::move(candidates), needs_on, options);
  ModelNodes result{{distiller.node(measured)}, {}};
  for (const std::uint32_t solution : distiller.spare()) result.kept.push_back(names[solution]);
  if (!result.kept.empty()) result.nodes.push_back(order_spec(result.kept));
  for (auto solution = distiller.scored().rbegin(); solution != distiller.scored().rend();
       ++solution)
    result.kept.insert(result.kept.begin(), names[*solution]);
  if (!measured.gaps_are_untried) return result;

  const auto rows = std::make_shared<std::map<AnyProblem, std::uint32_t>>();
  for (std::uint32_t i = 0; i < model.problems().size(); ++i)
    rows->emplace(model.problems()[i].problem, i);
  result.expects_better = [&model, needs_on, positions, rows, scored = distiller.scored()](
                              const AnyProblem& problem, const std::string& name) {
    constexpr float clear_gain = 0.04F;
    const auto row = rows->find(problem);
    if (row == rows->end()) return false;
    const std::vector<Timed>& times = model.problems()[row->second].times;
    std::vector<std::uint32_t> rivals{positions->at(name)};
    for (const std::uint32_t solution : scored) {
      const bool was_timed = std::any_of(times.begin(), times.end(), [&](const Timed& timed) {
        return timed.solution == solution;
      });
      if (!was_timed && needs_on({problem, row->second}, solution)) rivals.push_back(solution);
    }
    const Forecast forecast = model.predict(problem, rivals);
    return forecast.mean[0] - forecast.mean[forecast.best()] > clear_gain;
  };
  return result;
}

inline void add_times(TimeModel& model, const Times& times) {
  for (std::uint32_t row = 0; row < times.rows.size(); ++row) {
    const double best = times.rows[row].ranked(1).front().time_us;
    for (const Cell& cell : times.rows[row].cells) {
      if (cell.has_time()) model.add(row, cell.solution, cell.time_us);
      if (cell.outcome == Outcome::failed) model.add(row, cell.solution, failure_slowdown * best);
    }
  }
}

/// A model of time, trained on a table, and its nodes.
class KnobLearner {
 public:
  KnobLearner(const Times& measured, const Times& trusted, const LearnOptions& options,
              std::optional<std::uint32_t> baseline)
      : needs_(measured, options.engines),
        model_(trusted.schema, trusted.problems(), KnobTable(trusted.solutions, trusted.settings),
               trusted.device.cu_count, options) {
    add_times(model_, trusted);
    if (baseline) model_.set_baseline(*baseline);
    model_.train(final_steps(model_.timings()));
    const NeedsOn needs_on = [this, &trusted](const MadeUpProblem& made, std::uint32_t solution) {
      return needs_.needs(trusted.rows[made.source], made.problem, solution);
    };
    nodes_ = distilled_nodes(model_, trusted.solutions, measured, needs_on, options);
  }

  [[nodiscard]] const ModelNodes& nodes() const { return nodes_; }

 private:
  TableNeeds needs_;
  TimeModel model_;
  ModelNodes nodes_;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
