#include <kernsel/knobs/engine.hpp>
#include <kernsel/knobs/sweep.hpp>

#include "support/results.hpp"

// The examples of docs/engines.md.

namespace manual {
namespace {

using kernsel::test::error_of;
using kernsel::test::mentions;
using kernsel::test::must;

struct Product {
  int m = 0;
  static constexpr auto describe() {
    return kernsel::problem("product", kernsel::size("m", &Product::m));
  }
};

using Args = std::string*;
using hipStream_t = void*;

template <int Tile>
void run_tiles(Args args, hipStream_t /*stream*/, float* /*partial_sums*/, int split_k) {
  *args = fmt::format("{}/{}", Tile, split_k);
}

struct Knobs {
  int tile;
  int split_k;
};

constexpr auto tiles = kernsel::constants<64, 128>;

kernsel::Status launch(const Product& /*product*/, Args args, hipStream_t stream,
                       kernsel::Workspace workspace, const Knobs& knobs) {
  return kernsel::with_constant(tiles, knobs.tile, [&](auto tile) {
    run_tiles<tile>(args, stream, workspace.as<float>(), knobs.split_k);
  });
}

kernsel::Engine<Product, Args> tiled_engine() {
  return kernsel::engine<Product, Args>("tiled")
      .knob("tile", &Knobs::tile, tiles)
      .knob("split_k", &Knobs::split_k, {1, 2, 4})
      .require("only small tiles split",
               [](const Knobs& k) { return k.split_k == 1 || k.tile == 64; })
      .applies_if("m fills a tile", [](const Product& p, const Knobs& k) { return p.m >= k.tile; })
      .needs([](const Product& p, const Knobs& k) {
        return kernsel::Needs{sizeof(float) * static_cast<unsigned>(p.m * (k.split_k - 1))};
      })
      .launch(launch);
}

TEST(EnginesManual, EachKnobReachesItsMember) {
  const auto tiled = tiled_engine();
  std::string seen;
  must(must(tiled.prepare({}, must(tiled.info().parse_solution("tiled[split_k=4,tile=64]"))))(
      {64}, &seen, nullptr, {}));
  EXPECT_EQ(seen, "64/4");
  EXPECT_THAT(error_of(kernsel::with_constant(tiles, 96, [](auto) {})),
              mentions("no kernel is compiled"));
}

TEST(EnginesManual, ASweepsFaultsAreAllFound) {
  const kernsel::SweepSpec sweep{"tiled", {{"tile", {64, 96}}}, {{"splitk", 2}}};
  const kernsel::ValidatedSweep validated =
      kernsel::validate_sweep_spec(sweep, tiled_engine().info());
  ASSERT_EQ(validated.errors.size(), 2U);
  EXPECT_THAT(validated.errors[1].message, mentions("split_k"));
}

}  // namespace
}  // namespace manual
