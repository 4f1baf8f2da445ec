#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#include <kernsel/runtime/detail/hip_timer.hpp>
#include <kernsel/runtime/hip_device.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

class HipRuntime final : public Runtime {
 public:
  HipRuntime(int ordinal, Device device) : ordinal_(ordinal), device_(std::move(device)) {}

  [[nodiscard]] const Device& device() const override { return device_; }

  Result<Versions> versions() const override {
    int number = 0;
    KERNSEL_TRY(hip_status(hipRuntimeGetVersion(&number), "hipRuntimeGetVersion"));
#ifdef __HIP_PLATFORM_NVIDIA__
    const std::string runtime = fmt::format("HIP {}.{} on CUDA {}.{}", HIP_VERSION_MAJOR,
                                            HIP_VERSION_MINOR, number / 1000, number % 1000 / 10);
#else
    const std::string runtime =
        fmt::format("HIP {}.{}.{}", number / 10000000, number / 100000 % 100, number % 100000);
#endif
    return Versions{runtime, compiler_version()};
  }

  Result<OwnedStream> create_stream() override {
    GpuScope gpu;
    KERNSEL_TRY(gpu.enter(ordinal_));
    hipStream_t stream = nullptr;
    KERNSEL_TRY(hip_status(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking),
                           "hipStreamCreateWithFlags"));
    const auto destroy = [](hipStream_t owned) { pass_over(hipStreamDestroy(owned)); };
    return OwnedStream(stream, std::shared_ptr<void>(stream, destroy));
  }

  Status synchronize(AnyStream stream) override {
    const Status launched = hip_status(hipGetLastError(), "the launch");
    GpuScope gpu;
    KERNSEL_TRY(gpu.enter(ordinal_));
    const Status waited = hip_status(hipStreamSynchronize(stream), "hipStreamSynchronize");
    return launched ? waited : launched;
  }

  Result<bool> is_capturing(AnyStream stream) override {
    bool capturing = false;
    KERNSEL_TRY(hip_status(read_capture_status(stream, capturing), "hipStreamIsCapturing"));
    return capturing;
  }

  Result<Buffer> allocate(std::size_t bytes) override { return allocate_on_gpu(ordinal_, bytes); }

  Status copy(void* to, const void* from, std::size_t bytes, AnyStream stream) override {
    if (bytes == 0) return {};
    GpuScope gpu;
    KERNSEL_TRY(gpu.enter(ordinal_));
    return hip_status(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream), "hipMemcpyAsync");
  }

  Status fill(void* to, std::uint8_t value, std::size_t bytes, AnyStream stream) override {
    if (bytes == 0) return {};
    GpuScope gpu;
    KERNSEL_TRY(gpu.enter(ordinal_));
    return hip_status(hipMemsetAsync(to, value, bytes, stream), "hipMemsetAsync");
  }

  Result<std::unique_ptr<Timer>> create_timer() override {
    auto timer = std::make_unique<HipTimer>(ordinal_, device_);
    KERNSEL_TRY(timer->create_events());
    return std::unique_ptr<Timer>(std::move(timer));
  }

 private:
  Result<std::shared_ptr<void>> become_current() override {
    auto gpu = std::make_shared<GpuScope>();
    KERNSEL_TRY(gpu->enter(ordinal_));
    return std::shared_ptr<void>(std::move(gpu));
  }

  int ordinal_;
  Device device_;
};

}  // namespace detail

/// The GPU with this HIP ordinal. Its calls leave the thread's current GPU as they found it.
inline Result<SharedRuntime> hip_runtime(int ordinal) {
  KERNSEL_ASSIGN(Device device, hip_device(ordinal));
  return SharedRuntime(std::make_shared<detail::HipRuntime>(ordinal, std::move(device)));
}

/// The calling thread's current GPU.
inline Result<SharedRuntime> hip_runtime() {
  int ordinal = 0;
  KERNSEL_TRY(hip_status(hipGetDevice(&ordinal), "finding a GPU with hipGetDevice"));
  return hip_runtime(ordinal);
}

KERNSEL_DETAIL_END_NAMESPACE
