#pragma once

#include <kernsel/generate/detail/table_records.hpp>
#include <kernsel/model/detail/derived_features.hpp>
#include <kernsel/model/detail/forest.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

/// The C runtime works on so many scores at once, so arrays of them are padded.
inline constexpr std::size_t lanes = 16;

inline std::size_t padded(std::size_t count) { return (count + lanes - 1) / lanes * lanes; }

static_assert(Feature::form_names.size() == 7 && static_cast<int>(Formula::Op::max) == 10,
              "the runtimes know forms and operators by their numbers");

/// Each feature has a form and two operands: a field, and then another field or a value. A
/// formula's are where its steps begin and end in `operators` and `operands`.
inline Record features_record(const StoredNode& node, Program& program) {
  Bytes forms, operators;
  Ints firsts;
  Longs seconds;
  Doubles operands;
  for (const Value& words : node["features"].items()) {
    const auto& names = Feature::form_names;
    forms.push_back(static_cast<std::uint8_t>(
        std::find(names.begin(), names.end(), words.at(0).text()) - names.begin()));
    const auto form = static_cast<Feature::Form>(forms.back());
    if (form == Feature::Form::formula) {
      firsts.push_back(to_int(operators.size()));
      // In this layout a field's word is its position.
      const Formula formula =
          *Formula::parse(words.at(1).text(), {node.type.schema, key_layout<AnyProblem>});
      for (const Formula::Step& step : formula.steps()) {
        operators.push_back(static_cast<std::uint8_t>(step.op));
        operands.push_back(step.op == Formula::Op::field ? step.slot.word : step.number);
      }
      seconds.push_back(to_int(operators.size()));
      continue;
    }
    const std::size_t field = node.field(words.at(1).text());
    firsts.push_back(to_int(field));
    seconds.push_back(Feature::is_pair(form)     ? to_int(node.field(words.at(2).text()))
                      : Feature::has_value(form) ? node.value_of(field, words.at(2))
                                                 : 0);
  }
  const auto bounds = [&](Value stored, std::int32_t none) {
    return stored.is_null() ? Ints(forms.size(), none) : numbers_in<std::int32_t>(stored);
  };
  program.need_scratch(forms.size() + 1);
  return {"features",
          {{"size", to_int(forms.size()), true},
           {"forms", forms},
           {"firsts", firsts},
           {"seconds", seconds},
           {"least", bounds(node["least"], INT16_MIN)},
           {"greatest", bounds(node["greatest"], INT16_MAX)},
           {"operators", operators},
           {"operands", operands}}};
}

/// A node is `feature << 48` plus `left child << 16` plus a number that carries into the child when
/// the feature is added to it and exceeds the threshold. A leaf is its own left child, has its
/// position for that number, and tests a feature after the last, which is 0.
inline Record forest_record(Value forest, std::size_t features) {
  const auto trees = static_cast<std::size_t>(forest["trees"].integer());
  Longs nodes;
  Ints depths(trees, 0);
  std::size_t splits = 0;
  const auto add = [&](std::size_t left, std::size_t feature, std::size_t number) {
    nodes.push_back(static_cast<std::int64_t>((feature << 48U) + (left << 16U) + number));
  };
  const auto thresholds = numbers_in<std::size_t>(forest["thresholds"]);
  for (const std::uint8_t feature : numbers_in<std::uint8_t>(forest["nodes"])) {
    if (feature == ForestWeights::leaf) {
      add(nodes.size(), features, nodes.size() - splits);
      continue;
    }
    const std::int32_t below = depths[nodes.size()] + 1;
    add(depths.size(), feature, 0xFFFF + ForestWeights::threshold_zero - thresholds[splits++]);
    depths.insert(depths.end(), 2, below);
  }
  Bytes leaves = numbers_in<std::uint8_t>(forest["leaves"]);
  leaves.resize(leaves.size() + lanes);
  return {"forest",
          {{"trees", to_int(trees)},
           {"depth", depths.back()},
           {"nodes", nodes},
           {"leaves", leaves},
           {"step", forest["step"].real()},
           {"base", numbers_in<float>(forest["base"])}}};
}

