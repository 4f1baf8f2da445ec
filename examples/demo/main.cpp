// The whole loop on the CPU: sweep, measure, learn, and dispatch sizes that were never tuned.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <set>
#include <sstream>

#include <unistd.h>

#include <kernsel/learn/learn.hpp>
#include <kernsel/runtime/host.hpp>
#include <kernsel/tune/tune.hpp>

#include "engines.hpp"

namespace demo {
namespace {

using Dispatcher = kernsel::Dispatcher<Matmul, Args>;
using kernsel::Status;

Args make_args(const Matmul& p, kernsel::Scratch& scratch) {
  return {scratch.input<float>(p.m * p.k), scratch.input<float>(p.k * p.n),
          scratch.output<float>(p.m * p.n)};
}

/// Different shapes, from a vector times a matrix to about 30 million multiplications.
std::vector<Matmul> random_shapes(std::size_t count) {
  std::mt19937 random(1);
  const auto between = [&](double least, double most) {
    const double fraction = static_cast<double>(random()) / 0x1p32;
    return static_cast<std::size_t>(least * std::pow(most / least, fraction));
  };
  std::vector<Matmul> shapes;
  std::set<kernsel::AnyProblem> seen;
  while (shapes.size() < count) {
    const Matmul shape{between(1, 512), 8 * between(1, 128), between(16, 2048)};
    const std::size_t work = shape.m * shape.n * shape.k;
    const bool wanted = work >= 20'000 && work <= 30'000'000;
    if (wanted && seen.insert(kernsel::to_any(shape)).second) shapes.push_back(shape);
  }
  return shapes;
}

std::string text(const Matmul& p) { return fmt::format("{} x {} x {}", p.m, p.n, p.k); }

double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

/// The winner's time over that of a solution: 1 at best, and 0 if the solution has no time.
double fraction_of_best(const kernsel::ProblemReport& report, const std::string& solution) {
  const kernsel::CandidateResult* found = report.find(solution);
  if (found == nullptr || found->measurement.time_us == 0) return 0;
  return std::min(1.0, report.winner()->measurement.time_us / found->measurement.time_us);
}

std::string default_solution() {
  const kernsel::EngineInfo first = engines().front().info();
  return first.solution_name(first.default_setting());
}

/// How many times faster than the default each winner is. A race may have dropped the default
/// after one rough sample, so it is timed again with care.
kernsel::Result<std::vector<double>> gains_over_default(const std::vector<Matmul>& shapes,
                                                        const kernsel::TuneReport& report) {
  kernsel::TuneOptions options;
  options.sweeps = {{"tiled"}};
  KERNSEL_ASSIGN(auto tuner,
                 kernsel::make_tuner(kernsel::host_runtime(), engines(), make_args, options));
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  KERNSEL_ASSIGN(const kernsel::TuneReport defaults, tuner.tune(shapes, store));
  KERNSEL_TRY(defaults.status());
  std::vector<double> gains;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const kernsel::Measurement& usual = defaults.problems[i].winner()->measurement;
    const kernsel::Measurement& winner = report.problems[i].winner()->measurement;
    gains.push_back(usual.solution == winner.solution ? 1 : usual.time_us / winner.time_us);
  }
  return gains;
}

kernsel::TuneOptions with_progress() {
  kernsel::TuneOptions options;
  if (isatty(STDERR_FILENO) == 0) return options;
  options.progress = [shown = -1.0](const kernsel::TuneProgress& progress) mutable {
    if (progress.problems_done == progress.problem_count) {
      fmt::print(stderr, "\r\033[K");
    } else if (progress.elapsed.count() - shown > 0.2) {
      fmt::print(stderr, "\r   {}\033[K", progress.line());
      shown = progress.elapsed.count();
    }
  };
  return options;
}

void show_a_sweep() {
  fmt::print("1. Sweep. Every fault is found before anything runs:\n");
  const kernsel::EngineInfo tiled = engines().front().info();
  const kernsel::SweepSpec sweep{"tiled", {{"rows", {2, 5}}, {"vector", {1, 2}}}, {{"depth", 64}}};
  for (const auto& error : kernsel::validate_sweep_spec(sweep, tiled).errors) {
    fmt::print("   {}\n", error.message);
  }
}

Status show_a_race() {
  fmt::print("\n2. Measure. The default is {}.\n", default_solution());
  std::vector<Engine> entrants = engines();
  entrants.insert(entrants.end() - 1, hasty_engine());
  const auto make_runtime = [] { return kernsel::host_runtime(); };
  KERNSEL_ASSIGN(auto tuner, kernsel::make_isolated_tuner(make_runtime, entrants, make_args));
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  const std::vector<Matmul> shapes{{1, 1024, 1024}, {16, 32, 64}, {6, 512, 2048}, {256, 256, 256}};
  KERNSEL_ASSIGN(const kernsel::TuneReport report, tuner.tune(shapes, store));
  KERNSEL_TRY(report.status());
  KERNSEL_ASSIGN(const std::vector<double> gains, gains_over_default(shapes, report));
  fmt::print("   {:<17}{:<46}{:>9}{:>7}{:>9}{:>6}\n", "m x n x k", "winner", "us", "gain",
             "dropped", "tied");
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const kernsel::ProblemReport& race = report.problems[i];
    int dropped = 0;
    int tied = 0;
    for (const kernsel::CandidateResult& each : race.candidates) {
      dropped += each.measurement.outcome == kernsel::Outcome::dropped ? 1 : 0;
      tied += each.tied ? 1 : 0;
    }
    const kernsel::Measurement& winner = race.winner()->measurement;
    fmt::print("   {:<17}{:<46}{:>9.1f}{:>6.2f}x{:>9}{:>6}\n", text(shapes[i]), winner.solution,
               winner.time_us, gains[i], fmt::format("{}/{}", dropped, race.evaluations), tied);
  }
  fmt::print("   The engine 'hasty' skips work, and lost:\n     {}\n",
             report.problems.back().find("hasty")->measurement.message);
  return {};
}

