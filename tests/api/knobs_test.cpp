#include "user.hpp"

namespace user {

TEST(Api, Knobs) {
  const Constraint constraint = Choices{1, 2, 4};
  const Knob knob{"split", 1, constraint};
  EXPECT_TRUE(validate_knob(knob));
  EXPECT_FALSE(knob.check(3));
  EXPECT_EQ(knob.value_at(knob.value_count() - 1).as<int>(), 4);
  const KnobValue ratio = KnobValue::parse("0.5", KnobType::floating);
  EXPECT_TRUE(ratio == 0.5 && ratio != "text" && KnobValue(0.25F) < ratio && !ratio.is_nan());
  EXPECT_EQ(ratio.text(), "0.5");
  EXPECT_EQ(name_of(ratio.type()), "a float");
  EXPECT_EQ(benchmarking_knob, "global.benchmarking");
}

TEST(Api, Engines) {
  const Engine<Rows, Args> family = tiled();
  const EngineInfo& info = family.info();
  EXPECT_TRUE(info.status());
  EXPECT_THAT(info.knob_names(), ElementsAre("block", "split", "old"));
  EXPECT_TRUE(info.find_knob("old")->deprecated);

  int warnings = 0;
  const Logger logger = [&](Severity, std::string_view) { ++warnings; };
  const Setting setting =
      must(info.validate({{"split", 2}, {"gone", 1}}, Strictness::lenient, logger));
  EXPECT_EQ(warnings, 1);
  EXPECT_EQ(info.solution_name(setting), "tiled[block=8,split=2,old=0]");
  EXPECT_EQ(must(info.parse_solution("tiled[split=2]")), setting);
  EXPECT_EQ(engine_name_of("tiled[split=2]"), family.name());
  EXPECT_EQ(find_value(setting, "split")->as<int>(), 2);
  EXPECT_EQ(info.broken_requirement(info.default_setting()), nullptr);
  EXPECT_EQ(admit(*family.needs({1, 8}, mi210, setting), Limits{63}, mi210), Refusal::workspace);

  const Launcher<Rows, Args> launcher = must(family.prepare(mi210, setting));
  std::array<float, 16> data{3};
  const Workspace workspace{&data[8], 32};
  EXPECT_EQ(workspace.as<float>(), &data[8]);
  EXPECT_TRUE(launcher && launcher({1, 8}, {data.data(), data.data()}, AnyStream(), workspace));
  EXPECT_EQ(data[0], 6);
}

TEST(Api, Sweeps) {
  const EngineInfo info = tiled().info();
  const Space space = info.space();
  EXPECT_THAT(space.axes(), SizeIs(2));
  EXPECT_EQ(space.at(*space.locate(space[space.size() - 1])), space[5]);

  const SweepSpec spec{"tiled", {{"split", {1, 2}}}, {{"block", 8}}};
  const ValidatedSweep sweep = validate_sweep_spec(spec, info, Coverage::searched);
  EXPECT_TRUE(sweep.status());
  EXPECT_LT(sweep.space->size(), max_exhaustive_settings);

  SweepPlan plan({info});
  EXPECT_THAT(plan.add({spec}).errors, IsEmpty());
  EXPECT_THAT(plan.add_all_engines().errors, IsEmpty());
  EXPECT_THAT(plan.engines(), SizeIs(1));
  EXPECT_THAT(plan.sweeps(), SizeIs(2));
  EXPECT_THAT(must(plan.expand()), SizeIs(3));
}

}  // namespace user
