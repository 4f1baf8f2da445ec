#pragma once

#include <kernsel/cluster/detail/job_coordinator.hpp>
#include <kernsel/cluster/detail/job_folder.hpp>
#include <kernsel/tune/detail/tune_problems.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

inline Id work_id(const ResultsScope& scope, const std::vector<AnyProblem>& problems) {
  std::string text = fmt::format("{} {}\n", scope.schema.name, name_of(scope.cache_mode));
  for (const auto& [engine, version] : scope.engines) {
    text += fmt::format("{} {}\n", engine, version);
  }
  for (const AnyProblem& problem : problems) text += scope.schema.text(problem) + "\n";
  return id_of(text);
}

/// Opens this process's part, calls `work` with it, and ends the round with the other processes.
/// `count` is how many positions the coordinator is to hand out.
inline Status take_part(JobCoordinator& coordinator, TunerState& state,
                        const std::vector<AnyProblem>& problems, std::size_t count,
                        const std::string& folder, FunctionRef<Status(JobPart&, TuningRun&)> work) {
  KERNSEL_ASSIGN(const JobStart start,
                 coordinator.begin({folder, count, work_id(state.scope, problems),
                                    id_of(state.scope.device.name())}));
  const auto own_work = [&]() -> Status {
    KERNSEL_ASSIGN(JobPart part, JobPart::open(folder, start.part));
    TuningRun run(state, part.store(), 0);
    // With one id, a pass in one process counts as in the same run as a failure in another.
    run.id = start.time;
    KERNSEL_TRY(run.take_up(part.earlier()));
    KERNSEL_TRY(run.take_up(part.store()));
    KERNSEL_TRY(work(part, run));
    return part.store().flush();
  };
  Status own;
  try {
    own = own_work();
  } catch (...) {
    // The others would wait for this process for ever.
    static_cast<void>(coordinator.end(fail(ErrorCode::runtime, "an exception was thrown")));
    throw;
  }
  return coordinator.end(own);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
