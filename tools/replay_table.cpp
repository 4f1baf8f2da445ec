#include "replay_table.hpp"

#include <nlohmann/json.hpp>

#include <kernsel/plan/replay.hpp>
#include <kernsel/tree/library_file.hpp>

#include "store_choice.hpp"

namespace kernsel::tool {
namespace {

/// A column is a knob of the timings, with or without `knob_` before it.
Result<std::vector<BuildTime>> read_build_times(const std::string& path,
                                                const TimingTable& timings) {
  KERNSEL_ASSIGN(auto table, detail::TableReader::open(path, {"compile_s"}));
  const std::size_t seconds = *table.find("compile_s");
  std::set<std::string> known;
  for (const Setting& setting : timings.settings) {
    for (const Assignment& assignment : setting) known.insert(assignment.knob);
  }
  std::vector<BuildTime> times;
  KERNSEL_TRY(table.for_each_row([&]() -> Status {
    BuildTime& time = times.emplace_back();
    KERNSEL_ASSIGN(time.seconds, table.real(seconds));
    if (!(time.seconds >= 0 && std::isfinite(time.seconds)))
      return table.failure(seconds, "a time must be finite, and 0 or more");
    for (std::size_t i = 0; i < table.columns().size(); ++i) {
      std::string knob = table.columns()[i];
      if (i == seconds || knob.empty()) continue;
      if (detail::starts_with(detail::lowercase(knob), "knob_")) knob.erase(0, 5);
      if (known.count(knob) == 0 && known.count(detail::lowercase(knob)) != 0)
        knob = detail::lowercase(knob);
      time.knobs.push_back({knob, std::string(detail::trimmed(table.text(i)))});
    }
    return {};
  }));
  if (times.empty()) return fail(ErrorCode::bad_file, "{} has no rows", path);
  return times;
}

std::string json_of(const AutotuneReport& report) {
  const Audit& audit = report.audit;
  using Json = nlohmann::ordered_json;
  const Json json{{"estimate", report.estimate ? Json(*report.estimate) : Json()},
                  {"timings", report.timings},
                  {"builds", report.builds},
                  {"seconds", report.elapsed.count()},
                  {"problems", report.problems},
                  {"solutions", report.solutions},
                  {"exhaustive", report.is_exhaustive},
                  {"audit",
                   {{"problems", audit.problems},
                    {"untimed", audit.untimed},
                    {"geometric_mean", audit.picks.geometric_mean},
                    {"worst", audit.picks.worst},
                    {"single_best", audit.single_best},
                    {"baseline", audit.baseline},
                    {"behind_baseline", audit.behind_baseline}}},
                  {"warnings", report.warnings}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::vector<Argument> TableReplay::arguments() {
  std::vector<Argument> result{
      {"--timings", &timings, "For a table: how many of its times may be seen"},
      {"--seconds", &seconds,
       "A budget of time: three launches and 0.5 ms a timing, and compiling"},
      {"--builds", &builds, "A budget of compilations"},
      {"--compile-times", &compile_times,
       "A table of the compiled knobs and compile_s; other knobs are free"},
      {"--jobs", &jobs, "How many compile at once"},
      {"--seed", &seed, "The same table and seed give the same files"},
      {"--baseline", &baseline, "A trusted solution, left only where a gain is sure"},
      {"-d,--device", &device, "The table's device"},
      {"-o,--output", &output, "The library file to write"},
      {"--spent", &spent, "Write the times that were seen, as a timing table"}};
  for (Argument& argument : files.arguments()) result.push_back(std::move(argument));
  return result;
}

bool TableReplay::is_wanted() const {
  return timings || seconds != 0 || builds || !compile_times.empty() || !baseline.empty() ||
         !device.empty() || !output.empty() || !spent.empty() || files.has_flags();
}

Status TableReplay::run(const std::string& path, const std::vector<std::string>& priors,
                        bool as_json) const {
  if (!timings && seconds == 0)
    return fail(ErrorCode::invalid_value, "to replay a timing table, give --timings or --seconds");
  for (const auto& [flag, value] :
       {std::pair("--timings", timings.value_or(1)), std::pair("--builds", builds.value_or(1)),
        std::pair("--jobs", jobs)}) {
    if (value < 1)
      return fail(ErrorCode::invalid_value, "{} is {}, and must be 1 or more", flag, value);
  }
  for (const std::string& written : {output, spent}) {
    const auto is_it = [&](const std::string& read) { return same_file(written, read); };
    if (is_it(path) || is_it(compile_times) || std::any_of(priors.begin(), priors.end(), is_it))
      return fail(ErrorCode::invalid_value, "{} would be overwritten, and it is an input", written);
  }
  if (!output.empty() && output == spent)
    return fail(ErrorCode::invalid_value, "-o and --spent name one file");
  AutotuneBudget budget;
  if (seconds != 0) budget.time = Seconds(seconds);
  if (timings) budget.timings = static_cast<std::uint64_t>(*timings);
  if (builds) budget.builds = static_cast<std::uint64_t>(*builds);

  KERNSEL_ASSIGN(TimingTable table, files.read(path));
  if (!device.empty()) {
    KERNSEL_ASSIGN(table.device, named_device(device));
  }
  ReplayOptions options;
  options.learning.seed = static_cast<std::uint64_t>(seed);
  options.learning.baseline = baseline;
  options.build_threads = static_cast<std::size_t>(jobs);
  if (!compile_times.empty()) {
    KERNSEL_ASSIGN(options.build_times, read_build_times(compile_times, table));
  }
  for (const std::string& prior : priors) {
    KERNSEL_ASSIGN(options.priors.emplace_back(), files.read(prior, table.schema));
  }
  const Result<Replayed> replayed = replay_autotune(table, budget, options);
  if (!replayed) return fail(replayed.error().at(path));
  if (!output.empty()) KERNSEL_TRY(save_library(replayed->report.library, output));
  if (!spent.empty()) {
    const std::vector<TimingTable::Entry>& entries = replayed->spent.entries;
    const bool all_timed = std::all_of(entries.begin(), entries.end(), [](const auto& entry) {
      return entry.outcome == Outcome::timed;
    });
    KERNSEL_TRY(save_table(
        spent, timing_table_csv(replayed->spent, all_timed ? TimingRows::timed : TimingRows::all,
                                KnobColumns::written)));
  }
  fmt::print("{}", as_json ? json_of(replayed->report) : printable_lines(replayed->report.text()));
  return {};
}

}  // namespace kernsel::tool
