#pragma once

#include <kernsel/runtime/cuda_device.hpp>
#include <kernsel/runtime/detail/gpu_calls.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Result<std::string> cuda_version() {
  int number = 0;
  KERNSEL_TRY(cuda_status(cudaRuntimeGetVersion(&number), "cudaRuntimeGetVersion"));
  return fmt::format("CUDA {}.{}", number / 1000, number % 1000 / 10);
}

/// The toolkit's own release first, since the driver is sure to load its code.
inline std::vector<std::string> nvrtc_files() {
  const std::string own = fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000);
  return {own,
#ifdef KERNSEL_DETAIL_CUDA_FOLDER
          KERNSEL_DETAIL_CUDA_FOLDER "/" + own,
#endif
          "/usr/local/cuda/lib64/" + own,
          "libnvrtc.so",
          "libnvrtc.so.13",
          "libnvrtc.so.12"};
}

/// A launch gets over 48 KiB of shared memory only if its function has asked for it.
inline int find_cuda_function(void** function, void* module, const char* symbol) {
  constexpr int static_bytes = 1;
  constexpr int most_dynamic_bytes = 8;
  static const DriverCall<void**, void*, const char*> find("cuModuleGetFunction");
  static const DriverCall<int*, int, void*> get("cuFuncGetAttribute");
  static const DriverCall<void*, int, int> set("cuFuncSetAttribute");
  int ordinal = 0;
  int most = 0;
  int used = 0;
  if (const int error = find(function, module, symbol)) return error;
  if (const int error = get(&used, static_bytes, *function)) return error;
  if (const int error = cudaGetDevice(&ordinal)) return error;
  const int error = cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal);
  return error != 0 ? error : set(*function, most_dynamic_bytes, most - used);
}

inline int launch_with_cuda(void* function, const LaunchShape& shape, void* stream,
                            void** arguments) {
  using Count = unsigned;
  static const DriverCall<void*, Count, Count, Count, Count, Count, Count, Count, void*, void**,
                          void**>
      launch_kernel("cuLaunchKernel");
  const auto launch = [&] {
    return launch_kernel(function, shape.blocks[0], shape.blocks[1], shape.blocks[2],
                         shape.threads[0], shape.threads[1], shape.threads[2], shape.lds_bytes,
                         stream, arguments, nullptr);
  };
  const int error = launch();
  // A thread that has made no call of the runtime has no context yet.
  int ordinal = 0;
  if (error != cudaErrorDeviceUninitialized || cudaGetDevice(&ordinal) != cudaSuccess) return error;
  return cudaSetDevice(ordinal) == cudaSuccess ? launch() : error;
}

inline GpuCalls make_cuda_calls(Result<std::string> (*version)()) {
  using Stream = cudaStream_t;
  using Event = cudaEvent_t;
  GpuCalls calls{};
  calls.is_nvidia = true;
  calls.device = cuda_device;
  calls.version = version;
  calls.compiler_files = nvrtc_files;

  calls.error_text = [](int error) { return cudaGetErrorString(static_cast<cudaError_t>(error)); };
  calls.take_last_error = []() -> int { return cudaGetLastError(); };
  calls.get_device = [](int* ordinal) -> int { return cudaGetDevice(ordinal); };
  calls.set_device = [](int ordinal) -> int { return cudaSetDevice(ordinal); };
  calls.exchange_capture_mode = [](int* mode) {
    return with_output<cudaStreamCaptureMode>(mode, cudaThreadExchangeStreamCaptureMode);
  };

  calls.create_stream = [](void** stream) {
    return with_output<Stream>(stream, cudaStreamCreateWithFlags, unsigned{cudaStreamNonBlocking});
  };
  calls.destroy_stream = [](void* stream) -> int {
    return cudaStreamDestroy(static_cast<Stream>(stream));
  };
  calls.synchronize_stream = [](void* stream) -> int {
    return cudaStreamSynchronize(static_cast<Stream>(stream));
  };
  calls.is_capturing = [](void* stream, bool* capturing) -> int {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    const cudaError_t error = cudaStreamIsCapturing(static_cast<Stream>(stream), &status);
    *capturing = status != cudaStreamCaptureStatusNone;
    return error;
  };
  calls.call_on_host = [](void* stream, HostCall* call) -> int {
    return cudaStreamAddCallback(static_cast<Stream>(stream), run_host_call, call, 0);
  };

  calls.allocate = [](void** memory, std::size_t bytes) -> int {
    return cudaMalloc(memory, bytes);
  };
  calls.free = [](void* memory) -> int { return cudaFree(memory); };
  calls.copy = [](void* to, const void* from, std::size_t bytes, void* stream) -> int {
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, static_cast<Stream>(stream));
  };
  calls.fill = [](void* to, int value, std::size_t bytes, void* stream) -> int {
    return cudaMemsetAsync(to, value, bytes, static_cast<Stream>(stream));
  };

  calls.create_event = [](void** event) {
    return with_output<Event>(event, cudaEventCreateWithFlags, unsigned{cudaEventDefault});
  };
  calls.destroy_event = [](void* event) -> int {
    return cudaEventDestroy(static_cast<Event>(event));
  };
  calls.record_event = [](void* event, void* stream) -> int {
    return cudaEventRecord(static_cast<Event>(event), static_cast<Stream>(stream));
  };
  calls.synchronize_event = [](void* event) -> int {
    return cudaEventSynchronize(static_cast<Event>(event));
  };
  calls.milliseconds_between = [](float* time, void* start, void* stop) -> int {
    return cudaEventElapsedTime(time, static_cast<Event>(start), static_cast<Event>(stop));
  };

  calls.load_module = [](void** module, const void* image) {
    return DriverCall<void**, const void*>("cuModuleLoadData")(module, image);
  };
  calls.unload_module = [](void* module) { return DriverCall<void*>("cuModuleUnload")(module); };
  calls.find_function = find_cuda_function;
  calls.launch = launch_with_cuda;
  return calls;
}

inline const GpuCalls& cuda_calls() {
  static const GpuCalls calls = make_cuda_calls(cuda_version);
  return calls;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
