#pragma once

#include <functional>

#include <kernsel/cluster/detail/job_crew.hpp>
#include <kernsel/cluster/detail/job_folder.hpp>
#include <kernsel/tune/tuner.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

struct JobOptions {
  /// Where results are kept, on a file system that every process sees. One job at a time uses it.
  std::string folder;
  /// Problems go out by the product of their sizes, so that no long one is left for last. Turn this
  /// off to keep the order given.
  bool largest_first = true;
};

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

inline Id work_id(const ResultsScope& scope, const std::vector<AnyProblem>& problems) {
  std::string text = fmt::format("{} {}\n", scope.schema.name, name_of(scope.cache_mode));
  for (const auto& [engine, version] : scope.engines) {
    text += fmt::format("{} {}\n", engine, version);
  }
  for (const AnyProblem& problem : problems) text += scope.schema.text(problem) + "\n";
  return id_of(text);
}

}  // namespace detail

/// This process's place in tuning that is spread over devices. It is made by `shard_job`, or by
/// `mpi_job` in <kernsel/cluster/mpi.hpp>. Each problem goes whole to one process of each device
/// model.
class Job {
 public:
  explicit Job(std::unique_ptr<detail::Crew> crew) : crew_(std::move(crew)) {}

  [[nodiscard]] int rank() const { return crew_->place().rank; }
  [[nodiscard]] int size() const { return crew_->place().size; }
  /// Counts from 0 among the ranks of one machine: the ordinal of this process's GPU.
  [[nodiscard]] int local_rank() const { return crew_->place().local_rank; }

  /// Tunes this process's share of the problems, going on from what the folder holds, and reports
  /// on that share. Every process calls this with the same problems, engines and options.
  template <class Problem>
  Result<TuneReport> tune(Tuner<Problem>& tuner, const std::vector<Problem>& problems,
                          const JobOptions& options) {
    return tune(*tuner.state_, detail::erase_problems(problems), options);
  }

 private:
  // Measures one problem, given about how many more this process will get. False takes no more.
  using Measure = std::function<Result<bool>(const AnyProblem&, ResultsStore&, std::size_t)>;

  Result<TuneReport> tune(detail::TunerState& state, const std::vector<AnyProblem>& problems,
                          const JobOptions& options) {
    constexpr int max_device_failures = 3;
    KERNSEL_ASSIGN(const auto ordered,
                   detail::job_order(state.scope.schema, problems, options.largest_first));
    TuneReport report{{}, state.plan.warnings};
    detail::TuningClock clock(state.plan.options, 0);
    int device_failures = 0;
    const Measure measure = [&](const AnyProblem& problem, ResultsStore& store,
                                std::size_t to_come) -> Result<bool> {
      if (clock.over()) {
        report.cut_short = true;
        return false;
      }
      clock.expect_problems(report.problems.size() + 1 + to_come);
      KERNSEL_TRY(detail::tune_problem(state, problem, store, clock, report));
      // A broken GPU fails fast, and would soon have taken every problem from the sound ones.
      const std::optional<Error>& error = report.problems.back().error;
      device_failures = error && error->code() == ErrorCode::runtime ? device_failures + 1 : 0;
      if (device_failures < max_device_failures || size() == 1) return true;
      // But the largest problems come first, and may all be too large for any device.
      if (detail::Trials(state.plan, *state.bench, ordered.back(), {}).device_works()) {
        device_failures = 0;
        return true;
      }
      return fail(error->at(fmt::format("stopped after {} failures in a row", device_failures)));
    };
    KERNSEL_TRY(run(state.scope, ordered, options.folder, measure));
    return report;
  }

  Status run(const ResultsScope& scope, const std::vector<AnyProblem>& problems,
             const std::string& folder, const Measure& measure) {
    KERNSEL_ASSIGN(const std::string part,
                   crew_->begin({folder, problems.size(), detail::work_id(scope, problems),
                                 id_of(scope.device.name())}));
    Status own;
    try {
      own = work(scope, problems, folder, part, measure);
    } catch (...) {
      // The others would wait for this process for ever.
      static_cast<void>(crew_->end(fail(ErrorCode::runtime, "an exception was thrown")));
      throw;
    }
    return crew_->end(own);
  }

  Status work(const ResultsScope& scope, const std::vector<AnyProblem>& problems,
              const std::string& folder, const std::string& name, const Measure& measure) {
    KERNSEL_ASSIGN(detail::JobPart part, detail::JobPart::open(folder, name));
    for (bool more = true; more;) {
      KERNSEL_ASSIGN(const std::optional<std::size_t> position, crew_->next());
      if (!position) break;
      KERNSEL_TRY(part.begin(scope, problems[*position]));
      const std::size_t left = problems.size() - *position - 1;
      KERNSEL_ASSIGN(more, measure(problems[*position], part.store(),
                                   left / static_cast<std::size_t>(size())));
      KERNSEL_TRY(part.end());
    }
    return part.store().flush();
  }

  std::unique_ptr<detail::Crew> crew_;
};

/// Task I of N in a job array, from `I/N` with I counted from 0. It takes every Nth problem, and
/// leaves its results in the folder as `part-I-of-N.db`.
[[nodiscard]] inline Result<Job> shard_job(std::string_view shard) {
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
  return Job(std::make_unique<detail::ShardCrew>(
      detail::JobPlace{static_cast<int>(*index), static_cast<int>(*count), 0}));
}

KERNSEL_DETAIL_END_NAMESPACE
