#pragma once

#include <kernsel/learn/detail/draws.hpp>
#include <kernsel/learn/detail/knob_table.hpp>
#include <kernsel/learn/detail/regression.hpp>
#include <kernsel/model/detail/waves.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::learning {

/// One timing, as the model of time sees it.
struct Timed {
  std::uint32_t solution;
  float log_time;
};

/// A problem and its timings, fastest first.
struct TimedProblem {
  AnyProblem problem;
  std::vector<Timed> times = {};
};

/// How many work-groups an engine launches: a product of sizes, each whole or cut into tiles by a
/// knob, times a knob that splits the work.
struct LaunchGrid {
  static constexpr int unused = -2;
  static constexpr int whole = -1;

  std::vector<int> tile_knobs;  ///< For each size: `unused`, `whole` or a knob.
  int split_knob = whole;
  double full_at = 128;  ///< About how many groups fill the device.

  [[nodiscard]] double groups(const KnobTable& knobs, std::uint32_t solution,
                              const std::vector<double>& sizes) const {
    const auto value = [&](int knob) {
      return knob < 0 ? 1.0
                      : static_cast<double>(knobs.count(solution, static_cast<std::size_t>(knob)));
    };
    double product = value(split_knob);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (tile_knobs[i] != unused)
        product = std::min(product * tiles_in(sizes[i], value(tile_knobs[i])), 1e30);
    }
    return product;
  }
};

/// Works out an engine's launch grid from its times, since nothing else tells of it. Too few groups
/// leave the device idle, and tiles that overhang waste work, so the right grid explains much.
class GridFinder {
 public:
  GridFinder(const KnobTable& knobs, std::uint32_t engine, const std::vector<std::size_t>& sizes,
             const std::vector<TimedProblem>& problems, Draws& draws)
      : knobs_(knobs), size_count_(sizes.size()) {
    constexpr std::size_t max_timings = 1500;
    const std::size_t each = std::max<std::size_t>(8, max_timings / problems.size());
    for (const TimedProblem& timed : problems) {
      std::vector<Timed> own;
      std::copy_if(timed.times.begin(), timed.times.end(), std::back_inserter(own),
                   [&](const Timed& one) { return knobs.engine_of(one.solution) == engine; });
      if (own.size() < 2 || solutions_.size() >= max_timings) continue;
      draws.shuffle(own);
      own.resize(std::min(own.size(), each));
      const std::vector<std::int64_t> values = values_at(timed.problem, sizes);
      for (const Timed& one : own) {
        solutions_.push_back(one.solution);
        sizes_.emplace_back(values.begin(), values.end());
        times_.push_back(one.log_time);
        weights_.push_back(1 / std::hypot(1.0F, one.log_time - timed.times.front().log_time));
      }
      ends_.push_back(solutions_.size());
    }
  }

  /// Empty if the timings are too few, or no grid explains much. `units` is 0 if it is not known.
  std::optional<LaunchGrid> find(std::uint32_t units, const std::optional<LaunchGrid>& earlier,
                                 Draws& draws) {
    constexpr std::size_t fewest_differences = 40;
    constexpr float least_share = 0.1F;
    if (solutions_.size() < ends_.size() + fewest_differences || size_count_ == 0)
      return std::nullopt;
    Regression regression(times_, weights_, ends_);
    add_knobs(regression);
    if (choices_.size() == 2) return std::nullopt;

    std::vector<LaunchGrid> starts(4, {std::vector<int>(size_count_, LaunchGrid::unused),
                                       LaunchGrid::whole, units != 0 ? units : 128.0});
    for (std::size_t i = 0; i < size_count_; ++i) {
      starts[1].tile_knobs[i] = LaunchGrid::whole;
      starts[2].tile_knobs[i] = choices_[draws.below(choices_.size())];
      starts[3].tile_knobs[i] = choices_[draws.below(choices_.size())];
    }
    if (earlier) starts.insert(starts.begin(), *earlier);
    std::optional<LaunchGrid> best;
    float most = least_share * regression.unexplained();
    for (LaunchGrid& grid : starts) {
      if (const float explained = improve(grid, regression, units == 0); explained > most) {
        most = explained;
        best = grid;
      }
    }
    return best;
  }

