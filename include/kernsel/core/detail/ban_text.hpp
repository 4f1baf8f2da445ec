#pragma once

#include <map>

#include <kernsel/core/ban.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One line for each cause.
inline std::vector<std::string> ban_lines(const std::vector<Ban>& bans) {
  constexpr std::size_t max_named = 8;
  std::map<std::string_view, std::vector<const Ban*>> by_cause;
  for (const Ban& ban : bans) by_cause[ban.cause].push_back(&ban);
  std::vector<std::string> lines;
  for (const auto& [cause, group] : by_cause) {
    std::string line = "banned:";
    for (std::size_t i = 0; i < std::min(group.size(), max_named); ++i) {
      line += fmt::format("{} {}", i == 0 ? "" : ",", group[i]->solution);
    }
    if (group.size() > max_named) line += fmt::format(" and {} more", group.size() - max_named);
    lines.push_back(printable(fmt::format("{} {}, and will run only where seen to be right ({})",
                                          line, cause, printable(group.front()->example, 200))));
  }
  return lines;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
