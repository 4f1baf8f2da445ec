#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include <kernsel/knobs/sweep.hpp>
#include <kernsel/search/search.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A search needs each axis's values, though never their product.
inline constexpr std::uint64_t max_searched_values = 1U << 16U;

inline Status check_searchable(const SweepPlan& plan) {
  for (const SweepPlan::Sweep& sweep : plan.sweeps()) {
    for (const Knob& axis : sweep.space.axes()) {
      if (axis.value_count() <= max_searched_values) continue;
      return fail(ErrorCode::invalid_value,
                  "knob '{}' of engine '{}' has {} values, and a search takes at most {}; give it "
                  "a larger step, or list values in a sweep",
                  axis.name, plan.engines()[sweep.engine].name, axis.value_count(),
                  max_searched_values);
    }
  }
  return {};
}

/// One search for each sweep of a plan, sharing a budget of evaluations.
class SweepSearch {
 public:
  using Admits = std::function<bool(std::size_t engine, const Setting&)>;
  using Abandons = std::function<bool(std::size_t engine)>;

  using Prior = std::vector<std::pair<SweptSolution, double>>;

  struct Guides {
    std::vector<SweptSolution> starts;  ///< Tried first, in those sweeps that hold them.
    std::vector<Prior> priors;
  };

  /// Sifting a large space for an
  /// admitted setting can take minutes, so `abandons` is asked now and then whether to end a
  /// search.
  SweepSearch(const SweepPlan& plan, const Strategy& strategy, std::uint64_t seed,
              const Guides& guides, const Admits& admits, const Abandons& abandons)
      : plan_(plan) {
    for (const SweepPlan::Sweep& sweep : plan.sweeps()) {
      SearchSpace space;
      for (const Knob& knob : sweep.space.axes()) space.axes.push_back(axis_of(knob));
      space.is_valid = [&sweep, admits](const Point& point) {
        return admits(sweep.engine, setting_at(sweep, point));
      };
      std::vector<Point> points;
      for (const SweptSolution& start : guides.starts) {
        if (auto point = point_of(sweep, start)) points.push_back(std::move(*point));
      }
      std::vector<kernsel::Prior> priors;
      for (const Prior& given : guides.priors) {
        kernsel::Prior prior;
        for (const auto& [solution, time] : given) {
          if (auto point = point_of(sweep, solution)) prior.push_back({std::move(*point), time});
        }
        if (!prior.empty()) priors.push_back(std::move(prior));
      }
      Strategy watched = [&sweep, own = strategy, abandons,
                          proposals = std::uint64_t{0}](const Search& search) mutable {
        const bool due = ++proposals % (max_exhaustive_settings + 1) == 0;
        return due && abandons(sweep.engine) ? std::nullopt : own(search);
      };
      lanes_.push_back({&sweep, Search(std::move(space), std::move(watched), seed,
                                       std::move(points), std::move(priors))});
    }
  }

  /// An admitted solution that was never told, or nothing when every search is over.
  std::optional<SweptSolution> ask() {
    while (Lane* lane = next_lane()) {
      const std::optional<Point> point = lane->search.ask();
      lane->over = !point;
      if (!point) continue;
      const std::size_t engine = lane->sweep->engine;
      Setting setting = setting_at(*lane->sweep, *point);
      std::string name = plan_.engines()[engine].solution_name(setting);
      return SweptSolution{engine, std::move(setting), std::move(name)};
    }
    return std::nullopt;
  }

  void tell(const SweptSolution& solution, std::optional<double> time) {
    for (Lane& lane : lanes_) {
      if (const auto point = point_of(*lane.sweep, solution)) lane.search.tell(*point, time);
    }
  }

  /// Whether some search ended while admitted solutions may remain.
  [[nodiscard]] bool gave_up() const {
    return std::any_of(lanes_.begin(), lanes_.end(),
                       [](const Lane& lane) { return lane.search.gave_up(); });
  }

 private:
  struct Lane {
    const SweepPlan::Sweep* sweep;
    Search search;
    bool over = false;

    [[nodiscard]] double best() const {
      return search.best() ? *search.best()->time : std::numeric_limits<double>::infinity();
    }
  };

  static Axis axis_of(const Knob& knob) {
    if (knob.default_value.type() == KnobType::string) {
      return Axis::choices(knob.name, knob.value_count());
    }
    Axis axis{knob.name, {}};
    for (std::uint64_t i = 0; i < knob.value_count(); ++i) {
      axis.values.push_back(std::clamp(knob.value_at(i).as<double>(), -1e300, 1e300));
    }
    return axis;
  }

  static Setting setting_at(const SweepPlan::Sweep& sweep, const Point& point) {
    return sweep.space.at(std::vector<std::uint64_t>(point.begin(), point.end()));
  }

  static std::optional<Point> point_of(const SweepPlan::Sweep& sweep,
                                       const SweptSolution& solution) {
    if (solution.engine != sweep.engine) return std::nullopt;
    const auto positions = sweep.space.locate(solution.setting);
    if (!positions) return std::nullopt;
    return Point(positions->begin(), positions->end());
  }

  /// A sweep's share falls with the square of how far its best is behind, to a ninth at least: an
  /// engine that starts badly may yet have the best setting.
  Lane* next_lane() {
    double best = std::numeric_limits<double>::infinity();
    for (const Lane& lane : lanes_) best = std::min(best, lane.best());
    Lane* next = nullptr;
    double least = 0;
    for (Lane& lane : lanes_) {
      const double behind = lane.search.best() ? std::min(lane.best() / best, 3.0) : 2.0;
      const double spent = static_cast<double>(lane.search.evaluations().size()) * behind * behind;
      if (lane.over || (next != nullptr && spent >= least)) continue;
      next = &lane;
      least = spent;
    }
    return next;
  }

  const SweepPlan& plan_;
  std::vector<Lane> lanes_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
