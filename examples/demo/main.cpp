// The whole loop on the CPU: one call tunes and learns, and then sizes that were never tuned are
// dispatched, checked, and timed beside every other solution.
// usage: kernsel_demo [SECONDS]

#include <cstdio>
#include <cstdlib>

#include <kernsel/plan/autotune.hpp>
#include <kernsel/runtime/host.hpp>

#include "engines.hpp"

namespace demo {
namespace {

using Dispatcher = kernsel::Dispatcher<Matmul, Args>;
using kernsel::Seconds;
using kernsel::Status;

Args make_args(const Matmul& p, kernsel::Scratch& scratch) {
  return {scratch.input<float>(p.m * p.k), scratch.input<float>(p.k * p.n),
          scratch.output<float>(p.m * p.n)};
}

/// From a vector times a matrix to about 30 million multiplications.
std::vector<Matmul> shapes(std::size_t count, std::uint64_t seed) {
  std::vector<Matmul> wanted;
  for (Matmul p :
       kernsel::problems_between(Matmul{1, 8, 16}, Matmul{512, 1024, 2048}, 4 * count, seed)) {
    p.n -= p.n % 8;
    const std::size_t work = p.m * p.n * p.k;
    if (work >= 20'000 && work <= 30'000'000 && wanted.size() < count) wanted.push_back(p);
  }
  return wanted;
}

/// Times solutions on one shape with a plain clock, so that kernsel does not judge itself.
class Judge {
 public:
  Judge(const Dispatcher& matmul, const Matmul& p, kernsel::AnyStream stream)
      : matmul_(matmul),
        p_(p),
        stream_(stream),
        a_(p.m * p.k, 1),
        b_(p.k * p.n, 2),
        c_(p.m * p.n) {}

  /// With every element of a at 1 and of b at 2, each of c is exactly 2k.
  Status check_the_pick() {
    KERNSEL_TRY(matmul_(p_, {a_.data(), b_.data(), c_.data()}, stream_));
    if (c_ == std::vector<float>(c_.size(), static_cast<float>(2 * p_.k))) return {};
    return kernsel::fail(kernsel::ErrorCode::runtime, "a product is wrong");
  }

  /// The fastest of a few rounds, for each solution that may run.
  std::map<std::string, Seconds> time_all() {
    const std::vector<std::string> names = every_solution();
    std::map<std::string, Seconds> times;
    for (int round = 0; round < 5; ++round) {
      for (const std::string& name : names) {
        const auto start = std::chrono::steady_clock::now();
        if (!matmul_.launch(name, {p_}, {a_.data(), b_.data(), c_.data()}, stream_)) continue;
        const Seconds time = std::chrono::steady_clock::now() - start;
        Seconds& least = times.emplace(name, time).first->second;
        least = std::min(least, time);
      }
    }
    return times;
  }

 private:
  [[nodiscard]] std::vector<std::string> every_solution() const {
    std::vector<std::string> names;
    for (const Engine& engine : matmul_.engines()) {
      const kernsel::Space space = engine.info().space();
      for (std::uint64_t i = 0; i < space.size(); ++i)
        names.push_back(engine.info().solution_name(space[i]));
    }
    return names;
  }

  const Dispatcher& matmul_;
  Matmul p_;
  kernsel::AnyStream stream_;
  std::vector<float> a_, b_, c_;
};

Status dispatch_unseen(const Dispatcher& matmul, const std::vector<Matmul>& unseen) {
  constexpr std::size_t shown = 5;
  const kernsel::EngineInfo& first = matmul.engines().front().info();
  const std::string usual = first.solution_name(first.default_setting());
  KERNSEL_ASSIGN(const kernsel::OwnedStream stream, matmul.runtime()->create_stream());
  std::vector<double> picks, defaults;
  fmt::print("{:<17}{:<46}{:>11}{:>9}\n", "m x n x k", "pick", "confidence", "of best");
  for (const Matmul& p : unseen) {
    Judge judge(matmul, p, stream);
    KERNSEL_TRY(judge.check_the_pick());
    KERNSEL_ASSIGN(const kernsel::Pick pick, matmul.find_best_solution(p));
    const std::map<std::string, Seconds> times = judge.time_all();
    Seconds best = Seconds::max();
    for (const auto& each : times) best = std::min(best, each.second);
    picks.push_back(best / times.at(pick.solution));
    defaults.push_back(best / times.at(usual));
    if (picks.size() > shown) continue;
    fmt::print("{:<17}{:<46}{:>11.2f}{:>9.2f}\n", fmt::format("{} x {} x {}", p.m, p.n, p.k),
               pick.solution, pick.confidence, picks.back());
  }
  fmt::print(
      "...\nEvery product is right. The picks reach {:.2f} of the best speed (geometric mean); the "
      "default, {}, reaches {:.2f}.\n",
      kernsel::quality_of(picks).geometric_mean, usual,
      kernsel::quality_of(defaults).geometric_mean);
  return {};
}

Status run(Seconds budget) {
  Dispatcher matmul(kernsel::host_runtime(), engines());
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  fmt::print(
      "1. Autotune four engines of matrix products for {} s. The engine 'hasty' skips work.\n\n",
      budget.count());
  KERNSEL_ASSIGN(const auto report,
                 kernsel::autotune(matmul, shapes(300, 1), make_args, store, budget));
  fmt::print(
      "{}\n2. Dispatch 40 shapes that were never tuned, and time every solution to compare.\n\n",
      report.text());
  return dispatch_unseen(matmul, shapes(40, 2));
}

}  // namespace
}  // namespace demo

int main(int argc, char** argv) {
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, 0));
  const kernsel::Status status =
      demo::run(kernsel::Seconds(argc > 1 ? std::strtod(argv[1], nullptr) : 10));
  if (!status) fmt::print(stderr, "demo: {}\n", status.error().message());
  return status ? EXIT_SUCCESS : EXIT_FAILURE;
}
