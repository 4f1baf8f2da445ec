#include <numeric>
#include <random>
#include <set>

#include <kernsel/knobs/sweep.hpp>

#include "support/results.hpp"

namespace kernsel::test {
namespace {

using Kind = SweepFinding::Kind;
using ::testing::ElementsAre;

EngineInfo swept_engine(const std::string& name = "e") {
  const IntegerRange wide{0, 999};
  return {name, 1, {{"a", 0, wide}, {"b", 0, wide}, {"c", 0, wide}}};
}

std::vector<KnobValue> first_values(int count) {
  std::vector<int> values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), 0);
  return {values.begin(), values.end()};
}

std::vector<Kind> kinds_of(const std::vector<SweepFinding>& findings) {
  std::vector<Kind> kinds;
  kinds.reserve(findings.size());
  for (const SweepFinding& finding : findings) kinds.push_back(finding.kind);
  return kinds;
}

std::vector<std::string> names_of(const SweepPlan& plan) {
  std::vector<std::string> names;
  for (const SweptSolution& solution : must(plan.expand())) names.push_back(solution.name);
  return names;
}

ValidatedSweep product_of(const std::vector<int>& sizes) {
  SweepSpec spec{"e"};
  for (const int size : sizes) {
    spec.axes.push_back({swept_engine().knobs[spec.axes.size()].name, first_values(size)});
  }
  return validate_sweep_spec(spec, swept_engine());
}

