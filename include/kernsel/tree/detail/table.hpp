#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Entries that each lead from some field values to a solution. People read and write them as
/// `"entries": [[128, 4096, "solution"], ...]`; packed, they are `keys` and `solutions`, and
/// `repeats` may say how many entries in a row each key serves.
struct Table {
  /// `values_per_field` is 2 where an entry holds a range of each field.
  Table(Loader& in, Value node, std::size_t values_per_field = 1)
      : fields(in.fields(node, "fields")), width(fields.size() * values_per_field) {
    if (node["keys"].is_null()) {
      // No less than the packed form claims, so that whatever is built can be saved and loaded.
      load_entries(in, in.list(node, "entries", Loader::reference_cost + 12 * width + 8));
    } else {
      keys = in.array<std::int64_t>(node, "keys");
      solutions = in.solutions(node, "solutions");
      if (!node["repeats"].is_null()) expand(in, in.array<std::uint8_t>(node, "repeats"));
    }
    if (keys.size() != solutions.size() * width) {
      in.reject("every entry must have {} values and a solution", width);
    }
    if (!in.ok()) solutions.clear();
    held = held_among(solutions);
  }

  [[nodiscard]] std::size_t size() const { return solutions.size(); }
  [[nodiscard]] const std::int64_t* key(std::size_t entry) const {
    return keys.data() + entry * width;
  }

  [[nodiscard]] std::string description() const {
    std::vector<std::string_view> names;
    for (const BoundField& field : fields) names.emplace_back(field.field->name);
    return fmt::format("{} entries over ({}), {} solutions", size(), join(names, ", "),
                       held.size());
  }

  void save(Saver& out, std::vector<Member>& node) const {
    node.push_back({"fields", out.fields(fields)});
    if (out.form == SavedAs::packed) {
      save_keys(out, node);
      node.push_back({"solutions", out.solutions(solutions)});
      return;
    }
    std::vector<Value> entries;
    std::vector<Value> entry(width + 1);
    for (std::size_t i = 0; i < size(); ++i) {
      for (std::size_t j = 0; j < width; ++j) entry[j] = field_at(j).stored(key(i)[j]);
      entry[width] = out.solution(*solutions[i]);
      entries.push_back(out.arena.list(entry));
    }
    node.push_back({"entries", out.arena.list(entries)});
  }

  std::vector<BoundField> fields;
  std::size_t width;
  Span<std::int64_t> keys;
  std::vector<const Solution*> solutions;  ///< One for each entry.
  std::vector<const Solution*> held;

 private:
  static constexpr std::uint8_t max_repeats = 16;

  void expand(Loader& in, Span<std::uint8_t> repeats) {
    std::size_t total = 0;
    for (const std::uint8_t count : repeats) {
      if (count > max_repeats) return in.reject("a key repeats more than {} times", max_repeats);
      total += count;
    }
    if (keys.size() != repeats.size() * width || total != solutions.size()) {
      return in.reject("'repeats' must have a count for each key, and add up to the solutions");
    }
    if (!in.claim(total * width, sizeof(std::int64_t))) return;
    auto* const expanded = in.arena().allocate<std::int64_t>(total * width);
    std::int64_t* next = expanded;
    for (std::size_t i = 0; i < repeats.size(); ++i) {
      for (std::size_t copy = 0; copy < repeats[i]; ++copy) next = std::copy_n(key(i), width, next);
    }
    keys = {expanded, total * width};
  }

  void save_keys(Saver& out, std::vector<Member>& node) const {
    std::vector<std::int64_t> distinct;
    std::vector<std::uint8_t> repeats;
    for (std::size_t i = 0; i < size(); ++i) {
      if (i == 0 || repeats.back() == max_repeats || !std::equal(key(i - 1), key(i), key(i))) {
        distinct.insert(distinct.end(), key(i), key(i + 1));
        repeats.push_back(0);
      }
      ++repeats.back();
    }
    // Keys that do not repeat can be used where they lie, which is worth more than a few bytes.
    const bool mostly_repeats = 2 * repeats.size() <= size() && !repeats.empty();
    node.push_back({"keys", out.integers(mostly_repeats ? Span<std::int64_t>(distinct) : keys)});
    if (mostly_repeats) node.push_back({"repeats", out.arena.array<std::uint8_t>(repeats)});
  }

  [[nodiscard]] const BoundField& field_at(std::size_t column) const {
    return fields[column * fields.size() / width];
  }

  void load_entries(Loader& in, Span<Value> entries) {
    std::vector<std::int64_t> values;
    for (std::size_t i = 0; i < entries.size() && in.ok(); ++i) {
      const Reader::Place place(in, "entries", i);
      const Span<Value> entry = entries[i].items();
      if (entry.size() != width + 1) return in.reject("must have {} values and a solution", width);
      for (std::size_t j = 0; j < width; ++j) values.push_back(field_at(j).load(in, entry[j]));
      solutions.push_back(in.solution(entry[width]));
    }
    keys = in.arena().copy<std::int64_t>(values);
  }
};

/// Remembers what one search has decided about each solution that a table holds.
class Verdicts {
 public:
  Verdicts(TreeSearch& search, Held held)
      : search_(search), held_(held), states_((held.size() + 31) / 32), open_(held.size()) {
    std::fill(states_.begin(), states_.end(), 0);
  }

  [[gnu::always_inline]] bool admitted(std::size_t position) {
    if (state(position) != untested) return state(position) != refused;
    const bool result = search_.admits(*held_[position]);
    mark(position, result ? open : refused);
    open_ -= result ? 0 : 1;
    return result;
  }

  /// Admitted, and not offered yet.
  [[gnu::always_inline]] bool available(std::size_t position) {
    return admitted(position) && state(position) != offered;
  }

  /// Takes an available solution. Returns true when the search is done.
  [[gnu::always_inline]] bool offer(std::size_t position, const Evidence& evidence) {
    mark(position, offered);
    --open_;
    return search_.offer(*held_[position], evidence);
  }

  /// Whether the solutions with this condition may all be passed over. Never in an explanation,
  /// which names each.
  [[nodiscard]] bool rules_out(const Predicate& condition) const {
    return search_.observer == nullptr && !search_.query.holds(condition, search_.key());
  }

  /// In the order that solutions lie in memory, which is far faster than any other.
  [[gnu::noinline]] void test_all() {
    for (std::size_t position = 0; position < size(); ++position) admitted(position);
  }

  /// Neither refused nor offered so far.
  [[nodiscard]] bool may_be_available(std::size_t position) const {
    return state(position) <= open;
  }

  [[nodiscard]] bool was_offered(std::size_t position) const { return state(position) == offered; }
  [[nodiscard]] std::size_t size() const { return held_.size(); }

  /// False once every solution is refused or offered, so that walking on is pointless.
  [[nodiscard]] bool any_open() const { return open_ != 0; }

 private:
  // Two bits for each solution, since every search starts by clearing them. Bits are only ever set.
  enum State : std::uint64_t { untested = 0, open = 1, refused = 2, offered = 3 };

  [[nodiscard]] std::uint64_t state(std::size_t position) const {
    return states_[position / 32] >> (position % 32 * 2) & 3U;
  }
  void mark(std::size_t position, std::uint64_t bits) {
    states_[position / 32] |= bits << (position % 32 * 2);
  }

  TreeSearch& search_;
  Held held_;
  SmallVector<std::uint64_t, 256> states_;
  std::size_t open_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
