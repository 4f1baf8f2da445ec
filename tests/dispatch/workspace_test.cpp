#include "support/dispatch.hpp"

namespace kernsel::test {

class OwnWorkspace : public ::testing::Test {
 protected:
  Workspace used_for(std::int64_t rows, AnyStream on) {
    Probe probe;
    must(dispatcher(sum(rows), &probe, on));
    EXPECT_EQ(probe.ran, "split");
    return probe.workspace;
  }

  std::shared_ptr<kernsel::testing::TestRuntime> runtime =
      std::make_shared<kernsel::testing::TestRuntime>(host_runtime(1));
  OwnedStream stream = must(runtime->create_stream());
  SumDispatcher dispatcher{runtime, {split(), plain("simple")}};
};

TEST_F(OwnWorkspace, IsOneForEachStreamAndGrowsByDoubling) {
  const OwnedStream other = must(runtime->create_stream());
  EXPECT_EQ(used_for(8, stream).data, used_for(4, stream).data);
  EXPECT_NE(used_for(8, stream).data, used_for(8, other).data);
  for (std::int64_t rows = 9; rows <= 128; ++rows)
    EXPECT_GE(used_for(rows, stream).bytes, 100 * rows);
  EXPECT_EQ(runtime->allocations(), 2 + 4);
  dispatcher.release_workspace(stream);
  EXPECT_EQ(used_for(8, stream).bytes, 800U);
}

TEST_F(OwnWorkspace, GivesWayToTheCallers) {
  const Buffer mine = must(host_runtime()->allocate(800));
  for (int round = 0; round < 2; ++round) {
    Probe probe;
    must(dispatcher(sum(8), &probe, stream, {mine.data(), 800}));
    EXPECT_EQ(probe.workspace.data, mine.data());
    must(dispatcher(sum(8), &probe, stream, {mine.data(), 799}));
    EXPECT_EQ(probe.ran, "simple");
  }
  EXPECT_EQ(runtime->allocations(), 0);
}

TEST_F(OwnWorkspace, IsAbsentWithoutARuntime) {
  const SumDispatcher bare(runtime->device(), {split(), plain("simple")});
  EXPECT_EQ(launched(bare, {sum(8)}), "simple");
}

TEST_F(OwnWorkspace, IsNotAllocatedDuringCapture) {
  runtime->set_capturing(true);
  EXPECT_EQ(launched(dispatcher, {sum(8)}, stream), "simple");
  EXPECT_EQ(launched(dispatcher, {sum(8)}, stream), "simple");
  EXPECT_EQ(runtime->allocations(), 0);
  runtime->set_capturing(false);
  EXPECT_EQ(launched(dispatcher, {sum(8)}, stream), "split");
}

TEST_F(OwnWorkspace, StaysWithTheGraphThatCapturedIt) {
  must(dispatcher.prepare({sum(8)}, stream));
  EXPECT_EQ(dispatcher.counters().total(), 0U);
  runtime->set_capturing(true);
  const Workspace captured = used_for(8, stream);
  EXPECT_EQ(used_for(4, stream).data, captured.data);
  runtime->set_capturing(false);
  EXPECT_NE(used_for(8, stream).data, captured.data);
  used_for(1000, stream);
  dispatcher.release_workspace(stream);
  runtime->set_capturing(true);
  EXPECT_EQ(used_for(8, stream).data, captured.data);
}

TEST_F(OwnWorkspace, ThatCannotBeAllocatedLetsTheNextSolutionRun) {
  must(dispatcher.find_best_solution(sum(8)));
  runtime->fail_call(2);
  EXPECT_EQ(launched(dispatcher, {sum(8)}, stream), "simple");
  EXPECT_THAT(dispatcher.warnings(), ElementsAre(mentions("split", "allocate was made to fail")));
  EXPECT_EQ(launched(dispatcher, {sum(8)}, stream), "split");
}

TEST(RuntimeFailure, EachCallThatFailsComesBackAsAnErrorAndLeavesTheDispatcherUsable) {
  for (std::int64_t failing = 0;; ++failing) {
    const auto runtime = std::make_shared<kernsel::testing::TestRuntime>(host_runtime(1));
    const SumDispatcher dispatcher(runtime, {split()});
    Probe probe;
    const auto use_it = [&]() -> Status {
      KERNSEL_TRY(dispatcher.prepare({sum(2)}, nullptr));
      KERNSEL_TRY(dispatcher(sum(8), &probe, nullptr));
      KERNSEL_TRY(dispatcher(sum(8), &probe, nullptr));
      return dispatcher.launch("split", {sum(32)}, &probe, nullptr);
    };
    runtime->fail_call(failing);
    const Status status = use_it();
    if (!runtime->has_failed()) {
      EXPECT_GE(failing, 10);
      break;
    }
    EXPECT_THAT(error_of(status), mentions("was made to fail")) << "call " << failing;
    EXPECT_EQ(status.error().code(), ErrorCode::runtime);
    must(use_it());
  }
}

}  // namespace kernsel::test
