#pragma once

#include <map>

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct GridEntry {
  std::array<std::uint32_t, 4> key;  ///< m, n, batch, k
  std::uint32_t solution;            ///< Its index.

  /// By key. Two sizes are compared at a time, since sorting out a grid is much of reading it.
  friend bool operator<(const GridEntry& a, const GridEntry& b) {
    const auto half = [](const GridEntry& entry, std::size_t i) {
      return std::uint64_t{entry.key[i]} << 32U | entry.key[i + 1];
    };
    return half(a, 0) != half(b, 0) ? half(a, 0) < half(b, 0) : half(a, 2) < half(b, 2);
  }
};

/// A sorted table of (m, n, batch, k) as a tree with one level for each size. Grids are regular, so
/// most runs share their list of sizes, and a search stays in a few cache lines.
class GridTable {
 public:
  /// The children of a node of the tree: their sizes, and where they lie in the next level.
  struct Run {
    Span<std::uint32_t> sizes;
    std::uint32_t first;
  };

  static constexpr std::size_t max_solutions = 65536;

  /// Adds the packed form of entries that are in key order to a node's fields.
  static void pack(Reader& in, Span<GridEntry> entries, std::vector<Member>& node) {
    Arena& arena = in.arena();
    std::vector<std::uint32_t> indices;
    auto* const held = arena.allocate<std::uint16_t>(entries.size());
    if (!in.claim(1, 8192) || !number_solutions(in, entries, indices, held)) return;

    Packer packer;
    packer.add_run(in, 0, entries);
    std::array<Value, 4> levels;
    for (std::size_t level = 0; level < 4; ++level) {
      packer.runs[level].insert(packer.runs[level].end(), {0, packer.children[level]});
      levels[level] = arena.array<std::uint32_t>(packer.runs[level]);
    }
    node.insert(node.end(), {{"solutions", arena.array<std::uint32_t>(indices)},
                             {"sizes", arena.array<std::uint32_t>(packer.sizes)},
                             {level_names[0], levels[0]},
                             {level_names[1], levels[1]},
                             {level_names[2], levels[2]},
                             {level_names[3], levels[3]},
                             {"held", Value::array(Span<std::uint16_t>(held, entries.size()))}});
  }

  GridTable(Loader& in, Value node) : packed_(node["held"].is_null() ? pack_rows(in, node) : node) {
    solutions_ = in.solutions(packed_, "solutions");
    sizes_ = in.array<std::uint32_t>(packed_, "sizes");
    held_ = in.array<std::uint16_t>(packed_, "held");
    for (std::size_t level = 0; level < 4; ++level) {
      runs_[level] = in.array<std::uint32_t>(packed_, level_names[level]);
    }
    if (in.claim(held_.size(), 4) && !is_sound())
      in.reject("the grid's packed table is inconsistent");
  }

  [[nodiscard]] Held solutions() const { return solutions_; }
  /// For each entry, a position in `solutions()`.
  [[nodiscard]] Span<std::uint16_t> entries() const { return held_; }
  [[nodiscard]] std::size_t run_count(std::size_t level) const {
    return runs_[level].size() / 2 - 1;
  }

  /// Level 0 has one run, of every m. Level 3 has a run of k for each (m, n, batch), and its
  /// children are entries.
  [[nodiscard]] Run run(std::size_t level, std::size_t position) const {
    const std::uint32_t* record = &runs_[level][2 * position];
    return {sizes_.subspan(record[0], record[3] - record[1]), record[1]};
  }

  void save(Saver& out, std::vector<Member>& node) const {
    if (out.form == SavedAs::packed) {
      for (const Member& member : packed_.members()) {
        if (member.key != "type") node.push_back(member);
      }
      return;
    }
    std::vector<Value> names;
    for (const Solution* solution : solutions_) names.push_back(out.solution(*solution));
    std::vector<Value> rows;
    std::array<Value, 5> row;
    const auto visit = [&](std::size_t level, std::size_t position, const auto& self) -> void {
      const Run children = run(level, position);
      for (std::size_t i = 0; i < children.sizes.size(); ++i) {
        row[level] = children.sizes[i];
        if (level < 3) {
          self(level + 1, children.first + i, self);
        } else {
          row[4] = names[held_[children.first + i]];
          rows.push_back(out.arena.list(row));
        }
      }
    };
    visit(0, 0, visit);
    node.push_back({"entries", out.arena.list(rows)});
  }

 private:
  static constexpr std::array<std::string_view, 4> level_names{"m", "n", "batch", "k"};

