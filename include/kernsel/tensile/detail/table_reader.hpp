#pragma once

#include <kernsel/gemm/detail/grid_table.hpp>
#include <kernsel/tensile/detail/dialect.hpp>
#include <kernsel/tensile/detail/table_order.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline std::vector<std::string_view> grid_sizes() { return {"m", "n", "batch", "k"}; }

inline std::vector<std::string_view> size_names(Dialect& dialect, Span<Value> properties,
                                                std::string_view key) {
  static constexpr std::array<std::string_view, 4> theirs{"FreeSizeA", "FreeSizeB", "BatchSize",
                                                          "BoundSize"};
  std::vector<std::string_view> names;
  for (const Value& property : properties) {
    dialect.known_fields(property, {"type", "index"});
    if (property["index"].integer() != 0)
      dialect.in().reject("the 'index' of each of '{}' must be 0", key);
    names.push_back(grid_sizes()[dialect.in().choice(property["type"], key, theirs)]);
  }
  return names;
}

/// The items of `table`, less the grid entries that DatParser puts first.
inline Span<Value> table_items(Reader& in, Value source) {
  const Span<Value> items = in.list(source, "table");
  return items.empty() ? items : items.subspan(1, items.size() - 1);
}

inline std::int64_t single_index(Dialect& dialect, Value node) {
  dialect.known_fields(node, {"type", "index"});
  if (node["type"].text() != "Single")
    dialect.in().reject("a table's entry can only lead to a 'Single'");
  return dialect.in().number<std::int64_t>(node, "index");
}

/// Rewrites one of Tensile's Matching nodes as the stored form of a table of ours.
class DatTable {
 public:
  explicit DatTable(Dialect& dialect) : dialect_(dialect), in_(dialect.in()), arena_(in_.arena()) {}

  Value matching(Value source) {
    dialect_.known_fields(source, {"type", "properties", "distance", "table", "useKdTree",
                                   "table_bin", "table_count"});
    std::vector<std::string_view> fields =
        size_names(dialect_, in_.list(source, "properties"), "properties");
    const std::string_view distance = in_.text(source, "distance");
    std::vector<Entry> entries = other_entries(source, fields.size());
    const std::string_view records =
        (source["table"].is_null() ? in_.required(source, "table_bin") : source["table"].at(0))
            .bytes();
    if (records.size() % sizeof(GridEntry) != 0 || (!records.empty() && fields.size() != 4)) {
      in_.reject("the table's keys do not fit its {} properties", fields.size());
    }
    const bool is_grid = distance == "GridBased" || distance == "MeshBased";
    if (is_grid) dialect_.expect(GemmVendor::hipblaslt, "the only grid that kernsel knows");
    // With logarithms, rounding decides ties.
    dialect_.unverified |= distance == "MeshBased" || distance == "JSD" || distance == "Ratio" ||
                           source["table"].is_null() || source["useKdTree"].integer() != 0;
    const bool stays_packed = is_grid && entries.empty();
    if (!in_.claim(entries.size() + records.size() / sizeof(GridEntry), stays_packed ? 16 : 1024))
      return {};
    Span<GridEntry> grid(reinterpret_cast<const GridEntry*>(records.data()),
                         records.size() / sizeof(GridEntry));
    const std::less<> is_below;
    // A table of our own making that is in order, as nearly all are, is used where it lies.
    std::vector<GridEntry> copy;
    if (source["table"].is_null() || !is_strictly_sorted(grid.begin(), grid.end(), is_below)) {
      if (!in_.claim(grid.size(), 128)) return {};
      copy.resize(records.size() / sizeof(GridEntry));
      records.copy(reinterpret_cast<char*>(copy.data()), records.size());
      grid = copy;
    }
    if (is_grid && fields != grid_sizes())
      in_.reject("a grid's 'properties' must be m, n, batch and k");
    if (stays_packed) {
      sort_as_tensile(copy.data(), copy.data() + copy.size(), is_below);
      return grid_node(grid);
    }

    for (const GridEntry& entry : grid)
      entries.push_back({{entry.key.begin(), entry.key.end()}, 0, entry.solution});
    std::rotate(entries.begin(), entries.end() - static_cast<std::ptrdiff_t>(grid.size()),
                entries.end());
    sort_as_tensile(entries.data(), entries.data() + entries.size(),
                    [](const Entry& a, const Entry& b) {
                      return a.key != b.key ? a.key < b.key : a.speed > b.speed;
                    });
    if (!in_.ok()) return {};
    return is_grid ? grid_node(as_grid(entries)) : table_node(distance, fields, entries);
  }

