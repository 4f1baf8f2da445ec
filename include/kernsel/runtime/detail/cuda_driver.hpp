#pragma once

#include <dlfcn.h>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A function of NVIDIA's driver. It is not linked, so that a program also starts where there is
/// none. Its errors have the numbers of the CUDA runtime's.
template <class... Parameters>
class DriverCall {
 public:
  explicit DriverCall(const char* name) {
    if (void* const driver = dlopen("libcuda.so.1", RTLD_LAZY)) {
      function_ = reinterpret_cast<int (*)(Parameters...)>(dlsym(driver, name));
    }
  }

  int operator()(Parameters... arguments) const {
    constexpr int insufficient_driver = 35;
    return function_ != nullptr ? function_(arguments...) : insufficient_driver;
  }

 private:
  int (*function_)(Parameters...) = nullptr;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
