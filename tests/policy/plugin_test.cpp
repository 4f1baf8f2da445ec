#include <filesystem>

#include <dlfcn.h>
#include <nlohmann/json.hpp>

#include "support/dispatch.hpp"
#include "support/tool.hpp"

namespace kernsel::test {

class Plugins : public ::testing::Test {
 protected:
  std::string add(const std::string& name) {
    return folder.write(name, contents_of(FAULTY_PLUGIN));
  }

  SumDispatcher load() {
    options.plugins.paths.push_back(folder.path());
    options.logger = [this](Severity, std::string_view message) { log.emplace_back(message); };
    return {must(named_device("mi210")), {plain("simple"), split(), tiled()}, options};
  }

  static std::vector<std::string> plugin_policies(const SumDispatcher& dispatcher) {
    std::vector<std::string> names;
    for (const PolicyInfo& info : must(get_loaded_heuristic_policy_infos(dispatcher.policies()))) {
      if (info.source != "built-in") names.push_back(info.name);
    }
    return names;
  }

  TemporaryFolder folder;
  DispatchOptions options;
  std::vector<std::string> log;
};

TEST_F(Plugins, TheExampleGivesScoresAndKnobs) {
  options.plugins.paths = {EXAMPLE_PLUGIN};
  options.policy_order = {{"Example::FewRows", std::string(static_ordering_policy_name)}};
  const auto dispatcher = load();
  const std::vector<Pick> picks = must(dispatcher.find_top_solutions({sum(8)}, 3));
  ASSERT_EQ(picks.size(), 3U);
  EXPECT_EQ(picks[0].solution, "split");
  EXPECT_EQ(picks[1].solution, "tiled[block=32]");
  EXPECT_EQ(picks[1].score, 0.5);
  EXPECT_EQ(picks[2].solution, "simple");
  EXPECT_THAT(log, ElementsAre(mentions("few_rows", "fewer rows than CUs")));
  EXPECT_THAT(dispatcher.explain(sum(104)), mentions("declined: every CU has a row"));
}

TEST_F(Plugins, TheExampleFillsAShortBufferWithAPrefix) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen(EXAMPLE_PLUGIN, RTLD_NOW), dlclose);
  const auto rank =
      reinterpret_cast<decltype(&kernsel_plugin_rank)>(dlsym(library.get(), "kernsel_plugin_rank"));
  const kernsel_host host{[](const void*, std::int32_t, const char*) {}, nullptr};
  const kernsel_host* context = &host;
  const kernsel_field rows{"rows", 1, nullptr};
  const std::array<kernsel_named, 2> engines{
      {{id_of("tiled"), "tiled"}, {id_of("split"), "split"}}};
  const kernsel_query query{"sum", &rows, 1, engines.data(), 2, "gfx90a", 104};
  kernsel_candidate only{};
  std::size_t count = 0;
  EXPECT_EQ(rank(&context, id_of("Example::FewRows"), &query, &only, 1, &count), KERNSEL_OK);
  EXPECT_EQ(count, 1U);
  EXPECT_EQ(only.engine, id_of("split"));
  EXPECT_EQ(rank(&context, 42, &query, &only, 1, &count), KERNSEL_BAD_PARAM);
}

TEST_F(Plugins, EachFaultAtLoadRejectsThatPluginAlone) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"count_changes", "changed from 1 to 2"},
      {"countless", "the limit is 1024"},
      {"fails_count", "kernsel_plugin_get_policies failed with KERNSEL_FAILED: as planned"},
      {"fails_create", "kernsel_plugin_create failed"},
      {"fails_info", "kernsel_plugin_get_info failed"},
      {"fails_list", "kernsel_plugin_get_policies failed"},
      {"newer_minor", "API version 1.1.0, and this kernsel has 1.0.0"},
      {"no_context", "gave no context"},
      {"no_plugin_name", "its name is empty"},
      {"no_policies", "has no policies"},
      {"no_policy_name", "the name of policy 0 is empty"},
      {"other_major", "API version 0.1.0, and this kernsel has 1.0.0"},
      {"repeats_id", "twice"},
      {"taken_id", "taken by BuiltInConfigHeuristic"},
      {"wrong_id", fmt::format("id 42, and the hash of its name is {}", id_of("wrong_id.so"))},
      {"wrong_type", "its type is 2"}};
  for (const auto& fault : faults) add(fault.first + ".so");
  add("good.so");
  const auto dispatcher = load();
  EXPECT_THAT(plugin_policies(dispatcher), ElementsAre("good.so"));
  const PolicyChain chain = dispatcher.policies();
  ASSERT_EQ(chain.rejected_plugins().size(), faults.size());
  for (std::size_t i = 0; i < faults.size(); ++i) {
    EXPECT_THAT(chain.rejected_plugins()[i].path, mentions(faults[i].first));
    EXPECT_THAT(chain.rejected_plugins()[i].reason, mentions(faults[i].second));
  }
  EXPECT_EQ(log.back(), "16 of 17 plugins were rejected");
}

