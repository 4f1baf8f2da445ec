#pragma once

#include <set>

#include <nlohmann/json.hpp>

#include <kernsel/formats/detail/file_name_fields.hpp>
#include <kernsel/generate/detail/solution_knobs.hpp>
#include <kernsel/generate/moe_config.hpp>
#include <kernsel/tree/detail/loaded_library.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail::generating {

/// The kernel has no defaults for these.
inline constexpr std::array<const char*, 4> needed_moe_knobs{"BLOCK_SIZE_M", "BLOCK_SIZE_N",
                                                             "BLOCK_SIZE_K", "GROUP_SIZE_M"};

/// By names in lower case, as a library that was learned from such files has them.
using MoeFields = std::map<std::string, std::string>;

inline Result<MoeFields> moe_fields(std::string_view file_name) {
  const auto named = fields_in_file_name(file_name);
  if (named.size() < 3 || named[0].first != "E" || named[1].first != "N" ||
      named[2].first != "device_name" || !ends_with(file_name, ".json")) {
    return fail(ErrorCode::invalid_value,
                "vLLM and SGLang would not find '{}': they look for a name such as "
                "E=8,N=3584,device_name=NVIDIA_H200.json, and log it when it is missing",
                file_name);
  }
  MoeFields fields;
  for (const auto& [name, value] : named) fields[lowercase(name)] = value;
  return fields;
}

/// Blanks do not count, since vLLM writes `[128,128]` and SGLang `[128, 128]`.
inline std::optional<std::int64_t> moe_value(Field field, std::string text) {
  const auto squeeze = [](std::string& each) {
    each.erase(std::remove(each.begin(), each.end(), ' '), each.end());
  };
  if (const auto as_written = field.parse(text)) return as_written;
  std::for_each(field.labels.begin(), field.labels.end(), squeeze);
  squeeze(text);
  return field.parse(text);
}

inline Result<AnyProblem> moe_problem(const Schema& schema, MoeFields given,
                                      const MoeOptions& options) {
  for (const auto& [name, value] : options.fields) {
    KERNSEL_TRY(schema.position(name));
    given[lowercase(name)] = value;
  }
  given[lowercase(options.tokens_field)] = "0";
  AnyProblem problem;
  for (const Field& field : schema.fields) {
    const auto found = given.extract(lowercase(field.name));
    const auto value = moe_value(field, found ? found.mapped() : "none");
    const std::string known = field.labels.empty()
                                  ? "a whole number"
                                  : "one of " + printable(join(field.labels, ", "), 400);
    if (!value && !found) {
      return fail(ErrorCode::invalid_value,
                  "the file's name does not give the library's field '{}': set it to {}",
                  field.name, known);
    }
    if (!value) {
      return fail(ErrorCode::invalid_value, "'{}' is '{}', and in the library it is {}", field.name,
                  found.mapped(), known);
    }
    problem.values.push_back(*value);
  }
  std::vector<std::string> unused;
  for (const auto& each : given) unused.push_back(each.first);
  if (!unused.empty()) {
    log(options.logger, Severity::warning,
        fmt::format("the library has no field for {}, so it answers for the values that it was "
                    "learned on",
                    join(unused, ", ")));
  }
  return problem;
}

/// Null if the solution is no setting of the kernel. With quantised blocks, each step along K takes
/// one scale, so a step must not cross a block.
inline nlohmann::ordered_json moe_entry(const Setting& setting, std::int64_t block_k) {
  nlohmann::ordered_json entry;
  for (auto [knob, value] : setting) {
    for (const char* needed : needed_moe_knobs) {
      if (lowercase(needed) == lowercase(knob)) knob = needed;
    }
    if (value.type() == KnobType::integer) entry[knob] = value.as<std::int64_t>();
    if (value.type() == KnobType::floating) entry[knob] = value.as<double>();
    if (value.type() == KnobType::string) entry[knob] = value.text();
  }
  for (const char* needed : needed_moe_knobs) {
    if (!entry[needed].is_number_integer() || entry[needed] < 1) return nullptr;
  }
  if (block_k % entry["BLOCK_SIZE_K"].get<std::int64_t>() != 0) return nullptr;
  return entry;
}

/// The second number of `[128, 128]`, or 0.
inline std::int64_t block_k_of(const MoeFields& fields) {
  const auto found = fields.find("block_shape");
  if (found == fields.end()) return 0;
  const std::string_view shape = found->second;
  return parse_integer(trimmed(split(split(shape, ']').front(), ',').back())).value_or(0);
}

}  // namespace detail::generating

KERNSEL_DETAIL_INLINE Result<std::string> moe_config(const Selector<AnyProblem>& selector,
                                                     std::string_view file_name,
                                                     const MoeOptions& options) {
  namespace generating = detail::generating;
  const Schema schema = selector.library().schema();
  const Result<std::size_t> tokens_field = schema.position(options.tokens_field);
  if (!tokens_field) {
    return fail(ErrorCode::invalid_value,
                "the library has no field '{}': say which of {} counts the tokens",
                options.tokens_field, detail::join(schema.names(), ", "));
  }
  const std::set<std::int64_t> counts(options.tokens.begin(), options.tokens.end());
  if (counts.empty() || *counts.begin() < 1)
    return fail(ErrorCode::invalid_value, "give one or more counts of tokens, each at least 1");
  KERNSEL_ASSIGN(const auto named, generating::moe_fields(file_name));
  KERNSEL_ASSIGN(AnyProblem problem, generating::moe_problem(schema, named, options));
  const std::int64_t block_k = generating::block_k_of(named);
  const std::vector<Ban> bans = selector.bans();
  const generating::SolutionKnobs knobs(detail::tree_of(*selector.library().tree()),
                                        selector.device());

  nlohmann::ordered_json config;
  std::vector<std::string> guessed;
  for (const std::int64_t count : counts) {
    problem.values[*tokens_field] = count;
    nlohmann::ordered_json& entry = config[std::to_string(count)];
    const auto suits = [&](const Solution& solution) {
      const auto bars = [&](const Ban& ban) {
        return ban.solution == solution.name && !ban.allows(problem);
      };
      return std::none_of(bans.begin(), bans.end(), bars) &&
             !generating::moe_entry(knobs.of(solution), block_k).is_null();
    };
    KERNSEL_ASSIGN(const Ranking best, selector.find_top_solutions({problem}, 1, suits));
    if (best.empty()) {
      return fail(ErrorCode::no_solution,
                  "for {}, the library offers no solution that has the knobs {}{}",
                  schema.text(problem), detail::join(generating::needed_moe_knobs, ", "),
                  block_k == 0 ? "" : fmt::format(" and whose BLOCK_SIZE_K divides {}", block_k));
    }
    entry = generating::moe_entry(knobs.of(*best.front().solution), block_k);
    if (best.front().extrapolated || best.front().origin == Origin::fallback)
      guessed.push_back(std::to_string(count));
  }
  if (!guessed.empty()) {
    detail::log(options.logger, Severity::warning,
                fmt::format("the entries for {} tokens are guesses, beyond what was measured",
                            detail::join(guessed, ", ")));
  }
  return config.dump(4, ' ', true, nlohmann::json::error_handler_t::replace) + "\n";
}

KERNSEL_DETAIL_END_NAMESPACE
