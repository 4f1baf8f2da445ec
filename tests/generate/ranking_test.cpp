#include <nlohmann/json.hpp>

#include <kernsel/formats/library_json.hpp>
#include <kernsel/learn/learn.hpp>
#include <kernsel/results/winners.hpp>
#include <kernsel/tensile/read_library.hpp>

#include "generated.hpp"
#include "learn/helpers.hpp"
#include "support/stores.hpp"

namespace kernsel::test {
namespace {

class GeneratedModel : public testing::TestWithParam<Model> {};

TEST_P(GeneratedModel, RanksAsTheLibraryDoes) {
  TimingTable table = tiled_timings(120);
  LearnOptions options = using_model(GetParam());
  options.features = {"ceil(rows / 128) * ceil(columns / 32) % 64 - 20"};
  const auto library = must(learn(table, options));
  EXPECT_GT(expect_same_rankings(library, problems_around(table.problems)), 20U);
}

INSTANTIATE_TEST_SUITE_P(Learned, GeneratedModel,
                         testing::Values(Model::nearest, Model::forest, Model::mlp,
                                         Model::ensemble),
                         [](const auto& each) { return std::string(name_of(each.param)); });

TEST(Generated, TheKnobModelRanksAsTheLibraryDoes) {
  TimingTable table = tiled_timings(40);
  table.device = {"gfx90a", 64};
  for (std::uint32_t tile = 0; tile < tile_count; ++tile) {
    table.solutions[tile] =
        fmt::format("tiled[height={},width={}]", tile_height(tile), tile_width(tile));
  }
  LearnOptions options = using_model(Model::knobs);
  options.baseline = table.solutions[4];
  const auto library = must(learn(table, options));
  EXPECT_THAT(must(library_json(library)), mentions("\"baseline\"", "\"least\""));
  EXPECT_GT(expect_same_rankings(library, problems_around(table.problems), {table.device}), 20U);
}

TEST(Generated, EachDeviceHasItsOwnRowsOrBorrows) {
  std::vector<TimingTable> tables{tiled_timings(12, 1), tiled_timings(12, 2), tiled_timings(12, 3)};
  tables[0].device = must(named_device("mi300x"));
  tables[1].device = must(named_device("mi350x"));
  std::reverse(tables[1].solutions.begin(), tables[1].solutions.end());
  tables[2].solutions[0] = "only_elsewhere";
  const auto library = must(learn(tables, using_model(Model::nearest)));
  const auto problems = problems_around(tables[0].problems, 60);
  expect_same_rankings(library, problems, {tables[1].device, tables[0].device, {}});

  SourceOptions others;
  for (const char* name : {"mi300a", "mi355x", "h100"})
    others.devices.push_back(must(named_device(name)));
  expect_same_rankings(library, problems, others.devices, others);
}

TEST(Generated, WinnersAnswerOnlyWhatWasTimed) {
  ResultsStore store = must(ResultsStore::in_memory());
  const ResultsScope scope = softmax_scope();
  std::vector<AnyProblem> measured;
  for (std::int64_t i = 0; i < 30; ++i) {
    measured.push_back({{i % 2, 8 * i + 1, 64}});
    must(store.record(scope, measured.back(), timed("simple", 15.5)));
    must(store.record(scope, measured.back(), timed("tiled", static_cast<double>(1 + i))));
  }
  const auto library = must(winners_library(store, scope));
  EXPECT_EQ(expect_same_rankings(library, problems_around(measured, 100), {scope.device}), 3U);
}

TEST(Generated, ABannedSolutionIsOfferedOnlyWhereItPassed) {
  TimingTable own = table_of({"risky", "safe"}, {{1, {1, 2}}, {2, {1, 2}}, {3, {1, 2}}});
  const TimingTable elsewhere = own;
  own.device = must(named_device("mi300x"));
  own.bans = {{"risky", 0, "gave a wrong output", "", {}, {{{2}}}}};
  // The device falls through to the rows for every device, which know of no ban.
  const auto library = must(learn(std::vector{own, elsewhere}, using_model(Model::nearest)));
  expect_same_rankings(library, {{{1}}, {{2}}, {{9}}}, {own.device, {}});
  const Selector<AnyProblem> selector(library, own.device);
  EXPECT_THAT(answers_of(selector, {{1}}), testing::StartsWith("safe \n"));
  EXPECT_THAT(answers_of(selector, {{2}}), testing::StartsWith("risky safe \n"));
}

TEST(Generated, AnAutotunedLibraryWithBansAndABaseline) {
  const auto library =
      must(read_library<AnyProblem>(KERNSEL_SOURCE_DIR "/tests/samples/autotuned_v1.kernsel"));
  const std::string json = must(library_json(library));
  EXPECT_THAT(json, mentions("\"baseline\"", "\"bans\""));
  const auto rows = nlohmann::json::parse(json)["root"]["rows"][0]["node"]["rows"];
  std::vector<AnyProblem> measured;
  for (const auto& entry : rows.at(1).at("node").at("entries"))
    measured.push_back({{entry[0].get<std::int64_t>(), entry[1].get<std::int64_t>()}});
  EXPECT_GT(
      expect_same_rankings(library, problems_around(measured), {must(named_device("mi300x"))}),
      50U);
}

const Schema shapes{"", {{"type", Role::kind, {"f16", "f32"}}, {"m"}, {"n"}}};

TEST(Generated, ConditionsAndTablesBuiltByHand) {
  Needs too_large;
  too_large.lds_bytes = 1U << 20U;
  const std::vector<SolutionSpec> solutions{
      {"a", field("m").multiple_of(3) || !(field("n") >= 16 && field("type") == "f32")},
      {"b", field("n").one_of({4, 8, 100}) || field("m") < INT64_MIN + 1},
      {"c", {}, too_large},
      "d",
      "e",
      "unused"};
  // Powers of two less one lie on a grid in log space, so that many distances tie.
  std::vector<nodes::Entry> grid;
  std::vector<AnyProblem> measured;
  for (std::int64_t i = 0; i < 81; ++i) {
    measured.push_back({{i / 3 % 2, (1 << i / 9) - 1, (1 << i % 9) - 1}});
    if (i % 2 == 1) {
      grid.push_back({{measured.back().values[1], measured.back().values[2]},
                      solutions[static_cast<std::size_t>(i * i / 7 % 5)].name});
    }
  }
  const NodeSpec root = nodes::problem_rows({
      {{}, nodes::exact({"n"}, {{{INT64_MIN}, "e"}, {{7}, "b"}, {{3}, "d"}, {{7}, "a"}})},
      {field("m") > 100,
       nodes::range({"m", "n"}, {{{-1, 200, 8, -1}, "e"}, {{-1, -1, 0, 4}, "b"}})},
      {field("m") != 1, nodes::problem_map({"type"}, {{{"f32"}, nodes::nearest({"m", "n"}, grid)},
                                                      {{"f16"}, nodes::single("a")}})},
      {{}, nodes::pool({"unused"})},
  });
  SourceOptions options;
  options.devices = {must(named_device("mi300x")), {}};
  EXPECT_GT(expect_same_rankings(must(build_library(shapes, solutions, root)),
                                 problems_around(measured, 1000), options.devices, options),
            20U);
}

/// The JSON form of a library whose root is a learned node, with `members` and these solutions.
Library<AnyProblem> learned_by_hand(std::size_t solutions, const std::string& members) {
  std::vector<std::string> names;
  std::string specs;
  for (std::size_t i = 0; i < solutions; ++i) {
    names.push_back(fmt::format("\"s{}\"", i));
    specs += fmt::format(R"({}{{"name": {}}})", i == 0 ? "" : ",", names.back());
  }
  const TemporaryFolder folder;
  return must(read_library<AnyProblem>(
      folder.write("library.json", fmt::format(R"({{
    "format": "kernsel library", "version": 1,
    "problem": {{"name": "", "fields": [{{"name": "type", "role": "kind", "labels": ["f16", "f32"]}},
                 {{"name": "m", "role": "size"}}, {{"name": "n", "role": "size"}}]}},
    "solutions": [{}],
    "root": {{"type": "learned", "solutions": [{}], {},
              "measured": {{"kinds": ["type"], "sizes": ["m", "n"], "rows": [
                {{"kind": ["f32"], "least": [8, 16], "greatest": [4000, 900], "product": [500, 1e6]}}]}}
    }}}})",
                                               specs, detail::join(names, ","), members))));
}

