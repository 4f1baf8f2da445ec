#include "members.hpp"

namespace user {

TEST(ApiMembers, AddedToTimingTables) {
  Members<TimingTable>()
      .then<std::vector<std::uint32_t>>(&TimingTable::engine_versions)
      .then<std::vector<Setting>>(&TimingTable::settings);
  const std::string csv = "n,variant,knob_x,time_us\n8,a,1,2\n";
  const TimingTable table = must(read_timing_table(TextSource::memory(csv)));
  EXPECT_EQ(timing_table_csv(table, TimingRows::timed, KnobColumns::written), csv);
  EXPECT_NE(timing_table_csv(table, TimingRows::timed, KnobColumns::left_out), csv);
}

}  // namespace user
