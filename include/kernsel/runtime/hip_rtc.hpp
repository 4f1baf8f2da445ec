#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

#include <kernsel/core/log.hpp>
#include <kernsel/runtime/detail/code_cache.hpp>
#include <kernsel/runtime/detail/rtc_compiler.hpp>
#include <kernsel/runtime/hip_device.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct RtcOptions {
  /// Where compiled code is kept between runs; it is made if need be. Empty keeps none. Whoever
  /// can write there can make the program run any kernel.
  std::string cache_folder = {};
  /// The cache sees a change to these, and not to a header that is found on disk.
  std::vector<RtcFile> headers = {};
  std::vector<std::string> compiler_options = {"-std=c++17"};
  Logger logger = {};  ///< Told, once, if the cache cannot be written.
};

struct RtcGrid {
  dim3 blocks;
  dim3 threads;  ///< Of one block.
  std::uint32_t lds_bytes = 0;
};

/// A compiled kernel, loaded on one GPU. Copies share it.
class RtcKernel {
 public:
  RtcKernel(hipFunction_t function, std::shared_ptr<void> module)
      : function_(function), module_(std::move(module)) {}

  /// Each argument must have exactly the type of the kernel's parameter: nothing converts them.
  template <class... Arguments>
  Status launch(const RtcGrid& grid, hipStream_t stream, Arguments... arguments) const {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...),
                  "a kernel's arguments are copied as bytes");
    std::array<void*, sizeof...(Arguments) + 1> pointers{&arguments..., nullptr};
    return hip_status(hipModuleLaunchKernel(function_, grid.blocks.x, grid.blocks.y, grid.blocks.z,
                                            grid.threads.x, grid.threads.y, grid.threads.z,
                                            grid.lds_bytes, stream, pointers.data(), nullptr),
                      "hipModuleLaunchKernel");
  }

  [[nodiscard]] hipFunction_t function() const { return function_; }

 private:
  hipFunction_t function_;
  std::shared_ptr<void> module_;
};

/// Source text that hipRTC compiles once for each set of definitions. Making one calls no HIP
/// function. It is thread-safe, and copies share what is loaded.
class RtcProgram {
 public:
  explicit RtcProgram(RtcFile source, RtcOptions options = {}) : state_(std::make_shared<State>()) {
    state_->source = std::move(source);
    state_->options = std::move(options);
  }

  /// Compiles `kernel`, a name such as `scale` or `scale<float>`, or finds it in the cache. Each
  /// knob is a macro in capitals: `tile_m` is `TILE_M`. This needs no GPU, so it can fill a cache.
  [[nodiscard]] Result<RtcCode> compile(const Device& device, const std::string& kernel,
                                        const Setting& definitions = {}) const {
    const RtcOptions& options = state_->options;
    const std::vector<std::string> words = command(device, definitions);
    if (options.cache_folder.empty()) {
      return detail::rtc_compile(state_->source, options.headers, words, kernel);
    }
    const detail::CodeCache cache(options.cache_folder);
    KERNSEL_ASSIGN(std::string key, detail::rtc_version());
    key += request_key(kernel, words) + piece(state_->source.name) + piece(state_->source.text);
    for (const RtcFile& header : options.headers) key += piece(header.name) + piece(header.text);
    if (const std::optional<std::string> kept = cache.find(key)) {
      const std::size_t end = kept->find('\n');
      return RtcCode{kept->substr(0, end), kept->substr(end + 1), true};
    }
    KERNSEL_ASSIGN(RtcCode code,
                   detail::rtc_compile(state_->source, options.headers, words, kernel));
    const Status written = cache.keep(key, code.symbol + '\n' + code.image);
    if (!written && state_->warned.first()) {
      detail::log(options.logger, Severity::warning,
                  fmt::format("compiled code is not kept: {}", written.error().message()));
    }
    return code;
  }

  /// The same, loaded on the calling thread's current GPU, which `device` describes. Call it from
  /// an engine's `prepare`, and keep the kernel: asking again is quick, but not free.
  [[nodiscard]] Result<RtcKernel> kernel(const Device& device, const std::string& name,
                                         const Setting& definitions = {}) const {
    int ordinal = 0;
    KERNSEL_TRY(hip_status(hipGetDevice(&ordinal), "hipGetDevice"));
    const std::pair key(ordinal, request_key(name, command(device, definitions)));
    std::unique_lock lock(state_->mutex);
    if (const auto known = state_->loaded.find(key); known != state_->loaded.end()) {
      return known->second;
    }
    lock.unlock();
    KERNSEL_ASSIGN(RtcCode code, compile(device, name, definitions));
    KERNSEL_ASSIGN(const RtcKernel loaded, load(std::move(code), ordinal));
    lock.lock();
    return state_->loaded.emplace(key, loaded).first->second;
  }

 private:
  struct State {
    RtcFile source;
    RtcOptions options;
    detail::Once warned;
    std::mutex mutex;
    std::map<std::pair<int, std::string>, RtcKernel> loaded;
  };

  /// HIP may read the image when a kernel is first used, so it lives as long as the module.
  struct Module {
    std::string image;
    hipModule_t handle = nullptr;

    ~Module() {
      if (handle != nullptr) detail::pass_over(hipModuleUnload(handle));
    }
  };

  static Result<RtcKernel> load(RtcCode code, int ordinal) {
    detail::GpuScope scope;
    KERNSEL_TRY(scope.relax_capture());
    // On NVIDIA's platform a thread has no context for modules until it sets a device.
    KERNSEL_TRY(hip_status(hipSetDevice(ordinal), "hipSetDevice"));
    const auto module = std::make_shared<Module>();
    module->image = std::move(code.image);
    KERNSEL_TRY(
        hip_status(hipModuleLoadData(&module->handle, module->image.data()), "hipModuleLoadData"));
    hipFunction_t function = nullptr;
    KERNSEL_TRY(hip_status(hipModuleGetFunction(&function, module->handle, code.symbol.c_str()),
                           fmt::format("finding {} with hipModuleGetFunction", code.symbol)));
    return RtcKernel(function, module);
  }

  [[nodiscard]] std::vector<std::string> command(const Device& device,
                                                 const Setting& definitions) const {
    std::vector<std::string> words = state_->options.compiler_options;
    words.push_back("--gpu-architecture=" + device.architecture);
    for (const Assignment& each : definitions) words.push_back(detail::rtc_definition(each));
    return words;
  }

  /// With its length in front, no text can pass for two.
  static std::string piece(std::string_view text) {
    return fmt::format("\n{} {}", text.size(), text);
  }

  static std::string request_key(std::string_view kernel, const std::vector<std::string>& words) {
    std::string key = piece(kernel) + piece(std::to_string(words.size()));
    for (const std::string& word : words) key += piece(word);
    return key;
  }

  std::shared_ptr<State> state_;
};

KERNSEL_DETAIL_END_NAMESPACE
