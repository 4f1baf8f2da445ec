#include <limits>

#include <kernsel/results/detail/sqlite.hpp>

#include "support/files.hpp"
#include "support/stores.hpp"

namespace kernsel::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class Store : public ::testing::Test {
 protected:
  [[nodiscard]] std::string winner() const {
    return must(store.winner(scope, small)).value_or(timed("none", 1)).solution;
  }

  TemporaryFolder folder;
  ResultsStore store = must(ResultsStore::open(folder.path("results.db")));
  ResultsScope scope = softmax_scope();
  const AnyProblem small{{0, 8, 64}};
  const AnyProblem large{{0, 4096, 4096}};
};

auto members_of(const Measurement& m) {
  return std::tie(m.solution, m.engine_version, m.cache_mode, m.outcome, m.time_us, m.spread,
                  m.samples, m.stop_reason, m.failure, m.message, m.workspace, m.compiler,
                  m.runtime);
}

std::vector<Measurement> one_of_each_outcome() {
  return {
      {"simple", 1, CacheMode::cold, Outcome::timed, 12.5, 0.01, 40, StopReason::converged,
       FailureReason::none, "", 4096, "clang 14.0.6", "HIP 5.2"},
      {"tiled[block=1024]", 1, CacheMode::cold, Outcome::inadmissible, 0, 0, 0, StopReason::none,
       FailureReason::none, "needs 128 KiB of LDS"},
      {"tiled[block=128]", 1, CacheMode::cold, Outcome::failed, 0, 0, 0, StopReason::none,
       FailureReason::hung, "'); DROP TABLE measurements; --"},
      {"tiled[block=64]", 1, CacheMode::cold, Outcome::dropped, 2500, 0, 1, StopReason::too_slow}};
}

void expect_one_of_each_outcome(const ResultsStore& store, const AnyProblem& problem) {
  const std::vector<Measurement> expected = one_of_each_outcome();
  const std::vector<Measurement> found = must(store.measurements(softmax_scope(), problem));
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_EQ(members_of(found[i]), members_of(expected[i]));
  }
}

TEST_F(Store, KeepsEveryDetailOfEachOutcome) {
  for (const Measurement& entry : one_of_each_outcome()) must(store.record(scope, small, entry));
  expect_one_of_each_outcome(must(ResultsStore::open(store.path(), {true})), small);
  EXPECT_THAT(untried_in(store, scope, small, {"tiled[block=32]", "tiled[block=128]", "simple"}),
              ElementsAre("tiled[block=32]"));
}

TEST_F(Store, ReadsFormatVersion1) {
  const std::string sample = KERNSEL_SOURCE_DIR "/tests/samples/results_v1.db";
  const ResultsStore old = must(ResultsStore::open(sample, {true}));
  expect_one_of_each_outcome(old, small);
  const std::vector<ResultsScope> scopes = must(old.scopes());
  ASSERT_EQ(scopes.size(), 1U);
  EXPECT_EQ(scopes[0].schema, scope.schema);
  EXPECT_EQ(scopes[0].device.name(), "gfx90a:104");
  EXPECT_EQ(must(old.winner(scope, large))->solution, "tiled[block=256]");
}

TEST_F(Store, KeepsProblemsDevicesAndCacheModesApart) {
  must(store.record(scope, small, timed("simple", 5)));
  EXPECT_THAT(times_in(store, scope, {{1, 8, 64}}), IsEmpty());
  EXPECT_THAT(times_in(store, scope, {{0, 64, 8}}), IsEmpty());
  std::vector<ResultsScope> others(3, scope);
  others[0].device.cu_count = 110;
  others[1].schema.name = "layer_norm";
  others[2].cache_mode = CacheMode::warm;
  for (const ResultsScope& other : others) EXPECT_THAT(times_in(store, other, small), IsEmpty());
  EXPECT_THAT(error_of(store.record(others[2], small, timed("simple", 1))),
              mentions("cold", "warm"));
}

TEST_F(Store, ChangingOrRemovingAnEngineMakesOnlyItsEntriesStale) {
  must(store.record(scope, small, timed("simple", 5)));
  must(store.record_winner(scope, small, timed("tiled[block=64]", 2)));
  scope.engines["tiled"] = 2;
  EXPECT_THAT(untried_in(store, scope, small, {"simple", "tiled[block=64]"}),
              ElementsAre("tiled[block=64]"));
  EXPECT_EQ(winner(), "simple");
  must(store.record(scope, small, timed("tiled[block=64]", 3, 2)));
  EXPECT_EQ(must(store.scopes()).at(0).engines, scope.engines);
  scope.engines = {{"tiled", 1}};
  EXPECT_THAT(times_in(store, scope, small), ElementsAre("tiled[block=64]=2"));
  scope.engines.clear();
  EXPECT_THAT(times_in(store, scope, small), ElementsAre("simple=5", "tiled[block=64]=3"));
}

TEST_F(Store, ReorderingFieldsOrLabelsLosesNothing) {
  must(store.record(scope, small, timed("simple", 5)));
  scope.schema.fields = {{"columns"}, {"rows"}, {"dtype", Role::kind, {"b f=8%", "f32", "f16"}}};
  EXPECT_THAT(times_in(store, scope, {{64, 8, 2}}), ElementsAre("simple=5"));
  must(store.record(scope, {{1, -1, 0}}, timed("simple", 6)));
  EXPECT_EQ(must(store.scopes()).at(0).schema, scope.schema);
  EXPECT_THAT(must(store.timing_table(scope)).problems,
              ElementsAre(AnyProblem{{1, -1, 0}}, AnyProblem{{64, 8, 2}}));
  scope.schema.fields.push_back({"stride", Role::extra});
  EXPECT_THAT(must(store.timing_table(scope)).problems, IsEmpty());
}

