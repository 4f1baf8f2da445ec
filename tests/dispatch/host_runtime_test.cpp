#include <thread>

#include "support/dispatch.hpp"

namespace kernsel::test {

TEST(HostRuntime, ItsDeviceCanBeNamed) {
  const Device device = host_runtime(3)->device();
  EXPECT_EQ(must(named_device(device.name())).cu_count, 3U);
}

TEST(HostRuntime, RunsEachIndexOnceEvenInNestedLoops) {
  const OwnedStream owned = must(host_runtime(4)->create_stream());
  for (const HostStream stream : {HostStream(owned.get()), HostStream()}) {
    for (const std::size_t count : {0U, 1U, 2U, 50U}) {
      std::vector<int> visits(count * 3);
      stream.parallel_for(count, [&](std::size_t outer) {
        stream.parallel_for(3, [&](std::size_t inner) { ++visits[outer * 3 + inner]; });
      });
      EXPECT_EQ(visits, std::vector<int>(count * 3, 1));
    }
  }
}

TEST(HostRuntime, RunsIndicesAtTheSameTime) {
  const OwnedStream owned = must(host_runtime(3)->create_stream());
  std::atomic<int> arrived{0};
  std::atomic<int> met_the_others{0};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  HostStream(owned.get()).parallel_for(3, [&](std::size_t) {
    ++arrived;
    while (arrived < 3 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    if (arrived == 3) ++met_the_others;
  });
  EXPECT_EQ(met_the_others, 3);
}

TEST(HostRuntime, AllocatesFillsAndCopies) {
  const SharedRuntime runtime = host_runtime();
  const Buffer buffer = must(runtime->allocate(4));
  EXPECT_EQ(alignment_of({buffer.data()}), 256U);
  std::string text = "....";
  must(runtime->fill(buffer.data(), 'k', 4, nullptr));
  must(runtime->copy(text.data(), buffer.data(), 3, nullptr));
  EXPECT_EQ(text, "kkk.");
}

TEST(HostRuntime, TimesWorkAndPassesOnItsFailure) {
  const auto timer = must(host_runtime()->create_timer());
  const auto nap = []() -> Status {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return {};
  };
  EXPECT_GE(must(timer->time(nullptr, nap, {CacheMode::cold})).time_us, 2000);
  const auto refuse = []() -> Status { return fail(ErrorCode::refused, "no"); };
  EXPECT_EQ(error_of(timer->time(nullptr, refuse, {})), "no");
}

}  // namespace kernsel::test
