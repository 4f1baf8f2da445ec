#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <kernsel/core/device.hpp>
#include <kernsel/core/error.hpp>
#include <kernsel/core/stream.hpp>
#include <kernsel/runtime/cache_mode.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

/// Frees with one function or the other.
struct BufferRelease {
  void (*plain)(void* data);
  void (*with_context)(const void* context, void* data);
  const void* context;

  void operator()(void* data) const {
    plain != nullptr ? plain(data) : with_context(context, data);
  }
};

}  // namespace detail

/// Memory of a runtime's device, aligned to 256 bytes and freed with this object.
class Buffer {
 public:
  using Release = void (*)(void*);

  Buffer() = default;
  Buffer(void* data, std::size_t size, Release release)
      : Buffer(data, size, detail::BufferRelease{release, nullptr, nullptr}) {}
  Buffer(void* data, std::size_t size, detail::BufferRelease release)
      : data_(data, release), size_(size) {}

  [[nodiscard]] void* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return data_ ? size_ : 0; }

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data());
  }

 private:
  std::unique_ptr<void, detail::BufferRelease> data_;
  std::size_t size_ = 0;
};

/// A stream that is destroyed with the last copy of this object.
class OwnedStream {
 public:
  OwnedStream() = default;
  OwnedStream(AnyStream stream, std::shared_ptr<void> owner)
      : stream_(stream), owner_(std::move(owner)) {}

  [[nodiscard]] AnyStream get() const { return stream_; }
  operator AnyStream() const { return stream_; }

 private:
  AnyStream stream_;
  std::shared_ptr<void> owner_;
};

/// The software behind a measurement.
struct Versions {
  std::string runtime;
  std::string compiler;
};

struct SampleOptions {
  CacheMode cache_mode = CacheMode::warm;
  /// Hold the stream until all the work is queued, so that the host's delays are not timed.
  bool hide_host_latency = true;
};

struct Sample {
  double time_us = 0;
  /// False if host latency is in the time: it was not to be hidden, or the work synchronised or
  /// took so long to queue that the stream had to be let go.
  bool device_only = false;
};

/// Times work on a stream, for one thread at a time.
class Timer {
 public:
  virtual ~Timer() = default;

  /// Calls `work`, which queues any number of launches on the stream, and waits for them. A failure
  /// of `work` is returned as it is.
  virtual Result<Sample> time(AnyStream stream, const std::function<Status()>& work,
                              SampleOptions options) = 0;
};

class Runtime;

namespace detail {

/// Makes the runtime's device the calling thread's current one for as long as the result is kept.
/// Engines need that: HIP loads a module on the current GPU, and launches only there. The thread's
/// last error is forgotten.
inline Result<std::shared_ptr<void>> make_current(Runtime& runtime);

/// Reads and so clears the calling thread's last error. HIP 7 and CUDA keep an error until it is
/// read, so without this a launch is blamed for one that the application has already handled.
using ForgetError = int (*)();
/// Null if the runtime keeps no errors.
inline ForgetError error_forgetter(const Runtime& runtime);

using BuiltKernel =
    std::function<Status(unsigned blocks, unsigned threads, AnyStream stream, void** arguments)>;
/// Compiles and loads a kernel of kernsel's own, once for each name. Empty if there is no GPU.
inline Result<BuiltKernel> build_kernel(Runtime& runtime, const std::string& source,
                                        const std::string& name);

}  // namespace detail

/// One device and the means to run work on it: see host_runtime, hip_runtime and cuda_runtime.
/// Thread-safe.
class Runtime {
 public:
  virtual ~Runtime() = default;

  [[nodiscard]] virtual const Device& device() const = 0;
  virtual Result<Versions> versions() const = 0;

  virtual Result<OwnedStream> create_stream() = 0;
  /// Waits for the stream, and reports a launch of this thread that failed.
  virtual Status synchronize(AnyStream stream) = 0;
  /// Whether work on the stream is being recorded into a graph instead of run.
  virtual Result<bool> is_capturing(AnyStream stream) = 0;

  virtual Result<Buffer> allocate(std::size_t bytes) = 0;
  /// Queues a copy. Either side may be host or device memory; synchronize before reusing the first.
  virtual Status copy(void* to, const void* from, std::size_t bytes, AnyStream stream) = 0;
  /// Queues the setting of each byte.
  virtual Status fill(void* to, std::uint8_t value, std::size_t bytes, AnyStream stream) = 0;

  virtual Result<std::unique_ptr<Timer>> create_timer() = 0;

 private:
  friend Result<std::shared_ptr<void>> detail::make_current(Runtime& runtime);
  friend detail::ForgetError detail::error_forgetter(const Runtime& runtime);
  friend Result<detail::BuiltKernel> detail::build_kernel(Runtime& runtime,
                                                          const std::string& source,
                                                          const std::string& name);

  virtual Result<std::shared_ptr<void>> become_current() { return std::shared_ptr<void>(); }
  [[nodiscard]] virtual detail::ForgetError error_forgetter() const { return nullptr; }
  virtual Result<detail::BuiltKernel> build(const std::string& /*source*/,
                                            const std::string& /*name*/) {
    return detail::BuiltKernel();
  }
};

using SharedRuntime = std::shared_ptr<Runtime>;

namespace detail {

inline Result<std::shared_ptr<void>> make_current(Runtime& runtime) {
  return runtime.become_current();
}

inline ForgetError error_forgetter(const Runtime& runtime) { return runtime.error_forgetter(); }

inline Result<BuiltKernel> build_kernel(Runtime& runtime, const std::string& source,
                                        const std::string& name) {
  return runtime.build(source, name);
}

inline std::string compiler_version() {
#if defined(__NVCC__)
  return fmt::format("nvcc {}.{}.{}", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__,
                     __CUDACC_VER_BUILD__);
#elif defined(__clang__)
  return fmt::format("clang {}.{}.{}", __clang_major__, __clang_minor__, __clang_patchlevel__);
#else
  return fmt::format("gcc {}.{}.{}", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__);
#endif
}

}  // namespace detail

KERNSEL_DETAIL_END_NAMESPACE
