#pragma once

#include <memory>
#include <string>
#include <vector>

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>

#include <kernsel/core/device.hpp>
#include <kernsel/knobs/setting.hpp>
#include <kernsel/runtime/rtc_code.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Status rtc_status(hiprtcResult result, std::string_view attempt) {
  if (result == HIPRTC_SUCCESS) return {};
  return fail(ErrorCode::runtime, "{} failed: {}", attempt, hiprtcGetErrorString(result));
}

/// hipRTC's own number stays the same from one release of ROCm to the next, so HIP's goes with it.
inline Result<std::string> rtc_version() {
  int major = 0;
  int minor = 0;
  int runtime = 0;
  KERNSEL_TRY(rtc_status(hiprtcVersion(&major, &minor), "hiprtcVersion"));
  if (hipRuntimeGetVersion(&runtime) != hipSuccess) {
    static_cast<void>(hipGetLastError());
    runtime = HIP_VERSION;
  }
  return fmt::format("hipRTC {}.{} of HIP {}", major, minor, runtime);
}

/// `-DTILE_M=64` for `tile_m`. In capitals, a knob cannot replace a word of the built-in headers.
inline std::string rtc_definition(const Assignment& assignment) {
  std::string name = assignment.knob;
  for (char& letter : name) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    if (!(letter >= 'A' && letter <= 'Z') && !(letter >= '0' && letter <= '9')) letter = '_';
  }
  std::string value = assignment.value.text();
  const bool looks_whole = value.find_first_not_of("-0123456789") == std::string::npos;
  if (assignment.value.type() == KnobType::floating && looks_whole) value += ".0";
  return fmt::format("-D{}={}", name, value);
}

inline Result<std::string> rtc_image(hiprtcProgram program) {
  std::size_t size = 0;
#ifdef __HIP_PLATFORM_NVIDIA__
  // There hiprtcGetCode gives PTX, which the driver would compile again at each load.
  const auto checked = [](nvrtcResult result) {
    return rtc_status(nvrtcResultTohiprtcResult(result), "nvrtcGetCUBIN");
  };
  KERNSEL_TRY(checked(nvrtcGetCUBINSize(program, &size)));
  std::string image(size, '\0');
  KERNSEL_TRY(checked(nvrtcGetCUBIN(program, image.data())));
#else
  KERNSEL_TRY(rtc_status(hiprtcGetCodeSize(program, &size), "hiprtcGetCodeSize"));
  std::string image(size, '\0');
  KERNSEL_TRY(rtc_status(hiprtcGetCode(program, image.data()), "hiprtcGetCode"));
#endif
  return image;
}

inline std::string rtc_log(hiprtcProgram program) {
  std::size_t size = 0;
  if (hiprtcGetProgramLogSize(program, &size) != HIPRTC_SUCCESS) return {};
  std::string text(size + 1, '\0');
  if (hiprtcGetProgramLog(program, text.data()) != HIPRTC_SUCCESS) return {};
  return std::string(trimmed(text.c_str()));
}

inline Result<RtcCode> rtc_compile(const RtcFile& source, const std::vector<RtcFile>& headers,
                                   const std::vector<std::string>& options,
                                   const std::string& kernel) {
  std::vector<const char*> texts;
  std::vector<const char*> names;
  for (const RtcFile& header : headers) {
    texts.push_back(header.text.c_str());
    names.push_back(header.name.c_str());
  }
  hiprtcProgram program{};
  KERNSEL_TRY(
      rtc_status(hiprtcCreateProgram(&program, source.text.c_str(), source.name.c_str(),
                                     static_cast<int>(headers.size()), texts.data(), names.data()),
                 "hiprtcCreateProgram"));
  const auto destroy = [](hiprtcProgram* made) { static_cast<void>(hiprtcDestroyProgram(made)); };
  const std::unique_ptr<hiprtcProgram, decltype(destroy)> owner(&program, destroy);
  KERNSEL_TRY(
      rtc_status(hiprtcAddNameExpression(program, kernel.c_str()), "hiprtcAddNameExpression"));
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  const hiprtcResult compiled =
      hiprtcCompileProgram(program, static_cast<int>(words.size()), words.data());
  if (compiled != HIPRTC_SUCCESS) {
    return fail(ErrorCode::runtime, "compiling '{}' of {} with {} failed: {}\n{}", kernel,
                source.name, join(options, " "), hiprtcGetErrorString(compiled), rtc_log(program));
  }
  const char* symbol = nullptr;
  KERNSEL_TRY(rtc_status(hiprtcGetLoweredName(program, kernel.c_str(), &symbol),
                         fmt::format("finding '{}' in {}", kernel, source.name)));
  KERNSEL_ASSIGN(std::string image, rtc_image(program));
  return RtcCode{symbol, std::move(image)};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
