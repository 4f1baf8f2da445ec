#pragma once

#include <limits>
#include <optional>
#include <string>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/core/detail/text.hpp>
#include <kernsel/core/detail/value.hpp>
#include <kernsel/core/error.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Takes typed fields out of Values. It keeps the first error, with its place, and gives harmless
/// defaults from then on, so that callers check `ok()` only before they rely on what they read.
class Reader {
 public:
  /// A few bytes can ask for much work: a table of narrow numbers, a predicate that expands, a text
  /// that is referred to again and again. So whatever a reader makes is first claimed from this
  /// budget. The unit is a byte of memory, and slow work claims more than it allocates.
  static constexpr std::size_t budget = std::size_t{256} << 20U;
  static constexpr std::size_t node_cost = 512;
  static constexpr std::size_t part_cost = 8192;
  static constexpr std::size_t max_name_bytes = 1024;

  /// Names where the reader is, for as long as it lives.
  class [[nodiscard]] Place {
   public:
    Place(Reader& reader, std::string_view key, std::size_t position = no_position)
        : reader_(reader),
          outer_(std::exchange(reader.place_, this)),
          key_(key),
          position_(position) {}
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() { reader_.place_ = outer_; }

    [[nodiscard]] std::string text() const {
      std::string result = outer_ == nullptr ? "" : outer_->text() + ".";
      result += printable(key_, 64);
      return position_ == no_position ? result : fmt::format("{}[{}]", result, position_);
    }

   private:
    static constexpr std::size_t no_position = ~std::size_t{0};

    Reader& reader_;
    const Place* outer_;
    std::string_view key_;
    std::size_t position_;
  };

  /// What the reader converts goes into `arena`.
  Reader(std::string file, Arena& arena) : file_(std::move(file)), arena_(arena) {}

  [[nodiscard]] Arena& arena() const { return arena_; }
  [[nodiscard]] bool ok() const { return !error_; }
  [[nodiscard]] Status status() const { return error_ ? Status(fail(*error_)) : Status(); }

  template <class... Args>
  void reject(fmt::format_string<Args...> cause, const Args&... args) {
    record(cause, fmt::make_format_args(args...));
  }

  /// False past the budget, and after any error.
  bool claim(std::size_t count, std::size_t cost_of_each) {
    claimed_ += count * cost_of_each;
    if (claimed_ > budget) reject("unpacks to more than the limit of {} MiB", budget >> 20U);
    return ok();
  }
  [[nodiscard]] std::size_t claimed() const { return claimed_; }
  void renew_budget() { claimed_ = 0; }

  Value required(Value map, std::string_view key) {
    const Value value = map[key];
    if (value.is_null()) reject("the field '{}' is missing", key);
    return value;
  }

  std::string_view text(Value map, std::string_view key) {
    return typed(map, key, ValueType::text, "text").text();
  }
  /// Empty after an error.
  Span<Value> list(Value map, std::string_view key, std::size_t cost_of_each = 64) {
    const Span<Value> items = typed(map, key, ValueType::list, "a list").items();
    return claim(items.size(), cost_of_each) ? items : Span<Value>();
  }
  Value map(Value map, std::string_view key) { return typed(map, key, ValueType::map, "a map"); }

  /// For a text that messages and outlines repeat.
  std::string_view name(std::string_view text) {
    if (text.size() > max_name_bytes)
      reject("the name '{}' has more than {} bytes", text, max_name_bytes);
    return text.substr(0, max_name_bytes);
  }

  /// `value` itself as a T, where `name` is only for the message.
  template <class T>
  T as(Value value, std::string_view name) {
    if constexpr (std::is_floating_point_v<T>) {
      const bool is_number = value.is_integer() || value.type() == ValueType::real;
      const double largest = static_cast<double>(std::numeric_limits<T>::max());
      if (is_number && value.real() >= -largest && value.real() <= largest)
        return static_cast<T>(value.real());
      reject("'{}' must be a finite number", name);
      return 0;
    } else {
      constexpr auto most = std::min<std::uint64_t>(std::numeric_limits<T>::max(),
                                                    std::numeric_limits<std::int64_t>::max());
      return static_cast<T>(
          bounded(value, name, std::numeric_limits<T>::min(), static_cast<std::int64_t>(most)));
    }
  }

  template <class T>
  T number(Value map, std::string_view key) {
    return as<T>(required(map, key), key);
  }

  template <class T>
  T number(Value map, std::string_view key, T if_absent) {
    const Value value = map[key];
    return value.is_null() ? if_absent : as<T>(value, key);
  }

  /// A list of numbers or an array. An array of T is used where it lies.
  template <class T>
  Span<T> array(Value map, std::string_view key) {
    const Value value = required(map, key);
    if (value.type() == array_type<T>()) return value.elements<T>();
    if (!value.is_list() && !value.is_array()) reject("'{}' must be a list of numbers", key);
    if (!claim(value.size(), sizeof(std::int64_t))) return {};
    T* const converted = arena_.allocate<T>(value.size());
    for (std::size_t i = 0; i < value.size() && ok(); ++i) converted[i] = as<T>(value.at(i), key);
    return {converted, ok() ? value.size() : 0};
  }

  /// The position of a text among `names`.
  KERNSEL_DETAIL_ON_USE
  std::size_t choice(Value value, std::string_view name, Span<std::string_view> names) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (value.is_text() && names[i] == value.text()) return i;
    }
    if (ok()) reject("'{}' is '{}', and must be one of: {}", name, value.text(), join(names, ", "));
    return 0;
  }

  /// In a file that people edit, a misspelt key must not pass for an absent one.
  KERNSEL_DETAIL_ON_USE
  void allow_only(Value map, std::initializer_list<std::string_view> keys) {
    if (!map.is_map()) reject("must be a map");
    for (const Member& member : map.members()) {
      if (!ok()) return;
      if (std::find(keys.begin(), keys.end(), member.key) != keys.end()) continue;
      reject("unknown field '{}'{}", member.key, did_you_mean(member.key, keys));
    }
  }

 private:
  [[gnu::noinline]] void record(fmt::string_view cause, fmt::format_args args) {
    if (error_) return;
    error_ = Error(file_.empty() ? ErrorCode::invalid_value : ErrorCode::bad_file,
                   printable(fmt::vformat(cause, args), 1500));
    if (place_ != nullptr) error_ = error_->at(printable(place_->text(), 500));
    if (!file_.empty()) error_ = error_->at(file_);
  }

  Value typed(Value map, std::string_view key, ValueType type, std::string_view type_name) {
    const Value value = required(map, key);
    if (value.type() != type) reject("'{}' must be {}", key, type_name);
    return value;
  }

  std::int64_t bounded(Value value, std::string_view name, std::int64_t least, std::int64_t most) {
    if (!value.is_integer()) {
      reject("'{}' must be an integer", name);
    } else if (value.integer() < least || value.integer() > most) {
      reject("'{}' is {}, and must be from {} to {}", name, value.integer(), least, most);
      return 0;
    }
    return value.integer();
  }

  std::string file_;
  Arena& arena_;
  const Place* place_ = nullptr;
  std::size_t claimed_ = 0;
  std::optional<Error> error_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
