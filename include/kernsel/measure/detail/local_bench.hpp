#pragma once

#include <map>
#include <memory>
#include <unordered_set>

#include <kernsel/core/detail/tasks.hpp>
#include <kernsel/knobs/detail/catalog.hpp>
#include <kernsel/measure/detail/bench.hpp>
#include <kernsel/measure/detail/host_delay.hpp>
#include <kernsel/measure/detail/operands.hpp>
#include <kernsel/measure/statistics.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Runs solutions in this process, on a stream and buffers of its own.
class LocalBench final : public Bench {
 public:
  struct Parts {
    SharedRuntime runtime;
    std::shared_ptr<Catalog<>> catalog;
    AnyMakeArgs make_args;
    Comparer compare;
    Logger logger;
  };

  static Result<std::unique_ptr<Bench>> create(const Parts& parts) {
    KERNSEL_ASSIGN(const OwnedStream stream, parts.runtime->create_stream());
    auto bench = std::make_unique<LocalBench>(parts, stream);
    KERNSEL_ASSIGN(bench->versions_, parts.runtime->versions());
    KERNSEL_ASSIGN(bench->timer_, parts.runtime->create_timer());
    KERNSEL_TRY(bench->calibrate());
    return std::unique_ptr<Bench>(std::move(bench));
  }

  LocalBench(const Parts& parts, OwnedStream stream)
      : runtime_(parts.runtime),
        stream_(std::move(stream)),
        catalog_(parts.catalog),
        make_args_(parts.make_args),
        memory_(*runtime_, stream_, parts.compare, parts.logger),
        room_(std::size_t{device().lds_bytes != 0 ? 16U : 1U} << 30U) {}

  [[nodiscard]] const Device& device() const override { return runtime_->device(); }
  [[nodiscard]] const Versions& versions() const override { return versions_; }

  Result<Reading> run(const BenchOrder& order) override {
    KERNSEL_ASSIGN(const auto current, make_current(*runtime_));
    if (!faulted_by_.empty() && !timer_works()) {
      return fail(ErrorCode::runtime,
                  "the device has not worked since {} ran; an isolated tuner would go on",
                  faulted_by_);
    }
    faulted_by_.clear();
    if (order.step == Step::build) return build(order);
    if (order.step == Step::begin) return begin(order);
    Result<Reading> reading = attempt(order);
    // The timer or the runtime may have failed just once.
    for (int tries = 1; reading && reading->is_doubtful && timer_works(); ++tries) {
      reading->is_doubtful = false;
      if (tries < 3) reading = attempt(order);
    }
    if (reading && reading->is_doubtful)
      faulted_by_ = order.solution.empty() ? "the reference" : order.solution;
    return reading;
  }

 private:
  using Step = BenchOrder::Step;
  using Work = std::function<Status()>;

  /// A problem with its arguments.
  struct Staged {
    explicit Staged(BenchMemory& memory) : operands(memory) {}

    Operands operands;
    AnyProblem problem;
    std::shared_ptr<const void> args;
    std::function<Status(AnyStream)> reference;
    bool is_kept = false;
    std::optional<std::string> expected_from;
    bool needs_repair = false;     ///< Launches have failed, or have not been inspected.
    bool is_partly_known = false;  ///< Only part of the inputs was looked at since their repair.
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

  bool timer_works() {
    return timer_->time(stream_, [] { return Status(); }, {CacheMode::warm, false}).has_value();
  }

  /// Failures are left for the solutions' checks to report.
  Result<Reading> build(const BenchOrder& order) {
    const std::vector<std::string_view> names = split(order.solution, '\n');
    KERNSEL_TRY(run_tasks(names.size(), order.count, [&](std::size_t i) -> Status {
      KERNSEL_ASSIGN(const auto current, make_current(*runtime_));
      KERNSEL_ASSIGN(Catalog<>::Entry* const entry, catalog_->find(std::string(names[i])));
      static_cast<void>(catalog_->prepare(*entry));
      return {};
    }));
    return Reading();
  }

