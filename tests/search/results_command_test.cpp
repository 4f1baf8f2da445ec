#include <kernsel/formats/detail/standard_folds.hpp>
#include <kernsel/formats/timing_table_csv.hpp>

#include "support/stores.hpp"
#include "support/tool.hpp"

namespace kernsel::test {
namespace {

constexpr const char* sample_store = KERNSEL_SOURCE_DIR "/tests/samples/results_v1.db";

TEST(ResultsCommand, TellsTheOutcomesApart) {
  EXPECT_THAT(run_tool({"results", "list", sample_store}).out,
              mentions("softmax on gfx90a:104, cold cache", "simple=1, tiled=1",
                       "3 timed, 1 dropped, 1 failed, 1 inadmissible, 6 untried"));
  EXPECT_THAT(run_tool({"results", "list", sample_store, "--entries"}).out,
              mentions(",simple,1,1,timed,12.5,0.01,40,converged,none,,4096,clang 14.0.6,HIP 5.2\n",
                       "tiled[block=128],1,0,failed,,0,0,none,hung,"));
  const std::string winners = run_tool({"results", "list", sample_store, "--winners"}).out;
  EXPECT_THAT(winners, mentions("dtype=f16 rows=4096 columns=4096,tiled[block=256]"));
  EXPECT_EQ(std::count(winners.begin(), winners.end(), '\n'), 3);
}

TEST(ResultsCommand, TakesOnlyANumberAsAnEngineVersion) {
  EXPECT_EQ(run_tool({"results", "list", sample_store, "--engine", "tiled=1"}).exit_code, 0);
  EXPECT_THAT(run_tool({"results", "list", sample_store, "--engine", "tiled=v1"}).err,
              mentions("tiled=v1", "whole number"));
}

TEST(ResultsCommand, MergesAndExportsOneDeviceAtATime) {
  const TemporaryFolder folder;
  const std::string other = folder.path("other.db");
  const std::string merged = folder.path("merged.db");
  ResultsScope scope = softmax_scope();
  scope.device = {"gfx942", 304, 0x74a1};
  must(must(ResultsStore::open(other)).record(scope, {{1, 2, 3}}, timed("tiled[a=1,b=2]", 0.5)));

  EXPECT_THAT(run_tool({"results", "merge", other, folder.path("typo.db"), "-o", merged}).err,
              mentions("typo.db"));
  EXPECT_FALSE(std::filesystem::exists(merged));
  EXPECT_EQ(run_tool({"results", "merge", other, "-o", merged}).exit_code, 0);
  EXPECT_EQ(
      run_tool({"results", "merge", sample_store, merged, "-o", merged, "--no-locks"}).exit_code,
      0);

  EXPECT_THAT(run_tool({"results", "export", merged}).err,
              mentions("--device", "gfx90a:104", "gfx942:304:0x74a1"));
  EXPECT_THAT(run_tool({"results", "export", merged, "--device", "mi100"}).err,
              mentions("nothing matches"));
  EXPECT_THAT(run_tool({"results", "export", merged, "-o", merged}).err, mentions("store itself"));
  EXPECT_EQ(run_tool({"results", "export", merged, "--device", "MI300X"}).out,
            "dtype,rows,columns,variant,time_us,fold\n1,2,3,tiled[a=1;b=2],0.5,0\n");
  const auto exported = [&](const std::string& option) {
    const std::string csv = folder.path("times.csv.gz");
    EXPECT_EQ(
        run_tool({"results", "export", merged, "--device", "mi210", "-o", csv, option}).exit_code,
        0);
    EXPECT_EQ(contents_of(csv).substr(0, 2), "\x1F\x8B");
    return must(read_timing_table_of(scope.schema, csv)).entries.size();
  };
  EXPECT_EQ(exported("--cache=cold"), 4U);
  EXPECT_EQ(exported("--all"), 6U);
  EXPECT_EQ(exported("--engine=simple"), 1U);
}

TEST(StandardFolds, HashesTheStandardsExamples) {
  EXPECT_EQ(detail::sha256("abc").front(), 0xBA7816BFU);
  EXPECT_EQ(detail::sha256("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq").back(),
            0x19DB06C1U);
}

TEST(StandardFolds, AgreeWithAPublishedTable) {
  const std::string path = shared_path("data/timings/spmv_mi250x.csv.gz");
  SKIP_WITHOUT(path);
  const TimingTable table = must(read_timing_table(path, {}));
  EXPECT_EQ(detail::standard_folds(table.problems), table.folds);
}

}  // namespace
}  // namespace kernsel::test
