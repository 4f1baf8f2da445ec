#pragma once

#include <kernsel/learn/detail/assemble.hpp>
#include <kernsel/learn/detail/shortlist.hpp>
#include <kernsel/learn/detail/train_network.hpp>
#include <kernsel/model/detail/wave_terms.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

inline std::size_t made_up_count(std::size_t timings) {
  return std::clamp<std::size_t>(5 * timings, 500, 8000);
}

/// Turns a model of time, which takes milliseconds to rank thousands of settings, into a node that
/// takes a microsecond: a small network that scores a few dozen. It is trained on as many made-up
/// problems as it needs, labelled by the model.
class Distiller {
 public:
  /// `names` are those of the model's solutions, of which `candidates` may be shipped.
  Distiller(const TimeModel& model, const Schema& schema, const std::vector<std::string>& names,
            std::vector<std::uint32_t> candidates, const NeedsOn& needs_on,
            const LearnOptions& options)
      : model_(model),
        schema_(schema),
        names_(names),
        needs_on_(needs_on),
        draws_(options.seed + 1) {
    std::vector<MadeUpProblem> measured;
    for (std::uint32_t i = 0; i < model.problems().size(); ++i) {
      if (!model.problems()[i].times.empty()) measured.push_back({model.problems()[i].problem, i});
    }
    problems_ = problems_like(schema, measured, made_up_count(model.timings()), draws_);
    draws_.shuffle(problems_);
    choose(most_promising(std::move(candidates)), options.keep);
  }

  /// Those that the node scores, and then others for when none of those is admitted.
  [[nodiscard]] const std::vector<std::uint32_t>& scored() const { return scored_; }
  [[nodiscard]] const std::vector<std::uint32_t>& spare() const { return spare_; }

  /// `measured` says where the node can be trusted.
  NodeSpec node(const Times& measured) {
    label();
    choose_inputs();
    const NetworkWeights network = train();
    return node_spec([&](const Document&, Arena& arena) {
      std::vector<std::int64_t> least, greatest;
      for (const Column& column : inputs_.columns) {
        least.push_back(*std::min_element(column.begin(), column.end()));
        greatest.push_back(*std::max_element(column.begin(), column.end()));
      }
      std::vector<std::string_view> names;
      for (const std::uint32_t solution : scored_) names.emplace_back(names_[solution]);
      return arena.map({{"type", "learned"},
                        {"solutions", arena.texts(names)},
                        {"features", stored(inputs_.features, arena)},
                        {"measured", stored_ranges(measured, arena)},
                        {"least", arena.array<std::int64_t>(least)},
                        {"greatest", arena.array<std::int64_t>(greatest)},
                        {"mlp", stored(network, arena)},
                        {"waves", has_waves() ? stored_waves(arena) : Value()},
                        {"baseline", has_baseline_ ? Value(arena.text(names[0])) : Value()}});
    });
  }

 private:
  static constexpr std::size_t max_scored = 48;
  static constexpr std::size_t max_candidates = 1024;
  /// Brings a wave's idle share to the scale of the network's other outputs.
  static constexpr float wave_scale = 3;

  /// By how close each came to the best on some problem.
  [[nodiscard]] std::vector<std::uint32_t> most_promising(
      std::vector<std::uint32_t> candidates) const {
    std::vector<float> merits(names_.size());
    for (const TimedProblem& problem : model_.problems()) {
      for (const Timed& timed : problem.times)
        merits[timed.solution] +=
            std::exp(std::max(10 * (problem.times[0].log_time - timed.log_time), -50.0F));
    }
    if (model_.baseline()) merits[*model_.baseline()] = HUGE_VALF;
    std::stable_sort(candidates.begin(), candidates.end(),
                     [&](auto a, auto b) { return merits[a] > merits[b]; });
    // Each costs a question to its engine on every problem, and a vendor answers slowly. Of the
    // many that a vendor lists, most were near the best only once or twice.
    constexpr std::size_t usual_candidates = 256;
    constexpr float proven = 2.5F;
    std::size_t count = std::min(candidates.size(), max_candidates);
    while (count > usual_candidates && merits[candidates[count - 1]] < proven) --count;
    candidates.resize(count);
    return candidates;
  }

