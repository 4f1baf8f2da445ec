#include <kernsel/gemm/gemm.hpp>
#include <kernsel/tree/library_file.hpp>

#include "learn/helpers.hpp"
#include "support/files.hpp"

// The examples of docs/learning.md.

namespace {

kernsel::Status learn_and_save(const kernsel::TimingTable& timings, const std::string& path) {
  kernsel::LearnOptions options;
  options.keep = 4;
  options.features = {"ceil(rows / 128) * ceil(columns / 128)"};
  KERNSEL_ASSIGN(const auto library, kernsel::learn(timings, options));
  return kernsel::save_library(library, path);
}

kernsel::Result<kernsel::Library<kernsel::GemmProblem>> unmeasured_library() {
  std::vector<kernsel::SolutionSpec> solutions;
  kernsel::nodes::Names names;
  for (const std::uint32_t side : {32U, 64U, 128U}) {
    kernsel::GemmKernel kernel;
    kernel.tile_m = kernel.tile_n = side;
    kernel.tile_k = 32;
    kernel.instruction_m = kernel.instruction_n = kernel.instruction_k = 16;
    names.push_back(fmt::format("tile_{}", side));
    solutions.emplace_back(names.back()).rule = kernsel::gemm_rule(kernel);
  }
  return kernsel::build_library<kernsel::GemmProblem>(solutions, kernsel::nodes::analytical(names));
}

TEST(LearningManual, ItsExamplesWork) {
  using namespace kernsel::test;
  const TemporaryFolder folder;
  must(learn_and_save(tiled_timings(16), folder.path("tiled.kernsel")));
  EXPECT_EQ(
      must(must(kernsel::load_library<Tiled>(folder.path("tiled.kernsel"))).solutions()).size(),
      4U);

  kernsel::GemmProblem gemm;
  gemm.m = gemm.n = gemm.k = 8192;
  const auto library = must(unmeasured_library());
  EXPECT_EQ(best_for(library, gemm, must(kernsel::named_device("mi300x"))).solution->name,
            "tile_128");
}

}  // namespace
