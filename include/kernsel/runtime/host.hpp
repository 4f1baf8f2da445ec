#pragma once

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <kernsel/runtime/detail/thread_pool.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// Where CPU kernels run. Their work is done when the launch returns. The null stream
/// has no pool, and runs everything on the calling thread.
class HostStream {
 public:
  HostStream() = default;
  HostStream(AnyStream stream) : pool_(stream) {}
  operator AnyStream() const { return pool_; }

  [[nodiscard]] std::size_t threads() const { return pool_ == nullptr ? 1 : (*pool_)->size(); }

  /// Calls `body(index)`, which must not throw, for each index below `count`, on the pool's
  /// threads. Indices are handed out one at a time, so each should stand for a microsecond of work
  /// or more.
  template <class Body>
  void parallel_for(std::size_t count, const Body& body) const {
    if (pool_ == nullptr) {
      for (std::size_t index = 0; index < count; ++index) body(index);
      return;
    }
    const auto call = [](const void* context, std::size_t index) {
      (*static_cast<const Body*>(context))(index);
    };
    (*pool_)->run(count, call, &body);
  }

 private:
  // Each stream has its own reference to the pool, whose address tells streams apart.
  std::shared_ptr<detail::ThreadPool>* pool_ = nullptr;
};

namespace detail {

inline Result<Buffer> allocate_on_host(std::size_t bytes) {
  if (bytes == 0) return Buffer();
  void* data = nullptr;
  if (posix_memalign(&data, 256, bytes) != 0) {
    return fail(ErrorCode::runtime, "the host could not allocate {} bytes", bytes);
  }
  return Buffer(data, bytes, [](void* memory) { std::free(memory); });
}

/// Zero where the system does not say.
inline std::size_t host_cache_bytes([[maybe_unused]] int level) {
#ifdef _SC_LEVEL2_CACHE_SIZE
  const long bytes = sysconf(level == 2 ? _SC_LEVEL2_CACHE_SIZE : _SC_LEVEL3_CACHE_SIZE);
  return static_cast<std::size_t>(std::max(bytes, 0L));
#else
  return 0;
#endif
}

inline std::uint32_t usable_cores() {
#ifdef CPU_COUNT
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) {
    return static_cast<std::uint32_t>(CPU_COUNT(&cores));
  }
#endif
  return static_cast<std::uint32_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

class HostTimer final : public Timer {
 public:
  Result<Sample> time(AnyStream stream, const std::function<Status()>& work,
                      SampleOptions options) override {
    if (options.cache_mode == CacheMode::cold) KERNSEL_TRY(evict_caches(stream));
    const auto start = std::chrono::steady_clock::now();
    KERNSEL_TRY(work());
    const auto elapsed = std::chrono::steady_clock::now() - start;
    return Sample{std::chrono::duration<double, std::micro>(elapsed).count(), true};
  }

 private:
  Status evict_caches(HostStream stream) {
    constexpr std::size_t mib = std::size_t{1} << 20U;
    constexpr std::size_t line = 64;
    if (filler_.size() == 0) {
      const std::size_t caches = host_cache_bytes(3) + host_cache_bytes(2) * stream.threads();
      KERNSEL_ASSIGN(filler_, allocate_on_host(std::clamp(caches, 32 * mib, 512 * mib)));
    }
    // One plain store for each line: memset would bypass the cache at this size.
    stream.parallel_for(filler_.size() / mib, [&](std::size_t part) {
      volatile char* const bytes = filler_.as<char>() + part * mib;
      for (std::size_t offset = 0; offset < mib; offset += line) bytes[offset] = 1;
    });
    return {};
  }

  Buffer filler_;
};

class HostRuntime final : public Runtime {
 public:
  explicit HostRuntime(std::uint32_t threads) : pool_(std::make_shared<ThreadPool>(threads)) {
    utsname system{};
    device_.architecture = uname(&system) == 0 ? system.machine : "host";
    device_.cu_count = threads;
    device_.xcd_count = 1;
    device_.l2_bytes = host_cache_bytes(2);
  }

  [[nodiscard]] const Device& device() const override { return device_; }
  Result<Versions> versions() const override { return Versions{"host", compiler_version()}; }

  Result<OwnedStream> create_stream() override {
    const auto reference = std::make_shared<std::shared_ptr<ThreadPool>>(pool_);
    return OwnedStream(reference.get(), reference);
  }

  Status synchronize(AnyStream /*stream*/) override { return {}; }
  Result<bool> is_capturing(AnyStream /*stream*/) override { return false; }
  Result<Buffer> allocate(std::size_t bytes) override { return allocate_on_host(bytes); }

  Status copy(void* to, const void* from, std::size_t bytes, AnyStream /*stream*/) override {
    if (bytes != 0) std::memcpy(to, from, bytes);
    return {};
  }

  Status fill(void* to, std::uint8_t value, std::size_t bytes, AnyStream /*stream*/) override {
    if (bytes != 0) std::memset(to, value, bytes);
    return {};
  }

  Result<std::unique_ptr<Timer>> create_timer() override {
    return std::unique_ptr<Timer>(new HostTimer());
  }

 private:
  Device device_;
  std::shared_ptr<ThreadPool> pool_;
};

}  // namespace detail

/// The CPU, as a device such as `x86_64:16` with one CU for each thread. Zero threads means one for
/// each core that the process may use. The threads start with the first parallel loop.
[[nodiscard]] inline SharedRuntime host_runtime(std::uint32_t threads = 0) {
  return std::make_shared<detail::HostRuntime>(threads == 0 ? detail::usable_cores() : threads);
}

KERNSEL_DETAIL_END_NAMESPACE
