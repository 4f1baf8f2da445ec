#pragma once

#include <memory>

#include <kernsel/runtime/detail/gpu_scope.hpp>
#include <kernsel/runtime/rtc_code.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A kernel that was loaded at run time. Copies share it.
struct GpuKernel {
  const GpuCalls* calls;
  void* function;
  std::shared_ptr<void> module;

  Status launch(const LaunchShape& shape, void* stream, void** arguments) const {
    for (std::size_t axis = 0; axis < 3 && !calls->is_nvidia; ++axis) {
      const std::uint64_t threads = std::uint64_t{shape.blocks[axis]} * shape.threads[axis];
      if (threads >> 32U == 0) continue;
      // HIP would launch the remainder, and report success.
      return fail(ErrorCode::refused,
                  "the grid has {} threads along {}, and an AMD GPU takes fewer than 2^32", threads,
                  "xyz"[axis]);
    }
    return calls->status(calls->launch(function, shape, stream, arguments),
                         calls->is_nvidia ? "cuLaunchKernel" : "hipModuleLaunchKernel");
  }
};

/// Loads on the GPU with this ordinal, which must be the calling thread's current one.
inline Result<GpuKernel> load_kernel(const GpuCalls& calls, int ordinal, RtcCode code) {
  /// HIP may read the image when a kernel is first used, so it lives as long as the module.
  struct Module {
    Module(const GpuCalls& table, std::string bytes) : calls(table), image(std::move(bytes)) {}
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;
    ~Module() {
      if (handle != nullptr) calls.pass_over(calls.unload_module(handle));
    }

    const GpuCalls& calls;
    std::string image;
    void* handle = nullptr;
  };

  GpuScope scope(calls);
  KERNSEL_TRY(scope.relax_capture());
  // With CUDA a thread has no context for modules until it sets a device.
  KERNSEL_TRY(calls.status_of("SetDevice", calls.set_device(ordinal)));
  const auto module = std::make_shared<Module>(calls, std::move(code.image));
  const char* const prefix = calls.is_nvidia ? "cu" : "hip";
  KERNSEL_TRY(calls.status(calls.load_module(&module->handle, module->image.data()),
                           fmt::format("{}ModuleLoadData", prefix)));
  void* function = nullptr;
  KERNSEL_TRY(
      calls.status(calls.find_function(&function, module->handle, code.symbol.c_str()),
                   fmt::format("finding {} with {}ModuleGetFunction", code.symbol, prefix)));
  return GpuKernel{&calls, function, module};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
