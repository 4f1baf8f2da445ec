#pragma once

#include <kernsel/core/origin.hpp>
#include <kernsel/model/detail/stored_weights.hpp>
#include <kernsel/tree/condition.hpp>
#include <kernsel/tree/device_condition.hpp>
#include <kernsel/tree/distance.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A node as a library's author states it, naming solutions and fields. `build_library` checks it.
struct NodeSpec {
  detail::Document document;
};

namespace detail {

/// `fields(document, arena)` gives the node's stored form.
template <class Fields>
NodeSpec node_spec(const Fields& fields) {
  NodeSpec spec;
  spec.document.value = fields(spec.document, *spec.document.arena);
  return spec;
}

}  // namespace detail

namespace nodes {

using Names = std::vector<std::string>;

struct HardwareRow {
  DeviceCondition device;
  NodeSpec node;
};

struct ProblemRow {
  Condition when;
  NodeSpec node;
};

struct Branch {
  std::vector<FieldValue> key;
  NodeSpec node;
};

struct Entry {
  std::vector<std::int64_t> key;
  std::string solution;
};

enum class RowOrder : std::uint8_t {
  particular_first,  ///< TensileLite's: chips, then the larger CU count, then any device.
  as_given,
};

/// Rows chosen by device. Every matching row is asked, so an empty one falls through.
inline NodeSpec hardware(std::vector<HardwareRow> rows,
                         RowOrder order = RowOrder::particular_first) {
  if (order == RowOrder::particular_first) {
    std::stable_sort(rows.begin(), rows.end(), [](const HardwareRow& a, const HardwareRow& b) {
      return detail::goes_before(a.device, b.device);
    });
  }
  return detail::node_spec([&](const detail::Document& document, detail::Arena& arena) {
    std::vector<detail::Value> items;
    items.reserve(rows.size());
    for (const HardwareRow& row : rows) {
      items.push_back(arena.map({{"device", detail::stored(row.device, arena)},
                                 {"node", document.adopt(row.node.document)}}));
    }
    return arena.map({{"type", "hardware"}, {"rows", arena.list(items)}});
  });
}

/// Rows chosen by problem. Every matching row is asked, in the order given.
inline NodeSpec problem_rows(const std::vector<ProblemRow>& rows) {
  return detail::node_spec([&](const detail::Document& document, detail::Arena& arena) {
    std::vector<detail::Value> items;
    items.reserve(rows.size());
    for (const ProblemRow& row : rows) {
      items.push_back(arena.map({{"when", document.adopt(row.when.document)},
                                 {"node", document.adopt(row.node.document)}}));
    }
    return arena.map({{"type", "problem_rows"}, {"rows", arena.list(items)}});
  });
}

/// Problem rows with no conditions.
inline NodeSpec in_order(const std::vector<NodeSpec>& children) {
  std::vector<ProblemRow> rows;
  rows.reserve(children.size());
  for (const NodeSpec& child : children) rows.push_back({{}, child});
  return problem_rows(rows);
}

/// Asks only the branch whose key equals the problem's `fields`.
inline NodeSpec problem_map(const Names& fields, const std::vector<Branch>& branches) {
  return detail::node_spec([&](const detail::Document& document, detail::Arena& arena) {
    std::vector<detail::Value> items;
    for (const Branch& branch : branches) {
      std::vector<detail::Value> key;
      for (const FieldValue& value : branch.key) key.push_back(value.stored(arena));
      items.push_back(
          arena.map({{"key", arena.list(key)}, {"node", document.adopt(branch.node.document)}}));
    }
    return arena.map({{"type", "problem_map"},
                      {"fields", arena.texts(fields)},
                      {"branches", arena.list(items)}});
  });
}

inline NodeSpec single(std::string_view solution, Origin origin = Origin::fallback) {
  return detail::node_spec([&](const detail::Document&, detail::Arena& arena) {
    return arena.map(
        {{"type", "single"}, {"solution", arena.text(solution)}, {"origin", name_of(origin)}});
  });
}

/// Solutions that only the kind-only and device-only listings find.
inline NodeSpec pool(const Names& solutions) {
  return detail::node_spec([&](const detail::Document&, detail::Arena& arena) {
    return arena.map({{"type", "pool"}, {"solutions", arena.texts(solutions)}});
  });
}

}  // namespace nodes

namespace detail {

inline NodeSpec table_spec(std::string_view type, const nodes::Names& fields,
                           const std::vector<nodes::Entry>& entries, Value distance = {}) {
  return node_spec([&](const Document&, Arena& arena) {
    std::vector<Value> items;
    for (const nodes::Entry& entry : entries) {
      std::vector<Value> row(entry.key.begin(), entry.key.end());
      row.emplace_back(arena.text(entry.solution));
      items.push_back(arena.list(row));
    }
    return arena.map({{"type", type},
                      {"distance", distance},
                      {"fields", arena.texts(fields)},
                      {"entries", arena.list(items)}});
  });
}

}  // namespace detail

namespace nodes {

/// Entries with equal keys are offered in the order given.
inline NodeSpec exact(const Names& fields, const std::vector<Entry>& entries) {
  return detail::table_spec("exact", fields, entries);
}

/// A key is the least and the greatest value of each field in turn, with -1 for no bound.
inline NodeSpec range(const Names& fields, const std::vector<Entry>& entries) {
  return detail::table_spec("range", fields, entries);
}

inline NodeSpec nearest(const Names& fields, const std::vector<Entry>& entries,
                        Distance distance = Distance::log) {
  return detail::table_spec("nearest", fields, entries,
                            detail::distance_names[static_cast<std::size_t>(distance)]);
}

/// The inputs are log2(1 + x) of each size among `fields`, and each kind as it is. Output i scores
/// `solutions[i]`, and the highest wins.
inline NodeSpec mlp(const Names& fields, const NetworkWeights& weights, const Names& solutions) {
  return detail::node_spec([&](const detail::Document&, detail::Arena& arena) {
    return arena.map({{"type", "mlp"},
                      {"fields", arena.texts(fields)},
                      {"solutions", arena.texts(solutions)},
                      {"mlp", detail::stored(weights, arena)}});
  });
}

/// A node of the NodeKind named `type`, which is passed to `build_library`.
inline NodeSpec of_kind(std::string_view type, const Names& solutions,
                        const std::vector<std::int64_t>& parameters = {}) {
  return detail::node_spec([&](const detail::Document&, detail::Arena& arena) {
    return arena.map({{"type", arena.text(type)},
                      {"solutions", arena.texts(solutions)},
                      {"parameters", arena.array<std::int64_t>(parameters)}});
  });
}

}  // namespace nodes
KERNSEL_DETAIL_END_NAMESPACE
