#pragma once

#include <kernsel/gemm/detail/grid_table.hpp>
#include <kernsel/model/detail/network.hpp>
#include <kernsel/tensile/detail/device_predicate.hpp>
#include <kernsel/tensile/detail/problem_predicate.hpp>
#include <kernsel/tensile/detail/table_order.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Rewrites TensileLite's nodes as the stored form of ours, in the reader's arena.
class DatNodes {
 public:
  /// `outputs` has each solution's `libraryLogicIndex`. `folder` goes in front of part names.
  DatNodes(Reader& in, const std::map<std::int64_t, std::int64_t>& outputs, std::string folder)
      : in_(in), arena_(in.arena()), outputs_(outputs), folder_(std::move(folder)) {}

  Value node(Value map, std::string_view key) {
    const Value source = in_.map(map, key);
    const Reader::Place place(in_, key);
    const std::string_view type = in_.text(source, "type");
    if (!in_.claim(1, Reader::node_cost)) return {};
    if (type == "Hardware" || type == "Problem") return rows(source, type == "Hardware");
    if (type == "ProblemMap") return problem_map(source);
    if (type == "Placeholder") return placeholder(in_.name(in_.text(source, "value")));
    if (type == "Matching") return matching(source);
    if (type == "MLPClassification") return mlp(source);
    if (type == "FreeSize") return pool("pool", source);
    if (type == "Prediction") {
      // hipBLASLt ranks every kernel of this node as if it were stream-K.
      return arena_.map({{"type", "analytical"},
                         {"stream_k", true},
                         {"solutions", arena_.array<std::int64_t>(indices(source))}});
    }
    if (type == "Single") {
      return arena_.map(
          {{"type", "single"}, {"solution", in_.number<std::int64_t>(source, "index")}});
    }
    in_.reject("unknown node type '{}'", type);
    return {};
  }

 private:
  struct Entry {
    std::vector<std::int64_t> key;
    double speed;
    std::int64_t solution;
  };

  Value rows(Value source, bool by_device) {
    std::vector<Value> result;
    for (const Value& row : in_.list(source, "rows", Reader::node_cost)) {
      if (!in_.ok()) break;
      const Reader::Place place(in_, "rows", result.size());
      if (by_device) {
        result.push_back(arena_.map({{"device", device_condition_of(in_, row, "predicate", arena_)},
                                     {"node", node(row, "library")}}));
        continue;
      }
      const Value predicate = in_.map(row, "predicate");
      ConditionWriter condition(in_, arena_);
      {
        const Reader::Place predicate_place(in_, "predicate");
        condition.add(predicate);
      }
      const std::string_view label = predicate["type"].text();
      result.push_back(
          arena_.map({{"when", condition.finish()},
                      {"opt_in", label == "ExperimentalStreamK" ? Value(true) : Value()},
                      {"node", with_origin(node(row, "library"), label)}}));
    }
    return arena_.map(
        {{"type", by_device ? "hardware" : "problem_rows"}, {"rows", arena_.list(result)}});
  }

  /// A table knows its own origin; a single solution has only its row's label to go by.
  Value with_origin(Value child, std::string_view label) {
    if (child["type"].text() != "single") return child;
    Origin origin = label == "GridBasedMatching" ? Origin::nearest : Origin::fallback;
    if (label == "EqualityMatching") origin = Origin::exact;
    if (label == "RangeMatching") origin = Origin::range;
    if (label == "PredictionMatching") origin = Origin::model;
    return arena_.map(
        {{"type", "single"}, {"solution", child["solution"]}, {"origin", name_of(origin)}});
  }

  Value problem_map(Value source) {
    const std::string_view property = in_.map(source, "property")["type"].text();
    if (property != "OperationIdentifier") in_.reject("unknown property '{}'", property);
    const Value children = in_.map(source, "map");
    const Reader::Place place(in_, "map");
    std::vector<Value> branches;
    std::vector<std::string_view> seen;
    for (const Member& child : children.members()) {
      const auto transposes = transposes_of(child.key);
      if (!transposes) continue;
      if (std::count(seen.begin(), seen.end(), child.key) != 0) {
        in_.reject("'{}' occurs twice", child.key);
        return {};
      }
      seen.push_back(child.key);
      branches.push_back(
          arena_.map({{"key", arena_.list(*transposes)}, {"node", node(children, child.key)}}));
    }
    return arena_.map({{"type", "problem_map"},
                       {"fields", arena_.list({"trans_a", "trans_b"})},
                       {"branches", arena_.list(branches)}});
  }

  Value placeholder(std::string_view name) {
    if (name.empty() ||
        name.find_first_of(std::string_view("/\\\0", 3)) != std::string_view::npos) {
      in_.reject("the part name '{}' is not the name of a file in the library's folder", name);
    }
    return arena_.map({{"type", "lazy"}, {"part", arena_.text(folder_ + std::string(name))}});
  }

