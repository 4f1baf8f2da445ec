#pragma once

#include <kernsel/core/detail/function_ref.hpp>
#include <kernsel/core/detail/pages.hpp>
#include <kernsel/gemm/detail/grid_table.hpp>
#include <kernsel/tensile/detail/message_pack.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Builds Values from a `.dat` file. Nearly all of a file is solutions and grid entries, so these
/// are taken one at a time and not kept as Values:
///
/// - each item of the top-level `solutions` goes to a callback, and that list is left empty;
/// - the leading items of a `table` that are just a `key` of four sizes and an `index` become one
///   array of GridEntry, which is the list's first item.
class DatParser {
 public:
  DatParser(Reader& in, Arena& arena, std::string_view bytes)
      : in_(in), arena_(arena), unpacker_(in, arena, bytes) {}

  /// The value points into the bytes and the arena. Null after an error.
  Value file(FunctionRef<void(Value)> take_solution) {
    take_solution_ = take_solution;
    if (unpacker_.at_end()) in_.reject("is empty");
    const Value whole = node(0);
    if (!whole.is_map() || !unpacker_.at_end())
      in_.reject("is not a Tensile library, which is one MessagePack map");
    unpacker_.claim_values();
    return in_.ok() ? whole : Value();
  }

 private:
  /// What may lead to a table.
  Value node(std::size_t depth) {
    const auto count = depth < Value::max_depth ? unpacker_.open(ValueType::map) : std::nullopt;
    if (!count) return unpacker_.value(depth);
    auto* const members = arena_.allocate<Member>(*count);
    std::size_t i = 0;
    for (; i < *count && in_.ok(); ++i) {
      members[i].key = unpacker_.key(depth + 1);
      members[i].value = member(members[i].key, depth + 1);
    }
    return {ValueType::map, members, i};
  }

  Value member(std::string_view key, std::size_t depth) {
    const bool is_solutions = key == "solutions" && depth == 1;
    if (key == "predicate") return unpacker_.value(depth);
    const bool is_known_list = is_solutions || key == "table" || key == "rows";
    const auto count = is_known_list ? unpacker_.open(ValueType::list) : std::nullopt;
    if (!count) return node(depth);
    if (is_solutions) return solutions(*count);
    if (key == "table") return table(*count, depth + 1);
    auto* const rows = arena_.allocate<Value>(*count);
    std::size_t i = 0;
    for (; i < *count && in_.ok(); ++i) rows[i] = node(depth + 1);
    return {ValueType::list, rows, i};
  }

  Value solutions(std::size_t count) {
    Value first;
    for (std::size_t i = 0; i < count && in_.ok(); ++i) {
      const Unpacker::Mark mark = unpacker_.mark();
      const Value record = unpacker_.value(2, first);
      if (in_.ok()) take_solution_(record);
      if (i == 0) first = record;
      if (i != 0) unpacker_.forget(mark);
    }
    return arena_.list({});
  }

  Value table(std::size_t count, std::size_t depth) {
    const std::shared_ptr<char> memory = memory_to_fill((count + 1) * sizeof(GridEntry));
    arena_.keep(memory);
    in_.claim(1, 256);
    auto* const entries = reinterpret_cast<GridEntry*>(memory.get());
    std::size_t packed = 0;
    std::vector<Value> items(1);
    for (std::size_t i = 0; i < count && in_.ok(); ++i) {
      if (items.size() == 1) i = packed = take_usual_entries(entries, packed, count);
      if (i == count) break;
      const Unpacker::Mark mark = unpacker_.mark();
      const Value item = unpacker_.value(depth);
      if (items.size() == 1 && is_grid_entry(item, entries[packed])) {
        ++packed;
        unpacker_.forget(mark);
      } else {
        items.push_back(item);
      }
    }
    items[0] = {ValueType::u32_array, entries, packed * sizeof(GridEntry) / 4};
    return arena_.list(items);
  }

  /// Takes entries for as long as they are written as Tensile writes them, and returns their end.
  std::size_t take_usual_entries(GridEntry* entries, std::size_t next, std::size_t end) {
    constexpr std::string_view before_key = "\x82\xA3key\x94";
    constexpr std::string_view before_index = "\xA5index";
    constexpr std::size_t longest = before_key.size() + before_index.size() + 5 * 5;
    const std::string_view bytes = unpacker_.rest();
    std::size_t taken = 0;
    for (; next < end && bytes.size() - taken >= longest; ++next) {
      const char* at = bytes.data() + taken;
      bool fits = true;
      const auto expect = [&](std::string_view text) {
        fits &= std::memcmp(at, text.data(), text.size()) == 0;
        at += text.size();
      };
      const auto size = [&]() -> std::uint32_t {
        const auto tag = static_cast<unsigned char>(*at++);
        if (tag < 0x80) return tag;
        std::uint32_t word = 0;
        std::memcpy(&word, at, sizeof word);
        word = __builtin_bswap32(word);
        if (tag == 0xCD) return at += 2, word >> 16U;
        if (tag == 0xCC) return at += 1, word >> 24U;
        fits &= tag == 0xCE;
        return at += 4, word;
      };
      expect(before_key);
      entries[next].key = {size(), size(), size(), size()};
      expect(before_index);
      entries[next].solution = size();
      if (!fits) break;
      taken = static_cast<std::size_t>(at - bytes.data());
    }
    unpacker_.step(taken);
    return next;
  }

  static bool is_grid_entry(const Value& item, GridEntry& entry) {
    const Span<Value> key = item["key"].items();
    if (item.size() != 2 || key.size() != 4) return false;
    bool fits = true;
    const auto narrow = [&](const Value& value) {
      const auto narrowed = static_cast<std::uint32_t>(value.integer());
      fits = fits && value.is_integer() && narrowed == value.integer();
      return narrowed;
    };
    entry = {{narrow(key[0]), narrow(key[1]), narrow(key[2]), narrow(key[3])},
             narrow(item["index"])};
    return fits;
  }

  Reader& in_;
  Arena& arena_;
  Unpacker unpacker_;
  FunctionRef<void(Value)> take_solution_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
