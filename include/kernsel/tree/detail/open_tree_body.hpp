#pragma once

#include <kernsel/tree/detail/nodes/exact.hpp>
#include <kernsel/tree/detail/nodes/hardware.hpp>
#include <kernsel/tree/detail/nodes/lazy.hpp>
#include <kernsel/tree/detail/nodes/learned.hpp>
#include <kernsel/tree/detail/nodes/mlp.hpp>
#include <kernsel/tree/detail/nodes/nearest.hpp>
#include <kernsel/tree/detail/nodes/order.hpp>
#include <kernsel/tree/detail/nodes/pool.hpp>
#include <kernsel/tree/detail/nodes/problem_map.hpp>
#include <kernsel/tree/detail/nodes/problem_rows.hpp>
#include <kernsel/tree/detail/nodes/range.hpp>
#include <kernsel/tree/detail/nodes/settings.hpp>
#include <kernsel/tree/detail/nodes/single.hpp>
#include <kernsel/tree/detail/nodes/user.hpp>
#include <kernsel/tree/detail/open_tree.hpp>
#include <kernsel/tree/detail/relabelled_library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline std::vector<NodeReader> built_in_nodes() {
  return {
      node_reader<HardwareNode>("hardware"),
      node_reader<ProblemRowsNode>("problem_rows"),
      node_reader<ProblemMapNode>("problem_map"),
      node_reader<LazyNode>("lazy"),
      node_reader<SingleNode>("single"),
      node_reader<PoolNode>("pool"),
      node_reader<ExactNode>("exact"),
      node_reader<RangeNode>("range"),
      node_reader<NearestNode>("nearest"),
      node_reader<MlpNode<FieldFeatures>>("mlp"),
      node_reader<LearnedNode>("learned"),
      node_reader<OrderNode>("order"),
      node_reader<BansNode>("bans"),
      node_reader<SettingsNode>("settings"),
  };
}

inline Status check_schema(const Schema& stored, const Schema& wanted) {
  if (wanted.fields.empty() || wanted.fields.size() > Schema::max_fields) {
    return fail(ErrorCode::invalid_value, "a problem has 1 to {} fields, and this one has {}",
                Schema::max_fields, wanted.fields.size());
  }
  if (!stored.name.empty() && stored.name != wanted.name) {
    return fail(ErrorCode::invalid_value, "the library is for '{}' problems, not '{}'", stored.name,
                wanted.name);
  }
  for (std::size_t i = 0; i < wanted.fields.size(); ++i) {
    if (*wanted.position(wanted.fields[i].name) == i) continue;
    return fail(ErrorCode::invalid_value, "two fields are named '{}'", wanted.fields[i].name);
  }
  // Packed tables hold a kind's values as numbers, so these must still mean the same.
  for (const Field& field : stored.fields) {
    const Result<std::size_t> position = wanted.position(field.name);
    if (!position) continue;
    const std::vector<std::string>& labels = wanted.fields[*position].labels;
    const auto [was, is] =
        std::mismatch(field.labels.begin(), field.labels.end(), labels.begin(), labels.end(),
                      [](const auto& a, const auto& b) { return lowercase(a) == lowercase(b); });
    if (was == field.labels.end() || is == labels.end()) continue;
    return fail(ErrorCode::invalid_value, "'{}' = {} means '{}' in the library and '{}' here",
                field.name, is - labels.begin(), *was, *is);
  }
  return {};
}

inline Status load_main_part(Tree& tree, StoredLibrary stored) {
  if (const Status fits = check_schema(stored.facts.schema, tree.problem_type.schema); !fits) {
    return fail(stored.facts.file.empty() ? fits.error() : fits.error().at(stored.facts.file));
  }
  tree.facts = std::move(stored.facts);
  tree.source = std::move(stored.source);
  KERNSEL_ASSIGN(const Part* main, load_part(tree, Loader::add_part(tree, "", 0)));
  tree.root = main->root.get();
  return {};
}

KERNSEL_DETAIL_INLINE Result<SharedLibrary> open_tree(StoredLibrary stored,
                                                      const ProblemTraits& traits) {
  KERNSEL_ASSIGN(const auto library, empty_library(stored.facts, traits));
  Tree& tree = library->tree;
  tree.node_readers = built_in_nodes();
  if (traits.extend != nullptr) traits.extend(tree);
  for (const KeyedNodeKind& kind : traits.own_kinds) {
    for (const NodeReader& reader : tree.node_readers) {
      if (reader.type != kind.type) continue;
      return fail(ErrorCode::invalid_value, "there is already a node type '{}'", kind.type);
    }
    tree.node_readers.push_back({kind.type, [kind](Loader& in, Value node) {
                                   return std::make_unique<UserNode>(in, node, kind);
                                 }});
  }
  KERNSEL_TRY(load_main_part(tree, std::move(stored)));
  return SharedLibrary(library);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
