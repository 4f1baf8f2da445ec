#pragma once

#include <optional>

#include <kernsel/core/detail/key.hpp>
#include <kernsel/tree/node_kind.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct Tree;

/// A problem type whose `Extensions::add_to(Tree&)` adds node kinds or an admission test of its
/// own.
template <class Problem, class = void>
inline constexpr bool has_extensions = false;

template <class Problem>
inline constexpr bool has_extensions<Problem, std::void_t<typename Problem::Extensions>> = true;

/// A NodeKind that reads its problem from a key.
struct KeyedNodeKind {
  std::string type;
  std::function<void(const std::uint64_t* key, std::size_t field_count, Offers&)> offer;
};

/// All that loading a library needs to know of its problem type.
struct ProblemTraits {
  std::optional<Schema> schema;  ///< Empty to take the library's own.
  KeyLayout layout = key_layout<AnyProblem>;
  void (*extend)(Tree&) = nullptr;
  std::vector<KeyedNodeKind> own_kinds = {};
};

template <class Problem>
ProblemTraits problem_traits(const std::vector<NodeKind<Problem>>& own_kinds = {}) {
  constexpr bool is_untyped = std::is_same_v<Problem, AnyProblem>;
  ProblemTraits traits{std::nullopt, key_layout<Problem>};
  if constexpr (!is_untyped) traits.schema = schema_of<Problem>();
  if constexpr (has_extensions<Problem>) traits.extend = Problem::Extensions::add_to;
  for (const NodeKind<Problem>& kind : own_kinds) {
    traits.own_kinds.push_back(
        {kind.type, [offer = kind.offer](const std::uint64_t* key,
                                         [[maybe_unused]] std::size_t field_count, Offers& offers) {
           if constexpr (std::is_same_v<Problem, AnyProblem>) {
             offer({{key, key + field_count}}, offers);
           } else {
             offer(problem_in<Problem>(key), offers);
           }
         }});
  }
  return traits;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
