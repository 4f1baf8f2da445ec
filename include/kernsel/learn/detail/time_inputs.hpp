#pragma once

#include <kernsel/learn/detail/choose_features.hpp>
#include <kernsel/learn/detail/launch_grid.hpp>
#include <kernsel/learn/detail/matrix.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// Turns a problem and a solution into the inputs of the model of time. Besides each of them alone,
/// it shows what they come to together: the padding of each size by each knob, and the launch grid.
class TimeInputs {
 public:
  /// The part that is the same for every solution.
  struct Problem {
    std::vector<double> sizes;
    std::vector<float> own;
    std::vector<float> paddings;  ///< By padded knob, level and size.
  };

  /// A knob that may be the tile of a size.
  struct Tiling {
    std::size_t knob;
    std::size_t first_padding;
  };

  /// `problems` are typical of those to come. The formulas are known to be sound.
  TimeInputs(const Schema& schema, const std::vector<AnyProblem>& problems, KnobTable table,
             const std::vector<std::string>& formulas)
      : knobs(std::move(table)),
        grids(knobs.engine_count()),
        sizes_(positions_of(schema, Role::size)),
        features_(varying_features(schema, problems, formulas)),
        evaluator_(schema, features_),
        means_(features_.size()) {
    for (const AnyProblem& problem : problems) {
      const std::vector<float> values = scaled(problem);
      for (std::size_t i = 0; i < values.size(); ++i)
        means_[i] += values[i] / static_cast<float>(problems.size());
    }
    width_ = features_.size();
    first_engine_ = width_;
    engine_slots_ = knobs.engine_count() > 1 ? std::min(knobs.engine_count(), max_engine_slots) : 0;
    width_ += engine_slots_;
    for (std::size_t knob = 0; knob < knobs.columns().size(); ++knob) add_knob(knob);
    first_padding_ = width_;
    width_ = rounded_up(width_ + tilings_.size() * sizes_.size() + grid_inputs, 4);
  }

