// What the default chain and the dispatcher add to a direct launch. Times are the calling thread's
// CPU time, the median of interleaved rounds. Exits with 1 if a target is missed.

#include <algorithm>
#include <atomic>
#include <ctime>
#include <thread>
#include <vector>

#include <kernsel/gemm/gemm.hpp>
#include <kernsel/kernsel.hpp>
#include <kernsel/tree/builder.hpp>

namespace {

using namespace kernsel;

struct Softmax {
  DataType dtype = DataType::f16;
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  static constexpr auto describe() {
    return problem("softmax", kind("dtype", &Softmax::dtype, data_type_names),
                   size("rows", &Softmax::rows), size("columns", &Softmax::columns));
  }
};

void resize(Softmax& problem, std::int64_t size) { problem.rows = size; }
void resize(GemmProblem& problem, std::int64_t size) { problem.m = size; }

[[gnu::noinline]] void kernel(const void* problem, int tile) {
  asm volatile("" : : "r"(problem), "r"(tile) : "memory");
}

template <class Call>
double nanoseconds_for_each(int count, const Call& call) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
  };
  const double start = now();
  for (int i = 0; i < count; ++i) call();
  return (now() - start) / count;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

template <class Problem>
Dispatcher<Problem, int> make_dispatcher(const std::string& size_name, std::uint64_t workspace) {
  Dispatcher dispatcher(
      host_runtime(1),
      {engine<Problem, int>("tiled")
           .knob("tile", constants<16, 64>)
           .needs([workspace](const Problem&, int) { return Needs{workspace}; })
           .launch([](const Problem& p, int, HostStream, auto tile) { kernel(&p, tile); })});
  const std::string small = "tiled[tile=16]";
  const std::string large = "tiled[tile=64]";
  if (!dispatcher.use(build_library<Problem>(
          {small, large}, nodes::nearest({size_name}, {{{16}, small}, {{4096}, large}}))))
    std::abort();
  return dispatcher;
}

/// The cost of `launch` while another thread runs `other` without pause.
template <class Launch, class Other>
double beside(const Launch& launch, const Other& other) {
  std::atomic<bool> started{false};
  std::atomic<bool> done{false};
  std::thread second([&] {
    for (started = true; !done.load(std::memory_order_relaxed);) other();
  });
  while (!started) std::this_thread::yield();
  const double time = nanoseconds_for_each(200000, launch);
  done = true;
  second.join();
  return time;
}

template <class Problem>
bool measure(std::string_view label, const std::string& size_name, std::uint64_t workspace) {
  const auto dispatcher = make_dispatcher<Problem>(size_name, workspace);
  const auto unshared = make_dispatcher<Problem>(size_name, workspace);
  Problem problem;
  resize(problem, 512);
  const auto launch_with = [](const auto& chosen, const Problem& given) {
    asm volatile("" : : "r"(&given) : "memory");  // Or its hash could be hoisted out of the loop.
    if (!chosen(given, 0, nullptr)) std::abort();
  };
  const auto launch = [&] { launch_with(dispatcher, problem); };

  std::vector<double> direct, repeated, shared, apart, first;
  Problem fresh;
  std::int64_t next_size = 10000;
  for (int round = 0; round < 41; ++round) {
    direct.push_back(nanoseconds_for_each(200000, [&] { kernel(&problem, 64); }));
    repeated.push_back(nanoseconds_for_each(200000, launch));
    // Any busy neighbour can slow a core, so the comparison is with one that shares nothing.
    shared.push_back(beside(launch, launch));
    apart.push_back(beside(launch, [&] { launch_with(unshared, problem); }));
    first.push_back(nanoseconds_for_each(90, [&] {
      resize(fresh, next_size++);
      launch_with(dispatcher, fresh);
    }));
  }
  const double added = median(repeated) - median(direct);
  fmt::print("{:<24}{:>8.1f}{:>8.1f}{:>10.1f}{:>10.1f}{:>10.1f}{:>13.0f}\n", label, median(direct),
             added, median(repeated), median(shared), median(apart), median(first));
  return added <= 25 && median(shared) <= 1.1 * median(apart);
}

}  // namespace

int main() {
  fmt::print("{:<24}{:>8}{:>8}{:>10}{:>10}{:>10}{:>13}\n", "ns for each launch", "direct", "added",
             "alone", "shared", "apart", "new problem");
  bool met = measure<Softmax>("softmax, 3 fields", "rows", 0);
  met = measure<Softmax>("softmax, own workspace", "rows", 1024) && met;
  met = measure<GemmProblem>("GEMM, 40 fields", "m", 0) && met;
  fmt::print(
      "shared, apart: while a second thread uses the same dispatcher, or one of its own\n"
      "targets: at most 25 ns added, and shared within a tenth of apart: {}\n",
      met ? "met" : "MISSED");
  return met ? 0 : 1;
}
