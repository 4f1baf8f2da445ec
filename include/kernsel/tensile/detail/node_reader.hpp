#pragma once

#include <kernsel/model/detail/network.hpp>
#include <kernsel/tensile/detail/solution_reader.hpp>
#include <kernsel/tensile/detail/table_reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Rewrites Tensile's nodes as the stored form of ours, in the reader's arena.
class DatNodes {
 public:
  /// `folder` goes in front of part names, and those are added to `parts`.
  DatNodes(Dialect& dialect, const DatSolutions& solutions, std::string folder,
           std::vector<std::string_view>& parts)
      : dialect_(dialect),
        in_(dialect.in()),
        arena_(in_.arena()),
        solutions_(solutions),
        folder_(std::move(folder)),
        parts_(parts),
        is_fnuz_(solutions.has_fnuz) {}

  Value node(Value map, std::string_view key) {
    const Value source = in_.map(map, key);
    const Reader::Place place(in_, key);
    const std::string_view type = in_.text(source, "type");
    if (!in_.claim(1, Reader::node_cost)) return {};
    if (type == "Hardware") return rows(source, "hardware", &DatNodes::hardware_row);
    if (type == "Problem") return rows(source, "problem_rows", &DatNodes::problem_row);
    if (type == "ProblemMap") return problem_map(source);
    if (type == "Placeholder") return placeholder(source);
    if (type == "Matching") return DatTable(dialect_).matching(source);
    if (type == "Single")
      return arena_.map({{"type", "single"}, {"solution", single_index(dialect_, source)}});
    if (type == "MLPClassification" || type == "FreeSize" || type == "Prediction") {
      dialect_.expect(GemmVendor::hipblaslt, "its type");
      return type == "MLPClassification" ? mlp(source) : pool(source, type == "Prediction");
    }
    in_.reject("unknown node type '{}'", type);
    return {};
  }

 private:
  Value rows(Value source, std::string_view type, Value (DatNodes::*translate)(Value)) {
    dialect_.known_fields(source, {"type", "rows"});
    std::vector<Value> result;
    std::size_t position = 0;
    for (const Value& row : in_.list(source, "rows", Reader::node_cost)) {
      const Reader::Place place(in_, "rows", position++);
      dialect_.known_fields(row, {"predicate", "library"});
      if (!in_.ok()) break;
      if (const Value translated = (this->*translate)(row); !translated.is_null())
        result.push_back(translated);
    }
    return arena_.map({{"type", type}, {"rows", arena_.list(result)}});
  }

  Value hardware_row(Value row) {
    const DevicePredicate device(dialect_, row, "predicate");
    const bool was_fnuz = std::exchange(is_fnuz_, is_fnuz_ || device.has_fnuz());
    Value child = node(row, "library");
    is_fnuz_ = was_fnuz;
    if (device.is_apu)
      child = arena_.map({{"type", "apu"}, {"is", *device.is_apu}, {"node", child}});
    return arena_.map({{"device", stored(device.condition, arena_)}, {"node", child}});
  }

  Value problem_row(Value row) {
    const Value predicate = in_.map(row, "predicate");
    ConditionWriter condition(dialect_, arena_, is_fnuz_);
    {
      const Reader::Place place(in_, "predicate");
      condition.add(predicate);
    }
    const std::string_view label = predicate["type"].text();
    const bool is_opt_in =
        label == "ExperimentalStreamK" ||
        (dialect_.is_rocblas() && (label == "CUEfficiency" || starts_with(label, "Fp16AltImpl")));
    // No call reaches these rows, whose nodes follow rules of their own.
    if (label == "ExperimentalDTree" || label == "ExperimentalGrid") return {};
    return arena_.map({{"when", condition.finish()},
                       {"opt_in", is_opt_in ? Value(true) : Value()},
                       {"node", with_origin(node(row, "library"), label)}});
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
    dialect_.known_fields(source, {"type", "property", "map"});
    dialect_.known_fields(in_.map(source, "property"), {"type"});
    const std::string_view property = in_.map(source, "property")["type"].text();
    if (property != "OperationIdentifier") in_.reject("unknown property '{}'", property);
    const Value children = in_.map(source, "map");
    const Reader::Place place(in_, "map");
    std::vector<Value> branches;
    std::vector<std::string_view> seen;
    for (const Member& child : children.members()) {
      const auto operation = operation_of(dialect_, child.key);
      if (!in_.ok()) break;
      if (!operation) continue;
      if (std::count(seen.begin(), seen.end(), child.key) != 0) {
        in_.reject("'{}' occurs twice", child.key);
        return {};
      }
      seen.push_back(child.key);
      branches.push_back(
          arena_.map({{"key", arena_.list(*operation)}, {"node", node(children, child.key)}}));
    }
    return arena_.map({{"type", "problem_map"},
                       {"fields", arena_.texts(operation_fields)},
                       {"branches", arena_.list(branches)}});
  }