  /// The items of `table`, less the grid entries that DatVisitor puts first.
  Span<Value> table_items(Value source) {
    const Span<Value> items = in_.list(source, "table");
    return items.empty() ? items : items.subspan(1, items.size() - 1);
  }

  /// Each once, ascending.
  std::vector<std::int64_t> indices(Value source) {
    std::vector<std::int64_t> result;
    for (const Value& item : table_items(source)) {
      result.push_back(in_.as<std::int64_t>(item.is_map() ? item["index"] : item, "table"));
    }
    std::sort(result.begin(), result.end());
    result.erase(std::unique(result.begin(), result.end()), result.end());
    return result;
  }

  Value pool(std::string_view type, Value source) {
    return arena_.map({{"type", type}, {"solutions", arena_.array<std::int64_t>(indices(source))}});
  }

  std::vector<std::string_view> size_names(Span<Value> properties, std::string_view key) {
    static constexpr std::array<std::string_view, 4> theirs{"FreeSizeA", "FreeSizeB", "BatchSize",
                                                            "BoundSize"};
    std::vector<std::string_view> names;
    for (const Value& property : properties) {
      names.push_back(grid_sizes()[in_.choice(property["type"], key, theirs)]);
    }
    return names;
  }

  static std::vector<std::string_view> grid_sizes() { return {"m", "n", "batch", "k"}; }

  std::vector<Entry> other_entries(Value source, std::size_t width) {
    std::vector<Entry> entries;
    for (const Value& item : source["table"].is_null() ? Span<Value>() : table_items(source)) {
      const Reader::Place place(in_, "table");
      const Value holder = item["value"]["type"].text() == "Single" ? item["value"] : item;
      Entry entry{
          {}, in_.number<double>(item, "speed", 0), in_.number<std::int64_t>(holder, "index")};
      for (const Value& size : in_.list(item, "key"))
        entry.key.push_back(in_.as<std::int64_t>(size, "key"));
      if (entry.key.size() != width)
        in_.reject("a 'key' has {} sizes for {} properties", entry.key.size(), width);
      if (!in_.ok()) break;
      entries.push_back(std::move(entry));
    }
    return entries;
  }

  Value matching(Value source) {
    std::vector<std::string_view> fields = size_names(in_.list(source, "properties"), "properties");
    const std::string_view distance = in_.text(source, "distance");
    std::vector<Entry> entries = other_entries(source, fields.size());
    const std::string_view records =
        (source["table"].is_null() ? in_.required(source, "table_bin") : source["table"].at(0))
            .bytes();
    if (records.size() % sizeof(GridEntry) != 0 || (!records.empty() && fields.size() != 4)) {
      in_.reject("the table's keys do not fit its {} properties", fields.size());
    }
    const bool is_grid = distance == "GridBased" || distance == "MeshBased";
    const bool stays_packed = is_grid && entries.empty();
    if (!in_.claim(entries.size() + records.size() / sizeof(GridEntry), stays_packed ? 16 : 1024))
      return {};
    Span<GridEntry> grid(reinterpret_cast<const GridEntry*>(records.data()),
                         records.size() / sizeof(GridEntry));
    const std::less<> is_below;
    // A table of our own making that is in order, as nearly all are, is used where it lies.
    std::vector<GridEntry> copy;
    if (source["table"].is_null() || !is_strictly_sorted(grid.begin(), grid.end(), is_below)) {
      if (!in_.claim(grid.size(), 128)) return {};
      copy.resize(records.size() / sizeof(GridEntry));
      records.copy(reinterpret_cast<char*>(copy.data()), records.size());
      grid = copy;
    }
    if (is_grid && fields != grid_sizes())
      in_.reject("a grid's 'properties' must be m, n, batch and k");
    if (stays_packed) {
      sort_as_hipblaslt(copy.data(), copy.data() + copy.size(), is_below);
      return grid_node(grid);
    }

    for (const GridEntry& entry : grid)
      entries.push_back({{entry.key.begin(), entry.key.end()}, 0, entry.solution});
    sort_as_hipblaslt(entries.data(), entries.data() + entries.size(),
                      [](const Entry& a, const Entry& b) {
                        return a.key != b.key ? a.key < b.key : a.speed > b.speed;
                      });
    if (!in_.ok()) return {};
    return is_grid ? grid_node(as_grid(entries)) : table_node(distance, fields, entries);
  }

  std::vector<GridEntry> as_grid(const std::vector<Entry>& entries) {
    std::vector<GridEntry> grid(entries.size());
    for (std::size_t i = 0; i < grid.size(); ++i) {
      for (std::size_t j = 0; j < 4; ++j)
        grid[i].key[j] = in_.as<std::uint32_t>(entries[i].key[j], "key");
      grid[i].solution = in_.as<std::uint32_t>(entries[i].solution, "index");
    }
    return grid;
  }

