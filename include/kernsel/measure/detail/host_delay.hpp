#pragma once

#include <sys/resource.h>
#include <time.h>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// How long the calling thread has taken since this was made, and how much of that was not its own.
class HostDelay {
 public:
  [[nodiscard]] double elapsed_us() const { return microseconds(CLOCK_MONOTONIC) - wall_; }

  [[nodiscard]] double preempted_us() const {
    if (preemptions() == preemptions_) return 0;
    return elapsed_us() - (microseconds(CLOCK_THREAD_CPUTIME_ID) - cpu_);
  }

 private:
  static double microseconds(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
  }

  static long preemptions() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
  }

  long preemptions_ = preemptions();
  double cpu_ = microseconds(CLOCK_THREAD_CPUTIME_ID);
  double wall_ = microseconds(CLOCK_MONOTONIC);
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
