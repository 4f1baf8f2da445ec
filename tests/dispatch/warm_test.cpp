#include <dlfcn.h>
#include <pthread.h>

#include "support/dispatch.hpp"

namespace {
thread_local std::size_t allocations_made = 0;
thread_local std::size_t locks_taken = 0;
}  // namespace

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations_made;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  using Lock = int(pthread_mutex_t*);
  static std::atomic<Lock*> real{nullptr};
  if (real == nullptr) real = reinterpret_cast<Lock*>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  ++locks_taken;
  return (*real)(mutex);
}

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
