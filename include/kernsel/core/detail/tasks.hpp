#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include <kernsel/core/detail/function_ref.hpp>
#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// An option's count of threads, in which 0 means one for each core.
inline std::size_t thread_count(std::size_t threads) {
  return threads != 0 ? threads : std::max(1U, std::thread::hardware_concurrency());
}

/// Runs independent tasks, in about their order. The error is that of the first task that has one.
inline Status run_tasks(std::size_t count, std::size_t threads,
                        FunctionRef<Status(std::size_t)> task) {
  std::vector<Status> outcomes(count);
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) outcomes[i] = task(i);
  };
  const std::size_t wanted = thread_count(threads);
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(wanted, count)) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
  for (const Status& outcome : outcomes) KERNSEL_TRY(outcome);
  return {};
}

/// The same for tasks that cannot fail.
inline void run_each(std::size_t count, std::size_t threads, FunctionRef<void(std::size_t)> task) {
  static_cast<void>(run_tasks(count, threads, [&](std::size_t i) {
    task(i);
    return Status();
  }));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
