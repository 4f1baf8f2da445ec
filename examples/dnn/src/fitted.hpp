// The source that hipRTC compiles.
#pragma once

#include <array>

#include <kernsel/runtime/hip_rtc.hpp>

namespace dnn {

/// fitted.hip and its headers, which the build puts into the program as text.
kernsel::RtcProgram fitted_program(std::string cache_folder);

/// By operation, and then by type.
inline constexpr std::array<const char*, 4> fitted_kernels{
    "fitted<dnn::Softmax, 4>", "fitted<dnn::Softmax, 2>", "fitted<dnn::RmsNorm, 4>",
    "fitted<dnn::RmsNorm, 2>"};

}  // namespace dnn
