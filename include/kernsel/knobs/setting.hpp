#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

enum class KnobType : std::uint8_t { integer, floating, string };

[[nodiscard]] constexpr std::string_view name_of(KnobType type) {
  return std::array<std::string_view, 3>{"an integer", "a float",
                                         "a string"}[static_cast<std::size_t>(type)];
}

/// An integer, a float or a string. Bools and enums count as integers.
class KnobValue {
 public:
  KnobValue() = default;
  template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
  KnobValue(T value) : value_(static_cast<std::int64_t>(value)) {}
  KnobValue(double value) : value_(value) {}
  /// By its digits, so that `0.1F` is named 0.1, and not 0.10000000149011612.
  KnobValue(float value) : KnobValue(parse(fmt::format("{}", value), KnobType::floating)) {}
  KnobValue(std::string value) : value_(std::move(value)) {}
  KnobValue(const char* value) : value_(std::string(value)) {}

  [[nodiscard]] KnobType type() const { return static_cast<KnobType>(value_.index()); }

  [[nodiscard]] bool is_nan() const {
    return type() == KnobType::floating && std::isnan(as<double>());
  }

  /// The value as a number, an enum or a `std::string`. A string gives 0 as a number.
  template <class T>
  [[nodiscard]] T as() const {
    if constexpr (std::is_same_v<T, std::string>) {
      return text();
    } else {
      if constexpr (std::is_floating_point_v<T>) {
        if (const auto* number = std::get_if<double>(&value_)) return static_cast<T>(*number);
      }
      const auto* integer = std::get_if<std::int64_t>(&value_);
      return static_cast<T>(integer != nullptr ? *integer : 0);
    }
  }

  /// A float gets the fewest digits that read back as the same number.
  [[nodiscard]] std::string text() const {
    if (const auto* string = std::get_if<std::string>(&value_)) return *string;
    if (type() == KnobType::floating) return fmt::format("{}", as<double>());
    return std::to_string(as<std::int64_t>());
  }

  /// Reads what `text` writes. A text that is not of `type` stays a string, for a knob to refuse.
  [[nodiscard]] static KnobValue parse(std::string_view text, KnobType type) {
    if (type == KnobType::integer) {
      if (const auto integer = detail::parse_integer(text)) return *integer;
    }
    double number = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool whole = parsed.ec == std::errc() && parsed.ptr == text.data() + text.size();
    return type != KnobType::string && whole ? KnobValue(number) : KnobValue(std::string(text));
  }

  friend bool operator==(const KnobValue& a, const KnobValue& b) { return a.value_ == b.value_; }
  friend bool operator!=(const KnobValue& a, const KnobValue& b) { return !(a == b); }
  friend bool operator<(const KnobValue& a, const KnobValue& b) { return a.value_ < b.value_; }

 private:
  std::variant<std::int64_t, double, std::string> value_;
};

/// One knob and the value that it is given.
struct Assignment {
  std::string knob;
  KnobValue value;

  friend bool operator==(const Assignment& a, const Assignment& b) {
    return a.knob == b.knob && a.value == b.value;
  }
};

/// Values for knobs. One that an engine gives out or has validated is complete: it holds each of
/// the engine's knobs, in the order declared.
using Setting = std::vector<Assignment>;

/// The value that a setting gives a knob, or null.
[[nodiscard]] inline const KnobValue* find_value(const Setting& setting, std::string_view knob) {
  for (const Assignment& assignment : setting) {
    if (assignment.knob == knob) return &assignment.value;
  }
  return nullptr;
}

/// `tiled` for `tiled[tile_m=64]`.
[[nodiscard]] inline std::string_view engine_name_of(std::string_view solution) {
  return detail::trimmed(solution.substr(0, solution.find('[')));
}

KERNSEL_DETAIL_END_NAMESPACE
