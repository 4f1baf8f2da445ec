#include <nlohmann/json.hpp>

#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tensile/read_library.hpp>

#include "learn/helpers.hpp"
#include "support/files.hpp"

namespace kernsel::test {
namespace {

using ::testing::ElementsAre;

GemmKernel tile_of(std::uint32_t m, std::uint32_t n, std::uint32_t k = 32) {
  GemmKernel kernel;
  kernel.tile_m = m;
  kernel.tile_n = n;
  kernel.tile_k = k;
  kernel.instruction_m = kernel.instruction_n = kernel.instruction_k = 16;
  return kernel;
}

Result<Library<GemmProblem>> analytical_library(
    const std::vector<std::pair<std::string, GemmKernel>>& kernels,
    nodes::Partition partition = nodes::Partition::tiles) {
  std::vector<SolutionSpec> solutions;
  nodes::Names names;
  for (const auto& [name, kernel] : kernels) {
    solutions.emplace_back(name).rule = gemm_rule(kernel);
    names.push_back(name);
  }
  return build_library<GemmProblem>(solutions, nodes::analytical(names, partition));
}

GemmProblem half_gemm(std::int64_t m, std::int64_t n, std::int64_t k) {
  GemmProblem gemm;
  gemm.a_type = DataType::f16;
  gemm.m = m;
  gemm.n = n;
  gemm.k = k;
  return gemm;
}

std::vector<std::string> ranked_on(const char* device, const Library<GemmProblem>& library,
                                   const Request<GemmProblem>& request) {
  std::vector<std::string> names;
  const Selector<GemmProblem> selector(library, must(named_device(device)));
  for (const Selection& selection : must(selector.find_top_solutions(request, 10))) {
    names.emplace_back(selection.solution->name);
  }
  return names;
}

TEST(Analytical, FitsTheTileToTheProblemOnEveryDevice) {
  const auto library = must(analytical_library(
      {{"small", tile_of(64, 32)}, {"large", tile_of(256, 128)}, {"tall", tile_of(256, 16)}}));
  for (const char* device :
       {"mi100", "mi210", "mi300x", "mi355x", "rx7900xtx", "rx9070xt", "gfx942"}) {
    EXPECT_EQ(ranked_on(device, library, {half_gemm(8192, 8192, 4096)}).at(0), "large") << device;
    EXPECT_EQ(ranked_on(device, library, {half_gemm(128, 128, 4096)}).at(0), "small") << device;
    EXPECT_EQ(ranked_on(device, library, {half_gemm(1 << 20, 16, 4096)}).at(0), "tall") << device;
  }
}

TEST(Analytical, AgreesWithAWorkedExample) {
  // One 64 x 64 x 32 tile on gfx90a with 104 CUs, at 1.7 and 1.6 GHz. DRAM gives 750 bytes a cycle,
  // of which one CU draws 3%. A step loads 8192 bytes, as does the store, and computes for 256.
  const double transfer = 8192 / (750 * 0.03);
  const double memory = transfer + 200;
  const double expected =
      9 * (memory + 500) + 1.5 * memory * 0.95 + 2 * (transfer + 256) * 0.95 + 1;
  Device device = must(named_device("mi210"));
  device.memory_khz = 1'600'000;
  const auto library = must(analytical_library({{"only", tile_of(64, 64)}}));
  const Selection selection = best_for(library, half_gemm(64, 64, 320), device);
  EXPECT_NEAR(selection.fitness, expected, 1e-6);
  EXPECT_EQ(selection.origin, Origin::model);
}

TEST(Analytical, SplittingKHelpsOnlyWhereCusWouldIdle) {
  GemmKernel split = tile_of(64, 64);
  split.split_k = 8;
  const auto library = must(analytical_library({{"whole", tile_of(64, 64)}, {"split", split}}));
  EXPECT_THAT(ranked_on("mi300x", library, {half_gemm(64, 64, 65536)}),
              ElementsAre("split", "whole"));
  EXPECT_THAT(ranked_on("mi300x", library, {half_gemm(8192, 8192, 512)}),
              ElementsAre("whole", "split"));

  const auto stream_k =
      must(analytical_library({{"a", tile_of(64, 64)}}, nodes::Partition::stream_k));
  const Selector<GemmProblem> selector(must(library_as<GemmProblem>(stream_k)),
                                       must(named_device("mi300x")));
  Request request{half_gemm(64, 64, 65536), {}};
  const double spread = must(selector.find_best_solution(request)).fitness;
  request.limits.workspace = 0;
  EXPECT_GT(must(selector.find_best_solution(request)).fitness, 4 * spread);
}

TEST(Analytical, ACuBudgetFavoursFewerTiles) {
  const auto library =
      must(analytical_library({{"small", tile_of(32, 32)}, {"large", tile_of(128, 128)}}));
  Request request{half_gemm(512, 512, 1024), {}};
  EXPECT_EQ(ranked_on("mi300x", library, request).at(0), "small");
  request.limits.cu_budget = 8;
  EXPECT_EQ(ranked_on("mi300x", library, request).at(0), "large");
}

TEST(Analytical, AnUnsuitedKernelIsOfferedOnlyIfNoOtherIsAdmitted) {
  GemmKernel deep_only = tile_of(64, 64);
  deep_only.min_k = 1024;
  GemmKernel streaming = tile_of(64, 64);
  streaming.non_temporal_a = 4;
  const auto library =
      must(analytical_library({{"deep_only", deep_only}, {"streaming", streaming}}));
  EXPECT_THAT(ranked_on("mi300x", library, {half_gemm(999, 999, 2048)}), ElementsAre("deep_only"));
  EXPECT_THAT(ranked_on("mi300x", library, {half_gemm(999, 999, 512)}), ElementsAre("streaming"));
}

TEST(Analytical, EstimatesAreFiniteForAnySizes) {
  std::mt19937_64 random(1);
  const auto size = [&] { return static_cast<std::int64_t>(random() >> (1 + random() % 63) | 1U); };
  const auto library = must(analytical_library(
      {{"a", tile_of(1, 1, 1)}, {"b", tile_of(~0U, ~0U, ~0U)}}, nodes::Partition::stream_k));
  for (const char* name : {"mi355x", "gfx950:65535", "gfx1150:8", "x86_64:2"}) {
    for (int round = 0; round < 100; ++round) {
      GemmProblem gemm = half_gemm(size(), size(), size());
      gemm.batch = size();
      const double cycles = best_for(library, gemm, must(named_device(name))).fitness;
      EXPECT_TRUE(std::isfinite(cycles) && cycles > 0) << name << " " << cycles;
    }
  }
}

TEST(Analytical, ServesThePredictionNodeOfHipblaslt) {
  using Json = nlohmann::json;
  Json master = {{"library", {{"type", "Prediction"}, {"table", {7, 8}}}}};
  for (const auto& [index, side] : {std::pair(7, 32), {8, 128}}) {
    Json solution = Json::parse(R"({
      "hardwarePredicate": {"type": "TruePred"}, "problemPredicate": {"type": "TruePred"},
      "problemType": {}, "sizeMapping": {"depthU": 32, "matrixInstruction": [16, 16, 16, 1]}})");
    solution["index"] = index;
    solution["name"] = fmt::format("MT{}", side);
    solution["sizeMapping"]["macroTile"] = {side, side, 1};
    master["solutions"].push_back(solution);
  }
  std::string bytes;
  Json::to_msgpack(master, bytes);
  const TemporaryFolder folder;
  const auto library = must(read_library<GemmProblem>(folder.write("TensileLibrary.dat", bytes)));
  EXPECT_THAT(ranked_on("mi300x", library, {half_gemm(8192, 8192, 1024)}),
              ElementsAre("MT128", "MT32"));
  EXPECT_THAT(ranked_on("mi300x", library, {half_gemm(64, 64, 64)}), ElementsAre("MT32", "MT128"));
}

TEST(Analytical, NeedsEachSolutionsTile) {
  EXPECT_THAT(error_of(analytical_library({{"bare", {}}})), mentions("'bare' needs tile_m"));
}

}  // namespace
}  // namespace kernsel::test
