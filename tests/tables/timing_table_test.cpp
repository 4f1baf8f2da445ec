#include <kernsel/formats/timing_table_csv.hpp>

#include "support/files.hpp"
#include "support/results.hpp"

namespace kernsel::test {
namespace {

Result<TimingTable> timings_in(std::string_view text, const std::vector<std::string>& kinds = {}) {
  return read_timing_table(TextSource::memory(text, "t.csv"), kinds);
}

TEST(TimingTableCsv, ReadsProblemsKindsAndFolds) {
  const TimingTable table =
      must(timings_in("Rows,Type,flag,variant,knob_x,time_us,fold\n"
                      "8,F32,7,slow,1,2.5,3\n16,bf16,0,slow,1,4,0\n8,f32,7,fast,2,1.5,3\n",
                      {"type", "FLAG"}));
  EXPECT_EQ(table.schema.names(Role::kind), (std::vector<std::string>{"type", "flag"}));
  ASSERT_EQ(table.problems.size(), 2U);
  EXPECT_EQ(table.schema.text(table.problems[0]), "rows=8 type=f32 flag=7");
  EXPECT_EQ(timing_table_csv(table),
            "rows,type,flag,variant,time_us,fold\n"
            "8,1,7,slow,2.5,3\n16,0,0,slow,4,0\n8,1,7,fast,1.5,3\n");
}

TEST(TimingTableCsv, FindsTheFieldsOnEitherSideOfVariant) {
  for (const char* csv :
       {",n,variant,time_us,note\n0,8,a,2,x\n", "time_us,knob_x,variant,n\n2,1,a,8\n"}) {
    EXPECT_EQ(timing_table_csv(must(timings_in(csv))), "n,variant,time_us\n8,a,2\n") << csv;
  }
}

TEST(TimingTableCsv, GivesARepeatedPairItsMedianTime) {
  const auto table = must(timings_in("n,variant,time_us\n1,a,90\n1,b,5\n1,a,2\n1,a,3\n"));
  EXPECT_EQ(timing_table_csv(table), "n,variant,time_us\n1,a,3\n1,b,5\n");
}

TEST(TimingTableCsv, KeepsOutcomesAndOddNamesThroughAFile) {
  const std::string csv =
      "n,variant,time_us,outcome\n1,'=1+1,3,timed\n1,t[a=1;b=2],50,dropped\n1,c,,failed\n";
  const Schema schema{"mine", {{"n", Role::size}}};
  const auto table = must(read_timing_table_of(schema, TextSource::memory(csv)));
  EXPECT_EQ(table.schema, schema);
  EXPECT_THAT(table.solutions, ::testing::ElementsAre("=1+1", "t[a=1,b=2]", "c"));
  EXPECT_EQ(timing_table_csv(table, TimingRows::all), csv);
  EXPECT_EQ(timing_table_csv(table), "n,variant,time_us\n1,'=1+1,3\n");
}

TEST(TimingTableCsv, NamesTheLineAndCauseOfAFault) {
  const auto fault = [](const std::string& rows) {
    return error_of(timings_in("n,variant,time_us,fold\n1,a,1,0\n" + rows));
  };
  EXPECT_THAT(fault("2,a,fast,0\n"), mentions("t.csv, line 3", "time_us", "'fast'"));
  EXPECT_THAT(fault("2,a,0,0\n"), mentions("line 3", "positive"));
  EXPECT_THAT(fault("-2,a,1,0\n"), mentions("line 3", "'n'", "negative"));
  EXPECT_THAT(fault("T,a,1,0\n"), mentions("line 3", "kind"));
  EXPECT_THAT(fault("1,b,1,1\n"), mentions("line 3", "fold 1", "fold 0"));
  EXPECT_THAT(error_of(timings_in("n,variant\n1,a\n")), mentions("line 1", "time_us"));
  EXPECT_THAT(error_of(timings_in("n,variant,time_us\n")), mentions("no rows"));
  EXPECT_THAT(error_of(timings_in("variant,time_us\na,1\n")), mentions("before 'variant'"));
  EXPECT_THAT(error_of(timings_in("dtype,variant,time_us\n1,a,1\n", {"dtyp"})),
              mentions("mean 'dtype'"));
}

TEST(TimingTableCsv, ReadsAPublishedTable) {
  const std::string path = shared_path("data/timings/spmv_mi250x.csv.gz");
  SKIP_WITHOUT(path);
  const TimingTable table = must(read_timing_table(path));
  EXPECT_EQ(table.problems.size(), 2403U);
  EXPECT_EQ(table.folds.size(), 2403U);
  EXPECT_EQ(table.solutions.size(), 10U);
  EXPECT_EQ(table.entries.size(), 22204U);
}

}  // namespace
}  // namespace kernsel::test
