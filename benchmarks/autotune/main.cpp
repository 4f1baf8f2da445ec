// Autotunes a GEMV of 2,400 settings with default options, and scores its picks for other shapes by
// an exhaustive timing that kernsel has no part in. Then it measures what one timing costs.
// usage: autotune_benchmark SECONDS...    (one run, with the next seed, for each budget)
#include <cstdio>

#include <kernsel/learn/quality.hpp>
#include <kernsel/plan/autotune.hpp>
#include <kernsel/runtime/hip.hpp>

#include "kernels.hpp"

namespace {

using kernsel::Result;
using kernsel::Status;
using Clock = std::chrono::steady_clock;

struct Gemv {
  int m = 0;
  int n = 0;
  static constexpr auto describe() {
    return kernsel::problem("gemv", kernsel::size("m", &Gemv::m), kernsel::size("n", &Gemv::n));
  }
};

using Dispatcher = kernsel::Dispatcher<Gemv, GemvArgs>;

constexpr std::size_t max_elements = std::size_t{1} << 26U;
constexpr int max_size = 65536;

std::size_t elements(const Gemv& p) {
  return static_cast<std::size_t>(p.m) * static_cast<std::size_t>(p.n);
}

kernsel::Engine<Gemv, GemvArgs> gemv_engine() {
  return kernsel::engine<Gemv, GemvArgs>("gemv")
      .knob("rows", &GemvKnobs::rows, gemv_rows)
      .knob("vector", &GemvKnobs::vector, gemv_vectors)
      .knob("unroll", &GemvKnobs::unroll, gemv_unrolls)
      .knob("lanes", &GemvKnobs::lanes, {32, 4, 8, 16, 64, 128, 256})
      .knob("block", &GemvKnobs::block, {256, 128, 512})
      .knob("split", &GemvKnobs::split, {1, 2, 4, 16, 64})
      .require("a row's threads fit a block", [](const GemvKnobs& k) { return k.lanes <= k.block; })
      .applies_if("rows are whole vectors",
                  [](const Gemv& p, const GemvKnobs& k) { return p.n % k.vector == 0; })
      .needs([](const Gemv& p, const GemvKnobs& k) {
        return kernsel::Needs{k.split > 1 ? sizeof(float) * static_cast<std::size_t>(k.split * p.m)
                                          : 0};
      })
      .launch([](const Gemv& p, const GemvArgs& args, hipStream_t stream,
                 kernsel::Workspace workspace, const GemvKnobs& knobs) {
        return launch_gemv(p.m, p.n, args, knobs, workspace.as<float>(), stream);
      });
}

GemvArgs make_args(const Gemv& p, kernsel::Scratch& scratch) {
  return {scratch.input<float>(elements(p)), scratch.input<float>(static_cast<std::size_t>(p.n)),
          scratch.output<float>(static_cast<std::size_t>(p.m))};
}

std::vector<Gemv> shapes(std::size_t count, std::uint64_t seed) {
  std::vector<Gemv> all =
      kernsel::problems_between(Gemv{16, 16}, Gemv{max_size, max_size}, 2 * count, seed);
  all.erase(std::remove_if(all.begin(), all.end(),
                           [](const Gemv& p) { return elements(p) > max_elements; }),
            all.end());
  return {all.begin() + 1, all.begin() + 1 + static_cast<std::ptrdiff_t>(count)};
}

/// Microseconds for one of so many launches, between events and behind a busy stream.
double time_us(int launches, const std::function<void()>& launch) {
  static const std::array<hipEvent_t, 2> events = [] {
    std::array<hipEvent_t, 2> made{};
    for (hipEvent_t& event : made) static_cast<void>(hipEventCreate(&event));
    return made;
  }();
  launch_delay(20'000 + 20'000LL * launches, nullptr);
  static_cast<void>(hipEventRecord(events[0], nullptr));
  for (int i = 0; i < launches; ++i) launch();
  static_cast<void>(hipEventRecord(events[1], nullptr));
  float milliseconds = NAN;
  if (hipEventSynchronize(events[1]) == hipSuccess)
    static_cast<void>(hipEventElapsedTime(&milliseconds, events[0], events[1]));
  return 1e3 * milliseconds / launches;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values.at(values.size() / 2);
}

struct Buffers {
  kernsel::Buffer matrix, vectors, workspace;
};

/// Every setting once, the faster ones again, and then the best and the picks in turns.
Result<std::vector<double>> scores_on(const Gemv& p, const std::vector<std::string>& picks,
                                      const Buffers& buffers) {
  const kernsel::EngineInfo info = gemv_engine().info();
  const GemvArgs args{buffers.matrix.as<float>(), buffers.vectors.as<float>(),
                      buffers.vectors.as<float>() + max_size};
  const auto time = [&](const kernsel::Setting& setting, int launches) {
    const auto at = [&](std::size_t knob) { return setting[knob].value.as<int>(); };
    const GemvKnobs knobs{at(0), at(1), at(2), at(3), at(4), at(5)};
    return time_us(launches, [&] {
      static_cast<void>(launch_gemv(p.m, p.n, args, knobs, buffers.workspace.as<float>(), nullptr));
    });
  };
  std::multimap<double, kernsel::Setting> once, again;
  const kernsel::Space space = info.space();
  for (std::uint64_t i = 0; i < space.size(); ++i) {
    if (info.broken_requirement(space[i]) == nullptr && p.n % space[i][1].value.as<int>() == 0)
      once.emplace(time(space[i], 1), space[i]);
  }
  for (const auto& [first_us, setting] : once) {
    if (first_us < 1.3 * once.begin()->first + 1) again.emplace(time(setting, 8), setting);
  }
  std::vector<kernsel::Setting> finalists;
  for (const std::string& pick : picks) {
    KERNSEL_ASSIGN(finalists.emplace_back(), info.parse_solution(pick));
  }
  for (auto each = again.begin(); each != again.end() && finalists.size() < picks.size() + 16;
       ++each)
    finalists.push_back(each->second);
  std::vector<std::vector<double>> samples(finalists.size());
  for (int round = 0; round < 5; ++round) {
    for (std::size_t i = 0; i < finalists.size(); ++i) samples[i].push_back(time(finalists[i], 20));
  }
  double best_us = HUGE_VAL;
  for (const auto& own : samples) best_us = std::min(best_us, median(own));
  std::vector<double> scores;
  for (std::size_t i = 0; i < picks.size(); ++i) scores.push_back(best_us / median(samples[i]));
  KERNSEL_TRY(kernsel::hip_status(hipGetLastError(), "timing"));
  return scores;
}

Status judge_picks(const kernsel::SharedRuntime& runtime, const std::vector<double>& budgets) {
  std::vector<Dispatcher> dispatchers;
  dispatchers.emplace_back(runtime, Dispatcher::Engines{gemv_engine()});
  for (std::size_t run = 0; run < budgets.size(); ++run) {
    Dispatcher& gemv = dispatchers.emplace_back(runtime, Dispatcher::Engines{gemv_engine()});
    const std::string path = fmt::format("gemv-{}.db", run);
    std::remove(path.c_str());
    KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::open(path));
    const Clock::time_point start = Clock::now();
    KERNSEL_ASSIGN(const auto report, kernsel::autotune(gemv, shapes(512, run), make_args, store,
                                                        kernsel::Seconds(budgets[run])));
    fmt::print("{}the call took {:.2f} s\n\n", report.text(),
               kernsel::Seconds(Clock::now() - start).count());
  }
  Buffers buffers;
  KERNSEL_ASSIGN(buffers.matrix, runtime->allocate(max_elements * sizeof(float)));
  KERNSEL_ASSIGN(buffers.vectors, runtime->allocate(sizeof(float) * 2 * max_size));
  KERNSEL_ASSIGN(buffers.workspace, runtime->allocate(sizeof(float) * 64 * max_size));
  for (const kernsel::Buffer* buffer : {&buffers.matrix, &buffers.vectors})
    KERNSEL_TRY(runtime->fill(buffer->data(), 0x3C, buffer->size(), nullptr));
  std::vector<std::vector<double>> scores(dispatchers.size());
  for (const Gemv& p : shapes(60, 1000)) {
    std::vector<std::string> picks;
    for (const Dispatcher& gemv : dispatchers) {
      KERNSEL_ASSIGN(const kernsel::Pick pick, gemv.find_best_solution(p));
      picks.push_back(pick.solution);
    }
    KERNSEL_ASSIGN(const std::vector<double> own, scores_on(p, picks, buffers));
    for (std::size_t i = 0; i < own.size(); ++i) scores[i].push_back(own[i]);
  }
  fmt::print(
      "Best time over chosen time on 60 other shapes: geometric mean / 5th percentile / worst\n");
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const kernsel::Quality quality = kernsel::quality_of(scores[i]);
    fmt::print("  {:<8} {:.3f} / {:.3f} / {:.3f}\n",
               i == 0 ? "default" : fmt::format("{} s", budgets[i - 1]), quality.geometric_mean,
               quality.fifth_percentile, quality.worst);
  }
  return {};
}

