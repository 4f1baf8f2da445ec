#pragma once

#include <chrono>
#include <memory>
#include <unordered_map>

#include <sys/resource.h>
#include <time.h>

#include <kernsel/measure/detail/bench.hpp>
#include <kernsel/measure/detail/tuned_engines.hpp>
#include <kernsel/measure/statistics.hpp>
#include <kernsel/policy/policy.hpp>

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

/// Runs solutions in this process, on a stream and buffers of its own.
class LocalBench final : public Bench {
 public:
  static Result<std::unique_ptr<Bench>> create(const SharedRuntime& runtime, TunedEngines engines,
                                               Comparer compare) {
    if (!runtime) return fail(ErrorCode::invalid_value, "the tuner's runtime is null");
    KERNSEL_ASSIGN(const OwnedStream stream, runtime->create_stream());
    auto bench =
        std::make_unique<LocalBench>(runtime, stream, std::move(engines), std::move(compare));
    KERNSEL_ASSIGN(bench->versions_, runtime->versions());
    KERNSEL_ASSIGN(bench->timer_, runtime->create_timer());
    KERNSEL_TRY(bench->calibrate());
    return std::unique_ptr<Bench>(std::move(bench));
  }

  LocalBench(SharedRuntime runtime, OwnedStream stream, TunedEngines engines, Comparer compare)
      : runtime_(std::move(runtime)),
        stream_(std::move(stream)),
        engines_(std::move(engines)),
        operands_(*runtime_, stream_, std::move(compare)) {}

  [[nodiscard]] const Device& device() const override { return runtime_->device(); }
  [[nodiscard]] const Versions& versions() const override { return versions_; }

  Result<Trial> run(const BenchOrder& order) override {
    KERNSEL_ASSIGN(const auto current, make_current(*runtime_));
    if (order.step == Step::begin) return begin(order.problem);
    // A failed solution may have written anywhere.
    if (std::exchange(suspect_, false)) KERNSEL_TRY(operands_.restore(Access::input));
    Result<Trial> trial = carry_out(order);
    suspect_ = !trial || !trial->succeeded();
    return trial;
  }

 private:
  using Step = BenchOrder::Step;
  using Work = std::function<Status()>;

  struct Prepared {
    std::size_t engine = 0;
    Setting setting;
    TunedEngines::Launch launch;
    bool has_run = false;
  };

  /// The timer's reading for no work at all, which every sample includes.
  Status calibrate() {
    std::vector<double> readings;
    for (int i = 0; i < 9; ++i) {
      KERNSEL_ASSIGN(const Sample empty, timer_->time(stream_, [] { return Status(); }, {}));
      readings.push_back(std::isfinite(empty.time_us) ? empty.time_us : 0);
    }
    overhead_us_ = std::max(median_of_samples(readings), 0.0);
    return {};
  }

  Result<Trial> begin(const AnyProblem& problem) {
    problem_ = problem;
    has_expected_ = suspect_ = false;
    operands_.clear();
    Scratch scratch(*runtime_, operands_);
    const Status made = catching([&] {
      call_ = engines_.make_call(problem, scratch);
      return scratch.error_ ? Status(fail(*scratch.error_)) : Status();
    });
    if (!made) return fail(made.error().at("making the arguments"));
    reference_ = scratch.reference_;
    Trial trial;
    trial.has_reference = static_cast<bool>(reference_);
    trial.in_place = operands_.has(Access::in_out);
    trial.has_outputs = trial.in_place || operands_.has(Access::output);
    return trial;
  }

  Result<Prepared*> prepare(const BenchOrder& order) {
    const bool priming = order.step == Step::prime;
    Prepared& prepared = priming ? (priming_ = Prepared()) : prepared_[order.solution];
    if (prepared.launch) return &prepared;
    KERNSEL_ASSIGN(std::tie(prepared.engine, prepared.setting), engines_.parse(order.solution));
    if (priming) prepared.setting = primed(prepared.setting);
    KERNSEL_ASSIGN(prepared.launch, catching([&] {
                     return engines_.prepare(prepared.engine, device(), prepared.setting);
                   }));
    return &prepared;
  }

