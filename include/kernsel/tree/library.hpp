#pragma once

#include <kernsel/core/named_device.hpp>
#include <kernsel/tree/detail/part.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// One line of a library's outline.
struct NodeInfo {
  std::size_t depth = 0;
  std::string row;  ///< The condition under which its parent asks it, if there is one.
  std::string type;
  std::string description;
  std::string file;  ///< Empty for a library built in code.
};

namespace detail {

/// Calls `visit` on each part, loading it first, until that returns true. A part that holds
/// `index`, if the source knows which, is the only one loaded once the way to it is known.
KERNSEL_DETAIL_ON_USE
Status for_each_part(const Tree& tree, std::optional<std::int64_t> index,
                     FunctionRef<bool(const Part&)> visit) {
  std::unique_lock<std::mutex> lock(tree.loading);
  const std::optional<std::string> likely = index ? tree.source->part_with(*index) : std::nullopt;
  bool tried_likely = false;
  for (std::size_t next = 0; next < tree.parts.size();) {
    const auto known = likely ? tree.parts_by_name.find(*likely) : tree.parts_by_name.end();
    const bool is_likely = !tried_likely && known != tree.parts_by_name.end();
    tried_likely = tried_likely || is_likely;
    LazyPart& lazy = is_likely ? *known->second : *tree.parts[next++];
    lock.unlock();
    KERNSEL_ASSIGN(const Part* part, tree.load(tree, lazy));
    if (visit(*part) || is_likely) break;
    lock.lock();
  }
  return {};
}

KERNSEL_DETAIL_ON_USE
Result<const Solution*> solution_by_index(const Tree& tree, std::int64_t index) {
  const Solution* found = nullptr;
  KERNSEL_TRY(for_each_part(tree, index, [&](const Part& part) {
    found = part.by_index(index);
    return found != nullptr;
  }));
  if (found == nullptr) return fail(ErrorCode::not_found, "no solution has the index {}", index);
  return found;
}

KERNSEL_DETAIL_ON_USE
void sort_by_index(std::vector<const Solution*>& solutions) {
  std::sort(solutions.begin(), solutions.end(), [](const Solution* a, const Solution* b) {
    return a->index != b->index ? a->index < b->index : std::less<>()(a, b);
  });
  solutions.erase(std::unique(solutions.begin(), solutions.end()), solutions.end());
}

KERNSEL_DETAIL_ON_USE
Result<std::vector<NodeInfo>> outline(const Tree& tree, const Device* device, std::size_t max_depth,
                                      bool opens_parts) {
  std::vector<NodeInfo> lines;
  SelectOptions options;
  options.borrow = tree.facts.borrows;
  const Device no_device;
  Query query(device != nullptr ? *device : no_device, options, tree.rule, nullptr, {});
  const auto ignore = [](Held) {};
  Listing listing(query, device != nullptr ? Listing::Route::device : Listing::Route::everywhere,
                  true, ignore);
  std::size_t depth = 0;
  const auto enter = [&](const Node& node, const std::string& row) {
    lines.push_back(
        {depth, row, std::string(node.type), node.description(), std::string(node.file)});
    if (depth == max_depth || (node.type == "lazy" && !opens_parts)) return;
    ++depth;
    node.list(listing);
    --depth;
  };
  listing.enter = enter;
  enter(*tree.root, "");
  if (query.error) return fail(*query.error);
  return lines;
}

}  // namespace detail

/// An immutable tree of nodes that ranks solutions. Copies share it, on any number of threads. Bind
/// it to a device with a Selector to ask it questions.
template <class Problem>
class Library {
 public:
  explicit Library(std::shared_ptr<const detail::Tree> tree) : tree_(std::move(tree)) {}

  [[nodiscard]] const Schema& schema() const { return tree_->problem_type.schema; }

  /// Empty for a library built in code.
  [[nodiscard]] const std::string& file() const { return tree_->facts.file; }

  /// The device that it was packed for, or else each that its first hardware rows name.
  [[nodiscard]] std::vector<Device> devices() const {
    std::vector<std::string> names{tree_->facts.packed_for};
    // hipBLASLt's libraries have one node above their hardware rows.
    const std::size_t depth = tree_->root->type == "hipblaslt" ? 1 : 0;
    const auto lines = detail::outline(*tree_, nullptr, depth + 1, false);
    if (names[0].empty() && lines && (*lines)[depth].type == "hardware") {
      for (const NodeInfo& line : *lines) names.push_back(line.row);
    }
    std::vector<Device> result;
    std::map<std::string_view, bool> is_listed;
    for (const std::string& name : names) {
      if (std::exchange(is_listed[name], true)) continue;
      if (const Result<Device> device = named_device(name)) result.push_back(*device);
    }
    return result;
  }

  /// Reads only the part that holds it, where the library says which that is.
  Result<const Solution*> solution_by_index(std::int64_t index) const {
    return detail::solution_by_index(*tree_, index);
  }

  /// hipBLASLt repeats some names, with other indices; this gives the first found.
  Result<const Solution*> solution_by_name(std::string_view name) const {
    const Solution* found = nullptr;
    KERNSEL_TRY(detail::for_each_part(*tree_, std::nullopt, [&](const detail::Part& part) {
      for (const Solution& solution : part.solutions) {
        if (found == nullptr && solution.name == name) found = &solution;
      }
      return found != nullptr;
    }));
    if (found == nullptr) return fail(ErrorCode::not_found, "no solution has the name '{}'", name);
    return found;
  }

  /// Every solution, in ascending index. Reads every part.
  Result<std::vector<const Solution*>> solutions() const {
    std::vector<const Solution*> result;
    KERNSEL_TRY(detail::for_each_part(*tree_, std::nullopt, [&](const detail::Part& part) {
      for (const Solution& solution : part.solutions) result.push_back(&solution);
      return false;
    }));
    detail::sort_by_index(result);
    return result;
  }

  /// Each node, parents first; with a device, only those that it reaches. Reads their parts.
  Result<std::vector<NodeInfo>> outline(const std::optional<Device>& device = std::nullopt) const {
    return detail::outline(*tree_, device ? &*device : nullptr, ~std::size_t{0}, true);
  }

  /// For kernsel's own layers.
  [[nodiscard]] const std::shared_ptr<const detail::Tree>& tree() const { return tree_; }

 private:
  std::shared_ptr<const detail::Tree> tree_;
};

KERNSEL_DETAIL_END_NAMESPACE
