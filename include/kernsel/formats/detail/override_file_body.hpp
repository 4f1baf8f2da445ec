#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <kernsel/core/detail/file.hpp>
#include <kernsel/formats/detail/override_rule_json.hpp>
#include <kernsel/formats/override_file.hpp>
#include <kernsel/gemm/problem.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

KERNSEL_DETAIL_INLINE Operation standard_operation(const Schema& schema,
                                                   const AnyProblem& problem) {
  if (schema.name != Description<GemmProblem>::value.name) return plain_operation(schema, problem);
  const GemmProblem gemm = from_any<GemmProblem>(problem);
  const auto matrix = [&](const char* id, std::int64_t rows, std::int64_t columns, bool transposed,
                          std::int64_t leading) {
    TensorShape shape{id, {rows, columns}, {transposed ? leading : 1, transposed ? 1 : leading}};
    if (gemm.batch == 1) return shape;
    std::int64_t stride = 0;
    if (__builtin_mul_overflow(leading, transposed ? rows : columns, &stride)) stride = 0;
    shape.dims.insert(shape.dims.begin(), gemm.batch);
    shape.strides.insert(shape.strides.begin(), stride);
    return shape;
  };
  return {"matmul",
          {matrix("a_tensor_uid", gemm.m, gemm.k, gemm.trans_a, gemm.lda),
           matrix("b_tensor_uid", gemm.k, gemm.n, gemm.trans_b, gemm.ldb)}};
}

inline constexpr const char* preferring_key = "engine_overrides";
/// hipDNN would take a rule in its own list for a preference, so those that forbid have another.
inline constexpr const char* forbidding_key = "forbidden";
inline constexpr std::size_t max_override_bytes = std::size_t{32} << 20U;
inline constexpr std::size_t max_override_rules = 20000;

/// Checks syntax and size in one quick pass, before a tree is built. Keys are limited because an
/// ordered object takes quadratic time to fill.
class OverrideJsonCheck final : public nlohmann::json_sax<OverrideJson> {
 public:
  static constexpr std::size_t max_depth = 64;
  static constexpr std::size_t max_keys = 1000;

  std::string fault;
  bool past_a_limit = false;

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& /*name*/) override {
    return ++keys_.back() <= max_keys || exceed(fmt::format("{} keys in an object", max_keys));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::detail::exception& error) override {
    const std::string_view text = error.what();
    fault = text.substr(text.find(']') + 2, 300);
    return false;
  }

 private:
  bool enter() {
    keys_.push_back(0);
    return keys_.size() <= max_depth || exceed(fmt::format("{} levels of nesting", max_depth));
  }

  bool leave() {
    keys_.pop_back();
    return true;
  }

  bool exceed(std::string_view limit) {
    fault = fmt::format("it is past the limit of {}", limit);
    past_a_limit = true;
    return false;
  }

  std::vector<std::size_t> keys_;
};

/// Fails with `bad_file` for what is not JSON, and with `invalid_value` past a limit.
inline Result<OverrideJson> parse_override_json(std::string_view text, std::string_view name) {
  if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF")) {
    return fail(ErrorCode::invalid_value, "{} is in UTF-16 or UTF-32; save it as UTF-8", name);
  }
  if (text.size() > max_override_bytes) {
    return fail(ErrorCode::invalid_value, "{} is larger than the limit of {} MiB", name,
                max_override_bytes >> 20U);
  }
  OverrideJsonCheck check;
  if (!OverrideJson::sax_parse(text, &check, OverrideJson::input_format_t::json, true, true)) {
    return fail(check.past_a_limit ? ErrorCode::invalid_value : ErrorCode::bad_file, "{}: {}", name,
                check.fault);
  }
  return OverrideJson::parse(text, nullptr, false, true);
}

inline Result<std::int64_t> override_version(const OverrideJson& file, std::string_view name) {
  const auto list = file.is_object() ? file.find(preferring_key) : file.end();
  if (list == file.end() || !list->is_array()) {
    return fail(ErrorCode::bad_file, "{} is not an override file: it has no array '{}'", name,
                preferring_key);
  }
  const auto forbidden = file.find(forbidding_key);
  if (forbidden != file.end() && !forbidden->is_array()) {
    return fail(ErrorCode::bad_file, "{}: '{}' must be an array", name, forbidding_key);
  }
  if (list->size() + (forbidden != file.end() ? forbidden->size() : 0) > max_override_rules) {
    return fail(ErrorCode::bad_file, "{} has more than the limit of {} rules", name,
                max_override_rules);
  }
  const auto version = file.find("version");
  if (version == file.end()) return 1;
  if (version->is_number_integer()) return version->get<std::int64_t>();
  return fail(ErrorCode::bad_file, "{}: 'version' must be an integer", name);
}

/// A rule can be shadowed only by one with a wildcard or with the same dimensions, so a file of
/// tuned rules is checked in linear time.
inline void warn_of_shadows(Overrides& overrides) {
  std::vector<const OverrideRule*> wild;
  std::map<std::vector<std::vector<std::int64_t>>, std::vector<const OverrideRule*>> by_dims;
  for (const OverrideRule& rule : overrides.rules) {
    if (rule.forbids) continue;
    std::vector<std::vector<std::int64_t>> dims;
    for (const TensorShape& tensor : rule.operation.tensors) dims.push_back(tensor.dims);
    std::sort(dims.begin(), dims.end());
    std::vector<const OverrideRule*>& alike = by_dims[dims];
    const OverrideRule* ahead = nullptr;
    for (const auto* earlier : {&alike, &wild}) {
      const auto found =
          std::find_if(earlier->begin(), earlier->end(),
                       [&](const OverrideRule* other) { return shadows(*other, rule); });
      if (found != earlier->end() && (ahead == nullptr || *found < ahead)) ahead = *found;
    }
    if (ahead == nullptr) {
      (has_wildcard(rule) ? wild : alike).push_back(&rule);
    } else {
      overrides.warnings.push_back(fmt::format(
          "{} is shadowed by {}, and applies only where that cannot", rule.place, ahead->place));
    }
  }
}

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<Overrides> parse_overrides(std::string_view text,
                                                        std::string_view name) {
  using Reader = detail::OverrideRuleReader;
  KERNSEL_ASSIGN(const detail::OverrideJson file, detail::parse_override_json(text, name));
  KERNSEL_ASSIGN(const std::int64_t version, detail::override_version(file, name));
  Overrides overrides;
  overrides.operation_of = detail::standard_operation;
  Reader::warn_of_misspelt_keys(file, {"version", detail::preferring_key, detail::forbidding_key},
                                name, overrides.warnings);
  for (const char* key : {detail::preferring_key, detail::forbidding_key}) {
    const auto list = file.find(key);
    for (std::size_t i = 0; list != file.end() && i < list->size(); ++i) {
      const std::string place = fmt::format("{}: {}[{}]", name, key, i);
      const bool forbids = std::string_view(key) == detail::forbidding_key;
      auto rule = Reader::read((*list)[i], forbids, version < 2, place, overrides.warnings);
      if (rule) {
        overrides.rules.push_back(std::move(*rule));
      } else {
        overrides.warnings.push_back(
            fmt::format("{} is ignored: {}", place, rule.error().message()));
      }
    }
  }
  detail::warn_of_shadows(overrides);
  return overrides;
}

KERNSEL_DETAIL_INLINE Result<Overrides> read_overrides(const std::string& path) {
  KERNSEL_ASSIGN(const std::string text, detail::read_file(path, detail::max_override_bytes));
  return parse_overrides(text, path);
}

KERNSEL_DETAIL_END_NAMESPACE
