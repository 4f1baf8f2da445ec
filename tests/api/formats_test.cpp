#include "user.hpp"

namespace user {

TEST(Api, LibraryForms) {
  const TemporaryFolder folder;
  const Library<Rows> library = must(build_library<Rows>({"plain"}, nodes::single("plain")));
  const std::string path = folder.write("a.json", must(library_json(library, mi210)));
  EXPECT_TRUE(must(read_library<Rows>(path)).solution_by_name("plain"));
}

TEST(Api, OverrideFiles) {
  const TemporaryFolder folder;
  const std::string path = folder.path("pins.json");
  const OverrideRule rule = must(override_for(Rows{4, 8}, mi210, tiled().info(), "tiled[split=2]"));
  EXPECT_EQ(must(write_overrides(path, {rule}, OverrideWriteOptions{2, true})).written, 1U);
  EXPECT_EQ(must(read_overrides(path)).rules.at(0).engine, "tiled");
  EXPECT_THAT(must(parse_overrides(kernsel::test::contents_of(path), "pins")).rules, SizeIs(1));
}

TEST(Api, Workloads) {
  const TextSource gemms = TextSource::memory("m,n,k\n8,16,32\n8,16,32\n", "gemms");
  const WorkloadOptions options{Layout::blas, DataType::f16};
  EXPECT_THAT(must(read_gemm_list(gemms, options)), SizeIs(2));
  EXPECT_EQ(must(read_workload({gemms}, options)).entries.at(0).calls, 2U);
  EXPECT_EQ(gemm_text(must(read_problems(gemms, options)).at(0)), "NN 8x16x32 f16");

  const TemporaryFolder folder;
  const std::string path = folder.write("rows.csv", "rows,columns,type,pitch\n1,2,f16,0\n");
  EXPECT_EQ(must(read_problem_list(schema_of<Rows>(), path)).at(0).line, 2U);
  EXPECT_EQ(must(read_workload_of(schema_of<Rows>(), {path})).entries.at(0).work, 2);
  EXPECT_EQ(must(read_problems<Rows>(path)).at(0).type, 1);
}

TEST(Api, Tables) {
  const std::string csv = "n,odd,variant,time_us\n3,1,plain,1.5\n";
  const TimingTable table = must(read_timing_table(TextSource::memory(csv), {"odd"}));
  EXPECT_EQ(timing_table_csv(table, TimingRows::timed), csv);
  EXPECT_THAT(must(read_timing_table_of(table.schema, TextSource::memory(csv))).entries, SizeIs(1));
  const auto space = TextSource::memory("block,time_ms,status\n8,1,ok\n16,2,ok\n");
  EXPECT_THAT(must(read_recorded_space(space)).rows(), SizeIs(2));
}

}  // namespace user
