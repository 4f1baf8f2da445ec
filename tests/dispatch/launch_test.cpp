#include "support/dispatch.hpp"

namespace kernsel::test {

TEST(Launch, UsesTheFirstEnginesDefaultWhenNothingIsTuned) {
  Dispatcher dispatcher(host_runtime(), {tiled(), plain("simple")});
  Probe probe;
  must(dispatcher(sum(8), &probe, nullptr));
  EXPECT_EQ(probe.ran, "tiled");
  EXPECT_EQ(probe.block, 64);
  EXPECT_EQ(must(dispatcher.find_best_solution(sum(8))).origin, Origin::fallback);
}

TEST(Launch, AnotherSettingStandsInForADefaultThatDoesNotApply) {
  EXPECT_THAT(ranked(on_host({tiled(), plain("simple")}), sum(8, 24)),
              ElementsAre("simple", "tiled[block=8]"));
}

TEST(Launch, ARefusalTriesTheNextAndIsNotHeldAgainstTheSolution) {
  const auto dispatcher = on_host({tiled(), plain("simple")});
  for (int round = 0; round < 2; ++round) {
    Probe probe;
    probe.refusing = {"tiled"};
    must(dispatcher(sum(8), &probe, nullptr));
    EXPECT_EQ(probe.ran, "simple");
    EXPECT_EQ(probe.launches, 2);
    EXPECT_EQ(launched(dispatcher, {sum(8)}), "tiled");
  }
  EXPECT_THAT(dispatcher.warnings(), ElementsAre(mentions("tiled[block=64]", "would rather not")));
}

TEST(Launch, AFailureThatMayHaveQueuedWorkTriesNothingElse) {
  const auto dispatcher = on_host({tiled(), plain("simple")});
  for (int round = 0; round < 2; ++round) {
    Probe probe;
    probe.faulting = "tiled";
    EXPECT_EQ(error_of(dispatcher(sum(8), &probe, nullptr)),
              "tiled[block=64]: its second kernel failed");
    EXPECT_EQ(probe.launches, 1);
    EXPECT_EQ(launched(dispatcher, {sum(8)}), "tiled");
  }
  EXPECT_EQ(dispatcher.counters().total(), 2U);
}

TEST(Launch, WhenNoneCanRunTheErrorSaysWhyForEach) {
  const auto dispatcher = on_host({tiled(), split(), plain("simple")});
  Probe probe;
  probe.refusing = {"simple"};
  const Status status = dispatcher(sum(8, 7), &probe, nullptr, Workspace{});
  EXPECT_THAT(error_of(status),
              mentions("sum (dtype=f32 rows=8 columns=7)", "tiled[block=64] does not apply",
                       "split needs 800 bytes of workspace, which exceeds limit 0",
                       "simple: simple would rather not"));
  EXPECT_EQ(status.error().code(), ErrorCode::no_solution);
}

TEST(Launch, ACachedPickIsNotReusedUnderOtherLimits) {
  const auto dispatcher = on_host({split(), tiled(), plain("simple")});
  Limits deterministic;
  deterministic.deterministic_only = true;
  Limits unaligned = deterministic;
  unaligned.alignment = 4;
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(launched(dispatcher, {sum(8)}), "split");
    EXPECT_EQ(launched(dispatcher, {sum(8), deterministic}), "tiled");
    EXPECT_EQ(launched(dispatcher, {sum(8), unaligned}), "simple");
    EXPECT_EQ(launched(dispatcher, {sum(8), Limits{800}}), "split");
    EXPECT_EQ(launched(dispatcher, {sum(8), Limits{799}}), "tiled");
  }
}

TEST(Launch, WarnsOnceAboutDynamicQueues) {
  Needs dynamic;
  dynamic.stream_k = StreamK::dynamic_queue;
  std::vector<std::string> log;
  DispatchOptions options;
  options.logger = [&](Severity, std::string_view message) { log.emplace_back(message); };
  const SumDispatcher::Engines engines{plain("a", dynamic), plain("b", dynamic), plain("simple")};
  const SumDispatcher six_xcds(must(named_device("mi300a")), engines, options);
  const SumDispatcher eight_xcds(must(named_device("mi300x")), engines, options);
  for (int rows = 1; rows < 4; ++rows) {
    EXPECT_EQ(launched(six_xcds, {sum(rows)}), "simple");
    EXPECT_EQ(launched(eight_xcds, {sum(rows)}), "a");
  }
  EXPECT_THAT(log, ElementsAre(mentions("8 dynamic work queues", "6 XCDs")));
}

TEST(Launch, ASolutionThatCannotBePreparedIsTriedOnceAndPassedOver) {
  int tries = 0;
  const auto broken = engine<Sum, Probe*>("broken").prepare(
      [&](const Device&, const Setting&) -> Result<Launcher<Sum, Probe*>> {
        ++tries;
        return fail(ErrorCode::runtime, "syntax error");
      });
  const auto dispatcher = on_host({broken, plain("simple")});
  for (int rows = 1; rows < 4; ++rows) EXPECT_EQ(launched(dispatcher, {sum(rows)}), "simple");
  EXPECT_EQ(tries, 1);
  EXPECT_THAT(dispatcher.explain(sum(1)), mentions("runs simple", "broken", "syntax error"));
}

TEST(Launch, RunsASolutionByNameOnlyIfItIsAdmitted) {
  const auto dispatcher = on_host({tiled(), split()});
  Probe probe;
  must(dispatcher.launch("tiled[ block = 8 ]", {sum(8)}, &probe, nullptr));
  EXPECT_EQ(probe.block, 8);
  EXPECT_THAT(error_of(dispatcher.launch("split", {sum(8)}, &probe, nullptr, Workspace{})),
              mentions("split needs 800 bytes"));
  EXPECT_THAT(error_of(dispatcher.launch("tilde", {sum(8)}, &probe, nullptr)),
              mentions("did you mean 'tiled'"));
}

TEST(Launch, EnginesWithOneNameAreAnErrorEverywhere) {
  const auto dispatcher = on_host({plain("twin"), plain("twin")});
  Probe probe;
  EXPECT_THAT(error_of(dispatcher.status()), mentions("'twin'", "same id"));
  EXPECT_EQ(error_of(dispatcher(sum(1), &probe, nullptr)), error_of(dispatcher.status()));
  EXPECT_EQ(error_of(dispatcher.find_best_solution(sum(1))), error_of(dispatcher.status()));
}

}  // namespace kernsel::test