/// Its outputs differ in their last few bits, so that their order shows any difference in rounding.
std::string nearly_tied_layer(std::size_t inputs, std::size_t outputs, std::mt19937& random,
                              float spread) {
  const auto draw = [&] { return static_cast<float>(random() % 20001) / 10000 - 1; };
  std::vector<float> shared(inputs);
  std::generate(shared.begin(), shared.end(), draw);
  std::vector<std::string> weights;
  for (std::size_t i = 0; i < inputs * outputs; ++i)
    weights.push_back(fmt::format("{:.9g}", shared[i % inputs] / 4 + draw() * spread));
  return fmt::format(R"({{"weight": [{}], "bias": [{}]}})", detail::join(weights, ","),
                     detail::join(std::vector<std::string>(outputs, "0.125"), ","));
}

TEST(Generated, EveryFeatureAndScoreHasTheLibrarysOwnBits) {
  constexpr std::size_t solutions = 21;
  const std::vector<std::string> features{
      R"(["log", "m"])",
      R"(["product", "m", "n"])",
      R"(["ratio", "n", "m"])",
      R"(["alignment", "n"])",
      R"(["equals", "type", "f32"])",
      R"(["padding", "m", 48])",
      R"j(["formula", "1 / ceil(0 - 1 / n) + m"])j",
      R"j(["formula", "min(m % type, n / type) - max(floor(n / 3), type / type)"])j",
      R"j(["formula", "(m - n) * 3 / 7 + m / type % 5"])j"};
  std::mt19937 random(3);
  const std::size_t inputs = features.size();
  std::string blocks;
  for (const std::size_t width : {inputs, std::size_t{19}}) {
    blocks += fmt::format(R"({}{{"linear1": {}, )", blocks.empty() ? "" : ",",
                          nearly_tied_layer(width, 35, random, 1));
    blocks += fmt::format(R"("linear2": {}, )", nearly_tied_layer(35, 19, random, 1));
    blocks += fmt::format(R"("res": {}}})", nearly_tied_layer(width, 19, random, 1));
  }
  std::vector<std::string> grids;
  for (std::size_t i = 0; i < solutions; ++i)
    grids.push_back(i % 2 == 0 ? "1, 16, 32" : "3, 0, 16");
  const auto all = [&](std::size_t count, const char* value) {
    return detail::join(std::vector<std::string>(count, value), ",");
  };
  const auto library = learned_by_hand(
      solutions,
      fmt::format(R"("features": [{}], "baseline": "s5",
        "least": [{}], "greatest": [{}],
        "waves": {{"units": 60, "fields": ["m", "n"], "grids": [{}]}},
        "forest": {{"trees": 1, "nodes": [0, 255, 255], "thresholds": [34000], "step": 0.013,
                    "leaves": [{}, {}], "base": [{}]}},
        "mlp": {{"scaler": {{"mean": [{}], "scale": [{}]}}, "res_blocks": [{}], "dense": {}}})",
                  detail::join(features, ","), all(inputs, "-9000"), all(inputs, "20000"),
                  detail::join(grids, ","), all(solutions, "3"), all(solutions, "250"),
                  all(solutions, "0.3"), all(inputs, "700.7"), all(inputs, "1900.1"), blocks,
                  nearly_tied_layer(19, 3 * solutions, random, 1e-7F)));
  std::vector<AnyProblem> measured;
  for (std::int64_t i = 1; i < 300; ++i) measured.push_back({{i % 2, 30 * i, 2000 * i % 2311}});
  EXPECT_GT(expect_same_rankings(library, problems_around(measured, 800)), 500U);
}

}  // namespace
}  // namespace kernsel::test
