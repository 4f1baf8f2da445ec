#include <memory>
#include <numeric>

#include <kernsel/core/detail/text.hpp>
#include <kernsel/formats/recorded_space_csv.hpp>
#include <kernsel/search/model_search.hpp>
#include <kernsel/search/strategies.hpp>

#include "command.hpp"

namespace kernsel::tool {
namespace {

struct ReplayOptions {
  std::vector<std::string> paths;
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
    if (format == "json" && paths.size() > 1) {
      return fail(ErrorCode::invalid_value, "--format json takes one space, not {}", paths.size());
    }
    return {};
  }

  [[nodiscard]] std::vector<std::size_t> replay(const RecordedSpace& space,
                                                std::int64_t run) const {
    const Strategy chosen = strategy == "model"    ? model_search()
                            : strategy == "random" ? random_search()
                                                   : exhaustive_search();
    return space.replay(chosen, static_cast<std::size_t>(budget),
                        static_cast<std::uint64_t>(first_seed + run));
  }
};

void print_runs(const RecordedSpace& space, const ReplayOptions& options) {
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

std::vector<Fractions> fractions_by_budget(const RecordedSpace& space,
                                           const ReplayOptions& options) {
  const auto budget = static_cast<std::size_t>(options.budget);
  std::map<std::size_t, std::vector<double>> found{{budget, {}}};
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

Status replay(const ReplayOptions& options) {
  KERNSEL_TRY(options.status());
  std::vector<RecordedSpace> spaces;
  for (const std::string& path : options.paths) {
    KERNSEL_ASSIGN(RecordedSpace space, read_recorded_space(path));
    spaces.push_back(std::move(space));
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
  const auto options = std::make_shared<ReplayOptions>();
  return {"replay",
          "Run a search strategy against recorded spaces, with no GPU",
          "A space is a table with one row for each valid setting: its knobs, time_ms, and status\n"
          "(ok, compile_failed or runtime_failed). It may be gzipped.\n\n"
          "Examples:\n"
          "  kernsel replay convolution.csv.gz --budget 200 --seeds 100\n"
          "  kernsel replay convolution.csv.gz --strategy random --seeds 3 --format json",
          {{"SPACE", &options->paths, "Recorded spaces", required},
           {"--strategy", &options->strategy, "", false, {"model", "random", "exhaustive"}},
           {"--budget", &options->budget, "Evaluations in each run"},
           {"--seeds", &options->seeds, "Runs, each with the next seed"},
           {"--first-seed", &options->first_seed, "The seed of the first run"},
           {"--format",
            &options->format,
            "json gives each run's data rows, from 0, in the order tried",
            false,
            {"table", "json"}}},
          [options] { return replay(*options); }};
}

}  // namespace kernsel::tool