  Value placeholder(Value source) {
    dialect_.known_fields(source, {"type", "value"});
    const std::string_view name = in_.name(in_.text(source, "value"));
    if (name.empty() ||
        name.find_first_of(std::string_view("/\\\0", 3)) != std::string_view::npos) {
      in_.reject("the part name '{}' is not the name of a file in the library's folder", name);
    }
    return arena_.map({{"type", "lazy"},
                       {"part", parts_.emplace_back(arena_.text(folder_ + std::string(name)))}});
  }

  /// In the table's order.
  std::vector<std::int64_t> indices(Value source) {
    if (source["table"].at(0).size() != 0)
      in_.reject("'table' has keys, where this node takes only indices");
    std::vector<std::int64_t> result;
    for (const Value& item : table_items(in_, source)) {
      if (item.is_map()) dialect_.known_fields(item, {"index"});
      result.push_back(in_.as<std::int64_t>(item.is_map() ? item["index"] : item, "table"));
    }
    return result;
  }

  Value pool(Value source, bool is_ranked) {
    dialect_.known_fields(source, {"type", "table"});
    const bool has_other_model = is_ranked && solutions_.releases != release::hipblaslt_7_2;
    return arena_.map({{"type", is_ranked ? "prediction" : "pool"},
                       {"estimated", has_other_model ? Value(true) : Value()},
                       {"solutions", arena_.array<std::int64_t>(indices(source))}});
  }

  NetworkWeights::Layer layer(Value map, std::string_view key) {
    const Value source = in_.map(map, key);
    const Reader::Place place(in_, key);
    dialect_.known_fields(source, {"weight", "bias"});
    return {floats(source, "weight"), floats(source, "bias")};
  }

  std::vector<float> floats(Value map, std::string_view key) {
    std::vector<float> values;
    for (const Value& value : in_.list(map, key)) values.push_back(in_.as<float>(value, key));
    return values;
  }

  Value mlp(Value source) {
    dialect_.known_fields(source, {"type", "table", "problemFeatures", "mlp"});
    const Span<Value> features = in_.list(source, "problemFeatures");
    if (features.size() < 4 ||
        size_names(dialect_, features.subspan(0, 4), "problemFeatures") != grid_sizes()) {
      in_.reject("'problemFeatures' must begin with m, n, batch and k");
    }
    std::vector<std::int64_t> solutions = indices(source);
    std::sort(solutions.begin(), solutions.end());
    solutions.erase(std::unique(solutions.begin(), solutions.end()), solutions.end());
    if (solutions.empty()) in_.reject("'table' is empty");
    const Value model = in_.map(source, "mlp");
    const Reader::Place place(in_, "mlp");
    const Value scaler = in_.map(model, "scaler");
    dialect_.known_fields(model, {"scaler", "res_blocks", "dense"});
    dialect_.known_fields(scaler, {"mean", "scale"});
    NetworkWeights weights{floats(scaler, "mean"), floats(scaler, "scale"), {}, {}};
    for (const Value& block : in_.list(model, "res_blocks", Reader::node_cost)) {
      const Reader::Place block_place(in_, "res_blocks", weights.blocks.size());
      dialect_.known_fields(block, {"linear1", "linear2", "res"});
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
      const auto found = solutions_.outputs.find(solutions[i]);
      const auto output =
          found != solutions_.outputs.end() ? static_cast<std::size_t>(found->second) : outputs;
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

  Dialect& dialect_;
  Reader& in_;
  Arena& arena_;
  const DatSolutions& solutions_;
  std::string folder_;
  std::vector<std::string_view>& parts_;
  bool is_fnuz_;  // Of the present hardware row.
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