  void choose(const std::vector<std::uint32_t>& candidates, std::optional<std::size_t> keep) {
    const std::size_t judged = std::min<std::size_t>(
        problems_.size(), std::clamp<std::size_t>(model_.timings() / 4, 400, 1000));
    const std::vector<Regrets> regrets =
        regrets_of(model_, {problems_.data(), judged}, candidates, needs_on_);
    has_baseline_ = candidates[0] == model_.baseline();
    std::vector<std::size_t> chosen =
        shortlist(regrets, std::min(keep.value_or(max_scored), 2 * max_scored),
                  has_baseline_ ? std::vector<std::size_t>{0} : std::vector<std::size_t>());
    if (chosen.empty()) chosen = {0};
    for (const std::size_t i : chosen) scored_.push_back(candidates[i]);

    std::vector<float> totals(candidates.size());
    for (const Regrets& problem : regrets) {
      for (std::size_t i = 0; i < totals.size(); ++i)
        totals[i] += problem.needs[i] ? problem.values[i] : 1;
    }
    for (const std::uint32_t i :
         sorted_positions(totals.size(), [&](auto a, auto b) { return totals[a] < totals[b]; })) {
      if (scored_.size() + spare_.size() < keep.value_or(SIZE_MAX) &&
          std::count(chosen.begin(), chosen.end(), i) == 0)
        spare_.push_back(candidates[i]);
    }
  }

  /// A label is the share of the best performance that a solution is expected to reach.
  void label() {
    labels_ = regrets_of(model_, problems_, scored_, needs_on_);
    const float margin = has_baseline_ ? baseline_margin(model_, labels_, 0) : 0;
    NearestProblems measured(schema_);
    for (const TimedProblem& each : model_.problems()) {
      if (!each.times.empty()) measured.add(each.problem);
    }
    for (std::size_t position = 0; position < labels_.size(); ++position) {
      Regrets& row = labels_[position];
      // Members can agree and all be wrong, the more so the farther it is to a timing.
      constexpr double doubt_per_octave = 0.015;
      const auto nearest = measured.nearest(problems_[position].problem, 2);
      row.doubt += static_cast<float>(doubt_per_octave * std::min(nearest.back().distance, 8.0));
      const float lead = row.needs[0] ? std::max(0.0F, margin - row.values[0]) : 0;
      row.values[0] -= margin;
      for (std::size_t i = 0; i < scored_.size(); ++i) {
        // Where it does not apply, admission passes over it. It should still not look best.
        const float regret = row.needs[i] ? row.values[i] + lead : std::max(row.values[i], 0.3F);
        row.values[i] = std::exp(-regret - row.doubt);
      }
    }
  }

  /// The problem's own features, and the paddings that matter most to the model.
  void choose_inputs() {
    constexpr std::size_t max_paddings = 20;
    const TimeInputs& inputs = model_.inputs();
    std::map<std::pair<std::size_t, std::int64_t>, float> importance;
    for (std::size_t i = 0; i < inputs.tilings().size(); ++i) {
      const std::size_t knob = inputs.tilings()[i].knob;
      for (const std::uint32_t solution : scored_) {
        const LaunchGrid* const grid = inputs.grid_of(solution);
        for (std::size_t size = 0; size < inputs.sizes().size(); ++size) {
          const bool tiles_it = grid != nullptr && grid->tile_knobs[size] == static_cast<int>(knob);
          importance[{size, inputs.knobs.count(solution, knob)}] +=
              model_.importance(inputs.padding_input(i, size)) * (tiles_it ? 100.0F : 1.0F);
        }
      }
    }
    std::multimap<float, Feature, std::greater<>> paddings;
    for (const auto& [padding, weight] : importance) {
      paddings.emplace(weight, Feature{Feature::Form::padding,
                                       schema_.fields[inputs.sizes()[padding.first]].name,
                                       {},
                                       padding.second});
    }
    std::vector<Feature> features = inputs.features();
    for (const auto& each : paddings) features.push_back(each.second);
    std::vector<AnyProblem> problems;
    for (const MadeUpProblem& each : problems_) problems.push_back(each.problem);
    add_features(inputs_, features, schema_, problems, inputs.features().size() + max_paddings);
    // A network needs an input, even where all problems are alike.
    if (inputs_.features.empty())
      inputs_ = {{{Feature::Form::equals, schema_.fields[0].name}}, {Column(problems.size())}};
  }