  Value grid_node(Span<GridEntry> entries) {
    std::vector<Member> result{{"type", "grid"}};
    GridTable::pack(in_, entries, result);
    return arena_.map(result);
  }

  Value table_node(std::string_view distance, std::vector<std::string_view>& fields,
                   std::vector<Entry>& entries) {
    static constexpr std::array<std::string_view, 6> theirs{"Equality",  "Range", "Euclidean",
                                                            "Manhattan", "Ratio", "JSD"};
    static constexpr std::array<std::string_view, 6> ours{"exact",     "range", "euclidean",
                                                          "manhattan", "ratio", "jensen_shannon"};
    const std::string_view kind = ours[in_.choice(distance, "distance", theirs)];
    const bool is_nearest = kind != "exact" && kind != "range";
    if (kind == "range") fields.erase(std::unique(fields.begin(), fields.end()), fields.end());
    if (is_nearest) {
      // Of two entries equally near, the faster wins.
      std::stable_sort(entries.begin(), entries.end(),
                       [](const Entry& a, const Entry& b) { return a.speed > b.speed; });
    }
    std::vector<std::int64_t> keys;
    std::vector<std::int64_t> solutions;
    for (const Entry& entry : entries) {
      keys.insert(keys.end(), entry.key.begin(), entry.key.end());
      solutions.push_back(entry.solution);
    }
    return arena_.map({{"type", is_nearest ? "nearest" : kind},
                       {"distance", is_nearest ? kind : Value()},
                       {"first_only", kind == "exact" ? Value(true) : Value()},
                       {"fields", arena_.texts(fields)},
                       {"keys", arena_.array<std::int64_t>(keys)},
                       {"solutions", arena_.array<std::int64_t>(solutions)}});
  }

  NetworkWeights::Layer layer(Value map, std::string_view key) {
    const Value source = in_.map(map, key);
    const Reader::Place place(in_, key);
    return {floats(source, "weight"), floats(source, "bias")};
  }

  std::vector<float> floats(Value map, std::string_view key) {
    std::vector<float> values;
    for (const Value& value : in_.list(map, key)) values.push_back(in_.as<float>(value, key));
    return values;
  }

  Value mlp(Value source) {
    const Span<Value> features = in_.list(source, "problemFeatures");
    if (features.size() < 4 ||
        size_names(features.subspan(0, 4), "problemFeatures") != grid_sizes()) {
      in_.reject("'problemFeatures' must begin with m, n, batch and k");
    }
    const std::vector<std::int64_t> solutions = indices(source);
    if (solutions.empty()) in_.reject("'table' is empty");
    const Value model = in_.map(source, "mlp");
    const Reader::Place place(in_, "mlp");
    const Value scaler = in_.map(model, "scaler");
    NetworkWeights weights{floats(scaler, "mean"), floats(scaler, "scale"), {}, {}};
    for (const Value& block : in_.list(model, "res_blocks", Reader::node_cost)) {
      const Reader::Place block_place(in_, "res_blocks", weights.blocks.size());
      weights.blocks.push_back(
          {layer(block, "linear1"), layer(block, "linear2"), layer(block, "res")});
    }
    weights.dense = rows_for(solutions, layer(model, "dense"));
    return arena_.map({{"type", "tensile_mlp"},
                       {"solutions", arena_.array<std::int64_t>(solutions)},
                       {"mlp", stored(weights, arena_)}});
  }

  /// A solution's score is the output at its `libraryLogicIndex`. Ours is at its position.
  NetworkWeights::Layer rows_for(Span<std::int64_t> solutions, const NetworkWeights::Layer& dense) {
    const std::size_t outputs = dense.bias.size();
    if (outputs == 0 || dense.weight.size() % outputs != 0) {
      in_.reject("'dense' has {} values in 'weight' and {} in 'bias'", dense.weight.size(),
                 outputs);
    }
    NetworkWeights::Layer kept;
    std::vector<bool> taken(outputs);
    for (std::size_t i = 0; i < solutions.size() && in_.ok(); ++i) {
      const auto found = outputs_.find(solutions[i]);
      const auto output =
          found != outputs_.end() ? static_cast<std::size_t>(found->second) : outputs;
      if (output >= outputs || taken[output]) {
        in_.reject("the solution {} of 'table' needs a 'libraryLogicIndex' of its own, below {}",
                   solutions[i], outputs);
        break;
      }
      taken[output] = true;
      const float* row = dense.weight.data() + output * (dense.weight.size() / outputs);
      kept.weight.insert(kept.weight.end(), row, row + dense.weight.size() / outputs);
      kept.bias.push_back(dense.bias[output]);
    }
    return kept;
  }

  Reader& in_;
  Arena& arena_;
  const std::map<std::int64_t, std::int64_t>& outputs_;
  std::string folder_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
