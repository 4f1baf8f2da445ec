#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

enum class Role : std::uint8_t {
  kind,   ///< A type, layout or flag: matched exactly.
  size,   ///< Compared by distance and fed to models.
  extra,  ///< Read by admission alone, such as a leading dimension.
};

/// One named integer of a problem.
struct Field {
  std::string name;
  Role role = Role::size;
  std::vector<std::string> labels = {};  ///< Names of a kind's values 0, 1, 2, ..., if it has any.
  /// Added to its problem type later: stores and timing tables that lack it mean 0.
  bool optional = false;

  /// The value's label, or else its digits.
  [[nodiscard]] std::string text(std::int64_t value) const {
    const auto position = static_cast<std::size_t>(value);
    return position < labels.size() ? labels[position] : std::to_string(value);
  }

  /// The value of a label in any letter case, or of digits.
  [[nodiscard]] std::optional<std::int64_t> parse(std::string_view text) const {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels[i].size() != text.size()) continue;
      if (detail::lowercase(labels[i]) == detail::lowercase(text)) return i;
    }
    return detail::parse_integer(text);
  }

  friend bool operator==(const Field& a, const Field& b) {
    return a.name == b.name && a.role == b.role && a.labels == b.labels;
  }
};

/// A problem whose type is known only at run time: one value for each field of a Schema.
struct AnyProblem {
  std::vector<std::int64_t> values;

  friend bool operator==(const AnyProblem& a, const AnyProblem& b) { return a.values == b.values; }
  friend bool operator<(const AnyProblem& a, const AnyProblem& b) { return a.values < b.values; }
};

/// A problem type as files, stores and models see it.
struct Schema {
  static constexpr std::size_t max_fields = 64;

  std::string name;  ///< Empty when the source, such as a timing table, does not say.
  std::vector<Field> fields;

  [[nodiscard]] std::vector<std::string> names(std::optional<Role> role = std::nullopt) const {
    std::vector<std::string> result;
    for (const Field& field : fields) {
      if (!role || field.role == *role) result.push_back(field.name);
    }
    return result;
  }

  [[nodiscard]] Result<std::size_t> position(std::string_view field) const {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (detail::same_text(fields[i].name, field)) return i;
    }
    return fail(ErrorCode::not_found, "the problem has no field '{}'{}", field,
                detail::did_you_mean(field, names()));
  }

  /// `dtype=f16 rows=8 columns=4096`
  [[nodiscard]] std::string text(const AnyProblem& problem) const {
    std::string result;
    for (std::size_t i = 0; i < fields.size() && i < problem.values.size(); ++i) {
      result += fmt::format("{}{}={}", i == 0 ? "" : " ", fields[i].name,
                            fields[i].text(problem.values[i]));
    }
    return result;
  }

  friend bool operator==(const Schema& a, const Schema& b) {
    return a.name == b.name && a.fields == b.fields;
  }
};

KERNSEL_DETAIL_END_NAMESPACE
