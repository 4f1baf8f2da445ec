#pragma once

#include <memory>
#include <string>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/policy/overrides.hpp>
#include <kernsel/policy/policy.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Override rules, checked against one problem type, its engines and a device.
KERNSEL_DETAIL_ON_USE
class BoundOverrides {
 public:
  /// Rules for other operations and devices are dropped in silence: one file serves a process.
  void add(const Overrides& overrides, const Schema& schema,
           const std::vector<const EngineInfo*>& engines, const Device& device,
           const Logger& logger) {
    for (const std::string& warning : overrides.warnings) log(logger, Severity::warning, warning);
    if (overrides.rules.empty()) return;
    Group& group = groups_.emplace_back();
    group.operation_of = overrides.operation_of ? overrides.operation_of : plain_operation;
    const AnyProblem blank{std::vector<std::int64_t>(schema.fields.size())};
    const Operation sample = group.operation_of(schema, blank);
    for (std::size_t position = 0; position < overrides.rules.size(); ++position) {
      BoundRule rule{overrides.rules[position]};
      OverrideRule& given = rule.given;
      if (given.place.empty()) given.place = fmt::format("override rule {}", position);
      if (!device_matches(given.device, device)) continue;
      if (given.forbids && overrides.agrees && !overrides.agrees(given)) continue;
      const std::string& op = given.operation.op;
      if (!op.empty() && op != sample.op && !find_engine(engines, engine_name_of(given.engine)))
        continue;
      Status bound = check_operation(given, schema, sample);
      if (bound) bound = bind(rule, schema, engines, logger);
      if (!bound) {
        rule.fault = bound.error().message();
        log(logger, Severity::warning, fmt::format("{} is ignored: {}", given.place, rule.fault));
      }
      if (rule.lapsed) continue;
      (given.forbids ? group.forbidding : group.preferring).push_back(std::move(rule));
    }
  }

  /// Every matching rule's solution, in file order, so that one that cannot run hides no other.
  [[nodiscard]] Advice advise(const PolicyQuery& query) const {
    if (groups_.empty()) return decline("it has no rules");
    Advice advice;
    Operation operation;
    for (const Group& group : groups_) {
      operation = group.operation_of(query.schema, query.problem);
      for (const BoundRule& rule : group.preferring) {
        if (rule.matches(operation, query.problem)) rule.add_to(advice);
      }
    }
    if (advice.candidates.empty() && advice.reason.empty()) {
      advice.reason = "no rule matches " + (query.explaining ? text_of(operation) : operation.op);
    }
    return advice;
  }

  /// The place of a rule that forbids a solution for a problem, or null.
  [[nodiscard]] const std::string* forbidden_by(const Schema& schema, const AnyProblem& problem,
                                                std::size_t engine, const Setting& setting) const {
    for (const Group& group : groups_) {
      for (const BoundRule& rule : group.forbidding) {
        if (rule.fault.empty() && rule.engine == engine && has_all(setting, rule.given.knobs) &&
            rule.matches(group.operation_of(schema, problem), problem)) {
          return &rule.given.place;
        }
      }
    }
    return nullptr;
  }

 private:
  struct BoundRule {
    OverrideRule given;
    std::size_t engine = 0;
    bool lapsed = false;
    std::string solution = {};
    std::vector<std::pair<std::size_t, std::int64_t>> fields = {};
    std::string fault = {};

    [[nodiscard]] bool matches(const Operation& operation, const AnyProblem& problem) const {
      for (const auto& [position, value] : fields) {
        if (problem.values[position] != value) return false;
      }
      return operation_matches(given, operation);
    }

    void add_to(Advice& advice) const {
      if (fault.empty()) {
        const Origin origin = has_wildcard(given) ? Origin::range : Origin::exact;
        advice.candidates.emplace_back(solution, origin).place = given.place;
      } else {
        advice.reason += fmt::format("{}{} is ignored: {}", advice.reason.empty() ? "" : "; ",
                                     given.place, fault);
      }
    }
  };

  struct Group {
    std::function<Operation(const Schema&, const AnyProblem&)> operation_of;
    std::vector<BoundRule> preferring;
    std::vector<BoundRule> forbidding;
  };

