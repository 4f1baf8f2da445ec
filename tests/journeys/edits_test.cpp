#include "journeys/world.hpp"

namespace kernsel::test {
namespace {

using ::testing::Contains;

struct Rows {
  int rows = 0;
  int unroll = 0;
};

class Edits : public World {
 protected:
  static auto with_rows(const std::string& knob, const std::vector<int>& values = {1, 2, 4}) {
    return engine<Shape, CopyArgs>("rows").knob(knob, &Rows::rows, values);
  }

  template <class Builder>
  Engines finished(Builder builder) {
    return {std::move(builder).launch(
        [this](const Shape&, const CopyArgs& args, AnyStream, const Rows& knobs) {
          run("rows", 100.0 / knobs.rows + knobs.unroll, 1, args);
        })};
  }

  std::uint64_t evaluations(const Engines& all) {
    return tuned(all, {{1}}).problems[0].evaluations;
  }
  std::size_t entries() { return must(store.measurements(scope(), to_any(Shape{1}))).size(); }

  ToolRun results(std::vector<std::string> words) {
    words.insert(words.begin() + 1, store.path());
    words.insert(words.begin(), "results");
    return run_tool(words);
  }
};

TEST_F(Edits, ANewKnobKeepsEveryEntryAtItsDefault) {
  EXPECT_EQ(evaluations(finished(with_rows("rows"))), 3U);
  EXPECT_EQ(evaluations(finished(with_rows("rows").knob("unroll", &Rows::unroll, {0, 1}))), 3U);
  EXPECT_EQ(entries(), 6U);
}

TEST_F(Edits, OrAtTheValueThatTheUserStates) {
  tuned(finished(with_rows("rows")), {{1}});
  const auto report =
      tuned(finished(with_rows("rows").knob("unroll", &Rows::unroll, {50, 0}).implied(0)), {{1}});
  EXPECT_EQ(report.problems[0].evaluations, 3U);
  EXPECT_EQ(winner_of(report.problems[0]), "rows[rows=4,unroll=0]");
}

TEST_F(Edits, ARenamedKnobKeepsItsEntriesAndItsLibrary) {
  tuned(finished(with_rows("rows")), {{1}});
  const auto library = must(learn<Shape>(store, nearest_winners()));
  const Engines renamed = finished(with_rows("height").formerly("rows"));
  EXPECT_EQ(evaluations(renamed), 0U);
  EXPECT_EQ(entries(), 3U);
  Copy copy = dispatcher(renamed);
  must(copy.use(library, Strictness::strict));
  EXPECT_EQ(must(copy.find_best_solution({1})).solution, "rows[height=4]");
}

TEST_F(Edits, SolutionsThatAreGoneAreNotLearned) {
  tuned(finished(with_rows("rows")), {{1}});
  const Engines fewer = finished(with_rows("rows", {1, 2}));
  LearnOptions options = nearest_winners();
  options.engines = {fewer[0]};
  const auto best = [&](const LearnOptions& given) {
    return std::string(must(Selector<Shape>(must(learn<Shape>(store, given)), runtime->device())
                                .find_best_solution({{1}}))
                           .solution->name);
  };
  EXPECT_EQ(best(options), "rows[rows=2]");
  tuned(fewer, {{1}});
  EXPECT_EQ(best(nearest_winners()), "rows[rows=2]");
}

TEST_F(Edits, AStrictUseRefusesALibraryThatIsAllStale) {
  tuned(engines({{"old", 10}}), {{1}});
  Copy copy = dispatcher(engines({{"new", 10}}));
  EXPECT_THAT(error_of(copy.use(learn<Shape>(store, nearest_winners()), Strictness::strict)),
              mentions("old"));
  must(copy.use(learn<Shape>(store, nearest_winners())));
}

TEST_F(Edits, AnInapplicablePinDrawsAWarning) {
  Copy copy = dispatcher({tiled()});
  must(copy.pin({1, 4}, "tiled[split=8]"));
  EXPECT_EQ(launched(copy, {{1, 4}}), "tiled");
  EXPECT_THAT(copy.warnings(), Contains(mentions("split=8", "each part has a column")));
}

TEST_F(Edits, TheCommandDeletesRenamesMarksAndUnbans) {
  store = must(ResultsStore::open(folder.path("results.db")));
  Engines all = finished(with_rows("rows"));
  all.push_back(engines({{"bad", 1, everywhere}})[0]);
  tuned(all, {{1}, {2}});
  EXPECT_THAT(results({"list"}).out, mentions("bad", "wrong output"));
  EXPECT_THAT(results({"delete"}).err, mentions("--solution"));
  EXPECT_THAT(results({"delete", "--solution", "rws"}).err, mentions("no entry matches"));
  EXPECT_THAT(results({"delete", "--solution", "rows[rows=1]", "--at", "m=1,n=1"}).out,
              mentions("deleted 1 entry"));
  EXPECT_EQ(evaluations(all), 1U);
  EXPECT_THAT(results({"recheck", "--failed"}).out, mentions("marked 2 entries"));
  EXPECT_EQ(evaluations(all), 1U);
  EXPECT_THAT(results({"unban", "--solution", "bad"}).out, mentions("forgot 2"));
  EXPECT_TRUE(must(store.bans(scope())).empty());
  EXPECT_THAT(results({"rename", "--knob-of", "rows", "--from", "rows", "--to", "height"}).out,
              mentions("renamed 6"));
  EXPECT_EQ(evaluations(finished(with_rows("height"))), 0U);
}

TEST_F(Edits, ADamagedStoreIsRefusedByEveryReaderAndCanBeSalvaged) {
  const std::string path = folder.path("results.db");
  store = must(ResultsStore::open(path));
  tuned(engines({{"a", 10}, {"b", 11}, {"c", 12}}), some_shapes(150));
  store = must(ResultsStore::in_memory());
  std::string bytes = contents_of(path);
  const std::size_t page = bytes.rfind("simulated", bytes.size() / 2) / 4096 * 4096;
  folder.write("results.db", bytes.replace(page, 512, 512, '\0'));
  EXPECT_THAT(error_of(ResultsStore::open(path)), mentions("damaged", "salvage"));
  for (const auto& words : std::vector<std::vector<std::string>>{
           {"results", "list", path}, {"results", "export", path}, {"learn", path, "--curve"}})
    EXPECT_THAT(run_tool(words).err, mentions("damaged"));
  ASSERT_EQ(run_tool({"results", "salvage", path, "-o", folder.path("saved.db")}).exit_code, 0);
  EXPECT_GT(must(must(ResultsStore::open(folder.path("saved.db"))).winners(scope())).size(), 100U);
}

TEST_F(Edits, AChipIdNeitherHidesResultsNorALibrary) {
  const Engines all = engines({{"slow", 20}, {"fast", 10}});
  const Device whole = must(named_device("mi355x"));
  Device bare = whole;
  bare.chip_id = 0;
  Device virtual_function = whole;
  virtual_function.chip_id = 0x75b3;
  runtime->named = bare;
  EXPECT_EQ(evaluations(all), 2U);
  runtime->named = whole;
  EXPECT_EQ(evaluations(all), 0U);
  store = must(ResultsStore::in_memory());
  tuned(all, {{1}});
  const auto library = must(learn<Shape>(store, nearest_winners()));
  for (const Device& device : {bare, virtual_function}) {
    runtime->named = device;
    Copy copy = dispatcher(all);
    must(copy.use(library, Strictness::strict));
    EXPECT_EQ(launched(copy, {{7}}), "fast");
  }
}

TEST_F(Edits, TheStoreOfVersion2Opens) {
  const std::string path =
      folder.write("v2.db", contents_of(KERNSEL_SOURCE_DIR "/tests/samples/results_v2.db"));
  store = must(ResultsStore::open(path));
  const std::vector<Ban> bans = must(store.bans(scope()));
  ASSERT_EQ(bans.size(), 1U);
  EXPECT_EQ(bans[0].solution, "edge");
  EXPECT_EQ(bans[0].passed.size(), 2U);
  const auto report =
      tuned(engines({{"edge", 10, [](const Shape& shape) { return shape.m == 3; }}, {"good", 20}}),
            {{1}, {2}, {3}});
  for (const ProblemReport& problem : report.problems) EXPECT_EQ(problem.evaluations, 0U);
  EXPECT_EQ(winner_of(report.problems[0]), "edge");
}

TEST_F(Edits, TheLibraryWithKnobsAndBansOpens) {
  Copy copy = dispatcher({tiled()});
  must(copy.use(load_library<Shape>(KERNSEL_SOURCE_DIR "/tests/samples/autotuned_v1.kernsel"),
                Strictness::strict));
  EXPECT_FALSE(copy.bans().empty());
  EXPECT_GT(score(copy).geometric_mean, 0.9);
}

}  // namespace
}  // namespace kernsel::test
