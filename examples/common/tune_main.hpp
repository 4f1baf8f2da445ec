// The tuning program of a library: times every admissible solution on a list of shapes.
#pragma once

#include <cstdio>

#include <kernsel/core/data_type.hpp>
#include <kernsel/runtime/hip.hpp>
#include <kernsel/tune/tuner.hpp>
#include <kernsel/workload/workload.hpp>

#include "data_type.hpp"
#include "exit_status.hpp"

namespace gpu {

/// Compares outputs on the GPU. It has a kernel, so compare.hip defines it.
kernsel::Comparer comparer();

inline kernsel::Elements elements_of(DataType type) {
  return {type == DataType::f32 ? kernsel::DataType::f32 : kernsel::DataType::f16};
}

template <class Problem, class Args, class MakeArgs>
kernsel::Status tune(const std::vector<kernsel::Engine<Problem, Args>>& engines, MakeArgs make_args,
                     const std::string& shapes, const std::string& results) {
  kernsel::TuneOptions options;
  options.timing = kernsel::Timing::survey;
  options.cache_mode = kernsel::CacheMode::cold;
  options.compare = comparer();
  options.progress = [shown = 0.0](const kernsel::TuneProgress& progress) mutable {
    if (progress.elapsed.count() < shown + 10 && progress.problems_done < progress.problem_count)
      return;
    shown = progress.elapsed.count();
    fmt::print(stderr, "{}\n", progress.line());
  };
  KERNSEL_ASSIGN(const auto problems, kernsel::read_problems<Problem>(shapes));
  KERNSEL_ASSIGN(auto tuner, kernsel::make_isolated_tuner([] { return kernsel::hip_runtime(); },
                                                          engines, make_args, options));
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::open(results));
  KERNSEL_ASSIGN(const kernsel::TuneReport report, tuner.tune(problems, store));
  for (const kernsel::ProblemReport& problem : report.problems) {
    for (const kernsel::CandidateResult& candidate : problem.candidates) {
      if (candidate.measurement.outcome != kernsel::Outcome::failed) continue;
      fmt::print(stderr, "{}: {}: {}\n", tuner.scope().schema.text(problem.problem),
                 candidate.measurement.solution, candidate.measurement.message);
    }
  }
  return report.status();
}

template <class Engines, class MakeArgs>
int tune_main(int argc, char** argv, const Engines& engines, MakeArgs make_args) {
  if (argc == 3) return exit_status(tune(engines, make_args, argv[1], argv[2]));
  fmt::print(stderr, "usage: {} SHAPES.csv RESULTS.db\n", argv[0]);
  return 1;
}

}  // namespace gpu