  Result<Reading> begin(const BenchOrder& order) {
    if (staged_ && staged_->is_kept && staged_->operands.allocated_bytes() <= room_) {
      room_ -= staged_->operands.allocated_bytes();
      kept_.emplace(staged_->problem, nullptr).first->second = std::move(staged_);
    }
    if (!order.flags.keeps_problem) release_kept();
    if (const auto known = kept_.find(order.problem); known != kept_.end()) {
      if (staged_) spare_ = std::move(staged_);
      staged_ = std::move(kept_.extract(known).mapped());
      room_ += staged_->operands.allocated_bytes();
    } else if (Status made = make_arguments(order); !made) {
      if (make_room()) made = make_arguments(order);
      if (!made) return fail(made.error().at("making the arguments"));
    }
    Reading reading;
    reading.has_reference = static_cast<bool>(staged_->reference);
    reading.in_place = staged_->operands.has(Access::in_out);
    reading.has_outputs = reading.in_place || staged_->operands.has(Access::output);
    reading.is_large = staged_->operands.is_large();
    return reading;
  }

  Status make_arguments(const BenchOrder& order) {
    if (!staged_) staged_ = spare_ ? std::move(spare_) : std::make_unique<Staged>(memory_);
    Staged& staged = *staged_;
    staged.problem = order.problem;
    staged.is_kept = staged.needs_repair = staged.is_partly_known = false;
    staged.expected_from.reset();
    staged.operands.clear();
    Scratch scratch(*runtime_, staged.operands);
    KERNSEL_TRY(catching([&] {
      staged.args = make_args_(order.problem, scratch);
      return scratch.error_ ? Status(fail(*scratch.error_)) : Status();
    }));
    staged.reference = scratch.reference_;
    staged.is_kept = order.flags.keeps_problem;
    return {};
  }

  /// Returns the bytes that are freed.
  std::size_t release_kept() {
    std::size_t bytes = 0;
    for (const auto& each : std::exchange(kept_, {}))
      bytes += each.second->operands.allocated_bytes();
    spare_.reset();
    room_ += bytes;
    return bytes;
  }

  /// After an allocation has failed. False if there is nothing to free.
  bool make_room() {
    const std::size_t freed = release_kept();
    if (freed != 0) room_ = freed / 2;
    return freed != 0;
  }

  Result<Reading> attempt(const BenchOrder& order) {
    Result<Reading> reading = order.step == Step::inspect ? inspect(order, {}) : carry_out(order);
    // A failed solution may have written anywhere.
    if (!reading || !reading->succeeded()) staged_->needs_repair = true;
    return reading;
  }

  Result<Reading> carry_out(const BenchOrder& order) {
    if (order.step == Step::reference && staged_->expected_from == order.solution)
      return expected();
    if (order.solution.empty()) {
      KERNSEL_TRY(reset_buffers(order, {}));
      return launch_once(order, [&] { return staged_->reference(stream_); });
    }
    KERNSEL_ASSIGN(Catalog<>::Entry * entry, catalog_->find(order.solution));
    if (order.step == Step::prime) entry = &catalog_->entry(entry->engine, primed(entry->setting));
    if (order.flags.builds_again) entry->forget_failure();
    const Result<const AnyLauncher*> launcher = catalog_->launcher(*entry, staged_->problem);
    if (!launcher) return failure(FailureReason::build, launcher.error());
    const Admission admitted = catalog_->admit(entry->engine, entry->setting, staged_->problem, {});
    const std::uint64_t bytes = admitted ? admitted.needs->workspace : 0;
    Result<Workspace> workspace = memory_.workspace(bytes);
    if (!workspace && make_room()) workspace = memory_.workspace(bytes);
    if (!workspace) {
      // Memory that is short today says nothing against the solution, so a rerun tries it again.
      const Error cause(ErrorCode::refused, std::string(workspace.error().message()));
      return failure(FailureReason::launch, cause.at("its workspace"));
    }
    const Work launch = [&] {
      return (**launcher)(staged_->problem, staged_->args.get(), stream_, *workspace);
    };
    if (loaded_.insert(entry).second && order.step == Step::sample) {
      // A restarted worker has yet to load the code.
      if (auto ran = carry_out({Step::warm_up, order.solution}); !ran || !ran->succeeded())
        return ran;
    }
    KERNSEL_TRY(reset_buffers(order, *workspace));
    return order.step == Step::sample ? sample(order, launch) : launch_once(order, launch);
  }

