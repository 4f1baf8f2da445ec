#pragma once

#include <atomic>
#include <cstdlib>
#include <new>

#include <dlfcn.h>
#include <pthread.h>

// Counts what this thread allocates and locks. Only one file of a program may include it.
// NOLINTBEGIN(misc-definitions-in-headers)

inline thread_local std::size_t allocations_made = 0;
inline thread_local std::size_t locks_taken = 0;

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
// NOLINTEND(misc-definitions-in-headers)
