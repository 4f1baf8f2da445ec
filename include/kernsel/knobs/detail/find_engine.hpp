#pragma once

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/core/id.hpp>
#include <kernsel/knobs/engine_info.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The id that a text stands for: `0x` and hex digits, a signed decimal, or else a name.
inline Id id_in(std::string_view text) {
  if (const auto decimal = parse_integer(text)) return *decimal;
  if (starts_with(text, "0x") || starts_with(text, "0X")) {
    std::uint64_t bits = 0;
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + 2, end, bits, 16);
    if (parsed.ec == std::errc() && parsed.ptr == end) return static_cast<Id>(bits);
  }
  return id_of(text);
}

inline bool refers_to(std::string_view name_or_id, std::string_view name) {
  return name_or_id == name || id_in(name_or_id) == id_of(name);
}

KERNSEL_DETAIL_ON_USE
inline Result<std::size_t> find_engine(const std::vector<const EngineInfo*>& engines,
                                       std::string_view name_or_id) {
  std::vector<std::string_view> names;
  for (const EngineInfo* engine : engines) {
    if (engine->name == name_or_id) return names.size();
    names.emplace_back(engine->name);
  }
  for (std::size_t engine = 0; engine < names.size(); ++engine) {
    if (refers_to(name_or_id, names[engine])) return engine;
  }
  return fail(ErrorCode::not_found, "there is no engine '{}'{}", name_or_id,
              did_you_mean(name_or_id, names));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