/// Layers come in the order of use, each as a padded row of biases and then one for each input.
inline Record network_record(Value network, Program& program) {
  std::vector<Value> layers;
  for (const Value& block : network["res_blocks"].items())
    layers.insert(layers.end(), {block["res"], block["linear1"], block["linear2"]});
  layers.push_back(network["dense"]);
  Ints widths;
  Floats weights;
  for (const Value& layer : layers) {
    const Floats bias = numbers_in<float>(layer["bias"]);
    const Floats weight = numbers_in<float>(layer["weight"]);
    const std::size_t inputs = weight.size() / bias.size();
    for (std::size_t row = 0; row <= inputs; ++row) {
      for (std::size_t output = 0; output < bias.size(); ++output)
        weights.push_back(row == 0 ? bias[output] : weight[output * inputs + row - 1]);
      weights.resize(padded(weights.size()));
    }
    widths.push_back(to_int(bias.size()));
    program.need_scratch(padded(bias.size()));
  }
  return {"network",
          {{"inputs", to_int(network["scaler"]["mean"].size()), true},
           {"mean", numbers_in<float>(network["scaler"]["mean"])},
           {"scale", numbers_in<float>(network["scaler"]["scale"])},
           {"blocks", to_int(network["res_blocks"].size())},
           {"widths", widths},
           {"weights", weights}}};
}

/// Solutions share grids, and grids share tilings, so that each is worked out once.
inline Record waves_record(const StoredNode& node, Program& program) {
  const Value waves = node["waves"];
  const Ints fields = node.fields(waves["fields"]);
  const Doubles stored = numbers_in<double>(waves["grids"]);
  std::map<std::pair<std::int32_t, double>, std::int32_t> known_tilings;
  std::map<Doubles, std::int32_t> known_grids;
  Ints tiled_fields, starts{0}, tilings, grid_of;
  Doubles tiles, factors;
  for (std::size_t at = 0; at < stored.size(); at += 1 + fields.size()) {
    const Doubles grid(&stored[at], &stored[at] + 1 + fields.size());
    const auto [known, is_new] = known_grids.emplace(grid, to_int(factors.size()));
    grid_of.push_back(known->second);
    if (!is_new) continue;
    factors.push_back(grid[0]);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (grid[1 + i] == 0) continue;
      const auto tiling =
          known_tilings.emplace(std::pair(fields[i], grid[1 + i]), to_int(tiles.size()));
      tilings.push_back(tiling.first->second);
      if (!tiling.second) continue;
      tiled_fields.push_back(fields[i]);
      tiles.push_back(grid[1 + i]);
    }
    starts.push_back(to_int(tilings.size()));
  }
  program.need_scratch(tiles.size());
  return {"waves",
          {{"units", waves["units"].real()},
           {"tiling_count", to_int(tiles.size()), true},
           {"fields", tiled_fields},
           {"tiles", tiles},
           {"grid_count", to_int(factors.size()), true},
           {"factors", factors},
           {"starts", starts},
           {"tilings", tilings},
           {"grid_of", grid_of}}};
}

/// For each kind, the least and the greatest of each size, and then of their product.
inline Record baseline_record(const StoredNode& node, Program& program) {
  const Value measured = node["measured"];
  const Ints kinds = node.fields(measured["kinds"]);
  const Ints sizes = node.fields(measured["sizes"]);
  std::vector<Entry> rows;
  Doubles ranges;
  for (const Value& row : measured["rows"].items()) {
    rows.push_back({node.key(kinds, row["kind"]), to_int(ranges.size())});
    for (std::size_t i = 0; i < sizes.size(); ++i)
      append(ranges, {row["least"].at(i).real(), row["greatest"].at(i).real()});
    append(ranges, numbers_in<double>(row["product"]));
  }
  return {"baseline",
          {{"solution", node.solution(node["baseline"])},
           {"kinds", Reference(program.add(table_record(kinds, rows)))},
           {"width", to_int(sizes.size()), true},
           {"sizes", sizes},
           {"ranges", ranges}}};
}

inline Record learned_record(const StoredNode& node, Program& program) {
  const Reference features = program.add(features_record(node, program));
  Reference forest, network, waves, baseline;
  if (!node["forest"].is_null())
    forest = program.add(forest_record(node["forest"], node["features"].size()));
  if (!node["mlp"].is_null()) network = program.add(network_record(node["mlp"], program));
  if (!node["waves"].is_null()) waves = program.add(waves_record(node, program));
  if (!node["baseline"].is_null()) baseline = program.add(baseline_record(node, program));
  const Ints solutions = node.solutions();
  program.need_scratch(padded(solutions.size()));
  return {"learned",
          {{"size", to_int(solutions.size()), true},
           {"solutions", solutions},
           {"features", features},
           {"forest", forest},
           {"network", network},
           {"waves", waves},
           {"baseline", baseline}}};
}

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
