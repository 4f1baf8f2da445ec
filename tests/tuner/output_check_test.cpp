#include <cmath>
#include <cstring>

#include <kernsel/runtime/testing.hpp>

#include "fixtures.hpp"

namespace kernsel::test {
namespace {

class OutputCheck : public Simulation {
 protected:
  using Body = std::function<void(int n, const ScaleArgs&, Workspace)>;

  ScaleEngine quick(const std::string& name, const Body& body) {
    return engine<Scale, ScaleArgs>(name)
        .needs([](const Scale&) { return Needs{40}; })
        .launch([=](const Scale& scale, const ScaleArgs& args, HostStream, Workspace workspace) {
          body(scale.n, args, workspace);
          runtime->now_us += 500;
        });
  }

  /// Why a fast kernel loses to a slow one that is right and runs after it.
  std::string fault_of(const Body& body, int n = 1001) {
    engines = {quick("suspect", body), steady("right", 900)};
    store = must(ResultsStore::in_memory());
    const ProblemReport report = tune_one(n);
    if (winner_of(report) == "suspect") return "(none)";
    EXPECT_EQ(winner_of(report), "right");
    EXPECT_EQ(entry_of(report, "suspect").failure, FailureReason::wrong_output);
    return entry_of(report, "suspect").message;
  }

  /// The same for a kernel that is right, but for what it does afterwards.
  std::string fault_after(const Body& extra, int n = 1001) {
    const Body body = [&](int count, const ScaleArgs& args, Workspace workspace) {
      scale_first(count, args);
      extra(count, args, workspace);
    };
    return fault_of(body, n);
  }

