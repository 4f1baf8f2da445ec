#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <memory>

#include <sched.h>

#include <kernsel/runtime/hip_device.hpp>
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

  Status close(hipStream_t stream) {
    auto state = std::make_unique<std::atomic<bool>>(false);
    KERNSEL_TRY(
        hip_status(hipStreamAddCallback(stream, wait, state.get(), 0), "hipStreamAddCallback"));
    one_has_left_ = state.release();
    return {};
  }

  /// Whether the stream was still being held.
  bool open() { return one_has_left_ != nullptr && leave(std::exchange(one_has_left_, nullptr)); }

 private:
  /// The callback may outlive the gate, so the second of them to leave frees their flag.
  static bool leave(std::atomic<bool>* one_has_left) {
    if (!one_has_left->exchange(true)) return true;
    delete one_has_left;
    return false;
  }

  static void wait(hipStream_t /*stream*/, hipError_t /*status*/, void* state) {
    auto* const one_has_left = static_cast<std::atomic<bool>*>(state);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
    while (!one_has_left->load() && std::chrono::steady_clock::now() < deadline) sched_yield();
    leave(one_has_left);
  }

  std::atomic<bool>* one_has_left_ = nullptr;
};

inline Result<Buffer> allocate_on_gpu(int ordinal, std::size_t bytes) {
  if (bytes == 0) return Buffer();
  GpuScope gpu;
  KERNSEL_TRY(gpu.enter(ordinal));
  void* data = nullptr;
  KERNSEL_TRY(hip_status(hipMalloc(&data, bytes), fmt::format("hipMalloc of {} bytes", bytes)));
  return Buffer(data, bytes, [](void* memory) {
    GpuScope scope;
    static_cast<void>(scope.relax_capture());
    pass_over(hipFree(memory));
  });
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

class HipTimer final : public Timer {
 public:
  HipTimer(int ordinal, const Device& device)
      : ordinal_(ordinal), filler_bytes_(bytes_that_evict(device)) {}
  HipTimer(const HipTimer&) = delete;
  HipTimer& operator=(const HipTimer&) = delete;

  ~HipTimer() override {
    if (start_ != nullptr) pass_over(hipEventDestroy(start_));
    if (stop_ != nullptr) pass_over(hipEventDestroy(stop_));
  }

  Status create_events() {
    GpuScope gpu;
    KERNSEL_TRY(gpu.enter(ordinal_));
    KERNSEL_TRY(hip_status(hipEventCreate(&start_), "hipEventCreate"));
    return hip_status(hipEventCreate(&stop_), "hipEventCreate");
  }

  Result<Sample> time(AnyStream stream, const std::function<Status()>& work,
                      SampleOptions options) override {
    GpuScope gpu;
    KERNSEL_TRY(gpu.enter(ordinal_));
    if (options.cache_mode == CacheMode::cold) KERNSEL_TRY(evict_caches(stream));
    StreamGate gate;
    if (options.hide_host_latency) KERNSEL_TRY(gate.close(stream));
    KERNSEL_TRY(hip_status(hipEventRecord(start_, stream), "hipEventRecord"));
    KERNSEL_TRY(work());
    KERNSEL_TRY(hip_status(hipGetLastError(), "the launch"));
    KERNSEL_TRY(hip_status(hipEventRecord(stop_, stream), "hipEventRecord"));
    const bool device_only = gate.open();
    KERNSEL_TRY(hip_status(hipEventSynchronize(stop_), "hipEventSynchronize"));
    float milliseconds = 0;
    KERNSEL_TRY(
        hip_status(hipEventElapsedTime(&milliseconds, start_, stop_), "hipEventElapsedTime"));
    // Whole nanoseconds: the further digits of a float are noise, and would fill every timing
    // table.
    return Sample{std::round(1e6 * milliseconds) / 1000, device_only};
  }

 private:
  Status evict_caches(hipStream_t stream) {
    if (filler_.size() == 0) {
      KERNSEL_ASSIGN(filler_, allocate_on_gpu(ordinal_, filler_bytes_));
    }
    return hip_status(hipMemsetAsync(filler_.data(), 1, filler_.size(), stream), "hipMemsetAsync");
  }

  int ordinal_;
  std::size_t filler_bytes_;
  hipEvent_t start_ = nullptr;
  hipEvent_t stop_ = nullptr;
  Buffer filler_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
