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
  EXPECT_EQ(must(named_device("gfx942:72")).xcd_count, 0U);
  EXPECT_EQ(must(named_device("sm_90:132")).name(), "sm_90:132");
}

TEST(NamedDevice, TakesWhatRocminfoAndNvidiaSmiPrint) {
  for (const auto& [printed, name] : {
           std::pair("AMD Instinct MI300X VF", "gfx942:304"),
           {"AMD Instinct MI300A Accelerator", "gfx942:228"},
           {"AMD Instinct MI308X HF", "gfx942:80"},
           {"AMD Instinct MI355X VF", "gfx950:256:0x75a3"},
           {"AMD Instinct MI250X / MI250", "gfx90a"},
           {"AMD Instinct MI250X/MI250", "gfx90a"},
           {"AMD Radeon AI PRO R9700          ", "gfx1201:32"},
           {"AMD Radeon PRO W7900 Dual Slot", "gfx1100:48"},
           {"Radeon 8060S Graphics", "gfx1151:20"},
           {"amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-", "gfx942"},
           {"NVIDIA H100 80GB HBM3", "sm_90:132:0x2330"},
           {"NVIDIA H200", "sm_90:132:0x2335"},
       }) {
    EXPECT_EQ(must(named_device(printed)).name(), name);
  }
  EXPECT_EQ(must(named_device("mi308x")).xcd_count, 4U);
  EXPECT_THAT(error_of(named_device("AMD Radeon Graphics")), mentions("unknown device"));
}

TEST(Device, OneModelIsOneDevice) {
  const auto same = [](const Device& a, const Device& b) {
    EXPECT_EQ(detail::is_same_model(a, b), detail::is_same_model(b, a));
    return detail::is_same_model(a, b);
  };
  const auto named = [](const char* name) { return must(named_device(name)); };
  EXPECT_TRUE(same(named("gfx942:304"), named("gfx942:304:0x74a1")));
  EXPECT_TRUE(same(named("gfx942:304:0x74b5"), named("gfx942:304:0x74a1")));
  EXPECT_TRUE(same(named("mi355x"), named("gfx950:256:0x75b3")));
  EXPECT_FALSE(same(named("mi355x"), named("mi350x")));
  EXPECT_FALSE(same(named("mi300x"), named("mi300a")));
  EXPECT_FALSE(same(named("gfx90a:104"), named("gfx908:104")));
  EXPECT_FALSE(same(named("h100"), named("h200")));

  // As release 0.1.0 stored them, with no chip id and 48 KiB of LDS.
  const Device old_h100{"sm_90", 132, 0, 1, 48 << 10, 32, 50 << 20, 1'980'000, 2'619'000};
  const Device old_h200{"sm_90", 132, 0, 1, 48 << 10, 32, 60 << 20, 1'980'000, 3'201'000};
  const Device h100{"sm_90", 132, 0x2330, 1, 227 << 10, 32, 50 << 20, 1'980'000, 2'619'000};
  EXPECT_TRUE(same(old_h100, h100));
  EXPECT_TRUE(same(old_h200, named("h200")));
  EXPECT_FALSE(same(old_h200, h100));
  EXPECT_FALSE(same(old_h200, old_h100));
  EXPECT_FALSE(same(old_h100, named("h200")));
}

TEST(NamedDevice, NamesTheMistake) {
  EXPECT_THAT(error_of(named_device("mi300z")), mentions("mi300z", "did you mean"));
  EXPECT_THAT(error_of(named_device("gfx90a:many")), mentions("'many'", "CU count"));
  EXPECT_THAT(error_of(named_device("gfx90a:0")), mentions("'0'"));
  EXPECT_THAT(error_of(named_device("")), mentions("unknown device"));
}

}  // namespace kernsel::test
