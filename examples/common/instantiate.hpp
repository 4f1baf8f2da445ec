// What a file of kernels needs to launch them. It knows no engine, so a change to an engine's rules
// recompiles no device code.
#pragma once

#include <hip/hip_runtime.h>

#include <kernsel/knobs/constants.hpp>

#include "data_type.hpp"
#include "wave.hpp"

namespace gpu {

/// Returns `launch(element)`, with an element of the type that `type` names.
template <class Launch>
kernsel::Status with_type(DataType type, Launch launch) {
  return type == DataType::f32 ? launch(float{}) : launch(Half{});
}

/// For a combination of constants that the engine's rules leave out.
inline kernsel::Status not_compiled() {
  return kernsel::fail(kernsel::Error::literal(kernsel::ErrorCode::refused, "it is not compiled"));
}

inline kernsel::Status launched(hipError_t error) {
  if (error == hipSuccess) return {};
  return kernsel::fail(
      kernsel::Error::literal(kernsel::ErrorCode::runtime, hipGetErrorString(error))
          .at("launching a kernel"));
}

template <class... Parameters, class... Arguments>
kernsel::Status launch(void (*kernel)(Parameters...), std::int64_t blocks, int threads,
                       hipStream_t stream, const Arguments&... arguments) {
  if (blocks > 0x7FFFFFFF) return launched(hipErrorInvalidConfiguration);
  hipLaunchKernelGGL(kernel, dim3(static_cast<unsigned>(blocks)),
                     dim3(static_cast<unsigned>(threads)), 0, stream, arguments...);
  return launched(hipGetLastError());
}

}  // namespace gpu