  [[nodiscard]] bool has_waves() const {
    const TimeInputs& inputs = model_.inputs();
    return inputs.units != 0 &&
           std::any_of(scored_.begin(), scored_.end(),
                       [&](std::uint32_t solution) { return inputs.grid_of(solution) != nullptr; });
  }

  [[nodiscard]] Value stored_waves(Arena& arena) const {
    const TimeInputs& inputs = model_.inputs();
    std::vector<std::uint32_t> grids;
    for (const std::uint32_t solution : scored_) {
      const LaunchGrid none{std::vector<int>(inputs.sizes().size(), LaunchGrid::unused)};
      const LaunchGrid& grid =
          inputs.grid_of(solution) != nullptr ? *inputs.grid_of(solution) : none;
      const auto value = [&](int knob) {
        if (knob < 0) return knob == LaunchGrid::whole ? 1U : 0U;
        return static_cast<std::uint32_t>(std::min<std::int64_t>(
            inputs.knobs.count(solution, static_cast<std::size_t>(knob)), UINT32_MAX));
      };
      grids.push_back(value(grid.split_knob));
      for (const int knob : grid.tile_knobs) grids.push_back(value(knob));
    }
    return arena.map({{"units", inputs.units},
                      {"fields", arena.texts(schema_.names(Role::size))},
                      {"grids", arena.array<std::uint32_t>(grids)}});
  }

  /// For each problem, term and solution, as WaveTerms works them out.
  [[nodiscard]] std::vector<float> idle_shares() const {
    const TimeInputs& inputs = model_.inputs();
    std::vector<float> shares;
    for (std::size_t row = 0; has_waves() && row < problems_.size(); ++row) {
      const TimeInputs::Problem problem = inputs.encode(problems_[row].problem);
      for (std::size_t term = 1; term <= WaveTerms::count; ++term) {
        for (const std::uint32_t solution : scored_)
          shares.push_back(wave_scale * idle_share(inputs.groups(problem, solution),
                                                   static_cast<double>(term * inputs.units)));
      }
    }
    return shares;
  }

  NetworkWeights train() {
    const std::size_t count = scored_.size();
    const std::size_t terms = has_waves() ? WaveTerms::count : 0;
    const std::vector<float> idle = idle_shares();
    NetworkPlan plan{48, problems_.size() * 3 / 2, 0.02F, std::vector<float>((1 + terms) * count)};
    for (const Regrets& row : labels_) {
      for (std::size_t i = 0; i < count; ++i)
        plan.first_outputs[i] += row.values[i] / static_cast<float>(labels_.size());
    }
    const auto to_gradient = [&](std::size_t row, float* outputs) {
      const Regrets& label = labels_[row];
      const float* const shares = idle.data() + row * terms * count;
      const float top = std::exp(-label.doubt);
      for (std::size_t i = 0; i < count; ++i) {
        float score = outputs[i];
        for (std::size_t term = 0; term < terms; ++term)
          score += outputs[(term + 1) * count + i] * shares[term * count + i];
        // A score counts the more, the closer it is or should be to the top.
        const float behind = std::max(0.0F, top - std::max(score, label.values[i])) * 12;
        const float weight = label.needs[i] ? 0.01F + 1 / (1 + behind * behind) : 0.005F;
        outputs[i] = weight * (score - label.values[i]);
        for (std::size_t term = 0; term < terms; ++term)
          outputs[(term + 1) * count + i] = outputs[i] * shares[term * count + i];
      }
    };
    NetworkWeights network = train_network(inputs_.columns, plan, to_gradient, draws_);
    for (std::size_t i = count * plan.width; i < network.dense.weight.size(); ++i)
      network.dense.weight[i] *= wave_scale;
    for (std::size_t i = count; i < network.dense.bias.size(); ++i)
      network.dense.bias[i] *= wave_scale;
    return network;
  }

  const TimeModel& model_;
  const Schema& schema_;
  const std::vector<std::string>& names_;
  const NeedsOn& needs_on_;
  Draws draws_;
  std::vector<MadeUpProblem> problems_;
  std::vector<std::uint32_t> scored_;
  std::vector<std::uint32_t> spare_;
  bool has_baseline_ = false;
  std::vector<Regrets> labels_;
  FeatureTable inputs_;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
