// The libraries that examples/blas and examples/dnn ship, which were tuned on an H200.
#include <map>

#include <gtest/gtest.h>

#include <kernsel/formats/timing_table_csv.hpp>
#include <kernsel/learn/quality.hpp>
#include <kernsel/tree/library_file.hpp>
#include <kernsel/tree/selector.hpp>

#include "support/results.hpp"

namespace kernsel::test {
namespace {

std::string example_path(const std::string& name) { return KERNSEL_SOURCE_DIR "/examples/" + name; }

std::vector<std::string> offers(const Library<AnyProblem>& library, const AnyProblem& problem) {
  const Selector<AnyProblem> selector(library, library.devices().at(0));
  std::vector<std::string> names;
  for (const Selection& each : must(selector.find_top_solutions({problem}, 100)))
    names.emplace_back(each.solution->name);
  return names;
}

// The table is what benchmark/compare.py timed: every solution that applies.
TEST(GpuTables, SoftmaxAndRmsNormArePickedWellOnHeldOutShapes) {
  const auto library = must(load_library<AnyProblem>(example_path("dnn/data/rows_h200.kernsel")));
  const TimingTable table = must(
      read_timing_table_of(library.schema(), example_path("dnn/data/rows_h200_held_out.csv.gz")));
  std::vector<std::map<std::string, double>> times_us(table.problems.size());
  std::vector<double> best_us(table.problems.size(), HUGE_VAL);
  for (const TimingTable::Entry& entry : table.entries) {
    times_us[entry.problem][table.solutions[entry.solution]] = entry.time_us;
    best_us[entry.problem] = std::min(best_us[entry.problem], entry.time_us);
  }
  std::vector<double> scores;
  for (std::size_t i = 0; i < table.problems.size(); ++i) {
    for (const std::string& name : offers(library, table.problems[i])) {
      if (times_us[i].count(name) == 0) continue;
      scores.push_back(best_us[i] / times_us[i][name]);
      break;
    }
  }
  EXPECT_EQ(scores.size(), 240U);
  EXPECT_GT(quality_of(scores).geometric_mean, 0.95);
}

TEST(GpuTables, GemmDecodesByItselfAndLeavesLargeProductsToTheVendor) {
  const auto library = must(load_library<AnyProblem>(example_path("blas/data/gemm_h200.kernsel")));
  ASSERT_EQ(library.schema().names(),
            (std::vector<std::string>{"m", "n", "k", "batch", "trans_a", "trans_b", "dtype"}));
  // In f32 with A transposed, and then in f16.
  EXPECT_THAT(offers(library, {{5000, 4, 4000, 1, 1, 0, 0}}).at(0), mentions("skinny_dot["));
  for (const std::int64_t side : {3000, 12000, 100000})
    EXPECT_THAT(offers(library, {{side, side, side, 1, 1, 0, 1}}).at(0), mentions("cublaslt["));
}

}  // namespace
}  // namespace kernsel::test
