#include <map>
#include <memory>
#include <numeric>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/formats/recorded_space_csv.hpp>
#include <kernsel/search/model_search.hpp>
#include <kernsel/search/strategies.hpp>

#include "replay_table.hpp"

namespace kernsel::tool {
namespace {

/// A recorded space, with the times of others on its axes.
struct GuidedSpace : RecordedSpace {
  std::vector<Prior> priors = {};
};

struct SpaceReplay {
  std::vector<std::string> paths;
  std::vector<std::string> priors;
  TableReplay table;
  std::string strategy = "model";
  std::int64_t budget = 200;
  std::int64_t seeds = 100;
  std::int64_t first_seed = 1;
  std::string format = "table";

  [[nodiscard]] Status status() const {
    constexpr std::int64_t most = 1'000'000'000;
    for (const auto& [name, value] : {std::pair("--budget", budget), std::pair("--seeds", seeds),
                                      std::pair("--first-seed", first_seed)}) {
      if (value >= 1 && value <= most) continue;
      return fail(ErrorCode::invalid_value, "{} is {}, and must be 1 to {}", name, value, most);
    }
    if (!priors.empty() && strategy != "model")
      return fail(ErrorCode::invalid_value, "--prior guides only --strategy model");
    if (format == "json" && paths.size() > 1) {
      return fail(ErrorCode::invalid_value, "--format json takes one space, not {}", paths.size());
    }
    return {};
  }

  [[nodiscard]] std::vector<std::size_t> replay(const GuidedSpace& space, std::int64_t run) const {
    const Strategy chosen = strategy == "model"    ? model_search()
                            : strategy == "random" ? random_search()
                                                   : exhaustive_search();
    return space.replay_with(space.priors, chosen, static_cast<std::size_t>(budget),
                             static_cast<std::uint64_t>(first_seed + run));
  }
};

void print_runs(const GuidedSpace& space, const SpaceReplay& options) {
  fmt::print("{{\"runs\": [");
  for (std::int64_t run = 0; run < options.seeds; ++run) {
    std::vector<std::string> rows;
    for (const std::size_t row : options.replay(space, run)) rows.push_back(std::to_string(row));
    fmt::print("{}\n  {{\"seed\": {}, \"rows\": [{}]}}", run == 0 ? "" : ",",
               options.first_seed + run, detail::join(rows, ", "));
  }
  fmt::print("\n]}}\n");
}

/// The fraction of the optimum after some evaluations, over all seeds.
struct Fractions {
  std::size_t evaluations = 0;
  double median = 0;
  double mean = 0;
  double tenth_percentile = 0;
};

std::vector<Fractions> fractions_by_budget(const GuidedSpace& space, const SpaceReplay& options) {
  const auto budget = static_cast<std::size_t>(options.budget);
  std::map<std::size_t, std::vector<double>> found{{budget, {}}};
  if (!options.priors.empty() && budget > 10) found[10];
  for (std::size_t evaluations = 25; evaluations < budget; evaluations *= 2) found[evaluations];
  for (std::int64_t run = 0; run < options.seeds; ++run) {
    const std::vector<std::size_t> tried = options.replay(space, run);
    for (auto& [evaluations, values] : found) {
      values.push_back(space.fraction_of_optimum(tried, evaluations));
    }
  }
  const auto quantile = [](const std::vector<double>& sorted, double share) {
    const double place = share * static_cast<double>(sorted.size() - 1);
    const double below = sorted[static_cast<std::size_t>(place)];
    const double above = sorted[static_cast<std::size_t>(std::ceil(place))];
    return below + (above - below) * (place - std::floor(place));
  };
  std::vector<Fractions> result;
  for (auto& [evaluations, values] : found) {
    std::sort(values.begin(), values.end());
    const double total = std::accumulate(values.begin(), values.end(), 0.0);
    result.push_back({evaluations, quantile(values, 0.5),
                      total / static_cast<double>(values.size()), quantile(values, 0.1)});
  }
  return result;
}

void print_fractions(const std::string& title, const std::vector<Fractions>& rows) {
  fmt::print("\n{}\nevaluations  median    mean  10th percentile\n", title);
  for (const Fractions& row : rows) {
    fmt::print("{:>11}  {:>6.3f}  {:>6.3f}  {:>15.3f}\n", row.evaluations, row.median, row.mean,
               row.tenth_percentile);
  }
}

/// Knobs are matched by name, and their values by number or label.
Result<Prior> read_prior(const std::string& path, const RecordedSpace& space) {
  KERNSEL_ASSIGN(const RecordedSpace other, read_recorded_space(path));
  const std::vector<Axis>& theirs = other.space().axes;
  std::vector<std::pair<std::size_t, std::vector<std::uint32_t>>> sources;
  for (const Axis& axis : space.space().axes) {
    const auto same = std::find_if(theirs.begin(), theirs.end(), [&](const Axis& each) {
      return detail::column_key(each.name) == detail::column_key(axis.name);
    });
    if (same == theirs.end())
      return fail(ErrorCode::invalid_value, "{}: the prior does not vary the knob '{}'", path,
                  axis.name);
    auto& [source, positions] = sources.emplace_back(
        static_cast<std::size_t>(same - theirs.begin()), std::vector<std::uint32_t>());
    const auto place = [](const auto& all, const auto& value) {
      return static_cast<std::uint32_t>(std::find(all.begin(), all.end(), value) - all.begin());
    };
    for (std::size_t i = 0; i < same->values.size(); ++i)
      positions.push_back(same->labels.empty() ? place(axis.values, same->values[i])
                                               : place(axis.labels, same->labels[i]));
  }
  // Where the prior has further knobs, the best of their values counts.
  std::map<Point, double> times;
  for (const Evaluation& row : other.rows()) {
    Point point;
    for (const auto& [source, positions] : sources) point.push_back(positions[row.point[source]]);
    if (!row.time || !space.space().spans(point)) continue;
    double& time = times.emplace(point, *row.time).first->second;
    time = std::min(time, *row.time);
  }
  if (times.empty())
    return fail(ErrorCode::invalid_value, "{}: the prior has no time for a setting of the space",
                path);
  Prior prior;
  for (const auto& [point, time] : times) prior.push_back({point, time});
  return prior;
}

Status replay(const SpaceReplay& options) {
  if (options.table.is_wanted()) {
    if (options.paths.size() > 1)
      return fail(ErrorCode::invalid_value, "one timing table is replayed at a time, not {}",
                  options.paths.size());
    return options.table.run(options.paths[0], options.priors, options.format == "json");
  }
  KERNSEL_TRY(options.status());
  std::vector<GuidedSpace> spaces;
  for (const std::string& path : options.paths) {
    KERNSEL_ASSIGN(RecordedSpace space, read_recorded_space(path));
    GuidedSpace& guided = spaces.emplace_back(GuidedSpace{std::move(space)});
    for (const std::string& prior : options.priors) {
      KERNSEL_ASSIGN(guided.priors.emplace_back(), read_prior(prior, guided));
    }
  }
  if (options.format == "json") {
    print_runs(spaces.front(), options);
    return {};
  }
  fmt::print("Fraction of the optimum found by {} search, over seeds {} to {}\n", options.strategy,
             options.first_seed, options.first_seed + options.seeds - 1);
  std::vector<Fractions> means;
  const auto count = static_cast<double>(spaces.size());
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    const std::vector<Fractions> rows = fractions_by_budget(spaces[i], options);
    print_fractions(fmt::format("{}: {} settings", options.paths[i], spaces[i].rows().size()),
                    rows);
    means.resize(rows.size());
    for (std::size_t j = 0; j < rows.size(); ++j) {
      means[j] = {rows[j].evaluations, means[j].median + rows[j].median / count,
                  means[j].mean + rows[j].mean / count,
                  means[j].tenth_percentile + rows[j].tenth_percentile / count};
    }
  }
  if (spaces.size() > 1) print_fractions(fmt::format("Mean of {} spaces", spaces.size()), means);
  return {};
}

}  // namespace

