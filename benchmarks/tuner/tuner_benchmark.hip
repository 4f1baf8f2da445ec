// On a GPU: the race against 100 launches of each candidate, and the worker against bad kernels.

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>

#include <kernsel/measure/hip_compare.hpp>
#include <kernsel/runtime/hip.hpp>
#include <kernsel/tune/tuner.hpp>

#include "products.hpp"

namespace {

using namespace kernsel;
using products::Args;
using products::Product;
using Clock = std::chrono::steady_clock;
using Times = std::map<std::string, double>;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

__global__ void store_at(float* place) { *place = 1; }

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

/// Right, but for what `misdeed` does after it.
template <class Misdeed>
products::Engine faulty(const char* name, Misdeed misdeed) {
  return engine<Product, Args>(name).launch(
      [=](const Product& p, const Args& args, hipStream_t stream) {
        products::launch_tiled<4, 4, 16>(p, args, stream, 16, 16);
        misdeed(p, args, stream);
      });
}

void store(float* place, hipStream_t stream) { store_at<<<1, 1, 0, stream>>>(place); }
void stall(hipStream_t stream) { spin<<<1, 1, 0, stream>>>(8'000'000'000); }

Status survive_bad_kernels() {
  const std::vector<products::Engine> engines{
      faulty("wrong_value", [](auto&, auto& args, auto stream) { store(args.c + 77, stream); }),
      faulty("past_the_end",
             [](auto& p, auto& args, auto stream) { store(args.c + p.m * p.n, stream); }),
      faulty("null_pointer", [](auto&, auto&, auto stream) { store(nullptr, stream); }),
      faulty("stalls", [](auto&, auto&, auto stream) { stall(stream); }),
      faulty("synchronises",
             [](auto&, auto&, hipStream_t stream) {
               static_cast<void>(hipStreamSynchronize(stream));
             }),
      faulty("right", [](auto&, auto&, auto) {})};
  TuneOptions options;
  options.compare = compare_on_gpu();
  options.hang_time = kernsel::Seconds(2);
  const auto make_runtime = [] { return hip_runtime(); };
  KERNSEL_ASSIGN(auto tuner,
                 make_isolated_tuner(make_runtime, engines, products::make_args, options));
  KERNSEL_ASSIGN(auto results, ResultsStore::in_memory());
  KERNSEL_ASSIGN(const TuneReport report, tuner.tune({{100, 200, 300}}, results));
  KERNSEL_TRY(report.status());
  int failures = 0;
  for (const CandidateResult& each : report.problems.front().candidates) {
    const Measurement& entry = each.measurement;
    failures += entry.outcome == Outcome::failed;
    fmt::print("{:<13}{:<8}{:>7.1f} us  {}\n", entry.solution, name_of(entry.outcome),
               entry.time_us, entry.message);
  }
  if (failures == 4) return {};
  return fail(ErrorCode::runtime, "{} of the 4 bad kernels failed", failures);
}

/// Whether a batch waits behind a few milliseconds of other work, so that all of it is queued
/// before it starts. Otherwise a short kernel's time is that of the host's launch.
enum class Queued : std::uint8_t { as_launched, ahead };

/// Owes nothing to the tuner: 100 launches of each solution between two plain events.
Result<Times> time_long_batches(Runtime& runtime, const products::Engine& tiled, const Product& p,
                                int launches, Queued queued = Queued::as_launched) {
  KERNSEL_ASSIGN(const OwnedStream stream, runtime.create_stream());
  std::vector<float> values(std::max(p.m, p.n) * p.k);
  for (float& value : values) value = 2.0F * std::rand() / static_cast<float>(RAND_MAX) - 1;
  const std::size_t bytes = values.size() * sizeof(float);
  KERNSEL_ASSIGN(const Buffer a, runtime.allocate(bytes));
  KERNSEL_ASSIGN(const Buffer b, runtime.allocate(bytes));
  KERNSEL_ASSIGN(const Buffer c, runtime.allocate(sizeof(float) * p.m * p.n));
  for (const Buffer* input : {&a, &b})
    KERNSEL_TRY(runtime.copy(input->data(), values.data(), bytes, stream));
  const Args args{a.as<float>(), b.as<float>(), c.as<float>()};
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  for (hipEvent_t* event : {&start, &stop})
    KERNSEL_TRY(hip_status(hipEventCreate(event), "hipEventCreate"));
  Times times;
  const Space space = tiled.info().space();
  for (std::uint64_t index = 0; index < space.size(); ++index) {
    const auto needs = tiled.needs(p, runtime.device(), space[index]);
    if (!needs || kernsel::admit(*needs, {}, runtime.device()) != Refusal::none) continue;
    KERNSEL_ASSIGN(const auto launch, tiled.prepare(runtime.device(), space[index]));
    if (const hipStream_t queue = stream.get(); queued == Queued::ahead)
      spin<<<1, 1, 0, queue>>>(8'000'000);
    KERNSEL_TRY(hip_status(hipEventRecord(start, stream.get()), "hipEventRecord"));
    for (int i = 0; i < launches; ++i) KERNSEL_TRY(launch(p, args, stream, {}));
    KERNSEL_TRY(hip_status(hipEventRecord(stop, stream.get()), "hipEventRecord"));
    KERNSEL_TRY(runtime.synchronize(stream));
    float milliseconds = 0;
    KERNSEL_TRY(hip_status(hipEventElapsedTime(&milliseconds, start, stop), "hipEventElapsedTime"));
    times[tiled.info().solution_name(space[index])] = 1000.0 * milliseconds / launches;
  }
  for (hipEvent_t event : {start, stop})
    KERNSEL_TRY(hip_status(hipEventDestroy(event), "hipEventDestroy"));
  return times;
}

void print_agreement(const char* what, const std::vector<ProblemReport>& reports, Outcome outcome,
                     const Times& truth) {
  std::vector<double> errors;
  int agreeing = 0;
  for (const ProblemReport& report : reports) {
    for (const CandidateResult& each : report.candidates) {
      if (each.measurement.outcome != outcome) continue;
      const double expected = truth.at(each.measurement.solution);
      const double gap = std::abs(each.measurement.time_us - expected);
      agreeing += gap <= std::max(2.0, 0.05 * expected);
      errors.push_back(100 * gap / expected);
    }
  }
  fmt::print("  {}: {} of {} within 5% or 2 us of the long batches; median error {:.2f}%\n", what,
             agreeing, errors.size(), statistics_of(errors).median);
}

Status compare_race(const SharedRuntime& runtime, const Product& p) {
  constexpr int runs = 20;
  const std::vector<products::Engine> engines{products::tiled_engine()};
  // Loading the code is charged to neither side.
  KERNSEL_TRY(time_long_batches(*runtime, engines[0], p, 1));
  auto start = Clock::now();
  KERNSEL_ASSIGN(const Times baseline, time_long_batches(*runtime, engines[0], p, 100));
  const double baseline_seconds = seconds_since(start);
  KERNSEL_ASSIGN(const Times truth, time_long_batches(*runtime, engines[0], p, 100, Queued::ahead));
  const auto fastest = [](const Times& times) {
    return std::min_element(times.begin(), times.end(),
                            [](auto& a, auto& b) { return a.second < b.second; })
        ->first;
  };
  const double best_us = truth.at(fastest(truth));

  TuneOptions options;
  options.budget.evaluations = Budget::every_solution;
  options.compare = compare_on_gpu();
  const auto tune_afresh = [&]() -> Result<ProblemReport> {
    KERNSEL_ASSIGN(auto tuner, make_tuner(runtime, engines, products::make_args, options));
    KERNSEL_ASSIGN(auto results, ResultsStore::in_memory());
    KERNSEL_ASSIGN(const TuneReport report, tuner.tune({p}, results));
    KERNSEL_TRY(report.status());
    return report.problems.front();
  };
  std::vector<ProblemReport> races;
  std::vector<double> seconds;
  std::map<std::string, int> wins;
  double worst = 1;
  for (int run = 0; run < runs; ++run) {
    start = Clock::now();
    KERNSEL_ASSIGN(const ProblemReport race, tune_afresh());
    seconds.push_back(seconds_since(start));
    races.push_back(race);
    ++wins[race.winner()->measurement.solution];
    worst = std::max(worst, truth.at(race.winner()->measurement.solution) / best_us);
  }
  const auto usual = std::max_element(wins.begin(), wins.end(),
                                      [](auto& a, auto& b) { return a.second < b.second; });
  const auto steady = std::count_if(races.begin(), races.end(), [&](const ProblemReport& race) {
    return race.find(usual->first)->rank == 0 || race.find(usual->first)->tied;
  });
  const double race_seconds = statistics_of(seconds).median;
  fmt::print("{} x {} x {}: {} candidates, best {:.2f} us\n", p.m, p.n, p.k, truth.size(), best_us);
  fmt::print("  100 launches of each {:.2f} s; race {:.3f} s (median), {:.1f} times faster\n",
             baseline_seconds, race_seconds, baseline_seconds / race_seconds);
  fmt::print("  the winner of those launches is {:.2f}% behind\n",
             100 * (truth.at(fastest(baseline)) / best_us - 1));
  fmt::print("  worst winner {:.2f}% behind; {} won {} of {}, and won or tied {}\n",
             100 * (worst - 1), usual->first, usual->second, runs, steady);
  print_agreement("timed", races, Outcome::timed, truth);
  print_agreement("dropped", races, Outcome::dropped, truth);

  options.timing = Timing::survey;
  start = Clock::now();
  KERNSEL_ASSIGN(const ProblemReport survey, tune_afresh());
  print_agreement(fmt::format("survey in {:.3f} s", seconds_since(start)).c_str(), {survey},
                  Outcome::timed, truth);
  options.cache_mode = CacheMode::cold;
  options.timing = Timing::race;
  KERNSEL_ASSIGN(const ProblemReport cold, tune_afresh());
  fmt::print("  cold winner {:.2f} us\n", cold.winner()->measurement.time_us);
  return {};
}

Status run() {
  // The worker is forked, so it comes before this process's first HIP call.
  const Status survived = survive_bad_kernels();
  KERNSEL_ASSIGN(const SharedRuntime runtime, hip_runtime());
  fmt::print("\n{}\n", runtime->device().name());
  for (const Product& p : {Product{256, 256, 64}, Product{256, 256, 256}, Product{1024, 1024, 512},
                           Product{48, 4096, 1024}}) {
    KERNSEL_TRY(compare_race(runtime, p));
  }
  return survived;
}

}  // namespace

int main() {
  const Status status = run();
  if (!status) fmt::print(stderr, "{}\n", status.error().message());
  return status ? EXIT_SUCCESS : EXIT_FAILURE;
}
