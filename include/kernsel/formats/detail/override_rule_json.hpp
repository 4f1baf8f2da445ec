#pragma once

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <kernsel/core/named_device.hpp>
#include <kernsel/policy/overrides.hpp>

// One rule of an override file, to and from JSON. The keys `fields`, `device`, `knobs` and those
// for engine versions are kernsel's own, which hipDNN passes over.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

using OverrideJson = nlohmann::ordered_json;

class OverrideRuleReader {
 public:
  using Json = OverrideJson;

  /// Keys that look misspelt are added to `warnings`.
  static Result<OverrideRule> read(const Json& json, bool forbids, bool by_position,
                                   std::string place, std::vector<std::string>& warnings) {
    OverrideRule rule;
    rule.forbids = forbids;
    rule.tensors_by_position = by_position;
    rule.place = std::move(place);
    KERNSEL_TRY(OverrideRuleReader(rule, warnings).read_rule(json));
    return rule;
  }

  static void warn_of_misspelt_keys(const Json& object, std::initializer_list<const char*> known,
                                    std::string_view place, std::vector<std::string>& warnings) {
    for (const auto& [key, value] : object.items()) {
      if (std::find(known.begin(), known.end(), key) != known.end()) continue;
      if (const std::string hint = did_you_mean(key, known); !hint.empty()) {
        warnings.push_back(fmt::format("{}: the key '{}' is ignored{}", place, key, hint));
      }
    }
  }

 private:
  OverrideRuleReader(OverrideRule& rule, std::vector<std::string>& warnings)
      : rule_(rule), warnings_(warnings) {}

  static Failure wrong(std::string_view what, const Json& found, std::string_view expected) {
    const std::string shown = found.is_primitive() ? found.dump() : found.type_name();
    return fail(ErrorCode::bad_file, "{} must be {}, not {:.60}", what, expected, shown);
  }

  /// Null if it is absent and not required.
  static Result<const Json*> member(const Json& object, const char* key, Json::value_t type,
                                    bool required) {
    const auto found = object.find(key);
    if (found == object.end()) {
      if (required) return fail(ErrorCode::bad_file, "'{}' is missing", key);
      return nullptr;
    }
    if (found->type() == type) return &*found;
    return wrong(fmt::format("'{}'", key), *found,
                 fmt::format("a JSON {}", Json(type).type_name()));
  }

  static Status read_text(const Json& object, const char* key, bool required, std::string& target) {
    KERNSEL_ASSIGN(const Json* const text, member(object, key, Json::value_t::string, required));
    if (text != nullptr) target = text->get<std::string>();
    return {};
  }

  static Result<std::int64_t> integer(const Json& value, std::string_view what) {
    const bool too_large = value.is_number_unsigned() && value.get<std::int64_t>() < 0;
    if (!value.is_number_integer() || too_large) return wrong(what, value, "a 64-bit integer");
    return value.get<std::int64_t>();
  }

  static Status read_sizes(const Json& tensor, const char* key, bool required,
                           std::vector<std::int64_t>& sizes) {
    KERNSEL_ASSIGN(const Json* const list, member(tensor, key, Json::value_t::array, required));
    for (std::size_t i = 0; list != nullptr && i < list->size(); ++i) {
      KERNSEL_ASSIGN(const std::int64_t size, integer((*list)[i], fmt::format("{}[{}]", key, i)));
      sizes.push_back(size);
    }
    return {};
  }

  Status read_rule(const Json& json) {
    if (!json.is_object()) return wrong("a rule", json, "a JSON object");
    warn_of_misspelt_keys(
        json,
        {"op", "engine_name", "tensors", "criteria", "autotune_metadata", "knobs", "fields",
         "device", "engine_version", "engine_version_start", "engine_version_end", "id", "note"},
        rule_.place, warnings_);
    KERNSEL_TRY(read_text(json, "op", !rule_.forbids, rule_.operation.op));
    KERNSEL_TRY(read_text(json, "engine_name", true, rule_.engine));
    KERNSEL_TRY(read_tensors(json));
    KERNSEL_TRY(read_conditions(json));
    KERNSEL_TRY(read_versions(json));
    return read_knobs(json);
  }

