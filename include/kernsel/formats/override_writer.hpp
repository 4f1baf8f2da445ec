#pragma once

#include <kernsel/core/problem.hpp>
#include <kernsel/formats/override_file.hpp>
#include <kernsel/knobs/engine_info.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct OverrideWriteOptions {
  int version = 2;       ///< 1 or 2. A file of the other version is not added to.
  bool replace = false;  ///< Discard what the file holds, unread.
};

struct OverridesWritten {
  std::size_t written = 0;
  std::size_t slower = 0;   ///< Rules left out, as the file has a shorter time for their problem.
  std::string moved_aside;  ///< Where the file went, if it was not JSON.
};

/// A rule that prefers one solution of `engine`, at its present version, for exactly this problem
/// and device.
template <class Problem>
Result<OverrideRule> override_for(const Problem& problem, const Device& device,
                                  const EngineInfo& engine, std::string_view solution) {
  const Schema schema = schema_of<Problem>();
  const AnyProblem any = to_any(problem);
  OverrideRule rule{detail::standard_operation(schema, any), engine.name};
  KERNSEL_ASSIGN(rule.knobs, engine.parse_solution(solution));
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    const Field& field = schema.fields[i];
    if (field.role == Role::kind) rule.fields.emplace_back(field.name, field.text(any.values[i]));
  }
  rule.device = device;
  rule.version_start = engine.version;
  rule.version_end = engine.version + 1;
  return rule;
}

/// Adds rules to an override file, all or none, while other threads and processes read or add to
/// it. A rule replaces one for the same problem and device unless that one's time is shorter, and
/// goes ahead of any rule that would shadow it. Other rules and unknown keys are kept.
KERNSEL_DETAIL_INLINE Result<OverridesWritten> write_overrides(
    const std::string& path, const std::vector<OverrideRule>& rules,
    const OverrideWriteOptions& options = {});

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/formats/detail/override_writer_body.hpp>
#endif