  Result<Trial> carry_out(const BenchOrder& order) {
    const bool inspected = order.step == Step::reference || order.step == Step::first_launch;
    if (inspected) KERNSEL_TRY(operands_.restore(Access::output));
    KERNSEL_TRY(operands_.restore(Access::in_out));
    if (order.solution.empty()) {
      KERNSEL_TRY(operands_.workspace(0, false));
      return launch_once(order.step, [&] { return reference_(stream_); });
    }
    const Result<Prepared*> found = prepare(order);
    if (!found) return failure(FailureReason::build, found.error());
    Prepared& prepared = **found;
    const auto needs = engines_.needs(prepared.engine, problem_, device(), prepared.setting);
    const Result<Workspace> workspace =
        operands_.workspace(needs ? needs->workspace : 0, inspected);
    if (!workspace) {
      // Memory that is short today says nothing against the solution, so a rerun tries it again.
      const Error cause(ErrorCode::refused, std::string(workspace.error().message()));
      return failure(FailureReason::launch, cause.at("its workspace"));
    }
    const Work launch = [&] { return prepared.launch(call_, stream_, *workspace); };
    const bool had_run = std::exchange(prepared.has_run, true);
    if (order.step != Step::sample) return launch_once(order.step, launch);
    if (!had_run) {
      // A restarted worker has yet to load the code.
      if (auto loaded = launch_once(Step::warm_up, launch); !loaded || !loaded->succeeded()) {
        return loaded;
      }
      KERNSEL_TRY(operands_.restore(Access::in_out));
    }
    return sample(order, launch);
  }

  /// The stream is not held: loading a kernel's code may wait for the device.
  Result<Trial> launch_once(Step step, const Work& launch) {
    KERNSEL_TRY(runtime_->synchronize(stream_));
    const HostDelay whole;
    double queueing_us = 0;
    const Work work = [&] {
      const double before = whole.elapsed_us();
      Status launched = catching(launch);
      queueing_us = whole.elapsed_us() - before;
      return launched;
    };
    const Result<Sample> timed = timer_->time(stream_, work, {CacheMode::warm, false});
    if (!timed) return launch_failure(timed.error());
    Trial trial;
    trial.time_us = timed->time_us;
    trial.at_least_us = trial.time_us - overhead_us_ - whole.preempted_us() -
                        (timed->device_only ? 0 : queueing_us);
    Verdict verdict;
    if (step == Step::reference) {
      KERNSEL_ASSIGN(verdict, operands_.keep_as_expected());
      has_expected_ = !verdict;
    } else if (step == Step::first_launch && has_expected_) {
      KERNSEL_ASSIGN(verdict, operands_.compare_with_expected());
    }
    return verdict ? Trial::failed(FailureReason::wrong_output, *verdict) : trial;
  }

  Trial sample(const BenchOrder& order, const Work& launch) {
    const Work batch = [&]() -> Status {
      for (std::uint32_t i = 0; i < order.launches; ++i) KERNSEL_TRY(catching(launch));
      return {};
    };
    const Result<Sample> timed = timer_->time(stream_, batch, order.sample);
    if (!timed) return launch_failure(timed.error());
    Trial trial;
    // Never more than half is taken off, so a reading keeps its sign.
    const double own_us = std::max(timed->time_us - overhead_us_, timed->time_us / 2);
    trial.time_us = own_us / order.launches;
    trial.device_only = timed->device_only;
    return trial;
  }

  Trial launch_failure(const Error& error) {
    // Whatever was queued must end before the buffers change. A lasting fault shows at the next
    // use.
    static_cast<void>(runtime_->synchronize(stream_));
    return failure(FailureReason::launch, error);
  }

  static Trial failure(FailureReason reason, const Error& error) {
    Trial trial = Trial::failed(reason, error.message());
    trial.refused = error.code() == ErrorCode::refused;
    return trial;
  }

  SharedRuntime runtime_;
  OwnedStream stream_;
  TunedEngines engines_;
  Operands operands_;
  Versions versions_;
  std::unique_ptr<Timer> timer_;
  double overhead_us_ = 0;
  std::unordered_map<std::string, Prepared> prepared_;
  Prepared priming_;

  AnyProblem problem_;
  TunedEngines::Call call_;
  std::function<Status(AnyStream)> reference_;
  bool has_expected_ = false;
  bool suspect_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
