#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include <kernsel/core/device.hpp>
#include <kernsel/runtime/detail/gpu_error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Work for the host that waits its turn in a stream.
struct HostCall {
  void (*run)(HostCall*);
};

/// A stream callback of either platform.
template <class Stream, class Error>
void run_host_call(Stream /*stream*/, Error /*status*/, void* call) {
  static_cast<HostCall*>(call)->run(static_cast<HostCall*>(call));
}

/// Calls a function whose first parameter points to a handle or enum of the platform's own type.
template <class Own, class Plain, class Function, class... Arguments>
int with_output(Plain* output, Function function, Arguments... arguments) {
  auto own = static_cast<Own>(*output);
  const auto error = static_cast<int>(function(&own, arguments...));
  if (error == 0) *output = static_cast<Plain>(own);
  return error;
}

struct LaunchShape {
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;
  unsigned lds_bytes;
};

/// All that kernsel asks of HIP or CUDA. It names no type of theirs, so the code above it is
/// compiled once for both, and a table can also be filled from a library found at run time.
/// An `int` that is returned is the platform's error, and 0 is success.
struct GpuCalls {
  bool is_nvidia;

  Result<Device> (*device)(int ordinal);
  Result<std::string> (*version)();
  /// Where hipRTC or NVRTC may be, as dlopen takes it, the likeliest first.
  std::vector<std::string> (*compiler_files)();

  const char* (*error_text)(int error);
  int (*take_last_error)();
  int (*get_device)(int* ordinal);
  int (*set_device)(int ordinal);
  int (*exchange_capture_mode)(int* mode);

  int (*create_stream)(void** stream);  ///< One that does not wait for the null stream.
  int (*destroy_stream)(void* stream);
  int (*synchronize_stream)(void* stream);
  int (*is_capturing)(void* stream, bool* capturing);
  int (*call_on_host)(void* stream, HostCall* call);

  int (*allocate)(void** memory, std::size_t bytes);
  int (*free)(void* memory);
  int (*copy)(void* to, const void* from, std::size_t bytes, void* stream);
  int (*fill)(void* to, int value, std::size_t bytes, void* stream);

  int (*create_event)(void** event);  ///< One for timing.
  int (*destroy_event)(void* event);
  int (*record_event)(void* event, void* stream);
  int (*synchronize_event)(void* event);
  int (*milliseconds_between)(float* time, void* start, void* stop);

  int (*load_module)(void** module, const void* image);
  int (*unload_module)(void* module);
  /// The function may then be launched with all of the device's LDS.
  int (*find_function)(void** function, void* module, const char* symbol);
  int (*launch)(void* function, const LaunchShape& shape, void* stream, void** arguments);

  /// For destructors, which have nobody to tell. The error must not be blamed on a later launch.
  void pass_over(int error) const {
    if (error != 0) take_last_error();
  }

  Status status(int error, std::string_view attempt) const {
    if (error == 0) return {};
    take_last_error();
    return gpu_failure(is_nvidia ? "CUDA" : "HIP", error, error_text(error), attempt);
  }

  /// `call` is the function's name less its prefix: `Malloc`.
  Status status_of(std::string_view call, int error) const {
    if (error == 0) return {};
    return status(error, fmt::format("{}{}", is_nvidia ? "cuda" : "hip", call));
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
