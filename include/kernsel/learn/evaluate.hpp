#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <kernsel/learn/learn.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// How picks for problems that were left out of training compare with the best of all solutions.
struct HeldOutQuality {
  std::size_t problems = 0;
  std::size_t folds = 0;
  Quality learned;
  Quality nearest;               ///< Nearest neighbour in log space.
  Quality single_best;           ///< The same order of solutions for every problem.
  Quality perfect;               ///< The best of the solutions kept.
  std::size_t extrapolated = 0;  ///< Picks that said that they lay outside what was measured.
  /// `learned` again, for the half of the picks with more confidence and the half with less.
  Quality confident;
  Quality unsure;

  [[nodiscard]] std::string text() const {
    using detail::quality_line;
    return fmt::format("{} held-out problems{}; best time over chosen time:\n", problems,
                       folds > 1 ? fmt::format(" in {} folds", folds) : "") +
           detail::quality_heading() + quality_line("kernsel", learned) +
           quality_line("  more confident", confident) + quality_line("  less confident", unsure) +
           quality_line("nearest neighbour", nearest) + quality_line("single best", single_best) +
           (perfect.worst < 1 ? quality_line("best of those kept", perfect) : "") +
           fmt::format("picks outside what was measured: {}\n", extrapolated);
  }
};

namespace detail::learning {

/// Collects picks fold by fold.
class Evaluator {
 public:
  /// `library` was learned from `training`. The baselines get the same solutions.
  Status add(const Library<AnyProblem>& library, const Device& device, const Samples& training,
             const Samples& held_out) {
    KERNSEL_ASSIGN(const std::vector<const Solution*> solutions, library.solutions());
    std::set<std::string_view> names;
    for (const Solution* solution : solutions) names.insert(solution->name);
    Fit baseline;
    for (const std::uint32_t solution : overall_order(training)) {
      if (names.count(training.solutions[solution]) != 0) baseline.kept.push_back(solution);
    }
    const std::vector<std::string> kept = training.names_of(baseline.kept);
    const auto add_baseline = [&](const NodeSpec& root, std::vector<Pick>& picks) -> Status {
      KERNSEL_ASSIGN(const auto built, build_library(training.schema, solution_specs(kept), root));
      return add_picks(built, {}, held_out, picks);
    };
    KERNSEL_TRY(add_picks(library, device, held_out, learned_));
    KERNSEL_TRY(add_baseline(order_spec(kept), single_best_));
    KERNSEL_TRY(add_baseline(
        nodes::in_order(model_specs(training, training, baseline, Model::nearest)), nearest_));
    for (const Sample& sample : held_out.rows) {
      double best = sample.slowest();
      for (const Grade& grade : sample.grades) {
        if (grade.relative > best && names.count(held_out.solutions[grade.solution]) != 0) {
          best = grade.relative;
        }
      }
      perfect_.push_back({best, {}});
    }
    ++folds_;
    return {};
  }

  Status learn_and_add(const Samples& training, const Samples& held_out,
                       const LearnOptions& options) {
    KERNSEL_TRY(check_enough(training, options));
    KERNSEL_ASSIGN(const LearnedDevice learned, learn_device(training, options));
    KERNSEL_ASSIGN(
        const auto library,
        build_library(training.schema, solution_specs(learned.report.kept), learned.root));
    return add(library, {}, training, held_out);
  }

  [[nodiscard]] HeldOutQuality result() const {
    std::vector<Pick> picks = learned_;
    std::stable_sort(picks.begin(), picks.end(), [](const Pick& a, const Pick& b) {
      return a.evidence.confidence > b.evidence.confidence;
    });
    const auto extrapolated = std::count_if(
        picks.begin(), picks.end(), [](const Pick& pick) { return pick.evidence.extrapolated; });
    const std::size_t half = (picks.size() + 1) / 2;
    return {picks.size(),
            folds_,
            quality(picks),
            quality(nearest_),
            quality(single_best_),
            quality(perfect_),
            static_cast<std::size_t>(extrapolated),
            quality({picks.data(), half}),
            quality({picks.data() + picks.size() - half, half})};
  }

 private:
  static Status add_picks(const Library<AnyProblem>& library, const Device& device,
                          const Samples& samples, std::vector<Pick>& all) {
    KERNSEL_ASSIGN(const std::vector<Pick> picks, picks_of(library, device, samples));
    all.insert(all.end(), picks.begin(), picks.end());
    return {};
  }

  static Quality quality(Span<Pick> picks) {
    std::vector<double> scores;
    for (const Pick& pick : picks) scores.push_back(pick.score);
    return quality_of(std::move(scores));
  }

  std::size_t folds_ = 0;
  std::vector<Pick> learned_, nearest_, single_best_, perfect_;
};

inline Status check_same_fields(const Schema& a, const Schema& b, std::string_view both) {
  if (a.names() == b.names()) return {};
  return fail(ErrorCode::invalid_value, "{} have different fields: ({}) and ({})", both,
              join(a.names(), ", "), join(b.names(), ", "));
}

}  // namespace detail::learning

/// Cross-validates `learn`, pruning and the choice of model included. The folds are the table's own
/// if it has two or more, and otherwise five drawn from the seed. If `hold_out` names fields, the
/// problems that agree in them form a family, and each family lies in one of five folds.
[[nodiscard]] inline Result<HeldOutQuality> evaluate(
    const TimingTable& table, const LearnOptions& options = {},
    const std::vector<std::string>& hold_out = {}) {
  namespace learning = detail::learning;
  constexpr std::size_t drawn_folds = 5;
  constexpr std::size_t max_folds = 100;
  KERNSEL_ASSIGN(learning::Samples samples, learning::samples_of(table));
  KERNSEL_TRY(learning::check_options(table.schema, options));
  std::vector<std::size_t> family;
  for (const std::string& field : hold_out) {
    KERNSEL_ASSIGN(family.emplace_back(), table.schema.position(field));
  }
  const auto folds_in_use = [&] {
    std::set<std::uint32_t> folds;
    for (const learning::Sample& row : samples.rows) folds.insert(row.fold);
    return folds;
  };
  if (!family.empty() || folds_in_use().size() < 2) {
    learning::deal_folds(samples, family.empty() ? learning::kinds_and_sizes(table.schema) : family,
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
  learning::Evaluator evaluator;
  for (const std::uint32_t fold : folds) {
    const Status added = evaluator.learn_and_add(
        samples.where([&](const learning::Sample& row) { return row.fold != fold; }),
        samples.where([&](const learning::Sample& row) { return row.fold == fold; }), options);
    if (!added) return fail(added.error().at(fmt::format("with fold {} held out", fold)));
  }
  return evaluator.result();
}

/// Scores a finished library on `held_out`, beside baselines fitted to `training`.
[[nodiscard]] inline Result<HeldOutQuality> evaluate(const Library<AnyProblem>& library,
                                                     const TimingTable& training,
                                                     const TimingTable& held_out) {
  namespace learning = detail::learning;
  KERNSEL_TRY(learning::check_same_fields(training.schema, held_out.schema, "the tables"));
  KERNSEL_TRY(learning::check_same_fields(library.schema(), held_out.schema, "library and table"));
  KERNSEL_ASSIGN(const learning::Samples trained_on, learning::samples_of(training));
  KERNSEL_ASSIGN(const learning::Samples tested_on, learning::samples_of(held_out));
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
