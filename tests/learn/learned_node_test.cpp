#include <nlohmann/json.hpp>

#include <kernsel/formats/library_json.hpp>
#include <kernsel/tensile/read_library.hpp>

#include "learn/helpers.hpp"
#include "support/files.hpp"

namespace kernsel::test {
namespace {

using Json = nlohmann::json;
using ::testing::ElementsAre;

/// One tree: `small` up to n = 1024, which is 10 octaves of 256, and `large` above.
Json one_split() {
  return Json::parse(R"({
    "type": "learned", "solutions": ["small", "large"], "features": [["log", "n"]],
    "measured": {"kinds": [], "sizes": ["n"],
                 "rows": [{"kind": [], "least": [1], "greatest": [4096], "product": [1, 4096]}]},
    "forest": {"trees": 1, "nodes": [0, 255, 255], "thresholds": [35328],
               "leaves": [168, 128, 128, 148], "step": 0.01, "base": [0.5, 0.5]}})");
}

Result<Library<AnyProblem>> library_around(const Json& node) {
  static const Json frame = Json::parse(must(library_json(
      must(build_library(Schema{"", {{"n"}}}, {"small", "large"}, nodes::single("small"))))));
  Json file = frame;
  file["root"] = node;
  const TemporaryFolder folder;
  return read_library<AnyProblem>(folder.write("library.json", file.dump()));
}

TEST(LearnedNode, AddsItsLeavesToTheBase) {
  const auto library = must(library_around(one_split()));
  EXPECT_THAT(ranking_for(library, {{1024}}), ElementsAre("small", "large"));
  EXPECT_THAT(ranking_for(library, {{1030}}), ElementsAre("large", "small"));
  EXPECT_FLOAT_EQ(best_for(library, {{1024}}).confidence, 0.9F);
  EXPECT_FLOAT_EQ(best_for(library, {{4096}}).confidence, 0.7F);
  EXPECT_FLOAT_EQ(best_for(library, {{8192}}).confidence, 0.35F);
}

TEST(LearnedNode, ADamagedOneIsRefusedWithThePlace) {
  const std::vector<std::array<const char*, 3>> faults{
      {"/forest/trees", "0", "'trees' is 0"},
      {"/forest/trees", "2", "'nodes' must hold"},
      {"/forest/nodes", "[255, 0, 255]", "node 1 is no root"},
      {"/forest/nodes/0", "1", "tests feature 1"},
      {"/forest/leaves", "[1, 2, 3]", "'leaves' has 3 values"},
      {"/forest/thresholds/0", "-1", "'thresholds' is -1"},
      {"/solutions", R"(["small"])", "2 scores for 1 solutions"},
      {"/solutions/1", R"("small")", "twice"},
      {"/features/0", R"(["log", "m"])", "features[0]: the problem has no field 'm'"},
      {"/features/0", R"(["ratio", "n"])", "3 items"},
      {"/features/0", R"(["square", "n"])", "must be one of"},
      {"/measured/rows/0/least", "[]", "measured.rows[0]"},
      {"/forest", "null", "needs a 'forest' or an 'mlp'"}};
  for (const auto& [place, value, cause] : faults) {
    Json node = one_split();
    node[Json::json_pointer(place)] = Json::parse(value);
    EXPECT_THAT(error_of(library_around(node)), mentions(cause));
  }
}

TEST(LearnedNode, BothFormsOfALibraryGiveTheSameAnswers) {
  LearnOptions options = using_model(Model::forest);
  options.features = {"ceil(rows / 32)"};
  const auto library = must(learn(tiled_timings(20), options));
  const TemporaryFolder folder;
  const std::string json = folder.write("library.json", must(library_json(library)));
  const std::string binary = folder.write("library.kernsel", must(library_bytes(library)));
  for (const std::string& path : {json, binary}) {
    const auto loaded = must(read_library<AnyProblem>(path));
    EXPECT_TRUE(must(library_json(loaded)) == contents_of(json)) << path;
    for (const AnyProblem& problem : tiled_timings(30).problems) {
      EXPECT_EQ(ranking_for(loaded, problem), ranking_for(library, problem));
    }
  }
}

TEST(LearnedNode, AFileOfTheFirstVersionKeepsItsAnswers) {
  const auto library =
      must(load_library<Tiled>(KERNSEL_SOURCE_DIR "/tests/samples/learned_v1.kernsel"));
  EXPECT_THAT(ranking_for(library, {false, 3000, 50}, 2), ElementsAre("tile_32x8", "tile_32x32"));
  EXPECT_NEAR(best_for(library, {true, 700, 1500}).fitness, -0.995046, 1e-5);
}

/// Whether the formula exceeds 4 at n, as told by a tree that splits there.
Result<bool> exceeds_four(const std::string& formula, std::int64_t n) {
  Json node = one_split();
  node["features"][0] = {"formula", formula};
  KERNSEL_ASSIGN(const auto library, library_around(node));
  return pick_for(library, n) == "large";
}

TEST(Formula, FollowsTheRulesOfArithmetic) {
  for (const char* four : {"n - 4 - 2", "n / 5 * 2", "2 + n % 4", "(n + 2) / 3", " ceil( n/3 ) ",
                           "floor(n * 9 / 20)", "min(n, 4)", "max(3, n - 2 * 3)"}) {
    EXPECT_FALSE(must(exceeds_four(four, 10))) << four;
    EXPECT_TRUE(must(exceeds_four(fmt::format("{} + 1/10", four), 10))) << four;
  }
  EXPECT_TRUE(must(exceeds_four("1 / n", 0)));
  EXPECT_FALSE(must(exceeds_four("n / n", 0)));
  EXPECT_FALSE(must(exceeds_four("0 - n", 100)));
}

TEST(Formula, AMistakeIsNamed) {
  std::string deepest = "n";
  for (int i = 0; i < 32; ++i) deepest = fmt::format("1+1*min(9,1+1*{})", deepest);
  EXPECT_TRUE(must(exceeds_four(deepest, 1)));
  const std::vector<std::pair<std::string, const char*>> mistakes{
      {"", "at the end"},
      {"n n", "an operator at 'n'"},
      {"(n", "expected ')'"},
      {"min(n)", "expected ','"},
      {"sqrt(n)", "unknown function 'sqrt'"},
      {"1.5 * n", "write 3/2"},
      {"(" + deepest + ")", "more than 32 deep"},
      {std::string(2000, 'n'), "may have 1024"}};
  for (const auto& [formula, cause] : mistakes) {
    EXPECT_THAT(error_of(exceeds_four(formula, 1)), mentions(cause));
  }
}

}  // namespace
}  // namespace kernsel::test
