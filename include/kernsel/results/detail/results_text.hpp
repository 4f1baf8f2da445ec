#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include <kernsel/core/schema.hpp>
#include <kernsel/knobs/detail/solution_name.hpp>
#include <kernsel/knobs/setting.hpp>

// How a results store spells problems and schemas. Fields go by name and kinds by label, so that
// reordering either, or adding a label, loses nothing.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline std::string escaped_word(std::string_view word) {
  return percent_encoded(word, [](char byte) { return byte == ' ' || byte == '=' || byte == '%'; });
}

/// Turns the problems of one schema into `columns=4096 dtype=f16 rows=8`, and back.
class ProblemText {
 public:
  explicit ProblemText(const Schema& schema) : fields_(schema.fields), order_(fields_.size()) {
    for (Field& field : fields_) {
      field.name = escaped_word(field.name) + "=";
      for (std::string& label : field.labels) label = escaped_word(label);
    }
    std::iota(order_.begin(), order_.end(), std::size_t{0});
    std::stable_sort(order_.begin(), order_.end(), [&](std::size_t a, std::size_t b) {
      return fields_[a].name < fields_[b].name;
    });
  }

  /// The same for any two schemas that differ only in order, roles and labels.
  [[nodiscard]] std::string field_names() const {
    std::string text;
    for (const std::size_t i : order_) text += fields_[i].optional ? "" : fields_[i].name;
    return text;
  }

  [[nodiscard]] Result<std::string> text(const AnyProblem& problem) const {
    if (problem.values.size() != fields_.size()) {
      return fail(ErrorCode::invalid_value, "a problem has {} values, but its schema has {} fields",
                  problem.values.size(), fields_.size());
    }
    std::string text;
    for (const std::size_t i : order_) {
      if (fields_[i].optional && problem.values[i] == 0) continue;
      if (!text.empty()) text += ' ';
      text += fields_[i].name + fields_[i].text(problem.values[i]);
    }
    return text;
  }

  /// Empty for a problem with other fields, or with a label that this schema lacks.
  [[nodiscard]] std::optional<AnyProblem> problem(std::string_view text) const {
    const std::vector<std::string_view> words = split(text, ' ');
    AnyProblem problem{std::vector<std::int64_t>(fields_.size())};
    auto next = words.begin();
    for (const std::size_t i : order_) {
      const Field& field = fields_[i];
      if (next == words.end() || !starts_with(*next, field.name)) {
        if (field.optional) continue;
        return std::nullopt;
      }
      const std::string_view word = next++->substr(field.name.size());
      const auto label = std::find(field.labels.begin(), field.labels.end(), word);
      const std::optional<std::int64_t> value =
          label != field.labels.end() ? label - field.labels.begin() : parse_integer(word);
      if (!value || field.text(*value) != word) return std::nullopt;
      problem.values[i] = *value;
    }
    if (next != words.end()) return std::nullopt;
    return problem;
  }

 private:
  std::vector<Field> fields_;  // Escaped, and each name ends in `=`.
  std::vector<std::size_t> order_;
};

inline constexpr std::array<std::string_view, 3> stored_roles{"kind", "size", "extra"};

/// `dtype=kind=f16=f32 rows=size columns=size`. The role of an optional field ends in `?`.
inline std::string fields_text(const Schema& schema) {
  std::vector<std::string> words;
  for (const Field& field : schema.fields) {
    words.push_back(escaped_word(field.name) + "=");
    words.back() += stored_roles.at(static_cast<std::size_t>(field.role));
    if (field.optional) words.back() += '?';
    for (const std::string& label : field.labels) words.back() += "=" + escaped_word(label);
  }
  return join(words, " ");
}

inline std::optional<Schema> schema_from_text(std::string_view name, std::string_view fields) {
  Schema schema{std::string(name), {}};
  for (const std::string_view word : split(fields, ' ')) {
    std::vector<std::string> pieces;
    for (const std::string_view piece : split(word, '=')) {
      std::optional<std::string> decoded = percent_decoded(piece);
      if (!decoded) return std::nullopt;
      pieces.push_back(std::move(*decoded));
    }
    if (pieces.size() < 2 || schema.fields.size() == Schema::max_fields) return std::nullopt;
    const bool optional = ends_with(pieces[1], "?");
    if (optional) pieces[1].pop_back();
    const auto* const role = std::find(stored_roles.begin(), stored_roles.end(), pieces[1]);
    if (role == stored_roles.end()) return std::nullopt;
    schema.fields.push_back({pieces[0],
                             static_cast<Role>(role - stored_roles.begin()),
                             {pieces.begin() + 2, pieces.end()},
                             optional});
  }
  return schema;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
