#include "helpers.hpp"

// The H cases are those of TensileLite's own tests of chip ids and CU counts.

namespace kernsel::test {

constexpr std::uint32_t mi350 = 0x75a0;
constexpr std::uint32_t mi355 = 0x75a3;
constexpr std::uint32_t spx = 256;
constexpr std::uint32_t cpx = 64;
constexpr std::uint32_t any = 0;

static nodes::HardwareRow row(std::uint32_t chip, std::uint32_t cus, const nodes::Names& names) {
  DeviceCondition device{"gfx950", cus};
  if (chip != any) device.chip_ids = {chip};
  return {device, singles(names)};
}

static Selector<Shape> on(const Device& device, const std::vector<nodes::HardwareRow>& rows,
                          std::optional<bool> borrow = false) {
  SelectOptions options;
  options.borrow = borrow;
  return selector_of(nodes::hardware(rows, nodes::RowOrder::as_given), {}, device, options);
}

static Device gfx950(std::uint32_t chip, std::uint32_t cus = spx) {
  return testing::device("gfx950", cus, chip);
}

/// The picks of 350 SPX, 355 SPX, 350 CPX and 355 CPX. Neither sorting nor borrowing changes them.
static std::vector<std::string> picks(const std::vector<nodes::HardwareRow>& rows) {
  std::vector<std::string> names;
  for (const Device& device :
       {gfx950(mi350), gfx950(mi355), gfx950(mi350, cpx), gfx950(mi355, cpx)}) {
    names.push_back(best_name(on(device, rows)));
    EXPECT_EQ(best_name(selector_of(nodes::hardware(rows), {}, device)), names.back());
  }
  return names;
}

TEST(Hardware, H1) {
  EXPECT_THAT(
      picks({row(mi355, spx, {"O350"}), row(mi350, spx, {"E350", "O350"}),
             row(mi355, any, {"O350"}), row(mi350, any, {"O350"}), row(any, any, {"O350"})}),
      ElementsAre("E350", "O350", "O350", "O350"));
}

TEST(Hardware, H2) {
  EXPECT_THAT(
      picks({row(mi355, spx, {"E355", "O350"}), row(mi350, spx, {"E350", "O350"}),
             row(mi355, any, {"O350"}), row(mi350, any, {"O350"}), row(any, any, {"O350"})}),
      ElementsAre("E350", "E355", "O350", "O350"));
}

TEST(Hardware, H3) {
  EXPECT_THAT(
      picks({row(mi355, spx, {"E355", "O355"}), row(mi350, spx, {"E350", "O350"}),
             row(mi355, any, {"O355"}), row(mi350, any, {"O350"}), row(any, any, {"O350"})}),
      ElementsAre("E350", "E355", "O350", "O355"));
}

TEST(Hardware, H4) {
  EXPECT_THAT(picks({row(mi355, spx, {"E355", "O355"}), row(mi350, spx, {"E350", "O350"}),
                     row(mi355, cpx, {"C355", "O355"}), row(mi355, any, {"O355"}),
                     row(mi350, any, {"O350"}), row(any, any, {"O350"})}),
              ElementsAre("E350", "E355", "O350", "C355"));
}

TEST(Hardware, H5) {
  EXPECT_THAT(picks({row(mi350, spx, {"E350", "O350"}), row(mi350, any, {"O350"}),
                     row(any, any, {"O350"})}),
              ElementsAre("E350", "O350", "O350", "O350"));
}

TEST(Hardware, H6) {
  EXPECT_THAT(picks({row(mi350, spx, {"E350", "O350"}), row(mi350, cpx, {"C350", "O350"}),
                     row(mi350, any, {"O350"})}),
              ElementsAre("E350", "E350", "C350", "C350"));
}

TEST(Hardware, H7CuCountsAreStrict) {
  const std::vector rows{row(any, spx, {"spx"}), row(any, cpx, {"cpx"}), row(mi350, any, {"both"})};
  EXPECT_THAT(top_names(on(gfx950(mi350, spx), rows)), ElementsAre("spx", "both"));
  EXPECT_THAT(top_names(on(gfx950(mi350, cpx), rows)), ElementsAre("cpx", "both"));
}

TEST(Hardware, H8ChipIdsAreForGfx950Only) {
  const std::vector<nodes::HardwareRow> rows{{{"", any, {mi350}}, nodes::single("chip")}};
  EXPECT_EQ(best_name(on(testing::device("gfx942", 304, mi350), rows)), "");
  EXPECT_EQ(best_name(on(gfx950(mi350), rows)), "chip");
}

TEST(Hardware, H9ARowMayNameSeveralChips) {
  const std::vector<nodes::HardwareRow> rows{
      {{"gfx950", any, {mi350, 0x75a2}}, nodes::single("tuned", Origin::exact)}};
  const auto origin = [&](std::uint32_t chip) {
    return must(on(gfx950(chip), rows).find_best_solution({})).origin;
  };
  EXPECT_EQ(origin(mi350), Origin::exact);
  EXPECT_EQ(origin(0x75a2), Origin::exact);
  EXPECT_EQ(origin(mi355), Origin::borrowed);
}

TEST(Hardware, H10AnUnknownChipGetsTheGeneralRow) {
  const std::vector rows{row(mi350, any, {"1"}), row(any, any, {"2"})};
  EXPECT_EQ(best_name(on(gfx950(mi350), rows)), "1");
  EXPECT_EQ(best_name(on(gfx950(0x1234), rows)), "2");
  EXPECT_EQ(best_name(on(gfx950(mi350), {row(0x1234, any, {"1"})})), "");
}

TEST(Hardware, H11AllJoinsEqualRows) {
  const auto selector = on(gfx950(mi350), {row(any, any, {"a"}), row(any, any, {"b"})});
  EXPECT_THAT(names_of(must(selector.find_all_solutions({}))), ElementsAre("a", "b"));
}

TEST(Hardware, ChipFallbackGoesOneWayAndAfterExactRows) {
  EXPECT_EQ(best_name(on(gfx950(mi355), {row(mi350, spx, {"E350"})})), "E350");
  EXPECT_EQ(best_name(on(gfx950(0x75b0), {row(mi350, spx, {"E350"})})), "E350");
  EXPECT_THAT(top_names(on(gfx950(mi355), {row(mi350, any, {"O350"}), row(mi355, any, {"O355"})})),
              ElementsAre("O355", "O350"));
  EXPECT_EQ(best_name(on(gfx950(mi350), {row(mi355, any, {"O355"})})), "");
}

TEST(Hardware, TheBuilderPutsParticularRowsFirst) {
  const NodeSpec leaf = nodes::single("s");
  const auto library =
      must(testing::library(nodes::hardware({{{}, leaf},
                                             {{"gfx950"}, leaf},
                                             {{"gfx942"}, leaf},
                                             row(mi350, cpx, {"s"}),
                                             row(mi350, spx, {"s"}),
                                             {{"gfx950", any, {mi355, mi350}}, leaf},
                                             row(mi355, cpx, {"s"}),
                                             row(mi355, spx, {"s"})})));
  EXPECT_EQ(must(library.outline())[0].description,
            "gfx950:256:0x75a3, gfx950:64:0x75a3, gfx950:0x75a3|0x75a0, gfx950:256:0x75a0, "
            "gfx950:64:0x75a0, gfx942, gfx950, any device");
}

TEST(Hardware, BorrowsFromTheNearestCuCount) {
  const std::vector<nodes::HardwareRow> rows{{{"gfx942", 304}, nodes::single("large")},
                                             {{"gfx942", 80}, nodes::single("small")},
                                             {{"gfx90a", 220}, nodes::single("other")},
                                             {{}, nodes::single("generic")}};
  const Selector<Shape> mi300a = on(testing::device("gfx942", 228), rows, std::nullopt);
  EXPECT_THAT(top_names(mi300a), ElementsAre("large", "generic"));
  EXPECT_EQ(must(mi300a.find_best_solution({})).origin, Origin::borrowed);
  EXPECT_THAT(top_names(on(testing::device("gfx942", 80), rows, true)),
              ElementsAre("small", "generic"));
  EXPECT_EQ(best_name(on(testing::device("gfx942", 228), rows, false)), "generic");
  EXPECT_EQ(best_name(on(testing::device("gfx1100", 48), rows, true)), "generic");
}

TEST(Hardware, ARowServesItsModelAndLendsToOtherChips) {
  const auto row_of = [](const char* name) {
    return nodes::HardwareRow{device_condition_of(must(named_device(name))),
                              nodes::single(name, Origin::exact)};
  };
  const auto answer = [](const char* device, const std::vector<nodes::HardwareRow>& rows) {
    const auto selector = on(must(named_device(device)), rows, std::nullopt);
    const Selection best = must(selector.find_best_solution({}));
    return fmt::format("{} {}", best.solution->name, name_of(best.origin));
  };
  EXPECT_EQ(answer("gfx950:256:0x75b3", {row_of("mi350x"), row_of("mi355x")}), "mi355x exact");
  EXPECT_EQ(answer("gfx950:256", {row_of("mi355x")}), "mi355x exact");
  EXPECT_EQ(answer("mi355x", {row_of("gfx950:256:0x75b3")}), "gfx950:256:0x75b3 exact");
  EXPECT_EQ(answer("mi350x", {row_of("mi355x")}), "mi355x borrowed");
  EXPECT_EQ(answer("gfx950:64:0x75a0", {row_of("mi355x"), row_of("mi350x")}), "mi350x borrowed");
  EXPECT_EQ(answer("h200", {row_of("h100"), row_of("h200")}), "h200 exact");
  EXPECT_EQ(answer("h100", {row_of("h200"), row_of("h100")}), "h100 exact");
  EXPECT_EQ(answer("h200", {row_of("h100")}), "h100 borrowed");
  EXPECT_EQ(answer("h200", {row_of("sm_90:132")}), "sm_90:132 exact");
}

TEST(Hardware, ABorrowedSolutionIsAdmittedAsOnItsOwnDevice) {
  SolutionSpec tuned("tuned");
  tuned.device = {"gfx942", 304};
  const NodeSpec root = nodes::hardware({{tuned.device, nodes::single("tuned")}});
  EXPECT_EQ(best_name(selector_of(root, {tuned}, testing::device("gfx942", 228))), "tuned");
}

}  // namespace kernsel::test