 private:
  struct Entry {
    std::vector<std::int64_t> key;
    double speed;
    std::int64_t solution;
  };

  /// Some of rocBLAS's are infinite.
  double speed_of(Value entry) {
    const double speed = entry["speed"].real();
    return std::isinf(speed) ? speed : in_.number<double>(entry, "speed", 0);
  }

  std::vector<Entry> other_entries(Value source, std::size_t width) {
    std::vector<Entry> entries;
    for (const Value& item : source["table"].is_null() ? Span<Value>() : table_items(in_, source)) {
      const Reader::Place place(in_, "table");
      dialect_.known_fields(item, {"key", "index", "speed", "value"});
      const Value child = item["value"];
      Entry entry{{},
                  speed_of(item),
                  child.is_null() ? in_.number<std::int64_t>(item, "index")
                                  : single_index(dialect_, child)};
      entry.key.reserve(width);
      for (const Value& size : in_.list(item, "key"))
        entry.key.push_back(in_.as<std::int64_t>(size, "key"));
      if (entry.key.size() != width)
        in_.reject("a 'key' has {} sizes for {} properties", entry.key.size(), width);
      if (!in_.ok()) break;
      entries.push_back(std::move(entry));
    }
    return entries;
  }

  std::vector<GridEntry> as_grid(const std::vector<Entry>& entries) {
    std::vector<GridEntry> grid(entries.size());
    for (std::size_t i = 0; i < grid.size(); ++i) {
      for (std::size_t j = 0; j < 4; ++j)
        grid[i].key[j] = in_.as<std::uint32_t>(entries[i].key[j], "key");
      grid[i].solution = in_.as<std::uint32_t>(entries[i].solution, "index");
    }
    return grid;
  }

  Value grid_node(Span<GridEntry> entries) {
    std::vector<Member> result{{"type", "grid"}};
    GridTable::pack(in_, entries, result);
    return arena_.map(result);
  }

  /// A rank keeps all that a speed decides, in a form that every file holds exactly.
  Value speed_ranks(const std::vector<Entry>& entries) {
    std::vector<double> speeds;
    speeds.reserve(entries.size());
    for (const Entry& entry : entries) speeds.push_back(entry.speed);
    std::sort(speeds.begin(), speeds.end());
    std::vector<std::int64_t> ranks;
    ranks.reserve(entries.size());
    for (const Entry& entry : entries)
      ranks.push_back(std::lower_bound(speeds.begin(), speeds.end(), entry.speed) - speeds.begin());
    return arena_.array<std::int64_t>(ranks);
  }

  Value table_node(std::string_view distance, std::vector<std::string_view>& fields,
                   const std::vector<Entry>& entries) {
    static constexpr std::array<std::string_view, 6> theirs{"Equality",  "Range", "Euclidean",
                                                            "Manhattan", "Ratio", "JSD"};
    static constexpr std::array<std::string_view, 6> ours{"exact",     "range", "euclidean",
                                                          "manhattan", "ratio", "jensen_shannon"};
    const std::string_view kind = ours[in_.choice(distance, "distance", theirs)];
    const bool is_nearest = kind != "exact" && kind != "range";
    if (kind == "range") fields.erase(std::unique(fields.begin(), fields.end()), fields.end());
    std::vector<std::int64_t> keys;
    std::vector<std::int64_t> solutions;
    for (const Entry& entry : entries) {
      keys.insert(keys.end(), entry.key.begin(), entry.key.end());
      solutions.push_back(entry.solution);
    }
    return arena_.map({{"type", is_nearest ? "nearest" : kind},
                       {"distance", is_nearest ? kind : Value()},
                       {"first_only", is_nearest ? Value() : Value(true)},
                       {"speeds", is_nearest ? speed_ranks(entries) : Value()},
                       {"fields", arena_.texts(fields)},
                       {"keys", arena_.array<std::int64_t>(keys)},
                       {"solutions", arena_.array<std::int64_t>(solutions)}});
  }

  Dialect& dialect_;
  Reader& in_;
  Arena& arena_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
