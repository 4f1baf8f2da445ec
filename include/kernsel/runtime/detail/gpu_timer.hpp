#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <memory>

#include <sched.h>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/runtime/detail/gpu_scope.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Holds a stream in a host callback, so that the work queued behind it starts back to back. The
/// callback gives up after a while, or work that synchronises would wait for ever.
class StreamGate {
 public:
  StreamGate() = default;
  StreamGate(const StreamGate&) = delete;
  StreamGate& operator=(const StreamGate&) = delete;
  ~StreamGate() { open(); }

  Status close(const GpuCalls& calls, AnyStream stream) {
    auto state = std::make_unique<State>();
    KERNSEL_TRY(calls.status_of("StreamAddCallback", calls.call_on_host(stream, state.get())));
    state_ = state.release();
    return {};
  }

  /// Whether the stream was still being held.
  bool open() { return state_ != nullptr && leave(std::exchange(state_, nullptr)); }

 private:
  struct State : HostCall {
    State() : HostCall{wait} {}
    std::atomic<bool> one_has_left{false};
  };

  /// The callback may outlive the gate, so the second of them to leave frees their state.
  static bool leave(State* state) {
    if (!state->one_has_left.exchange(true)) return true;
    delete state;
    return false;
  }

  static void wait(HostCall* call) {
    auto* const state = static_cast<State*>(call);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
    while (!state->one_has_left && std::chrono::steady_clock::now() < deadline) sched_yield();
    leave(state);
  }

  State* state_ = nullptr;
};

inline Result<Buffer> allocate_on_gpu(const GpuCalls& calls, int ordinal, std::size_t bytes) {
  if (bytes == 0) return Buffer();
  GpuScope gpu(calls);
  KERNSEL_TRY(gpu.enter(ordinal));
  void* data = nullptr;
  if (const int error = calls.allocate(&data, bytes); error != 0) {
    KERNSEL_TRY(calls.status_of(fmt::format("Malloc of {} bytes", bytes), error));
  }
  const auto release = [](const void* table, void* memory) {
    const GpuCalls& its_calls = *static_cast<const GpuCalls*>(table);
    GpuScope scope(its_calls);
    static_cast<void>(scope.relax_capture());
    its_calls.pass_over(its_calls.free(memory));
  };
  return Buffer(data, bytes, BufferRelease{nullptr, release, &calls});
}

/// Twice the caches. HIP does not report the one behind L2, which AMD's GPUs have had since gfx942
/// and gfx1030 and which holds up to 256 MiB.
inline std::size_t bytes_that_evict(const Device& device) {
  constexpr std::uint64_t mib = std::uint64_t{1} << 20U;
  const std::string& name = device.architecture;
  const bool has_last_level = starts_with(name, "gfx") && !starts_with(name, "gfx90");
  const std::uint64_t l2 = device.l2_bytes * std::max(device.xcd_count, 1U);
  return 2 * std::max(l2, has_last_level ? 256 * mib : 8 * mib);
}

class GpuTimer final : public Timer {
 public:
  GpuTimer(const GpuCalls& calls, int ordinal, const Device& device)
      : calls_(calls), ordinal_(ordinal), filler_bytes_(bytes_that_evict(device)) {}
  GpuTimer(const GpuTimer&) = delete;
  GpuTimer& operator=(const GpuTimer&) = delete;

  ~GpuTimer() override {
    if (start_ != nullptr) calls_.pass_over(calls_.destroy_event(start_));
    if (stop_ != nullptr) calls_.pass_over(calls_.destroy_event(stop_));
  }

  Status create_events() {
    GpuScope gpu(calls_);
    KERNSEL_TRY(gpu.enter(ordinal_));
    KERNSEL_TRY(calls_.status_of("EventCreateWithFlags", calls_.create_event(&start_)));
    return calls_.status_of("EventCreateWithFlags", calls_.create_event(&stop_));
  }

  Result<Sample> time(AnyStream stream, const std::function<Status()>& work,
                      SampleOptions options) override {
    GpuScope gpu(calls_);
    KERNSEL_TRY(gpu.enter(ordinal_));
    calls_.take_last_error();  // An error from before is not the work's.
    if (options.cache_mode == CacheMode::cold) KERNSEL_TRY(evict_caches(stream));
    StreamGate gate;
    if (options.hide_host_latency) KERNSEL_TRY(gate.close(calls_, stream));
    KERNSEL_TRY(calls_.status_of("EventRecord", calls_.record_event(start_, stream)));
    const Status worked = work();
    const int launch_error = calls_.take_last_error();
    KERNSEL_TRY(worked);
    KERNSEL_TRY(calls_.status(launch_error, "the launch"));
    KERNSEL_TRY(calls_.status_of("EventRecord", calls_.record_event(stop_, stream)));
    const bool device_only = gate.open();
    KERNSEL_TRY(calls_.status_of("EventSynchronize", calls_.synchronize_event(stop_)));
    float milliseconds = 0;
    KERNSEL_TRY(calls_.status_of("EventElapsedTime",
                                 calls_.milliseconds_between(&milliseconds, start_, stop_)));
    // Whole nanoseconds: the further digits of a float are noise, and would fill every timing
    // table.
    return Sample{std::round(1e6 * milliseconds) / 1000, device_only};
  }

 private:
  Status evict_caches(AnyStream stream) {
    if (filler_.size() == 0) {
      KERNSEL_ASSIGN(filler_, allocate_on_gpu(calls_, ordinal_, filler_bytes_));
    }
    return calls_.status_of("MemsetAsync", calls_.fill(filler_.data(), 1, filler_.size(), stream));
  }

  const GpuCalls& calls_;
  int ordinal_;
  std::size_t filler_bytes_;
  void* start_ = nullptr;
  void* stop_ = nullptr;
  Buffer filler_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
