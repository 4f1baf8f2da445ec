#include "made_up.hpp"

namespace kernsel::test {

static bool is_estimated(const Result<Library<GemmProblem>>& library) {
  return must(selector_on(library).find_best_solution(gemm(8, 8, 8))).estimated;
}

TEST(Dialects, AnUnknownFieldAnywhereIsRefusedOrMarked) {
  Json table = matching("Equality", {{8, 8, 1, 8, 1}});
  table["table"][0]["speed"] = 1.5;
  const Json by_operation{{"type", "ProblemMap"},
                          {"property", test_of("OperationIdentifier")},
                          {"map", {{"Contraction_l_Ailk_Bljk_Cijk_Dijk", table}}}};
  const Json offsets{{"ShiftPtrElemA", 0}, {"ShiftPtrElemB", 0}, {"DUorMT0", 8}, {"DUorMT1", 8}};
  const std::vector<Json> tests{test_of("UseBias", 1),
                                test_of("BufferLoadOffsetLimitCheck", offsets)};
  const Json file{
      {"solutions", {whole_solution(0, tests), whole_solution(1, tests)}},
      {"library", rows("Hardware", {{test_of("AMDGPU", test_of("Processor", "gfx90a")),
                                     rows("Problem", {{test_of("TruePred"), by_operation}})}})}};
  EXPECT_FALSE(is_estimated(opened(packed(file))));

  const TemporaryFolder folder;
  std::size_t maps = 0;
  const auto visit = [&](const Json::json_pointer& place, const auto& self) -> void {
    if (file[place].is_object()) {
      Json changed = file;
      changed[place]["novelty"] = 1;
      const std::string path = folder.write("a.dat", packed(changed));
      EXPECT_THAT(error_of(read_library<GemmProblem>(path)),
                  mentions("a.dat", "unknown", "'novelty'"))
          << place.to_string();
      EXPECT_TRUE(is_estimated(read_library<GemmProblem>(path, {}, UnknownFields::estimate)))
          << place.to_string();
      ++maps;
    }
    if (!file[place].is_structured()) return;
    for (const auto& item : file[place].items()) self(place / item.key(), self);
  };
  visit(Json::json_pointer(), visit);
  EXPECT_GT(maps, 30U);
}

TEST(Dialects, AKnownWordWithAnUnknownMeaningIsRefused) {
  const auto error = [](const std::vector<Json>& tests) {
    return error_of(opened(dat({whole_solution(0, tests)}, single(0))));
  };
  EXPECT_THAT(error({test_of("SynchronizerSizeCheck", {1, 1, 1, 1, 1, 2, 7})}),
              mentions("6 numbers"));
  EXPECT_THAT(error({test_of("CEqualsD", false)}), mentions("CEqualsD", "no 'value'"));
  EXPECT_THAT(error({test_of("DeterministicMode", true)}), mentions("DeterministicMode"));
  EXPECT_THAT(error({test_of("Activation", "Novel")}), mentions("'Novel'"));
  EXPECT_THAT(error({{{"type", "Free0SizeMultiple"}, {"index", 1}, {"value", 2}}}),
              mentions("'index'"));
  const Json limit = test_of("BufferStoreOffsetLimitCheck", 8);
  EXPECT_THAT(error({limit, limit}), mentions("twice"));
  EXPECT_THAT(error({test_of("Fp16AltImpl")}), mentions("rocBLAS's", "hipBLASLt's"));
  EXPECT_THAT(error_of(opened(packed(
                  {{"solutions", {whole_solution(0)}}, {"library", single(0)}, {"version", "5"}}))),
              mentions("unknown version '5'"));
}

TEST(Dialects, VendorsDoNotMix) {
  const Json theirs = of_release(detail::release::rocblas_7_2, solution(0));
  EXPECT_THAT(error_of(opened(dat({theirs}, matching("GridBased", {{8, 8, 1, 8, 0}})))),
              mentions("grid", "hipBLASLt's"));
  const TemporaryFolder folder;
  const auto library = read_library<GemmProblem>(write_master(folder));
  folder.write("general.dat", dat({theirs}, single(0)));
  EXPECT_THAT(error_of(selector_on(library).find_best_solution({})),
              mentions("general.dat", "rocBLAS's"));
}

TEST(Dialects, WhatWasNeverComparedGivesEstimates) {
  Json later = whole_solution(0);
  later["sizeMapping"]["LocalSplitU"] = 1;
  EXPECT_TRUE(is_estimated(opened(dat({later}, single(0)))));
  Json lacking = whole_solution(0);
  lacking.erase("taskPredicate");
  EXPECT_TRUE(is_estimated(opened(dat({lacking}, single(0)))));
  EXPECT_TRUE(is_estimated(opened(
      dat({whole_solution(0), whole_solution(1, {test_of("AILessThanEqual", 1.5)})}, single(0)))));

  // A master's doubt passes to its parts, and into a packed file.
  const TemporaryFolder folder;
  folder.write("part.dat", dat({whole_solution(0)}, single(0)));
  const std::string master = folder.write(
      "a.dat", dat({}, rows("Problem", {{test_of("BetaOne"), test_of("Placeholder", "part")}})));
  must(save_library(must(read_library<GemmProblem>(master)), folder.path("a.kernsel")));
  EXPECT_TRUE(is_estimated(read_library<GemmProblem>(folder.path("a.kernsel"))));
}

TEST(Dialects, Float8IsFnuzOnGfx942) {
  const Json types = test_of("TypesEqual", {"Float8", "Float8", "Half", "Half", "Float8"});
  const auto serves_fnuz = [&](const char* architecture) {
    const Json processor = test_of("AMDGPU", test_of("Processor", architecture));
    Json record = solution(0, {types});
    record["hardwarePredicate"] = processor;
    const auto library = opened(
        dat({record}, rows("Hardware", {{processor, rows("Problem", {{types, single(0)}})}})));
    Request<GemmProblem> request;
    request.problem.a_type = DataType::f8_fnuz;
    request.problem.d_type = DataType::f16;
    return !top(selector_on(library, false, architecture), request).empty();
  };
  EXPECT_TRUE(serves_fnuz("gfx942"));
  EXPECT_FALSE(serves_fnuz("gfx1201"));
}

TEST(MessagePack, EveryWidthOfNumberAndTextIsRead) {
  for (const std::int64_t size :
       {127L, 128L, 255L, 256L, 65535L, 65536L, 4294967295L, 4294967296L}) {
    std::vector<Json> held = solutions(2);
    held[1]["name"] = std::string(static_cast<std::size_t>(size % 70000), 'x');
    const Json table =
        matching("Equality", {{size, 1, 1, 1, 1}, {size + 1, 1, 1, 1, 0}, {1, 1, 1, 1, 0}});
    const auto selector = selector_on(opened(dat(held, table)));
    const Selection best = must(selector.find_best_solution(gemm(size, 1, 1)));
    EXPECT_EQ(best.solution->name, held[1]["name"].get<std::string>());
  }
  for (const std::int64_t index : {-1L, -33L, -129L, -32769L, -2147483649L}) {
    EXPECT_THAT(error_of(opened(dat({}, {{"type", "Single"}, {"index", index}}))),
                mentions(fmt::format("index {}", index)));
  }
}

TEST(MessagePack, AFileCutAnywhereIsAnError) {
  const std::string bytes =
      dat(solutions(2),
          matching("GridBased", {{300, 70000, 1, 8, 0}, {301, 8, 1, 8, 1}, {302, 8, 1, 8, 1}}));
  const TemporaryFolder folder;
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_FALSE(read_library<GemmProblem>(folder.write("a.dat", bytes.substr(0, size)))) << size;
  }
}

}  // namespace kernsel::test