TEST_F(Store, TheChosenWinnerStandsUntilItFails) {
  EXPECT_EQ(winner(), "none");
  Measurement rough = timed("tiled[block=32]", 1);
  rough.outcome = Outcome::dropped;
  must(store.record(scope, small, rough));
  EXPECT_THAT(error_of(store.record_winner(scope, small, rough)), mentions("cannot win"));
  must(store.record(scope, small, timed("tiled[block=64]", 4.99)));
  must(store.record_winner(scope, small, timed("simple", 5)));
  EXPECT_EQ(winner(), "simple");
  Measurement crash = timed("simple", 0);
  crash.outcome = Outcome::failed;
  must(store.record(scope, small, crash));
  EXPECT_EQ(must(store.winners(scope)).at(0).measurement.solution, "tiled[block=64]");
}

TEST_F(Store, RefusesTimesThatCouldWinFalsely) {
  for (const double time : {0.0, -1.0, std::nan(""), std::numeric_limits<double>::infinity()}) {
    EXPECT_THAT(error_of(store.record(scope, small, timed("simple", time))),
                mentions("simple", "positive and finite"));
  }
  EXPECT_THAT(error_of(store.record(scope, {{1}}, timed("simple", 1))), mentions("3 fields"));
  EXPECT_THAT(must(store.scopes()), IsEmpty());
}

TEST_F(Store, SimilarWinnersComeByKindThenByShape) {
  must(store.record(scope, {{1, 64, 64}}, timed("tiled[other=type]", 1)));
  must(store.record(scope, {{0, 4096, 1}}, timed("tiled[same=count]", 1)));
  must(store.record(scope, {{0, 128, 64}}, timed("tiled[near=1]", 1, 0)));
  must(store.record(scope, {{0, 128, 128}}, timed("tiled[near=1]", 1)));
  std::vector<std::string> names;
  for (const Winner& near : must(store.similar_winners(scope, {{0, 64, 64}}, 5))) {
    names.push_back(near.measurement.solution);
  }
  EXPECT_THAT(names, ElementsAre("tiled[near=1]", "tiled[same=count]", "tiled[other=type]"));
  EXPECT_EQ(must(store.similar_winners(scope, {{0, 64, 64}}, 1)).at(0).problem.values[2], 64);
}

TEST_F(Store, GivesATimingTable) {
  must(store.record(scope, large, timed("simple", 900)));
  for (const Measurement& entry : one_of_each_outcome()) must(store.record(scope, small, entry));
  const TimingTable table = must(store.timing_table(scope));
  EXPECT_THAT(table.problems, ElementsAre(small, large));
  ASSERT_EQ(table.entries.size(), 5U);
  EXPECT_EQ(table.entries[2].outcome, Outcome::failed);
  EXPECT_EQ(table.entries[4].problem, 1U);
  EXPECT_EQ(table.solutions.at(table.entries[4].solution), "simple");
  EXPECT_EQ(table.entries[4].time_us, 900);
}

TEST_F(Store, MergingKeepsTheLaterEntryInAnyOrder) {
  ResultsStore other = must(ResultsStore::in_memory());
  must(store.record_winner(scope, small, timed("simple", 5)));
  must(store.record(scope, large, timed("simple", 900)));
  must(other.merge(store, scope, {small}));
  EXPECT_THAT(times_in(other, scope, large), IsEmpty());
  must(other.record(scope, small, timed("simple", 6)));
  must(other.record_winner(scope, small, timed("tiled", 7)));
  for (const auto& order : {std::vector{store, other, store}, std::vector{other, other, store}}) {
    ResultsStore merged = must(ResultsStore::in_memory());
    for (const ResultsStore& part : order) must(merged.merge(part));
    must(merged.merge(merged));
    EXPECT_THAT(times_in(merged, scope, small), ElementsAre("simple=6", "tiled=7"));
    EXPECT_THAT(times_in(merged, scope, large), ElementsAre("simple=900"));
    EXPECT_EQ(must(merged.winner(scope, small))->solution, "tiled");
  }
}

TEST_F(Store, NamesWhatIsWrongWithAFileAndLeavesItAlone) {
  const auto error = [](const std::string& path) { return error_of(ResultsStore::open(path)); };
  const auto after = [&](const std::string& name, const char* sql) {
    std::string path = folder.path(name);
    must(must(ResultsStore::open(path)).record(scope, small, timed("simple", 1)));
    must(must(detail::Database::open(path, SQLITE_OPEN_READWRITE, nullptr)).execute(sql));
    return path;
  };
  const std::string table = folder.write("times.csv", "rows,variant,time_us\n");
  EXPECT_THAT(error(table), mentions("times.csv", "not a results store"));
  EXPECT_EQ(contents_of(table), "rows,variant,time_us\n");
  EXPECT_THAT(error(folder.path("no/such.db")), mentions("no/such.db", "No such file"));
  EXPECT_THAT(error(after("a.db", "PRAGMA application_id = 7")), mentions("not a results store"));
  EXPECT_THAT(error(after("b.db", "PRAGMA user_version = 3")), mentions("b.db", "version 3"));
  const auto edited = must(ResultsStore::open(after("c.db", "UPDATE measurements SET time_us=-1")));
  EXPECT_THAT(error_of(edited.winners(scope)), mentions("c.db", "damaged", "simple"));
  EXPECT_THAT(error_of(store.merge(edited)), mentions("c.db", "damaged"));
  EXPECT_THAT(must(store.scopes()), IsEmpty());
  EXPECT_THAT(error_of(ResultsStore::open(folder.path("d.db"), {true})), mentions("No such file"));
}

}  // namespace
}  // namespace kernsel::test
