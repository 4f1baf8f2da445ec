// Turns run-time values into template arguments. The kernels' files use this, not kernsel's
// `constants`, so that a change to an engine's rules recompiles no device code.
#pragma once

#include <type_traits>

#include <hip/hip_runtime.h>

#include "data_type.hpp"
#include "wave.hpp"

namespace gpu {

/// Returns `launch(constant)` for the choice that equals `value`.
template <int... Choices, class Launch>
hipError_t with_constant(int value, Launch launch) {
  hipError_t status = hipErrorInvalidValue;
  ((value == Choices ? void(status = launch(std::integral_constant<int, Choices>{})) : void()),
   ...);
  return status;
}

/// Returns `launch(element)`, with an element of the type that `type` names.
template <class Launch>
hipError_t with_type(DataType type, Launch launch) {
  return type == DataType::f32 ? launch(float{}) : launch(Half{});
}

template <class... Parameters, class... Arguments>
hipError_t launch(void (*kernel)(Parameters...), std::int64_t blocks, int threads,
                  hipStream_t stream, const Arguments&... arguments) {
  if (blocks > 0x7FFFFFFF) return hipErrorInvalidConfiguration;
  hipLaunchKernelGGL(kernel, dim3(static_cast<unsigned>(blocks)),
                     dim3(static_cast<unsigned>(threads)), 0, stream, arguments...);
  return hipGetLastError();
}

}  // namespace gpu
