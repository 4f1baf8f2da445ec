#include "journeys/world.hpp"

// The examples of docs/autotune.md and docs/tuning.md.

namespace kernsel::test {
namespace {

using namespace std::chrono_literals;

Status tune_beside_a_vendor(World::Copy& matmul, const World::MakeArgs& make_args,
                            ResultsStore& store) {
  const std::vector<Shape> problems = kernsel::problems_between(Shape{1, 64}, Shape{8192, 8192});
  kernsel::AutotuneOptions options;
  options.baseline = "vendor";
  KERNSEL_ASSIGN(const auto report,
                 kernsel::autotune(matmul, problems, make_args, store, 10s, options));
  return report.audit.behind_baseline == 0 ? Status()
                                           : fail(ErrorCode::runtime, "{}", report.text());
}

Status tune_two(World::Copy& matmul, const World::MakeArgs& make_args) {
  KERNSEL_ASSIGN(auto store, kernsel::ResultsStore::in_memory());
  KERNSEL_ASSIGN(const auto report,
                 kernsel::tune(matmul, {{1, 4096}, {512, 512}}, make_args, store));
  return report.status();
}

using Manual = World;

TEST_F(Manual, ItsExamplesRun) {
  Copy matmul = dispatcher(engines({{"own", 10}, {"vendor", 20}}));
  must(tune_beside_a_vendor(matmul, checked_args, store));
  must(tune_two(matmul, checked_args));
  EXPECT_EQ(launched(matmul, {{1, 4096}}), "own");
}

}  // namespace
}  // namespace kernsel::test
