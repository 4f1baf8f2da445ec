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

/// A kind whose values are known only once its whole column is read.
class OpenKind {
 public:
  /// A stand-in for the cell's value, until `settle`.
  Result<std::int64_t> number(std::string_view cell) {
    cell = trimmed(cell);
    if (cell.empty()) return fail(ErrorCode::bad_file, "a value is needed, but it is empty");
    const auto whole = whole_number(cell);
    const auto count = static_cast<std::int64_t>(numbers_.size());
    return numbers_.try_emplace(whole ? std::to_string(*whole) : lowercase(cell), count)
        .first->second;
  }

  /// A column of integers keeps them. Any other gets labels, in alphabetical order.
  void settle(Field& field, std::size_t position, std::vector<AnyProblem>& problems) const {
    const bool words = std::any_of(numbers_.begin(), numbers_.end(),
                                   [](const auto& entry) { return !parse_integer(entry.first); });
    std::vector<std::int64_t> values(numbers_.size());
    for (const auto& [text, number] : numbers_) {
      values[static_cast<std::size_t>(number)] =
          words ? static_cast<std::int64_t>(field.labels.size()) : *parse_integer(text);
      if (words) field.labels.push_back(text);
    }
    for (AnyProblem& problem : problems) {
      problem.values[position] = values[static_cast<std::size_t>(problem.values[position])];
    }
  }

 private:
  std::map<std::string, std::int64_t> numbers_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
