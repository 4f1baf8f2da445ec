#include "output.hpp"

#include <nlohmann/json.hpp>

namespace kernsel::tool {

std::string json_text(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace kernsel::tool
