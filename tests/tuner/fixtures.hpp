#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <kernsel/runtime/host.hpp>
#include <kernsel/tune/tuner.hpp>

#include "support/results.hpp"

namespace kernsel::test {

/// y = alpha * x
struct Scale {
  int n = 0;
  static constexpr auto describe() { return problem("scale", size("n", &Scale::n)); }
};

struct ScaleArgs {
  float alpha;
  const float* x;
  float* y;
};

using ScaleEngine = Engine<Scale, ScaleArgs>;

inline ScaleArgs make_scale_args(const Scale& scale, Scratch& scratch) {
  const auto count = static_cast<std::size_t>(scale.n);
  return {1.5F, scratch.input<float>(count), scratch.output<float>(count)};
}

inline void scale_first(int count, const ScaleArgs& args) {
  for (int i = 0; i < count; ++i) args.y[i] = args.alpha * args.x[i];
}

/// The host, with a clock that only kernels advance, so that no test depends on real time.
class SimulatedRuntime final : public Runtime {
 public:
  double now_us = 0;
  bool waits_for_stream = false;  ///< Set by a kernel: the stream could not be held.
  std::vector<SampleOptions> samples;
  std::size_t max_allocation = SIZE_MAX;
  std::weak_ptr<void> current;  ///< Expired unless this is the current device.

  std::optional<Device> named;  ///< In place of the host.
  std::function<Status()> before_timing;

  /// False during a check. How many checks are made depends on real time, so a test must not.
  [[nodiscard]] bool is_sampling() const { return samples.back().hide_host_latency; }

  [[nodiscard]] const Device& device() const override { return named ? *named : host_->device(); }
  Result<Versions> versions() const override { return Versions{"simulated", "none"}; }
  Result<OwnedStream> create_stream() override { return host_->create_stream(); }
  Status synchronize(AnyStream /*stream*/) override { return {}; }
  Result<bool> is_capturing(AnyStream /*stream*/) override { return false; }
  Result<Buffer> allocate(std::size_t bytes) override {
    if (bytes > max_allocation) return fail(ErrorCode::runtime, "out of memory");
    return host_->allocate(bytes);
  }

  Status copy(void* to, const void* from, std::size_t bytes, AnyStream stream) override {
    return host_->copy(to, from, bytes, stream);
  }

  Status fill(void* to, std::uint8_t value, std::size_t bytes, AnyStream stream) override {
    return host_->fill(to, value, bytes, stream);
  }

  Result<std::unique_ptr<Timer>> create_timer() override {
    return std::unique_ptr<Timer>(new SimulatedTimer(*this));
  }

 private:
  Result<std::shared_ptr<void>> become_current() override {
    const std::shared_ptr<void> scope = std::make_shared<int>();
    // Solutions are built on several threads.
    const std::lock_guard lock(current_mutex_);
    current = scope;
    return scope;
  }

  struct SimulatedTimer final : Timer {
    explicit SimulatedTimer(SimulatedRuntime& owner) : runtime(owner) {}

    Result<Sample> time(AnyStream /*stream*/, const std::function<Status()>& work,
                        SampleOptions options) override {
      runtime.now_us = 0;
      runtime.waits_for_stream = false;
      runtime.samples.push_back(options);
      if (runtime.before_timing) KERNSEL_TRY(runtime.before_timing());
      KERNSEL_TRY(work());
      return Sample{runtime.now_us, !runtime.waits_for_stream};
    }

    SimulatedRuntime& runtime;
  };

  std::mutex current_mutex_;
  SharedRuntime host_ = host_runtime(1);
};

/// Engines of known speeds, a store, and a log of every launch.
class Simulation : public ::testing::Test {
 protected:
  using Cost = std::function<Result<double>(int launch)>;

  std::shared_ptr<SimulatedRuntime> runtime = std::make_shared<SimulatedRuntime>();
  ResultsStore store = must(ResultsStore::in_memory());
  std::vector<ScaleEngine> engines;
  TuneOptions options;
  std::map<std::string, int> launches;
  std::vector<std::string> order;

  Status spend(const std::string& name, const Cost& cost, const Scale& scale,
               const ScaleArgs& args) {
    order.push_back(name);
    KERNSEL_ASSIGN(const double time_us, cost(launches[name]++));
    scale_first(scale.n, args);
    runtime->now_us += time_us;
    return {};
  }

  /// `cost` gives the microseconds of each launch, counted from 0.
  ScaleEngine scripted(const std::string& name, const Cost& cost, Needs needs = {},
                       std::uint32_t version = 1) {
    return engine<Scale, ScaleArgs>(name)
        .version(version)
        .needs([needs](const Scale&) { return needs; })
        .launch([this, name, cost](const Scale& scale, const ScaleArgs& args, HostStream) {
          return spend(name, cost, scale, args);
        });
  }

  ScaleEngine steady(const std::string& name, double time_us, Needs needs = {},
                     std::uint32_t version = 1) {
    return scripted(
        name, [time_us](int) { return time_us; }, needs, version);
  }

  /// Knobs `a` and `b` from 0 to `count - 1`.
  ScaleEngine grid(int count, const std::function<double(int n, int a, int b)>& cost) {
    return engine<Scale, ScaleArgs>("grid")
        .knob<int>({"a", 0, IntegerRange{0, count - 1}})
        .knob<int>({"b", 0, IntegerRange{0, count - 1}})
        .launch([this, cost](const Scale& scale, const ScaleArgs& args, HostStream, int a, int b) {
          return spend(
              fmt::format("grid[a={},b={}]", a, b), [&](int) { return cost(scale.n, a, b); }, scale,
              args);
        });
  }

  Result<Tuner<Scale>> tuner() {
    const auto make_args = [](const Scale& scale, Scratch& scratch) {
      const ScaleArgs args = make_scale_args(scale, scratch);
      scratch.reference([=](HostStream) { scale_first(scale.n, args); });
      return args;
    };
    return make_tuner(runtime, engines, make_args, options);
  }

  ProblemReport tune_one(int n = 8) {
    return must(must(tuner()).tune({{n}}, store)).problems.at(0);
  }
};

inline std::string winner_of(const ProblemReport& report) {
  if (report.error) return std::string(report.error->message());
  return report.winner()->measurement.solution;
}

inline CandidateResult result_of(const ProblemReport& report, const std::string& solution) {
  if (const CandidateResult* found = report.find(solution)) return *found;
  throw std::runtime_error(solution + " is not in the report");
}

inline Measurement entry_of(const ProblemReport& report, const std::string& solution) {
  return result_of(report, solution).measurement;
}

}  // namespace kernsel::test
