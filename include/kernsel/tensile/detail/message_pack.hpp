#pragma once

#include <msgpack/null_visitor.hpp>
#include <msgpack/unpack.hpp>

#include <kernsel/core/detail/function_ref.hpp>
#include <kernsel/gemm/detail/grid_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Builds Values from the MessagePack of a `.dat` file. Nearly all of a file is solutions and grid
/// entries, so these are taken one at a time and not kept as Values:
///
/// - each item of the top-level `solutions` goes to a callback, and that list is left empty;
/// - the items of a `table` that are just a `key` of four sizes and an `index` become one array of
///   GridEntry, which is the list's first item.
class DatVisitor : public msgpack::null_visitor {
 public:
  static constexpr std::size_t max_values = 4'000'000;

  DatVisitor(Reader& in, Arena& arena, std::size_t bytes, FunctionRef<void(Value)> take_solution)
      : in_(in), arena_(arena), bytes_(bytes), take_solution_(take_solution) {}

  [[nodiscard]] Value result() const { return last_; }
  /// Claims the values that were parsed after the first `earlier`. Many at once need fresh pages.
  void claim_values(std::size_t earlier) {
    const std::size_t count = values_ - earlier;
    in_.claim(count, count < 4096 ? 12 : 32);
  }

  bool visit_nil() { return last_ = {}, true; }
  bool visit_boolean(bool value) { return last_ = value, true; }
  bool visit_positive_integer(std::uint64_t value) { return last_ = value, true; }
  bool visit_negative_integer(std::int64_t value) { return last_ = value, true; }
  bool visit_float32(float value) { return last_ = value, true; }
  bool visit_float64(double value) { return last_ = value, true; }
  bool visit_ext(const char* /*data*/, std::uint32_t /*size*/) { return visit_nil(); }
  bool visit_str(const char* data, std::uint32_t size) {
    return last_ = std::string_view(data, size), true;
  }
  bool visit_bin(const char* data, std::uint32_t size) {
    return last_ = Value(ValueType::u8_array, data, size), true;
  }

  bool start_map(std::uint32_t count) {
    if (!open(count, Mode::plain)) return false;
    top_->members = arena_.allocate<Member>(count);
    return true;
  }
  // A key may itself be a list, which then looks for the key that it is under.
  bool start_map_key() { return top_->members[top_->size].key = {}, true; }
  bool end_map_key() {
    return top_->members[top_->size].key = last_.is_text() ? last_.text() : digits_of_key(), true;
  }
  bool end_map_value() { return top_->members[top_->size++].value = last_, true; }
  bool end_map() {
    last_ = {ValueType::map, top_->members, top_->size};
    return --top_, true;
  }

  bool start_array(std::uint32_t count) {
    const std::string_view key = top_->members != nullptr ? top_->members[top_->size].key : "";
    Mode mode = key == "table" && !in_table_ ? Mode::table : Mode::plain;
    if (key == "solutions" && top_ == &frames_[1]) mode = Mode::solutions;
    if (!open(count, mode)) return false;
    if (mode == Mode::plain) top_->items = arena_.allocate<Value>(count);
    if (mode == Mode::table) {
      entries_ = arena_.allocate<GridEntry>(count);
      entry_count_ = 0;
      other_entries_.assign(1, Value());
      in_table_ = true;
    }
    if (mode != Mode::plain) start_item();
    return true;
  }
  bool end_array_item() {
    if (top_->mode == Mode::plain) return top_->items[top_->size++] = last_, true;
    if (top_->mode == Mode::solutions) {
      claim_values(top_->values);
      take_solution_(last_);
    }
    if (top_->mode == Mode::table && !take_grid_entry()) {
      other_entries_.push_back(last_);
      start_item();
    }
    arena_.rewind(top_->mark);
    values_ = top_->values;
    return in_.ok();
  }
  bool end_array() {
    last_ = {ValueType::list, top_->items, top_->size};
    if (top_->mode == Mode::table) {
      other_entries_[0] = {ValueType::u32_array, entries_, entry_count_ * sizeof(GridEntry) / 4};
      last_ = arena_.list(other_entries_);
      in_table_ = false;
    }
    return --top_, true;
  }

  void parse_error(std::size_t /*parsed*/, std::size_t offset) {
    in_.reject("is not valid MessagePack at byte {}", offset);
  }
  void insufficient_bytes(std::size_t /*parsed*/, std::size_t /*offset*/) {
    in_.reject("is cut short");
  }

 private:
  enum class Mode : std::uint8_t { plain, solutions, table };

  struct Frame {
    Value* items;
    Member* members;
    std::size_t size;
    Mode mode;
    Arena::Mark mark;
    std::size_t values;
  };

  bool open(std::size_t count, Mode mode) {
    values_ += count + 1;
    if (top_ == &frames_.back() || count > bytes_ || values_ > max_values) return refuse(count);
    ++top_;
    top_->items = nullptr;
    top_->members = nullptr;
    top_->size = 0;
    top_->mode = mode;
    return true;
  }

  void start_item() {
    top_->mark = arena_.mark();
    top_->values = values_;
  }

  [[gnu::noinline]] bool refuse(std::size_t count) {
    if (top_ == &frames_.back()) in_.reject("nests more than {} deep", Value::max_depth);
    if (count > bytes_)
      in_.reject("claims {} items in {} bytes: it is cut short or damaged", count, bytes_);
    in_.reject("holds more than the limit of {} values", max_values);
    return false;
  }

  /// The mapping file has integers for keys.
  [[gnu::noinline]] std::string_view digits_of_key() {
    return last_.is_integer() ? arena_.text(std::to_string(last_.integer())) : "";
  }

  bool take_grid_entry() {
    const Span<Value> key = last_["key"].items();
    if (last_.size() != 2 || key.size() != 4) return false;
    bool fits = true;
    const auto narrow = [&](const Value& value) {
      const auto narrowed = static_cast<std::uint32_t>(value.integer());
      fits = fits && value.is_integer() && narrowed == value.integer();
      return narrowed;
    };
    entries_[entry_count_] = {{narrow(key[0]), narrow(key[1]), narrow(key[2]), narrow(key[3])},
                              narrow(last_["index"])};
    entry_count_ += fits ? 1 : 0;
    return fits;
  }

  Reader& in_;
  Arena& arena_;
  std::size_t bytes_;
  FunctionRef<void(Value)> take_solution_;
  Value last_;
  std::array<Frame, Value::max_depth + 1> frames_{};
  Frame* top_ = frames_.data();
  std::size_t values_ = 0;
  bool in_table_ = false;
  GridEntry* entries_ = nullptr;
  std::size_t entry_count_ = 0;
  std::vector<Value> other_entries_;
};

/// The parser calls the visitor several times for each value, so all of it is inlined here.
[[gnu::flatten, gnu::noinline]] inline bool visit_all(std::string_view bytes, DatVisitor& visitor) {
  std::size_t end = 0;
  return msgpack::parse(bytes.data(), bytes.size(), end, visitor) && end == bytes.size();
}

/// The value points into `bytes` and `arena`. Null after an error.
inline Value parse_dat(Reader& in, std::string_view bytes, Arena& arena,
                       FunctionRef<void(Value)> take_solution) {
  if (bytes.empty()) in.reject("is empty");
  DatVisitor visitor(in, arena, bytes.size(), take_solution);
  if (!in.ok() || !visit_all(bytes, visitor) || !visitor.result().is_map()) {
    in.reject("is not a hipBLASLt library, which is one MessagePack map");
  }
  visitor.claim_values(0);
  return in.ok() ? visitor.result() : Value();
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
