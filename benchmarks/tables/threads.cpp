// How the rate of selections grows with the number of threads that share one Selector.
// Usage: threads_benchmark [MOST_THREADS]
#include <atomic>
#include <chrono>
#include <thread>

#include "random_tables.hpp"

namespace {
using namespace kernsel;
using namespace benchmark;

struct Case {
  const char* title;
  std::size_t cache_bytes;
  bool repeats;  // Every thread asks for the same problems, again and again.
};

/// Millions of selections a second, over all threads. Fails if an answer is not the expected one.
Result<double> rate(const Library<GemmProblem>& library, const Case& job, std::size_t threads,
                    const Requests& requests, const std::vector<const Solution*>& expected) {
  SelectOptions options;
  options.cache_bytes = job.cache_bytes;
  const Selector<GemmProblem> selector(library, testing::device("gfx942", 304), options);
  std::atomic<std::size_t> ready{0};
  std::atomic<bool> stop{false};
  std::atomic<std::uint64_t> answers{0};
  std::atomic<bool> is_wrong{false};
  const auto work = [&](std::size_t thread) {
    Requests own = requests;
    for (++ready; ready <= threads;) std::this_thread::yield();
    std::uint64_t count = 0;
    for (; !stop; count += own.size()) {
      for (std::size_t i = 0; i < own.size(); ++i) {
        // Another workspace makes another question with the same answer.
        if (!job.repeats) own[i].limits.workspace = (count + i) * threads + thread;
        const Result<Selection> best = selector.find_best_solution(own[i]);
        if (!best || best->solution != expected[i]) is_wrong = true;
      }
    }
    answers += count;
  };
  std::vector<std::thread> workers;
  workers.reserve(threads);
  for (std::size_t thread = 0; thread < threads; ++thread) workers.emplace_back(work, thread);
  while (ready < threads) std::this_thread::yield();
  const auto start = std::chrono::steady_clock::now();
  ++ready;
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
  stop = true;
  for (std::thread& worker : workers) worker.join();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  if (is_wrong) return fail(ErrorCode::invalid_value, "{} threads gave another answer", threads);
  return static_cast<double>(answers) / time.count();
}

Status run(std::size_t most_threads) {
  std::mt19937 random(1);
  KERNSEL_ASSIGN(const auto library,
                 build_library<GemmProblem>(numbered_solutions(1000),
                                            grid(any_entries(random, 100000, 1000))));
  const Requests requests = any_requests(random, 1000);
  const Selector<GemmProblem> alone(library, testing::device("gfx942", 304));
  std::vector<const Solution*> expected;
  for (const auto& request : requests) {
    KERNSEL_ASSIGN(const Selection best, alone.find_best_solution(request));
    expected.push_back(best.solution);
  }
  const std::size_t usual = SelectOptions().cache_bytes;
  const std::array<Case, 3> cases{
      {{"repeated", usual, true}, {"new", usual, false}, {"new, cache off", 0, false}}};
  fmt::print("Millions of selections a second, and how many times one thread's.\n\n| threads |");
  for (const Case& job : cases) fmt::print(" {} |", job.title);
  fmt::print("\n|--:|--:|--:|--:|\n");
  std::array<double, cases.size()> of_one{};
  for (std::size_t threads = 1;; threads = std::min(2 * threads, most_threads)) {
    fmt::print("| {} |", threads);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      KERNSEL_ASSIGN(const double all, rate(library, cases[i], threads, requests, expected));
      if (threads == 1) of_one[i] = all;
      fmt::print(" {:.1f} ({:.1f}x) |", all, all / of_one[i]);
    }
    fmt::print("\n");
    if (threads >= most_threads) return {};
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::int64_t most = argc > 1 ? detail::parse_integer(argv[1]).value_or(0)
                                     : std::int64_t{std::thread::hardware_concurrency()};
  const Status status = most >= 1 && most <= 1024
                            ? run(static_cast<std::size_t>(most))
                            : fail(ErrorCode::invalid_value, "MOST_THREADS is from 1 to 1024");
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
