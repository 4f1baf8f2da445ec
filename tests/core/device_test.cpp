#include <kernsel/core/named_device.hpp>

#include "support/results.hpp"

namespace kernsel::test {

TEST(NamedDevice, KnowsProducts) {
  const Device mi300x = must(named_device("mi300x"));
  EXPECT_EQ(mi300x.name(), "gfx942:304");
  EXPECT_EQ(mi300x.xcd_count, 8U);
  EXPECT_EQ(mi300x.wavefront, 64U);
  EXPECT_EQ(must(named_device("AMD Instinct MI300A")).xcd_count, 6U);
  EXPECT_EQ(must(named_device("MI355X")).name(), "gfx950:256:0x75a3");
  EXPECT_EQ(must(named_device("mi355x")).lds_bytes, 160U * 1024);
  EXPECT_EQ(must(named_device("RX 7900 XTX")).name(), "gfx1100:48");
}

TEST(NamedDevice, ReadsArchitectures) {
  EXPECT_EQ(must(named_device("gfx90a:104")).cu_count, 104U);
  EXPECT_EQ(must(named_device("gfx950:sramecc+:xnack-")).name(), "gfx950");
  EXPECT_EQ(must(named_device("gfx942:80")).xcd_count, 0U);
  EXPECT_EQ(must(named_device("sm_90:132")).name(), "sm_90:132");
}

TEST(NamedDevice, NamesTheMistake) {
  EXPECT_THAT(error_of(named_device("mi300z")), mentions("mi300z", "did you mean"));
  EXPECT_THAT(error_of(named_device("gfx90a:many")), mentions("'many'", "CU count"));
  EXPECT_THAT(error_of(named_device("gfx90a:0")), mentions("'0'"));
  EXPECT_THAT(error_of(named_device("")), mentions("unknown device"));
}

}  // namespace kernsel::test
