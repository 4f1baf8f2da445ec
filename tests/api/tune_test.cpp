#include <numeric>

#include "user.hpp"

namespace user {

inline Args make_args(const Rows& problem, Scratch& scratch) {
  EXPECT_GT(scratch.device().cu_count, 0U);
  const std::uint64_t count = problem.count();
  const Args args{scratch.input(std::vector<float>(count, 1)),
                  scratch.output<float>(count, Elements{DataType::f32, nullptr, Tolerance{1e-6}})};
  EXPECT_TRUE(scratch.input<float>(1) != nullptr && scratch.in_out<int>(1) != nullptr);
  scratch.reference([=](HostStream stream) { double_all(problem, args, stream); });
  return args;
}

using MakeArgs = Args (*)(const Rows&, Scratch&);

inline TuneOptions quick() {
  TuneOptions options;
  options.timing = Timing::survey;
  options.budget = {Budget::usual_evaluations, std::chrono::minutes(1), Budget::no_limit};
  options.hang_time = Seconds(30);
  options.compare = Comparer(compare_on_host());
  return options;
}

TEST(Api, Tuning) {
  TuneOptions options = quick();
  options.ranking = RankCandidates([](const std::vector<CandidateResult>& timed) {
    std::vector<std::size_t> order(timed.size());
    std::iota(order.rbegin(), order.rend(), 0);
    return order;
  });
  std::string line;
  options.progress = [&](const TuneProgress& progress) { line = progress.line(); };
  must(options.status());
  EXPECT_LT(options.evaluations(), Budget::every_solution);

  Dispatcher doubler(host_runtime(1), {tiled(), plain()});
  ResultsStore store = must(ResultsStore::in_memory());
  const TuneReport report = must(tune(doubler, {{2, 16}}, MakeArgs(make_args), store, options));
  must(report.status());
  const ProblemReport& tuned = report.problems.at(0);
  EXPECT_EQ(must(doubler.find_best_solution(Rows{2, 16})).solution,
            tuned.winner()->measurement.solution);
  EXPECT_GT(statistics_of(tuned.find("plain")->samples).median, 0);
  EXPECT_THAT(line, mentions("1 of 1 problems"));

  must(tune_on_miss(doubler, MakeArgs(make_args), store, quick()));
  std::array<float, 8> data{};
  must(doubler(Rows{1, 8}, {data.data(), data.data()}, nullptr));
  EXPECT_EQ(must(doubler.find_best_solution(Rows{1, 8})).origin, Origin::exact);
}

TEST(Api, TunersAndJobs) {
  const std::vector engines{tiled(), plain()};
  const auto make_runtime = []() -> Result<SharedRuntime> { return host_runtime(1); };
  Tuner<Rows> isolated =
      must(make_isolated_tuner(make_runtime, engines, MakeArgs(make_args), quick()));
  ResultsStore store = must(ResultsStore::in_memory());
  must(must(isolated.tune({{1, 4}}, store)).status());
  EXPECT_TRUE(must(winners_library<Rows>(store, isolated.scope())).solution_by_name("plain"));

  const TemporaryFolder folder;
  Tuner<Rows> tuner = must(make_tuner(host_runtime(1), engines, MakeArgs(make_args), quick()));
  Job job = must(shard_job("1/2"));
  EXPECT_TRUE(job.rank() == 1 && job.size() == 2 && job.local_rank() == 0);
  EXPECT_THAT(must(job.tune(tuner, {{1, 4}, {2, 4}}, JobOptions{folder.path()})).problems,
              SizeIs(1));
}

TEST(Api, Stores) {
  const TemporaryFolder folder;
  ResultsStore store = must(ResultsStore::open(folder.path("a.db"), StoreOptions{false, true}));
  EXPECT_TRUE(store.path() == folder.path("a.db") && !store.read_only());
  const ResultsScope scope{schema_of<Rows>(), mi210, CacheMode::warm, {{"tiled", 2}, {"plain", 1}}};
  const AnyProblem problem = to_any(Rows{8, 8});
  must(store.record(scope, problem, {"plain", 1, CacheMode::warm, Outcome::timed, 5}));
  must(store.record_winner(scope, problem, {"tiled[a=1]", 2, CacheMode::warm, Outcome::timed, 6}));
  must(store.flush());

  ResultsStore merged = must(ResultsStore::in_memory());
  must(merged.merge(store, scope, {problem}));
  must(merged.merge(store));
  EXPECT_THAT(must(merged.measurements(scope, problem)), SizeIs(2));
  EXPECT_THAT(must(merged.winners(scope)), SizeIs(1));
  EXPECT_THAT(must(merged.similar_winners(scope, to_any(Rows{9, 9}), 3)), SizeIs(1));
  EXPECT_THAT(must(merged.timing_table(must(merged.scopes()).at(0))).entries, SizeIs(2));
  const Measurement winner = must(merged.winner(scope, problem)).value();
  EXPECT_EQ(
      fmt::format("{} {} {} {} {}", engine_name_of(winner.solution), name_of(winner.outcome),
                  name_of(winner.cache_mode), name_of(winner.stop_reason), name_of(winner.failure)),
      "tiled timed warm none none");
}

TEST(Api, Searches) {
  const SearchSpace space{{{"block", {8, 16}}, Axis::choices("order", 2)}, [](const Point& point) {
                            return point != Point{0, 0};
                          }};
  EXPECT_LT(space.combinations(), SearchSpace::uncountable);
  EXPECT_TRUE(space.spans(space.point_at(0)) && !space.contains(space.point_at(0)));
  for (const Strategy& strategy : {exhaustive_search(), random_search(), model_search()}) {
    Search search(space, strategy, 7, {{1, 1}});
    while (const auto point = search.ask()) search.tell(*point, 9.0 - (*point)[0] - (*point)[1]);
    EXPECT_THAT(search.best()->point, ElementsAre(1, 1));
    EXPECT_THAT(search.evaluations(), SizeIs(3));
    EXPECT_TRUE(search.tried({0, 1}) && !search.gave_up() && search.seed() == 7);
    EXPECT_THAT(search.space().axes, SizeIs(2));
  }
  const RecordedSpace recorded({{"block", {8, 16}}}, {{{0}, 2.0}, {{1}, 1.0}});
  EXPECT_EQ(recorded.space().combinations(), recorded.rows().size());
  EXPECT_EQ(recorded.fraction_of_optimum(recorded.replay(exhaustive_search(), 2, 1), 1), 0.5);
}

}  // namespace user
