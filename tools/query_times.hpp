#pragma once

#include <algorithm>
#include <chrono>
#include <numeric>

#include <sys/resource.h>

#include "library_argument.hpp"

// `select --time`, which times each call alone so that its lines compare with hipBLASLt's.

namespace kernsel::tool {

using Clock = std::chrono::steady_clock;

inline double nanoseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

inline std::string spread(std::string_view name, std::vector<double> times) {
  if (times.empty()) return {};
  std::sort(times.begin(), times.end());
  const double total = std::accumulate(times.begin(), times.end(), 0.0);
  return fmt::format("{0}_median_ns {1:.0f}\n{0}_p99_ns {2:.0f}\n{0}_mean_ns {3:.1f}\n", name,
                     times[times.size() / 2], times[times.size() * 99 / 100],
                     total / static_cast<double>(times.size()));
}

/// The first answer includes opening the library. Every time includes `clock_ns` once.
template <class Problem>
Status print_query_times(const LibraryArgument& argument,
                         const std::vector<Request<Problem>>& requests, std::int64_t count) {
  if (requests.empty()) return fail(ErrorCode::invalid_value, "there are no problems to time");
  std::vector<double> times(requests.size() - 1);

  const Clock::time_point opened = Clock::now();
  KERNSEL_ASSIGN(const OpenedLibrary library, argument.open());
  KERNSEL_ASSIGN(const auto selector, argument.selector(std::get<Library<Problem>>(library)));
  KERNSEL_TRY(selector.find_top_solutions(requests[0], count));
  std::string lines = fmt::format("first_answer_ns {:.0f}\n", nanoseconds_since(opened));

  for (const std::string_view pass : {"new_problem", "repeated_problem"}) {
    for (std::size_t i = 1; i < requests.size(); ++i) {
      const Clock::time_point start = Clock::now();
      const Result<Ranking> ranking = selector.find_top_solutions(requests[i], count);
      // Keeps the compiler from leaving out any part of the answer.
      __asm__ volatile("" : : "r"(&ranking) : "memory");
      times[i - 1] = nanoseconds_since(start);
      KERNSEL_TRY(ranking);
    }
    lines += spread(pass, times);
  }

  std::vector<double> empty(1001);
  for (double& time : empty) time = nanoseconds_since(Clock::now());
  std::sort(empty.begin(), empty.end());
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{}clock_ns {:.0f}\npeak_rss_kib {}\n", lines, empty[empty.size() / 2],
             usage.ru_maxrss);
  return {};
}

}  // namespace kernsel::tool
