// How the time of an uncached query grows with the size of its table.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tree/testing.hpp>

namespace {
using namespace kernsel;

constexpr int problem_count = 5000;

std::int64_t any_size(std::mt19937& random) {
  return std::llround(std::exp2(std::uniform_real_distribution<>(4, 16)(random)));
}

/// A grid has no builder, since only hipBLASLt's files hold one. Its entries are a table's.
NodeSpec as_grid(const NodeSpec& table) {
  return detail::node_spec([&](const detail::Document& document, detail::Arena& arena) {
    return arena.map({{"type", "grid"}, {"entries", document.adopt(table.document)["entries"]}});
  });
}

Result<double> nanoseconds_per_query(std::string_view type, std::size_t size) {
  std::mt19937 random(1);
  std::vector<nodes::Entry> entries(size);
  for (nodes::Entry& entry : entries) {
    entry = {{any_size(random), any_size(random), 1, any_size(random)},
             std::to_string(random() % 100)};
  }
  const nodes::Names fields{"m", "n", "batch", "k"};
  NodeSpec root =
      type == "nearest" ? nodes::nearest(fields, entries) : nodes::exact(fields, entries);
  std::vector<SolutionSpec> solutions;
  solutions.reserve(100);
  for (int i = 0; i < 100; ++i) solutions.emplace_back(std::to_string(i));
  KERNSEL_ASSIGN(const auto library,
                 build_library<GemmProblem>(solutions, type == "grid" ? as_grid(root) : root));

  std::vector<Request<GemmProblem>> requests(problem_count);
  for (auto& [problem, limits] : requests) {
    const std::vector<std::int64_t>& tuned = entries[random() % size].key;
    const auto pick = [&](std::size_t i) { return type == "exact" ? tuned[i] : any_size(random); };
    problem.m = pick(0), problem.n = pick(1), problem.k = pick(3);
  }
  SelectOptions options;
  options.cache_bytes = 0;
  const Selector<GemmProblem> selector(library, testing::device("gfx942", 304), options);
  std::vector<double> times(21);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (const auto& request : requests) KERNSEL_TRY(selector.find_best_solution(request));
    time =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] / problem_count;
}

Status run() {
  fmt::print("| table | 1,000 entries | 10,000 | 100,000 |\n|---|--:|--:|--:|\n");
  for (const std::string_view type : {"exact", "nearest", "grid"}) {
    fmt::print("| {} |", type);
    for (const std::size_t size : {1000U, 10000U, 100000U}) {
      KERNSEL_ASSIGN(const double time, nanoseconds_per_query(type, size));
      fmt::print(" {:.0f} ns |", time);
    }
    fmt::print("\n");
  }
  return {};
}

}  // namespace

int main() {
  const Status status = run();
  if (!status) fmt::print(stderr, "error: {}\n", status.error().message());
  return status ? 0 : 1;
}