  /// A run is stored as the start of its sizes and its first child; a last pair ends each level.
  struct Packer {
    void add_run(Reader& in, std::size_t level, Span<GridEntry> entries) {
      std::vector<std::uint32_t>& list = lists[level];
      list.resize(level == 3 ? entries.size() : 0);
      for (std::size_t i = 0; i < list.size(); ++i) list[i] = entries[i].key[3];
      for (std::size_t begin = 0, end = 0; level < 3 && begin < entries.size() && in.ok();
           begin = end) {
        const std::uint32_t size = entries[end++].key[level];
        while (end < entries.size() && entries[end].key[level] == size) ++end;
        list.push_back(size);
        add_run(in, level + 1, entries.subspan(begin, end - begin));
      }
      if (previous[level] == nullptr || previous[level]->first != list) {
        // A search costs more the more lists there are, and real grids have few.
        if (!in.claim(1, std::min<std::size_t>(32 + starts.size() / 16, 2048))) return;
        const auto [start, is_new] = starts.try_emplace(list, sizes.size());
        if (is_new) sizes.insert(sizes.end(), list.begin(), list.end());
        previous[level] = &*start;
      }
      runs[level].push_back(static_cast<std::uint32_t>(previous[level]->second));
      runs[level].push_back(children[level]);
      children[level] += static_cast<std::uint32_t>(list.size());
    }

    std::array<std::vector<std::uint32_t>, 4> lists;
    std::array<std::vector<std::uint32_t>, 4> runs;
    std::array<std::uint32_t, 4> children{};
    std::vector<std::uint32_t> sizes;
    std::map<std::vector<std::uint32_t>, std::size_t> starts;
    std::array<const decltype(starts)::value_type*, 4> previous{};
  };

  /// Lists the distinct solutions in ascending index, and gives each entry its solution's position.
  static bool number_solutions(Reader& in, Span<GridEntry> entries,
                               std::vector<std::uint32_t>& indices, std::uint16_t* held) {
    // A part's indices are consecutive, so their low bits make a cache that nearly always hits.
    std::vector<std::uint64_t> recent(4096, ~std::uint64_t{0});
    for (const GridEntry& entry : entries) {
      if (std::exchange(recent[entry.solution % 4096], entry.solution) != entry.solution)
        indices.push_back(entry.solution);
    }
    if (!in.claim(indices.size(), Loader::reference_cost)) return false;
    std::sort(indices.begin(), indices.end());
    indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
    if (indices.size() > max_solutions) in.reject("a grid has at most {} solutions", max_solutions);
    if (!in.ok()) return false;
    std::fill(recent.begin(), recent.end(), 0);
    for (const GridEntry& entry : entries) {
      std::uint64_t& position = recent[entry.solution % 4096];
      if (indices[position] != entry.solution) {
        position = static_cast<std::uint64_t>(
            std::lower_bound(indices.begin(), indices.end(), entry.solution) - indices.begin());
      }
      *held++ = static_cast<std::uint16_t>(position);
    }
    return true;
  }

  static Value pack_rows(Loader& in, Value node) {
    in.allow_only(node, {"type", "entries"});
    std::vector<GridEntry> entries;
    for (const Value& row : in.list(node, "entries")) {
      const Reader::Place place(in, "entries", entries.size());
      if (row.items().size() != 5) in.reject("must be [m, n, batch, k, solution]");
      const Solution* solution = in.solution(row.at(4));
      if (solution == nullptr) break;
      GridEntry& entry = entries.emplace_back();
      entry.solution = static_cast<std::uint32_t>(solution->index);
      for (std::size_t i = 0; i < 4; ++i) {
        entry.key[i] = in.as<std::uint32_t>(row.at(i), level_names[i]);
      }
    }
    std::stable_sort(entries.begin(), entries.end());
    std::vector<Member> packed;
    pack(in, entries, packed);
    return in.arena().map(packed);
  }

  /// Whether every position that a search can follow is in bounds.
  [[nodiscard]] bool is_sound() const {
    std::size_t expected_runs = 1;
    for (const Span<std::uint32_t>& records : runs_) {
      if (records.size() != 2 * expected_runs + 2 || records[1] != 0) return false;
      bool in_bounds = true;
      for (std::size_t i = 0; i < 2 * expected_runs; i += 2) {
        in_bounds &= records[i + 3] > records[i + 1] || held_.empty();
        in_bounds &= std::size_t{records[i]} + (records[i + 3] - records[i + 1]) <= sizes_.size();
      }
      if (!in_bounds || (held_.empty() && records.back() != 0)) return false;
      expected_runs = records.back();
    }
    // Eight at a time: this is most of what opening a packed grid costs.
    using Lanes __attribute__((vector_size(16))) = std::uint16_t;
    const auto last = static_cast<std::uint16_t>(std::min(solutions_.size(), max_solutions) - 1);
    Lanes beyond{};
    std::size_t i = 0;
    for (Lanes lanes; i + 8 <= held_.size(); i += 8) {
      std::memcpy(&lanes, &held_[i], sizeof lanes);
      beyond |= reinterpret_cast<Lanes>(lanes > last);
    }
    bool is_held = held_.empty() || !solutions_.empty();
    for (std::size_t lane = 0; lane < 8; ++lane) is_held &= beyond[lane] == 0;
    for (; i < held_.size(); ++i) is_held &= held_[i] <= last;
    return expected_runs == held_.size() && is_held &&
           std::is_sorted(solutions_.begin(), solutions_.end());
  }

  Value packed_;
  std::vector<const Solution*> solutions_;
  Span<std::uint32_t> sizes_;
  Span<std::uint16_t> held_;
  std::array<Span<std::uint32_t>, 4> runs_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
