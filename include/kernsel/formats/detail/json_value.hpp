#pragma once

#include <istream>
#include <streambuf>

#include <kernsel/core/detail/function_ref.hpp>
#include <kernsel/core/detail/reader.hpp>
#include <kernsel/formats/detail/json_text.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Gives the next piece of a text, which stays valid until the next call, and is empty at the end.
using NextPiece = FunctionRef<std::string_view()>;

/// Feeds nlohmann's parser, and builds Values from its events at a tenth of the memory of its tree.
class JsonValueBuilder : public nlohmann::json_sax<nlohmann::json>, public std::streambuf {
 public:
  /// A text counts as one more for each 16 bytes, unless it has just occurred.
  static constexpr std::size_t max_values = 16'000'000;
  /// The parser keeps all that follows the start of the last text or number, and quotes it slowly.
  static constexpr std::size_t max_gap_bytes = std::size_t{1} << 20U;

  JsonValueBuilder(Reader& in, NextPiece next) : in_(in), next_(next) {}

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
    std::string_view& known = recent_[std::hash<std::string>()(text) % recent_.size()];
    if (known != text) {
      known = in_.arena().text(text);
      values_ += text.size() / sizeof(Value);
    }
    return add(known);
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
    members_.clear();
    keys_.clear();
    for (std::size_t i = starts_.back(); i < pending_.size(); i += 2) {
      members_.push_back({keys_.emplace_back(pending_[i].text()), pending_[i + 1]});
    }
    std::sort(keys_.begin(), keys_.end());
    const auto repeated = std::adjacent_find(keys_.begin(), keys_.end());
    if (repeated != keys_.end()) in_.reject("an object has the key '{}' twice", *repeated);
    return close(in_.arena().map(members_));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    in_.reject("{}", message.substr(message.find("] ") + 2, 300));
    return false;
  }

 private:
  int_type underflow() override {
    if (gap_ > max_gap_bytes + static_cast<std::size_t>(egptr() - eback())) {
      in_.reject("has a text, or a gap between values, of more than {} bytes", max_gap_bytes);
    }
    const std::string_view piece = in_.ok() ? next_() : std::string_view();
    if (piece.empty()) return traits_type::eof();
    gap_ += piece.size();
    char* const start = const_cast<char*>(piece.data());
    setg(start, start, start + piece.size());
    return traits_type::to_int_type(*start);
  }

  bool add(Value value) {
    if (value.type() >= ValueType::integer && value.type() <= ValueType::text) gap_ = 0;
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
  NextPiece next_;
  std::size_t gap_ = 0;
  std::vector<Value> pending_;
  std::vector<std::size_t> starts_;
  std::vector<Member> members_;
  std::vector<std::string_view> keys_;
  std::vector<std::string_view> recent_ = std::vector<std::string_view>(16384);
  std::size_t values_ = 0;
};

/// Comments are allowed. The value lives in the reader's arena, and is null after an error.
inline Value parse_json(Reader& in, NextPiece next) {
  JsonValueBuilder builder(in, next);
  std::istream text(&builder);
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

  void write_scalar(Value value, bool is_float) {
    if (value.is_text()) {
      text_ += json_text(value.text());
    } else if (value.type() == ValueType::boolean) {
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
        text_ += json_text(value.members()[i].key) + ": ";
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
