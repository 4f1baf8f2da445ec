#include <kernsel/dispatch/dispatcher.hpp>
#include <kernsel/runtime/hip.hpp>

#include "fake_hip.hpp"
#include "support/results.hpp"

namespace kernsel::test {

class HipRuntime : public ::testing::Test {
 protected:
  void SetUp() override { fake = FakeHip(); }
};

TEST_F(HipRuntime, ReadsEachGpu) {
  EXPECT_EQ(must(hip_runtime())->device().name(), "gfx90a:104");
  const Device second = must(hip_device(1));
  EXPECT_EQ(second.xcd_count, 8U);
  EXPECT_EQ(second.wavefront, 64U);
  EXPECT_EQ(must(must(hip_runtime())->versions()).runtime, "HIP 6.4.43484");
  EXPECT_THAT(error_of(hip_runtime(2)), mentions("GPU 2", "HIP error 101"));
  EXPECT_EQ(hipGetLastError(), hipSuccess);
}

TEST_F(HipRuntime, WorksOnItsOwnGpuAndLeavesTheThreadAsItWas) {
  const Buffer buffer = must(must(hip_runtime(1))->allocate(8));
  EXPECT_EQ(fake.live.at(buffer.data()), 1);
  EXPECT_EQ(fake.gpu, 0);
  EXPECT_EQ(fake.mode, hipStreamCaptureModeGlobal);
}

struct Fill {
  int count = 0;
  static constexpr auto describe() { return problem("fill", size("count", &Fill::count)); }
};

TEST_F(HipRuntime, ASolutionIsPreparedOnItsDispatchersGpu) {
  int loaded_on = -1;
  const auto load = [&](const Device&, const Setting&) -> Result<Launcher<Fill, int>> {
    loaded_on = fake.gpu;
    return Launcher<Fill, int>([](const Fill&, int, hipStream_t) {});
  };
  const Dispatcher second(must(hip_runtime(1)), {engine<Fill, int>("loaded").prepare(load)});
  must(second.prepare({{1}}, nullptr));
  EXPECT_EQ(std::pair(loaded_on, fake.gpu), std::pair(1, 0));
}

TEST_F(HipRuntime, ALaunchThatFailedDoesNotSkipTheWait) {
  const SharedRuntime runtime = must(hip_runtime());
  fake.callbacks.emplace_back([] {});
  fake.last_error = hipErrorInvalidConfiguration;
  EXPECT_THAT(error_of(runtime->synchronize(nullptr)), mentions("the launch failed"));
  EXPECT_TRUE(fake.callbacks.empty());
  fake.finish_callbacks();
}

TEST_F(HipRuntime, SeesACapture) {
  for (const bool capturing : {true, false}) {
    fake.capturing = capturing;
    EXPECT_EQ(must(must(hip_runtime())->is_capturing(nullptr)), capturing);
  }
}

TEST_F(HipRuntime, AColdSampleOverwritesTheLastLevelCacheToo) {
  const auto timer = must(must(hip_runtime(1))->create_timer());
  EXPECT_EQ(must(timer->time(nullptr, [] { return Status(); }, {CacheMode::cold})).time_us, 250);
  EXPECT_GE(fake.last_fill, 256U << 20U);
}

TEST_F(HipRuntime, WorkThatSynchronisesIsTimedWithoutDeadlockAndMarked) {
  const SharedRuntime runtime = must(hip_runtime());
  const auto timer = must(runtime->create_timer());
  EXPECT_FALSE(
      must(timer->time(nullptr, [&] { return runtime->synchronize(nullptr); }, {})).device_only);
}

TEST_F(HipRuntime, ALaunchThatFailedIsNotTimed) {
  const auto bad_launch = [] {
    fake.last_error = hipErrorInvalidConfiguration;
    return Status();
  };
  EXPECT_THAT(error_of(must(must(hip_runtime())->create_timer())->time(nullptr, bad_launch, {})),
              mentions("the launch failed"));
  fake.finish_callbacks();
}

TEST_F(HipRuntime, EachCallThatFailsComesBackAsAnErrorWithNothingLeaked) {
  const auto use_everything = []() -> Status {
    KERNSEL_TRY(hip_runtime());
    KERNSEL_ASSIGN(const SharedRuntime runtime, hip_runtime(1));
    KERNSEL_TRY(runtime->versions());
    KERNSEL_ASSIGN(const OwnedStream stream, runtime->create_stream());
    KERNSEL_ASSIGN(const Buffer buffer, runtime->allocate(8));
    KERNSEL_TRY(runtime->is_capturing(stream));
    KERNSEL_TRY(runtime->copy(buffer.data(), "12345678", 8, stream));
    KERNSEL_ASSIGN(const auto timer, runtime->create_timer());
    KERNSEL_TRY(timer->time(stream, [&] { return runtime->fill(buffer.data(), 0, 8, stream); },
                            {CacheMode::cold}));
    return runtime->synchronize(stream);
  };
  int errors = 0;
  for (int failing = 0;; ++failing) {
    fake = FakeHip();
    fake.failing = failing;
    const Status status = use_everything();
    fake.finish_callbacks();
    EXPECT_TRUE(fake.live.empty()) << fake.failed;
    if (fake.failed.empty()) break;
    if (status) {
      // Only destructors, which have no caller to tell, may pass over a failure.
      EXPECT_THAT(fake.failed,
                  ::testing::AnyOf("hipFree", "hipStreamDestroy", "hipEventDestroy", "hipSetDevice",
                                   "hipThreadExchangeStreamCaptureMode"));
    } else {
      ++errors;
      EXPECT_THAT(error_of(status), mentions(fake.failed, "made up"));
    }
  }
  EXPECT_GE(errors, 35);
}

}  // namespace kernsel::test
