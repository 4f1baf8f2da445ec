#include <csignal>
#include <filesystem>

#include <nlohmann/json.hpp>
#include <sys/resource.h>
#include <sys/wait.h>

#include <kernsel/formats/override_writer.hpp>

#include "support/dispatch.hpp"

namespace kernsel::test {

class WriteOverrides : public ::testing::Test {
 protected:
  OverrideRule tuned(const Sum& problem, int block, std::optional<double> time_ms = {},
                     std::uint32_t version = 1) const {
    OverrideRule rule = must(override_for(problem, device, tiled(version).info(),
                                          fmt::format("tiled[block={}]", block)));
    rule.time_ms = time_ms;
    return rule;
  }

  [[nodiscard]] std::string pick_for(const Sum& problem) const {
    SumDispatcher dispatcher(device, {plain("simple"), tiled(), split()});
    must(dispatcher.use(read_overrides(path)));
    return must(dispatcher.find_best_solution(problem)).solution;
  }

  [[nodiscard]] std::size_t rule_count() const { return must(read_overrides(path)).rules.size(); }

  Device device = must(named_device("mi210"));
  TemporaryFolder folder;
  std::string path = folder.path("pins.json");
};

TEST_F(WriteOverrides, WritesWhatHipdnnReadsInEitherVersion) {
  for (const int version : {1, 2}) {
    must(write_overrides(path, {tuned(sum(8), 8, 0.5)}, {version, true}));
    EXPECT_EQ(pick_for(sum(8)), "tiled[block=8]");
    auto file = nlohmann::json::parse(contents_of(path));
    EXPECT_EQ(file["version"], version);
    EXPECT_EQ(file["engine_overrides"], nlohmann::json::parse(R"([{
      "op": "sum", "engine_name": "tiled", "tensors": [{"tensor_id": "sizes", "dim": [8, 64]}],
      "fields": {"dtype": "f32"}, "device": "gfx90a:104", "engine_version": 1,
      "autotune_metadata": {"rank": 0, "min_time_ms": 0.5,
                            "knobs": [{"knob_id": "block", "type": "int", "value": 8}]}}])"));
  }
}

TEST_F(WriteOverrides, ReplacesOnlyTheRuleWithTheSameKey) {
  must(write_overrides(path, {tuned(sum(8), 8)}));
  must(write_overrides(path, {tuned(sum(8), 32)}));
  EXPECT_EQ(rule_count(), 1U);
  OverrideRule other_criterion = tuned(sum(8), 8);
  other_criterion.operation.criteria = {{"mode", 1}};
  OverrideRule other_device = tuned(sum(8), 8);
  other_device.device = must(named_device("mi300x"));
  must(write_overrides(path, {other_criterion, other_device, tuned({Element::f16, 8, 64}, 8)}));
  EXPECT_EQ(rule_count(), 4U);
  EXPECT_EQ(pick_for(sum(8)), "tiled[block=32]");
  must(write_overrides(path, {other_device}, {2, true}));
  EXPECT_EQ(rule_count(), 1U);
}

TEST_F(WriteOverrides, KeepsAFasterResultUnlessItIsStale) {
  must(write_overrides(path, {tuned(sum(8), 8, 1.0)}));
  EXPECT_EQ(must(write_overrides(path, {tuned(sum(8), 32, 2.0)})).slower, 1U);
  EXPECT_EQ(pick_for(sum(8)), "tiled[block=8]");
  EXPECT_EQ(must(write_overrides(path, {tuned(sum(8), 32, 2.0, 2)})).written, 1U);
}

TEST_F(WriteOverrides, GoesAheadOfAWildcardAndKeepsWhatItDoesNotUnderstand) {
  folder.write("pins.json", R"({"version": 2, "owner": "ops", "engine_overrides": [{"op": 1},
    {"op": "sum", "engine_name": "split", "why": "x", "tensors": [{"tensor_id": "sizes", "dim": [-1, 64]}]}]})");
  must(write_overrides(path, {tuned(sum(8), 8)}));
  EXPECT_EQ(pick_for(sum(8)), "tiled[block=8]");
  EXPECT_EQ(pick_for(sum(9)), "split");
  EXPECT_THAT(contents_of(path), mentions(R"("owner": "ops")", R"("op": 1)", R"("why": "x")"));
}

TEST_F(WriteOverrides, KeepsAForbiddingRuleOutOfHipdnnsList) {
  const OverrideRule ban{{}, "simple", {}, true};
  must(write_overrides(path, {ban, ban}));
  EXPECT_EQ(rule_count(), 1U);
  EXPECT_TRUE(nlohmann::json::parse(contents_of(path))["engine_overrides"].empty());
  EXPECT_EQ(pick_for(sum(8)), "tiled[block=64]");
}

TEST_F(WriteOverrides, RepeatedTensorsAndOddTextSurvive) {
  const OverrideRule rule{
      {"a\"b\n", {{"peer", {1}}, {"peer", {2}}}}, "e", {{"s", "\\é"}, {"f", 2.0}}};
  must(write_overrides(path, {rule, rule}));
  const Overrides read = must(read_overrides(path));
  ASSERT_EQ(read.rules.size(), 1U);
  EXPECT_TRUE(detail::operation_matches(read.rules[0], rule.operation));
  EXPECT_EQ(read.rules[0].knobs, rule.knobs);
}

TEST_F(WriteOverrides, LeavesAnotherKindOfFileAloneAndMovesCorruptJsonAside) {
  for (const std::string text :
       {R"({"engine_overrides": []})", "[1]", R"({"version": 2, "engine_overrides": 1})"}) {
    folder.write("pins.json", text);
    EXPECT_THAT(error_of(write_overrides(path, {tuned(sum(8), 8)})), mentions("pins.json"));
    EXPECT_EQ(contents_of(path), text);
  }
  folder.write("pins.json", "{\"version");
  const OverridesWritten outcome = must(write_overrides(path, {tuned(sum(8), 8)}));
  EXPECT_THAT(outcome.moved_aside, mentions("pins.json.corrupt-"));
  EXPECT_EQ(contents_of(outcome.moved_aside), "{\"version");
  EXPECT_EQ(rule_count(), 1U);
}

TEST_F(WriteOverrides, AFailedWriteIsAnErrorAndChangesNothing) {
  must(write_overrides(path, {tuned(sum(8), 8)}));
  const std::string before = contents_of(path);
  EXPECT_THAT(error_of(write_overrides(path, {tuned(sum(1), 8), tuned(sum(2), 8, -1.0)})),
              mentions("rule 1", "-1"));
  EXPECT_THAT(error_of(write_overrides(folder.path("no/pins.json"), {})), mentions("no/pins.json"));

  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{100, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto full = write_overrides(path, {tuned(sum(1), 8)});
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(error_of(full), mentions("cannot write", "too large"));
  EXPECT_EQ(contents_of(path), before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST_F(WriteOverrides, ProcessesThatWriteAtOnceLoseNothing) {
  must(write_overrides(path, {}));
  std::vector<pid_t> writers;
  for (int writer = 0; writer < 6; ++writer) {
    if (writers.emplace_back(fork()) != 0) continue;
    for (int i = 0; i < 4; ++i) {
      if (!write_overrides(path, {tuned(sum(4 * writer + i), 8)}) || !read_overrides(path))
        _exit(1);
    }
    _exit(0);
  }
  for (const pid_t writer : writers) {
    int status = -1;
    waitpid(writer, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(rule_count(), 24U);
}

}  // namespace kernsel::test
