#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/core/device.hpp>
#include <kernsel/core/schema.hpp>
#include <kernsel/knobs/setting.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// In a rule, a dimension or stride that matches any.
inline constexpr std::int64_t any_size = -1;

struct TensorShape {
  std::string id;
  std::vector<std::int64_t> dims;
  std::vector<std::int64_t> strides = {};  ///< In a rule, empty matches any.
};

/// A problem as hipDNN's override files describe it.
struct Operation {
  std::string op;
  std::vector<TensorShape> tensors;
  std::vector<std::pair<std::string, std::int64_t>> criteria = {};
};

/// The operation of a problem type with no mapping of its own: the problem's name, and one tensor,
/// `sizes`, whose dimensions are its sizes.
[[nodiscard]] inline Operation plain_operation(const Schema& schema, const AnyProblem& problem) {
  TensorShape sizes{"sizes", {}};
  for (std::size_t i = 0; i < schema.fields.size() && i < problem.values.size(); ++i) {
    if (schema.fields[i].role == Role::size) sizes.dims.push_back(problem.values[i]);
  }
  return {schema.name, {std::move(sizes)}};
}

/// Prefers a solution for some problems, or forbids it.
struct OverrideRule {
  /// A rule that forbids may leave out the op, the tensors or the criteria, to match any.
  Operation operation;
  std::string engine;  ///< A name or an id.
  /// A rule that prefers sets these knobs. One that forbids bars only solutions that have them.
  Setting knobs = {};
  bool forbids = false;
  /// Fields of the problem and their values, such as `dtype` and `f16`.
  std::vector<std::pair<std::string, std::string>> fields = {};
  std::optional<Device> device = {};  ///< Its CU count and chip id must match, if it has them.
  /// The engine versions for which the rule holds: from the first, and below the second.
  std::uint32_t version_start = 0;
  std::uint32_t version_end = std::numeric_limits<std::uint32_t>::max();
  bool tensors_by_position = false;  ///< As in version 1 of the file, instead of by id.
  std::optional<double> time_ms = {};
  std::string place = {};  ///< Such as `pins.json: engine_overrides[3]`.
};

struct Overrides {
  std::vector<OverrideRule> rules;
  /// Rules that were left out of the file's, or that can never lead, each with its place.
  std::vector<std::string> warnings = {};
  std::function<Operation(const Schema&, const AnyProblem&)> operation_of = plain_operation;
  /// If set, a rule forbids only when this agrees, which it is asked when the rules are put to use.
  std::function<bool(const OverrideRule&)> agrees = {};
};

namespace detail {

inline bool sizes_match(const std::vector<std::int64_t>& pattern,
                        const std::vector<std::int64_t>& sizes) {
  return std::equal(pattern.begin(), pattern.end(), sizes.begin(), sizes.end(),
                    [](std::int64_t a, std::int64_t b) { return a == any_size || a == b; });
}

inline bool shape_matches(const TensorShape& pattern, const TensorShape& tensor) {
  return sizes_match(pattern.dims, tensor.dims) &&
         (pattern.strides.empty() || sizes_match(pattern.strides, tensor.strides));
}

/// Pairs each pattern with the first unused tensor that has its id and that `alike` accepts.
template <class Alike>
bool tensors_pair_up(const std::vector<TensorShape>& patterns,
                     const std::vector<TensorShape>& tensors, bool by_position, Alike alike) {
  if (patterns.size() != tensors.size()) return false;
  if (by_position) return std::equal(patterns.begin(), patterns.end(), tensors.begin(), alike);
  std::vector<bool> used;
  for (const TensorShape& pattern : patterns) {
    std::size_t i = 0;
    while (i < tensors.size() && ((!used.empty() && used[i]) || !alike(pattern, tensors[i]) ||
                                  pattern.id.empty() || pattern.id != tensors[i].id)) {
      ++i;
    }
    if (i == tensors.size()) return false;
    used.resize(tensors.size());
    used[i] = true;
  }
  return true;
}

template <class Items>
bool has_all(const Items& items, const Items& wanted) {
  return std::all_of(wanted.begin(), wanted.end(), [&](const auto& item) {
    return std::find(items.begin(), items.end(), item) != items.end();
  });
}

KERNSEL_DETAIL_ON_USE
inline bool operation_matches(const OverrideRule& rule, const Operation& operation) {
  const Operation& pattern = rule.operation;
  const bool any_op = rule.forbids && pattern.op.empty();
  const bool any_tensors = rule.forbids && pattern.tensors.empty();
  return (any_op || pattern.op == operation.op) &&
         (rule.forbids || pattern.criteria.size() == operation.criteria.size()) &&
         (any_tensors || tensors_pair_up(pattern.tensors, operation.tensors,
                                         rule.tensors_by_position, shape_matches)) &&
         has_all(operation.criteria, pattern.criteria);
}

inline bool device_matches(const std::optional<Device>& pattern, const Device& device) {
  return !pattern || (pattern->architecture == device.architecture &&
                      (pattern->cu_count == 0 || pattern->cu_count == device.cu_count) &&
                      chips_agree(pattern->chip_id, device.chip_id));
}

/// Whether `earlier` matches every problem and device that `later` does.
KERNSEL_DETAIL_ON_USE
inline bool shadows(const OverrideRule& earlier, const OverrideRule& later) {
  return operation_matches(earlier, later.operation) && has_all(later.fields, earlier.fields) &&
         (!earlier.device || (later.device && device_matches(earlier.device, *later.device) &&
                              (earlier.device->chip_id == 0 || later.device->chip_id != 0))) &&
         earlier.version_start <= later.version_start && earlier.version_end >= later.version_end;
}

KERNSEL_DETAIL_ON_USE
inline bool has_wildcard(const OverrideRule& rule) {
  const std::vector<TensorShape>& tensors = rule.operation.tensors;
  return std::any_of(tensors.begin(), tensors.end(), [](const TensorShape& tensor) {
    return std::find(tensor.dims.begin(), tensor.dims.end(), any_size) != tensor.dims.end();
  });
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
