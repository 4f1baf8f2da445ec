#include <kernsel/formats/recorded_space_csv.hpp>
#include <kernsel/search/model_search.hpp>

#include "support/results.hpp"
#include "support/tool.hpp"

namespace kernsel::test {
namespace {

constexpr const char* small_space =
    "block,layout,time_ms,status\n"
    "128,row,4,ok\n"
    "64,row,,compile_failed\n"
    "64,column,2,ok\n"
    "256,column,1,ok\n";

TEST(Replay, ListsTheRowsInTheOrderTried) {
  const TemporaryFolder folder;
  const std::string path = folder.write("space.csv", small_space);
  EXPECT_EQ(
      run_tool({"replay", path, "--strategy", "exhaustive", "--seeds", "2", "--format", "json"})
          .out,
      "{\"runs\": [\n  {\"seed\": 1, \"rows\": [2, 1, 0, 3]},\n"
      "  {\"seed\": 2, \"rows\": [2, 1, 0, 3]}\n]}\n");
  EXPECT_THAT(run_tool({"replay", path, path, "--strategy", "exhaustive", "--budget", "3"}).out,
              mentions("4 settings", "Mean of 2 spaces", "3   0.500   0.500"));
  EXPECT_THAT(run_tool({"replay", path, "--budget", "0"}).err, mentions("--budget is 0"));
}

TEST(Replay, NeitherUntriedTimesNorRowOrderReachAStrategy) {
  std::vector<Evaluation> rows;
  for (std::uint32_t i = 0; i < 100; ++i) rows.push_back({{i / 10, i % 10}, 1.0 + (i * 37) % 101});
  const std::vector<Axis> axes(2, {"knob", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}});
  const std::vector<std::size_t> tried = RecordedSpace(axes, rows).replay(model_search(), 15, 1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (std::count(tried.begin(), tried.end(), i) == 0) rows[i].time = 0.001;
  }
  std::reverse(rows.begin(), rows.end());
  std::vector<std::size_t> again = RecordedSpace(axes, rows).replay(model_search(), 15, 1);
  for (std::size_t& row : again) row = rows.size() - 1 - row;
  EXPECT_EQ(again, tried);
}

TEST(Replay, NamesTheLineAndCauseOfABadSpace) {
  const auto error = [](const std::string& more) {
    return error_of(read_recorded_space(TextSource::memory(small_space + more, "space.csv")));
  };
  EXPECT_THAT(error("128.0,row,3,ok"), mentions("space.csv", "6", "same setting is on line 2"));
  EXPECT_THAT(error("12x,row,3,ok"), mentions("block", "not a number"));
  EXPECT_THAT(error("nan,row,3,ok"), mentions("block", "not finite"));
  EXPECT_THAT(error("32,7,3,ok"), mentions("layout", "mixes"));
  EXPECT_THAT(error("32,,3,ok"), mentions("layout", "no value"));
  EXPECT_THAT(error("32,row,0,ok"), mentions("time_ms", "positive"));
  EXPECT_THAT(error("32,row,3,okay"), mentions("status", "okay"));
  EXPECT_THAT(error_of(read_recorded_space(TextSource::memory("a,time_ms,status\n"))),
              mentions("no row"));
}

TEST(Replay, TheDefaultFarOutdoesRandomOnAMeasuredSpace) {
  const std::string path = shared_path("data/search-spaces/dedispersion_mi250x.csv.gz");
  SKIP_WITHOUT(path);
  const auto median = [&](const std::string& strategy) {
    const std::string out =
        run_tool({"replay", path, "--budget", "50", "--seeds", "9", "--strategy", strategy}).out;
    return std::stod(out.substr(out.rfind(" 50 ") + 4));
  };
  EXPECT_GT(median("model"), 0.98);
  EXPECT_LT(median("random"), 0.95);
}

}  // namespace
}  // namespace kernsel::test
