#include "journeys/world.hpp"

namespace kernsel::test {
namespace {

using Bans = World;
using ::testing::Contains;

bool is_ragged(const Shape& shape) { return shape.m % 100 != 0; }

TEST_F(Bans, AWrongKernelIsNeitherTheDefaultNorTheFallback) {
  Copy copy = dispatcher(engines({{"bad", 10, everywhere}, {"good", 20, {}, 1024}}));
  const TuneReport report = must(tune(copy, {{5}}, checked_args, store));
  EXPECT_THAT(report.warnings, Contains(mentions("bad", "wrong output")));
  EXPECT_EQ(launched(copy, {{5}}), "good");
  EXPECT_EQ(launched(copy, {{6}}), "good");
  Request<Shape> lean{{5}};
  lean.limits.workspace = 0;
  EXPECT_THAT(launched(copy, lean), mentions("bad", "wrong output"));
}

TEST_F(Bans, WithNothingRightAMissIsAnError) {
  Copy copy = dispatcher(engines({{"bad", 10, everywhere}}));
  must(tune_on_miss(copy, checked_args, store));
  EXPECT_THAT(launched(copy, {{5}}), mentions("wrong output"));
  EXPECT_THAT(launched(copy, {{6}}), mentions("wrong output"));
}

TEST_F(Bans, ASuspectServesOnlyWhereItPassed) {
  Copy copy = dispatcher(engines({{"edge", 10, is_ragged}, {"good", 20}}));
  must(tune(copy, {{100}, {101}, {200}}, checked_args, store));
  for (const int m : {100, 200}) EXPECT_EQ(launched(copy, {{m}}), "edge");
  for (const int m : {101, 102, 300}) EXPECT_EQ(launched(copy, {{m}}), "good");
}

TEST_F(Bans, ALearnedLibraryCarriesThemThroughItsFile) {
  const Engines all = engines({{"edge", 10, is_ragged}, {"good", 20}});
  std::vector<Shape> shapes;
  for (int i = 1; i <= 40; ++i) shapes.push_back({100 * i + i % 2, i});
  tuned(all, shapes);
  for (const Model model : {Model::forest, Model::nearest, Model::knobs}) {
    LearnOptions options;
    options.model = model;
    const auto learned = must(learn_and_report<Shape>(store, options));
    EXPECT_THAT(learned.reports[0].text(), mentions("edge", "wrong output"));
    must(save_library(learned.library, folder.path("learned.kernsel")));
    Copy copy = dispatcher(all);
    must(copy.use(load_library<Shape>(folder.path("learned.kernsel"))));
    EXPECT_EQ(launched(copy, {{200, 2}}), "edge");
    for (int m = 1; m < 4000; m += 37) EXPECT_EQ(launched(copy, {{m, 2}}), "good") << m;
  }
}

TEST_F(Bans, TheyEndWithAVersionARetryOrTheUsersWord) {
  bool is_broken = true;
  const auto wrong = [&](const Shape&) { return is_broken; };
  Copy copy = dispatcher(engines({{"fast", 10, wrong}, {"good", 20}}));
  must(tune(copy, {{1}}, checked_args, store));
  is_broken = false;
  EXPECT_EQ(launched(copy, {{2}}), "good");
  must(copy.lift_ban("fast"));
  EXPECT_EQ(launched(copy, {{2}}), "fast");

  const TuneReport replayed = must(tune(copy, {{1}}, checked_args, store));
  EXPECT_THAT(replayed.warnings, Contains(mentions("retry_failed")));
  EXPECT_EQ(launched(copy, {{2}}), "good");

  Copy raised = dispatcher(engines({{"fast", 10, {}, 0, 2}, {"good", 20}}));
  must(raised.use(learn<Shape>(store, nearest_winners())));
  EXPECT_TRUE(raised.bans().empty());

  TuneOptions retry;
  retry.retry_failed = true;
  EXPECT_TRUE(must(tune(copy, {{1}}, checked_args, store, retry)).bans.empty());
  EXPECT_EQ(launched(copy, {{2}}), "fast");
}

TEST_F(Bans, ManyFailuresOfOneCauseTakeOneLine) {
  TuneOptions options;
  options.budget.evaluations = 100;
  const auto report =
      tuned({tiled([](const Shape&, const Tile& tile) { return tile.unroll == 2; })},
            {{64, 64}, {9, 900}}, options);
  EXPECT_GT(report.bans.size(), 5U);
  EXPECT_EQ(report.warnings.size(), 1U);
}

TEST_F(Bans, AKernelThatIsRightOnlyAtFirstDoesNotWin) {
  const auto later = [&](const Shape&) { return launches["stateful"] > 0; };
  EXPECT_EQ(winner(engines({{"good", 20}, {"stateful", 10, later}})), "good");
}

TEST_F(Bans, AKernelThatIsSometimesWrongWinsNowhere) {
  std::mt19937 random(1);
  const auto racy = [&](const Shape&) { return random() % 10 == 0; };
  const auto report =
      tuned(engines({{"good", 20}, {"racy", 10, racy}}), grid_of({1, 2, 3, 4, 5}, {1, 2, 3, 4}));
  for (const ProblemReport& problem : report.problems) EXPECT_EQ(winner_of(problem), "good");
}

TEST_F(Bans, WhoDamagesAnInputIsBlamedAndNotItsNeighbour) {
  Engines all = engines({{"innocent", 10}});
  all.insert(all.begin(), engine<Shape, CopyArgs>("vandal").launch(
                              [&](const Shape&, const CopyArgs& args, AnyStream) {
                                run("vandal", 50, 1, args);
                                if (launches["vandal"] > 1) const_cast<float*>(args.x)[3] = 7;
                              }));
  TuneOptions options;
  options.strategy = exhaustive_search();
  const TuneReport report = tuned(all, {{1}}, options);
  EXPECT_EQ(winner_of(report.problems[0]), "innocent");
  ASSERT_EQ(report.bans.size(), 1U);
  EXPECT_EQ(report.bans[0].solution, "vandal");
}

}  // namespace
}  // namespace kernsel::test