Status tune_and_learn(Dispatcher& matmul, const std::vector<Matmul>& shapes) {
  fmt::print("\n3. Tune {} shapes.\n", shapes.size());
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  KERNSEL_ASSIGN(const auto report,
                 kernsel::tune(matmul, shapes, make_args, store, with_progress()));
  KERNSEL_TRY(report.status());
  KERNSEL_ASSIGN(const std::vector<double> gains, gains_over_default(shapes, report));
  std::set<std::string> winners;
  for (const kernsel::ProblemReport& each : report.problems) {
    winners.insert(each.winner()->measurement.solution);
  }
  fmt::print(
      "   {} different solutions win. The gain over the default is {:.2f}x (geometric mean).\n",
      winners.size(), geometric_mean(gains));

  fmt::print("\n4. Learn.\n");
  KERNSEL_ASSIGN(const auto learned, kernsel::learn_and_report<Matmul>(store));
  std::istringstream summary(learned.reports.front().text());
  for (std::string line; std::getline(summary, line);) fmt::print("   {}\n", line);
  return matmul.use(learned.library);
}

/// With every element of a at 1 and of b at 2, each of c is exactly 2k.
Status launch_and_check(const Dispatcher& matmul, const Matmul& p, kernsel::AnyStream stream) {
  const std::vector<float> a(p.m * p.k, 1);
  const std::vector<float> b(p.k * p.n, 2);
  std::vector<float> c(p.m * p.n);
  KERNSEL_TRY(matmul(p, {a.data(), b.data(), c.data()}, stream));
  if (c == std::vector<float>(c.size(), static_cast<float>(2 * p.k))) return {};
  return kernsel::fail(kernsel::ErrorCode::runtime, "{} gave a wrong product", text(p));
}

Status dispatch_unseen(const Dispatcher& matmul, const std::vector<Matmul>& shapes) {
  fmt::print("\n5. Dispatch {} shapes that were never tuned, and time every solution to compare.\n",
             shapes.size());
  kernsel::TuneOptions options = with_progress();
  options.timing = kernsel::Timing::survey;
  options.survey_samples = 5;
  KERNSEL_ASSIGN(auto tuner, kernsel::make_tuner(matmul.runtime(), engines(), make_args, options));
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  KERNSEL_ASSIGN(const kernsel::TuneReport survey, tuner.tune(shapes, store));
  KERNSEL_TRY(survey.status());
  KERNSEL_ASSIGN(const kernsel::OwnedStream stream, matmul.runtime()->create_stream());
  std::vector<double> picks;
  std::vector<double> defaults;
  fmt::print("   {:<17}{:<46}{:>9}{:>9}\n", "m x n x k", "pick", "origin", "of best");
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    KERNSEL_TRY(launch_and_check(matmul, shapes[i], stream));
    KERNSEL_ASSIGN(const kernsel::Pick pick, matmul.find_best_solution(shapes[i]));
    picks.push_back(fraction_of_best(survey.problems[i], pick.solution));
    defaults.push_back(fraction_of_best(survey.problems[i], default_solution()));
    if (i >= 5) continue;
    fmt::print("   {:<17}{:<46}{:>9}{:>9.2f}\n", text(shapes[i]), pick.solution,
               name_of(pick.origin), picks.back());
  }
  fmt::print(
      "   ...\n   Every product is right. The picks reach {:.2f} of the best speed (geometric "
      "mean);"
      " the default reaches {:.2f}.\n",
      geometric_mean(picks), geometric_mean(defaults));
  return {};
}

Status run() {
  constexpr std::ptrdiff_t tuned = 160;
  constexpr std::ptrdiff_t unseen = 40;
  const std::vector<Matmul> shapes = random_shapes(tuned + unseen);
  show_a_sweep();
  // This comes before any thread is started, since it forks a worker.
  KERNSEL_TRY(show_a_race());
  Dispatcher matmul(kernsel::host_runtime(), engines());
  KERNSEL_TRY(tune_and_learn(matmul, {shapes.begin(), shapes.begin() + tuned}));
  return dispatch_unseen(matmul, {shapes.begin() + tuned, shapes.end()});
}

}  // namespace
}  // namespace demo

int main() {
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, 0));
  const kernsel::Status status = demo::run();
  if (!status) fmt::print(stderr, "demo: {}\n", status.error().message());
  return status ? EXIT_SUCCESS : EXIT_FAILURE;
}
