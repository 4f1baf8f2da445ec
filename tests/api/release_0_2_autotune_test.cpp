#include <kernsel/plan/autotune.hpp>
#include <kernsel/plan/replay.hpp>
#include <kernsel/workload/autotune_main.hpp>

#include "members.hpp"
#include "support/tool.hpp"

namespace user {
namespace {

Args rows_args(const Rows& problem, Scratch& scratch) {
  return {scratch.input<float>(problem.count()), scratch.output<float>(problem.count())};
}

TEST(Api, AutotuneInEachForm) {
  const std::vector engines{tiled(), plain()};
  const WeightedProblems<Rows> problems(problems_between(Rows{1, 16}, Rows{8, 64}, 3, 1),
                                        {1, 2, 3});
  ResultsStore store = must(ResultsStore::in_memory());
  Dispatcher dispatcher(host_runtime(1), engines);
  const AutotuneReport report = must(autotune(dispatcher, problems, rows_args, store,
                                              std::chrono::seconds(60), AutotuneOptions{"plain"}));
  EXPECT_THAT(report.text(), mentions("verdict"));
  EXPECT_THAT(Selector<AnyProblem>(report.library, dispatcher.device()).bans(), IsEmpty());

  Tuner<Rows> tuner = must(make_tuner(host_runtime(1), engines, rows_args));
  EXPECT_EQ(must(autotune(tuner, problems, store, timings(AutotuneBudget::unlimited))).stored,
            report.timings);
  const TemporaryFolder folder;
  Job job = must(shard_job("0/1"));
  EXPECT_FALSE(must(autotune(job, tuner, problems, folder.path(), timings(4))).has_value());
  std::array<std::string, 2> words{"tune", "--help"};
  std::array argv{words[0].data(), words[1].data()};
  EXPECT_EQ(autotune_main(
                2, argv.data(), [] { return host_runtime(1); }, engines, rows_args),
            0);

  const Replayed replayed =
      must(replay_autotune(must(store.timing_table(tuner.scope())), timings(6), ReplayOptions{}));
  EXPECT_LE(replayed.spent.entries.size(), 6U);

  const ResultsScope& scope = tuner.scope();
  EXPECT_THAT(must(store.bans(scope)), IsEmpty());
  EXPECT_THAT(store.warnings(), IsEmpty());
  EXPECT_EQ(must(store.lift_ban(scope, "plain")), 0U);
  EXPECT_EQ(must(store.mark_for_recheck(scope, ResultsFilter{"plain"})), 3U);
  EXPECT_EQ(must(store.remove(scope, {"plain", to_any(problems.problems[0])})), 1U);
  EXPECT_GT(must(store.rename_knob(scope, "tiled", "split", "parts")), 0U);
  EXPECT_EQ(must(store.rename_engine(scope, "plain", "simple")), 2U);
  EXPECT_GT(must(store.salvage(sample("results_v1.db"))).measurements, 0U);
}

TEST(Api, APriorGuidesASearch) {
  const RecordedSpace space({{"block", {8, 16, 32}}}, {{{0}, 3.0}, {{1}, 1.0}, {{2}, 2.0}});
  const Prior& prior = space.rows();
  EXPECT_THAT(space.replay_with({prior}, model_search(), 1, 1), ElementsAre(1));
  EXPECT_THAT(Search(space.space(), model_search(), 1, {}, {prior}).priors(), SizeIs(1));
}

TEST(Api, FlagsForPlanningAndEditing) {
  const auto help = [](std::vector<std::string> words) {
    words.emplace_back("--help");
    return kernsel::test::run_tool(words).out;
  };
  EXPECT_THAT(help({"replay"}),
              mentions("--timings", "--seconds", "--builds", "--compile-times", "--jobs", "--seed",
                       "--kind", "--baseline", "--prior", "--output", "--spent", "--device"));
  EXPECT_THAT(help({"learn"}), mentions("--baseline", "--missing"));
  EXPECT_THAT(help({"results", "delete"}), mentions("--solution", "--at", "--failed", "--all"));
  EXPECT_THAT(help({"results", "rename"}), mentions("--from", "--to", "--knob-of"));
  EXPECT_THAT(help({"results"}), mentions("recheck", "unban", "salvage"));
}

TEST(ApiMembers, OfAutotune) {
  Members<AutotuneBudget>()
      .then<Seconds>(&AutotuneBudget::time)
      .then<std::uint64_t>(&AutotuneBudget::timings)
      .then<std::uint64_t>(&AutotuneBudget::builds);
  Members<AutotuneOptions>()
      .then<std::string>(&AutotuneOptions::baseline)
      .then<TuneOptions>(&AutotuneOptions::tuning)
      .then<std::vector<std::string>>(&AutotuneOptions::features)
      .then<std::uint64_t>(&AutotuneOptions::seed)
      .then<std::size_t>(&AutotuneOptions::threads)
      .then<bool>(&AutotuneOptions::quiet);
  Members<Audit>()
      .then<std::size_t>(&Audit::problems)
      .then<std::size_t>(&Audit::untimed)
      .then<Quality>(&Audit::picks)
      .then<double>(&Audit::single_best)
      .then<double>(&Audit::baseline)
      .then<std::size_t>(&Audit::behind_baseline);
  Members<AutotuneReport>()
      .then<Library<AnyProblem>>(&AutotuneReport::library)
      .then<std::size_t>(&AutotuneReport::problems)
      .then<std::size_t>(&AutotuneReport::solutions)
      .then<std::uint64_t>(&AutotuneReport::timings)
      .then<std::uint64_t>(&AutotuneReport::stored)
      .then<std::uint64_t>(&AutotuneReport::builds)
      .then<Seconds>(&AutotuneReport::elapsed)
      .then<Audit>(&AutotuneReport::audit)
      .then<std::optional<double>>(&AutotuneReport::estimate)
      .then<bool>(&AutotuneReport::is_exhaustive)
      .then<std::vector<Ban>>(&AutotuneReport::bans)
      .then<std::vector<std::string>>(&AutotuneReport::warnings);
  Members<BuildTime>().then<Setting>(&BuildTime::knobs).then<double>(&BuildTime::seconds);
  Members<ReplayOptions>()
      .then<LearnOptions>(&ReplayOptions::learning)
      .then<std::vector<BuildTime>>(&ReplayOptions::build_times)
      .then<std::size_t>(&ReplayOptions::build_threads)
      .then<std::vector<TimingTable>>(&ReplayOptions::priors);
  Members<Replayed>().then<AutotuneReport>(&Replayed::report).then<TimingTable>(&Replayed::spent);
}

TEST(ApiMembers, AddedToResultsAndLearning) {
  Members<Measurement>()
      .then<std::string>(&Measurement::runtime)
      .then<std::string>(&Measurement::checked_against)
      .then<std::int64_t>(&Measurement::run);
  Members<ResultsFilter>()
      .then<std::string>(&ResultsFilter::solution)
      .then<std::optional<AnyProblem>>(&ResultsFilter::problem)
      .then<bool>(&ResultsFilter::only_failed);
  Members<Salvaged>()
      .then<std::uint64_t>(&Salvaged::problems)
      .then<std::uint64_t>(&Salvaged::measurements)
      .then<std::uint64_t>(&Salvaged::damaged_problems);
  Members<TimingTable>()
      .then<std::vector<Setting>>(&TimingTable::settings)
      .then<Missing>(&TimingTable::missing)
      .then<std::vector<Ban>>(&TimingTable::bans);
  Members<TimingTable::Entry>()
      .then<Outcome>(&TimingTable::Entry::outcome)
      .then<bool>(&TimingTable::Entry::checked)
      .then<bool>(&TimingTable::Entry::won)
      .then<std::uint64_t>(&TimingTable::Entry::workspace);
  Members<TuneReport>()
      .then<bool>(&TuneReport::cut_short)
      .then<std::vector<Ban>>(&TuneReport::bans);
  Members<Axis>().then<bool>(&Axis::categorical).then<std::vector<std::string>>(&Axis::labels);
  Members<LearnOptions>()
      .then<std::size_t>(&LearnOptions::threads)
      .then<std::string>(&LearnOptions::baseline)
      .then<std::vector<AnyEngine>>(&LearnOptions::engines);
  Members<LearnReport>()
      .then<std::vector<Suspect>>(&LearnReport::suspects)
      .then<std::size_t>(&LearnReport::held_out)
      .then<std::size_t>(&LearnReport::untimed)
      .then<Quality>(&LearnReport::timed_picks)
      .then<Quality>(&LearnReport::single_best)
      .then<std::vector<Ban>>(&LearnReport::bans)
      .then<std::vector<std::string>>(&LearnReport::warnings);
  Members<HeldOutQuality>()
      .then<Quality>(&HeldOutQuality::unsure)
      .then<std::size_t>(&HeldOutQuality::untimed)
      .then<Quality>(&HeldOutQuality::timed_picks)
      .then<std::size_t>(&HeldOutQuality::passed_over);
  static_assert(static_cast<int>(Model::knobs) == 4);
  static_assert(static_cast<int>(Missing::unknown) == 0 &&
                static_cast<int>(Missing::untried) == 1 &&
                static_cast<int>(Missing::inapplicable) == 2);
}

}  // namespace
}  // namespace user