  Status read_tensors(const Json& json) {
    constexpr std::size_t most = 256;
    KERNSEL_ASSIGN(const Json* const list,
                   member(json, "tensors", Json::value_t::array, !rule_.forbids));
    if (list == nullptr) return {};
    if (list->size() > most) return fail(ErrorCode::bad_file, "it has over {} tensors", most);
    for (std::size_t i = 0; i < list->size(); ++i) {
      if (Status read = read_tensor((*list)[i]); !read) {
        return fail(read.error().at(fmt::format("tensors[{}]", i)));
      }
    }
    return {};
  }

  Status read_tensor(const Json& json) {
    if (!json.is_object()) return wrong("a tensor", json, "a JSON object");
    warn_of_misspelt_keys(json, {"tensor_id", "dim", "stride", "uid"}, rule_.place, warnings_);
    TensorShape& tensor = rule_.operation.tensors.emplace_back();
    KERNSEL_TRY(read_text(json, "tensor_id", false, tensor.id));
    KERNSEL_TRY(read_sizes(json, "dim", true, tensor.dims));
    KERNSEL_TRY(read_sizes(json, "stride", false, tensor.strides));
    if (rule_.tensors_by_position || !tensor.id.empty()) return {};
    return fail(ErrorCode::bad_file, "'tensor_id' is missing, which version 2 needs to match");
  }

  Status read_conditions(const Json& json) {
    KERNSEL_ASSIGN(const Json* const criteria,
                   member(json, "criteria", Json::value_t::object, false));
    if (criteria != nullptr) {
      for (const auto& [name, value] : criteria->items()) {
        KERNSEL_ASSIGN(const std::int64_t number, integer(value, "criterion '" + name + "'"));
        rule_.operation.criteria.emplace_back(name, number);
      }
    }
    KERNSEL_ASSIGN(const Json* const fields, member(json, "fields", Json::value_t::object, false));
    if (fields != nullptr) {
      for (const auto& [name, value] : fields->items()) {
        KERNSEL_ASSIGN(const KnobValue scalar, scalar_of(value, "field '" + name + "'"));
        rule_.fields.emplace_back(name, scalar.text());
      }
    }
    KERNSEL_ASSIGN(const Json* const device, member(json, "device", Json::value_t::string, false));
    if (device != nullptr) {
      KERNSEL_ASSIGN(rule_.device, named_device(device->get<std::string>()));
    }
    return {};
  }

  Status read_versions(const Json& json) {
    const auto read = [&](const char* key, std::uint32_t& target) -> Status {
      if (!json.contains(key)) return {};
      KERNSEL_ASSIGN(const std::int64_t number, integer(json[key], key));
      if (number < 0 || number >= std::numeric_limits<std::uint32_t>::max()) {
        return wrong(key, json[key], "0 to 4294967294");
      }
      target = static_cast<std::uint32_t>(number);
      return {};
    };
    KERNSEL_TRY(read("engine_version", rule_.version_start));
    if (json.contains("engine_version")) rule_.version_end = rule_.version_start + 1;
    KERNSEL_TRY(read("engine_version_start", rule_.version_start));
    return read("engine_version_end", rule_.version_end);
  }

  static Result<KnobValue> scalar_of(const Json& value, std::string_view what) {
    if (value.is_string()) return KnobValue(value.get<std::string>());
    if (value.is_boolean()) return KnobValue(value.get<bool>());
    if (value.is_number_float()) return KnobValue(value.get<double>());
    if (!value.is_number()) return wrong(what, value, "a number or a string");
    KERNSEL_ASSIGN(const std::int64_t number, integer(value, what));
    return KnobValue(number);
  }

