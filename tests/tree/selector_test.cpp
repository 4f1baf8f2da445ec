#include <thread>

#include "helpers.hpp"
#include "support/allocations.hpp"

namespace kernsel::test {

template <class Change>
static SolutionSpec needing(const char* name, Change change) {
  SolutionSpec solution(name);
  change(solution.needs);
  return solution;
}

template <class Change>
static Request<Shape> limited(Change change) {
  Request<Shape> request;
  change(request.limits);
  return request;
}

TEST(Admission, EveryLimitCountsAndIsInTheCacheKey) {
  const auto selector =
      selector_of(singles({"scratch", "aligned", "shared", "atomic", "matrix", "huge"}),
                  {needing("scratch", [](Needs& n) { n.workspace = 100; }),
                   needing("aligned", [](Needs& n) { n.alignment = 16; }),
                   needing("shared", [](Needs& n) { n.lds_bytes = 4096; }),
                   needing("atomic", [](Needs& n) { n.notes = Notes::nondeterministic; }),
                   needing("matrix", [](Needs& n) { n.notes = Notes::matrix_core; }),
                   needing("huge", [](Needs& n) { n.work_items = std::uint64_t{1} << 32U; })});
  const auto top = [&](auto change) {
    return detail::join(top_names(selector, limited(change)), " ");
  };
  EXPECT_EQ(top([](Limits& l) { l.workspace = 100; }), "scratch aligned shared atomic matrix");
  EXPECT_EQ(top([](Limits& l) { l.workspace = 99; }), "aligned shared atomic matrix");
  EXPECT_EQ(top([](Limits& l) { l.alignment = 8; }), "scratch shared atomic matrix");
  EXPECT_EQ(top([](Limits& l) { l.lds_bytes = 4095; }), "scratch aligned atomic matrix");
  EXPECT_EQ(top([](Limits& l) { l.deterministic_only = true; }), "scratch aligned shared matrix");
  EXPECT_EQ(top([](Limits& l) { l.excluded = Notes::matrix_core; }),
            "scratch aligned shared atomic");
  EXPECT_EQ(top([](Limits& l) { l.required = Notes::matrix_core; }), "matrix");
  EXPECT_EQ(must(selector.find_best_solution({})).workspace, 100U);
}

TEST(Admission, ADynamicQueueNeedsOneXcdForEachQueueAndWarnsOnce) {
  const auto mode = [](const char* name, StreamK stream_k) {
    return needing(name, [=](Needs& n) { n.stream_k = stream_k; });
  };
  const std::vector solutions{mode("4", StreamK::dynamic_queue), mode("5", StreamK::hybrid),
                              mode("3", StreamK::static_grid), mode("0", StreamK::off)};
  const Request<Shape> budgeted = limited([](Limits& l) { l.cu_budget = 64; });
  const Request<Shape> dynamic = limited([](Limits& l) { l.scheduling = Scheduling::dynamic; });
  for (const std::uint32_t xcds : {8U, 6U, 4U, 0U}) {
    std::vector<std::string> warnings;
    SelectOptions options;
    options.logger = [&](Severity, std::string_view message) { warnings.emplace_back(message); };
    const auto selector = selector_of(singles({"4", "5", "3", "0"}), solutions,
                                      testing::device("gfx942", 80, 0, xcds), options);
    EXPECT_EQ(detail::join(top_names(selector), ""), xcds == 8 ? "4530" : "530");
    EXPECT_EQ(detail::join(top_names(selector, budgeted), ""), xcds == 8 ? "4530" : "30");
    EXPECT_EQ(detail::join(top_names(selector, dynamic), ""), xcds == 8 ? "4530" : "30");
    EXPECT_EQ(warnings.size(), xcds == 8 ? 0U : 1U);
  }
}

TEST(Selector, TopSaysWhenThereAreNoMore) {
  const auto selector = selector_of(singles({"a", "a", "b"}));
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_FALSE(must(selector.find_top_solutions({}, 2)).exhausted);
    EXPECT_TRUE(must(selector.find_top_solutions({}, 3)).exhausted);
    EXPECT_THAT(top_names(selector, {}, 3), ElementsAre("a", "b"));
    EXPECT_THAT(top_names(selector, {}, 1), ElementsAre("a"));
    EXPECT_THAT(top_names(selector, {}, 0), IsEmpty());
    EXPECT_THAT(top_names(selector, {}, -1), IsEmpty());
  }
  const auto not_a = [](const Solution& solution) { return solution.name != "a"; };
  EXPECT_EQ(must(selector.find_top_solutions({}, 1, not_a))[0].solution->name, "b");
}

TEST(Selector, FindsByIndexAndName) {
  const auto selector =
      selector_of(nodes::problem_rows(
                      {{field("rows") > 4, nodes::single("large")}, {{}, nodes::single("odd")}}),
                  {"large", {"odd", !field("rows").multiple_of(2)}});
  EXPECT_EQ(must(selector.library().solution_by_name("odd"))->index, 1);
  EXPECT_EQ(must(selector.library().solution_by_index(0))->id(), id_of("large"));
  EXPECT_THAT(error_of(selector.library().solution_by_index(7)), mentions("index 7"));
  EXPECT_EQ(must(selector.solution_by_index({2}, 1))->name, "odd");
  EXPECT_THAT(error_of(selector.solution_by_index({2}, 0)), mentions("index 0"));
  EXPECT_THAT(error_of(selector.admit(*must(selector.solution_by_index({2}, 1)), {{2}})),
              mentions("odd", "rows is 2"));
}

