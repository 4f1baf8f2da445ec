// Prints the same figures as `kernsel select --time`, measured in the same way.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <vector>

#include <sys/resource.h>

using Clock = std::chrono::steady_clock;

inline double nanoseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

inline void print_spread(const char* name, std::vector<double> times) {
  if (times.empty()) return;
  std::sort(times.begin(), times.end());
  std::printf("%s_median_ns %.0f\n%s_p99_ns %.0f\n%s_mean_ns %.1f\n", name, times[times.size() / 2],
              name, times[times.size() * 99 / 100], name,
              std::accumulate(times.begin(), times.end(), 0.0) / times.size());
}

/// `ask(i)` puts the query i. Every time includes the clock's own cost once.
template <class Ask>
void print_times(Clock::time_point opened, size_t count, const Ask& ask) {
  ask(0);
  std::printf("first_answer_ns %.0f\n", nanoseconds_since(opened));
  std::vector<double> times(count - 1);
  for (const char* pass : {"new_problem", "repeated_problem"}) {
    for (size_t i = 1; i < count; ++i) {
      const auto start = Clock::now();
      ask(i);
      times[i - 1] = nanoseconds_since(start);
    }
    print_spread(pass, times);
  }
  std::vector<double> empty(1001);
  for (double& time : empty) time = nanoseconds_since(Clock::now());
  std::sort(empty.begin(), empty.end());
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  std::printf("clock_ns %.0f\npeak_rss_kib %ld\n", empty[empty.size() / 2], usage.ru_maxrss);
}
