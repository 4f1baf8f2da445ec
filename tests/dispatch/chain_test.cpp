#include "support/dispatch.hpp"

namespace kernsel::test {

inline SumDispatcher abc(DispatchOptions options = {}) {
  return on_host({plain("A"), plain("C"), plain("B")}, std::move(options));
}

inline DispatchOptions in_order(std::vector<std::string> policies) {
  DispatchOptions options;
  options.policy_order = std::move(policies);
  return options;
}

TEST(Chain, BuiltInsHaveHipdnnsIds) {
  EXPECT_EQ(id_of(config_policy_name), 8780545043193714113);
  EXPECT_EQ(id_of(static_ordering_policy_name), -5112828146460458467);
  for (const char* name : {"", "a", "\xC3\xA9", "MIOPEN_ENGINE"}) {
    EXPECT_EQ(kernsel_id_of(name), id_of(name));
  }
}

TEST(Chain, TheEnvironmentsOrderBeatsTheApplications) {
  const Variable order("KERNSEL_POLICY_ORDER", " -5112828146460458467 ,, Mine");
  DispatchOptions options = in_order({"Mine"});
  for (const bool read_environment : {true, false}) {
    options.read_environment = read_environment;
    auto dispatcher = abc(options);
    must(dispatcher.use(always("Mine", {"B"})));
    EXPECT_EQ(launched(dispatcher, {sum(1)}), read_environment ? "A" : "B");
    EXPECT_THAT(dispatcher.warnings(), IsEmpty());
  }
}

TEST(Chain, FailuresNeverStopTheRestAndLaterPoliciesAreNotAsked) {
  auto dispatcher =
      abc(in_order({"Unknown", "Throws", "Foreign", "Repeats", "Errs", "Declines", "P", "Q"}));
  int q_calls = 0;
  must(dispatcher.use(
      policy<Sum>("Throws", [](const Sum&) -> Advice { throw std::range_error("oops"); })));
  must(dispatcher.use(always("Foreign", {"A", "Z9000"})));
  must(dispatcher.use(always("Repeats", {"A", "A[]"})));
  must(dispatcher.use(policy<Sum>(
      "Errs", [](const Sum&) -> Result<Advice> { return fail(ErrorCode::io, "no model"); })));
  must(dispatcher.use(policy<Sum>("Declines", [](const Sum&) { return decline("not my kind"); })));
  must(dispatcher.use(always("P", {{"B", Origin::model, 0.75}})));
  must(dispatcher.use(policy<Sum>("Q", [&](const Sum&, const PolicyQuery&) {
    ++q_calls;
    return prefer({"C", "B"});
  })));

  EXPECT_EQ(launched(dispatcher, {sum(1)}), "B");
  EXPECT_THAT(dispatcher.explain(sum(1)),
              mentions("runs B, chosen by P", "'Unknown', which is not loaded",
                       "1. Throws: failed: it threw an exception: oops", "no engine 'Z9000'",
                       "lists A twice", "no model", "declined: not my kind", "score 0.75",
                       "Q was not asked"));
  EXPECT_EQ(q_calls, 0);
  EXPECT_THAT(dispatcher.warnings(),
              Contains(mentions("policy 1", std::to_string(id_of("Throws")), "oops")));
  EXPECT_THAT(ranked(dispatcher, sum(1)), ElementsAre("B", "C"));
}

TEST(Chain, ThereIsNoHiddenFallback) {
  EXPECT_THAT(error_of(abc(in_order({})).find_best_solution(sum(1))),
              mentions("the policy order is empty"));
  EXPECT_THAT(error_of(abc(in_order({"kernsel::Library"})).find_best_solution(sum(1))),
              mentions("declined: none is loaded"));
}

TEST(Chain, MistakesInTheEnvironmentAreReportedAndIgnored) {
  const Variable order("KERNSEL_POLICY_ORDER", ",");
  const Variable frozen("KERNSEL_FROZEN", "maybe");
  const Variable budget("KERNSEL_TUNING_BUDGET_MS", "2s");
  const Variable overrides("KERNSEL_OVERRIDES", "pins.json");
  const auto dispatcher = abc();
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "A");
  EXPECT_THAT(dispatcher.warnings(),
              ElementsAre(mentions("KERNSEL_POLICY_ORDER", "names nothing"),
                          mentions("KERNSEL_FROZEN='maybe'"), mentions("'2s'", "milliseconds"),
                          mentions("pins.json", "read_overrides")));
}

