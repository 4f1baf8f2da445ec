#include "support/dispatch.hpp"

namespace kernsel::test {

inline kernsel_status ask_for(const kernsel_handle* handle, std::size_t index, char* name,
                              std::size_t* name_length) {
  std::array<char, 64> rest{};
  std::array<std::size_t, 4> lengths{64, 64, 64, 64};
  return kernsel_get_heuristic_policy_info(handle, index, nullptr, nullptr, name, name_length,
                                           rest.data(), &lengths[0], rest.data(), &lengths[1],
                                           rest.data(), &lengths[2], rest.data(), &lengths[3]);
}

TEST(PolicyInfos, HoldEveryPolicyWithItsSourceAndPlace) {
  auto dispatcher = on_host({plain("simple")});
  must(dispatcher.use(always("Mine", {"simple"})));
  std::vector<std::string> lines;
  for (const PolicyInfo& info : must(get_loaded_heuristic_policy_infos(dispatcher.policies()))) {
    EXPECT_EQ(info.id, id_of(info.name));
    lines.push_back(fmt::format("{} {} {} {} {} {}", info.place.value(), info.name,
                                info.plugin_name, info.plugin_version, info.api_version,
                                info.source));
  }
  EXPECT_THAT(
      lines,
      ElementsAre("0 SelectionHeuristic::Config BuiltInConfigHeuristic 1.0.0 1.0.0 built-in",
                  "1 kernsel::Pins kernsel 1.0.0 1.0.0 built-in",
                  "2 Mine application 1.0.0 1.0.0 application",
                  "3 kernsel::Library kernsel 1.0.0 1.0.0 built-in",
                  "4 SelectionHeuristic::StaticOrdering BuiltInStaticOrderingHeuristic 1.0.0 1.0.0 "
                  "built-in"));
}

TEST(PolicyInfos, NameTheCallThatFailed) {
  EXPECT_THAT(error_of(get_loaded_heuristic_policy_infos(nullptr)), mentions("null"));
  EXPECT_THAT(must(get_loaded_heuristic_policy_infos(PolicyChain())), IsEmpty());

  const PolicyChain chain = on_host({}).policies();
  kernsel_handle handle = handle_of(chain);
  handle.info = [](const void*, std::size_t index, std::int64_t*, std::int64_t*, char* const* texts,
                   std::size_t* const*) -> kernsel_status {
    return index == 2 && texts[0] != nullptr ? KERNSEL_FAILED : KERNSEL_OK;
  };
  EXPECT_THAT(error_of(get_loaded_heuristic_policy_infos(&handle)),
              mentions("fill call", "index 2", "KERNSEL_FAILED"));
  handle.info = [](const void*, std::size_t, std::int64_t*, std::int64_t*, char* const*,
                   std::size_t* const*) -> kernsel_status { return KERNSEL_BAD_PARAM; };
  EXPECT_THAT(error_of(get_loaded_heuristic_policy_infos(&handle)),
              mentions("size call", "index 0"));
  handle.count = [](const void*, std::size_t*) -> kernsel_status { return KERNSEL_FAILED; };
  EXPECT_THAT(error_of(get_loaded_heuristic_policy_infos(&handle)),
              mentions("counting", "KERNSEL_FAILED"));
}

TEST(PolicyInfos, AreTheSameIfLengthsLeaveOutTheNul) {
  const PolicyChain chain = on_host({}).policies();
  kernsel_handle handle = handle_of(chain);
  handle.info = [](const void* self, std::size_t index, std::int64_t* id, std::int64_t* place,
                   char* const* texts, std::size_t* const* lengths) {
    const kernsel_status status = detail::copy_policy_info(self, index, id, place, texts, lengths);
    for (int text = 0; text < KERNSEL_TEXT_COUNT; ++text) --*lengths[text];
    return status;
  };
  EXPECT_EQ(must(get_loaded_heuristic_policy_infos(&handle))[0].name, config_policy_name);
}

TEST(PolicyInfos, TheCCallsCheckTheirArgumentsAndNeverOverrun) {
  const PolicyChain chain = on_host({}).policies();
  const kernsel_handle handle = handle_of(chain);
  std::size_t count = 0;
  EXPECT_EQ(kernsel_get_heuristic_policy_count(nullptr, &count), KERNSEL_BAD_PARAM);
  EXPECT_EQ(kernsel_get_heuristic_policy_count(&handle, nullptr), KERNSEL_BAD_PARAM);
  EXPECT_EQ(kernsel_get_heuristic_policy_count(&handle, &count), KERNSEL_OK);

  std::size_t length = 0;
  EXPECT_EQ(ask_for(nullptr, 0, nullptr, &length), KERNSEL_BAD_PARAM);
  EXPECT_EQ(ask_for(&handle, count, nullptr, &length), KERNSEL_BAD_PARAM);
  EXPECT_EQ(ask_for(&handle, count + 100, nullptr, &length), KERNSEL_BAD_PARAM);
  EXPECT_EQ(ask_for(&handle, 0, nullptr, nullptr), KERNSEL_BAD_PARAM);
  EXPECT_EQ(ask_for(&handle, 0, nullptr, &length), KERNSEL_OK);
  EXPECT_EQ(length, config_policy_name.size() + 1);

  std::array<char, 4> name{};
  length = name.size();
  EXPECT_EQ(ask_for(&handle, 0, name.data(), &length), KERNSEL_OK);
  EXPECT_STREQ(name.data(), "Sel");
  EXPECT_EQ(length, config_policy_name.size() + 1);
}

}  // namespace kernsel::test