  Status reset_buffers(const BenchOrder& order, Workspace workspace) {
    Operands& operands = staged_->operands;
    const bool is_inspected =
        order.step == Step::reference || order.step == Step::check || order.flags.fresh_outputs;
    if (is_inspected &&
        (staged_->needs_repair || (staged_->is_partly_known && !order.flags.partly))) {
      KERNSEL_TRY(operands.restore(Access::input));
      KERNSEL_TRY(operands.restore(Access::output));
      staged_->is_partly_known = false;
    }
    if (is_inspected) KERNSEL_TRY(operands.poison_outputs(workspace, order.flags.partly));
    // With no reference nothing is inspected, so only a failure calls for repair.
    staged_->needs_repair = staged_->expected_from.has_value();
    return operands.restore(Access::in_out);
  }

  [[nodiscard]] Reading expected() const {
    Reading reading;
    reading.message = staged_->operands.signature();
    return reading;
  }

  /// The stream is not held: loading a kernel's code may wait for the device.
  Result<Reading> launch_once(const BenchOrder& order, const Work& launch) {
    KERNSEL_TRY(memory_.synchronize());
    const HostDelay whole;
    double queueing_us = 0;
    Reading reading = time(
        [&] {
          const double before = whole.elapsed_us();
          Status launched = catching(launch);
          queueing_us = whole.elapsed_us() - before;
          return launched;
        },
        {CacheMode::warm, false});
    if (!reading.succeeded()) return reading;
    reading.at_least_us = reading.time_us - overhead_us_ - whole.preempted_us() -
                          (reading.device_only ? 0 : queueing_us);
    if (order.step == Step::check) return inspect(order, reading);
    if (order.step != Step::reference) return reading;
    KERNSEL_ASSIGN(const Verdict verdict, staged_->operands.keep_as_expected());
    if (verdict) return Reading::failed(FailureReason::wrong_output, *verdict);
    staged_->expected_from = order.solution;
    return expected();
  }

  /// Returns `passed` if all is well.
  Result<Reading> inspect(const BenchOrder& order, const Reading& passed) {
    if (!staged_->expected_from) return passed;
    KERNSEL_ASSIGN(const Verdict verdict, staged_->operands.inspect(true));
    const bool was_partly_known =
        std::exchange(staged_->is_partly_known, order.flags.partly && staged_->operands.is_large());
    staged_->needs_repair = verdict.has_value();
    if (!verdict) return passed;
    KERNSEL_ASSIGN(const bool is_its_own,
                   was_partly_known ? staged_->operands.are_inputs_intact() : true);
    if (is_its_own) return Reading::failed(FailureReason::wrong_output, *verdict);
    // Another solution may have damaged a part that nobody looked at.
    return carry_out({Step::check, order.solution});
  }

  Reading sample(const BenchOrder& order, const Work& launch) {
    Reading reading = time(
        [&]() -> Status {
          for (std::uint32_t i = 0; i < order.count; ++i) KERNSEL_TRY(catching(launch));
          return {};
        },
        order.sample);
    // Never more than half is taken off, so a reading keeps its sign.
    reading.time_us = std::max(reading.time_us - overhead_us_, reading.time_us / 2) / order.count;
    return reading;
  }

  Reading time(const Work& work, SampleOptions options) {
    Status launched;
    const Result<Sample> timed = timer_->time(
        stream_, [&] { return launched = work(); }, options);
    Reading reading;
    if (timed) {
      reading.time_us = timed->time_us;
      reading.device_only = timed->device_only;
      return reading;
    }
    // Whatever was queued must end before the buffers change.
    static_cast<void>(memory_.synchronize());
    reading = failure(FailureReason::launch, timed.error());
    reading.is_doubtful = launched.has_value();
    return reading;
  }

  static Reading failure(FailureReason reason, const Error& error) {
    Reading reading = Reading::failed(reason, error.message());
    reading.refused = error.code() == ErrorCode::refused;
    return reading;
  }

  SharedRuntime runtime_;
  OwnedStream stream_;
  std::shared_ptr<Catalog<>> catalog_;
  AnyMakeArgs make_args_;
  BenchMemory memory_;
  Versions versions_;
  std::unique_ptr<Timer> timer_;
  double overhead_us_ = 0;
  std::unordered_set<const Catalog<>::Entry*> loaded_;
  std::string faulted_by_;

  std::unique_ptr<Staged> staged_;
  std::unique_ptr<Staged> spare_;  ///< Only its memory is of use.
  std::map<AnyProblem, std::unique_ptr<Staged>> kept_;
  std::size_t room_;  ///< For more of those: at first 16 GiB of a GPU, or 1 GiB of the host.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
