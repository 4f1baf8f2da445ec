#pragma once

#include <kernsel/core/function_ref.hpp>
#include <kernsel/core/selection.hpp>
#include <kernsel/tree/device_condition.hpp>
#include <kernsel/tree/predicate.hpp>
#include <kernsel/tree/select_options.hpp>

namespace kernsel {

/// The caller's own test, applied after admission: false refuses the solution.
using SolutionFilter = FunctionRef<bool(const Solution&)>;

namespace detail {

struct RuleInput {
  const std::uint32_t* parameters;
  const std::uint64_t* key;
  std::uint32_t cu_count;
  std::size_t group_size;  ///< 0 outside a grouped query.
};

/// Admission that a problem type adds for what no Condition can say, such as a workspace formula.
struct Rule {
  Span<std::string_view> parameter_names;
  /// Adds to `needs`, or refuses and, if `reason` is not null, says why.
  Refusal (*check)(const RuleInput& input, Needs& needs, std::string* reason) = nullptr;
};

/// One question on its way through the tree, and the admission test for it.
class Query {
 public:
  Query(const Device& asking_device, const SelectOptions& chosen_options, Rule rule,
        const std::uint64_t* problem_key, const Limits& request_limits)
      : device(asking_device),
        options(chosen_options),
        key(problem_key),
        limits(request_limits),
        cu_count(asking_device.cu_count),
        rule_(rule) {
    if (options.forced_scheduling) limits.scheduling = *options.forced_scheduling;
  }

  const Device& device;
  const SelectOptions& options;
  const std::uint64_t* key;  ///< Change it with `ask_about`.
  Limits limits;
  Span<const std::uint64_t*> group;  ///< Every member's key in a grouped query; `key` is the first.
  SolutionFilter filter;
  std::uint32_t cu_count;  ///< The lender's, inside a borrowed row.
  bool in_borrowed_row = false;
  std::optional<Error> error;  ///< A part could not be loaded.

  void ask_about(const std::uint64_t* other_key) {
    key = other_key;
    tested_problem_ = nullptr;
  }

  [[nodiscard]] bool is_for_device(const Solution& solution) const {
    const DeviceCondition* condition = solution.applicability.device;
    return condition == nullptr || match(*condition, device, cu_count) != DeviceMatch::none;
  }

  [[nodiscard]] bool serves_kind(const Solution& solution) const {
    const Applicability& applies = solution.applicability;
    if (applies.kind != nullptr) return applies.kind->holds(key);
    return applies.problem == nullptr || applies.problem->holds_for_kind(key);
  }

  /// The one admission test. Fills `needs`, and `reason` after a refusal if it is not null.
  Refusal admission(const Solution& solution, Needs& needs, std::string* reason = nullptr) {
    needs = solution.needs;
    Refusal refusal = is_for_device(solution) ? Refusal::none : Refusal::device;
    if (refusal == Refusal::none && group.empty()) refusal = apply(solution, key, needs, reason);
    for (std::size_t i = 0; i < group.size() && refusal == Refusal::none; ++i) {
      refusal = apply(solution, group[i], needs, reason);
    }
    if (refusal == Refusal::none) refusal = admit(needs, limits, device);
    if (refusal == Refusal::none && filter && !filter(solution)) refusal = Refusal::filtered;
    if (refusal != Refusal::none && reason != nullptr && reason->empty()) {
      *reason = describe(refusal, needs, limits, device);
    }
    return refusal;
  }

 private:
  Refusal apply(const Solution& solution, const std::uint64_t* member, Needs& needs,
                std::string* reason) {
    const Predicate* condition = solution.applicability.problem;
    if (condition != nullptr) {
      // Neighbouring solutions mostly share their condition.
      if (condition != tested_problem_ || !group.empty()) problem_holds_ = condition->holds(member);
      tested_problem_ = condition;
      if (!problem_holds_) {
        if (reason != nullptr) *reason = "needs " + join(condition->failures(member), ", ");
        return Refusal::problem;
      }
    }
    if (solution.applicability.rule == nullptr) return Refusal::none;
    return rule_.check({solution.applicability.rule, member, cu_count, group.size()}, needs,
                       reason);
  }

  Rule rule_;
  const Predicate* tested_problem_ = nullptr;
  bool problem_holds_ = false;
};

}  // namespace detail
}  // namespace kernsel
