#pragma once

#include <map>
#include <string>
#include <vector>

#include <kernsel/core/schema.hpp>
#include <kernsel/formats/detail/cells.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// The value of a field in a cell: a size is not negative, and a kind may be one of its labels.
inline Result<std::int64_t> field_value(const Field& field, std::string_view cell) {
  if (field.role != Role::kind) {
    auto value = whole_number(cell);
    if (value && *value < 0 && field.role == Role::size) {
      return fail(ErrorCode::bad_file, "{} is negative", *value);
    }
    return value;
  }
  cell = trimmed(cell);
  const std::string word = lowercase(cell);
  for (std::size_t i = 0; i < field.labels.size(); ++i) {
    if (lowercase(field.labels[i]) == word) return static_cast<std::int64_t>(i);
  }
  auto value = word == "true" ? 1 : word == "false" ? 0 : whole_number(cell);
  if (field.labels.empty()) return value;
  if (value && static_cast<std::size_t>(*value) < field.labels.size()) return value;
  return fail(ErrorCode::bad_file, "{} is none of {}", shown(cell), join(field.labels, ", "));
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
