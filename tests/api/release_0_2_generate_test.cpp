#include <kernsel/generate/moe_config.hpp>
#include <kernsel/generate/source.hpp>

#include "members.hpp"

namespace user {

TEST(Api, GeneratedSelectors) {
  Members<SourceOptions>()
      .then<std::string>(&SourceOptions::prefix)
      .then<std::vector<Device>>(&SourceOptions::devices);
  Members<MoeOptions>()
      .then<std::string>(&MoeOptions::tokens_field)
      .then<std::vector<std::int64_t>>(&MoeOptions::tokens)
      .then<std::map<std::string, std::string>>(&MoeOptions::fields)
      .then<Logger>(&MoeOptions::logger);
  const std::string name = "moe[BLOCK_SIZE_M=16,BLOCK_SIZE_N=64,BLOCK_SIZE_K=64,GROUP_SIZE_M=1]";
  const auto library = must(build_library({"", {{"tokens"}}}, {name}, nodes::single(name)));
  const auto has = [](const Result<std::string>& text, const char* piece) {
    return must(text).find(piece) != std::string::npos;
  };
  EXPECT_TRUE(has(selector_source(library, Language::c, {"moe"}), "moe_pick("));
  EXPECT_TRUE(has(selector_source(library, Language::python), "def rank("));
  EXPECT_TRUE(has(moe_config({library, {}}, "E=8,N=64,device_name=X.json"), "\"4096\""));
}

}  // namespace user
