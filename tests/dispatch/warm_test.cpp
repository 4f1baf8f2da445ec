#include "support/allocations.hpp"
#include "support/dispatch.hpp"

namespace kernsel::test {

TEST(WarmLaunch, TakesNoLockAndAllocatesNothing) {
  auto dispatcher = on_host({split(), tiled()});
  must(dispatcher.pin(sum(2), "tiled[block=8]"));
  const Buffer mine = must(host_runtime()->allocate(800));
  Probe probe;
  const auto cost_of_a_round = [&] {
    allocations_made = locks_taken = 0;
    must(dispatcher(sum(2), &probe, nullptr));
    must(dispatcher(sum(8), &probe, nullptr));
    must(dispatcher(sum(8), &probe, nullptr, {mine.data(), 800}));
    return std::pair(allocations_made, locks_taken);
  };
  const auto [cold_allocations, cold_locks] = cost_of_a_round();
  EXPECT_GT(cold_allocations, 0U);
  EXPECT_GT(cold_locks, 0U);
  const auto [allocations, locks] = cost_of_a_round();
  EXPECT_EQ(allocations, 0U);
  EXPECT_EQ(locks, 0U);
  EXPECT_EQ(probe.launches, 6);
}

}  // namespace kernsel::test
