#pragma once

#include <yaml.h>

#include <kernsel/workload/detail/bench_log.hpp>

// The YAML profiles of hipBLASLt and rocBLAS: a list with one mapping for each distinct call.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline constexpr std::string_view not_plain = "(not a plain value)";
inline constexpr std::string_view test_suite_hint =
    "test-suite YAML is not read; run it with HIPBLASLT_LOG_MASK=64 or ROCBLAS_LAYER=4, and name "
    "the "
    "profile that this writes";

/// The keys and plain values of a list's one mapping, through libyaml.
inline Result<std::vector<NamedCell>> yaml_item(std::string_view text) {
  constexpr int max_depth = 16;
  constexpr int mapping_depth = 2;
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) return fail(ErrorCode::io, "out of memory");
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                               text.size());
  std::vector<NamedCell> cells;
  bool at_value = false;
  for (int depth = 0;;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      return fail(ErrorCode::bad_file, "the YAML is broken: {}",
                  parser.problem != nullptr ? parser.problem : "out of memory");
    }
    const yaml_event_type_t type = event.type;
    std::string word(not_plain);
    if (type == YAML_SCALAR_EVENT) {
      word.assign(reinterpret_cast<const char*>(event.data.scalar.value), event.data.scalar.length);
    }
    yaml_event_delete(&event);
    const bool opens = type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
    const bool closes = type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
    if (type == YAML_STREAM_END_EVENT || (closes && depth == mapping_depth)) return cells;
    if (depth == mapping_depth) {
      if (!at_value) cells.emplace_back();
      (at_value ? cells.back().second : cells.back().first) = std::move(word);
      at_value = !at_value;
    }
    depth += opens ? 1 : closes ? -1 : 0;
    if (depth > max_depth) {
      return fail(ErrorCode::bad_file, "the YAML nests deeper than the limit of {}", max_depth);
    }
  }
}

inline LoggedRows read_profile_item(std::string_view text, FileNotes& notes) {
  KERNSEL_ASSIGN(const auto cells, yaml_item(text));
  GemmDraft draft;
  draft.bias = draft.auxiliary = false;
  bool rocblas = false;
  bool gemm = false;
  const auto is_function = [](std::string_view name) {
    return name.size() >= 8 && is_among(column_key(name), "function rocblas_function");
  };
  for (const auto& [name, value] : cells) {
    if (!is_function(name)) continue;
    if (value == not_plain) return fail(ErrorCode::bad_file, "{}", test_suite_hint);
    rocblas = !contains(lowercase(value), "matmul");
    gemm = !rocblas || read_rocblas_function(trimmed(value), draft);
  }
  if (!gemm) return std::vector<WorkloadRow>{};
  for (const auto& [name, value] : cells) {
    if (gemm_setter(name) == nullptr && !is_function(name)) note_unknown(notes, "key", name);
    KERNSEL_TRY(set_named(draft, name, trimmed(value)));
  }
  KERNSEL_ASSIGN(auto row, finish_logged(draft, rocblas, notes));
  return std::vector<WorkloadRow>{std::move(row)};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
