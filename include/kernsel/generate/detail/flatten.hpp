#pragma once

#include <numeric>

#include <kernsel/generate/detail/model_records.hpp>
#include <kernsel/generate/detail/solution_knobs.hpp>
#include <kernsel/tree/detail/nodes/bans.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

/// From the stored form that Predicate describes.
inline Test test_of(Value condition, const StoredNode& names) {
  using Op = Test::Op;
  Test all;
  for (const Value& part : condition.items()) all.parts.push_back(test_of(part, names));
  for (const auto& [key, wanted] : condition.members()) {
    if (key == "any of" || key == "none of") {
      Test& group = all.parts.emplace_back(Test{key == "any of" ? Op::any : Op::none});
      for (const Value& part : wanted.items()) group.parts.push_back(test_of(part, names));
      continue;
    }
    const auto compare = [&, field = names.field(key)](Op op, Value operand) {
      return Test{op, {}, field, names.value_of(field, operand)};
    };
    if (wanted.is_map()) {
      for (const auto& [bound, operand] : wanted.members()) {
        const Op limit = bound == "at_least" ? Op::at_least : Op::at_most;
        all.parts.push_back(compare(bound == "multiple_of" ? Op::multiple_of : limit, operand));
      }
    } else if (wanted.is_list()) {
      Test& any = all.parts.emplace_back(Test{Op::any});
      for (const Value& item : wanted.items()) any.parts.push_back(compare(Op::equals, item));
    } else {
      all.parts.push_back(compare(Op::equals, wanted));
    }
  }
  return all;
}

/// Turns a library into a Program. The library's own code says which rows a device reaches.
class Flattener {
 public:
  explicit Flattener(const Tree& tree) : tree_(tree), part_(main_part(tree)) {
    options_.borrow = tree.facts.borrows;
    program_.schema = tree.problem_type.schema;
    for (const Solution& solution : part_.solutions) program_.solutions.push_back(solution.name);
    program_.settings.resize(program_.solutions.size());
  }

  [[nodiscard]] const Program& program() const { return program_; }

  /// False if the library has nothing for the device, which is then left out.
  Result<bool> add_device(const Device& device, std::string name) {
    Query query(device, options_, tree_.admission, nullptr, {});
    steps_.clear();
    KERNSEL_TRY(add_node(*tree_.root, query, {}));
    if (steps_.empty()) return false;
    const std::vector<Step> offers = std::exchange(steps_, {});
    add_bans(bans_for(tree_, query));
    KERNSEL_TRY(add_admission(device));
    KERNSEL_TRY(add_settings(device, name));
    steps_.insert(steps_.end(), offers.begin(), offers.end());
    program_.devices.push_back({std::move(name), steps_});
    return true;
  }

 private:
  static const Part& main_part(const Tree& tree) {
    const std::lock_guard<std::mutex> lock(tree.loading);
    return tree.parts[0]->part;
  }

  static Failure refuse(std::string_view what) {
    return fail(ErrorCode::invalid_value, "generated source cannot rank exactly as {} does", what);
  }

  const StoredNode& stored(const Node& node) {
    return stored_.try_emplace(&node, tree_, part_, node).first->second;
  }

  Status add_node(const Node& node, Query& query, const Test& when) {
    const std::string_view type = node.type;
    if (type == "hardware" || type == "problem_rows" || type == "problem_map")
      return add_children(node, query, when);
    if (type == "bans" || type == "settings" || type == "pool") return {};
    if (type == "hipblaslt" || type == "rocblas")
      return refuse("a library of hipBLASLt's or rocBLAS's");
    if (leaves_.count(&node) == 0) {
      KERNSEL_ASSIGN(leaves_[&node], leaf_steps(type, stored(node)));
    }
    for (const Step& step : leaves_[&node])
      steps_.push_back({{Test::Op::all, {when, step.when}}, step.function, step.record});
    return {};
  }

  Status add_children(const Node& node, Query& query, const Test& when) {
    Status status;
    std::size_t row = 0;
    const auto enter = [&](const Node& child, const std::string& /*row*/) {
      if (status) status = add_node(child, query, {Test::Op::all, {when, row_test(node, row++)}});
    };
    const auto ignore = [](Held) {};
    Listing listing(query, Listing::Route::device, false, ignore);
    listing.enter = enter;
    node.list(listing);
    return status;
  }

  Test row_test(const Node& parent, std::size_t row) {
    if (parent.type == "hardware") return {};
    const StoredNode& node = stored(parent);
    if (parent.type == "problem_rows") return test_of(node["rows"].at(row)["when"], node);
    const Ints fields = node.fields(node["fields"]);
    const Longs key = node.key(fields, node["branches"].at(row)["key"]);
    Test all;
    for (std::size_t i = 0; i < key.size(); ++i)
      all.parts.push_back({Test::Op::equals, {}, static_cast<std::size_t>(fields[i]), key[i]});
    return all;
  }

