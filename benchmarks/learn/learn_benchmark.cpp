// learn_benchmark [TIMINGS.csv [KIND...]]
//
// Times learning, and picks for new problems. With no table, it takes made-up ones of two sizes to
// show how the cost grows. Fails if a target is missed.

#include <chrono>
#include <ctime>

#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/learn/learn.hpp>
#include <kernsel/tree/library_file.hpp>

#include "learn/tiled_timings.hpp"

namespace kernsel {
namespace {

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// Distinct problems, each a measured one with one size changed, in no useful order.
std::vector<Request<AnyProblem>> new_requests(const TimingTable& table) {
  constexpr std::size_t count = 20000;
  std::set<AnyProblem> seen(table.problems.begin(), table.problems.end());
  std::vector<Request<AnyProblem>> requests;
  std::mt19937 random(1);
  for (std::size_t tries = 0; requests.size() < count && tries < 100 * count; ++tries) {
    AnyProblem problem = table.problems[random() % table.problems.size()];
    const std::size_t field = random() % problem.values.size();
    if (table.schema.fields[field].role != Role::size) continue;
    problem.values[field] += static_cast<std::int64_t>(random() % 256);
    if (seen.insert(problem).second) requests.push_back({problem});
  }
  return requests;
}

/// The median over several selectors, each with an empty cache that it fills as it goes.
Result<double> pick_microseconds(const Library<AnyProblem>& library, const TimingTable& table) {
  constexpr std::size_t rounds = 11;
  const std::vector<Request<AnyProblem>> requests = new_requests(table);
  if (requests.empty()) return fail(ErrorCode::invalid_value, "the problems have no sizes");
  std::vector<double> times;
  while (times.size() < rounds) {
    const Selector<AnyProblem> selector(library, table.device);
    const double start = cpu_seconds();
    for (const Request<AnyProblem>& request : requests) {
      KERNSEL_TRY(selector.find_best_solution(request));
    }
    times.push_back((cpu_seconds() - start) * 1e6 / static_cast<double>(requests.size()));
  }
  std::sort(times.begin(), times.end());
  return times[rounds / 2];
}

/// Returns the processor time of learning.
Result<double> measure(const TimingTable& table) {
  constexpr double most_seconds = 30;
  constexpr double most_microseconds = 2;
  constexpr std::size_t most_bytes = 1'000'000;
  LearnOptions options;
  options.threads = 2;
  const auto start = std::chrono::steady_clock::now();
  const double cpu_start = cpu_seconds();
  KERNSEL_ASSIGN(const Learned<AnyProblem> learned, learn_and_report(table, options));
  const double cpu = cpu_seconds() - cpu_start;
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  KERNSEL_ASSIGN(const std::string bytes, library_bytes(learned.library));
  KERNSEL_ASSIGN(const double pick, pick_microseconds(learned.library, table));
  fmt::print("{} rows: {} learned in {:.1f} s ({:.1f} s of CPU), {} bytes, {:.2f} us a new pick\n",
             table.entries.size(), name_of(learned.reports[0].model), wall.count(), cpu,
             bytes.size(), pick);
  if (wall.count() < most_seconds && bytes.size() < most_bytes && pick < most_microseconds)
    return cpu;
  return fail(ErrorCode::runtime, "the targets are {} s, {} bytes and {} us", most_seconds,
              most_bytes, most_microseconds);
}

Status run(const std::vector<std::string>& arguments) {
  if (!arguments.empty()) {
    KERNSEL_ASSIGN(const TimingTable table,
                   read_timing_table(arguments[0], {arguments.begin() + 1, arguments.end()}));
    KERNSEL_TRY(measure(table));
    return {};
  }
  constexpr double most_growth = 12;
  KERNSEL_ASSIGN(const double small, measure(test::tiled_timings(2000)));
  KERNSEL_ASSIGN(const double large, measure(test::tiled_timings(20000)));
  fmt::print("ten times the rows took {:.1f} times the CPU\n", large / small);
  if (large < most_growth * small) return {};
  return fail(ErrorCode::runtime, "the target is {} times", most_growth);
}

}  // namespace
}  // namespace kernsel

int main(int argc, char** argv) {
  const kernsel::Status status = kernsel::run({argv + 1, argv + argc});
  if (!status) fmt::print(stderr, "learn_benchmark: {}\n", status.error().message());
  return status ? 0 : 1;
}