  KnobTable knobs;
  std::vector<std::optional<LaunchGrid>> grids;  ///< By engine.
  std::uint32_t units = 0;                       ///< The device's CUs; 0 if they are not known.

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] const std::vector<std::size_t>& sizes() const { return sizes_; }
  [[nodiscard]] const std::vector<Feature>& features() const { return features_; }
  [[nodiscard]] const std::vector<Tiling>& tilings() const { return tilings_; }
  [[nodiscard]] std::size_t padding_input(std::size_t tiling, std::size_t size) const {
    return first_padding_ + tiling * sizes_.size() + size;
  }

  [[nodiscard]] Problem encode(const AnyProblem& problem) const {
    Problem result{{}, scaled(problem), {}};
    for (std::size_t i = 0; i < means_.size(); ++i) result.own[i] -= means_[i];
    for (const std::size_t size : sizes_)
      result.sizes.push_back(std::clamp(static_cast<double>(problem.values[size]), 1.0, 0x1p52));
    for (const Tiling& tiling : tilings_) {
      for (const double value : knobs.columns()[tiling.knob].numbers) {
        const double tile = std::max(value, 1.0);
        for (const double size : result.sizes)
          result.paddings.push_back(quick_log(tiles_in(size, tile) * tile / size));
      }
      result.paddings.resize(result.paddings.size() + sizes_.size());
    }
    return result;
  }

  /// The groups that a solution launches, or 0 if that is not known.
  [[nodiscard]] double groups(const Problem& problem, std::uint32_t solution) const {
    const LaunchGrid* const grid = grid_of(solution);
    return grid != nullptr ? grid->groups(knobs, solution, problem.sizes) : 0;
  }

  [[nodiscard]] const LaunchGrid* grid_of(std::uint32_t solution) const {
    const std::uint32_t engine = knobs.engine_of(solution);
    return engine < grids.size() && grids[engine] ? &*grids[engine] : nullptr;
  }

  void write(const Problem& problem, std::uint32_t solution, float* row) const {
    std::fill(std::copy(problem.own.begin(), problem.own.end(), row), row + width_, 0.0F);
    if (engine_slots_ != 0) {
      // Past the limit, engines share slots, but no two share both of theirs.
      const std::size_t engine = knobs.engine_of(solution);
      row[first_engine_ + engine % engine_slots_] += 1;
      row[first_engine_ + (engine + engine / engine_slots_) % engine_slots_] += 0.5F;
    }
    for (std::size_t knob = 0; knob < codes_.size(); ++knob) {
      const Code& code = codes_[knob];
      const std::uint32_t level = knobs.level(solution, knob);
      if (level == code.places.size()) continue;
      row[code.first] = code.places[level];
      if (code.flags != 0) row[code.first + 1 + level % code.flags] = code.flag;
    }
    float* next = row + first_padding_;
    for (const Tiling& tiling : tilings_) {
      const std::size_t first =
          tiling.first_padding + knobs.level(solution, tiling.knob) * sizes_.size();
      next = std::copy_n(problem.paddings.data() + first, sizes_.size(), next);
    }
    const LaunchGrid* const grid = grid_of(solution);
    if (grid == nullptr) return;
    const double count = grid->groups(knobs, solution, problem.sizes);
    const float fill = quick_log(std::min(count, 1e18)) - quick_log(grid->full_at);
    next[0] = 0.4F * fill;
    next[1] = 0.8F * std::max(-fill, 0.0F);
    if (units == 0) return;
    next[2] = 3 * idle_share(count, units);
    next[3] = 3 * idle_share(count, 2.0 * units);
  }

 private:
  static constexpr std::size_t max_engine_slots = 64;
  static constexpr std::size_t max_flags = 16;
  static constexpr std::size_t max_paddings = 64;
  static constexpr std::size_t grid_inputs = 4;

  /// A knob's inputs: where its value lies on a scale, and then a flag for each value.
  struct Code {
    std::size_t first;
    std::vector<float> places;
    std::size_t flags;
    float flag;
  };

  static float quick_log(double number) {
    constexpr float per_unit = 0.693147F / Feature::unit;
    return static_cast<float>(fixed_log2(static_cast<float>(number))) * per_unit;
  }

  [[nodiscard]] std::vector<float> scaled(const AnyProblem& problem) const {
    const Column values = evaluator_.evaluate(problem);
    std::vector<float> result;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const float value = static_cast<float>(values[i]) / Feature::unit;
      // Loads are at most 16 elements wide, so alignment beyond that tells nothing.
      result.push_back(features_[i].form == Feature::Form::alignment ? 0.25F * std::min(value, 4.0F)
                       : features_[i].form == Feature::Form::equals  ? 1.4F * value
                                                                     : 0.42F * value);
    }
    return result;
  }

  void add_knob(std::size_t knob) {
    const KnobTable::Column& column = knobs.columns()[knob];
    const std::size_t count = column.values.size();
    const bool is_numeric = !column.numbers.empty();
    Code code{width_, std::vector<float>(count), 0, is_numeric ? 0.5F : 1};
    if (!is_numeric || (count > 2 && count <= max_flags))
      code.flags = std::min(count, 2 * max_flags);
    if (is_numeric) {
      const double least = *std::min_element(column.numbers.begin(), column.numbers.end());
      std::vector<double> places;
      for (const double value : column.numbers)
        places.push_back(least < 0 ? value : std::log(least > 0 ? value : value + 1));
      const double mean =
          std::accumulate(places.begin(), places.end(), 0.0) / static_cast<double>(count);
      double variance = 1e-30;
      for (const double place : places)
        variance += (place - mean) * (place - mean) / static_cast<double>(count);
      for (std::size_t i = 0; i < count; ++i)
        code.places[i] = static_cast<float>((places[i] - mean) / std::sqrt(variance));
    }
    width_ += 1 + code.flags;
    codes_.push_back(std::move(code));

    const bool may_tile = column.values.back().type() == KnobType::integer &&
                          column.numbers.back() >= 4 && column.numbers.back() <= 1e9 &&
                          count <= 4 * max_flags;
    if (!may_tile || (tilings_.size() + 1) * sizes_.size() > max_paddings) return;
    tilings_.push_back({knob, padding_count_});
    padding_count_ += (count + 1) * sizes_.size();
  }

  std::vector<std::size_t> sizes_;
  std::vector<Feature> features_;
  FeatureEvaluator evaluator_;
  std::vector<float> means_;
  std::vector<Code> codes_;
  std::vector<Tiling> tilings_;
  std::size_t width_ = 0;
  std::size_t first_engine_ = 0;
  std::size_t engine_slots_ = 0;
  std::size_t first_padding_ = 0;
  std::size_t padding_count_ = 0;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