  Result<std::vector<Step>> leaf_steps(std::string_view type, const StoredNode& node) {
    const auto only = [&](std::string_view function, Record record) {
      return std::vector<Step>{{{}, function, program_.add(std::move(record))}};
    };
    if (type == "single")
      return only("offer_order", order_record({node.solution(node["solution"])}));
    if (type == "order") return only("offer_order", order_record(node.solutions()));
    if (type != "learned" && type != "exact" && type != "range" && type != "nearest")
      return refuse(fmt::format("a node of type '{}'", type));
    const std::string_view other =
        node.key_besides({"solutions", "fields", "keys", "repeats", "distance", "features",
                          "measured", "least", "greatest", "forest", "mlp", "waves", "baseline"});
    if (!other.empty()) return refuse(fmt::format("a node of type '{}' with '{}'", type, other));
    if (type == "learned") return only("offer_learned", learned_record(node, program_));

    const Ints fields = node.fields(node["fields"]);
    if (type == "range") return range_steps(fields, entries_of(node, 2 * fields.size()));
    const std::vector<Entry> entries = entries_of(node, fields.size());
    if (type == "exact") return only("offer_table", table_record(fields, entries));
    if (const std::string_view distance = node["distance"].text(); distance != "log")
      return refuse(fmt::format("a node of type 'nearest' with the distance '{}'", distance));
    if (fields.empty() || entries.empty()) return std::vector<Step>();
    return only("offer_nearest", NearestPoints(fields, entries).record());
  }

  std::vector<Step> range_steps(const Ints& fields, const std::vector<Entry>& entries) {
    std::vector<Step> steps;
    for (const Entry& entry : entries) {
      Test box;
      for (std::size_t i = 0; i < entry.key.size(); ++i) {
        if (entry.key[i] == -1) continue;
        box.parts.push_back({i % 2 == 0 ? Test::Op::at_least : Test::Op::at_most,
                             {},
                             static_cast<std::size_t>(fields[i / 2]),
                             entry.key[i]});
      }
      steps.push_back({box, "offer_order", program_.add(order_record({entry.value}))});
    }
    return steps;
  }

  void rule_out(Test when, const Ints& solutions) {
    if (!solutions.empty())
      steps_.push_back({std::move(when), "rule_out", program_.add(order_record(solutions))});
  }

  /// A dispatcher keeps to bans for a library, and here there is none.
  void add_bans(const std::vector<Ban>& bans) {
    std::map<std::string_view, const Ban*> by_name;
    for (const Ban& ban : bans) by_name[ban.solution] = &ban;
    Ints banned;
    std::vector<Entry> passed;
    for (std::size_t solution = 0; solution < program_.solutions.size(); ++solution) {
      const auto ban = by_name.find(program_.solutions[solution]);
      if (ban == by_name.end()) continue;
      banned.push_back(to_int(solution));
      for (const AnyProblem& problem : ban->second->passed)
        passed.push_back({problem.values, to_int(solution)});
    }
    rule_out({}, banned);
    if (passed.empty()) return;
    Ints fields(program_.schema.fields.size());
    std::iota(fields.begin(), fields.end(), 0);
    steps_.push_back({{}, "rule_in", program_.add(table_record(fields, passed))});
  }

  Status add_admission(const Device& device) {
    Ints unfit;
    std::map<const Predicate*, Ints> by_condition;
    for (const Solution& solution : part_.solutions) {
      const Applicability& applies = solution.applicability;
      if (applies.parameters != nullptr || applies.device != nullptr) {
        return refuse(fmt::format("the {} of the solution '{}'",
                                  applies.device != nullptr ? "device condition" : "rule",
                                  solution.name));
      }
      const std::int32_t position = to_int(&solution - part_.solutions.data());
      if (admit(solution.needs, {}, device) != Refusal::none) unfit.push_back(position);
      if (applies.problem != nullptr) by_condition[applies.problem].push_back(position);
    }
    rule_out({}, unfit);
    for (const auto& [condition, solutions] : by_condition)
      rule_out({Test::Op::none, {test_of(condition->source(), stored(*tree_.root))}}, solutions);
    return {};
  }

  /// The source has one list of knobs for all its devices.
  Status add_settings(const Device& device, const std::string& name) {
    const SolutionKnobs knobs(tree_, device);
    for (std::size_t i = 0; i < part_.solutions.size(); ++i) {
      const Solution& solution = part_.solutions[i];
      Setting& known = program_.settings[i];
      if (!knobs.has_stored(solution) && !program_.devices.empty()) continue;
      const Setting setting = knobs.of(solution);
      if (knobs.has_stored(solution) && !stored_for_.emplace(i, name).second &&
          !std::is_permutation(known.begin(), known.end(), setting.begin(), setting.end())) {
        return fail(ErrorCode::invalid_value,
                    "the solution '{}' has other knobs on {} than on {}: generate for one device "
                    "at a time",
                    solution.name, name, stored_for_[i]);
      }
      known = setting;
    }
    return {};
  }

  const Tree& tree_;
  const Part& part_;
  SelectOptions options_;
  Program program_;
  std::vector<Step> steps_;                        // Of the device that is being added.
  std::map<std::size_t, std::string> stored_for_;  // The device that gave a solution its knobs.
  std::map<const Node*, StoredNode> stored_;
  std::map<const Node*, std::vector<Step>> leaves_;  // Devices that reach one share its records.
};

}  // namespace detail::generating
KERNSEL_DETAIL_END_NAMESPACE