  /// Knobs that a person wrote in `knobs` replace those that a tuner left in the metadata.
  Status read_knobs(const Json& json) {
    KERNSEL_ASSIGN(const Json* const own, member(json, "knobs", Json::value_t::object, false));
    if (own != nullptr) {
      for (const auto& [name, value] : own->items()) {
        KERNSEL_ASSIGN(KnobValue scalar, scalar_of(value, "knob '" + name + "'"));
        rule_.knobs.push_back({name, std::move(scalar)});
      }
    }
    const auto metadata = json.find("autotune_metadata");
    if (metadata == json.end() || !metadata->is_object()) return {};
    if (const auto time = metadata->find("min_time_ms");
        time != metadata->end() && time->is_number()) {
      rule_.time_ms = time->get<double>();
    }
    KERNSEL_ASSIGN(const Json* const tuned,
                   member(*metadata, "knobs", Json::value_t::array, false));
    for (std::size_t i = 0; tuned != nullptr && i < tuned->size(); ++i) {
      if (Status read = read_tuned_knob((*tuned)[i], own); !read) {
        return fail(read.error().at(fmt::format("autotune_metadata.knobs[{}]", i)));
      }
    }
    return {};
  }

  Status read_tuned_knob(const Json& json, const Json* own) {
    if (!json.is_object()) return wrong("a knob", json, "a JSON object");
    std::string name;
    std::string type;
    KERNSEL_TRY(read_text(json, "knob_id", true, name));
    KERNSEL_TRY(read_text(json, "type", false, type));
    if (!json.contains("value")) return fail(ErrorCode::bad_file, "'value' is missing");
    KERNSEL_ASSIGN(KnobValue value, scalar_of(json["value"], "'value'"));
    // Many JSON tools write 2.0 as 2.
    if (type == "double" && value.type() == KnobType::integer) value = value.as<double>();
    if (own == nullptr || !own->contains(name)) rule_.knobs.push_back({name, std::move(value)});
    return {};
  }

  OverrideRule& rule_;
  std::vector<std::string>& warnings_;
};

inline OverrideJson json_of(const KnobValue& value) {
  if (value.type() == KnobType::integer) return value.as<std::int64_t>();
  if (value.type() == KnobType::floating) return value.as<double>();
  return value.text();
}

inline OverrideJson json_of(const OverrideRule& rule) {
  using Json = OverrideJson;
  Json json = Json::object();
  if (!rule.forbids || !rule.operation.op.empty()) json["op"] = rule.operation.op;
  for (const auto& [name, value] : rule.operation.criteria) json["criteria"][name] = value;
  json["engine_name"] = rule.engine;
  if (!rule.forbids) json["tensors"] = Json::array();
  for (const TensorShape& tensor : rule.operation.tensors) {
    Json& added = json["tensors"].emplace_back(Json::object());
    if (!tensor.id.empty()) added["tensor_id"] = tensor.id;
    added["dim"] = tensor.dims;
    if (!tensor.strides.empty()) added["stride"] = tensor.strides;
  }
  for (const auto& [name, value] : rule.fields) json["fields"][name] = value;
  if (rule.device) json["device"] = rule.device->name();
  if (rule.version_end == rule.version_start + 1) {
    json["engine_version"] = rule.version_start;
  } else {
    if (rule.version_start != 0) json["engine_version_start"] = rule.version_start;
    if (rule.version_end != OverrideRule().version_end)
      json["engine_version_end"] = rule.version_end;
  }
  if (rule.time_ms) json["autotune_metadata"] = {{"rank", 0}, {"min_time_ms", *rule.time_ms}};
  for (const auto& [name, value] : rule.knobs) {
    constexpr std::array<const char*, 3> types{"int", "double", "string"};
    if (rule.forbids) {
      json["knobs"][name] = json_of(value);
    } else {
      json["autotune_metadata"]["knobs"].push_back(
          {{"knob_id", name},
           {"type", types[static_cast<std::size_t>(value.type())]},
           {"value", json_of(value)}});
    }
  }
  return json;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
