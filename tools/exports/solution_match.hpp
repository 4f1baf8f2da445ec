#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/core/solution.hpp>
#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/knobs/setting.hpp>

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

/// The parameters that two names both state, with other values: `MT 64x32x16 -> 64x64x16`.
inline std::vector<std::string> differing_parameters(std::string_view old_name,
                                                     std::string_view name) {
  std::vector<std::string> differences;
  const NameParts now(name);
  const NameParts old(old_name);
  for (const auto& [key, value] : old.parameters) {
    const auto other = now.parameters.find(key);
    if (other == now.parameters.end() || other->second == value) continue;
    differences.insert(key == "MT" ? differences.begin() : differences.end(),
                       fmt::format("{} {} -> {}", key, value, other->second));
  }
  if (engine_name_of(old_name) != engine_name_of(name)) return differences;
  const Setting knobs = split_solution_name(name).value_or(Setting());
  for (const auto& [knob, value] : split_solution_name(old_name).value_or(Setting())) {
    const KnobValue* const other = find_value(knobs, knob);
    if (other != nullptr && *other != value)
      differences.push_back(fmt::format("{} {} -> {}", knob, value.text(), other->text()));
  }
  return differences;
}

/// A TensileLite name is too long to compare by eye, so only what differs is given.
inline std::string difference_text(std::string_view old_name, std::string_view name) {
  constexpr std::size_t most = 3;
  std::vector<std::string> differences = differing_parameters(old_name, name);
  if (differences.size() > most + 1) {
    differences[most] = fmt::format("{} more", differences.size() - most);
    differences.resize(most + 1);
  }
  if (!differences.empty()) return join(differences, ", ");
  if (old_name == name) return "the same solution";
  if (!NameParts(name).parameters.empty()) return "the same parameters";
  return fmt::format("{} -> {}", old_name, name);
}

/// Octaves between the tiles in two of Tensile's names, of which the depth counts least. It is 0
/// for two settings of one engine, and infinite for solutions that cannot be compared.
inline double tile_distance(std::string_view a, std::string_view b) {
  const auto tile_of = [](std::string_view name) {
    const std::size_t at = name.find("_MT");
    return split(at == name.npos ? "" : name.substr(at + 3, name.find('_', at + 1) - at - 3), 'x');
  };
  const auto first = tile_of(a);
  const auto second = tile_of(b);
  if (first.size() != 3 || second.size() != 3)
    return engine_name_of(a) == engine_name_of(b) ? 0 : HUGE_VAL;
  double octaves = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    const auto size = [](std::string_view text) {
      return std::max(static_cast<double>(parse_integer(text).value_or(1)), 1.0);
    };
    octaves += std::abs(std::log2(size(first[i]) / size(second[i]))) * (i == 2 ? 0.25 : 1);
  }
  return octaves;
}

/// The candidate with the nearest tile, and then the fewest other parameters changed. Null if none
/// can be compared.
inline const Solution* closest_solution(std::string_view old_name,
                                        const std::vector<const Solution*>& candidates) {
  double nearest = HUGE_VAL;
  for (const Solution* each : candidates)
    nearest = std::min(nearest, tile_distance(old_name, each->name));
  const Solution* closest = nullptr;
  std::size_t fewest = SIZE_MAX;
  for (const Solution* each : candidates) {
    if (nearest == HUGE_VAL || tile_distance(old_name, each->name) > nearest) continue;
    const std::size_t changes = differing_parameters(old_name, each->name).size();
    if (changes < fewest) closest = each;
    fewest = std::min(fewest, changes);
  }
  return closest;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
