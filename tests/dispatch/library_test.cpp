#include <kernsel/tree/builder.hpp>
#include <kernsel/tree/library_file.hpp>

#include "support/dispatch.hpp"

namespace kernsel::test {

/// Ranks these solutions for the problem 8 x 64, and knows no other.
inline Library<Sum> ranking(const std::vector<SolutionSpec>& solutions) {
  std::vector<nodes::Entry> entries;
  entries.reserve(solutions.size());
  for (const SolutionSpec& solution : solutions) entries.push_back({{8, 64}, solution.name});
  return must(build_library<Sum>(solutions, nodes::exact({"rows", "columns"}, entries)));
}

TEST(UseLibrary, ItLeadsAndTheDefaultsAreTheLastResort) {
  auto dispatcher = on_host({plain("simple"), tiled(), split()});
  must(dispatcher.use(ranking({"tiled[block=8]", "split"})));
  EXPECT_THAT(ranked(dispatcher, sum(8)),
              ElementsAre("tiled[block=8]", "split", "simple", "tiled[block=64]"));
  EXPECT_EQ(launched(dispatcher, {sum(8)}), "tiled");
  EXPECT_EQ(launched(dispatcher, {sum(9)}), "simple");
  EXPECT_EQ(dispatcher.counters()[Origin::exact], 1U);
  EXPECT_EQ(dispatcher.counters()[Origin::fallback], 1U);
  EXPECT_EQ(dispatcher.misses().size(), 1U);
  EXPECT_THAT(dispatcher.explain(sum(9)), mentions("kernsel::Library: declined", "no entry"));
}

TEST(UseLibrary, APinLeadsWhileTheLibraryOrdersTheTail) {
  auto dispatcher = on_host({tiled(), split(), plain("simple")});
  must(dispatcher.use(ranking({"simple", "tiled[block=8]", "split"})));
  must(dispatcher.use(Overrides{{{{"sum", {{"sizes", {8, 64}}}}, "split"}}}));
  EXPECT_THAT(ranked(dispatcher, sum(8)),
              ElementsAre("split", "simple", "tiled[block=8]", "tiled[block=64]"));
}

TEST(UseLibrary, StaleEntriesAreSkippedOneByOneAndReported) {
  std::vector<SolutionSpec> solutions{"gone", "tiled[block=7]", "tiled[bloc=8]", "tiled[block=32]"};
  solutions.back().engine_version = 1;
  for (int i = 0; i < 20; ++i) solutions.emplace_back(fmt::format("old{}", i));
  solutions.emplace_back("tiled[block=8]").engine_version = 2;
  auto dispatcher = on_host({plain("simple"), tiled(2)});
  must(dispatcher.use(ranking(solutions)));
  EXPECT_EQ(must(dispatcher.find_best_solution(sum(8))).solution, "tiled[block=8]");
  EXPECT_THAT(dispatcher.warnings(), Contains(mentions("gone is stale")));
  EXPECT_THAT(dispatcher.warnings(), Contains(mentions("tiled[block=32]", "version 1", "at 2")));
}

TEST(UseLibrary, ItsAnswersPassTheEnginesAdmission) {
  auto dispatcher = on_host({plain("simple"), tiled(), split()});
  must(dispatcher.use(ranking({"split", "tiled[block=8]"})));
  EXPECT_EQ(launched(dispatcher, {sum(8), Limits{799}}), "tiled");
  EXPECT_EQ(launched(dispatcher, {sum(8), Limits{799, 4}}), "simple");
}

TEST(UseLibrary, ASwapTakesEffectAtOnceAndAFailedLoadChangesNothing) {
  auto dispatcher = on_host({plain("simple"), tiled(), split()});
  for (const char* name : {"split", "tiled"}) {
    must(dispatcher.use(ranking({name})));
    EXPECT_EQ(launched(dispatcher, {sum(8)}), name);
  }
  EXPECT_EQ(error_of(dispatcher.use(Result<Library<Sum>>(fail(ErrorCode::io, "gone")))), "gone");
  EXPECT_EQ(launched(dispatcher, {sum(8)}), "tiled");
}

TEST(UseLibrary, OneWithNoProblemTypeIsMatchedByItsFieldsNames) {
  auto dispatcher = on_host({plain("simple"), tiled()});
  const auto keyed_by = [](const std::string& field) {
    return build_library(Schema{"", {{field}}}, {"tiled"},
                         nodes::exact({field}, {{{64}, "tiled"}}));
  };
  must(dispatcher.use(keyed_by("columns")));
  EXPECT_EQ(launched(dispatcher, {sum(8, 64)}), "tiled");
  EXPECT_THAT(error_of(dispatcher.use(keyed_by("depth"))), mentions("depth"));
}

TEST(UseLibrary, OneLibraryServesSeveralDevices) {
  const auto library = must(build_library<Sum>(
      {"a", "b"}, nodes::hardware({{{"gfx90a"}, nodes::single("a", Origin::model)},
                                   {{"gfx942"}, nodes::single("b", Origin::model)}})));
  const SumDispatcher::Engines engines{plain("simple"), plain("a"), plain("b")};
  SumDispatcher first(must(named_device("mi210")), engines);
  SumDispatcher second(must(named_device("mi300x")), engines);
  must(first.use(library));
  must(second.use(library));
  EXPECT_EQ(launched(first, {sum(1)}), "a");
  EXPECT_EQ(launched(second, {sum(1)}), "b");
}

}  // namespace kernsel::test
