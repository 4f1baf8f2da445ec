#pragma once

#include <dlfcn.h>
#include <hip/hip_version.h>

#include <kernsel/runtime/detail/gpu_calls.hpp>
#include <kernsel/runtime/hip_device.hpp>

#ifdef __HIP_PLATFORM_NVIDIA__
#include <kernsel/runtime/detail/cuda_calls.hpp>
#endif

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

#ifdef __HIP_PLATFORM_NVIDIA__

/// There HIP's functions are CUDA's under other names.
inline GpuCalls make_hip_calls() {
  return make_cuda_calls([]() -> Result<std::string> {
    KERNSEL_ASSIGN(const std::string cuda, cuda_version());
    return fmt::format("HIP {}.{} on {}", HIP_VERSION_MAJOR, HIP_VERSION_MINOR, cuda);
  });
}

#else

inline Result<std::string> hip_version() {
  int number = 0;
  KERNSEL_TRY(hip_status(hipRuntimeGetVersion(&number), "hipRuntimeGetVersion"));
  return fmt::format("HIP {}.{}.{}", number / 10000000, number / 100000 % 100, number % 100000);
}

/// hipRTC lies beside HIP's own library, or in early releases inside it.
inline std::vector<std::string> hiprtc_files() {
  const std::string own = fmt::format("libhiprtc.so.{}", HIP_VERSION_MAJOR);
  Dl_info place{};
  if (dladdr(dlsym(RTLD_DEFAULT, "hipInit"), &place) == 0) return {own, "libhiprtc.so"};
  const std::string hip = place.dli_fname;
  const std::string folder = hip.substr(0, hip.rfind('/') + 1);
  return {folder + own, folder + "libhiprtc.so", hip, own};
}

inline GpuCalls make_hip_calls() {
  using Stream = hipStream_t;
  using Event = hipEvent_t;
  using Module = hipModule_t;
  GpuCalls calls{};
  calls.device = hip_device;
  calls.version = hip_version;
  calls.compiler_files = hiprtc_files;

  calls.error_text = [](int error) { return hipGetErrorString(static_cast<hipError_t>(error)); };
  calls.take_last_error = []() -> int { return hipGetLastError(); };
  calls.get_device = [](int* ordinal) -> int { return hipGetDevice(ordinal); };
  calls.set_device = [](int ordinal) -> int { return hipSetDevice(ordinal); };
  calls.exchange_capture_mode = [](int* mode) {
    return with_output<hipStreamCaptureMode>(mode, hipThreadExchangeStreamCaptureMode);
  };

  calls.create_stream = [](void** stream) {
    return with_output<Stream>(stream, hipStreamCreateWithFlags, unsigned{hipStreamNonBlocking});
  };
  calls.destroy_stream = [](void* stream) -> int {
    return hipStreamDestroy(static_cast<Stream>(stream));
  };
  calls.synchronize_stream = [](void* stream) -> int {
    return hipStreamSynchronize(static_cast<Stream>(stream));
  };
  calls.is_capturing = [](void* stream, bool* capturing) -> int {
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    const hipError_t error = hipStreamIsCapturing(static_cast<Stream>(stream), &status);
    *capturing = status != hipStreamCaptureStatusNone;
    return error;
  };
  calls.call_on_host = [](void* stream, HostCall* call) -> int {
    return hipStreamAddCallback(static_cast<Stream>(stream), run_host_call, call, 0);
  };

  calls.allocate = [](void** memory, std::size_t bytes) -> int { return hipMalloc(memory, bytes); };
  calls.free = [](void* memory) -> int { return hipFree(memory); };
  calls.copy = [](void* to, const void* from, std::size_t bytes, void* stream) -> int {
    return hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, static_cast<Stream>(stream));
  };
  calls.fill = [](void* to, int value, std::size_t bytes, void* stream) -> int {
    return hipMemsetAsync(to, value, bytes, static_cast<Stream>(stream));
  };

  calls.create_event = [](void** event) {
#ifdef hipEventDisableSystemFence
    // Otherwise each event writes the GPU's caches back, which is timed and leaves them cold.
    constexpr unsigned flags = hipEventDisableSystemFence;
#else
    constexpr unsigned flags = hipEventDefault;
#endif
    return with_output<Event>(event, hipEventCreateWithFlags, flags);
  };
  calls.destroy_event = [](void* event) -> int {
    return hipEventDestroy(static_cast<Event>(event));
  };
  calls.record_event = [](void* event, void* stream) -> int {
    return hipEventRecord(static_cast<Event>(event), static_cast<Stream>(stream));
  };
  calls.synchronize_event = [](void* event) -> int {
    return hipEventSynchronize(static_cast<Event>(event));
  };
  calls.milliseconds_between = [](float* time, void* start, void* stop) -> int {
    return hipEventElapsedTime(time, static_cast<Event>(start), static_cast<Event>(stop));
  };

  calls.load_module = [](void** module, const void* image) {
    return with_output<Module>(module, hipModuleLoadData, image);
  };
  calls.unload_module = [](void* module) -> int {
    return hipModuleUnload(static_cast<Module>(module));
  };
  calls.find_function = [](void** function, void* module, const char* symbol) {
    return with_output<hipFunction_t>(function, hipModuleGetFunction, static_cast<Module>(module),
                                      symbol);
  };
  calls.launch = [](void* function, const LaunchShape& shape, void* stream,
                    void** arguments) -> int {
    return hipModuleLaunchKernel(static_cast<hipFunction_t>(function), shape.blocks[0],
                                 shape.blocks[1], shape.blocks[2], shape.threads[0],
                                 shape.threads[1], shape.threads[2], shape.lds_bytes,
                                 static_cast<Stream>(stream), arguments, nullptr);
  };
  return calls;
}

#endif

inline const GpuCalls& hip_calls() {
  static const GpuCalls calls = make_hip_calls();
  return calls;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
