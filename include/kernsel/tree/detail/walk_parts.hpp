#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/node_info.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Calls `visit` on each part, loading it first, until that returns true. A part that holds
/// `index`, if the source knows which, is the only one loaded once the way to it is known.
inline Status for_each_part(const Tree& tree, std::optional<std::int64_t> index,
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
    KERNSEL_ASSIGN(const Part* part, load_part(tree, lazy));
    if (visit(*part) || is_likely) break;
    lock.lock();
  }
  return {};
}

inline Result<const Solution*> solution_by_index(const Tree& tree, std::int64_t index) {
  const Solution* found = nullptr;
  KERNSEL_TRY(for_each_part(tree, index, [&](const Part& part) {
    found = part.by_index(index);
    return found != nullptr;
  }));
  if (found == nullptr) return fail(ErrorCode::not_found, "no solution has the index {}", index);
  return found;
}

inline void sort_by_index(std::vector<const Solution*>& solutions) {
  std::sort(solutions.begin(), solutions.end(), [](const Solution* a, const Solution* b) {
    return a->index != b->index ? a->index < b->index : std::less<>()(a, b);
  });
  solutions.erase(std::unique(solutions.begin(), solutions.end()), solutions.end());
}

inline Result<std::vector<NodeInfo>> outline(const Tree& tree, const Device* device,
                                             std::size_t max_depth, bool opens_parts) {
  std::vector<NodeInfo> lines;
  SelectOptions options;
  options.borrow = tree.facts.borrows;
  const Device no_device;
  Query query(device != nullptr ? *device : no_device, options, tree.admission, nullptr, {});
  query.chip_matching = chip_matching(tree.facts.borrows);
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
KERNSEL_DETAIL_END_NAMESPACE
