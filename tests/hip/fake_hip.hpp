#pragma once

#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <hip/hip_runtime_api.h>

// HIP's functions with two made-up GPUs behind them, for one test program. Any call can be made to
// fail, and whatever is created is tracked.

namespace kernsel::test {

struct FakeHip {
  int calls = 0;
  int failing = -1;
  std::string failed;  ///< The name of the call that failed.
  int gpu = 0;
  hipStreamCaptureMode mode = hipStreamCaptureModeGlobal;
  bool capturing = false;
  hipError_t last_error = hipSuccess;
  std::map<void*, int> live;  ///< Each allocation, stream and event, and its GPU.
  std::vector<std::thread> callbacks;
  std::size_t last_fill = 0;

  template <class Effect>
  hipError_t call(const char* name, Effect effect) {
    if (calls++ == failing) {
      failed = name;
      return last_error = hipErrorUnknown;
    }
    effect();
    return hipSuccess;
  }

  template <class Handle>
  hipError_t create(const char* name, Handle* handle) {
    return call(name, [&] {
      *handle = static_cast<Handle>(live.emplace(std::malloc(1), gpu).first->first);
    });
  }

  /// It frees even when it fails, so that anything left over is the caller's doing.
  hipError_t destroy(const char* name, void* handle) {
    live.erase(handle);
    std::free(handle);
    return call(name, [] {});
  }

  void finish_callbacks() {
    for (std::thread& callback : callbacks) callback.join();
    callbacks.clear();
  }
};

inline FakeHip fake;

}  // namespace kernsel::test

using kernsel::test::fake;

// NOLINTBEGIN(misc-definitions-in-headers)
const char* hipGetErrorString(hipError_t /*error*/) { return "made up"; }
hipError_t hipGetLastError() { return std::exchange(fake.last_error, hipSuccess); }
hipError_t hipGetDevice(int* gpu) {
  return fake.call("hipGetDevice", [&] { *gpu = fake.gpu; });
}
hipError_t hipSetDevice(int gpu) {
  return fake.call("hipSetDevice", [&] { fake.gpu = gpu; });
}
hipError_t hipRuntimeGetVersion(int* version) {
  return fake.call("hipRuntimeGetVersion", [&] { *version = 60443484; });
}
hipError_t hipDeviceGetAttribute(int* /*value*/, hipDeviceAttribute_t /*attribute*/, int /*gpu*/) {
  return fake.last_error = hipErrorInvalidValue;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* facts, int gpu) {
  if (gpu < 0 || gpu > 1) return fake.last_error = hipErrorInvalidDevice;
  return fake.call("hipGetDeviceProperties", [&] {
    const std::string name = gpu == 0 ? "gfx90a:sramecc+:xnack-" : "gfx942";
    name.copy(facts->gcnArchName, name.size());
    facts->multiProcessorCount = gpu == 0 ? 104 : 304;
    facts->warpSize = 64;
  });
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return fake.call("hipThreadExchangeStreamCaptureMode", [&] { std::swap(*mode, fake.mode); });
}

hipError_t hipStreamIsCapturing(hipStream_t /*stream*/, hipStreamCaptureStatus* status) {
  return fake.call("hipStreamIsCapturing", [&] {
    *status = fake.capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  });
}

hipError_t hipMalloc(void** memory, std::size_t /*bytes*/) {
  return fake.create("hipMalloc", memory);
}
hipError_t hipFree(void* memory) { return fake.destroy("hipFree", memory); }
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned /*flags*/) {
  return fake.create("hipStreamCreateWithFlags", stream);
}
hipError_t hipStreamDestroy(hipStream_t stream) { return fake.destroy("hipStreamDestroy", stream); }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  return fake.create("hipEventCreateWithFlags", event);
}
hipError_t hipEventDestroy(hipEvent_t event) { return fake.destroy("hipEventDestroy", event); }
hipError_t hipEventRecord(hipEvent_t /*event*/, hipStream_t /*stream*/) {
  return fake.call("hipEventRecord", [] {});
}
hipError_t hipEventSynchronize(hipEvent_t /*event*/) {
  return fake.call("hipEventSynchronize", [] { fake.finish_callbacks(); });
}
hipError_t hipStreamSynchronize(hipStream_t /*stream*/) {
  return fake.call("hipStreamSynchronize", [] { fake.finish_callbacks(); });
}
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t /*start*/, hipEvent_t /*stop*/) {
  return fake.call("hipEventElapsedTime", [&] { *milliseconds = 0.25F; });
}
hipError_t hipMemcpyAsync(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/,
                          hipMemcpyKind /*kind*/, hipStream_t /*stream*/) {
  return fake.call("hipMemcpyAsync", [] {});
}
hipError_t hipMemsetAsync(void* /*to*/, int /*value*/, std::size_t bytes, hipStream_t /*stream*/) {
  return fake.call("hipMemsetAsync", [&] { fake.last_fill = bytes; });
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned /*flags*/) {
  return fake.call("hipStreamAddCallback",
                   [&] { fake.callbacks.emplace_back(callback, stream, hipSuccess, data); });
}

// There is no compiler to make a module with.
hipError_t hipModuleLoadData(hipModule_t* /*module*/, const void* /*image*/) {
  return hipErrorNotSupported;
}
hipError_t hipModuleUnload(hipModule_t /*module*/) { return hipErrorNotSupported; }
hipError_t hipModuleGetFunction(hipFunction_t* /*function*/, hipModule_t /*module*/,
                                const char* /*name*/) {
  return hipErrorNotSupported;
}
hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, hipStream_t, void**, void**) {
  return hipErrorNotSupported;
}
// NOLINTEND(misc-definitions-in-headers)