TEST(Selector, AForcedIndexStillPassesAdmission) {
  SelectOptions options;
  options.forced_index = 1;
  const auto selector =
      selector_of(singles({"a", "b"}), {"a", {"b", field("rows") > 1}}, any_gpu, options);
  EXPECT_THAT(top_names(selector, {{2}}), ElementsAre("b"));
  EXPECT_EQ(best_name(selector, {{1}}), "");
}

TEST(Selector, AGroupIsRoutedByItsFirstAndAdmittedForAll) {
  const auto selector =
      selector_of(nodes::in_order({nodes::exact({"rows"}, {{{2}, "even"}, {{2}, "scratch"}}),
                                   nodes::single("any")}),
                  {{"even", field("rows").multiple_of(2)},
                   needing("scratch", [](Needs& n) { n.workspace = 10; })});
  EXPECT_EQ(must(selector.find_best_solution({{2}, {4}}, {})).solution->name, "even");
  const Ranking mixed = must(selector.find_top_solutions({{2}, {3}}, {}, 5));
  ASSERT_EQ(mixed.size(), 2U);
  EXPECT_EQ(mixed[0].solution->name, "scratch");
  EXPECT_EQ(mixed[0].workspace, 20U);
  EXPECT_THAT(names_of(must(selector.find_all_solutions({{2}, {3}}, Limits{19}))),
              ElementsAre("any"));
  EXPECT_THAT(error_of(selector.find_top_solutions(std::vector<Shape>(), {}, 1)),
              mentions("no problems"));
}

TEST(Selector, ExplainsTheAnswerAndItsAbsence) {
  const auto selector = selector_of(
      nodes::problem_rows({{field("type") == "f16", singles({"split", "plain"})}}),
      {needing("split", [](Needs& n) { n.workspace = 512; }), {"plain", field("rows") <= 8}});
  const Explanation served = must(selector.explain({{8, 1, Shape::Type::f16}, {100}}));
  EXPECT_THAT(fmt::format("{}", served),
              mentions("selected: plain", "type = f16", "refused: split", "512", "100"));
  EXPECT_EQ(served.cause, "");
  const Request<Shape> too_large{{9, 1, Shape::Type::f16}, {100}};
  EXPECT_THAT(must(selector.explain(too_large)).text,
              mentions("no solution", "rows <= 8 (rows is 9)"));
  EXPECT_THAT(error_of(selector.find_best_solution(too_large)), mentions("workspace"));
  EXPECT_EQ(must(selector.explain({})).cause, "the nearest row needs type = f16 (type is f32)");
}

TEST(Selector, ChecksTheLengthOfAProblemOfRunTimeType) {
  const auto library = must(build_library(schema_of<Shape>(), {"a"}, nodes::single("a")));
  const Selector<AnyProblem> selector(library, any_gpu);
  EXPECT_EQ(best_name(selector, {{{1, 2, 0}}}), "a");
  EXPECT_THAT(best_name(selector, {{{1, 2}}}), mentions("2 values", "3"));
}

static NodeSpec by_remainder() {
  std::vector<nodes::Entry> entries;
  for (std::int64_t rows = 0; rows < 2000; ++rows)
    entries.push_back({{rows}, std::to_string(rows % 7)});
  return nodes::in_order({nodes::exact({"rows"}, entries), nodes::nearest({"rows"}, entries)});
}

TEST(Selector, AQueryAllocatesAndLocksNothingOnceItsKindIsKnown) {
  const auto selector = selector_of(nodes::problem_rows({{field("rows") < 3000, by_remainder()}}));
  must(selector.find_best_solution({}));
  std::size_t answered = 0;
  const std::size_t before = allocations_made + locks_taken;
  for (std::int64_t i = 0; i < 400; ++i) {
    const Request<Shape> request{{i % 200 * 20}};
    answered +=
        selector.find_best_solution(request) ? selector.find_top_solutions(request, 5)->size() : 0;
  }
  EXPECT_EQ(allocations_made + locks_taken, before);
  EXPECT_EQ(answered, 300U * 5);
}

TEST(Selector, ThreadsShareASmallCache) {
  SelectOptions options;
  options.cache_bytes = 8192;
  const auto selector = selector_of(by_remainder(), {}, any_gpu, options);
  std::atomic<int> wrong{0};
  std::vector<std::thread> threads;
  for (std::int64_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (std::int64_t i = 0; i < 20000; ++i) {
        const std::int64_t rows = (i * (thread + 1) / 3) % 150;
        wrong += selector.find_best_solution({{rows}})->solution->name[0] != '0' + rows % 7;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(wrong, 0);
}

TEST(Selector, ServesMoreKindsThanItKeepsPlansFor) {
  const Schema schema{"kinds", {{"kind", Role::kind}}};
  const auto library = must(
      build_library(schema, {"third", "other"},
                    nodes::problem_rows({{field("kind").multiple_of(3), nodes::single("third")},
                                         {{}, nodes::single("other")}})));
  const Selector<AnyProblem> selector(library, any_gpu);
  for (std::int64_t kind = 0; kind < 1500; ++kind) {
    ASSERT_EQ(best_name(selector, {{{kind}}}), kind % 3 == 0 ? "third" : "other");
  }
}

}  // namespace kernsel::test
