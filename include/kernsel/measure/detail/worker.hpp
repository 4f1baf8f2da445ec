#pragma once

#include <csignal>
#include <cstdio>
#include <functional>
#include <memory>
#include <set>
#include <system_error>

#include <sys/prctl.h>
#include <sys/wait.h>

#include <kernsel/measure/detail/worker_channel.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

using MakeBench = std::function<Result<std::unique_ptr<Bench>>()>;

inline Packet error_packet(const Error& error) {
  return Packet(Packet::Kind::error).put(error.code(), std::string(error.message()));
}

/// The life of a worker: it makes a bench, with a runtime of its own, and carries out orders.
inline void serve_orders(Channel& channel, const MakeBench& make_bench) noexcept {
  channel.send(Packet(Packet::Kind::started).put(getpid()));
  const Result<std::unique_ptr<Bench>> bench = make_bench();
  if (!bench) return channel.send(error_packet(bench.error()));
  Packet greeting(Packet::Kind::ready);
  visit_greeting((*bench)->device(), (*bench)->versions(),
                 [&](const auto&... fields) { greeting.put(fields...); });
  channel.send(greeting);
  while (std::optional<Packet> packet = channel.receive()) {
    BenchOrder order;
    visit_order(order, [&](auto&... fields) { packet->get(fields...); });
    const Result<Reading> reading = (*bench)->run(order);
    static_cast<void>(std::fflush(nullptr));
    channel.send(reading ? Packet(Packet::Kind::reading)
                               .put(static_cast<ReadingValues>(*reading), reading->message)
                         : error_packet(reading.error()));
  }
}

