#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include <kernsel/core/version.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Indented by two. Users' text may be no valid UTF-8, for which `dump` would otherwise throw.
inline std::string json_text(const nlohmann::ordered_json& json) {
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
