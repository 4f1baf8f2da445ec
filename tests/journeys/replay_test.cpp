#include <nlohmann/json.hpp>

#include <kernsel/formats/timing_table_csv.hpp>

#include "journeys/world.hpp"

namespace kernsel::test {
namespace {

class Replay : public World {
 protected:
  /// Opaque names, with the knobs in columns. `edit` may change a time.
  static std::string table(
      const std::function<double(const std::string& cell, double)>& edit = {}) {
    std::string csv = "m,n,variant,knob_height,knob_width,time_us\n";
    std::set<AnyProblem> seen;
    for (const Shape& shape : some_shapes(40)) {
      for (int i = seen.insert(to_any(shape)).second ? 0 : 36; i < 36; ++i) {
        const Tile tile{1 << (i % 6), 8 << (i / 6), 1, 2};
        if (tile.width > 4 * shape.n) continue;
        const std::string cell = fmt::format("{},{},v{},", shape.m, shape.n, i);
        csv += fmt::format("{}{},{},{}\n", cell, tile.height, tile.width,
                           edit ? edit(cell, tile_us(shape, tile)) : tile_us(shape, tile));
      }
    }
    return csv;
  }

  ToolRun replay(const std::string& name, const std::string& csv,
                 std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"replay", folder.write(name + ".csv", csv), "--timings", "200",
                               "--seed", "3", "-o", folder.path(name + ".kernsel"), "--spent",
                               folder.path(name + "-spent.csv"), "--format", "json"});
    return run_tool(more);
  }
};

TEST_F(Replay, ATimeThatWasNotSpentChangesNothing) {
  const ToolRun first = replay("a", table());
  ASSERT_EQ(first.exit_code, 0) << first.err;
  EXPECT_GT(nlohmann::json::parse(first.out)["estimate"].get<double>(), 0.7);
  const std::string spent = contents_of(folder.path("a-spent.csv"));
  const std::size_t count = must(read_timing_table(folder.path("a-spent.csv"))).entries.size();
  EXPECT_LE(count, 200U);
  EXPECT_GT(count, 150U);
  const ToolRun second =
      replay("b", table([&](const std::string& cell, double time_us) {
               return spent.find("\n" + cell) == std::string::npos ? 1 / time_us : time_us;
             }));
  EXPECT_EQ(second.out, first.out);
  EXPECT_EQ(contents_of(folder.path("b-spent.csv")), spent);
  EXPECT_EQ(contents_of(folder.path("b.kernsel")), contents_of(folder.path("a.kernsel")));
}

TEST_F(Replay, CompilationsAreChargedAndLimited) {
  const std::string times =
      folder.write("compile.csv", "knob_height,compile_s\n1,10\n2,10\n4,10\n8,10\n16,10\n32,10\n");
  const ToolRun run = replay("a", table(), {"--compile-times", times, "--builds", "4"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const auto json = nlohmann::json::parse(run.out);
  EXPECT_LE(json["builds"].get<int>(), 4);
  EXPECT_GE(json["seconds"].get<double>(), 10 * json["builds"].get<int>());
  EXPECT_THAT(replay("b", table(),
                     {"--compile-times", folder.write("short.csv", "height,compile_s\n1,10\n")})
                  .err,
              mentions("no build time"));
  EXPECT_THAT(replay("b", table(), {"--baseline", "v99"}).err, mentions("v99"));
}

TEST_F(Replay, ASolutionThatWasTimedOnceIsNotFirstEverywhere) {
  std::string csv = "n,variant,time_us\n";
  for (int n = 1; n <= 40; ++n)
    csv += fmt::format("{0},small,{1}\n{0},large,{2}\n", 100 * n, 10 + n, 20 + n / 2.0);
  const std::string path = folder.write("once.csv", csv + "100,lucky,5\n");
  ASSERT_EQ(run_tool({"learn", path, "-o", folder.path("once.kernsel")}).exit_code, 0);
  const Selector<AnyProblem> selector(must(load_library<AnyProblem>(folder.path("once.kernsel"))),
                                      {});
  EXPECT_EQ(must(selector.find_best_solution({{{3950}}})).solution->name, "large");
}

TEST_F(Replay, ATableOfWinnersIsLearnedWithAWarning) {
  const std::string path =
      folder.write("winners.csv", "n,variant,time_us\n1,a,1\n10,a,2\n100,b,3\n1000,b,4\n");
  EXPECT_THAT(run_tool({"learn", path, "-o", folder.path("w.kernsel")}).out,
              mentions("only one solution"));
}

TEST_F(Replay, APriorGuidesASearchAndAShuffledOneIsIgnored) {
  const auto space = [&](const std::string& name, double device_units, unsigned shuffle) {
    std::string csv = "height,width,split,unroll,time_ms,status\n";
    std::mt19937 random(shuffle);
    const auto tile_at = [](unsigned long i) {
      return Tile{1 << (i % 6), 8 << (i / 6 % 6), 1 << (i / 36 % 6), 1 << (i / 216)};
    };
    for (unsigned i = 0; i < 864; ++i) {
      const Tile tile = tile_at(i);
      csv += fmt::format(
          "{},{},{},{},{},ok\n", tile.height, tile.width, tile.split, tile.unroll,
          tile_us({300, 9000}, tile_at(shuffle != 0 ? random() % 864 : i), device_units));
    }
    return folder.write(name, csv);
  };
  const std::string target = space("new.csv", 64, 0);
  const auto found = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"replay", target, "--budget", "6", "--seeds", "5"});
    const std::string out = run_tool(words).out;
    return std::stod(out.substr(out.rfind("   6  ") + 6));
  };
  EXPECT_GT(found({"--prior", space("old.csv", 48, 0)}), 0.9);
  EXPECT_LT(found({}), 0.9);
  EXPECT_EQ(found({"--prior", space("shuffled.csv", 48, 1)}), found({}));
}

}  // namespace
}  // namespace kernsel::test
