#include <kernsel/formats/override_file.hpp>

#include "support/dispatch.hpp"

namespace kernsel::test {

inline std::string sample_overrides(int version) {
  return fmt::format("{}/tests/samples/overrides_v{}.json", KERNSEL_SOURCE_DIR, version);
}

inline Overrides rules_of(std::string_view rules, int version = 2) {
  return must(parse_overrides(
      fmt::format(R"({{"version": {}, "engine_overrides": [{}]}})", version, rules), "pins"));
}

inline std::string sum_rule(std::string_view engine, std::string_view dims,
                            std::string_view more = "") {
  return fmt::format(
      R"({{"op": "sum", "engine_name": "{}", "tensors": [{{"tensor_id": "sizes", "dim": [{}]}}]{}}})",
      engine, dims, more);
}

inline SumDispatcher with_rules(Overrides overrides, const char* device = "mi210",
                                std::uint32_t tiled_version = 1) {
  SumDispatcher dispatcher(must(named_device(device)),
                           {plain("simple"), tiled(tiled_version), split()});
  must(dispatcher.use(std::move(overrides)));
  return dispatcher;
}

TEST(OverrideFile, RestoresKnobsAndKeysOnTypesAndDevice) {
  const Overrides overrides = must(read_overrides(sample_overrides(2)));
  EXPECT_THAT(overrides.warnings, IsEmpty());
  const Sum half{Element::f16, 8, 64};
  const Pick pick = must(with_rules(overrides).find_best_solution(half));
  EXPECT_EQ(pick.solution, "tiled[block=8]");
  EXPECT_EQ(pick.origin, Origin::exact);
  EXPECT_EQ(must(with_rules(overrides).find_best_solution(sum(8))).solution, "split");
  EXPECT_EQ(must(with_rules(overrides, "mi250x").find_best_solution(half)).solution, "split");
}

TEST(OverrideFile, ForbidsThroughEveryEntryPointAndWithinAVersionRange) {
  Overrides overrides = must(read_overrides(sample_overrides(2)));
  auto dispatcher = with_rules(overrides);
  must(dispatcher.pin(sum(1, 128), "tiled[block=64]"));
  EXPECT_THAT(ranked(dispatcher, sum(1, 128)), ElementsAre("simple", "split", "tiled[block=32]"));
  Probe probe;
  EXPECT_THAT(error_of(dispatcher.launch("tiled", {sum(1)}, &probe, nullptr)),
              mentions("is forbidden by", "forbidden[0]"));
  EXPECT_THAT(ranked(with_rules(overrides, "mi210", 2), sum(1)), Contains("tiled[block=64]"));
  EXPECT_THAT(with_rules(overrides, "mi210", 2).warnings(), IsEmpty());
  overrides.agrees = [](const OverrideRule&) { return false; };
  EXPECT_THAT(ranked(with_rules(overrides), sum(1)), Contains("tiled[block=64]"));
}

TEST(OverrideFile, MatchesAGemmAsHipdnnsMatmul) {
  const auto named = [](const char* name) {
    return engine<GemmProblem, int>(name).launch([](const GemmProblem&, int, HostStream) {});
  };
  Dispatcher dispatcher(host_runtime(), {named("simple"), named("tiled")});
  must(dispatcher.use(read_overrides(sample_overrides(1))));
  GemmProblem gemm;
  gemm.m = 64;
  gemm.n = 5;
  gemm.k = 16;
  EXPECT_EQ(must(dispatcher.find_best_solution(gemm)).solution, "tiled");
  gemm.trans_a = true;
  EXPECT_THAT(dispatcher.explain(gemm),
              mentions("runs simple", "'a_tensor_uid' with dim [64, 16] and stride [16, 1]"));
}

TEST(OverrideFile, TheFirstMatchingRuleWinsAndAShadowedOneIsReported) {
  const std::string wild = sum_rule("split", "-1, 64");
  const std::string exact = sum_rule("tiled", "8, 64");
  EXPECT_EQ(ranked(with_rules(rules_of(exact + "," + wild)), sum(8))[0], "tiled[block=64]");
  const auto dispatcher = with_rules(rules_of(wild + "," + exact));
  EXPECT_EQ(ranked(dispatcher, sum(8))[0], "split");
  EXPECT_THAT(
      dispatcher.warnings(),
      ElementsAre(mentions("engine_overrides[1] is shadowed by pins: engine_overrides[0]")));
}

TEST(OverrideFile, MatchesAsHipdnnDoes) {
  const Operation conv{
      "conv_fprop", {{"x", {8, 64, 56, 56}, {4, 3, 2, 1}}, {"w", {3}}}, {{"a", 1}, {"b", 2}}};
  const auto matches = [&](std::string_view tensors, int version = 2,
                           std::string_view criteria = R"("b": 2, "a": 1)",
                           std::string_view op = "conv_fprop") {
    const std::string rule =
        fmt::format(R"({{"op": "{}", "engine_name": "e", "criteria": {{{}}}, "tensors": [{}]}})",
                    op, criteria, tensors);
    return detail::operation_matches(rules_of(rule, version).rules.at(0), conv);
  };
  const std::string w = R"({"tensor_id": "w", "dim": [3]})";
  const auto x = [](const std::string& rest) {
    return R"({"tensor_id": "x", "dim": )" + rest + "}";
  };
  const std::string any_batch = x("[-1, 64, 56, 56]");
  const std::string both = any_batch + "," + w;
  EXPECT_TRUE(matches(both));
  EXPECT_FALSE(matches(x("[-1, 128, 56, 56]") + "," + w));
  EXPECT_FALSE(matches(x("[-1, 64, 56]") + "," + w));
  EXPECT_TRUE(matches(x(R"([8, 64, 56, 56], "stride": [-1, 3, 2, 1])") + "," + w));
  EXPECT_FALSE(matches(x(R"([8, 64, 56, 56], "stride": [4, 3, 2, 2])") + "," + w));
  EXPECT_FALSE(matches(any_batch));
  EXPECT_FALSE(matches(w + "," + w));
  EXPECT_FALSE(matches(both, 2, R"("a": 1)"));
  EXPECT_FALSE(matches(both, 2, R"("a": 1, "b": 3)"));
  EXPECT_FALSE(matches(both, 2, R"("a": 1, "b": 2)", "conv_dgrad"));
  EXPECT_TRUE(matches(w + "," + any_batch));
  EXPECT_FALSE(matches(w + "," + any_batch, 1));
  EXPECT_TRUE(matches(both, 1));
}

TEST(OverrideFile, ABadRuleIsReportedByItsPlaceAndHidesNoOther) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"7", "must be a JSON object, not 7"},
      {R"({"op": 3, "engine_name": "a", "tensors": []})", "'op' must be a JSON string, not 3"},
      {R"({"op": "sum", "tensors": []})", "'engine_name' is missing"},
      {R"({"op": "sum", "engine_name": "a", "tensors": [{}]})", "tensors[0]: 'dim' is missing"},
      {R"({"op": "sum", "engine_name": "a", "tensors": [{"dim": [1]}]})", "'tensor_id' is missing"},
      {sum_rule("tiled", "8, 6.5"), "dim[1] must be a 64-bit integer"},
      {sum_rule("tiled", "8, 18446744073709551615"), "dim[1] must be a 64-bit integer"},
      {sum_rule("tiled", "8, 64", R"(, "device": "mi30x")"), "did you mean 'mi300x'"},
      {sum_rule("tiledd", "8, 64"), "did you mean 'tiled'"},
      {sum_rule("tiled[block=7]", "8, 64"), "7 is not one of"},
      {sum_rule("tiled", "8, 64", R"(, "fields": {"dtype": "f17"})"), "'f17' is not a value"},
      {sum_rule("tiled", "8, 64", R"(, "fields": {"type": "f16"})"), "did you mean 'dtype'"},
      {sum_rule("tiled", "8, 64", R"(, "engine_version": 5)"), "not for version 1"},
      {sum_rule("tiled", "9, 64", R"(, "devise": "mi300x")"), "did you mean 'device'"},
      {sum_rule("tiled", "9, 64", R"(, "knobs": {"blok": 8})"), "did you mean 'block'"},
      {sum_rule("tiled", "8"), "can never match"},
      {R"({"op": "Sum", "engine_name": "tiled", "tensors": []})", "did you mean 'sum'"}};
  for (const auto& [rule, cause] : faults) {
    const auto dispatcher = with_rules(rules_of(rule + "," + sum_rule("split", "-1, 64")));
    EXPECT_EQ(must(dispatcher.find_best_solution(sum(8))).solution, "split") << rule;
    EXPECT_THAT(dispatcher.warnings(), ElementsAre(mentions("pins: engine_overrides[0]", cause)));
  }
}

