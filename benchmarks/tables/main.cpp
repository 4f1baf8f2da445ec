// How the time of an uncached query grows with the size of its table, and what each of the MLP's
// paths costs.
#include <algorithm>
#include <ctime>

#include "random_tables.hpp"

namespace {
using namespace kernsel;
using namespace benchmark;

struct Job {
  std::vector<SolutionSpec> solutions;
  NodeSpec root;
  Requests requests;
  std::int64_t top = 1;
  Simd simd = Simd::avx512;
};

/// The mean for a query, in processor time, of the median pass.
Result<double> nanoseconds_per_query(const Job& job) {
  KERNSEL_ASSIGN(const auto library, build_library<GemmProblem>(job.solutions, job.root));
  SelectOptions options;
  options.cache_bytes = 0;
  options.widest_simd = job.simd;
  const Selector<GemmProblem> selector(library, testing::device("gfx942", 304), options);
  std::vector<double> times(9);
  for (double& time : times) {
    const std::clock_t start = std::clock();
    for (const auto& request : job.requests)
      KERNSEL_TRY(selector.find_top_solutions(request, job.top));
    time = static_cast<double>(std::clock() - start) * 1e9 / CLOCKS_PER_SEC;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] / static_cast<double>(job.requests.size());
}

Job table_job(std::string_view row, std::size_t size) {
  std::mt19937 random(1);
  const bool is_long = row == "nearest, top-1000" || row == "nearest, one solution applies";
  Job job{numbered_solutions(is_long ? size : 100), {}, any_requests(random, is_long ? 10 : 5000)};
  std::vector<nodes::Entry> entries = any_entries(random, size, job.solutions.size());
  if (row == "exact") {
    for (auto& [problem, limits] : job.requests) {
      const std::vector<std::int64_t>& tuned = entries[random() % size].key;
      problem.m = tuned[0], problem.n = tuned[1], problem.k = tuned[3];
    }
    job.root = nodes::exact(fields, entries);
  } else if (row == "range") {
    // The boxes shrink as they multiply, so that about one holds each problem.
    const double factor = std::exp2(12 / std::cbrt(static_cast<double>(size)));
    for (nodes::Entry& entry : entries) {
      for (const std::int64_t low : std::exchange(entry.key, {}))
        entry.key.insert(entry.key.end(), {low, std::llround(static_cast<double>(low) * factor)});
    }
    job.root = nodes::range(fields, entries);
  } else {
    job.root = row == "grid" ? grid(entries) : nodes::nearest(fields, entries);
  }
  if (row == "nearest, top-1000") job.top = 1000;
  for (std::size_t i = 1; i < size && row == "nearest, one solution applies"; ++i)
    job.solutions[i].needs.alignment = 512;
  return job;
}

Job mlp_job(Simd simd) {
  constexpr std::size_t width = 64;
  constexpr std::size_t outputs = 73;
  std::mt19937 random(1);
  const auto layer = [&](std::size_t from, std::size_t to) {
    NetworkWeights::Layer made{std::vector<float>(from * to), std::vector<float>(to)};
    for (float& weight : made.weight) weight = std::normal_distribution<float>(0, 0.2F)(random);
    return made;
  };
  const NetworkWeights weights{{8, 8, 0, 8},
                               {4, 4, 1, 4},
                               {{layer(4, width), layer(width, width), layer(4, width)}},
                               layer(width, outputs)};
  const std::vector<SolutionSpec> solutions = numbered_solutions(outputs);
  nodes::Names names;
  for (const SolutionSpec& solution : solutions) names.push_back(solution.name);
  return {solutions, nodes::mlp(fields, weights, names), any_requests(random, 5000), 1, simd};
}

Status run() {
  fmt::print("| table | 1,000 entries | 10,000 | 100,000 |\n|---|--:|--:|--:|\n");
  for (const std::string_view row : {"exact", "grid", "range", "nearest", "nearest, top-1000",
                                     "nearest, one solution applies"}) {
    fmt::print("| {} |", row);
    for (const std::size_t size : {1000U, 10000U, 100000U}) {
      KERNSEL_ASSIGN(const double time, nanoseconds_per_query(table_job(row, size)));
      fmt::print(" {:.0f} {} |", time < 1e4 ? time : time / 1e3, time < 1e4 ? "ns" : "us");
    }
    fmt::print("\n");
  }
  fmt::print("\n");
  for (const auto& [simd, name] :
       {std::pair(Simd::portable, "portable"), {Simd::avx2, "AVX2"}, {Simd::avx512, "AVX-512"}}) {
    if (simd > widest_simd()) continue;
    KERNSEL_ASSIGN(const double time, nanoseconds_per_query(mlp_job(simd)));
    fmt::print("MLP, {}: {:.0f} ns\n", name, time);
  }
  return {};
}

}  // namespace

int main() {
  const Status status = run();
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