/// From one setting's first launch to the next one's, less its launches.
Status time_a_timing(const kernsel::SharedRuntime& runtime, int mebibytes) {
  const std::size_t count = static_cast<std::size_t>(mebibytes) << 18U;
  std::vector<std::pair<int, Clock::time_point>> launches;
  Dispatcher twice(
      runtime, {kernsel::engine<Gemv, GemvArgs>("double")
                    .knob<int>({"any", 0, kernsel::IntegerRange{0, 999}})
                    .launch([&](const Gemv&, const GemvArgs& args, hipStream_t stream, int any) {
                      launches.emplace_back(any, Clock::now());
                      launch_double(args.x, args.y, count, stream);
                    })});
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  const auto make = [&](const Gemv&, kernsel::Scratch& scratch) {
    return GemvArgs{nullptr, scratch.input<float>(count), scratch.output<float>(count)};
  };
  KERNSEL_TRY(kernsel::autotune(twice, {{1, 1}}, make, store, kernsel::timings(100)));
  KERNSEL_ASSIGN(const auto memory, runtime->allocate(2 * count * sizeof(float)));
  double launch_us = HUGE_VAL;
  for (const int batch : {10, 1, 1, 1, 1})
    launch_us =
        std::min(launch_us, time_us(batch, [&] {
                   launch_double(memory.as<float>(), memory.as<float>() + count, count, nullptr);
                 }));
  std::vector<double> costs;
  for (std::size_t first = 0, next = 1; next < launches.size() && costs.size() < 90; ++next) {
    if (launches[next].first == launches[first].first) continue;
    const kernsel::Seconds gap = launches[next].second - launches[first].second;
    costs.push_back(1e6 * gap.count() - static_cast<double>(next - first) * launch_us);
    first = next;
  }
  fmt::print("with two buffers of {} MiB, a timing costs {:.0f} us beyond its launches\n",
             mebibytes, median(costs));
  return {};
}

Status run(const std::vector<double>& budgets) {
  KERNSEL_ASSIGN(const auto runtime, kernsel::hip_runtime());
  KERNSEL_TRY(judge_picks(runtime, budgets));
  for (const int mebibytes : {1, 16, 256, 4096}) KERNSEL_TRY(time_a_timing(runtime, mebibytes));
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<double> budgets;
  for (int i = 1; i < argc; ++i) budgets.push_back(std::strtod(argv[i], nullptr));
  const Status status = run(budgets);
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