 private:
  template <class ValueAt>
  [[nodiscard]] std::vector<float> column(const ValueAt& value_at) const {
    std::vector<float> values(solutions_.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(value_at(i));
    return values;
  }

  [[nodiscard]] double value(std::size_t timing, int knob) const {
    return knob < 0 ? 1.0
                    : static_cast<double>(
                          knobs_.count(solutions_[timing], static_cast<std::size_t>(knob)));
  }

  /// What each knob does by itself must not pass for a grid.
  void add_knobs(Regression& regression) {
    for (int knob = 0; knob < static_cast<int>(knobs_.columns().size()); ++knob) {
      const std::vector<float> logs =
          column([&](std::size_t i) { return std::log(value(i, knob)); });
      if (std::all_of(logs.begin(), logs.end(), [&](float each) { return each == logs[0]; }))
        continue;
      choices_.push_back(knob);
      regression.add(logs);
      regression.add(column([&](std::size_t i) { return logs[i] * logs[i]; }));
    }
  }

  /// The logs of a size's tiles and of its padding. The size after the last stands for 1.
  const std::array<std::vector<float>, 2>& logs_of(std::size_t size, int knob) {
    std::array<std::vector<float>, 2>& logs = logs_[{size, knob}];
    if (!logs[0].empty()) return logs;
    const auto extent = [&](std::size_t i) {
      return size < size_count_ ? std::max(sizes_[i][size], 1.0) : 1.0;
    };
    logs[0] = column([&](std::size_t i) { return std::log(tiles_in(extent(i), value(i, knob))); });
    logs[1] =
        column([&](std::size_t i) { return logs[0][i] + std::log(value(i, knob) / extent(i)); });
    return logs;
  }

  float explained_by(const LaunchGrid& grid, Regression& regression) {
    std::vector<float> groups = logs_of(size_count_, grid.split_knob)[1];
    std::vector<float> padding(groups.size());
    for (std::size_t size = 0; size < size_count_; ++size) {
      if (grid.tile_knobs[size] == LaunchGrid::unused) continue;
      const auto& logs = logs_of(size, grid.tile_knobs[size]);
      for (std::size_t i = 0; i < groups.size(); ++i) {
        groups[i] += logs[0][i];
        padding[i] += logs[1][i];
      }
    }
    const std::size_t before = regression.columns();
    const auto short_of = [&](double count) {
      const auto full = static_cast<float>(std::log(count));
      return regression.add(
          column([&](std::size_t i) { return std::max(0.0F, full - groups[i]); }));
    };
    const float padded = regression.add(padding);
    const float idle = std::max(short_of(grid.full_at), 0.0F);
    const float shallow = short_of(4 * grid.full_at);
    regression.keep_columns(before);
    return padded * padded + idle * idle + shallow * shallow;
  }

  /// Changes one thing at a time while that explains more.
  float improve(LaunchGrid& grid, Regression& regression, bool may_resize) {
    float most = explained_by(grid, regression);
    for (float before = 0; most > 1.001F * before;) {
      before = most;
      const LaunchGrid from = grid;
      const auto attempt = [&](const auto& change) {
        LaunchGrid changed = from;
        change(changed);
        if (const float explained = explained_by(changed, regression); explained > most) {
          most = explained;
          grid = std::move(changed);
        }
      };
      for (const int choice : choices_) {
        for (std::size_t size = 0; size < size_count_; ++size)
          attempt([&](LaunchGrid& changed) { changed.tile_knobs[size] = choice; });
        if (choice != LaunchGrid::unused)
          attempt([&](LaunchGrid& changed) { changed.split_knob = choice; });
      }
      for (const double factor : {0.25, 0.5, 2.0, 4.0}) {
        if (may_resize)
          attempt([&](LaunchGrid& changed) {
            changed.full_at = std::clamp(from.full_at * factor, 16.0, 1024.0);
          });
      }
    }
    return most;
  }

  const KnobTable& knobs_;
  std::size_t size_count_;
  std::vector<int> choices_{LaunchGrid::unused, LaunchGrid::whole};
  std::vector<std::uint32_t> solutions_;
  std::vector<std::vector<double>> sizes_;
  std::vector<float> times_;
  std::vector<float> weights_;
  std::vector<std::size_t> ends_;
  std::map<std::pair<std::size_t, int>, std::array<std::vector<float>, 2>> logs_;
};

}  // namespace detail::learning
KERNSEL_DETAIL_END_NAMESPACE
