#pragma once

#include <kernsel/core/named_device.hpp>
#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/selector.hpp>

// Made-up devices, problems and solutions, so that a test of a tree is a few lines.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace testing {

/// Any device at all, real or not. The rest of a known architecture's facts are filled in.
[[nodiscard]] inline Device device(std::string architecture, std::uint32_t cu_count,
                                   std::uint32_t chip_id = 0, std::uint32_t xcd_count = 0) {
  Device made{std::move(architecture), cu_count, chip_id, xcd_count};
  detail::complete_device(made);
  return made;
}

/// A problem with one kind and two sizes.
struct Shape {
  enum class Type : std::uint8_t { f32, f16, i8 };

  std::int64_t rows = 1;
  std::int64_t columns = 1;
  Type type = Type::f32;

  static constexpr auto describe() {
    return problem("shape", size("rows", &Shape::rows), size("columns", &Shape::columns),
                   kind("type", &Shape::type, "f32", "f16", "i8"));
  }
};

/// Builds a tree, making up a solution that admits everything for each name that the tree uses and
/// `particular` lacks.
template <class Problem = Shape>
Result<Library<Problem>> library(const NodeSpec& root, std::vector<SolutionSpec> particular = {},
                                 const std::vector<NodeKind<Problem>>& own_kinds = {}) {
  const auto add = [&](detail::Value name) {
    const auto has_name = [&](const SolutionSpec& known) { return known.name == name.text(); };
    if (name.is_text() && std::none_of(particular.begin(), particular.end(), has_name)) {
      particular.emplace_back(std::string(name.text()));
    }
  };
  const auto visit = [&](detail::Value value, const auto& self) -> void {
    add(value["solution"]);
    for (const detail::Value& name : value["solutions"].items()) add(name);
    for (const detail::Value& entry : value["entries"].items()) add(entry.at(entry.size() - 1));
    for (const detail::Value& item : value.items()) self(item, self);
    for (const detail::Member& member : value.members()) self(member.value, self);
  };
  visit(root.document.value, visit);
  return build_library<Problem>(particular, root, own_kinds);
}

/// The names of the top solutions, or the error as the only name.
template <class Problem>
[[nodiscard]] std::vector<std::string> top_names(const Selector<Problem>& selector,
                                                 const Request<Problem>& request = {},
                                                 std::int64_t count = 100) {
  const Result<Ranking> ranking = selector.find_top_solutions(request, count);
  if (!ranking) return {std::string(ranking.error().message())};
  std::vector<std::string> names;
  for (const Selection& selection : *ranking) names.emplace_back(selection.solution->name);
  return names;
}

/// The name of the best solution, "" if there is none, or the error.
template <class Problem>
[[nodiscard]] std::string best_name(const Selector<Problem>& selector,
                                    const Request<Problem>& request = {}) {
  const Result<Selection> best = selector.find_best_solution(request);
  if (best) return std::string(best->solution->name);
  return std::string(best.error().code() == ErrorCode::no_solution ? "" : best.error().message());
}

}  // namespace testing
KERNSEL_DETAIL_END_NAMESPACE