TEST(Sweep, TheProductIsLimited) {
  EXPECT_EQ(product_of({}).space.value().size(), 1U);
  EXPECT_EQ(product_of({3, 2, 3}).space.value().size(), 18U);
  EXPECT_TRUE(product_of({10, 100}).warnings.empty());
  EXPECT_EQ(product_of({100, 100}).space.value().size(), 10'000U);
  const ValidatedSweep over = product_of({101, 100});
  EXPECT_FALSE(over.space);
  EXPECT_THAT(error_of(over.status()), mentions("'e'", "10100", "10000"));
}

TEST(Sweep, TheLastAxisChangesFastest) {
  const ValidatedSweep sweep = product_of({40, 30});
  const auto name = [&](std::uint64_t index) {
    return swept_engine().solution_name(sweep.space.value()[index]);
  };
  EXPECT_EQ(name(0), "e[a=0,b=0,c=0]");
  EXPECT_EQ(name(1), "e[a=0,b=1,c=0]");
  EXPECT_EQ(name(1199), "e[a=39,b=29,c=0]");
  EXPECT_THAT(sweep.warnings.at(0).message, mentions("1200", "1000"));
}

TEST(Sweep, BenchmarkingAndEmptyAxesAreRemoved) {
  const SweepSpec spec{"e", {{"a", {1, 2}}, {"b", {}}, {"global.benchmarking", {"unchecked"}}}};
  const ValidatedSweep sweep = validate_sweep_spec(spec, swept_engine());
  EXPECT_EQ(sweep.space.value().size(), 2U);
  ASSERT_THAT(kinds_of(sweep.warnings), ElementsAre(Kind::empty_axis, Kind::managed_knob));
  EXPECT_THAT(sweep.warnings[0].message, mentions("'b'", "'e'", "default"));
  EXPECT_THAT(sweep.warnings[1].message,
              mentions("global.benchmarking", "sweep axis", "exhaustive"));
  const auto fixed = validate_sweep_spec({"e", {}, {{"global.benchmarking", 1}}}, swept_engine());
  EXPECT_THAT(fixed.warnings.at(0).message, mentions("fixed setting", "exhaustive"));
  EXPECT_EQ(fixed.space.value()[0], swept_engine().default_setting());
}

TEST(Sweep, EveryFaultIsReportedInOrder) {
  const SweepSpec spec{"e",
                       {{"aa", {1}}, {"b", {1, 1000}}, {"b", {2}}, {"cc", {}}},
                       {{"zzzz", 1}, {"c", -1}, {"b", 3}}};
  const ValidatedSweep sweep = validate_sweep_spec(spec, swept_engine());
  ASSERT_THAT(kinds_of(sweep.errors),
              ElementsAre(Kind::unknown_knob, Kind::bad_value, Kind::conflict, Kind::unknown_knob,
                          Kind::conflict, Kind::bad_value, Kind::unknown_knob));
  EXPECT_THAT(sweep.errors[0].message,
              mentions("sweep axis 'aa'", "'e'", "not available", "did you mean 'a'"));
  EXPECT_THAT(sweep.errors[1].message, mentions("sweep axis 'b'", "'e'", "1000", "0 to 999"));
  EXPECT_THAT(sweep.errors[5].message, mentions("fixed setting 'c'", "'e'", "-1"));
  EXPECT_THAT(sweep.errors[6].message, mentions("fixed setting 'zzzz'", "not available"));
  EXPECT_EQ(sweep.status().error().code(), ErrorCode::invalid_value);
}

TEST(Sweep, RepeatsAndDeprecationAreWarnings) {
  EngineInfo engine = swept_engine();
  engine.knobs[0].deprecated = true;
  const ValidatedSweep sweep = validate_sweep_spec({"e", {{"a", {1, 2, 1}}}}, engine);
  EXPECT_THAT(kinds_of(sweep.warnings), ElementsAre(Kind::deprecated_knob, Kind::repeated_value));
  EXPECT_EQ(sweep.space.value().size(), 2U);
}

TEST(Sweep, EqualSolutionsAreKeptOnce) {
  SweepPlan plan({swept_engine("e"), swept_engine("f")});
  must(plan.add({{"e", {}, {{"a", 1}, {"b", 2}}}, {"e", {}, {{"b", 2}, {"a", 1}}}}).status());
  must(plan.add({{"f", {}, {{"a", 1}, {"b", 2}}},
                 {"e", {{"c", {0, 1}}}, {{"a", 1}, {"b", 2}}},
                 {"e", {}, {{"a", 1}}}})
           .status());
  EXPECT_THAT(names_of(plan),
              ElementsAre("e[a=1,b=2,c=0]", "f[a=1,b=2,c=0]", "e[a=1,b=2,c=1]", "e[a=1,b=0,c=0]"));
}

TEST(Sweep, ABatchIsAddedWholeOrNotAtAll) {
  SweepPlan plan({swept_engine("tiled")});
  EXPECT_THAT(error_of(plan.add({{"tiled"}, {"tilde"}}).status()),
              mentions("did you mean 'tiled'"));
  EXPECT_FALSE(plan.add({}).status());
  EXPECT_TRUE(plan.sweeps().empty());
}

TEST(Sweep, ASearchedSpaceIsNeverBuilt) {
  SweepPlan plan({swept_engine()}, Coverage::searched);
  must(plan.add_all_engines().status());
  const Space& space = plan.sweeps().at(0).space;
  EXPECT_EQ(space.size(), 1'000'000'000U);
  EXPECT_THAT(space.locate(space[123'456'789]).value(), ElementsAre(123, 456, 789));
  EXPECT_FALSE(plan.expand());
  const IntegerRange huge{0, std::int64_t{1} << 32U};
  const EngineInfo vast{"vast", 1, {{"a", 0, huge}, {"b", 0, huge}}};
  EXPECT_THAT(error_of(SweepPlan({vast}).add_all_engines().status()), mentions("at least"));
}

TEST(SweepProperty, AValidatedSweepExpandsToExactlyItsValidSettings) {
  EngineInfo engine{"e",
                    1,
                    {{"a", 0, IntegerRange{0, 6, 2}},
                     {"b", 1, Choices{1, 2, 3, 4}},
                     {"c", 0, IntegerRange{0, 5}}}};
  engine.requirements.push_back({"a + b is not 5", [](const Setting& setting) {
                                   return setting[0].value.as<int>() + setting[1].value.as<int>() !=
                                          5;
                                 }});
  const std::vector<std::string> knobs{"a", "b", "c", "a", "b", "c", "d", "global.benchmarking"};
  std::mt19937 random(1);
  const auto value = [&] { return random() % 20 == 0 ? KnobValue(2.0) : KnobValue(random() % 5); };
  int accepted = 0;
  for (int round = 0; round < 2000; ++round) {
    SweepSpec spec{"e"};
    for (auto axes = random() % 3; axes > 0; --axes) {
      SweepAxis& axis = spec.axes.emplace_back(SweepAxis{knobs[random() % knobs.size()], {}});
      for (auto count = random() % 4; count > 0; --count) axis.values.push_back(value());
    }
    if (random() % 2 == 0) spec.fixed.push_back({knobs[random() % knobs.size()], value()});
    SweepPlan plan({engine});
    if (!plan.add({spec}).status()) continue;
    ++accepted;
    std::set<std::string> expected;
    const Space whole = engine.space();
    for (std::uint64_t index = 0; index < whole.size(); ++index) {
      const Setting setting = whole[index];
      const auto asked_for = [&](const Assignment& each) {
        for (const SweepAxis& axis : spec.axes) {
          if (axis.knob != each.knob || axis.values.empty()) continue;
          return std::count(axis.values.begin(), axis.values.end(), each.value) > 0;
        }
        const KnobValue* fixed = find_value(spec.fixed, each.knob);
        return each.value == (fixed ? *fixed : engine.find_knob(each.knob)->default_value);
      };
      if (std::all_of(setting.begin(), setting.end(), asked_for) && engine.validate(setting)) {
        expected.insert(engine.solution_name(setting));
      }
    }
    ASSERT_FALSE(expected.empty()) << round;
    ASSERT_THAT(names_of(plan), ::testing::UnorderedElementsAreArray(expected)) << round;
  }
  EXPECT_GT(accepted, 500);
}

}  // namespace
}  // namespace kernsel::test
