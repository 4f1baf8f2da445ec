// What a suggestion and a stored measurement cost. It fails if a suggestion takes 10 ms.

#include <ctime>
#include <filesystem>

#include <kernsel/results/results_store.hpp>
#include <kernsel/search/model_search.hpp>

namespace {

using namespace kernsel;

double thread_ms() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

/// Returns the longest. The same search is run three times and each suggestion counts at its
/// quickest, which leaves out interruptions.
double time_suggestions(std::size_t axes, int values, std::size_t budget) {
  Axis axis{"knob", {}};
  for (int value = 1; value <= values; ++value) axis.values.push_back(value);
  const SearchSpace space{std::vector<Axis>(axes, axis),
                          [](const Point& point) { return (point[0] + point[1]) % 3 != 0; }};
  std::vector<double> costs(budget, HUGE_VAL);
  for (int repeat = 0; repeat < 3; ++repeat) {
    Search search(space, model_search());
    for (double& cost : costs) {
      const double start = thread_ms();
      const Point point = search.ask().value();
      cost = std::min(cost, thread_ms() - start);
      double time = 1;
      for (std::size_t a = 0; a < axes; ++a) time += std::abs(std::sin(point[a] + 0.3 * point[0]));
      search.tell(point, time);
    }
  }
  std::sort(costs.begin(), costs.end());
  fmt::print(
      "{:>2} knobs of {:>4} values, {:>4} suggestions: median {:.2f} ms, longest {:.2f} ms\n", axes,
      values, budget, costs[budget / 2], costs.back());
  return costs.back();
}

Status time_store(const std::string& folder) {
  constexpr int problems = 100;
  constexpr int solutions = 200;
  const ResultsScope scope{{"copy", {{"length"}}}, {"gfx90a", 104}, CacheMode::warm, {{"e", 1}}};
  KERNSEL_ASSIGN(ResultsStore part, ResultsStore::open(folder + "/part.db"));
  KERNSEL_ASSIGN(ResultsStore merged, ResultsStore::open(folder + "/merged.db"));
  const double start = thread_ms();
  for (int i = 0; i < problems * solutions; ++i) {
    Measurement entry{fmt::format("e[setting={}]", i % solutions), 1};
    entry.time_us = 1 + i;
    KERNSEL_TRY(part.record(scope, {{i / solutions}}, entry));
  }
  const double recorded = thread_ms();
  KERNSEL_TRY(merged.merge(part));
  fmt::print("each of {} entries: {:.0f} us to record, {:.1f} us to merge\n", problems * solutions,
             (recorded - start) * 1e3 / (problems * solutions),
             (thread_ms() - recorded) * 1e3 / (problems * solutions));
  return {};
}

}  // namespace

int main() {
  fmt::print("Processor time, in one thread\n");
  const double longest = std::max({time_suggestions(6, 10, 200), time_suggestions(6, 10, 600),
                                   time_suggestions(2, 1000, 200), time_suggestions(20, 4, 200)});
  std::string folder = std::filesystem::temp_directory_path() / "kernsel-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return 1;
  const Status stored = time_store(folder);
  std::filesystem::remove_all(folder);
  if (!stored) fmt::print(stderr, "{}\n", stored.error().message());
  return stored && longest < 10 ? 0 : 1;
}
