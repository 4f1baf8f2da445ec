#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include <pthread.h>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Runs the iterations of a loop on several threads, the caller's among them.
class ThreadPool {
 public:
  using Body = void (*)(const void* context, std::size_t index);

  explicit ThreadPool(std::size_t threads) : size_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    posted_.notify_all();
    for (const pthread_t helper : helpers_) pthread_join(helper, nullptr);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// A loop that finds the pool busy, as a nested one does, runs on its caller's thread alone.
  void run(std::size_t count, Body body, const void* context) {
    Loop loop{count, body, context};
    if (count < 2 || size_ < 2 || busy_.exchange(true, std::memory_order_acquire)) {
      return loop.run();
    }
    start_helpers();
    std::unique_lock lock(mutex_);
    loop_ = &loop;
    ++loops_posted_;
    lock.unlock();
    posted_.notify_all();
    loop.run();
    lock.lock();
    loop_ = nullptr;
    finished_.wait(lock, [&] { return helping_ == 0; });
    busy_.store(false, std::memory_order_release);
  }

 private:
  struct Loop {
    std::size_t count;
    Body body;
    const void* context;
    std::atomic<std::size_t> next{0};

    void run() noexcept {
      for (std::size_t i = 0; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;) {
        body(context, i);
      }
    }
  };

  // std::thread would end a program built without exceptions when the system has no thread left.
  void start_helpers() {
    const auto start = [](void* pool) -> void* {
      static_cast<ThreadPool*>(pool)->help();
      return nullptr;
    };
    while (helpers_.size() + 1 < size_) {
      pthread_t helper{};
      if (pthread_create(&helper, nullptr, start, this) != 0) return;
      helpers_.push_back(helper);
    }
  }

  void help() {
    std::unique_lock lock(mutex_);
    for (std::uint64_t seen = 0;;) {
      posted_.wait(lock, [&] { return stopping_ || (loop_ != nullptr && seen != loops_posted_); });
      if (stopping_) return;
      seen = loops_posted_;
      Loop* const loop = loop_;
      ++helping_;
      lock.unlock();
      loop->run();
      lock.lock();
      if (--helping_ == 0) finished_.notify_one();
    }
  }

  std::size_t size_;
  std::atomic<bool> busy_{false};
  std::vector<pthread_t> helpers_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  Loop* loop_ = nullptr;
  std::uint64_t loops_posted_ = 0;
  std::size_t helping_ = 0;
  bool stopping_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
