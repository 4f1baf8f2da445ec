#pragma once

#include "timing_files.hpp"

namespace kernsel::tool {

/// The arguments of `replay` for a timing table, on which it runs the planner and the learner.
struct TableReplay {
  TimingFiles files;
  std::optional<std::int64_t> timings;
  double seconds = 0;
  std::optional<std::int64_t> builds;
  std::int64_t seed = 0;
  std::string baseline;
  std::string device;
  std::string compile_times;
  std::int64_t jobs = 1;
  std::string output;
  std::string spent;

  std::vector<Argument> arguments();

  /// Whether a flag was given that is for a table alone.
  [[nodiscard]] bool is_wanted() const;

  [[nodiscard]] Status run(const std::string& path, const std::vector<std::string>& priors,
                           bool as_json) const;
};

}  // namespace kernsel::tool
