#include <nlohmann/json.hpp>

#include <kernsel/formats/library_json.hpp>
#include <kernsel/learn/learn.hpp>
#include <kernsel/tensile/read_library.hpp>

#include "generated.hpp"
#include "learn/helpers.hpp"

namespace kernsel::test {
namespace {

const std::string sample = KERNSEL_SOURCE_DIR "/tests/samples/settings_v1.json";

std::string python_knobs(const Library<AnyProblem>& library, const SourceOptions& options = {}) {
  const TemporaryFolder folder;
  folder.write("selector.py", must(selector_source(library, Language::python, options)));
  return output_of(folder, python + "-c 'import selector; print(selector.KNOBS)'");
}

TEST(StoredKnobs, ColumnsOfATableReachEveryLanguage) {
  const TemporaryFolder folder;
  std::string table =
      "tokens,variant,knob_block_size_m,knob_block_size_n,knob_block_size_k,knob_group_size_m,"
      "time_us\n";
  for (int tokens = 8; tokens <= 320; tokens += 8) {
    table += fmt::format("{0},narrow,16,32,64,1,{0}\n{0},wide,128,256,32,8,{1}\n", tokens,
                         100 + tokens / 8);
  }
  folder.write("timings.csv", table);
  folder.write("use.c", R"(#include <stdio.h>
#include "moe.h"
int main(void) {
  const int64_t problem[] = {300};
  puts(moe_knobs[moe_pick(0, problem, NULL, NULL)][MOE_KNOB_BLOCK_SIZE_N].text);
  return 0;
})");
  folder.write("use.py", "import moe\nprint(moe.KNOBS[moe.rank(tokens=9)[0]])\n");
  const auto run = [&](const std::string& arguments) {
    output_of(folder, shell_quoted(KERNSEL_TOOL) + " " + arguments);
  };
  const std::string config = "E=8,N=1,device_name=X.json";
  for (const std::string command : {"learn --model nearest", "replay --timings 80"}) {
    SCOPED_TRACE(command);
    run(command + " timings.csv --device mi300x -o made.kernsel");
    run("pack made.kernsel -o readable.json");
    run("pack readable.json --device mi300x -o packed.kernsel");
    run("generate packed.kernsel --language c -o moe.h");
    run("generate packed.kernsel --language python -o moe.py");
    run("generate packed.kernsel --language moe --tokens 16 -o " + config);
    EXPECT_EQ(output_of(folder, strict_c + "use.c -std=c99 -lm && ./a.out"), "256\n");
    EXPECT_EQ(output_of(folder, python + "use.py"),
              "{'block_size_m': 16, 'block_size_n': 32, 'block_size_k': 64, 'group_size_m': 1}\n");
    EXPECT_EQ(nlohmann::json::parse(contents_of(folder.path(config))), nlohmann::json::parse(R"(
        {"16": {"BLOCK_SIZE_M": 16, "BLOCK_SIZE_N": 32, "BLOCK_SIZE_K": 64, "GROUP_SIZE_M": 1}})"));
  }
}

TEST(StoredKnobs, OnlyWhatShippedNamesDoNotSpellIsStored) {
  TimingTable table = table_of({"a[Tile=4]", "b"}, {{1, {1, 2}}, {2, {2, 1}}});
  table.solutions.emplace_back("never_timed");
  table.settings = {{{"tile", 4}}, {}, {{"tile", 8}}};
  const auto learned = [&] { return must(learn(table, using_model(Model::nearest))); };
  EXPECT_THAT(must(library_json(learned())), testing::Not(mentions("settings")));
  table.settings[0].push_back({"scale", 0.5});
  table.settings[1].push_back({"order", "by \"row\""});
  EXPECT_EQ(python_knobs(learned()),
            R"({'a[Tile=4]': {'Tile': 4, 'scale': 0.5}, 'b': {'order': 'by "row"'}})"
            "\n");
}

TEST(StoredKnobs, DevicesThatDisagreeAreGeneratedApart) {
  std::vector<TimingTable> tables(2, table_of({"a"}, {{1, {1}}}));
  tables[0].device = must(named_device("mi300x"));
  tables[1].device = must(named_device("mi350x"));
  const auto learned = [&] { return must(learn(tables, using_model(Model::nearest))); };
  tables[0].settings = {{{"tile", 4}}};
  EXPECT_EQ(python_knobs(learned()), "{'a': {'tile': 4}}\n");
  tables[1].settings = tables[0].settings;
  EXPECT_EQ(python_knobs(learned()), "{'a': {'tile': 4}}\n");
  tables[1].settings = {{{"tile", 8}}};
  EXPECT_THAT(error_of(selector_source(learned(), Language::c)),
              mentions("'a' has other knobs", "gfx942", "gfx950"));
  SourceOptions one;
  one.devices = {tables[1].device};
  EXPECT_EQ(python_knobs(learned(), one), "{'a': {'tile': 8}}\n");
}

TEST(StoredKnobs, TheSampleOpensAndFaultsInItAreRefused) {
  EXPECT_EQ(python_knobs(must(read_library<AnyProblem>(sample))),
            "{'wide': {'tile': 128, 'scale': 0.5, 'order': 'rows'}}\n");
  const auto refusal = [&](const std::string& old, const std::string& edit) {
    std::string text = contents_of(sample);
    text.replace(text.rfind(old), old.size(), edit);
    const TemporaryFolder folder;
    return error_of(read_library<AnyProblem>(folder.write("edited.json", text)));
  };
  EXPECT_THAT(refusal("128", "[128]"), mentions("settings[0]", "'tile' must be an integer"));
  EXPECT_THAT(refusal("wide", "wider"), mentions("no solution has the name 'wider'"));
  std::string many = "128";
  for (int i = 0; i < 10000; ++i) many += fmt::format(R"(, "knob{}": 1)", i);
  EXPECT_THAT(refusal("128", many), mentions("more than the limit"));
}

}  // namespace
}  // namespace kernsel::test
