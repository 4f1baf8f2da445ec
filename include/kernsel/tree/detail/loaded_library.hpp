#pragma once

#include <kernsel/core/named_device.hpp>
#include <kernsel/tree/detail/bound_tree.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

class LoadedLibrary : public LibraryCore, public std::enable_shared_from_this<LoadedLibrary> {
 public:
  Tree tree;

  [[nodiscard]] const Schema& schema() const override { return tree.problem_type.schema; }
  [[nodiscard]] const std::string& file() const override { return tree.facts.file; }

  [[nodiscard]] std::string_view root_type() const override { return tree.root->type; }

  [[nodiscard]] std::vector<Device> devices() const override {
    std::vector<std::string> names{tree.facts.packed_for};
    // AMD's libraries have one node above their hardware rows.
    const std::size_t depth = root_type() == "hipblaslt" || root_type() == "rocblas" ? 1 : 0;
    const auto lines = detail::outline(tree, nullptr, depth + 1, false);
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

  Result<const Solution*> solution_by_index(std::int64_t index) const override {
    return detail::solution_by_index(tree, index);
  }

  Result<const Solution*> solution_by_name(std::string_view name) const override {
    const Solution* found = nullptr;
    KERNSEL_TRY(for_each_part(tree, std::nullopt, [&](const Part& part) {
      for (const Solution& solution : part.solutions) {
        if (found == nullptr && solution.name == name) found = &solution;
      }
      return found != nullptr;
    }));
    if (found == nullptr) return fail(ErrorCode::not_found, "no solution has the name '{}'", name);
    return found;
  }

  Result<std::vector<const Solution*>> solutions() const override {
    std::vector<const Solution*> result;
    KERNSEL_TRY(for_each_part(tree, std::nullopt, [&](const Part& part) {
      for (const Solution& solution : part.solutions) result.push_back(&solution);
      return false;
    }));
    sort_by_index(result);
    return result;
  }

  Result<std::vector<NodeInfo>> outline(const Device* device) const override {
    return detail::outline(tree, device, ~std::size_t{0}, true);
  }

  [[nodiscard]] std::shared_ptr<SelectorCore> bind(Device device,
                                                   SelectOptions options) const override {
    return std::make_shared<BoundTree>(shared_from_this(), tree, std::move(device),
                                       std::move(options));
  }
};

inline const Tree& tree_of(const LibraryCore& library) {
  return static_cast<const LoadedLibrary&>(library).tree;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
