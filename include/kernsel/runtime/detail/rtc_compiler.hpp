#pragma once

#include <clocale>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include <sys/stat.h>
#include <unistd.h>

#include <kernsel/runtime/detail/fork_safety.hpp>
#include <kernsel/runtime/detail/gpu_calls.hpp>
#include <kernsel/runtime/detail/rtc_library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The process's hipRTC or NVRTC, for many threads at once. Nothing here starts HIP or CUDA.
class RtcCompiler {
 public:
  /// `linked` is a function of the library that the program was linked with, if any.
  static Result<RtcCompiler*> find(const GpuCalls& calls, const void* linked = nullptr) {
    std::vector<std::string> files = calls.compiler_files();
    if (linked != nullptr) files.insert(files.begin(), file_of(linked));
    for (const std::string& file : files) {
      const RtcLibrary library(dlopen(file.c_str(), RTLD_LAZY), calls.is_nvidia);
      if (library.handle() == nullptr || library.function("Version") == nullptr) continue;
      // A loaded library belongs to the whole process, and stays until it ends.
      static std::mutex mutex;
      static auto& compilers = *new std::map<void*, RtcCompiler>;
      const std::lock_guard lock(mutex);
      return &compilers.try_emplace(library.handle(), library, calls.is_nvidia).first->second;
    }
    return fail(ErrorCode::runtime, "{} was not found as {}", calls.is_nvidia ? "NVRTC" : "hipRTC",
                join(files, ", "));
  }

  RtcCompiler(RtcLibrary library, bool is_nvidia)
      : library_(library),
        is_nvidia_(is_nvidia),
        file_(file_of(library.function("Version"))),
        idle_{library} {
    static_cast<void>(library.call("Version", &version_.first, &version_.second));
  }

  /// hipRTC's own number stays the same from one release of ROCm to the next, and asking HIP for
  /// its version starts it. The library's file tells them apart.
  [[nodiscard]] std::string version() const {
    struct stat facts {};
    if (::stat(file_.c_str(), &facts) != 0) facts.st_size = 0;
    return fmt::format("{} {}.{} in {} of {} bytes", is_nvidia_ ? "NVRTC" : "hipRTC",
                       version_.first, version_.second, file_.substr(file_.rfind('/') + 1),
                       facts.st_size);
  }

  Result<RtcCode> compile(const RtcFile& source, const std::vector<RtcFile>& headers,
                          std::vector<std::string> options, const std::string& kernel) {
    if (is_nvidia_) {
      // From 12.9 on, NVRTC starts CUDA for the sake of its cache.
      if (version_ >= std::pair(12, 9) && !has_started_cuda()) options.emplace_back("--no-cache");
      return library_.compile(source, headers, options, kernel);
    }
    const Turn turn(*this);
    // LLVM replaces the thread's signal stack, which its owner, such as a sanitizer, later frees.
    stack_t signal_stack{};
    const bool has_stack = sigaltstack(nullptr, &signal_stack) == 0;
    Result<RtcCode> code = turn.library.compile(source, headers, options, kernel);
    if (has_stack) sigaltstack(&signal_stack, nullptr);
    return code;
  }

 private:
  /// hipRTC holds one lock throughout a compilation. So a thread that finds it busy loads a copy
  /// with locks of its own. Each copy takes from the little thread-local memory that the C library
  /// keeps for all that is loaded later, so there are few. Before glibc 2.34 a copy could not start
  /// threads.
  static constexpr int most_copies = __GLIBC_PREREQ(2, 34) ? 2 : 0;

  struct Turn {
    explicit Turn(RtcCompiler& of) : compiler(of), library(of.take()) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      const std::lock_guard lock(compiler.mutex_);
      const bool is_first = library.handle() == compiler.library_.handle();
      compiler.idle_.insert(is_first ? compiler.idle_.end() : compiler.idle_.begin(), library);
      compiler.freed_.notify_one();
    }

    RtcCompiler& compiler;
    RtcLibrary library;
  };

  RtcLibrary take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty() && copies_ < most_copies) {
      ++copies_;
      if (void* const copy = dlmopen(LM_ID_NEWLM, file_.c_str(), RTLD_LAZY)) {
        idle_.emplace_back(copy, false);
      }
    }
    freed_.wait(lock, [&] { return !idle_.empty(); });
    const RtcLibrary taken = idle_.back();
    idle_.pop_back();
    if (taken.handle() != library_.handle()) introduce_thread(taken.handle());
    return taken;
  }

  /// A copy has its own C library, which has seen neither this thread start nor later calls of
  /// setenv.
  static void introduce_thread(void* copy) {
    reinterpret_cast<locale_t (*)(locale_t)>(dlsym(copy, "uselocale"))(LC_GLOBAL_LOCALE);
    *static_cast<char***>(dlsym(copy, "environ")) = environ;
  }

  static std::string file_of(const void* function) {
    Dl_info place{};
    if (dladdr(function, &place) == 0) return {};
    const std::unique_ptr<char, void (*)(void*)> path(realpath(place.dli_fname, nullptr),
                                                      std::free);
    return path ? path.get() : place.dli_fname;
  }

  RtcLibrary library_;
  bool is_nvidia_;
  std::string file_;
  std::pair<int, int> version_;

  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<RtcLibrary> idle_;  ///< The first library is last, if it is idle.
  int copies_ = 0;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
