#pragma once

#include <kernsel/learn/detail/learn_tables.hpp>
#include <kernsel/learn/evaluate.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail::learning {

/// Collects picks fold by fold.
class Evaluator {
 public:
  explicit Evaluator(std::vector<AnyEngine> engines = {}) : engines_(std::move(engines)) {}

  /// `library` was learned from `training`. The baselines get the same solutions.
  Status add(const Library<AnyProblem>& library, const Device& device, const Times& training,
             const Times& held_out) {
    KERNSEL_ASSIGN(const std::vector<const Solution*> solutions, library.solutions());
    std::set<std::string_view> names;
    for (const Solution* solution : solutions) names.insert(solution->name);
    Fit baseline;
    for (const std::uint32_t solution : overall_order(training)) {
      if (names.count(training.solutions[solution]) != 0) baseline.kept.push_back(solution);
    }
    const std::vector<std::string> kept = training.names_of(baseline.kept);
    const auto add_baseline = [&](const ModelNodes& model,
                                  std::vector<ScoredPick>& picks) -> Status {
      KERNSEL_ASSIGN(const auto built, library_of(training.schema, model));
      return add_picks(built, {}, held_out, picks);
    };
    KERNSEL_TRY(add_picks(library, device, held_out, learned_));
    KERNSEL_TRY(add_baseline({{order_spec(kept)}, kept}, single_best_));
    KERNSEL_TRY(add_baseline(model_nodes(training, training, baseline, Model::nearest), nearest_));
    for (const ProblemTimes& timed : held_out.rows) {
      double best = timed.slowest();
      for (const Cell& cell : timed.cells) {
        if (cell.relative > best && names.count(held_out.solutions[cell.solution]) != 0) {
          best = cell.relative;
        }
      }
      perfect_.push_back({best, {}});
    }
    ++folds_;
    return {};
  }

  Status learn_and_add(const Times& training, const Times& held_out, const LearnOptions& options) {
    KERNSEL_TRY(check_enough(training, options));
    KERNSEL_ASSIGN(const LearnedDevice learned, learn_device(training, options, false));
    const DeviceTree& tree = learned.tree;
    KERNSEL_ASSIGN(
        const auto library,
        library_of(training.schema, {tree.nodes, {tree.solutions.begin(), tree.solutions.end()}}));
    return add(library, {}, training, held_out);
  }

  [[nodiscard]] HeldOutQuality result() const {
    std::vector<ScoredPick> picks = learned_;
    std::stable_sort(picks.begin(), picks.end(), [](const ScoredPick& a, const ScoredPick& b) {
      return a.evidence.confidence > b.evidence.confidence;
    });
    const auto extrapolated = std::count_if(picks.begin(), picks.end(), [](const ScoredPick& pick) {
      return pick.evidence.extrapolated;
    });
    const std::size_t half = (picks.size() + 1) / 2;
    return {
        picks.size(),
        folds_,
        quality_of_picks(picks),
        quality_of_picks(nearest_),
        quality_of_picks(single_best_),
        quality_of_picks(perfect_),
        static_cast<std::size_t>(extrapolated),
        quality_of_picks({picks.data(), half}),
        quality_of_picks({picks.data() + picks.size() - half, half}),
        count_untimed(picks),
        quality_of_picks(picks, false),
        static_cast<std::size_t>(std::count_if(
            picks.begin(), picks.end(), [](const ScoredPick& pick) { return pick.passed_over; }))};
  }

 private:
  Status add_picks(const Library<AnyProblem>& library, const Device& device, const Times& times,
                   std::vector<ScoredPick>& all) const {
    KERNSEL_ASSIGN(const std::vector<ScoredPick> picks, picks_of(library, device, times, engines_));
    all.insert(all.end(), picks.begin(), picks.end());
    return {};
  }

  std::vector<AnyEngine> engines_;
  std::size_t folds_ = 0;
  std::vector<ScoredPick> learned_, nearest_, single_best_, perfect_;
};

inline Status check_same_fields(const Schema& a, const Schema& b, std::string_view both) {
  if (a.names() == b.names()) return {};
  return fail(ErrorCode::invalid_value, "{} have different fields: ({}) and ({})", both,
              join(a.names(), ", "), join(b.names(), ", "));
}

}  // namespace detail::learning

KERNSEL_DETAIL_INLINE Result<HeldOutQuality> evaluate(const TimingTable& table,
                                                      const LearnOptions& options,
                                                      const std::vector<std::string>& hold_out) {
  namespace learning = detail::learning;
  constexpr std::size_t drawn_folds = 5;
  constexpr std::size_t max_folds = 100;
  KERNSEL_ASSIGN(detail::Times times, learning::checked_times(table, options));
  std::vector<std::size_t> family;
  for (const std::string& field : hold_out) {
    KERNSEL_ASSIGN(family.emplace_back(), table.schema.position(field));
  }
  const auto folds_in_use = [&] {
    std::set<std::uint32_t> folds;
    for (const detail::ProblemTimes& row : times.rows) folds.insert(row.fold);
    return folds;
  };
  if (!family.empty() || folds_in_use().size() < 2) {
    learning::deal_folds(times, family.empty() ? learning::kinds_and_sizes(table.schema) : family,
                         drawn_folds, options.seed);
  }
  const std::set<std::uint32_t> folds = folds_in_use();
  if (folds.size() < 2 && !family.empty()) {
    return fail(ErrorCode::invalid_value, "every problem has the same {}, so none can be held out",
                detail::join(hold_out, " and "));
  }
  if (folds.size() < 2) return fail(ErrorCode::invalid_value, "too few rows: there is one problem");
  if (folds.size() > max_folds) {
    return fail(ErrorCode::invalid_value, "the table has {} folds, and may have {}", folds.size(),
                max_folds);
  }
  learning::Evaluator evaluator(options.engines);
  for (const std::uint32_t fold : folds) {
    const Status added = evaluator.learn_and_add(
        times.where([&](const detail::ProblemTimes& row) { return row.fold != fold; }),
        times.where([&](const detail::ProblemTimes& row) { return row.fold == fold; }), options);
    if (!added) return fail(added.error().at(fmt::format("with fold {} held out", fold)));
  }
  return evaluator.result();
}

KERNSEL_DETAIL_INLINE Result<HeldOutQuality> evaluate(const Library<AnyProblem>& library,
                                                      const TimingTable& training,
                                                      const TimingTable& held_out) {
  namespace learning = detail::learning;
  KERNSEL_TRY(learning::check_same_fields(training.schema, held_out.schema, "the tables"));
  KERNSEL_TRY(learning::check_same_fields(library.schema(), held_out.schema, "library and table"));
  KERNSEL_ASSIGN(const detail::Times trained_on, detail::times_of(training));
  KERNSEL_ASSIGN(const detail::Times tested_on, detail::times_of(held_out));
  Device device = held_out.device;
  if (const std::vector<Device> devices = library.devices(); device.architecture.empty()) {
    if (devices.size() > 1) {
      return fail(ErrorCode::invalid_value,
                  "the library is for {} devices, and the held-out table names none",
                  devices.size());
    }
    if (!devices.empty()) device = devices.front();
  }
  learning::Evaluator evaluator;
  KERNSEL_TRY(evaluator.add(library, device, trained_on, tested_on));
  return evaluator.result();
}

KERNSEL_DETAIL_END_NAMESPACE
