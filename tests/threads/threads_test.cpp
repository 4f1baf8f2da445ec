// Sixteen threads dispatch and tune on a miss while two others swap what decides. ThreadSanitizer
// fails the program if it sees a race. GoogleTest is left out, as its library is not instrumented.

#include <atomic>
#include <cstdio>
#include <random>
#include <thread>
#include <vector>

#include <kernsel/kernsel.hpp>
#include <kernsel/tree/builder.hpp>

namespace {

using namespace kernsel;

struct Series {
  std::int64_t length = 1;
  static constexpr auto describe() { return problem("series", size("length", &Series::length)); }
};

using SeriesDispatcher = Dispatcher<Series, std::int64_t*>;

std::atomic<int> failures{0};

void expect(bool holds, std::string_view what) {
  if (!holds && failures++ < 10) fmt::print(stderr, "failed: {}\n", what);
}

void expect(const Status& status) {
  expect(status.has_value(), status ? "" : status.error().message());
}

SeriesDispatcher::Engines engines() {
  const auto formula = engine<Series, std::int64_t*>("formula").launch(
      [](const Series& p, std::int64_t* sum, HostStream) { *sum = p.length * (p.length - 1) / 2; });
  const auto terms = engine<Series, std::int64_t*>("terms")
                         .knob("flavour", {0, 1, 2})
                         .needs([](const Series& p, int) {
                           return Needs{static_cast<std::uint64_t>(8 * p.length)};
                         })
                         .launch([](const Series& p, std::int64_t* sum, HostStream stream,
                                    Workspace workspace, int flavour) -> Status {
                           if (flavour == 2 && p.length % 5 == 0)
                             return fail(ErrorCode::refused, "not fives");
                           const auto count = static_cast<std::size_t>(p.length);
                           auto* const values = workspace.as<std::int64_t>();
                           stream.parallel_for(count, [&](std::size_t i) {
                             values[i] = static_cast<std::int64_t>(i);
                           });
                           *sum = 0;
                           for (std::size_t i = 0; i < count; ++i) *sum += values[i];
                           return {};
                         });
  return {formula, terms};
}

std::string terms(std::int64_t flavour) { return fmt::format("terms[flavour={}]", flavour % 3); }

void swap_once(SeriesDispatcher& dispatcher, std::int64_t round, AnyStream stream) {
  const std::string name = terms(round);
  expect(dispatcher.use(build_library<Series>({name}, nodes::single(name, Origin::model))));
  expect(dispatcher.use(Overrides{{{{"series", {{"sizes", {round % 64}}}}, name}}}));
  expect(dispatcher.use(policy<Series>("Shy", [](const Series&) { return decline("shy"); })));
  expect(dispatcher.pin({round % 8}, name));
  expect(!dispatcher.explain({round % 64}).empty(), "explain says something");
  expect(get_loaded_heuristic_policy_infos(dispatcher.policies()).has_value(),
         "policies are listed");
  expect(dispatcher.misses().size() <= 64 && dispatcher.warnings().size() <= 1,
         "records are bounded");
  dispatcher.release_workspace(stream);
}

}  // namespace

int main() {
  constexpr std::uint64_t thread_count = 16;
  constexpr std::uint64_t launches_each = 1500;
  const SharedRuntime runtime = host_runtime(2);
  const std::array streams{runtime->create_stream().value(), runtime->create_stream().value(),
                           OwnedStream()};
  DispatchOptions options;
  options.cache_bytes = 4096;
  options.tuning_budget = std::chrono::hours(1);
  SeriesDispatcher dispatcher(runtime, engines(), options);

  std::vector<int> times_tuned(64);  // Unguarded: one thread tunes at a time.
  dispatcher.on_miss([&](const Request<Series>& request, std::int64_t*, AnyStream stream,
                         std::chrono::milliseconds) -> Result<std::string> {
    expect(++times_tuned[static_cast<std::size_t>(request.problem.length)] == 1, "tuned once");
    std::int64_t scratch = 0;
    KERNSEL_TRY(dispatcher.launch("terms", request, &scratch, stream));
    return terms(request.problem.length);
  });

  std::atomic<std::uint64_t> running{thread_count};
  std::atomic<std::int64_t> swaps{0};
  std::vector<std::thread> threads;
  for (std::uint64_t thread = 0; thread < thread_count; ++thread) {
    threads.emplace_back([&, thread] {
      std::minstd_rand random(thread + 1);
      for (std::uint64_t i = 0; i < launches_each; ++i) {
        const auto length = static_cast<std::int64_t>(random() % 64);
        std::int64_t sum = -1;
        expect(dispatcher(Series{length}, &sum, streams[random() % streams.size()]));
        expect(sum == length * (length - 1) / 2, "the sum is right");
      }
      --running;
    });
  }
  for (std::size_t swapper = 0; swapper < 2; ++swapper) {
    threads.emplace_back([&, swapper] {
      do {
        swap_once(dispatcher, swaps++, streams[swapper]);
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
      } while (running != 0);
    });
  }
  for (std::thread& thread : threads) thread.join();

  const auto tuned = std::count(times_tuned.begin(), times_tuned.end(), 1);
  expect(dispatcher.counters().total() == thread_count * launches_each, "each launch is counted");
  expect(tuned > 0, "something was tuned");
  fmt::print("{} launches, {} problems tuned, {} swaps\n", dispatcher.counters().total(), tuned,
             swaps.load());
  return failures == 0 ? 0 : 1;
}
