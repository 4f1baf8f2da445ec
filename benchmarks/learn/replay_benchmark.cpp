// Replays autotune on four folds of a timing table, and scores the library on the fifth, in turn.
// usage: replay_benchmark TIMINGS TABLE... with these optional words anywhere after TIMINGS:
//   kinds=A,B  seeds=N  folds=N  device=NAME  builds=N (reads TABLE's _compile.csv)
//   baseline=single|vendor (reads TABLE's _vendor.csv)  prior=same|shuffled
#include <ctime>
#include <fstream>
#include <map>
#include <random>

#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/plan/replay.hpp>
#include <kernsel/results/detail/times.hpp>
#include <kernsel/tree/selector.hpp>

namespace {

using namespace kernsel;
using Words = std::map<std::string, std::string>;

std::vector<std::vector<std::string>> rows_beside(const std::string& table,
                                                  const std::string& suffix) {
  std::ifstream file(table.substr(0, table.rfind(".csv")) + suffix);
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(file, line);) {
    const auto cells = detail::split(detail::trimmed(line), ',');
    rows.emplace_back(cells.begin(), cells.end());
  }
  return rows;
}

std::vector<BuildTime> build_times_of(const std::string& table) {
  const auto rows = rows_beside(table, "_compile.csv");
  std::vector<BuildTime> times;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    BuildTime& time = times.emplace_back(BuildTime{{}, std::stod(rows[row].back())});
    for (std::size_t i = 0; i + 1 < rows[0].size(); ++i)
      time.knobs.push_back({rows[0][i].substr(5), rows[row][i]});
  }
  return times;
}

void add_vendor(TimingTable& table, const std::string& path) {
  const auto rows = rows_beside(path, "_vendor.csv");
  for (std::size_t row = 1; row < rows.size(); ++row) {
    AnyProblem problem;
    for (std::size_t i = 0; i < table.schema.fields.size(); ++i)
      problem.values.push_back(std::stoll(rows[row][i]));
    const auto position =
        std::find(table.problems.begin(), table.problems.end(), problem) - table.problems.begin();
    table.entries.push_back({static_cast<std::uint32_t>(position),
                             static_cast<std::uint32_t>(table.solutions.size()),
                             std::stod(rows[row][problem.values.size()])});
  }
  table.solutions.emplace_back("vendor");
  table.settings.emplace_back();
}

TimingTable without_fold(const TimingTable& whole, std::uint32_t fold) {
  TimingTable table = whole;
  table.problems = {};
  table.folds = {};
  table.entries = {};
  std::vector<std::uint32_t> moved_to;
  for (std::size_t i = 0; i < whole.problems.size(); ++i) {
    moved_to.push_back(static_cast<std::uint32_t>(table.problems.size()));
    if (whole.folds[i] != fold) table.problems.push_back(whole.problems[i]);
  }
  for (TimingTable::Entry entry : whole.entries) {
    if (whole.folds[std::exchange(entry.problem, moved_to[entry.problem])] != fold)
      table.entries.push_back(entry);
  }
  return table;
}

/// The fastest overall of the solutions that apply everywhere.
std::string single_best(const detail::Times& times) {
  for (const std::uint32_t solution : detail::overall_order(times)) {
    if (std::all_of(times.rows.begin(), times.rows.end(),
                    [&](const auto& row) { return row.find(solution) != nullptr; }))
      return times.solutions[solution];
  }
  return {};
}

