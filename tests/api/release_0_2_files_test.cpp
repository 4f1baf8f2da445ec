#include <kernsel/workload/timings.hpp>

#include "members.hpp"

namespace user {

static_assert(static_cast<int>(DataType::e8_swizzled) == 21);
static_assert(static_cast<int>(TimeUnit::s) == 0 && static_cast<int>(TimeUnit::ms) == 1 &&
              static_cast<int>(TimeUnit::us) == 2 && static_cast<int>(TimeUnit::ns) == 3 &&
              static_cast<int>(TimeUnit::rate) == 4);

TEST(ApiMembers, AddedToFiles) {
  using Names = std::vector<std::string>;
  Members<WorkloadOptions>()
      .then<Logger>(&WorkloadOptions::logger)
      .then<bool>(&WorkloadOptions::type_is_known);
  Members<WorkloadFacts>()
      .then<std::uint64_t>(&WorkloadFacts::other_functions)
      .then<std::uint64_t>(&WorkloadFacts::convolutions)
      .then<bool>(&WorkloadFacts::has_several_builds);
  Members<TimingOptions>()
      .then<Names>(&TimingOptions::kinds)
      .then<Names>(&TimingOptions::sizes)
      .then<Names>(&TimingOptions::knobs)
      .then<Names>(&TimingOptions::ignored)
      .then<std::string>(&TimingOptions::solution)
      .then<Names>(&TimingOptions::times)
      .then<std::optional<TimeUnit>>(&TimingOptions::unit)
      .then<std::vector<std::pair<std::string, std::string>>>(&TimingOptions::where)
      .then<std::optional<Schema>>(&TimingOptions::schema)
      .then<Logger>(&TimingOptions::logger);
}

TEST(Api, TimingsAndConvolutions) {
  const TemporaryFolder folder;
  const std::string path = folder.write("t.csv", "n,width,ms\n8,1,0.5\n8,2,0.25\n");
  const auto read = [&]() -> Result<TimingTable> {
    kernsel::TimingOptions options;
    options.knobs = {"width"};
    KERNSEL_ASSIGN(kernsel::TimingTable timings, kernsel::read_timings({path}, options));
    return timings;
  };
  EXPECT_EQ(must(read()).solutions.at(1), "kernel[width=2]");
  EXPECT_TRUE(convolution_schema().position("filter_h"));
}

}  // namespace user
