#pragma once

#include <cmath>
#include <random>

#include <kernsel/learn/learn.hpp>
#include <kernsel/plan/autotune.hpp>

#include "support/tool.hpp"
#include "tuner/fixtures.hpp"

namespace kernsel::test {

/// Its sizes decide what a kernel costs. The work is always to copy a few numbers.
struct Shape {
  std::int64_t m = 1;
  std::int64_t n = 1;
  static constexpr auto describe() {
    return problem("shape", size("m", &Shape::m), size("n", &Shape::n));
  }
};

struct CopyArgs {
  const float* x;
  float* y;
};

inline constexpr std::size_t copied = 16;

inline void copy_times(float factor, const CopyArgs& args) {
  for (std::size_t i = 0; i < copied; ++i) args.y[i] = factor * args.x[i];
}

/// An engine with no knobs.
struct Kernel {
  std::string name;
  double time_us;
  std::function<bool(const Shape&)> is_wrong = {};
  std::uint64_t workspace = 0;
  std::uint32_t version = 1;
};

/// The model that takes any number of problems.
inline LearnOptions nearest_winners() { return {std::nullopt, Model::nearest}; }

inline bool everywhere(const Shape& /*shape*/) { return true; }

struct Tile {
  int height;
  int width;
  int split;
  int unroll;
};

/// Large tiles run faster, but waste more on padding and leave compute units idle.
inline double tile_us(const Shape& shape, const Tile& tile, double units = 64) {
  const double blocks = std::ceil(static_cast<double>(shape.m) / tile.height) * tile.split;
  const double steps = std::ceil(static_cast<double>(shape.n) / (tile.width * tile.split));
  const double step_us = 0.02 + (tile.height * tile.width + 24.0 * tile.width) / 4e4;
  const double unrolled = 1 + 0.08 * std::abs(std::log2(tile.unroll * tile.width / 128.0));
  return 2 + (tile.split > 1 ? 1.5 : 0) + std::ceil(blocks / units) * steps * step_us * unrolled;
}

/// Kernels with made-up times, on a clock that only they advance.
class World : public ::testing::Test {
 public:
  using Copy = Dispatcher<Shape, CopyArgs>;
  using Engines = Copy::Engines;
  using MakeArgs = std::function<CopyArgs(const Shape&, Scratch&)>;

  World() { runtime->named = must(named_device("gfx942:304")); }

  std::shared_ptr<SimulatedRuntime> runtime = std::make_shared<SimulatedRuntime>();
  TemporaryFolder folder;
  ResultsStore store = must(ResultsStore::in_memory());
  std::map<std::string, int> launches;
  std::string last;
  float reference_factor = 1;
  std::optional<Tolerance> tolerance;
  double units = 64;

  void run(const std::string& name, double time_us, float factor, const CopyArgs& args) {
    ++launches[last = name];
    runtime->now_us += time_us;
    copy_times(factor, args);
  }

  Engines engines(const std::vector<Kernel>& kernels) {
    Engines made;
    for (const Kernel& kernel : kernels) {
      made.push_back(
          engine<Shape, CopyArgs>(kernel.name)
              .version(kernel.version)
              .needs([kernel](const Shape&) { return Needs{kernel.workspace}; })
              .launch([this, kernel](const Shape& shape, const CopyArgs& args, AnyStream) {
                run(kernel.name, kernel.time_us, kernel.is_wrong && kernel.is_wrong(shape) ? 2 : 1,
                    args);
              }));
    }
    return made;
  }

  /// 576 settings.
  Engine<Shape, CopyArgs> tiled(const std::function<bool(const Shape&, const Tile&)>& is_wrong = {},
                                std::uint32_t version = 1) {
    return engine<Shape, CopyArgs>("tiled")
        .version(version)
        .knob("height", &Tile::height, {1, 2, 4, 8, 16, 32})
        .knob("width", &Tile::width, {8, 16, 32, 64, 128, 256})
        .knob("split", &Tile::split, {1, 2, 8, 32})
        .knob("unroll", &Tile::unroll, {1, 2, 4, 8})
        .applies_if("each part has a column",
                    [](const Shape& shape, const Tile& tile) { return tile.split <= shape.n; })
        .launch([this, is_wrong](const Shape& shape, const CopyArgs& args, AnyStream,
                                 const Tile& tile) {
          run("tiled", tile_us(shape, tile, units), is_wrong && is_wrong(shape, tile) ? 2 : 1,
              args);
        });
  }

  /// With no reference, so that the tuner chooses one.
  static CopyArgs plain_args(const Shape& /*shape*/, Scratch& scratch) {
    return {scratch.input<float>(copied), scratch.output<float>(copied)};
  }

  const MakeArgs checked_args = [this](const Shape& /*shape*/, Scratch& scratch) {
    const CopyArgs args{scratch.input<float>(copied),
                        scratch.output<float>(copied, {DataType::none, nullptr, tolerance})};
    scratch.reference([this, args](AnyStream) { copy_times(reference_factor, args); });
    return args;
  };

  Copy dispatcher(const Engines& all, DispatchOptions options = {}) {
    options.read_environment = false;
    return {runtime, all, options};
  }

  TuneReport tuned(const Engines& all, const std::vector<Shape>& shapes,
                   const TuneOptions& options = {}) {
    return must(must(make_tuner(runtime, all, checked_args, options)).tune(shapes, store));
  }

  std::string winner(const Engines& all, const TuneOptions& options = {}) {
    return winner_of(tuned(all, {{1, 1}}, options).problems.at(0));
  }

  /// The engine that ran, with `WRONG` after it if its output is, or else the error.
  std::string launched(const Copy& copy, const Request<Shape>& request) {
    const std::vector<float> x(copied, 1);
    std::vector<float> y(copied);
    const Status status = copy(request, {x.data(), y.data()}, nullptr);
    return !status ? error_of(status) : last + (x == y ? "" : " WRONG");
  }

  [[nodiscard]] ResultsScope scope() const {
    return {schema_of<Shape>(), runtime->device(), CacheMode::warm};
  }

  static std::vector<Shape> some_shapes(std::size_t count = 200, std::uint64_t seed = 0) {
    return problems_between(Shape{1, 8}, Shape{16384, 16384}, count, seed);
  }

  /// Best time over chosen time on shapes that were not tuned, by trying every tile.
  Quality score(const Copy& copy) {
    std::vector<double> scores;
    const std::vector<Shape> shapes = some_shapes(102, 99);
    for (auto shape = shapes.begin() + 2; shape != shapes.end(); ++shape) {
      double best_us = HUGE_VAL;
      for (int i = 0; i < 576; ++i) {
        const Tile tile{1 << (i % 6), 8 << (i / 6 % 6),
                        i / 36 % 4 == 0 ? 1 : 1 << (2 * (i / 36 % 4) - 1), 1 << (i / 144)};
        if (tile.split <= shape->n) best_us = std::min(best_us, tile_us(*shape, tile, units));
      }
      runtime->now_us = 0;
      EXPECT_THAT(launched(copy, {*shape}), ::testing::Not(mentions("WRONG")));
      scores.push_back(best_us / runtime->now_us);
    }
    return quality_of(scores);
  }
};

inline std::vector<Shape> grid_of(const std::vector<std::int64_t>& ms,
                                  const std::vector<std::int64_t>& ns) {
  std::vector<Shape> shapes;
  for (const std::int64_t m : ms) {
    for (const std::int64_t n : ns) shapes.push_back({m, n});
  }
  return shapes;
}

}  // namespace kernsel::test