Result<double> judge(const std::string& path, AutotuneBudget budget, Words words) {
  const auto kinds = detail::split(words["kinds"], ',');
  KERNSEL_ASSIGN(TimingTable table,
                 read_timing_table(path, words["kinds"].empty() ? std::vector<std::string>()
                                                                : std::vector<std::string>(
                                                                      kinds.begin(), kinds.end())));
  if (!words["device"].empty()) {
    KERNSEL_ASSIGN(table.device, named_device(words["device"]));
  }
  if (words["baseline"] == "vendor") add_vendor(table, path);
  KERNSEL_ASSIGN(const detail::Times times, detail::times_of(table));
  ReplayOptions options;
  options.learning.baseline =
      words["baseline"] == "single" ? single_best(times) : words["baseline"];
  if (!words["builds"].empty()) {
    budget.builds = std::stoull(words["builds"]);
    options.build_times = build_times_of(path);
  }

  std::vector<double> scores, errors;
  double behind = 0, seconds = 0, builds = 0;
  for (int seed = 0; seed < std::stoi(words.emplace("seeds", "1").first->second); ++seed) {
    for (std::uint32_t fold = 0; fold < std::stoul(words.emplace("folds", "5").first->second);
         ++fold) {
      const TimingTable training = without_fold(table, fold);
      options.learning.seed = static_cast<std::uint64_t>(seed);
      if (!words["prior"].empty()) options.priors = {training};
      if (words["prior"] == "shuffled")
        std::shuffle(options.priors[0].solutions.begin(), options.priors[0].solutions.end(),
                     std::mt19937(fold));
      const std::clock_t start = std::clock();
      KERNSEL_ASSIGN(const Replayed replayed, replay_autotune(training, budget, options));
      seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
      builds += static_cast<double>(replayed.report.builds);

      const Selector<AnyProblem> selector(replayed.report.library, table.device);
      std::vector<double> own;
      for (const detail::ProblemTimes& row : times.rows) {
        if (row.fold != fold) continue;
        const auto cell_of = [&](std::string_view name) {
          return row.find(*times.position_of(name));
        };
        KERNSEL_ASSIGN(const Ranking top,
                       selector.find_top_solutions({row.problem}, 1, [&](const Solution& each) {
                         return cell_of(each.name) != nullptr;
                       }));
        own.push_back(top.empty() ? row.slowest() : cell_of(top.front().solution->name)->relative);
        if (own.back() < 0.6 && !top.empty()) {
          fmt::print("  {} gets {}, which scores {:.2f} with confidence {:.2f}; {} is best\n",
                     table.schema.text(row.problem), top.front().solution->name, own.back(),
                     top.front().confidence, times.solutions[row.ranked(1).front().solution]);
        }
        const detail::Cell* const baseline =
            options.learning.baseline.empty() ? nullptr : cell_of(options.learning.baseline);
        behind += baseline != nullptr && baseline->relative > 1.1 * own.back() ? 1 : 0;
      }
      errors.push_back(replayed.report.estimate.value_or(0) - quality_of(own).geometric_mean);
      scores.insert(scores.end(), own.begin(), own.end());
    }
  }
  const Quality quality = quality_of(scores);
  const auto runs = static_cast<double>(errors.size());
  fmt::print(
      "{:<24} {:.4f} / {:.3f} / {:.3f}  estimate {:+.3f} to {:+.3f}  {:.0f} builds  {:.1f} s",
      path.substr(path.rfind('/') + 1), quality.geometric_mean, quality.fifth_percentile,
      quality.worst, *std::min_element(errors.begin(), errors.end()),
      *std::max_element(errors.begin(), errors.end()), builds / runs, seconds / runs);
  fmt::print("{}\n", words["baseline"].empty()
                         ? ""
                         : fmt::format("  {:.1f}% behind the baseline",
                                       100 * behind / static_cast<double>(scores.size())));
  return quality.geometric_mean;
}

}  // namespace

int main(int argc, char** argv) {
  Words words;
  std::vector<std::string> paths;
  for (int i = 2; i < argc; ++i) {
    const std::vector<std::string_view> pieces = detail::split(argv[i], '=');
    if (pieces.size() == 2) words.emplace(pieces[0], pieces[1]);
    if (pieces.size() != 2) paths.emplace_back(argv[i]);
  }
  double sum = 0;
  for (const std::string& path : paths) {
    const Result<double> score = judge(path, timings(std::stoull(argv[1])), words);
    if (!score) fmt::print(stderr, "{}\n", score.error().message());
    if (!score) return 1;
    sum += *score;
  }
  if (paths.size() > 1) fmt::print("mean {:.4f}\n", sum / static_cast<double>(paths.size()));
  return paths.empty() ? 1 : 0;
}
