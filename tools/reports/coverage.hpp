#pragma once

#include <kernsel/gemm/rocblas.hpp>
#include <kernsel/tree/selector.hpp>

#include "reports/report_workload.hpp"
#include "reports/tuned_sizes.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

enum class Standing : std::uint8_t { own, tuned, guessed, borrowed, unserved };

inline constexpr std::array<std::string_view, 5> standing_names{"your file", "tuned", "guessed",
                                                                "borrowed", "unserved"};

/// What a library makes of one problem of a workload.
struct Covered : ReportedProblem {
  std::optional<Selection> pick = {};
  std::string cause = {};  ///< Of a hole.
  Refusal refusal = Refusal::none;
  const Solution* own_solution = nullptr;  ///< If the library holds what the user's file names.
  bool is_own_refused = false;  ///< The user's file names what the library does not admit.
  bool is_logged_admitted = false;
  bool uses_gemv = false;                 ///< rocBLAS serves it without its library.
  std::optional<TunedSize> nearest = {};  ///< For a guess.

  [[nodiscard]] Standing standing() const {
    if (own) return Standing::own;
    if (!pick) return Standing::unserved;
    if (pick->origin == Origin::borrowed) return Standing::borrowed;
    return pick->origin == Origin::exact ? Standing::tuned : Standing::guessed;
  }

  [[nodiscard]] bool is_tuned() const { return standing() <= Standing::tuned; }

  [[nodiscard]] bool is_estimated() const { return pick && pick->estimated; }

  [[nodiscard]] std::string origin() const {
    if (!pick) return "";
    return fmt::format("{}{}", name_of(pick->origin), is_estimated() ? " (estimate)" : "");
  }

  /// That of the user's file, or else of the pick.
  [[nodiscard]] std::optional<std::int64_t> index() const {
    if (own) return own->index;
    return pick ? std::optional(pick->solution->index) : std::nullopt;
  }
};

/// Some problems together.
struct Total {
  std::size_t problems = 0;
  double calls = 0;
  double work = 0;
  double weight = 0;
  const Covered* heaviest = nullptr;

  void add(const Covered& row) {
    if (problems++ == 0) heaviest = &row;
    calls += static_cast<double>(row.calls);
    work += row.work;
    weight += row.weight();
  }
};

inline double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

template <class Problem>
Request<Problem> request_as(const Request<AnyProblem>& request) {
  return {from_any<Problem>(request.problem), request.limits};
}

/// Null unless the library has this index, and admits it as hipBLASLt admits an override.
template <class Problem>
const Solution* admitted_by_index(const Selector<Problem>& selector, Request<Problem> request,
                                  std::int64_t index) {
  const auto solution = selector.library().solution_by_index(index);
  if (solution && selector.admit(**solution, request)) return *solution;
  if constexpr (std::is_same_v<Problem, GemmProblem>) {
    if (std::exchange(request.problem.xf32, false))
      return admitted_by_index(selector, request, index);
  }
  return nullptr;
}

template <class Problem>
Result<std::vector<Covered>> cover(const Selector<Problem>& selector,
                                   const ReportWorkload& workload) {
  std::vector<Covered> rows;
  for (const ReportedProblem& problem : workload.problems) {
    Covered& row = rows.emplace_back(Covered{problem});
    const Request<Problem> request = request_as<Problem>(problem.request);
    KERNSEL_ASSIGN(const Ranking best, selector.find_top_solutions(request, 1));
    if (!best.empty()) {
      row.pick = best.front();
      continue;
    }
    KERNSEL_ASSIGN(const Explanation explanation, selector.explain(request));
    row.cause = explanation.cause;
    if constexpr (std::is_same_v<Problem, GemmProblem>) {
      row.uses_gemv = vendor_of(selector.library()) == GemmVendor::rocblas &&
                      rocblas_uses_gemv(request.problem, selector.device());
    }
    if (!explanation.refused.empty()) row.refusal = explanation.refused[0].refusal;
  }
  return rows;
}

/// What a library has for a device.
struct DeviceTables {
  bool is_served = true;
  GemmVendor vendor = GemmVendor::none;
  std::string finding = {};  ///< That it has nothing, or which of several tables it uses.
};

template <class Problem>
DeviceTables device_tables(const Selector<Problem>& selector, const std::vector<Covered>& rows) {
  const Device& device = selector.device();
  // Deep enough for a folder's masters and their rows, and no part below those is read.
  constexpr std::size_t deepest_row = 4;
  const std::vector<NodeInfo> outline =
      detail::outline(tree_of(*selector.library().tree()), &device, deepest_row, true)
          .value_or(std::vector<NodeInfo>());
  DeviceTables result{true, vendor_of(selector.library())};
  const bool serves_any = std::any_of(rows.begin(), rows.end(),
                                      [](const Covered& row) { return row.pick.has_value(); });
  if (!serves_any) {
    const auto held =
        selector.find_all_solutions(request_as<Problem>(rows[0].request), SearchType::device_only);
    result.is_served = !held || !held->empty();
  }
  for (auto node = outline.begin(); node != outline.end(); ++node) {
    if (node->type != "hardware") continue;
    if (!result.is_served) {
      result.finding = fmt::format(
          "The library has nothing for {}, only for {}. Tuning cannot help: it takes a build for "
          "this device{}.",
          device.name(), node->description,
          contains(node->description, device.architecture + ":") ? ", or --borrow" : "");
      continue;
    }
    std::vector<std::string_view> offered;
    for (const std::string_view row : words_in(node->description, ", ")) {
      if (split(row, ':')[0] == device.architecture) offered.push_back(row);
    }
    std::vector<std::string_view> taken;
    for (auto child = node + 1; child != outline.end() && child->depth > node->depth; ++child) {
      if (child->depth == node->depth + 1) taken.emplace_back(child->row);
    }
    if (offered.size() < 2 || taken.empty()) continue;
    result.finding =
        fmt::format("The library has several tables for {} ({}). This report takes {}{}.",
                    device.architecture, join(offered, ", "), join(taken, ", and then "),
                    device.cu_count == 0 ? ", since no CU count was given" : "");
  }
  if (!result.is_served && result.finding.empty())
    result.finding = fmt::format("The library has nothing for {}.", device.name());
  return result;
}

/// Checks the indices that the user's files name, and finds the tuned size nearest to each guess.
template <class Problem>
Status examine(const Selector<Problem>& selector, const DeviceTables& tables,
               std::vector<Covered>& rows) {
  const bool borrows = std::any_of(rows.begin(), rows.end(), [](const Covered& row) {
    return row.standing() == Standing::borrowed;
  });
  TunedSizes sizes(*selector.library().tree(), selector.device(), borrows);
  // The indices in logs and tuning files are then this library's.
  const bool is_hipblaslt = tables.vendor == GemmVendor::hipblaslt;
  for (Covered& row : rows) {
    const Request<Problem> request = request_as<Problem>(row.request);
    if (!is_hipblaslt) row.logged_index.reset();
    if (row.own && row.own->backend == "hipblaslt" && row.own->index && is_hipblaslt) {
      row.own_solution = admitted_by_index(selector, request, *row.own->index);
      row.is_own_refused = row.own_solution == nullptr;
      if (row.is_own_refused) row.own.reset();
    }
    row.is_logged_admitted =
        row.logged_index && (row.logged_index == row.index() ||
                             admitted_by_index(selector, request, *row.logged_index) != nullptr);
    if (!row.pick || row.is_tuned()) continue;
    KERNSEL_ASSIGN(row.nearest, sizes.nearest(request));
  }
  return {};
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
