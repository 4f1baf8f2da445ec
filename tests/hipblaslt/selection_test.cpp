#include <random>

#include "made_up.hpp"

namespace kernsel::test {

TEST(Grid, RoundsUpAndTakesTheNearestK) {
  const auto selector =
      selector_on(opened(dat(solutions(5), matching("GridBased", {{64, 64, 1, 10, 0},
                                                                  {64, 64, 1, 20, 1},
                                                                  {64, 256, 1, 10, 2},
                                                                  {512, 64, 1, 10, 3},
                                                                  {512, 256, 1, 10, 4}}))));
  EXPECT_THAT(top(selector, gemm(1, 1, 14)), ElementsAre(0));
  EXPECT_THAT(top(selector, gemm(1, 1, 15)), ElementsAre(1));
  EXPECT_THAT(top(selector, gemm(64, 65, 1)), ElementsAre(2));
  EXPECT_THAT(top(selector, gemm(9999, 1, 0)), ElementsAre(3));
  EXPECT_THAT(top(selector, gemm(64, 8, 1, 2)), ElementsAre(3));
  EXPECT_THAT(top(selector, gemm(1, 1, 1), 5), ElementsAre(0, 2, 3, 4, 1));
  EXPECT_THAT(top(selector, gemm(0, 1, 1)), IsEmpty());
}

TEST(Grid, WalksOnFromABatchedCellWithTheBatchFoldedIn) {
  std::vector<Indices> entries;
  for (std::int64_t i = 0; i < 4; ++i) entries.push_back({8, 8 << i, 4, 8, i});
  entries.push_back({32, 8, 4, 8, 4});
  const auto selector = selector_on(opened(dat(solutions(5), matching("GridBased", entries))));
  EXPECT_THAT(top(selector, gemm(4, 8, 8, 4), 2), ElementsAre(0, 2));
  EXPECT_THAT(top(selector, gemm(8, 4, 8, 4), 2), ElementsAre(0, 4));
}

TEST(Grid, ALongWalkStopsAtEachCellWithAnotherWinner) {
  std::vector<Indices> entries;
  for (std::int64_t n = 1; n <= 40; ++n) {
    entries.push_back({8, n, 1, 8, n == 10 ? 1 : (n == 40 ? 3 : 0)});
    entries.push_back({8, n, 1, n == 20 ? 9 : 64, n == 20 ? 2 : 4});
  }
  const auto selector = selector_on(opened(dat(solutions(5), matching("GridBased", entries))));
  EXPECT_THAT(top(selector, gemm(1, 1, 10, 2), 5), ElementsAre(0, 1, 2, 3, 4));
}

TEST(Grid, AgreesWithItsPackedAndJsonForms) {
  std::mt19937 random(3);
  const auto any = [&](unsigned bound) { return static_cast<std::int64_t>(1 + random() % bound); };
  std::vector<Indices> entries(400);
  for (Indices& entry : entries) entry = {any(9) * 8, any(9) * 8, any(3), any(6) * 16, any(20) - 1};
  std::vector<Json> held = solutions(20);
  for (int i = 0; i < 20; i += 3)
    held[static_cast<std::size_t>(i)] = solution(i, {test_of("Free0SizeMultiple", 2)}, 2);
  const auto library = must(opened(dat(held, matching("GridBased", entries))));
  const TemporaryFolder folder;
  must(save_library(library, folder.path("a.kernsel")));
  const auto binary = selector_on(read_library<GemmProblem>(folder.path("a.kernsel")));
  const auto text =
      selector_on(read_library<GemmProblem>(folder.write("a.json", must(library_json(library)))));
  const auto original = selector_on(library);
  for (int trial = 0; trial < 200; ++trial) {
    Request<GemmProblem> request = gemm(any(90), any(90), any(110), any(4));
    request.limits.workspace = 1U << any(18);
    ASSERT_EQ(top(binary, request, 5), top(original, request, 5));
    ASSERT_EQ(top(text, request, 5), top(original, request, 5));
  }
}

#ifdef __GLIBCXX__
TEST(Grid, OrdersRepeatedKeysAsGnuSortDoes) {
  std::vector<Indices> entries;
  for (std::int64_t i = 0; i < 120; ++i) entries.push_back({1 + i / 4, 1, 1, 1, i % 4});
  const auto selector = selector_on(opened(dat(solutions(4), matching("GridBased", entries))));
  std::sort(entries.begin(), entries.end(),
            [](const Indices& a, const Indices& b) { return a[0] < b[0]; });
  for (std::size_t last = 3; last < entries.size(); last += 4) {
    EXPECT_THAT(top(selector, gemm(entries[last][0], 1, 1)), ElementsAre(entries[last][4]));
  }
}
#endif

TEST(TopUp, FillsAShortListInAscendingIndexWithNoRepeat) {
  const Json tree =
      rows("Problem",
           {{test_of("EqualityMatching"),
             matching("Equality", {{8, 8, 1, 8, 3}, {8, 8, 1, 8, 2}, {9, 9, 1, 9, 1}})},
            {test_of("TruePred"), matching("GridBased", {{8, 8, 1, 8, 3}})},
            {test_of("FreeSizeMatching"), {{"type", "FreeSize"}, {"table", {{{"index", 0}}}}}}});
  const auto library = opened(dat(solutions(4), tree));
  EXPECT_THAT(top(selector_on(library), gemm(8, 8, 8), 5), ElementsAre(3));
  EXPECT_THAT(top(selector_on(library, true), gemm(8, 8, 8), 3), ElementsAre(3, 0, 1));
  const Ranking all = must(selector_on(library, true).find_top_solutions(gemm(8, 8, 8), 9));
  EXPECT_EQ(all.size(), 4U);
  EXPECT_EQ(all[0].origin, Origin::exact);
  EXPECT_EQ(all[3].origin, Origin::fallback);
}

TEST(TopUp, AsksAnUnservedXf32ProblemAgainAsF32) {
  const auto library = opened(dat({solution(0, {test_of("F32XdlMathOp", "Float")})}, single(0)));
  Request<GemmProblem> request;
  request.problem.xf32 = true;
  EXPECT_THAT(top(selector_on(library, true), request), ElementsAre(0));
  EXPECT_THAT(top(selector_on(library), request), IsEmpty());
}

TEST(Workspace, IsCountedInTilesOrElementsAndSummedOverAGroup) {
  Json rocm6 = solution(1, {test_of("WorkspaceCheck", {4, 0, 7})});
  rocm6.erase("taskPredicate");
  const auto selector = selector_on(opened(
      dat({solution(0, {}, 7), rocm6}, matching("GridBased", {{8, 8, 1, 8, 0}, {9, 9, 1, 9, 1}}))));
  const Ranking both = must(selector.find_top_solutions(gemm(2, 5, 1), 2));
  EXPECT_EQ(both[0].workspace, 28672U);
  EXPECT_EQ(both[1].workspace, 280U);
  EXPECT_THAT(top(selector, {gemm(2, 5, 1).problem, {28671}}), ElementsAre(1));
  EXPECT_THAT(top(selector, gemm(4096, 4096, 1)), IsEmpty());
  EXPECT_THAT(top(selector, gemm(std::int64_t{1} << 32, std::int64_t{1} << 32, 1)), IsEmpty());
  GemmProblem member = gemm(2, 5, 1).problem;
  member.grouped = true;
  member.split_k = 2;
  EXPECT_EQ(must(selector.find_best_solution({member, member}, {})).workspace, 2U * 8192);
}

TEST(Predicates, DecideAtTheirLimits) {
  const auto admits = [](const Json& predicate, const Request<GemmProblem>& request) {
    return !top(selector_on(opened(dat({solution(0, {predicate})}, single(0)))), request).empty();
  };
  const auto with_index = [](Json predicate, int index) {
    return predicate["index"] = index, predicate;
  };
  struct Case {
    Json predicate;
    Request<GemmProblem> admitted, refused;
  };
  const std::vector<Case> cases{
      {test_of("GlobalSplitUCheckMinK", {32, 3}), gemm(1, 1, 96), gemm(1, 1, 95)},
      {test_of("BufferStoreOffsetLimitCheck", 256), gemm(4194303, 1, 1), gemm(4194304, 1, 1)},
      {test_of("WorkgroupNumberCheck", {1, 1, 1}), gemm(16777217, 1, 1), gemm(16777218, 1, 1)},
      {test_of("SynchronizerSizeCheck", {16, 16, 4, 1, 4, 2}), gemm(2560, 1280, 1, 2),
       gemm(2561, 1280, 1, 2)},
      {test_of("SynchronizerSizeCheck", {16, 16, 4, 1, 256}), gemm(2560, 2560, 1, 2),
       gemm(2561, 2560, 1)},
      {test_of("LaunchLimits"), gemm(131072, 131040, 1), gemm(131072, 131072, 1)},
      {test_of("AIGreaterThanEqual", 10.0), gemm(512, 512, 512), gemm(512, 1, 512)},
      {with_index(test_of("SizeInRange", {{"min", 2}, {"max", 5}}), 3), gemm(1, 1, 4),
       gemm(1, 1, 5)},
      {with_index(test_of("SizeGreaterThan", 4), 1), gemm(1, 5, 1), gemm(9, 4, 1)},
      {test_of("Not", test_of("Or", {test_of("BatchSizeEqual", 2), test_of("FalsePred")})),
       gemm(1, 1, 1), gemm(1, 1, 1, 2)},
      {test_of("MaxProblemSizeGreaterThan", 4), gemm(1, 1, 5), gemm(4, 4, 4, 9)}};
  for (const Case& each : cases) {
    EXPECT_TRUE(admits(each.predicate, each.admitted)) << each.predicate;
    EXPECT_FALSE(admits(each.predicate, each.refused)) << each.predicate;
  }
  EXPECT_TRUE(admits(test_of("WorkgroupMappingXCCCheck", {2, -1}), {}));
  EXPECT_FALSE(admits(test_of("WorkgroupMappingXCCCheck", {4, -1}), {}));
}

TEST(Predicates, ReadChipIdsAndStreamKModes) {
  Json dynamic = solution(0);
  dynamic["sizeMapping"].update(
      {{"tileProcessingStrategy", "StreamK"}, {"workAssignment", "DynamicWorkQueue"}});
  const Json chips = test_of("Or", {test_of("PciChipId", 30112), test_of("PciChipId", 0x75a2)});
  const auto library = opened(dat(
      {dynamic, solution(1)},
      rows("Hardware", {{test_of("AMDGPU", chips), single(1)}, {test_of("TruePred"), single(0)}})));
  EXPECT_THAT(top(selector_on(library, false, "mi350x"), {}, 2), ElementsAre(1, 0));
  EXPECT_THAT(top(selector_on(library, false, "mi355x"), {}, 2), ElementsAre(0, 1));
  EXPECT_THAT(top(selector_on(library, false, "mi300a"), {}, 2), IsEmpty());
  dynamic["sizeMapping"]["streamK"] = 3;
  EXPECT_THAT(error_of(opened(dat({dynamic}, single(0)))),
              mentions("solutions[0].sizeMapping", "conflicts"));
}

TEST(Tables, RangeAndEuclideanAreRead) {
  const Json twice = sizes_of({"FreeSizeA", "FreeSizeA", "BoundSize", "BoundSize"});
  const auto ranged = selector_on(
      opened(dat(solutions(2), matching("Range", {{5, -1, 1, 8, 1}, {1, 9, -1, -1, 0}}, twice))));
  EXPECT_THAT(top(ranged, gemm(6, 1, 8), 2), ElementsAre(0));
  EXPECT_THAT(top(ranged, gemm(10, 1, 8), 2), ElementsAre(1));
  EXPECT_THAT(top(ranged, gemm(10, 1, 9)), IsEmpty());

  Json nearest =
      matching("Euclidean", {{10, 10, 0}, {20, 10, 1}}, sizes_of({"FreeSizeA", "BoundSize"}));
  nearest["table"][1]["speed"] = 2.5;
  const auto selector = selector_on(opened(dat(solutions(2), nearest)));
  EXPECT_THAT(top(selector, gemm(14, 1, 1)), ElementsAre(0));
  EXPECT_THAT(top(selector, gemm(15, 1, 1)), ElementsAre(1));
}

/// Output i is the input `inputs[i]`.
static Json mlp_of(const std::vector<std::size_t>& inputs) {
  std::vector<float> weight(12 * inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) weight[12 * i + inputs[i]] = 1;
  return {{"type", "MLPClassification"},
          {"table", {0, 1}},
          {"problemFeatures", sizes_of()},
          {"mlp",
           {{"scaler", {{"mean", std::vector<float>(12)}, {"scale", std::vector<float>(12, 1)}}},
            {"res_blocks", Json::array()},
            {"dense", {{"weight", weight}, {"bias", std::vector<float>(inputs.size())}}}}}};
}

TEST(TensileMlp, UsesItsRecipeAndTheLogicIndex) {
  const std::array<double, 12> inputs{16384, 300, 1000,   32,      std::log(16384 * 300), 0, 44,
                                      232,   32,  4.9152, 21.5992, 4.9152 / 21.5992};
  std::vector<Json> held = solutions(2);
  held[0]["libraryLogicIndex"] = 2;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto selector = selector_on(opened(dat(held, mlp_of({0, 5, i}))));
    const Selection best = must(selector.find_best_solution(gemm(20000, 300, 1000, 40)));
    EXPECT_EQ(best.solution->index, 0);
    EXPECT_NEAR(-best.fitness, inputs[i], 1e-4) << i;
  }
  EXPECT_THAT(error_of(opened(dat(held, mlp_of({0, 1})))),
              mentions("solution 0", "libraryLogicIndex"));
  Json few = mlp_of({0, 1, 2});
  few["problemFeatures"].erase(3);
  EXPECT_THAT(error_of(opened(dat(held, few))), mentions("problemFeatures"));
}

}  // namespace kernsel::test