TEST(OverrideFile, RulesForOtherOperationsDrawNoWarning) {
  EXPECT_THAT(with_rules(must(read_overrides(sample_overrides(1)))).warnings(), IsEmpty());
}

TEST(OverrideFile, APinThatIsNotAdmittedSaysWhy) {
  const auto dispatcher =
      with_rules(rules_of(sum_rule(fmt::format("{}", id_of("split")), "8, 64")));
  EXPECT_EQ(launched(dispatcher, {sum(8)}), "simple");
  EXPECT_THAT(dispatcher.warnings(),
              ElementsAre(mentions("engine_overrides[0] is not followed", "800 bytes")));
}

TEST(OverrideFile, ABadFileIsAnErrorThatNamesTheCause) {
  const auto error = [](const std::string& text) {
    return error_of(parse_overrides(text, "pins"));
  };
  EXPECT_THAT(error("{\n\"engine_overrides\": [{"), mentions("pins", "line 2"));
  EXPECT_THAT(error("{}"), mentions("engine_overrides"));
  EXPECT_THAT(error("[]"), mentions("engine_overrides"));
  EXPECT_THAT(error(R"({"version": "2", "engine_overrides": []})"), mentions("'version'"));
  EXPECT_THAT(error(std::string(200000, '[')), mentions("64 levels"));
  EXPECT_THAT(error("\xFF\xFE{"), mentions("UTF-16"));
  EXPECT_THAT(error_of(read_overrides("/")), mentions("not a regular file"));
  EXPECT_THAT(
      must(parse_overrides("\xEF\xBB\xBF// none\r\n{\"engine_overrides\": []}", "pins")).rules,
      IsEmpty());
}

TEST(OverrideFile, TheOperatorsFileLeadsTheApplicationsRulesAndCanBeReloaded) {
  const TemporaryFolder folder;
  const auto write = [&](const std::string& rule) {
    return folder.write("pins.json", R"({"engine_overrides": [)" + rule + "]}");
  };
  const Variable path("KERNSEL_OVERRIDES", write(sum_rule("tiled", "8, 64")));
  DispatchOptions options;
  options.read_overrides = read_overrides;
  auto dispatcher = on_host({plain("simple"), tiled(), split()}, options);
  must(dispatcher.use(rules_of(sum_rule("split", "-1, 64"))));
  EXPECT_EQ(launched(dispatcher, {sum(8)}), "tiled");
  write("{");
  EXPECT_THAT(error_of(dispatcher.reload_overrides()), mentions("pins.json"));
  EXPECT_EQ(launched(dispatcher, {sum(8)}), "tiled");
  write("");
  must(dispatcher.reload_overrides());
  EXPECT_EQ(launched(dispatcher, {sum(8)}), "split");
}

}  // namespace kernsel::test