Command replay_command() {
  const auto options = std::make_shared<SpaceReplay>();
  Command command{
      "replay",
      "Run the planner on a timing table, or a search on recorded spaces, with no GPU",
      "With --timings or --seconds, FILE is a timing table, and autotune's planner and learner run "
      "on\n"
      "it. They see a time only by spending a timing on it. A missing row does not apply.\n\n"
      "Otherwise each FILE is a space: a table with one row for each valid setting, with its "
      "knobs,\n"
      "time_ms, and status (ok, compile_failed or runtime_failed). Files may be gzipped.\n\n"
      "Examples:\n"
      "  kernsel replay matmul.csv.gz --timings 1000 -o matmul.kernsel --spent seen.csv\n"
      "  kernsel replay convolution.csv.gz --budget 200 --seeds 100\n"
      "  kernsel replay new_gpu.csv.gz --prior old_gpu.csv.gz --budget 10",
      {{"FILE", &options->paths, "A timing table, or recorded spaces", required},
       {"--prior", &options->priors, "The same kind of file, from another device or version"},
       {"--format",
        &options->format,
        "For a space, json gives each run's data rows, from 0, in the order tried",
        false,
        {"table", "json"}},
       {"--strategy", &options->strategy, "For spaces", false, {"model", "random", "exhaustive"}},
       {"--budget", &options->budget, "Evaluations in each run on a space"},
       {"--seeds", &options->seeds, "Runs on a space, each with the next seed"},
       {"--first-seed", &options->first_seed, "The seed of the first run"}},
      [options] { return replay(*options); }};
  for (Argument& argument : options->table.arguments())
    command.arguments.push_back(std::move(argument));
  return command;
}

}  // namespace kernsel::tool
