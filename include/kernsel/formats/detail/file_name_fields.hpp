#pragma once

#include <utility>

#include <kernsel/core/detail/text.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The names and values in a path such as vLLM's `configs/E=8,N=3584,block_shape=[128,128].json`.
inline std::vector<std::pair<std::string_view, std::string_view>> fields_in_file_name(
    std::string_view path) {
  path.remove_prefix(path.find_last_of('/') + 1);
  std::string_view rest = path.substr(0, path.rfind(".json"));
  std::vector<std::pair<std::string_view, std::string_view>> fields;
  for (std::size_t equals = 0; (equals = rest.find('=')) != rest.npos;) {
    const std::size_t next = rest.find('=', equals + 1);
    const std::size_t end = next == rest.npos ? rest.size() : rest.rfind(',', next);
    if (end < equals || end == rest.npos) break;
    fields.emplace_back(rest.substr(0, equals), rest.substr(equals + 1, end - equals - 1));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return fields;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
