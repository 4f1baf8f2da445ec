#pragma once

#include <cstdio>

#include <getopt.h>

#include <kernsel/plan/autotune.hpp>
#include <kernsel/workload/workload.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

namespace detail {

inline constexpr std::string_view autotune_usage = R"(usage: {} PROBLEMS... -o LIBRARY [options]
Tunes on this machine, and writes a library that picks a solution for any problem.
  PROBLEMS          lists or logs of problems; those with more calls get more timings
  -o, --output FILE the library to write
  --store FILE      results to go on from and add to (default: LIBRARY.db)
  --seconds S       the budget (default: 60)
  --timings N       a budget of timings, stored ones included
  --baseline NAME   a trusted solution or engine, left only for a sure gain
  --cold            time with cold caches
  --seed N
)";

struct AutotuneCommand {
  std::vector<TextSource> problems;
  std::string output;
  std::string store;
  AutotuneBudget budget;
  bool wants_help = false;
};

inline Result<AutotuneCommand> read_autotune_command(int argc, char** argv,
                                                     AutotuneOptions& options) {
  static constexpr std::array<option, 9> flags{{{"output", required_argument, nullptr, 'o'},
                                                {"store", required_argument, nullptr, 'r'},
                                                {"seconds", required_argument, nullptr, 's'},
                                                {"timings", required_argument, nullptr, 't'},
                                                {"baseline", required_argument, nullptr, 'b'},
                                                {"seed", required_argument, nullptr, 'e'},
                                                {"cold", no_argument, nullptr, 'c'},
                                                {"help", no_argument, nullptr, 'h'},
                                                {}}};
  AutotuneCommand command;
  optind = 0;
  for (int flag = 0; (flag = getopt_long(argc, argv, "o:h", flags.data(), nullptr)) != -1;) {
    if (flag == '?') return fail(ErrorCode::invalid_value, "see --help");
    if (flag == 'o') command.output = optarg;
    if (flag == 'r') command.store = optarg;
    if (flag == 'b') options.baseline = optarg;
    if (flag == 'c') options.tuning.cache_mode = CacheMode::cold;
    if (flag == 'h') command.wants_help = true;
    if (flag == 's') {
      char* end = nullptr;
      command.budget.time = Seconds(std::strtod(optarg, &end));
      if (*end != 0)
        return fail(ErrorCode::invalid_value, "--seconds takes a number, not '{}'", optarg);
    }
    if (flag != 't' && flag != 'e') continue;
    const std::optional<std::int64_t> number = parse_integer(optarg);
    if (!number || *number < 0)
      return fail(ErrorCode::invalid_value, "--{} takes a whole number, not '{}'",
                  flag == 't' ? "timings" : "seed", optarg);
    (flag == 't' ? command.budget.timings : options.seed) = static_cast<std::uint64_t>(*number);
  }
  for (int i = optind; i < argc; ++i) command.problems.emplace_back(argv[i]);
  if (!command.wants_help && (command.problems.empty() || command.output.empty()))
    return fail(ErrorCode::invalid_value, "give a file of problems and -o LIBRARY; see --help");
  if (command.store.empty()) command.store = command.output + ".db";
  if (std::isinf(command.budget.time.count()) &&
      command.budget.timings == AutotuneBudget::unlimited)
    command.budget.time = Seconds(60);
  return command;
}

inline Status run_autotune_command(int argc, char** argv, const MakeRuntime& make_runtime,
                                   const std::vector<AnyEngine>& engines,
                                   const AnyMakeArgs& make_args, AutotuneOptions options) {
  KERNSEL_ASSIGN(const AutotuneCommand command, read_autotune_command(argc, argv, options));
  if (command.wants_help) {
    fmt::print(autotune_usage, argv[0]);
    return {};
  }
  KERNSEL_ASSIGN(AnyTuner tuner,
                 make_isolated_tuner(make_runtime, engines, make_args, options.tuning));
  WorkloadOptions reading;
  reading.logger = [](Severity /*severity*/, std::string_view message) {
    fmt::print(stderr, "{}\n", message);
  };
  KERNSEL_ASSIGN(const auto workload,
                 read_workload_of(tuner.scope().schema, command.problems, reading));
  WeightedProblems<AnyProblem> problems{};
  for (const auto& entry : workload.entries) {
    problems.problems.push_back(entry.request.problem);
    problems.weights.push_back(static_cast<double>(std::max<std::uint64_t>(entry.calls, 1)));
  }
  KERNSEL_ASSIGN(ResultsStore store, ResultsStore::open(command.store));
  KERNSEL_ASSIGN(const AutotuneReport report,
                 autotune(tuner, problems, store, command.budget, options));
  fmt::print("{}", report.text());
  return save_library(report.library, command.output);
}

}  // namespace detail

/// The whole `main` of a tuning program, which `--help` describes. Solutions run in a worker, so
/// one that crashes or hangs costs only itself. Call it before anything starts the GPU.
template <class Problem, class Args, class MakeArgs>
int autotune_main(int argc, char** argv, const MakeRuntime& make_runtime,
                  const std::vector<Engine<Problem, Args>>& engines, MakeArgs make_args,
                  const AutotuneOptions& options = {}) {
  const Status status = detail::run_autotune_command(
      argc, argv, make_runtime, {engines.begin(), engines.end()},
      detail::erase_make_args<Problem, Args>(std::move(make_args)), options);
  if (!status) fmt::print(stderr, "{}: {}\n", argv[0], status.error().message());
  return status ? 0 : 1;
}

KERNSEL_DETAIL_END_NAMESPACE
