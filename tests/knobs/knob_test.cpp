#include <cmath>
#include <limits>

#include <kernsel/knobs/engine_info.hpp>

#include "support/results.hpp"

namespace kernsel::test {
namespace {

EngineInfo conv_engine() {
  return {"conv",
          1,
          {{"tile", 64, Choices{64, 128}},
           {"ratio", 0.5, FloatRange{0, 1}},
           {"layout", "rows"},
           {"old", 0, IntegerRange{0, 3}, "", true}}};
}

TEST(Knob, IntegerRangesCheckTypeThenRangeThenStep) {
  const Knob knob{"k", 2, IntegerRange{2, 10, 4}};
  EXPECT_TRUE(knob.check(6));
  EXPECT_THAT(error_of(knob.check(8)), mentions("8", "steps of 4", "from 2"));
  EXPECT_THAT(error_of(knob.check(14)), mentions("14", "2 to 10"));
  EXPECT_THAT(error_of(knob.check(6.0)), mentions("a float", "an integer is expected"));
  EXPECT_EQ(std::pair(knob.value_count(), knob.value_at(2)),
            std::pair(std::uint64_t{3}, KnobValue(10)));
}

TEST(Knob, TheWidestRangeDoesNotOverflow) {
  using Limit = std::numeric_limits<std::int64_t>;
  const Knob knob{"k", 0, IntegerRange{Limit::min(), Limit::max(), 2}};
  EXPECT_TRUE(knob.check(Limit::max() - 1));
  EXPECT_FALSE(knob.check(Limit::max()));
  EXPECT_EQ(knob.value_at(knob.value_count() - 1), KnobValue(Limit::max() - 1));
}

TEST(Knob, OtherConstraintsSayWhatIsAllowed) {
  EXPECT_THAT(error_of(Knob{"k", 4, Choices{16, 4}}.check(5)), mentions("5 is not one of 4, 16"));
  EXPECT_THAT(error_of(Knob{"k", "b", Choices{"b", "a"}}.check("B")),
              mentions("B is not one of a, b"));
  EXPECT_THAT(error_of(Knob{"k", "", MaxLength{2}}.check("abc")),
              mentions("3 bytes", "limit is 2"));
  const Knob ratio{"k", 0.5, FloatRange{0, 1}};
  EXPECT_THAT(error_of(ratio.check(1.5)), mentions("1.5", "0 to 1"));
  EXPECT_FALSE(ratio.check(1));
  EXPECT_FALSE(ratio.check(std::nan("")));
  EXPECT_FALSE((Knob{"unconstrained", 1}.check("one")));
}

TEST(Knob, AFaultyKnobIsNamed) {
  EXPECT_THAT(error_of(validate_knob({"", 1})), mentions("empty"));
  EXPECT_THAT(error_of(validate_knob({"a=b", 1})), mentions("'a=b'"));
  EXPECT_THAT(error_of(validate_knob({"k", 11, IntegerRange{0, 10}})),
              mentions("default", "'k'", "0 to 10"));
  EXPECT_THAT(error_of(validate_knob({"k", 1, FloatRange{0, 2}})), mentions("not for an integer"));
  EXPECT_THAT(error_of(validate_knob({"k", 1, Choices{1, 1}})), mentions("1 twice"));
  EXPECT_THAT(error_of(validate_knob({"k", 1, Choices{}})), mentions("no values"));
  EXPECT_THAT(error_of(EngineInfo{"e", 1, {{"k", 1}, {"k", 2}}}.status()),
              mentions("two knobs 'k'"));
}

TEST(Setting, LenientUseWarnsWhereStrictUseFails) {
  std::vector<std::string> warnings;
  const Logger logger = [&](Severity, std::string_view text) { warnings.emplace_back(text); };
  const EngineInfo conv = conv_engine();
  const Setting given{{"tiles", 128}, {"old", 2}};
  EXPECT_EQ(conv.solution_name(must(conv.validate(given, Strictness::lenient, logger))),
            "conv[tile=64,ratio=0.5,layout=rows,old=2]");
  EXPECT_THAT(warnings, ::testing::ElementsAre(mentions("'tiles'", "'conv'"),
                                               mentions("'old'", "deprecated")));
  EXPECT_THAT(error_of(conv.validate({{"old", 9}}, Strictness::lenient)),
              mentions("'old'", "0 to 3"));
  warnings.clear();
  EXPECT_THAT(error_of(conv.validate(given)), mentions("'conv'", "'tiles'", "did you mean 'tile'"));
  EXPECT_TRUE(conv.validate({{"old", 2}}, Strictness::strict, logger));
  EXPECT_TRUE(warnings.empty());
}

TEST(Setting, NamesAreReadAsPeopleTypeThem) {
  const EngineInfo conv = conv_engine();
  const auto read = [&](std::string_view name) {
    const Result<Setting> setting = conv.parse_solution(name);
    return setting ? conv.solution_name(*setting) : error_of(setting);
  };
  EXPECT_EQ(read(" conv [ ratio = 1, tile=128 ]\r\n"), "conv[tile=128,ratio=1,layout=rows,old=0]");
  EXPECT_EQ(read("conv"), read("conv[]"));
  EXPECT_EQ(read("conv"), read("conv[global.benchmarking=1]"));
  EXPECT_THAT(read("conv[tile=64"), mentions("does not end"));
  EXPECT_THAT(read("conv[tile]"), mentions("knob=value"));
  EXPECT_THAT(read("conv[layout=%4]"), mentions("knob=value"));
  EXPECT_THAT(read("conv[tile=64,tile=64]"), mentions("twice"));
  EXPECT_THAT(read("conv[tile=big]"), mentions("'tile'", "an integer"));
  EXPECT_THAT(read("gemm[tile=64]"), mentions("not of engine 'conv'"));
}

TEST(Setting, AnyValueSurvivesItsName) {
  const EngineInfo conv = conv_engine();
  EXPECT_EQ(KnobValue(0.1F).text(), "0.1");
  EXPECT_EQ(KnobValue(0.1F).as<float>(), 0.1F);
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  for (const std::string& layout : {every_byte, std::string(), std::string(" 12 ")}) {
    const Setting setting = must(conv.validate({{"layout", layout}, {"ratio", 1.0 / 3}}));
    EXPECT_EQ(must(conv.parse_solution(conv.solution_name(setting))), setting);
  }
}

}  // namespace
}  // namespace kernsel::test
