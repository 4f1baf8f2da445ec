#include <nlohmann/json.hpp>

#include <kernsel/generate/moe_config.hpp>

#include "generated.hpp"

namespace kernsel::test {
namespace {

using Json = nlohmann::json;

Json moe_setting(int m, int k = 64) {
  return {{"BLOCK_SIZE_M", m}, {"BLOCK_SIZE_N", 64}, {"BLOCK_SIZE_K", k},
          {"GROUP_SIZE_M", 1}, {"num_warps", 4},     {"num_stages", 3}};
}

TEST(MoeConfig, ALibraryLearnedFromConfigurationsWritesThemAndNewOnes) {
  const TemporaryFolder known, written;
  const std::string plain = "E=8,N=1024,device_name=NVIDIA_H200.json";
  const std::string wide = "E=8,N=8192,device_name=NVIDIA_H200.json";
  const std::string blocks = "E=8,N=1024,device_name=NVIDIA_H200,dtype=fp8_w8a8,block_shape=";
  const Json small{{"1", moe_setting(16)}, {"512", moe_setting(32)}};
  const Json large{{"1", moe_setting(64)}, {"512", moe_setting(128)}};
  const Json quantised{{"1", moe_setting(16, 128)}, {"512", moe_setting(64, 256)}};
  known.write(plain, small.dump());
  known.write(wide, large.dump());
  known.write(blocks + "[128,128].json", quantised.dump());
  const std::string library = written.path("moe.kernsel");
  ASSERT_EQ(run_tool({"learn", known.path(), "--model", "nearest", "-o", library}).exit_code, 0);
  const auto generate = [&](const std::string& name, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(),
                 {"generate", library, "--language", "moe", "-o", written.path(name)});
    return run_tool(flags).err;
  };
  const auto config = [&](const std::string& name, const std::vector<std::string>& flags = {}) {
    EXPECT_THAT(generate(name, flags), mentions("wrote"));
    return Json::parse(contents_of(written.path(name)));
  };

  EXPECT_EQ(config(plain, {"--tokens", "512,1"}), small);
  const Json unseen = config("E=8,N=7168,device_name=NVIDIA_H200.json");
  EXPECT_EQ(unseen.size(), 18U);
  EXPECT_EQ(unseen["2"], large["1"]);
  EXPECT_EQ(unseen["4096"], large["512"]);
  // In SGLang's spelling. A step of 256 along K would cross a block.
  EXPECT_EQ(config(blocks + "[128, 128].json")["512"], quantised["1"]);

  EXPECT_THAT(generate(plain),
              mentions("no field for device_name, e", "for 1024, 1536, 2048, 3072, 4096 tokens"));
  EXPECT_THAT(generate("E=8,N=1024,device_name=X,dtype=fp8_w8a8.json", {"--tokens", "1"}),
              mentions("for 1 tokens are guesses"));
  EXPECT_THAT(generate("config.json"), mentions("would not find", "config.json"));
  EXPECT_THAT(generate("E=8,N=1,device_name=X,dtype=int4_w4a16.json"),
              mentions("'dtype' is 'int4_w4a16'", "fp8_w8a8"));
  EXPECT_THAT(generate(plain, {"--tokens", "0"}), mentions("at least 1"));
  EXPECT_THAT(generate(plain, {"--tokens-field", "m"}), mentions("no field 'm'", "tokens, n"));
  EXPECT_THAT(generate(plain, {"--set", "topk=2"}), mentions("no field 'topk'"));
}

TEST(MoeConfig, TakesTheBestSolutionThatTheKernelCanRun) {
  const std::string tuned = "moe[block_size_m=16,block_size_n=64,block_size_k=64,group_size_m=1]";
  const auto library = must(
      build_library({"", {{"m"}, {"topk"}}}, {"cutlass", SolutionSpec(tuned, field("topk") == 2)},
                    nodes::in_order({nodes::single("cutlass"), nodes::single(tuned)})));
  const Selector<AnyProblem> selector(library, {});
  const std::string name = "E=8,N=1,device_name=X.json";
  MoeOptions options{"m", {4}};
  EXPECT_THAT(error_of(moe_config(selector, name, options)), mentions("does not give", "'topk'"));
  options.fields["topk"] = "2";
  EXPECT_EQ(Json::parse(must(moe_config(selector, name, options))), Json::parse(R"(
      {"4": {"BLOCK_SIZE_M": 16, "BLOCK_SIZE_N": 64, "BLOCK_SIZE_K": 64, "GROUP_SIZE_M": 1}})"));
  options.fields["topk"] = "3";
  EXPECT_THAT(error_of(moe_config(selector, name, options)),
              mentions("m=4 topk=3", "BLOCK_SIZE_M"));
}

}  // namespace
}  // namespace kernsel::test
