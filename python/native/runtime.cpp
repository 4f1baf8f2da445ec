// The extension links neither HIP nor CUDA. It calls the one that the process has loaded.

#include <map>

#include <dlfcn.h>

#include <kernsel/runtime/detail/gpu_runtime.hpp>
#include <kernsel/runtime/detail/pci.hpp>
#include <kernsel/runtime/host.hpp>

#include "binding.hpp"

namespace kernsel::python {
namespace {

/// HIP, or NVIDIA's driver, whose functions take the same arguments under other names.
struct Platform {
  void* library = nullptr;
  bool is_nvidia = false;
  std::vector<std::string> compiler_files;
  Device device;  ///< Of the runtime that is being made.
  detail::GpuCalls calls{};
  /// Each keeps its comparing kernel, which is slow to compile.
  std::map<int, SharedRuntime> runtimes;
};

/// A process has one, and may end its GPUs before it would destroy this.
Platform& platform() {
  static Platform& only = *new Platform;
  return only;
}

/// Each argument must have its parameter's type.
template <class... Arguments>
int call(const char* in_hip, const char* in_cuda, Arguments... arguments) {
  constexpr int not_found = 500;  // On both platforms.
  void* const function = dlsym(platform().library, platform().is_nvidia ? in_cuda : in_hip);
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
                             : not_found;
}

/// The driver has contexts where the others have a current device, and a new thread has none.
void adapt_to_the_driver(detail::GpuCalls& calls) {
  calls.error_text = [](int error) {
    const char* text = nullptr;
    return call("", "cuGetErrorString", error, &text) == 0 ? text : "unknown error";
  };
  calls.take_last_error = [] { return 0; };
  calls.get_device = [](int* ordinal) {
    if (call("", "cuCtxGetDevice", ordinal) != 0) *ordinal = -1;
    return 0;
  };
  calls.set_device = [](int ordinal) {
    void* context = nullptr;
    const int error = call("", "cuDevicePrimaryCtxRetain", &context, ordinal);
    return error != 0 ? error : call("", "cuCtxSetCurrent", context);
  };
}

/// Streams are the caller's own, so there are no calls to make or capture them.
detail::GpuCalls loaded_calls() {
  detail::GpuCalls calls{};
  calls.is_nvidia = platform().is_nvidia;
  calls.device = [](int) -> Result<Device> { return platform().device; };
  calls.compiler_files = [] { return platform().compiler_files; };

  calls.error_text = [](int error) {
    return reinterpret_cast<const char* (*)(int)>(dlsym(platform().library, "hipGetErrorString"))(
        error);
  };
  calls.take_last_error = [] { return call("hipGetLastError", ""); };
  calls.get_device = [](int* ordinal) { return call("hipGetDevice", "", ordinal); };
  calls.set_device = [](int ordinal) { return call("hipSetDevice", "", ordinal); };
  if (calls.is_nvidia) adapt_to_the_driver(calls);
  calls.exchange_capture_mode = [](int* mode) {
    return call("hipThreadExchangeStreamCaptureMode", "cuThreadExchangeStreamCaptureMode", mode);
  };

  calls.synchronize_stream = [](void* stream) {
    return call("hipStreamSynchronize", "cuStreamSynchronize", stream);
  };
  calls.call_on_host = [](void* stream, detail::HostCall* work) {
    return call("hipStreamAddCallback", "cuStreamAddCallback", stream,
                &detail::run_host_call<void*, int>, static_cast<void*>(work), 0U);
  };

  calls.allocate = [](void** memory, std::size_t bytes) {
    return call("hipMalloc", "cuMemAlloc_v2", memory, bytes);
  };
  calls.free = [](void* memory) { return call("hipFree", "cuMemFree_v2", memory); };
  calls.copy = [](void* to, const void* from, std::size_t bytes, void* stream) {
    constexpr int either_side = 4;
    return platform().is_nvidia ? call("", "cuMemcpyAsync", to, from, bytes, stream)
                                : call("hipMemcpyAsync", "", to, from, bytes, either_side, stream);
  };
  calls.fill = [](void* to, int value, std::size_t bytes, void* stream) {
    return call("hipMemsetD8Async", "cuMemsetD8Async", to, static_cast<unsigned char>(value), bytes,
                stream);
  };

  calls.create_event = [](void** event) {
    return call("hipEventCreateWithFlags", "cuEventCreate", event, 0U);
  };
  calls.destroy_event = [](void* event) {
    return call("hipEventDestroy", "cuEventDestroy_v2", event);
  };
  calls.record_event = [](void* event, void* stream) {
    return call("hipEventRecord", "cuEventRecord", event, stream);
  };
  calls.synchronize_event = [](void* event) {
    return call("hipEventSynchronize", "cuEventSynchronize", event);
  };
  calls.milliseconds_between = [](float* time, void* start, void* stop) {
    return call("hipEventElapsedTime", "cuEventElapsedTime", time, start, stop);
  };

  calls.load_module = [](void** module, const void* image) {
    return call("hipModuleLoadData", "cuModuleLoadData", module, image);
  };
  calls.unload_module = [](void* module) {
    return call("hipModuleUnload", "cuModuleUnload", module);
  };
  calls.find_function = [](void** function, void* module, const char* symbol) {
    return call("hipModuleGetFunction", "cuModuleGetFunction", function, module, symbol);
  };
  calls.launch = [](void* function, const detail::LaunchShape& shape, void* stream,
                    void** arguments) {
    return call("hipModuleLaunchKernel", "cuLaunchKernel", function, shape.blocks[0],
                shape.blocks[1], shape.blocks[2], shape.threads[0], shape.threads[1],
                shape.threads[2], shape.lds_bytes, stream, arguments, static_cast<void**>(nullptr));
  };
  return calls;
}

/// A GPU's ordinal, the file of its platform's library, and where its compiler may be.
using GpuFacts = std::tuple<int, std::string, std::vector<std::string>>;

SharedRuntime loaded_runtime(const GpuFacts& facts, const Device& device) {
  const auto& [ordinal, file, compiler_files] = facts;
  Platform& loaded = platform();
  if (loaded.library == nullptr) {
    loaded.library = dlopen(file.c_str(), RTLD_LAZY);
    if (loaded.library == nullptr) raise({ErrorCode::runtime, dlerror()});
    loaded.is_nvidia = dlsym(loaded.library, "hipInit") == nullptr;
    loaded.compiler_files = compiler_files;
    loaded.calls = loaded_calls();
  }
  loaded.device = device;
  SharedRuntime& runtime = loaded.runtimes[ordinal];
  if (!runtime) runtime = value_of(detail::gpu_runtime(loaded.calls, ordinal, ""));
  return runtime;
}

/// A runtime with Python's stream and memory. So buffers can be seen as arrays, and come from the
/// pool that may hold all of a GPU's memory.
class PythonRuntime final : public Runtime {
 public:
  explicit PythonRuntime(nb::handle place)
      : place_(place),
        device_(device_of(nb::cast<DeviceFacts>(place.attr("device")))),
        stream_(reinterpret_cast<void*>(nb::cast<std::uintptr_t>(place.attr("stream")))) {
    const auto gpu = nb::cast<std::optional<GpuFacts>>(place.attr("gpu")());
    inner_ = gpu ? loaded_runtime(*gpu, device_) : host_runtime(1);
    std::tie(versions_.runtime, versions_.compiler) =
        nb::cast<std::pair<std::string, std::string>>(place.attr("versions")());
  }

