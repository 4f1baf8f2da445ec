// The timing tables of examples/blas and examples/dnn, which were measured on an H100.
#include <array>
#include <memory>
#include <set>

#include <gtest/gtest.h>
#include <zlib.h>

#include "support/tool.hpp"

namespace kernsel::test {
namespace {

struct Measured {
  std::string table;
  std::string header;
  std::string kinds;
  std::string shapes;
  double least_quality;
};

std::string example_path(const std::string& name) { return KERNSEL_SOURCE_DIR "/examples/" + name; }

std::vector<std::string> lines_of(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::vector<std::string> lines;
  for (std::array<char, 256> line{}; gzgets(file.get(), line.data(), line.size()) != nullptr;) {
    lines.emplace_back(line.data());
  }
  return lines;
}

/// The text before the variant, whose name holds the row's only bracket.
std::string problem_of(const std::string& row) {
  return row.substr(0, row.rfind(',', row.find('[')));
}

std::set<std::string> problems_of(const std::vector<std::string>& lines) {
  std::set<std::string> problems;
  for (std::size_t i = 1; i < lines.size(); ++i) problems.insert(problem_of(lines[i]));
  return problems;
}

/// The geometric mean on a line of `kernsel evaluate`.
double quality_of(const std::string& report, const std::string& method) {
  const std::string start = "\n  " + method + " ";
  const std::size_t place = report.find(start);
  if (place == std::string::npos) throw std::runtime_error("no " + method + " in " + report);
  return std::stod(report.substr(place + start.size()));
}

void check_tables(const Measured& measured) {
  const std::string held_out_path = example_path(measured.table + "_held_out.csv.gz");
  const auto tuned = lines_of(example_path(measured.table + ".csv.gz"));
  ASSERT_EQ(tuned.at(0), measured.header + ",variant,time_us,fold\n");
  const auto tuned_problems = problems_of(tuned);
  const auto unseen = problems_of(lines_of(held_out_path));
  EXPECT_EQ(tuned_problems.size(), lines_of(example_path(measured.shapes)).size() - 1);
  EXPECT_GE(unseen.size(), 200U);
  for (const std::string& problem : unseen) EXPECT_EQ(tuned_problems.count(problem), 0U) << problem;

  // One fold of the five is enough to learn from, and keeps an unoptimised build quick.
  std::string fold = tuned[0];
  for (const std::string& row : tuned) {
    ASSERT_EQ(row.find('"'), std::string::npos) << row;
    if (row.compare(row.size() - 3, 3, ",0\n") == 0) fold += row;
  }
  const TemporaryFolder folder;
  const ToolRun run =
      run_tool({"evaluate", folder.write("fold.csv", fold), "--kind", measured.kinds, "--model",
                "forest", "--keep", "32", "--test", held_out_path});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const double learned = quality_of(run.out, "kernsel");
  EXPECT_GT(learned, measured.least_quality) << run.out;
  EXPECT_GT(learned, quality_of(run.out, "nearest neighbour")) << run.out;
  EXPECT_GT(learned, quality_of(run.out, "single best")) << run.out;
}

TEST(GpuTables, GemmIsLearned) {
  check_tables({"blas/data/gemm_h100", "m,n,k,batch,trans_a,trans_b,dtype", "trans_a,trans_b,dtype",
                "blas/data/tuned.csv", 0.92});
}

TEST(GpuTables, SoftmaxAndRmsNormAreLearned) {
  check_tables({"dnn/data/rows_h100", "rows,columns,dtype,direction", "dtype,direction",
                "dnn/data/tuned.csv", 0.95});
}

}  // namespace
}  // namespace kernsel::test
