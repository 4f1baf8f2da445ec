#include <csignal>

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixtures.hpp"
#include "support/files.hpp"

namespace kernsel::test {
namespace {

class Worker : public Simulation {
 protected:
  ScaleEngine doing(const std::string& name, int at_launch, void (*misdeed)()) {
    return scripted(name, [=](int launch) {
      if (launch >= at_launch) misdeed();
      return 400.0;
    });
  }

  Tuner<Scale> isolated() {
    return must(make_isolated_tuner([this] { return SharedRuntime(runtime); }, engines,
                                    make_scale_args, options));
  }
};

// SIGKILL leaves no core file and no sanitizer report.
void crash() { static_cast<void>(std::raise(SIGKILL)); }

TEST_F(Worker, CrashesAreNamedAndRememberedAndTheSweepFinishes) {
  engines = {doing("crashes", 0, crash), steady("good", 500), doing("exits", 0, [] { _exit(3); }),
             doing("crashes_later", 2, crash), steady("plain", 900)};
  Tuner<Scale> tuner = isolated();
  const TuneReport report = must(tuner.tune({{8}, {9}}, store));
  for (const ProblemReport& each : report.problems) {
    EXPECT_EQ(winner_of(each), "good");
    EXPECT_THAT(entry_of(each, "crashes").message, mentions("signal 9"));
    EXPECT_THAT(entry_of(each, "exits").message, mentions("status 3"));
    EXPECT_EQ(entry_of(each, "crashes_later").failure, FailureReason::crashed);
  }
  const ProblemReport again = must(isolated().tune({{8}}, store)).problems.at(0);
  EXPECT_EQ(again.evaluations, 0U);
  EXPECT_EQ(entry_of(again, "crashes").failure, FailureReason::crashed);
  EXPECT_TRUE(order.empty()) << "nothing runs in the tuner's own process";
}

TEST_F(Worker, AHangCostsTwoWaitsInAll) {
  options.hang_time = kernsel::Seconds(0.7);
  engines = {doing("hangs", 0, [] { pause(); }), steady("good", 500)};
  const TuneReport report = must(isolated().tune({{1}, {2}, {3}}, store));
  for (const ProblemReport& each : report.problems) {
    EXPECT_EQ(winner_of(each), "good");
    EXPECT_EQ(entry_of(each, "hangs").failure, FailureReason::hung);
  }
  EXPECT_THAT(entry_of(report.problems.at(1), "hangs").message, mentions("hung for 0.7 s"));
  EXPECT_THAT(entry_of(report.problems.at(2), "hangs").message, mentions("skipped"));
}

TEST_F(Worker, AFaultThatOutlastsItsKernelIsBlamedOnNoOther) {
  // As a GPU's context does, the worker fails every launch after a fault.
  const auto faulted = std::make_shared<bool>(false);
  const auto launching = [=](bool faults) {
    return [=](int) -> Result<double> {
      *faulted = *faulted || faults;
      if (*faulted) return fail(ErrorCode::runtime, "illegal address");
      return 500.0;
    };
  };
  engines = {scripted("faults", launching(true)), scripted("innocent", launching(false))};
  const ProblemReport report = must(isolated().tune({{8}}, store)).problems.at(0);
  EXPECT_EQ(winner_of(report), "innocent");
  EXPECT_THAT(entry_of(report, "faults").message, mentions("illegal address"));
}

TEST_F(Worker, ACrashingDefaultGivesWayToAnotherReference) {
  engines = {steady("good", 500), doing("last", 0, crash)};
  const ProblemReport report = must(isolated().tune({{8}}, store)).problems.at(0);
  EXPECT_EQ(winner_of(report), "good");
  EXPECT_EQ(entry_of(report, "last").failure, FailureReason::crashed);
}

TEST_F(Worker, AKillFromOutsideIsNoCrash) {
  const TemporaryFolder folder;
  engines = {scripted("unlucky",
                      [&](int) {
                        if (std::filesystem::create_directory(folder.path("killed"))) crash();
                        return 400.0;
                      }),
             steady("plain", 900)};
  EXPECT_EQ(winner_of(must(isolated().tune({{8}}, store)).problems.at(0)), "unlucky");
}

TEST_F(Worker, ANewWorkerIsPrimedAgain) {
  const auto primable =
      engine<Scale, ScaleArgs>("primable")
          .knob("global.benchmarking", {0, 1})
          .launch([this](const Scale& scale, const ScaleArgs& args, HostStream, int priming) {
            const Cost cost = [&](int) { return launches["priming"] > 0 ? 300.0 : 800.0; };
            return spend(priming == 1 ? "priming" : "run", cost, scale, args);
          });
  engines = {primable, doing("exits", 0, [] { _exit(3); }), steady("plain", 500)};
  options.priming = Priming::abort_on_failure;
  EXPECT_EQ(winner_of(must(isolated().tune({{8}}, store)).problems.at(0)), "primable");
}

TEST_F(Worker, AnInterruptIsNoCrash) {
  engines = {doing("interrupted", 0, [] { static_cast<void>(std::raise(SIGINT)); })};
  EXPECT_EQ(winner_of(must(isolated().tune({{8}}, store)).problems.at(0)), "interrupted");
}

TEST_F(Worker, AKilledTunerLeavesNoHungWorkerBehind) {
  // Every descendant holds the pipe open, so it ends when the last of them does.
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  engines = {scripted("hangs", [&](int) -> Result<double> {
    if (write(ends[1], "!", 1) == 1) pause();
    return 1.0;
  })};
  const pid_t tuning = fork();
  ASSERT_GE(tuning, 0);
  if (tuning == 0) {
    ResultsStore own = must(ResultsStore::in_memory());
    _exit(isolated().tune({{8}}, own) ? 0 : 1);
  }
  close(ends[1]);
  char byte = 0;
  EXPECT_EQ(read(ends[0], &byte, 1), 1);
  kill(tuning, SIGKILL);
  waitpid(tuning, nullptr, 0);
  pollfd watched{ends[0], POLLIN, 0};
  ASSERT_EQ(poll(&watched, 1, 30'000), 1);
  EXPECT_EQ(read(ends[0], &byte, 1), 0);
  close(ends[0]);
}

TEST_F(Worker, AFailureToStartIsReportedAndLeavesNoProcess) {
  engines = {steady("good", 500)};
  const auto no_gpu = []() -> Result<SharedRuntime> { return fail(ErrorCode::runtime, "no GPU"); };
  EXPECT_THAT(error_of(make_isolated_tuner(no_gpu, engines, make_scale_args)),
              mentions("no GPU", "first HIP call"));
  EXPECT_EQ(isolated().scope().device.name(), runtime->device().name());
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

}  // namespace
}  // namespace kernsel::test