  [[nodiscard]] const Device& device() const override { return device_; }
  Result<Versions> versions() const override { return versions_; }
  Result<OwnedStream> create_stream() override { return OwnedStream(stream_, nullptr); }
  Status synchronize(AnyStream stream) override { return inner_->synchronize(stream); }
  /// Python does not tune while it is.
  Result<bool> is_capturing(AnyStream /*stream*/) override { return false; }

  Result<Buffer> allocate(std::size_t bytes) override {
    if (bytes == 0) return Buffer();
    const nb::gil_scoped_acquire held;
    const auto address = nb::cast<std::uintptr_t>(place_.attr("allocate")(bytes));
    if (address == 0) return fail(ErrorCode::runtime, "{} bytes could not be allocated", bytes);
    return Buffer(reinterpret_cast<void*>(address), bytes, {nullptr, release, place_.ptr()});
  }

  Status copy(void* to, const void* from, std::size_t bytes, AnyStream stream) override {
    return inner_->copy(to, from, bytes, stream);
  }
  Status fill(void* to, std::uint8_t value, std::size_t bytes, AnyStream stream) override {
    return inner_->fill(to, value, bytes, stream);
  }
  Result<std::unique_ptr<Timer>> create_timer() override { return inner_->create_timer(); }

 private:
  /// It runs no code of Python's, in which a signal could raise an exception.
  static void release(const void* place, void* data) {
    const nb::gil_scoped_acquire held;
    const nb::handle owner(static_cast<const PyObject*>(place));
    owner.attr("blocks").attr("pop")(reinterpret_cast<std::uintptr_t>(data), nb::none());
  }

  Result<std::shared_ptr<void>> become_current() override { return detail::make_current(*inner_); }
  [[nodiscard]] detail::ForgetError error_forgetter() const override {
    return detail::error_forgetter(*inner_);
  }
  Result<detail::BuiltKernel> build(const std::string& source, const std::string& name) override {
    return detail::build_kernel(*inner_, source, name);
  }

  nb::handle place_;
  Device device_;
  AnyStream stream_;
  Versions versions_;
  SharedRuntime inner_;
};

}  // namespace

Device device_of(const DeviceFacts& facts) {
  Device device = value_of(named_device(std::get<0>(facts)));
  std::tie(std::ignore, device.l2_bytes, device.lds_bytes) = facts;
  return device;
}

SharedRuntime runtime_of(nb::handle place) { return std::make_shared<PythonRuntime>(place); }

void bind_runtime(nb::module_& module) {
  module.def("host_device", [] {
    const Device device = host_runtime()->device();
    return DeviceFacts{device.name(), device.l2_bytes, 0};
  });
  module.def("chip_in_slot", detail::chip_in_slot);
}

}  // namespace kernsel::python
