#include <kernsel/knobs/engine.hpp>

#include "support/results.hpp"

namespace kernsel::test {
namespace {

struct Product {
  int m = 0;
  int k = 0;
};

struct Queue {};

/// What a launch was given.
struct Seen {
  std::string knobs;
  Queue* stream = nullptr;
  void* workspace = nullptr;
};

template <int TileM, int TileN>
void run_tiles(Seen* seen, Queue* stream, float* partial_sums, int split_k) {
  static_assert(TileM * TileN <= 8192, "this combination must not be compiled");
  *seen = {fmt::format("{}x{}/{}", TileM, TileN, split_k), stream, partial_sums};
}

Engine<Product, Seen*> tiled_engine() {
  return kernsel::engine<Product, Seen*>("tiled")
      .version(2)
      .knob("tile_m", kernsel::constants<64, 128>)
      .knob("tile_n", kernsel::constants<64, 128>)
      .compile_if([](int tile_m, int tile_n) { return tile_m * tile_n <= 8192; })
      .knob("split_k", {1, 2, 4})
      .require("only square tiles split",
               [](int tile_m, int tile_n, int split_k) { return split_k == 1 || tile_m == tile_n; })
      .applies_if([](const Product& product, const kernsel::Device& device, int tile_m, auto...) {
        return product.m >= tile_m && device.wavefront == 64;
      })
      .needs([](const Product& product, int, int, int split_k) {
        kernsel::Needs needs;
        needs.workspace = sizeof(float) * static_cast<unsigned>(product.m * (split_k - 1));
        return needs;
      })
      .alignment(16)
      .launch([](const Product&, Seen* seen, Queue* stream, kernsel::Workspace workspace,
                 auto tile_m, auto tile_n, int split_k) {
        run_tiles<tile_m, tile_n>(seen, stream, workspace.as<float>(), split_k);
      });
}

TEST(Engine, EachValidSettingReachesItsOwnInstance) {
  const auto tiled = tiled_engine();
  const Space space = tiled.info().space();
  std::vector<std::string> launched;
  for (std::uint64_t index = 0; index < space.size(); ++index) {
    const auto launcher = tiled.prepare({}, space[index]);
    if (!launcher) continue;
    Seen seen;
    Queue stream;
    float memory = 0;
    must((*launcher)({}, &seen, &stream, {&memory, 4}));
    EXPECT_EQ(seen.stream, &stream);
    EXPECT_EQ(seen.workspace, &memory);
    launched.push_back(seen.knobs);
  }
  EXPECT_THAT(launched,
              ::testing::ElementsAre("64x64/1", "64x64/2", "64x64/4", "64x128/1", "128x64/1"));
}

TEST(Engine, BrokenConstraintsAreNamed) {
  const EngineInfo info = tiled_engine().info();
  EXPECT_THAT(error_of(info.parse_solution("tiled[tile_m=128,tile_n=128]")),
              mentions("compile_if"));
  EXPECT_THAT(error_of(info.parse_solution("tiled[tile_m=128,split_k=2]")),
              mentions("only square tiles split"));
}

TEST(Engine, NeedsDependOnProblemDeviceAndKnobs) {
  const auto tiled = tiled_engine();
  Device device;
  const Setting split = must(tiled.info().parse_solution("tiled[split_k=4]"));
  EXPECT_FALSE(tiled.needs({100, 1}, device, split));
  device.wavefront = 64;
  EXPECT_FALSE(tiled.needs({63, 1}, device, split));
  const Needs needs = tiled.needs({100, 1}, device, split).value();
  EXPECT_EQ(std::pair(needs.workspace, needs.alignment), std::pair(std::uint64_t{1200}, 16U));
}

TEST(Engine, KnobsOfEveryTypeArriveAndARefusalComesBack) {
  enum class Order { rows, columns };
  const auto mixed =
      engine<Product, Seen*>("mixed")
          .knob("order", constants<Order::rows, Order::columns>)
          .by_default(Order::columns)
          .knob("ratio", {0.25, 0.5})
          .knob("mode", {"fast", "exact"})
          .by_default("exact")
          .knob<int>({"depth", 3, IntegerRange{1, 9}})
          .deprecated()
          .launch([](const Product& product, Seen* seen, Queue*, auto order, double ratio,
                     const std::string& mode, int depth) -> Status {
            if (product.k == 0) return fail(ErrorCode::refused, "nothing to do");
            seen->knobs = fmt::format("{} {} {} {}", order == Order::columns, ratio, mode, depth);
            return {};
          });
  const auto launcher = must(mixed.prepare({}, mixed.info().default_setting()));
  Seen seen;
  must(launcher({1, 1}, &seen, nullptr, {}));
  EXPECT_EQ(seen.knobs, "true 0.25 exact 3");
  EXPECT_EQ(launcher({1, 0}, &seen, nullptr, {}).error().code(), ErrorCode::refused);
  EXPECT_EQ(mixed.info().space().size(), 8U);
}

TEST(Engine, AFaultyDescriptionNeverLaunches) {
  const auto faulty = engine<Product, Seen*>("faulty")
                          .knob("rows", {1, 2})
                          .by_default(3)
                          .launch([](const Product&, Seen*, Queue*, int) {});
  EXPECT_THAT(error_of(faulty.prepare({}, {})), mentions("'faulty'", "default", "'rows'"));
}

}  // namespace
}  // namespace kernsel::test
