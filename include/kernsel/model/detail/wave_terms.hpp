#pragma once

#include <kernsel/core/detail/problem_type.hpp>
#include <kernsel/core/detail/small_vector.hpp>
#include <kernsel/model/detail/waves.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Adds to each solution's score what its last, partly filled wave of work-groups costs. That jumps
/// with the sizes, which a small network cannot follow, so it is worked out and the network only
/// says how much it matters.
class WaveTerms {
 public:
  /// For waves of one group on each CU, and of two.
  static constexpr std::size_t count = 2;

  /// `grids` has, for each solution, a factor and then the tile of each field, or 0 for none.
  WaveTerms(Reader& in, Value waves, std::vector<BoundField> fields, std::size_t solutions)
      : units_(in.number<std::uint32_t>(waves, "units")) {
    const Reader::Place place(in, "waves");
    in.allow_only(waves, {"units", "fields", "grids"});
    const Span<std::uint32_t> grids = in.array<std::uint32_t>(waves, "grids");
    const std::size_t width = 1 + fields.size();
    if (units_ == 0 || solutions > max_solutions || grids.size() != solutions * width) {
      in.reject("needs 'units' above 0, and {} values in 'grids' for each of at most {} solutions",
                width, max_solutions);
    }
    for (std::size_t solution = 0; solution < solutions && in.ok(); ++solution) {
      Grid grid{static_cast<double>(grids[solution * width]), {}};
      for (std::size_t i = 0; i < fields.size(); ++i) {
        const std::uint32_t tile = grids[solution * width + 1 + i];
        if (tile != 0)
          grid.second.push_back(
              position_in(tilings_, Tiling{fields[i].slot, i, static_cast<double>(tile)}));
      }
      grid_of_.push_back(position_in(grids_, std::move(grid)));
    }
  }

  /// `outputs` holds the scores, and then each term's factor for each solution.
  void add_to(const std::uint64_t* key, float* outputs) const {
    SmallVector<double, 64> tiles(tilings_.size());
    for (std::size_t i = 0; i < tiles.size(); ++i)
      tiles[i] = tiles_in(static_cast<double>(tilings_[i].slot.read(key)), tilings_[i].tile);
    SmallVector<std::array<float, count>, 64> idle(grids_.size());
    for (std::size_t i = 0; i < idle.size(); ++i) {
      double groups = grids_[i].first;
      for (const std::uint32_t tiling : grids_[i].second) groups *= tiles[tiling];
      idle[i] = {idle_share(groups, units_), idle_share(groups, 2 * units_)};
    }
    const std::size_t solutions = grid_of_.size();
    for (std::size_t term = 0; term < count; ++term) {
      // In two steps, so that no compiler fuses them and changes the last bit.
      float* const factors = outputs + (term + 1) * solutions;
      for (std::size_t i = 0; i < solutions; ++i) factors[i] *= idle[grid_of_[i]][term];
      for (std::size_t i = 0; i < solutions; ++i) outputs[i] += factors[i];
    }
  }

 private:
  static constexpr std::size_t max_solutions = 1024;

  struct Tiling {
    Slot slot;
    std::size_t field;
    double tile;

    bool operator==(const Tiling& other) const {
      return field == other.field && tile == other.tile;
    }
  };
  /// A factor, and positions in `tilings_`.
  using Grid = std::pair<double, std::vector<std::uint32_t>>;

  template <class T>
  static std::uint32_t position_in(std::vector<T>& known, T value) {
    const auto position = std::find(known.begin(), known.end(), value) - known.begin();
    if (static_cast<std::size_t>(position) == known.size()) known.push_back(std::move(value));
    return static_cast<std::uint32_t>(position);
  }

  double units_;
  std::vector<Tiling> tilings_;
  std::vector<Grid> grids_;
  std::vector<std::uint32_t> grid_of_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
