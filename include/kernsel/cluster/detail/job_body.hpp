#pragma once

#include <cstdlib>

#include <kernsel/cluster/detail/job_work.hpp>
#include <kernsel/cluster/job.hpp>
#include <kernsel/results/detail/results_text.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

/// Without repeats, which two processes would otherwise both measure.
inline Result<std::vector<AnyProblem>> job_order(const Schema& schema,
                                                 const std::vector<AnyProblem>& problems,
                                                 bool largest_first) {
  std::multimap<double, const AnyProblem*, std::greater<>> by_size;
  std::set<std::string> seen;
  const ProblemText spelling(schema);
  for (const AnyProblem& problem : problems) {
    KERNSEL_ASSIGN(std::string text, spelling.text(problem));
    if (!seen.insert(std::move(text)).second) continue;
    double size = 1;
    for (std::size_t i = 0; largest_first && i < schema.fields.size(); ++i) {
      if (schema.fields[i].role != Role::size) continue;
      size *= static_cast<double>(std::max<std::int64_t>(1, problem.values[i]));
    }
    by_size.emplace(size, &problem);
  }
  std::vector<AnyProblem> ordered;
  ordered.reserve(by_size.size());
  for (const auto& entry : by_size) ordered.push_back(*entry.second);
  return ordered;
}

KERNSEL_DETAIL_INLINE Result<TuneReport> tune_share(JobCoordinator& coordinator, TunerState& state,
                                                    const std::vector<AnyProblem>& problems,
                                                    const JobOptions& options) {
  constexpr int max_device_failures = 3;
  KERNSEL_TRY(check_problems(state.scope.schema, problems));
  KERNSEL_ASSIGN(const auto ordered,
                 job_order(state.scope.schema, problems, options.largest_first));
  const auto size = static_cast<std::size_t>(coordinator.place().size);
  TuneReport report;
  KERNSEL_TRY(take_part(
      coordinator, state, ordered, ordered.size(), options.folder,
      [&](JobPart& part, TuningRun& run) -> Status {
        TuneProblems tuning(run);
        for (int device_failures = 0;;) {
          KERNSEL_ASSIGN(const std::optional<std::size_t> position, coordinator.next());
          if (position && run.clock.over()) tuning.cut_short();
          if (!position || run.clock.over()) break;
          KERNSEL_TRY(part.begin(state.scope, ordered[*position]));
          KERNSEL_TRY(reconcile(part.store(), state.scope, *state.setup.catalog));
          run.clock.expect_problems(tuning.report().problems.size() + 1 +
                                    (ordered.size() - *position - 1) / size);
          KERNSEL_TRY(tuning.add(ordered[*position]));
          KERNSEL_TRY(part.end());
          // A broken GPU fails fast, and would soon have taken every problem from the sound ones.
          const std::optional<Error>& error = tuning.report().problems.back().error;
          device_failures = error && error->code() == ErrorCode::runtime ? device_failures + 1 : 0;
          if (device_failures < max_device_failures || size == 1) continue;
          // But the largest problems come first, and may all be too large for any device.
          if (!Checker(run, ordered.back(), false, {}).device_works()) {
            return fail(
                error->at(fmt::format("stopped after {} failures in a row", device_failures)));
          }
          device_failures = 0;
        }
        KERNSEL_ASSIGN(report, tuning.finish());
        return {};
      }));
  return report;
}

}  // namespace detail

KERNSEL_DETAIL_INLINE Result<Job> shard_job(std::string_view shard) {
  constexpr std::int64_t max_shards = 1'000'000;
  const std::vector<std::string_view> pieces = detail::split(shard, '/');
  const auto index = detail::parse_integer(detail::trimmed(pieces.front()));
  const auto count = detail::parse_integer(detail::trimmed(pieces.back()));
  if (pieces.size() != 2 || !index || !count || *count < 1 || *count > max_shards) {
    return fail(ErrorCode::invalid_value,
                "the shard '{}' is not I/N, such as 0/8, with N from 1 to {}", shard, max_shards);
  }
  if (*index < 0 || *index >= *count) {
    return fail(ErrorCode::invalid_value, "the shard '{}' does not exist: they count from 0 to {}",
                shard, *count - 1);
  }
  return Job(std::make_unique<detail::ShardCoordinator>(
      detail::JobPlace{static_cast<int>(*index), static_cast<int>(*count), 0}));
}

KERNSEL_DETAIL_INLINE int launcher_local_rank() {
  // Slurm's comes last: under its sbatch, the ranks that mpirun starts all inherit one value.
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
        "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "LOCAL_RANK", "SLURM_LOCALID"}) {
    const char* const text = std::getenv(name);
    const auto rank = text != nullptr ? detail::parse_integer(text) : std::nullopt;
    if (rank && *rank >= 0 && *rank < 65536) return static_cast<int>(*rank);
  }
  return 0;
}

KERNSEL_DETAIL_END_NAMESPACE
