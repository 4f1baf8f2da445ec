#pragma once

#include <unordered_set>

#include <nlohmann/json.hpp>

#include <kernsel/tree/detail/reader.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Builds Values from the events of nlohmann's parser, at a tenth of the memory of its own tree.
class JsonValueBuilder : public nlohmann::json_sax<nlohmann::json> {
 public:
  static constexpr std::size_t max_values = 32'000'000;

  explicit JsonValueBuilder(Reader& in) : in_(in) {}

  [[nodiscard]] Value result() const { return pending_.empty() ? Value() : pending_[0]; }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override {
    return value >> 63U == 0 ? add(value) : add(static_cast<double>(value));
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& text) override {
    // A table repeats the same long names many times.
    auto known = texts_.find(text);
    if (known == texts_.end()) known = texts_.insert(in_.arena().text(text)).first;
    return add(*known);
  }
  bool binary(binary_t& /*bytes*/) override { return add({}); }
  bool key(string_t& text) override { return string(text); }
  bool start_object(std::size_t /*count*/) override { return open(); }
  bool start_array(std::size_t /*count*/) override { return open(); }

  bool end_array() override {
    return close(
        in_.arena().list({pending_.data() + starts_.back(), pending_.size() - starts_.back()}));
  }

  bool end_object() override {
    std::vector<Member> members;
    std::unordered_set<const char*> keys;
    for (std::size_t i = starts_.back(); i < pending_.size(); i += 2) {
      const std::string_view key = pending_[i].text();
      if (!key.empty() && !keys.insert(key.data()).second)
        in_.reject("an object has the key '{}' twice", key);
      members.push_back({key, pending_[i + 1]});
    }
    return close(in_.arena().map(members));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    in_.reject("{}", message.substr(message.find("] ") + 2, 300));
    return false;
  }

 private:
  bool add(Value value) {
    pending_.push_back(value);
    if (++values_ > max_values) in_.reject("holds more than the limit of {} values", max_values);
    return in_.ok();
  }

  bool open() {
    if (starts_.size() == Value::max_depth) in_.reject("nests more than {} deep", Value::max_depth);
    starts_.push_back(pending_.size());
    return in_.ok();
  }

  bool close(Value container) {
    pending_.resize(starts_.back());
    starts_.pop_back();
    return add(container);
  }

  Reader& in_;
  std::vector<Value> pending_;
  std::vector<std::size_t> starts_;
  std::unordered_set<std::string_view> texts_;
  std::size_t values_ = 0;
};

/// Comments are allowed. The value lives in the reader's arena, and is null after an error.
inline Value parse_json(Reader& in, std::string_view text) {
  JsonValueBuilder builder(in);
  nlohmann::json::sax_parse(text, &builder, nlohmann::json::input_format_t::json, true, true);
  return in.ok() ? builder.result() : Value();
}

/// Writes a value on one line if it is short or a row of a table, and otherwise one item on each
/// line, so that a change to one entry is a change to one line.
class JsonWriter {
 public:
  static std::string text(Value value) {
    JsonWriter writer;
    writer.write(value, 0);
    return std::move(writer.text_ += '\n');
  }

 private:
  /// Roughly, and no further than `limit`.
  static std::size_t width(Value value, std::size_t limit) {
    std::size_t sum = value.is_array() ? 8 * value.size() : 4 + value.text().size();
    for (std::size_t i = 0; i < value.items().size() && sum <= limit; ++i) {
      sum += width(value.at(i), limit - sum);
    }
    for (std::size_t i = 0; i < value.members().size() && sum <= limit; ++i) {
      sum += value.members()[i].key.size() + 4 + width(value.members()[i].value, limit - sum);
    }
    return sum;
  }

  static bool is_scalar(Value value) {
    return !value.is_list() && !value.is_map() && !value.is_array();
  }

  void quote(std::string_view text) {
    text_ += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  void write_scalar(Value value, bool is_float) {
    if (value.is_text()) return quote(value.text());
    if (value.type() == ValueType::boolean) {
      text_ += value.integer() != 0 ? "true" : "false";
    } else if (value.type() == ValueType::real) {
      text_ += is_float ? fmt::format("{}", static_cast<float>(value.real()))
                        : fmt::format("{}", value.real());
    } else {
      text_ += value.is_null() ? "null" : std::to_string(value.integer());
    }
  }

  void write(Value value, std::size_t depth, bool in_list = false) {
    if (is_scalar(value)) return write_scalar(value, false);
    const Span<Value> items = value.items();
    const bool is_table = !items.empty() && items[0].is_list() && !value.at(1).is_null();
    const bool is_row =
        in_list && value.is_list() && std::all_of(items.begin(), items.end(), is_scalar);
    const bool is_one_line = is_row || (!is_table && width(value, 80) <= 80);
    const auto new_line = [&](std::size_t indent) { text_.append("\n").append(2 * indent, ' '); };
    text_ += value.is_map() ? '{' : '[';
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (i != 0) text_ += ',';
      if (!is_one_line && (!value.is_array() || i % 8 == 0)) {
        new_line(depth + 1);
      } else if (i != 0) {
        text_ += ' ';
      }
      if (value.is_map()) {
        quote(value.members()[i].key);
        text_ += ": ";
        write(value.members()[i].value, depth + 1);
      } else if (value.is_array()) {
        write_scalar(value.at(i), true);
      } else {
        write(items[i], depth + 1, true);
      }
    }
    if (!is_one_line) new_line(depth);
    text_ += value.is_map() ? '}' : ']';
  }

  std::string text_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
