#pragma once

#include <map>
#include <mutex>
#include <optional>

#include <kernsel/runtime/detail/code_cache.hpp>
#include <kernsel/runtime/detail/rtc_compiler.hpp>
#include <kernsel/runtime/detail/rtc_program.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct RtcState {
  /// Threads that want the same kernel wait for the first of them.
  struct Loaded {
    std::mutex mutex;
    std::optional<GpuKernel> kernel;
  };

  const GpuCalls* calls = nullptr;
  const void* linked_compiler = nullptr;
  RtcFile source;
  RtcOptions options;
  Once warned;
  std::mutex mutex;
  std::map<std::pair<int, std::string>, Loaded> loaded;
};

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

inline std::vector<std::string> rtc_command(const RtcOptions& options, const Device& device,
                                            const Setting& definitions) {
  std::vector<std::string> words = options.compiler_options;
  words.push_back("--gpu-architecture=" + device.architecture);
  for (const Assignment& each : definitions) words.push_back(rtc_definition(each));
  return words;
}

/// With its length in front, no text can pass for two.
inline std::string key_piece(std::string_view text) {
  return fmt::format("\n{} {}", text.size(), text);
}

inline std::string rtc_key(std::string_view kernel, const std::vector<std::string>& words) {
  std::string key = key_piece(kernel) + key_piece(std::to_string(words.size()));
  for (const std::string& word : words) key += key_piece(word);
  return key;
}

KERNSEL_DETAIL_INLINE std::shared_ptr<RtcState> make_rtc_state(const GpuCalls& calls,
                                                               const void* linked_compiler,
                                                               RtcFile source, RtcOptions options) {
  auto state = std::make_shared<RtcState>();
  state->calls = &calls;
  state->linked_compiler = linked_compiler;
  state->source = std::move(source);
  state->options = std::move(options);
  return state;
}

KERNSEL_DETAIL_INLINE Result<RtcCode> rtc_code(RtcState& state, const Device& device,
                                               const std::string& kernel,
                                               const Setting& definitions) {
  const RtcOptions& options = state.options;
  const std::vector<std::string> words = rtc_command(options, device, definitions);
  KERNSEL_ASSIGN(RtcCompiler* const compiler,
                 RtcCompiler::find(*state.calls, state.linked_compiler));
  const auto compile = [&] {
    return compiler->compile(state.source, options.headers, words, kernel);
  };
  if (options.cache_folder.empty()) return compile();

  const CodeCache cache(options.cache_folder);
  const auto key_of = [](const RtcFile& file) {
    return key_piece(file.name) + key_piece(file.text);
  };
  std::string key = compiler->version() + rtc_key(kernel, words) + key_of(state.source);
  for (const RtcFile& header : options.headers) key += key_of(header);
  if (const std::optional<std::string> kept = cache.find(key)) {
    const std::size_t end = kept->find('\n');
    return RtcCode{kept->substr(0, end), kept->substr(end + 1), true};
  }
  KERNSEL_ASSIGN(RtcCode code, compile());
  const Status written = cache.keep(key, code.symbol + '\n' + code.image);
  if (!written && state.warned.first()) {
    log(options.logger, Severity::warning,
        fmt::format("compiled code is not kept: {}", written.error().message()));
  }
  return code;
}

KERNSEL_DETAIL_INLINE Result<GpuKernel> rtc_kernel(RtcState& state, const Device& device,
                                                   const std::string& kernel,
                                                   const Setting& definitions) {
  const GpuCalls& calls = *state.calls;
  int ordinal = 0;
  KERNSEL_TRY(calls.status_of("GetDevice", calls.get_device(&ordinal)));
  const std::string key = rtc_key(kernel, rtc_command(state.options, device, definitions));
  std::unique_lock all(state.mutex);
  RtcState::Loaded& loaded = state.loaded[{ordinal, key}];
  all.unlock();
  const std::lock_guard one(loaded.mutex);
  if (!loaded.kernel) {
    KERNSEL_ASSIGN(RtcCode code, rtc_code(state, device, kernel, definitions));
    KERNSEL_ASSIGN(loaded.kernel, load_kernel(calls, ordinal, std::move(code)));
  }
  return *loaded.kernel;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
