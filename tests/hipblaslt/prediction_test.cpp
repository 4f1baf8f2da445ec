#include "made_up.hpp"

// The expected indices and workspaces are what hipBLASLt 7.2.4 answers for these libraries.

namespace kernsel::test {

static Json tiled(int index, const std::array<int, 5>& shape,
                  detail::Releases release = detail::release::hipblaslt_7_2) {
  Json record = solution(index, {}, 0);
  record["sizeMapping"].update({{"macroTile", {shape[0], shape[1], 1}},
                                {"depthU", shape[2]},
                                {"CUOccupancy", shape[3]},
                                {"nonTemporalA", shape[4]},
                                {"matrixInstruction", {16, 16, 16, 1}},
                                {"streamK", 3}});
  return of_release(release, record);
}

static Library<GemmProblem> predicted(detail::Releases release = detail::release::hipblaslt_7_2) {
  const std::vector<std::array<int, 5>> shapes{
      {256, 256, 32, 1, 0}, {256, 128, 64, 1, 0}, {128, 256, 64, 1, 0}, {128, 128, 64, 2, 0},
      {64, 128, 64, 3, 0},  {128, 64, 64, 3, 0},  {64, 32, 32, 4, 0},   {32, 32, 128, 4, 0},
      {16, 16, 256, 2, 0},  {128, 16, 128, 1, 4}};
  std::vector<Json> held;
  Indices table;
  for (const auto& shape : shapes) {
    table.push_back(static_cast<std::int64_t>(held.size()));
    held.push_back(tiled(static_cast<int>(held.size()), shape, release));
  }
  return must(opened(dat(held, {{"type", "Prediction"}, {"table", table}})));
}

static Device clocked(const char* name, std::uint32_t core_mhz, std::uint32_t memory_mhz) {
  Device device = must(named_device(name));
  device.core_khz = 1000 * core_mhz;
  device.memory_khz = 1000 * memory_mhz;
  return device;
}

static std::string answer(const Selector<GemmProblem>& selector, Request<GemmProblem> request,
                          int count = 3) {
  request.problem.trans_a = true;
  request.problem.a_type = DataType::bf16;
  request.limits.workspace = 32 << 20;
  std::vector<std::string> words;
  for (const Selection& each : must(selector.find_top_solutions(request, count)))
    words.push_back(
        fmt::format("{}:{}{}", each.solution->index, each.workspace, each.estimated ? "?" : ""));
  return detail::join(words, " ");
}

TEST(Prediction, GivesTheRankingAndStreamKWorkspaceOfHipblaslt) {
  const Selector mi300x(predicted(), clocked("mi300x", 2100, 1300));
  EXPECT_EQ(answer(mi300x, gemm(4096, 4096, 4096)), "1:0 2:0 0:0");
  EXPECT_EQ(answer(mi300x, gemm(8192, 16, 8192)), "9:2097152 0:8388608 6:2097152");
  EXPECT_EQ(answer(mi300x, gemm(3000, 700, 1111)), "5:0 4:0 3:18874368");
  EXPECT_EQ(answer(mi300x, gemm(96, 96, 32768)), "7:1179648 8:294912 4:4194304");
  EXPECT_EQ(answer(mi300x, gemm(200, 200, 64, 50)), "0:0 1:0 2:0");
  EXPECT_EQ(answer(mi300x, gemm(40000, 2500, 512)), "1:0 2:0 3:0");
  EXPECT_EQ(answer(mi300x, gemm(640, 1280, 4096)), "3:19660800 5:9830400 2:26214400");
  const Selector mi355x(predicted(), clocked("mi355x", 2400, 2000));
  EXPECT_EQ(answer(mi355x, gemm(3000, 700, 1111)), "3:0 5:17301504 1:18874368");
  EXPECT_EQ(answer(mi355x, gemm(40000, 2500, 512)), "1:32899072 2:32768000 0:0");
  EXPECT_EQ(answer(mi355x, gemm(1, 1, 1)), "8:0 7:0 6:0");
}

TEST(Prediction, IsAnEstimateWithoutClocksOrForAnotherRelease) {
  const auto large = gemm(4096, 4096, 4096);
  const Selector unclocked(predicted(), must(named_device("mi300x")));
  EXPECT_EQ(answer(unclocked, large, 1), "1:0?");
  EXPECT_THAT(must(unclocked.explain(large)).text, mentions("kernsel's estimate"));
  EXPECT_EQ(
      answer({predicted(detail::release::hipblaslt_7_1), clocked("mi300x", 2100, 1300)}, large, 1),
      "1:0?");
  EXPECT_THAT(answer({predicted(), clocked("mi100", 1502, 1200)}, large, 1), mentions("?"));
}

TEST(Workspace, OfAnAutomaticSplitIsThatOfHipblaslt) {
  const auto library = [](detail::Releases release) {
    Json record = tiled(3, {128, 128, 64, 2, 0}, release);
    record["sizeMapping"].update({{"streamK", 0}, {"globalSplitU", -1}});
    return opened(dat({record}, single(3)));
  };
  const auto selector = selector_on(library(detail::release::hipblaslt_7_2), false, "mi300x");
  EXPECT_EQ(answer(selector, gemm(96, 96, 32768)), "3:11141120");
  EXPECT_EQ(answer(selector, gemm(640, 1280, 4096)), "3:19660800");
  EXPECT_EQ(answer(selector, gemm(4096, 4096, 4096)), "3:0");
  EXPECT_THAT(top(selector, {gemm(96, 96, 32768).problem, {11141119}}), IsEmpty());
  EXPECT_EQ(answer(selector_on(library(detail::release::hipblaslt_7_1)), gemm(4096, 4096, 64)),
            "3:0?");
}

TEST(Predicates, CountNoWorkGroupsForAnAutomaticSplit) {
  for (const int split : {1, -1}) {
    const Json record = solution(0, {test_of("WorkgroupNumberCheck", {16, 16, split})});
    const auto selector = selector_on(opened(dat({record}, single(0))));
    EXPECT_EQ(top(selector, gemm(1 << 17, 1 << 17, 8)).size(), split == -1 ? 1U : 0U);
  }
}

TEST(Workspace, AnAutomaticSplitInOneKernelIsGivenUpWhenFlagsRunOut) {
  const auto answer_with = [](int accumulation, int flags) {
    Json record = tiled(3, {128, 128, 64, 2, 0});
    record["sizeMapping"].update({{"streamK", 0},
                                  {"globalSplitU", -1},
                                  {"globalAccumulation", accumulation},
                                  {"synchronizerSizePerWG", flags}});
    return answer(selector_on(opened(dat({record}, single(3))), false, "mi300x"),
                  gemm(640, 1280, 4096));
  };
  EXPECT_EQ(answer_with(3, 8192), "3:19660800");
  EXPECT_EQ(answer_with(3, 8193), "3:0");
  EXPECT_EQ(answer_with(2, 8193), "3:19660800");
}

}  // namespace kernsel::test