  ProblemReport tune_with(const std::function<ScaleArgs(const Scale&, Scratch&)>& make_args) {
    store = must(ResultsStore::in_memory());
    return must(must(make_tuner(runtime, engines, make_args, options)).tune({{4}}, store))
        .problems.at(0);
  }
};

TEST_F(OutputCheck, WrongValuesLose) {
  EXPECT_THAT(fault_of([](int n, auto args, auto) {
                scale_first(n, {1, args.x, args.y});
              }),
              mentions("of 1001 elements of output 1 are wrong", "element 0"));
  EXPECT_THAT(fault_of([](int n, auto args, auto) { scale_first(n / 2, args); }),
              mentions("501 of 1001", "element 500 is unwritten"));
  EXPECT_THAT(fault_after([](int n, auto args, auto) { args.y[n - 1] += 0.01F; }, 300'000),
              mentions("1 of 300000", "element 299999"));
  EXPECT_THAT(fault_after([](int, auto args, auto) { args.y[3] = INFINITY; }), mentions("is inf"));
}

TEST_F(OutputCheck, RoundingIsForgiven) {
  EXPECT_EQ(fault_after([](int n, auto args, auto) {
              for (int i = 0; i < n; ++i) args.y[i] += 1e-5F;
            }),
            "(none)");
}

TEST_F(OutputCheck, StrayWritesLoseAndHarmNobodyElse) {
  EXPECT_THAT(fault_after([](int n, auto args, auto) { args.y[n] = 0; }),
              mentions("past the end of output 1"));
  EXPECT_THAT(fault_after([](int, auto args, auto) { args.y[-1] = 0; }),
              mentions("before the start of output 1"));
  EXPECT_THAT(fault_after([](int, auto args, auto) { const_cast<float*>(args.x)[5] = 9; }),
              mentions("input 1"));
  EXPECT_THAT(fault_after([](int, auto, Workspace space) { space.as<char>()[40] = 0; }),
              mentions("past the end of its workspace"));
}

TEST_F(OutputCheck, ReadingWhatWasNeverWrittenLoses) {
  EXPECT_THAT(fault_after([](int n, auto args, auto) { args.y[0] += 0 * args.x[n]; }),
              mentions("element 0"));
  EXPECT_THAT(fault_after([](int, auto args, Workspace space) { args.y[0] += *space.as<float>(); }),
              mentions("element 0"));
}

TEST_F(OutputCheck, InPlaceLaunchesAlwaysSeeTheCallersValuesAndNeverTouchThem) {
  const std::vector<float> callers{1, 2, 3, 4};
  int stale = 0;
  engines = {quick("in_place", [&](int n, const ScaleArgs& args, Workspace) {
    stale += std::equal(callers.begin(), callers.end(), args.y) ? 0 : 1;
    scale_first(n, args);
    runtime->now_us -= 499;
  })};
  const ProblemReport report = tune_with([&](const Scale&, Scratch& scratch) {
    auto* const values = scratch.in_out<float>(4, {DataType::f32, callers.data()});
    return ScaleArgs{2, values, values};
  });
  EXPECT_EQ(winner_of(report), "in_place");
  EXPECT_EQ(stale, 0);
  EXPECT_THAT(callers, ::testing::ElementsAre(1, 2, 3, 4));
}

TEST_F(OutputCheck, TheLastEngineIsTheReferenceUnlessOneIsNamed) {
  engines = {steady("right", 900), quick("odd", [](int n, auto args, auto) {
               scale_first(n, {1, args.x, args.y});
             })};
  EXPECT_THAT(tune_with(make_scale_args).warnings.at(0), mentions("agrees with odd"));
  options.reference = "right";
  EXPECT_EQ(winner_of(tune_with(make_scale_args)), "right");
  options.check_outputs = false;
  EXPECT_EQ(winner_of(tune_with(make_scale_args)), "odd");
}

TEST_F(OutputCheck, AStoredWinnerThatWasNeverCheckedIsNotTrusted) {
  engines = {quick("idle", [](int, auto, auto) {}), steady("right", 9000)};
  options.check_outputs = false;
  EXPECT_EQ(winner_of(tune_one()), "idle");
  EXPECT_EQ(tune_one().evaluations, 0U);
  options.check_outputs = true;
  EXPECT_EQ(winner_of(tune_one()), "right");
  EXPECT_EQ(must(store.winners(must(tuner()).scope())).at(0).measurement.solution, "right");
}

TEST_F(OutputCheck, ACheckThatCouldNotFailIsAnError) {
  engines = {quick("idle", [](int, auto, auto) {})};
  EXPECT_THAT(winner_of(tune_with(make_scale_args)), mentions("reference", "no finite value"));
  EXPECT_THAT(winner_of(tune_with([](const Scale&, Scratch&) { return ScaleArgs{}; })),
              mentions("no output to check"));
}

TEST_F(OutputCheck, ABufferThatCannotBeMadeFailsBeforeAnyLaunch) {
  engines = {steady("right", 900)};
  const auto error_with = [&](std::uint64_t count, DataType type) {
    return winner_of(tune_with([=](const Scale&, Scratch& scratch) {
      return ScaleArgs{1, nullptr, scratch.output<float>(count, {type})};
    }));
  };
  EXPECT_THAT(error_with(4, DataType::f4), mentions("f4", "packed"));
  EXPECT_THAT(error_with(4, DataType::f16), mentions("f16", "4 bytes"));
  EXPECT_THAT(error_with(~std::uint64_t{0}, DataType::f32), mentions("limit"));
  EXPECT_TRUE(order.empty());
}

TEST_F(OutputCheck, EachRuntimeCallMayFail) {
  engines = {quick("only", [](int n, auto args, auto) { scale_first(n, args); })};
  for (std::int64_t call = 0;; ++call) {
    const auto failing = std::make_shared<kernsel::testing::TestRuntime>(runtime);
    failing->fail_call(call);
    store = must(ResultsStore::in_memory());
    auto made = make_tuner(failing, engines, make_scale_args, options);
    const std::string error =
        made ? error_of(must(made->tune({{4}}, store)).status()) : error_of(made);
    if (!failing->has_failed()) {
      EXPECT_EQ(error, "(succeeded)");
      break;
    }
    // What the timer or a stream did wrong just once is tried again.
    if (error != "(succeeded)") EXPECT_THAT(error, mentions("was made to fail")) << call;
    if (made) EXPECT_TRUE(must(store.bans(made->scope())).empty()) << call;
  }
}

/// A reference that writes `expected` and a solution that writes `actual`, as raw bits.
struct ElementCase {
  DataType type;
  std::uint64_t expected, actual;
  bool agrees;
  std::optional<Tolerance> tolerance = {};
};

TEST_F(OutputCheck, TolerancesSuitTheType) {
  const std::vector<ElementCase> cases{
      {DataType::f16, 0x3C00, 0x3C02, true},
      {DataType::f16, 0x3C00, 0x3C20, false},
      {DataType::f16, 0x0001, 0x0002, true},
      {DataType::f16, 0x3C00, 0xBC00, false},
      {DataType::f16, 0x7BFF, 0x7C00, false},
      {DataType::f16, 0x0000, 0x8000, true},
      {DataType::bf16, 0x3F80, 0x3F82, true},
      {DataType::bf16, 0x3F80, 0x3F90, false},
      {DataType::f8, 0x7E, 0x7D, true},
      {DataType::f8, 0x7E, 0x7F, false},
      {DataType::f8_fnuz, 0x00, 0x80, false},
      {DataType::bf8, 0x3C, 0x3D, true},
      {DataType::f64, 0x3FFULL << 52U, (0x3FFULL << 52U) + 9, true},
      {DataType::f64, 0x3FFULL << 52U, 0x3FF00001ULL << 32U, false},
      {DataType::i64, 1ULL << 60U, (1ULL << 60U) + 1, false},
      {DataType::i8, 0x00, 0xFE, false},
      {DataType::i8, 0x00, 0xFE, true, Tolerance{0, 2}}};
  for (const ElementCase& each : cases) {
    const std::size_t bytes = bits_of(each.type) / 8;
    engines = {
        quick("solution", [&](int, auto args, auto) { std::memcpy(args.y, &each.actual, bytes); })};
    const ProblemReport report = tune_with([&](const Scale&, Scratch& scratch) {
      void* const output = scratch.output(1, {each.type, nullptr, each.tolerance});
      scratch.reference([=](HostStream) { std::memcpy(output, &each.expected, bytes); });
      return ScaleArgs{1, nullptr, static_cast<float*>(output)};
    });
    EXPECT_EQ(entry_of(report, "solution").outcome == Outcome::timed, each.agrees)
        << name_of(each.type) << std::hex << ' ' << each.expected << ' ' << each.actual;
  }
}

TEST_F(OutputCheck, RandomInputsAreSmallVariedAndDifferentInEachBuffer) {
  engines = {steady("right", 900)};
  const ProblemReport report = tune_with([](const Scale& scale, Scratch& scratch) {
    constexpr std::size_t count = 200'000;
    const auto* const a = scratch.input<float>(count);
    const auto* const b = scratch.input<float>(count);
    const auto* const halves = scratch.input<std::uint16_t>(count, {DataType::f16});
    EXPECT_TRUE(std::all_of(a, a + count, [](float x) { return std::abs(x) <= 1 && x != 0; }));
    EXPECT_NEAR(std::accumulate(a, a + count, 0.0) / count, 0, 0.01);
    EXPECT_NEAR(std::inner_product(a, a + count, a, 0.0) / count, 1.0 / 3, 0.01);
    EXPECT_NEAR(std::inner_product(a, a + count, b, 0.0) / count, 0, 0.01);
    const auto from = [&](int least) {
      return std::count_if(halves, halves + count, [=](auto x) { return (x & 0x7FFF) >= least; });
    };
    EXPECT_EQ(from(0x3C01), 0);
    EXPECT_NEAR(static_cast<double>(from(0x3800)) / count, 0.5, 0.01);
    return make_scale_args(scale, scratch);
  });
  EXPECT_EQ(winner_of(report), "right");
}

}  // namespace
}  // namespace kernsel::test
