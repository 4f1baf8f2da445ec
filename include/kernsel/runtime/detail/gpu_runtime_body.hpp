#pragma once

#include <map>
#include <mutex>

#include <kernsel/runtime/detail/gpu_kernel.hpp>
#include <kernsel/runtime/detail/gpu_runtime.hpp>
#include <kernsel/runtime/detail/gpu_timer.hpp>
#include <kernsel/runtime/detail/rtc_compiler.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

class GpuRuntime final : public Runtime {
 public:
  GpuRuntime(const GpuCalls& calls, int ordinal, Device device, std::string compiler)
      : calls_(calls),
        ordinal_(ordinal),
        device_(std::move(device)),
        compiler_(std::move(compiler)) {}

  [[nodiscard]] const Device& device() const override { return device_; }

  Result<Versions> versions() const override {
    KERNSEL_ASSIGN(std::string runtime, calls_.version());
    return Versions{std::move(runtime), compiler_};
  }

  Result<OwnedStream> create_stream() override {
    GpuScope gpu(calls_);
    KERNSEL_TRY(gpu.enter(ordinal_));
    void* stream = nullptr;
    KERNSEL_TRY(calls_.status_of("StreamCreateWithFlags", calls_.create_stream(&stream)));
    const auto destroy = [calls = &calls_](void* owned) {
      calls->pass_over(calls->destroy_stream(owned));
    };
    return OwnedStream(stream, std::shared_ptr<void>(stream, destroy));
  }

  Status synchronize(AnyStream stream) override {
    // First, since up to HIP 6.4 any call that succeeds erases the error.
    const int unread = calls_.take_last_error();
    GpuScope gpu(calls_);
    KERNSEL_TRY(gpu.enter(ordinal_));
    Status waited = calls_.status_of("StreamSynchronize", calls_.synchronize_stream(stream));
    if (unread == 0) return waited;
    return fail(ErrorCode::runtime, "{}, or that is an earlier call's error which nobody read",
                calls_.status(unread, "the launch").error().message());
  }

  Result<bool> is_capturing(AnyStream stream) override {
    bool capturing = false;
    KERNSEL_TRY(calls_.status_of("StreamIsCapturing", calls_.is_capturing(stream, &capturing)));
    return capturing;
  }

  Result<Buffer> allocate(std::size_t bytes) override {
    return allocate_on_gpu(calls_, ordinal_, bytes);
  }

  Status copy(void* to, const void* from, std::size_t bytes, AnyStream stream) override {
    if (bytes == 0) return {};
    GpuScope gpu(calls_);
    KERNSEL_TRY(gpu.enter(ordinal_));
    return calls_.status_of("MemcpyAsync", calls_.copy(to, from, bytes, stream));
  }

  Status fill(void* to, std::uint8_t value, std::size_t bytes, AnyStream stream) override {
    if (bytes == 0) return {};
    GpuScope gpu(calls_);
    KERNSEL_TRY(gpu.enter(ordinal_));
    return calls_.status_of("MemsetAsync", calls_.fill(to, value, bytes, stream));
  }

  Result<std::unique_ptr<Timer>> create_timer() override {
    auto timer = std::make_unique<GpuTimer>(calls_, ordinal_, device_);
    KERNSEL_TRY(timer->create_events());
    return std::unique_ptr<Timer>(std::move(timer));
  }

 private:
  Result<std::shared_ptr<void>> become_current() override {
    calls_.take_last_error();  // What follows must not be blamed for it.
    auto gpu = std::make_shared<GpuScope>(calls_);
    KERNSEL_TRY(gpu->enter(ordinal_));
    return std::shared_ptr<void>(std::move(gpu));
  }

  [[nodiscard]] ForgetError error_forgetter() const override { return calls_.take_last_error; }

  Result<BuiltKernel> build(const std::string& source, const std::string& name) override {
    const std::lock_guard lock(mutex_);
    auto known = built_.find(name);
    if (known == built_.end()) known = built_.emplace(name, compile_and_load(source, name)).first;
    return known->second;
  }

  Result<BuiltKernel> compile_and_load(const std::string& source, const std::string& name) const {
    KERNSEL_ASSIGN(RtcCompiler* const compiler, RtcCompiler::find(calls_));
    KERNSEL_ASSIGN(
        RtcCode code,
        compiler->compile({name + ".cpp", source}, {},
                          {"-std=c++17", "--gpu-architecture=" + device_.architecture}, name));
    GpuScope gpu(calls_);
    KERNSEL_TRY(gpu.enter(ordinal_));
    KERNSEL_ASSIGN(const GpuKernel kernel, load_kernel(calls_, ordinal_, std::move(code)));
    return BuiltKernel([kernel, ordinal = ordinal_](unsigned blocks, unsigned threads,
                                                    AnyStream stream, void** arguments) -> Status {
      GpuScope scope(*kernel.calls);
      KERNSEL_TRY(scope.enter(ordinal));
      return kernel.launch({{blocks, 1, 1}, {threads, 1, 1}, 0}, stream, arguments);
    });
  }

  const GpuCalls& calls_;
  int ordinal_;
  Device device_;
  std::string compiler_;
  std::mutex mutex_;
  std::map<std::string, Result<BuiltKernel>> built_;
};

KERNSEL_DETAIL_INLINE Result<SharedRuntime> gpu_runtime(const GpuCalls& calls,
                                                        std::optional<int> ordinal,
                                                        std::string compiler) {
  if (!ordinal) {
    KERNSEL_TRY(calls.status(
        calls.get_device(&ordinal.emplace()),
        calls.is_nvidia ? "finding a GPU with cudaGetDevice" : "finding a GPU with hipGetDevice"));
  }
  KERNSEL_ASSIGN(Device device, calls.device(*ordinal));
  return SharedRuntime(
      std::make_shared<GpuRuntime>(calls, *ordinal, std::move(device), std::move(compiler)));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
