#pragma once

#include <kernsel/core/detail/key.hpp>
#include <kernsel/core/detail/reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// One field of the problem, as a node reads it.
struct BoundField {
  Slot slot;
  const Field* field = nullptr;

  [[nodiscard]] std::int64_t read(const std::uint64_t* key) const { return slot.read(key); }

  /// A label survives a renumbered enum, so files prefer it.
  [[nodiscard]] Value stored(std::int64_t value) const {
    const auto position = static_cast<std::size_t>(value);
    return position < field->labels.size() ? Value(std::string_view(field->labels[position]))
                                           : Value(value);
  }

  KERNSEL_DETAIL_ON_USE
  std::int64_t load(Reader& in, Value value) const {
    if (!value.is_text()) return in.as<std::int64_t>(value, field->name);
    const auto& labels = field->labels;
    if (!in.claim(labels.size(), 1 + value.size() / 32)) return 0;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (same_text(labels[i], value.text())) return static_cast<std::int64_t>(i);
    }
    if (!in.claim(labels.size(), 16 + value.size())) return 0;
    const std::optional<std::int64_t> parsed = field->parse(value.text());
    if (!parsed) {
      in.reject("'{}' has no value '{}'{}", field->name, value.text(),
                did_you_mean(value.text(), labels));
    }
    return parsed.value_or(0);
  }
};

/// A problem type's fields, and where each lies in a key.
struct ProblemType {
  Schema schema;
  KeyLayout layout;

  /// For an unknown name, the reader fails and the result is the first field.
  KERNSEL_DETAIL_ON_USE
  BoundField bind(Reader& in, std::string_view name) const {
    if (!in.claim(name.size(), 1)) return {layout.slots[0], schema.fields.data()};
    const Result<std::size_t> position = schema.position(name);
    if (!position) in.reject("{}", position.error().message());
    return {layout.slots[position.value_or(0)], &schema.fields[position.value_or(0)]};
  }
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
