#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/core/solution.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A TensileLite name is a problem type and then parameters: `Cijk_..._MT64x32x16_GSU2_WG32_4_1`.
/// Builds differ in which parameters they print, so the same solution has other names in each.
struct NameParts {
  explicit NameParts(std::string_view name) {
    std::string* value = nullptr;
    std::string repeated;
    for (const std::string_view piece : split(name, '_')) {
      const std::size_t capitals = piece.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
      // GSUA is the one parameter whose value is in capitals too.
      const std::string_view key = piece.substr(0, starts_with(piece, "GSUA") ? 4 : capitals);
      if (value == nullptr && (key != "MT" || piece.find('x') == std::string_view::npos)) {
        problem_type += piece;
      } else if (key.empty()) {
        value->append("_").append(piece);
      } else {
        const auto [entry, added] = parameters.try_emplace(key, piece.substr(key.size()));
        value = added ? &entry->second : &repeated;
      }
    }
  }

  std::string problem_type;  ///< Without underscores, which builds also place differently.
  std::map<std::string_view, std::string> parameters;
};

/// How surely two solutions of different libraries are one. Greater is surer.
struct Likeness {
  bool same_name = false;
  bool same_family = false;  ///< The same problem type or part, and not only the same parameters.
  std::size_t shared_parameters = 0;
  bool same_part = false;

  [[nodiscard]] auto rank() const {
    return std::tie(same_name, same_family, shared_parameters, same_part);
  }
};

/// Empty if they differ in a parameter that both state, or have too few in common to tell.
inline std::optional<Likeness> likeness(const Solution& a, const NameParts& a_parts,
                                        const Solution& b) {
  constexpr std::size_t fewest_shared = 3;
  const bool same_part = !a.part.empty() && a.part == b.part;
  if (a.name == b.name) return Likeness{true, true, 0, same_part};
  const auto tile = a_parts.parameters.find("MT");
  if (tile == a_parts.parameters.end() || b.name.find(tile->second) == std::string_view::npos) {
    return std::nullopt;
  }
  const NameParts b_parts(b.name);
  std::size_t shared = 0;
  for (const auto& [key, value] : a_parts.parameters) {
    const auto other = b_parts.parameters.find(key);
    if (other == b_parts.parameters.end()) continue;
    if (other->second != value) return std::nullopt;
    ++shared;
  }
  const std::size_t shorter = std::min(a_parts.parameters.size(), b_parts.parameters.size());
  if (shared < fewest_shared || 2 * shared <= shorter) return std::nullopt;
  return Likeness{false, same_part || a_parts.problem_type == b_parts.problem_type, shared,
                  same_part};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