  /// Finds the slips that would otherwise leave a rule silently unmatched.
  static Status check_operation(const OverrideRule& rule, const Schema& schema,
                                const Operation& sample) {
    const std::string& op = rule.operation.op;
    if (!op.empty() && op != sample.op) {
      const std::string hint = did_you_mean(op, std::vector{sample.op});
      return hint.empty() ? Status() : fail(ErrorCode::not_found, "its op is '{}'{}", op, hint);
    }
    if (sample.tensors.size() != 1 || sample.tensors[0].id != "sizes") return {};
    const std::vector<TensorShape>& tensors = rule.operation.tensors;
    const auto fits = [&](const TensorShape& tensor) {
      return tensor.dims.size() == sample.tensors[0].dims.size() && tensor.strides.empty() &&
             (rule.tensors_by_position || tensor.id == "sizes");
    };
    if (tensors.empty() ? rule.forbids : tensors.size() == 1 && fits(tensors[0])) return {};
    return fail(ErrorCode::invalid_value,
                "it can never match: '{}' has one tensor, 'sizes', with dim [{}] and no stride",
                sample.op, join(schema.names(Role::size), ", "));
  }

  static Status bind(BoundRule& rule, const Schema& schema,
                     const std::vector<const EngineInfo*>& engines, const Logger& logger) {
    OverrideRule& given = rule.given;
    KERNSEL_ASSIGN(rule.engine, find_engine(engines, engine_name_of(given.engine)));
    const EngineInfo& engine = *engines[rule.engine];
    for (const auto& [name, text] : given.fields) {
      KERNSEL_ASSIGN(const std::size_t position, schema.position(name));
      const Field& field = schema.fields[position];
      const auto value = field.parse(text);
      if (!value) {
        return fail(ErrorCode::invalid_value, "'{}' is not a value of the field '{}'{}", text, name,
                    did_you_mean(text, field.labels));
      }
      rule.fields.emplace_back(position, *value);
    }
    if (engine.version < given.version_start || engine.version >= given.version_end) {
      // A ban is meant to lapse, so that is no fault.
      rule.lapsed = given.forbids;
      if (rule.lapsed) return {};
      return fail(ErrorCode::invalid_value, "it is not for version {} of engine '{}'",
                  engine.version, engine.name);
    }
    KERNSEL_TRY(complete_knobs(given, engine));
    if (given.forbids) return {};
    const Logger with_place = [&](Severity severity, std::string_view message) {
      log(logger, severity, fmt::format("{}: {}", given.place, message));
    };
    KERNSEL_ASSIGN(const Setting setting,
                   engine.validate(given.knobs, Strictness::lenient, with_place));
    rule.solution = engine.solution_name(setting);
    return {};
  }

  /// Adds the knobs written in the engine's name, as in `tiled[block=64]`.
  static Status complete_knobs(OverrideRule& rule, const EngineInfo& engine) {
    KERNSEL_ASSIGN(Setting named, split_solution_name(rule.engine));
    for (auto& [name, value] : named) {
      const Knob* knob = engine.find_knob(name);
      if (knob != nullptr) value = KnobValue::parse(value.text(), knob->default_value.type());
      rule.knobs.push_back({name, value});
    }
    const auto is_the_tuners = [](const Assignment& knob) {
      return knob.knob == benchmarking_knob;
    };
    rule.knobs.erase(std::remove_if(rule.knobs.begin(), rule.knobs.end(), is_the_tuners),
                     rule.knobs.end());
    if (!rule.forbids) return {};
    for (const auto& [name, value] : rule.knobs) {
      const Knob* knob = engine.find_knob(name);
      if (knob == nullptr) {
        return fail(ErrorCode::not_found, "engine '{}' has no knob '{}'{}", engine.name, name,
                    did_you_mean(name, engine.knob_names()));
      }
      if (Status valid = knob->check(value); !valid) return fail(valid.error().at(name));
    }
    return {};
  }

  static std::string text_of(const Operation& operation) {
    const auto list = [](const std::vector<std::int64_t>& numbers) {
      std::string text;
      for (const std::int64_t number : numbers) {
        text += fmt::format("{}{}", text.empty() ? "" : ", ", number);
      }
      return text;
    };
    std::string text = fmt::format("op '{}'", operation.op);
    for (const auto& [name, value] : operation.criteria)
      text += fmt::format(", {}={}", name, value);
    for (const TensorShape& tensor : operation.tensors) {
      text += fmt::format(", tensor '{}' with dim [{}]", tensor.id, list(tensor.dims));
      if (!tensor.strides.empty()) text += fmt::format(" and stride [{}]", list(tensor.strides));
    }
    return text;
  }

  std::vector<Group> groups_;
};

KERNSEL_DETAIL_ON_USE
inline Policy config_policy(const std::shared_ptr<const BoundOverrides<>>& overrides) {
  return {
      policy_info(config_policy_name, "BuiltInConfigHeuristic", built_in_source),
      [overrides](const PolicyQuery& query) -> Result<Advice> { return overrides->advise(query); },
      true};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
