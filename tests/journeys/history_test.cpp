#include "journeys/world.hpp"

namespace kernsel::test {
namespace {

/// Applies random histories to a store, and holds each launch and winner against a plain model.
class History : public World, public ::testing::WithParamInterface<unsigned> {
 protected:
  struct Knobs {
    int kernel = 0;
    int extra = 0;
  };

  static constexpr int kernels = 4;  // The lower, the faster.
  static constexpr int sizes = 6;

  std::mt19937 random{GetParam()};
  std::array<int, kernels> wrong_from{sizes, sizes, sizes, sizes};  // The last is never broken.
  std::uint32_t version = 1;
  bool has_extra_knob = false;
  int ran = 0;

  int draw(int bound) { return static_cast<int>(random() % static_cast<unsigned>(bound)); }

  Engines today() {
    auto builder =
        engine<Shape, CopyArgs>("e").version(version).knob("kernel", &Knobs::kernel, {0, 1, 2, 3});
    if (has_extra_knob) builder = std::move(builder).knob("extra", &Knobs::extra, {0, 1});
    return {std::move(builder).launch(
        [this](const Shape& shape, const CopyArgs& args, AnyStream, const Knobs& knobs) {
          ran = knobs.kernel;
          run("e", 10 * std::pow(1.6, knobs.kernel) + knobs.extra,
              is_right(knobs.kernel, shape) ? 1 : 2, args);
        })};
  }

  [[nodiscard]] bool is_right(int kernel, const Shape& shape) const {
    return shape.m < wrong_from[static_cast<std::size_t>(kernel)];
  }

  /// No solution runs where the store says that it failed, or on a problem where it never passed.
  void expect_bans_hold(const Copy& copy) {
    ResultsScope current = scope();
    current.engines = {{"e", version}};
    const std::vector<Ban> bans = must(store.bans(current));
    for (int m = 0; m < sizes + 2; ++m) {
      const Result<Pick> pick = copy.find_best_solution({m});
      for (const Ban& ban : bans) {
        if (pick && pick->solution == ban.solution)
          EXPECT_TRUE(ban.allows(to_any(Shape{m}))) << ban.solution << " on " << m;
      }
    }
  }

  void tune_some(bool is_killed) {
    const std::vector<Shape> shapes{{draw(sizes)}, {draw(sizes)}, {draw(sizes)}};
    Copy copy = dispatcher(today());
    TuneOptions options;
    options.retry_failed = draw(3) == 0;
    if (is_killed) options.cancelled = [left = draw(40)]() mutable { return left-- <= 0; };
    const TuneReport report = must(tune(copy, shapes, checked_args, store, options));
    expect_bans_hold(copy);
    if (is_killed || reference_factor != 1) return;
    for (const Shape& shape : shapes) {
      EXPECT_EQ(launched(copy, {shape}), "e") << "m=" << shape.m;
      int fastest = 0;
      while (!is_right(fastest, shape)) ++fastest;
      // A kernel that was mended with no new version stays failed until it is retried.
      if (options.retry_failed || !has_silent_mend) EXPECT_EQ(ran, fastest) << "m=" << shape.m;
      ResultsScope current = scope();
      current.engines = {{"e", version}};
      std::set<std::string> names;
      for (const Measurement& entry : must(store.measurements(current, to_any(shape))))
        EXPECT_TRUE(names.insert(entry.solution).second);
      EXPECT_LE(names.size(), has_extra_knob ? 8U : 4U);
    }
  }

  void learn_and_dispatch(bool plans) {
    Copy copy = dispatcher(today());
    if (plans) {
      // It fails if nothing agrees with a broken reference.
      EXPECT_TRUE(
          autotune(copy, grid_of({0, 1, 2, 3, 4, 5}, {1}), checked_args, store, timings(100)) ||
          reference_factor != 1);
    } else {
      tuned(today(), {{draw(sizes)}});
      LearnOptions options;
      options.engines = {copy.engines()[0]};
      options.model = Model::nearest;
      if (!copy.use(learn<Shape>(store, options))) return;
    }
    expect_bans_hold(copy);
    for (int m = 0; plans && reference_factor == 1 && m < sizes; ++m)
      EXPECT_EQ(launched(copy, {{m}}), "e") << "m=" << m;
  }

  bool has_silent_mend = false;
};

TEST_P(History, KeepsTheRules) {
  std::string told;
  for (int step = 0; step < 30 && !HasFailure(); ++step) {
    const int action = draw(12);
    SCOPED_TRACE(told += fmt::format(" {}", action));
    int& edited = wrong_from[static_cast<std::size_t>(draw(kernels - 1))];
    if (action < 4) tune_some(false);
    if (action == 4) tune_some(true);
    if (action == 5) edited = std::min(edited, draw(sizes));
    if (action == 6 || action == 7) {
      edited = sizes;
      version += action == 6 ? 1 : 0;
      has_silent_mend = action == 7;
    }
    if (action == 8) reference_factor = 3 - reference_factor;
    if (action == 9) has_extra_knob = !has_extra_knob;
    if (action == 10) learn_and_dispatch(false);
    if (action == 11) learn_and_dispatch(step % 3 == 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, History, ::testing::Range(0U, 12U));

}  // namespace
}  // namespace kernsel::test