TEST_F(Plugins, EachMissingSymbolIsNamed) {
  for (const std::string suffix :
       {"api_version", "last_error", "get_info", "get_policies", "create", "destroy", "rank"}) {
    const std::string symbol = "kernsel_plugin_" + suffix;
    std::string bytes = contents_of(FAULTY_PLUGIN);
    for (std::size_t at = 0; (at = bytes.find(symbol, at)) != std::string::npos;) bytes[at] = 'K';
    const std::string path = folder.write("a.so", bytes);
    EXPECT_THAT(load().warnings(), Contains(mentions(path, symbol + " is missing")));
  }
}

TEST_F(Plugins, EachFaultInRankingIsAFailureThatTheChainSurvives) {
  for (const auto& [fault, cause] : std::vector<std::pair<std::string, std::string>>{
           {"fails_rank", "kernsel_plugin_rank failed with KERNSEL_FAILED: as planned"},
           {"fails_rank_silently", "failed with status -7"},
           {"foreign_engine", "0x000000000000002A is not the id of an engine"},
           {"bad_knob", "7 is not one of"},
           {"gives_none", "gave 0 candidates"},
           {"gives_twice", "lists tiled[block=64] twice"},
           {"overlong", "gave 257 candidates"}}) {
    add(fault + ".so");
    options.policy_order = {{fault + ".so", std::string(static_ordering_policy_name)}};
    const auto dispatcher = load();
    EXPECT_EQ(launched(dispatcher, {sum(1)}), "simple");
    EXPECT_THAT(dispatcher.warnings(), ElementsAre(mentions(fault, cause)));
  }
}

TEST_F(Plugins, AFailureToDestroyIsLogged) {
  add("talks_and_fails_destroy.so");
  load();
  EXPECT_THAT(log, ElementsAre(mentions("hello"), mentions("kernsel_plugin_destroy failed")));
}

TEST_F(Plugins, AFolderIsScannedInOrderWithoutRecursionAndEachFileIsLoadedOnce) {
  options.plugins.paths = {add("three.so"), folder.path("absent")};
  add("b.so");
  add("a.so");
  add("c.so.disabled");
  std::filesystem::create_directory(folder.path("inner"));
  add("inner/d.so");
  std::filesystem::create_symlink(folder.path("a.so"), folder.path("link.so"));
  folder.write("text.so", "not a library");
  const auto dispatcher = load();
  EXPECT_THAT(plugin_policies(dispatcher),
              ElementsAre("three.so", "hree.so", "ree.so", "a.so", "b.so"));
  EXPECT_THAT(log, ElementsAre(mentions("absent", "No such file"),
                               mentions("text.so", "cannot be loaded"), mentions("2 of 5")));
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "simple") << "the order does not name them";
}

TEST_F(Plugins, TheEnvironmentsPathsAreAddedToUnlessTheApplicationForbidsIt) {
  add("a.so");
  const Variable path("KERNSEL_PLUGIN_PATH", EXAMPLE_PLUGIN);
  EXPECT_THAT(plugin_policies(load()), ElementsAre("Example::FewRows", "a.so"));
  options.plugins.only_paths = true;
  EXPECT_THAT(plugin_policies(load()), ElementsAre("a.so"));
}

TEST_F(Plugins, RelativePathsStartFromTheProgramAndNeverFromTheWorkingDirectory) {
  std::filesystem::create_directory(folder.path("kernsel_plugins"));
  add("kernsel_plugins/b.so");
  add("a.so");
  const std::string example = std::filesystem::path(EXAMPLE_PLUGIN).filename();
  const Variable path("KERNSEL_PLUGIN_PATH", "a.so:./a.so::kernsel_plugins:" + example);
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  const auto dispatcher = on_host({plain("simple")});
  std::filesystem::current_path(before);
  EXPECT_THAT(plugin_policies(dispatcher), ElementsAre("Example::FewRows"));
}

TEST_F(Plugins, TheCommandListsThemWithTheirPlacesAndRejections) {
  const std::string rejected = add("wrong_type.so");
  const Variable order("KERNSEL_POLICY_ORDER", "Example::FewRows,-5112828146460458467,Typo");
  std::vector<std::string> line{"policies", "--plugin", EXAMPLE_PLUGIN, "--plugin", folder.path()};
  EXPECT_THAT(run_tool(line).out, mentions("1      Example::FewRows", "-      kernsel::Library",
                                           "rejected: " + rejected, "'Typo', which is not loaded"));
  line.insert(line.end(), {"--format", "json"});
  const auto json = nlohmann::json::parse(run_tool(line).out);
  EXPECT_EQ(json["policies"][0]["plugin_version"], "1.2.0");
  EXPECT_EQ(json["policies"][1]["id"].dump(), "-5112828146460458467");
  EXPECT_EQ(json["policies"][1]["place"], 2);
  EXPECT_TRUE(json["policies"][2]["place"].is_null());
  EXPECT_THAT(json["rejected"][0]["reason"].get<std::string>(), mentions("its type is 2"));
}

TEST_F(Plugins, TheCommandChecksAnOverrideFile) {
  const std::string path = folder.write("pins.json", R"({"engine_overrides": [{"op": 1}]})");
  EXPECT_THAT(run_tool({"policies", "--overrides", path}).out, mentions("engine_overrides[0]"));
  for (const char* option : {"--overrides", "--plugin"}) {
    const ToolRun run = run_tool({"policies", option, folder.path("absent")});
    EXPECT_EQ(run.exit_code, 1);
    EXPECT_THAT(run.err, mentions("absent"));
  }
}

}  // namespace kernsel::test
