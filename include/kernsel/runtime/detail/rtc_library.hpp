#pragma once

#include <string>
#include <vector>

#include <dlfcn.h>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/core/error.hpp>
#include <kernsel/runtime/rtc_code.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A loaded hipRTC or NVRTC, whose functions differ only in their prefix.
class RtcLibrary {
 public:
  RtcLibrary(void* handle, bool is_nvidia)
      : handle_(handle), is_nvidia_(is_nvidia), prefix_(is_nvidia ? "nvrtc" : "hiprtc") {}

  [[nodiscard]] void* handle() const { return handle_; }

  /// Null if the library lacks it.
  [[nodiscard]] void* function(std::string_view name) const {
    return dlsym(handle_, fmt::format("{}{}", prefix_, name).c_str());
  }

  /// Each argument must have its parameter's type.
  template <class... Arguments>
  Status call(std::string_view name, Arguments... arguments) const {
    auto* const found = reinterpret_cast<int (*)(Arguments...)>(function(name));
    if (found == nullptr) return fail(ErrorCode::runtime, "{}{} was not found", prefix_, name);
    const int error = found(arguments...);
    if (error == 0) return {};
    auto* const text = reinterpret_cast<const char* (*)(int)>(function("GetErrorString"));
    return fail(ErrorCode::runtime, "{}{} failed: {}", prefix_, name, text(error));
  }

  Result<RtcCode> compile(const RtcFile& source, const std::vector<RtcFile>& headers,
                          const std::vector<std::string>& options,
                          const std::string& kernel) const {
    std::vector<const char*> texts;
    std::vector<const char*> names;
    for (const RtcFile& header : headers) {
      texts.push_back(header.text.c_str());
      names.push_back(header.name.c_str());
    }
    void* program = nullptr;
    KERNSEL_TRY(call("CreateProgram", &program, source.text.c_str(), source.name.c_str(),
                     static_cast<int>(headers.size()), texts.data(), names.data()));
    Result<RtcCode> code = compile(program, source.name, options, kernel);
    static_cast<void>(call("DestroyProgram", &program));
    return code;
  }

 private:
  Result<RtcCode> compile(void* program, const std::string& file,
                          const std::vector<std::string>& options,
                          const std::string& kernel) const {
    KERNSEL_TRY(call("AddNameExpression", program, kernel.c_str()));
    std::vector<const char*> words;
    words.reserve(options.size());
    for (const std::string& option : options) words.push_back(option.c_str());
    const Status compiled =
        call("CompileProgram", program, static_cast<int>(words.size()), words.data());
    if (!compiled) {
      const std::string log = text_of(program, "GetProgramLog").value_or("");
      return fail(ErrorCode::runtime, "compiling '{}' of {} with {}: {}\n{}", kernel, file,
                  join(options, " "), compiled.error().message(), trimmed(log.c_str()));
    }
    const char* symbol = nullptr;
    if (const Status found = call("GetLoweredName", program, kernel.c_str(), &symbol); !found) {
      return fail(found.error().at(fmt::format("finding '{}' in {}", kernel, file)));
    }
    // Not PTX, which the driver would compile again at each load.
    KERNSEL_ASSIGN(std::string image, text_of(program, is_nvidia_ ? "GetCUBIN" : "GetCode"));
    return RtcCode{symbol, std::move(image)};
  }

  Result<std::string> text_of(void* program, const std::string& getter) const {
    std::size_t size = 0;
    KERNSEL_TRY(call(getter + "Size", program, &size));
    std::string text(size, '\0');
    KERNSEL_TRY(call(getter, program, text.data()));
    return text;
  }

  void* handle_;
  bool is_nvidia_;
  std::string_view prefix_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
