#pragma once

#include <cmath>

#include <kernsel/tree/detail/part.hpp>
#include <kernsel/tree/detail/solution_table.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Turns the stored form of one part into nodes, checking every field.
class Loader : public Reader {
 public:
  static constexpr std::size_t max_node_depth = 32;
  static constexpr std::size_t reference_cost = 64;

  Loader(const Tree& library, const LazyPart& loading, Part& part)
      : Reader(part.source.file, *part.source.document.arena),
        tree(library),
        part_depth_(loading.depth),
        part_(part),
        names_(load_solutions(part, loading.name)) {}

  const Tree& tree;

  /// Null after an error.
  NodePtr node(Value map, std::string_view key) {
    const Value value = this->map(map, key);
    const Place place(*this, key);
    const std::string_view type = text(value, "type");
    if (depth_ == max_node_depth) reject("nodes nest more than {} deep", max_node_depth);
    if (!claim(1, node_cost)) return nullptr;
    std::vector<std::string_view> known;
    for (const NodeReader& reader : tree.node_readers) {
      if (reader.type != type) continue;
      ++depth_;
      std::unique_ptr<Node> loaded = reader.load(*this, value);
      --depth_;
      if (!ok()) return nullptr;
      loaded->type = reader.type;
      loaded->file = part_.source.file;
      return loaded;
    }
    for (const NodeReader& reader : tree.node_readers) known.emplace_back(reader.type);
    reject("unknown node type '{}'{}", type, did_you_mean(type, known));
    return nullptr;
  }

  BoundField field(std::string_view name) { return tree.problem_type.bind(*this, name); }

  std::vector<BoundField> fields(Value map, std::string_view key) {
    std::vector<BoundField> result;
    if (map[key].items().size() > Schema::max_fields) reject("'{}' names more than 64 fields", key);
    for (const Value& each : list(map, key)) result.push_back(field(each.text()));
    return result;
  }

  /// By name or by index. Null after an error.
  const Solution* solution(Value reference) {
    if (!ok()) return nullptr;
    if (!reference.is_text()) {
      const auto index = as<std::int64_t>(reference, "solution");
      const Solution* found = part_.by_index(index);
      if (found == nullptr) reject("no solution has the index {}", index);
      return found;
    }
    const Solution* found = names_.find(reference.text());
    if (found == nullptr) {
      std::vector<std::string_view> known;
      for (const Solution& solution : part_.solutions) known.push_back(solution.name);
      const bool is_shared = std::count(known.begin(), known.end(), reference.text()) > 1;
      reject("{} solution has the name '{}'{}", is_shared ? "more than one" : "no",
             reference.text(), is_shared ? "" : did_you_mean(reference.text(), known));
    }
    return found;
  }

  /// Empty after an error.
  std::vector<const Solution*> solutions(Value map, std::string_view key) {
    const Value references = required(map, key);
    if (!references.is_list() && !references.is_array()) reject("'{}' must be a list", key);
    std::vector<const Solution*> result;
    if (claim(references.size(), reference_cost)) result.reserve(references.size());
    for (std::size_t i = 0; i < references.size() && ok(); ++i) {
      const Place place(*this, key, i);
      result.push_back(solution(references.at(i)));
    }
    if (!ok()) result.clear();
    return result;
  }

  LazyPart* lazy_part(std::string_view name) {
    name = this->name(name);
    const auto known = tree.parts_by_name.find(name);
    const bool is_known = known != tree.parts_by_name.end();
    if (part_depth_ == LazyPart::max_depth ||
        (is_known && known->second->depth != part_depth_ + 1)) {
      reject("the part '{}' leads back to itself, or lies more than {} parts deep", name,
             LazyPart::max_depth);
      return nullptr;
    }
    if (!claim(is_known ? 0 : 1, part_cost)) return nullptr;
    return led_to_.emplace_back(is_known ? known->second : &add_part(tree, name, part_depth_ + 1));
  }

  /// A query walks a part once for each way to it, and ways multiply, so repeats have a budget too.
  void count_ways(LazyPart& loaded, std::size_t cost) {
    std::size_t repeated = tree.repeated_cost + (std::max<std::size_t>(loaded.ways, 1) - 1) * cost;
    for (std::size_t i = 0; i < led_to_.size() && repeated <= budget; ++i) {
      repeated += loaded.ways * led_to_[i]->cost;
    }
    if (repeated > budget) {
      reject(
          "so many ways lead to the same parts that they unpack to more than the limit of {} MiB",
          budget >> 20U);
    }
    if (!ok()) return;
    tree.repeated_cost = repeated;
    loaded.cost = cost;
    for (LazyPart* part : led_to_) part->ways += loaded.ways;
  }

  static LazyPart& add_part(const Tree& tree, std::string_view name, std::size_t depth) {
    LazyPart& part = *tree.parts.emplace_back(std::make_unique<LazyPart>());
    part.name = name;
    part.depth = depth;
    part.ways = depth == 0 ? 1 : 0;
    tree.parts_by_name.emplace(part.name, &part);
    return part;
  }

 private:
  Span<Solution> load_solutions(Part& part, std::string_view name) {
    const Value packed = part.source.document.value["solutions"];
    part.table =
        std::make_shared<SolutionTable>(*this, tree.problem_type, tree.admission, packed, name);
    return part.solutions = part.table->all();
  }

  std::size_t part_depth_;
  const Part& part_;
  NameIndex names_;
  std::vector<LazyPart*> led_to_;
  std::size_t depth_ = 0;
};

/// Each solution once, in ascending index, which in one part is also ascending address.
inline std::vector<const Solution*> held_among(std::vector<const Solution*> solutions) {
  if (solutions.empty()) return solutions;
  const auto [low, high] = std::minmax_element(solutions.begin(), solutions.end());
  const Solution* const first = *low;
  if (const auto span = static_cast<std::size_t>(*high - first) + 1; span < solutions.size()) {
    // A long table repeats its solutions, and ticking them off is much faster than sorting.
    std::vector<const Solution*> held(span);
    for (const Solution* solution : solutions)
      held[static_cast<std::size_t>(solution - first)] = solution;
    held.erase(std::remove(held.begin(), held.end(), nullptr), held.end());
    return held;
  }
  std::sort(solutions.begin(), solutions.end());
  solutions.erase(std::unique(solutions.begin(), solutions.end()), solutions.end());
  return solutions;
}

/// A failure is not remembered, so a part that was missing is found once it is put back.
[[gnu::noinline]] inline Result<const Part*> load_part(const Tree& tree, LazyPart& lazy) {
  const std::lock_guard<std::mutex> lock(tree.loading);
  if (lazy.loaded.load(std::memory_order_relaxed) == nullptr) {
    lazy.part.root = nullptr;
    KERNSEL_ASSIGN(lazy.part.source, tree.source->read(lazy.name));
    Loader in(tree, lazy, lazy.part);
    const std::size_t for_solutions = in.claimed();
    lazy.part.root = in.node(lazy.part.source.document.value, "root");
    in.count_ways(lazy, in.claimed() - for_solutions);
    KERNSEL_TRY(in.status());
    lazy.loaded.store(&lazy.part, std::memory_order_release);
  }
  return &lazy.part;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
