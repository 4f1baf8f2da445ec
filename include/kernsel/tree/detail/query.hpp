#pragma once

#include <atomic>

#include <kernsel/core/detail/function_ref.hpp>
#include <kernsel/core/selection.hpp>
#include <kernsel/tree/detail/predicate.hpp>
#include <kernsel/tree/device_condition.hpp>
#include <kernsel/tree/select_options.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

struct AdmissionInput {
  const std::uint32_t* parameters;
  const std::uint64_t* key;
  const Device& device;
  std::uint32_t cu_count;
  std::uint64_t workspace_limit;
  std::size_t group_size;  ///< 0 outside a grouped query.
};

/// What admission finds out about a solution for one problem.
struct Findings : Needs {
  bool estimated = false;  ///< As in Evidence.
};

/// An admitted solution that no node put forward.
inline Selection unranked(const Solution& solution, const Findings& findings) {
  return {{0, 0, Origin::fallback, false, findings.estimated}, &solution, findings.workspace};
}

/// Admission that a problem type adds for what no Condition can say, such as a workspace formula.
struct TypeAdmission {
  Span<std::string_view> parameter_names;
  /// Adds to `needs`, or refuses and, if `reason` is not null, says why.
  Refusal (*check)(const AdmissionInput& input, Findings& needs, std::string* reason) = nullptr;
};

/// The conditions that have been tested for one kind of problem on one device, and how they came
/// out. Threads share it; it never forgets, and it ignores what does not fit.
class KnownConditions {
 public:
  template <class Test>
  [[gnu::always_inline]] bool holds(const void* condition, const Test& test) {
    const auto address = reinterpret_cast<std::uintptr_t>(condition);
    const std::size_t first = address * 0x9E3779B97F4A7C15U >> 58U;
    const std::uintptr_t known = slots_[first].load(std::memory_order_relaxed);
    return (known ^ address) <= 1 ? known != address : probe(address, first, test);
  }

 private:
  static constexpr std::size_t probes = 4;

  template <class Test>
  [[gnu::noinline]] bool probe(std::uintptr_t address, std::size_t first, const Test& test) {
    for (std::size_t i = first; i < first + probes; ++i) {
      const std::uintptr_t known = slots_[i].load(std::memory_order_relaxed);
      if ((known ^ address) <= 1) return known != address;
      if (known != 0) continue;
      const bool result = test();
      slots_[i].store(address | (result ? 1U : 0U), std::memory_order_relaxed);
      return result;
    }
    return test();
  }

  std::array<std::atomic<std::uintptr_t>, 64 + probes> slots_{};  // The low bit is the outcome.
};

/// One question on its way through the tree, and the admission test for it.
class Query {
 public:
  Query(const Device& asking_device, const SelectOptions& chosen_options,
        const TypeAdmission& type_admission, const std::uint64_t* problem_key,
        const Limits& request_limits)
      : device(asking_device),
        options(chosen_options),
        key(problem_key),
        limits(request_limits),
        cu_count(asking_device.cu_count),
        check_(type_admission.check) {
    if (options.forced_scheduling) limits.scheduling = *options.forced_scheduling;
  }

  const Device& device;
  const SelectOptions& options;
  const std::uint64_t* key;
  Limits limits;
  Span<const std::uint64_t*> group;  ///< Every member's key in a grouped query; `key` is the first.
  SolutionFilter filter;
  std::uint32_t cu_count;  ///< The lender's, inside a borrowed row.
  bool in_borrowed_row = false;
  ChipMatching chip_matching = ChipMatching::same_model;
  bool estimated = false;          ///< Every answer is, as in Evidence.
  const char* declined = nullptr;  ///< Why the library is not to be asked for this problem.
  std::optional<Error> error;      ///< A part could not be loaded.

  KnownConditions* known = nullptr;  ///< For the kind of `key`, if it has a plan.

  /// 0 if that is unknown.
  [[nodiscard]] std::uint32_t usable_cus() const {
    const std::uint32_t budget = limits.cu_budget;
    return budget != 0 && (budget < cu_count || cu_count == 0) ? budget : cu_count;
  }

  [[nodiscard, gnu::always_inline]] bool is_for_device(const Solution& solution) const {
    const DeviceCondition* condition = solution.applicability.device;
    if (condition == nullptr) return true;
    const auto test = [&] {
      return in_borrowed_row && chip_matching == ChipMatching::same_model
                 ? matches_but_for_chip(*condition, device, cu_count)
                 : match(*condition, device, cu_count, chip_matching) != DeviceMatch::none;
    };
    return known == nullptr || in_borrowed_row ? test() : known->holds(condition, test);
  }

  [[nodiscard]] bool serves_kind(const Solution& solution) const {
    const Applicability& applies = solution.applicability;
    if (applies.kind != nullptr) return holds(*applies.kind, key);
    return applies.problem == nullptr || applies.problem->holds_for_kind(key);
  }

  [[nodiscard, gnu::always_inline]] bool holds(const Predicate& condition,
                                               const std::uint64_t* member) const {
    const auto test = [&] { return condition.holds(member); };
    return known == nullptr || condition.reads_sizes() ? test() : known->holds(&condition, test);
  }

  /// The one admission test. Fills `needs`, and `reason` after a refusal if it is not null.
  [[gnu::always_inline]] Refusal admission(const Solution& solution, Findings& needs,
                                           std::string* reason = nullptr) {
    needs = {solution.needs, estimated};
    if (group.size() > 1 &&
        __builtin_mul_overflow(needs.workspace, group.size(), &needs.workspace)) {
      needs.workspace = Limits::unlimited;
    }
    Refusal refusal = is_for_device(solution) ? Refusal::none : Refusal::device;
    if (refusal == Refusal::none && group.empty()) refusal = apply(solution, key, needs, reason);
    for (std::size_t i = 0; i < group.size() && refusal == Refusal::none; ++i) {
      refusal = apply(solution, group[i], needs, reason);
    }
    if (refusal == Refusal::none) refusal = admit(needs, limits, device);
    if (refusal == Refusal::none && filter && !filter(solution)) refusal = Refusal::filtered;
    if (refusal != Refusal::none && reason != nullptr && reason->empty()) {
      *reason = refusal_text(refusal, needs, limits, device);
    }
    return refusal;
  }

 private:
  [[gnu::noinline]] static void explain(const Predicate& condition, const std::uint64_t* member,
                                        std::string& reason) {
    reason = "needs " + join(condition.failures(member), ", ");
  }

  [[gnu::always_inline]] Refusal apply(const Solution& solution, const std::uint64_t* member,
                                       Findings& needs, std::string* reason) {
    const Predicate* condition = solution.applicability.problem;
    const std::uint32_t* parameters = solution.applicability.parameters;
    if (condition != nullptr && !holds(*condition, member)) {
      if (reason != nullptr) explain(*condition, member, *reason);
      return Refusal::problem;
    }
    if (parameters == nullptr) return Refusal::none;
    return check_({parameters, member, device, cu_count, limits.workspace, group.size()}, needs,
                  reason);
  }

  decltype(TypeAdmission::check) check_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