TEST(Chain, TheEnvironmentSetsEachSwitch) {
  const Variable a("KERNSEL_USE_RESULTS", "0"), b("KERNSEL_RECORD_MISSES", " Off "),
      c("KERNSEL_TUNE_ON_MISS", "no"), d("KERNSEL_FROZEN", "TRUE"), e("KERNSEL_DETERMINISTIC", "1"),
      f("KERNSEL_TUNING_BUDGET_MS", "70"), g("KERNSEL_TUNING_BUDGET_PER_MISS_MS", "7");
  const auto dispatcher = on_host({split(), plain("simple")});
  const DispatchOptions& options = dispatcher.options();
  EXPECT_FALSE(options.use_results || options.record_misses || options.tune_on_miss);
  EXPECT_TRUE(options.frozen);
  EXPECT_EQ(options.tuning_budget.count(), 70);
  EXPECT_EQ(options.tuning_budget_per_miss.count(), 7);
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "simple");
}

TEST(Chain, AMisspeltOrRepeatedPolicyIsReported) {
  const auto dispatcher =
      abc(in_order({"SelectionHeuristic::Konfig", "StaticOrdering", "0xB90B95E3C49B021D",
                    "SelectionHeuristic::StaticOrdering"}));
  EXPECT_EQ(launched(dispatcher, {sum(1)}), "A");
  EXPECT_THAT(dispatcher.warnings(),
              ElementsAre(mentions("did you mean 'SelectionHeuristic::Config'"),
                          mentions("did you mean 'SelectionHeuristic::StaticOrdering'"),
                          mentions("twice")));
}

TEST(Chain, APolicyIsReplacedByNameButABuiltInIsNot) {
  auto dispatcher = abc();
  for (const char* choice : {"B", "C"}) {
    must(dispatcher.use(always("Mine", {choice})));
    EXPECT_EQ(launched(dispatcher, {sum(1)}), choice);
  }
  EXPECT_THAT(error_of(dispatcher.use(always(config_policy_name, {"A"}))), mentions("is taken"));
}

TEST(StaticOrdering, IsAStableSortByTier) {
  const Variable blank("KERNSEL_ENGINE_ORDER", "  ");
  DispatchOptions options;
  options.engine_tiers = {{"MIOPEN_ENGINE", -1}, {"MIOPEN_ENGINE_DETERMINISTIC", 1}};
  const auto dispatcher = on_host(
      {plain("MIOPEN_ENGINE_DETERMINISTIC"), plain("custom"), plain("b"), plain("MIOPEN_ENGINE")},
      options);
  EXPECT_THAT(ranked(dispatcher, sum(1)),
              ElementsAre("MIOPEN_ENGINE", "custom", "b", "MIOPEN_ENGINE_DETERMINISTIC"));
}

TEST(StaticOrdering, TheEngineOrderIsAnAllowListForEveryPolicy) {
  const Variable order("KERNSEL_ENGINE_ORDER", " B ,, A ");
  auto dispatcher = abc();
  must(dispatcher.pin(sum(1), "C"));
  EXPECT_THAT(ranked(dispatcher, sum(1)), ElementsAre("B", "A"));
  EXPECT_THAT(dispatcher.explain(sum(1)), mentions("C is not in the engine order"));
}

TEST(StaticOrdering, ReportsAnUnknownEngineAndDeclinesWhenNoneIsLeft) {
  DispatchOptions options;
  options.engine_order = {"Typo", "A"};
  EXPECT_THAT(ranked(abc(options), sum(1)), ElementsAre("A"));
  EXPECT_THAT(abc(options).warnings(), ElementsAre(mentions("engine order", "'Typo'")));
  options.engine_order = {"Typo"};
  EXPECT_THAT(error_of(abc(options).find_best_solution(sum(1))),
              mentions("declined", "names none"));
}

TEST(Filters, OfTheOptionsAndTheRequestAccumulate) {
  const Variable excluded("KERNSEL_EXCLUDE_ENGINES", std::to_string(id_of("x")));
  const auto with = [](Notes notes, std::uint32_t lds = 0) { return Needs{0, 0, 1, lds, notes}; };
  const Notes both = Notes::matrix_core | Notes::strict_nan_propagation;
  DispatchOptions options;
  options.excluded_engines = {"y"};
  options.limits.required = Notes::matrix_core;
  options.limits.excluded = Notes::fft;
  options.limits.lds_bytes = 1024;
  const auto dispatcher = on_host(
      {plain("x", with(both)), plain("y", with(both)), plain("one", with(Notes::matrix_core)),
       plain("other", with(Notes::strict_nan_propagation)), plain("fft", with(both | Notes::fft)),
       plain("large", with(both, 1025)), plain("fit", with(both, 1024))},
      options);
  Limits limits;
  limits.required = Notes::strict_nan_propagation;
  limits.lds_bytes = 4096;
  EXPECT_EQ(launched(dispatcher, {sum(1), limits}), "fit");
}

}  // namespace kernsel::test
