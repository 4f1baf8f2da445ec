#pragma once

#include <kernsel/workload/workload.hpp>
#include <kernsel/workload/workload_text.hpp>

#include "support/results.hpp"

namespace kernsel::test {

/// Each problem with its calls and then each note, or the error.
inline std::string workload_in(std::string_view text, WorkloadOptions options,
                               const char* name = "w") {
  std::string notes;
  options.logger = [&](Severity, std::string_view note) { notes.append(note).append("\n"); };
  const auto workload = read_workload({TextSource::memory(text, name)}, options);
  if (!workload) return error_of(workload);
  std::string lines;
  for (const auto& entry : workload->entries) {
    lines += fmt::format("{} x {}\n", entry.calls, gemm_text(entry.request.problem));
  }
  return lines + notes;
}

inline std::string workload_in(std::string_view text, std::optional<Layout> layout = std::nullopt) {
  return workload_in(text, {layout, DataType::f32, {}, true});
}

/// Without the notes.
inline std::string problems_in(std::string_view text) {
  const std::string all = workload_in(text);
  return all.substr(0, all.find("w, line"));
}

}  // namespace kernsel::test
