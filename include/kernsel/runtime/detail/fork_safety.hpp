#pragma once

#include <cstdint>

#include <dlfcn.h>

#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

// Each asks a library that is already loaded a question that does not start it.

template <class Function, class... Arguments>
int ask_if_loaded(const char* library, const char* name, int otherwise, Arguments... arguments) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return otherwise;
  auto* const function = reinterpret_cast<Function*>(dlsym(handle, name));
  const int answer = function != nullptr ? function(arguments...) : otherwise;
  dlclose(handle);
  return answer;
}

/// HIP on an AMD GPU starts the HSA runtime, whose every call fails until then.
inline bool has_started_hip() {
  constexpr int major_version = 0;
  std::uint16_t version = 0;
  return ask_if_loaded<int(int, void*)>("libhsa-runtime64.so.1", "hsa_system_get_info", 1,
                                        major_version, &version) == 0;
}

inline bool has_started_cuda() {
  int count = 0;
  return ask_if_loaded<int(int*)>("libcuda.so.1", "cuDeviceGetCount", 1, &count) == 0;
}

/// Also after MPI_Finalize.
inline bool has_started_mpi() {
  auto* const ask = reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, "MPI_Initialized"));
  int started = 0;
  return ask != nullptr && ask(&started) == 0 && started != 0;
}

/// Fails if this process has started something that a forked child could not use.
inline Status check_fork_is_safe() {
  if (const bool hip = has_started_hip(); hip || has_started_cuda()) {
    return fail(ErrorCode::invalid_value,
                "this process has started {0}, which does not survive a fork: make an isolated "
                "tuner before the first {0} call",
                hip ? "HIP" : "CUDA");
  }
  if (has_started_mpi()) {
    return fail(ErrorCode::invalid_value,
                "this process has started MPI, which does not survive a fork: make an isolated "
                "tuner before MPI_Init");
  }
  return {};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
