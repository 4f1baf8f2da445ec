#pragma once

#include <string>
#include <utility>

#include <kernsel/core/detail/value.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A value of a field: an integer, a bool, an enum, or the label of a kind's value.
class FieldValue {
 public:
  template <class Number,
            class = std::enable_if_t<std::is_integral_v<Number> || std::is_enum_v<Number>>>
  FieldValue(Number number) : number_(static_cast<std::int64_t>(number)) {}
  FieldValue(const char* label) : label_(label) {}
  FieldValue(std::string label) : label_(std::move(label)) {}

  [[nodiscard]] detail::Value stored(detail::Arena& arena) const {
    return label_.empty() ? detail::Value(number_) : detail::Value(arena.text(label_));
  }

 private:
  std::int64_t number_ = 0;
  std::string label_;
};

/// A test of a problem's fields, made with `field` and joined with `&&`, `||` and `!`. The default
/// holds for every problem.
struct Condition {
  detail::Document document;

  friend Condition operator&&(const Condition& a, const Condition& b) {
    Condition both;
    std::vector<detail::Value> parts;
    for (const Condition* side : {&a, &b}) {
      const detail::Value part = both.document.adopt(side->document);
      parts.insert(parts.end(), part.items().begin(), part.items().end());
      if (part.is_map()) parts.push_back(part);
    }
    both.document.value = both.document.arena->list(parts);
    return both;
  }
  friend Condition operator||(const Condition& a, const Condition& b) {
    return group("any of", {&a, &b});
  }
  friend Condition operator!(const Condition& a) { return group("none of", {&a}); }

 private:
  static Condition group(std::string_view key, std::initializer_list<const Condition*> sides) {
    Condition result;
    std::vector<detail::Value> parts;
    for (const Condition* side : sides) {
      const detail::Value part = result.document.adopt(side->document);
      // A chain of `||` stays flat, however long it is.
      const Span<detail::Value> inner = part["any of"].items();
      parts.insert(parts.end(), inner.begin(), inner.end());
      if (inner.empty()) parts.push_back(part);
    }
    detail::Arena& arena = *result.document.arena;
    result.document.value = arena.map({{key, arena.list(parts)}});
    return result;
  }
};

/// The left side of a Condition.
class FieldName {
 public:
  explicit FieldName(std::string name) : name_(std::move(name)) {}

  Condition operator==(const FieldValue& value) const {
    return test([&](detail::Arena& arena) { return value.stored(arena); });
  }
  Condition operator!=(const FieldValue& value) const { return !(*this == value); }
  Condition operator>=(std::int64_t least) const { return bound("at_least", least); }
  Condition operator<=(std::int64_t most) const { return bound("at_most", most); }
  Condition operator>(std::int64_t value) const { return !(*this <= value); }
  Condition operator<(std::int64_t value) const { return !(*this >= value); }
  [[nodiscard]] Condition multiple_of(std::int64_t factor) const {
    return bound("multiple_of", factor);
  }
  [[nodiscard]] Condition one_of(const std::vector<FieldValue>& values) const {
    return test([&](detail::Arena& arena) {
      std::vector<detail::Value> items;
      items.reserve(values.size());
      for (const FieldValue& value : values) items.push_back(value.stored(arena));
      return arena.list(items);
    });
  }

 private:
  template <class Wanted>
  Condition test(Wanted wanted) const {
    Condition result;
    detail::Arena& arena = *result.document.arena;
    result.document.value = arena.map({{arena.text(name_), wanted(arena)}});
    return result;
  }

  [[nodiscard]] Condition bound(std::string_view key, std::int64_t operand) const {
    return test([&](detail::Arena& arena) { return arena.map({{key, operand}}); });
  }

  std::string name_;
};

/// `field("columns") >= 64 && field("dtype") == "f16"`
[[nodiscard]] inline FieldName field(std::string name) { return FieldName(std::move(name)); }

KERNSEL_DETAIL_END_NAMESPACE