/// The life of the spawner, which forks each worker and reports how it ended. A forked child cannot
/// use its parent's HIP context, or its threads, so workers come from this early copy of the
/// process, which never makes either.
inline void run_spawner(Channel& channel, const MakeBench& make_bench) noexcept {
  // These reach a whole job. The tuner must not take them for a solution's fault; when it goes, the
  // spawner follows.
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) std::signal(number, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  pid_t worker = -1;
  while (const std::optional<Packet> packet = channel.receive()) {
    if (packet->kind() != Packet::Kind::start) continue;
    // The last worker is reaped only now, so that the tuner never signals a reused id.
    if (worker > 0) waitpid(worker, nullptr, 0);
    worker = fork();
    if (worker < 0) return;
    if (worker == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      return serve_orders(channel, make_bench);
    }
    siginfo_t end{};
    while (waitid(P_PID, static_cast<id_t>(worker), &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           end.si_pid == 0) {
      if (channel.wait_for_hang_up(5)) kill(worker, SIGKILL);
    }
    channel.send(Packet(Packet::Kind::ended).put(end.si_code == CLD_EXITED, end.si_status));
  }
  if (worker > 0) waitpid(worker, nullptr, 0);
}

/// Runs solutions in another process, and starts a new one when a solution spoils it.
class WorkerBench final : public Bench {
 public:
  static Result<std::unique_ptr<Bench>> create(const MakeBench& make_bench, double hang_seconds) {
    const auto system_failure = [](int number) {
      return fail(ErrorCode::runtime, "starting the worker: {}",
                  std::generic_category().message(number));
    };
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return system_failure(errno);
    }
    auto bench = std::make_unique<WorkerBench>(ends[0], hang_seconds);
    // Otherwise each child would write the buffered output again.
    static_cast<void>(std::fflush(nullptr));
    {
      Channel theirs(ends[1]);
      bench->spawner_ = fork();
      if (bench->spawner_ < 0) return system_failure(errno);
      if (bench->spawner_ == 0) {
        close(ends[0]);
        run_spawner(theirs, make_bench);
        _exit(0);
      }
    }
    KERNSEL_TRY(bench->start());
    return std::unique_ptr<Bench>(std::move(bench));
  }

  WorkerBench(int socket, double hang_seconds) : channel_(socket), hang_seconds_(hang_seconds) {}

  ~WorkerBench() override {
    channel_.hang_up();
    while (spawner_ > 0 && waitpid(spawner_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  [[nodiscard]] const Device& device() const override { return device_; }
  [[nodiscard]] const Versions& versions() const override { return versions_; }

  Result<Reading> run(const BenchOrder& order) override {
    if (order.step == Step::begin) {
      set_up_.clear();
      primed_.clear();
      to_prime_.clear();
    }
    killed_ = false;
    Result<Reading> reading = run_once(order);
    // SIGKILL comes from outside, as when a job ends. Stored as a crash, it would be held against
    // a sound solution for good.
    if (killed_ && forgiven_.insert(order.solution).second) return run_once(order);
    if (!reading || !reading->is_doubtful) return reading;
    // If it spoils a new worker's device too, it is no accident.
    reading = run_once(order);
    if (reading && std::exchange(reading->is_doubtful, false))
      reading->failure = FailureReason::crashed;
    return reading;
  }

 private:
  using Step = BenchOrder::Step;

  /// Making a context and a problem's buffers is slow, and no solution's doing.
  static constexpr double min_set_up_seconds = 120;

  static Failure lost() { return fail(ErrorCode::runtime, "the worker's parent process is gone"); }

  Result<Reading> run_once(const BenchOrder& order) {
    // Its outputs went with the last worker.
    if (worker_ < 0 && order.step == Step::inspect) return run_once({Step::check, order.solution});
    if (worker_ < 0) KERNSEL_TRY(restart());
    if (to_prime_.erase(order.solution) != 0) {
      if (auto primed = run_once({Step::prime, order.solution}); !primed || !primed->succeeded()) {
        return primed;
      }
    }
    Result<Reading> reading = exchange(order);
    if (reading && reading->succeeded()) {
      if (order.step == Step::begin || order.step == Step::reference) set_up_.push_back(order);
      if (order.step == Step::prime) primed_.insert(order.solution);
    } else if (!reading || (!reading->refused && reading->failure != FailureReason::build)) {
      // A GPU fault outlasts its kernel, and a stray write may have hit anything.
      KERNSEL_TRY(stop());
    }
    return reading;
  }

  /// The worker's next packet, or the reading that says how it ended.
  Result<Reading> await(Packet& packet, double seconds) {
    if (!channel_.wait_for_packet(seconds)) {
      KERNSEL_TRY(stop());
      return Reading::failed(FailureReason::hung, fmt::format("it hung for {} s", seconds));
    }
    std::optional<Packet> received = channel_.receive();
    if (!received) return lost();
    packet = std::move(*received);
    if (packet.kind() == Packet::Kind::error) {
      ErrorCode code{};
      std::string message;
      packet.get(code, message);
      return fail(Error(code, message));
    }
    if (packet.kind() != Packet::Kind::ended) return Reading();
    worker_ = -1;
    bool exited = false;
    int number = 0;
    packet.get(exited, number);
    killed_ = !exited && number == SIGKILL;
    return Reading::failed(
        FailureReason::crashed,
        exited ? fmt::format("it ended its process with status {}", number)
               : fmt::format("it crashed with signal {} ({})", number, strsignal(number)));
  }

  Result<Reading> exchange(const BenchOrder& order) {
    Packet packet(Packet::Kind::order);
    visit_order(order, [&](const auto&... fields) { packet.put(fields...); });
    channel_.send(packet);
    const double hang = std::max(hang_seconds_, order.solution.empty() ? min_set_up_seconds : 0);
    KERNSEL_ASSIGN(Reading reading, await(packet, std::min(hang, order.patience)));
    if (reading.failure == FailureReason::hung && order.patience < hang) {
      return fail(ErrorCode::cancelled, "the budget ended while {} ran", order.solution);
    }
    if (reading.succeeded()) packet.get(static_cast<ReadingValues&>(reading), reading.message);
    return reading;
  }

  Status start() {
    channel_.send(Packet(Packet::Kind::start));
    Packet packet(Packet::Kind::start);
    for (const Packet::Kind expected : {Packet::Kind::started, Packet::Kind::ready}) {
      const Result<Reading> reading = await(packet, std::max(hang_seconds_, min_set_up_seconds));
      if (!reading || !reading->succeeded()) {
        KERNSEL_TRY(stop());
        return fail(ErrorCode::runtime,
                    "the worker could not start: {}. It is forked, so an isolated tuner must be "
                    "made before the program's first HIP call",
                    reading ? std::string_view(reading->message) : reading.error().message());
      }
      if (expected == Packet::Kind::started) packet.get(worker_);
    }
    visit_greeting(device_, versions_, [&](auto&... fields) { packet.get(fields...); });
    return {};
  }

  Status restart() {
    KERNSEL_TRY(start());
    to_prime_ = primed_;
    for (BenchOrder& order : set_up_) {
      order.patience = HUGE_VAL;
      const Result<Reading> reading = exchange(order);
      if (reading && reading->succeeded()) continue;
      KERNSEL_TRY(stop());
      return fail(ErrorCode::runtime, "a new worker could not take up the problem: {}",
                  reading ? std::string_view(reading->message) : reading.error().message());
    }
    return {};
  }

  Status stop() {
    if (worker_ < 0) return {};
    kill(std::exchange(worker_, -1), SIGKILL);
    while (channel_.wait_for_packet(min_set_up_seconds)) {
      const std::optional<Packet> packet = channel_.receive();
      if (!packet) return lost();
      if (packet->kind() == Packet::Kind::ended) return {};
    }
    // It is stuck in the driver. Closing the channel makes every later order fail at once.
    channel_.hang_up();
    kill(spawner_, SIGKILL);
    return fail(ErrorCode::runtime, "the worker cannot be killed; the device may need a reset");
  }

  Channel channel_;
  double hang_seconds_;
  pid_t spawner_ = -1;
  pid_t worker_ = -1;
  Device device_;
  Versions versions_;
  std::vector<BenchOrder> set_up_;  ///< What a new worker must do to catch up.
  std::set<std::string> primed_;
  std::set<std::string> to_prime_;  ///< Those that were primed in an earlier worker only.
  std::set<std::string> forgiven_;  ///< Those whose worker was killed once.
  bool killed_ = false;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
