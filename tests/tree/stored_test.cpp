#include <kernsel/tensile/read_library.hpp>

#include "helpers.hpp"

namespace kernsel::test {

static const std::string samples = KERNSEL_SOURCE_DIR "/tests/samples/";

TEST(StoredLibraries, Version1KeepsOpeningInBothForms) {
  for (const char* name : {"library_v1.json", "library_v1.kernsel"}) {
    const Selector<Shape> selector(must(read_library<Shape>(samples + name)), any_gpu);
    EXPECT_THAT(top_names(selector, {{8, 64, Shape::Type::f16}}),
                ElementsAre("split", "wave[width=4]", "block", "plain"));
    EXPECT_THAT(top_names(selector, {{2, 63}}), ElementsAre("block", "plain"));
    EXPECT_THAT(top_names(selector, {{8, 64, Shape::Type::f16}, {0, 8}}),
                ElementsAre("block", "plain"));
    EXPECT_EQ(must(selector.library().solution_by_index(1))->engine_version, 2U);
  }
}

// Row N of it is for an lda of 5000 + N.
TEST(StoredLibraries, TheNodesOfRocblasAndPredictionKeepOpening) {
  for (const char* name : {"rocblas_v1.json", "rocblas_v1.kernsel"}) {
    const auto library = must(read_library<GemmProblem>(samples + name));
    EXPECT_EQ(vendor_of(library), GemmVendor::rocblas);
    const auto best = [&](const char* device, std::int64_t row, std::int64_t size) {
      GemmProblem gemm;
      gemm.m = gemm.n = gemm.k = size;
      gemm.lda = 5000 + row;
      return best_name(Selector(library, must(named_device(device))), {gemm});
    };
    EXPECT_EQ(best("mi300x", 0, 15), "large");
    EXPECT_EQ(best("mi300a", 0, 15), "");
    EXPECT_EQ(best("mi300x", 1, 32), "small");
    EXPECT_EQ(best("mi300x", 1, 4096), "large");
    EXPECT_EQ(best("mi300x", 2, 32), "small");
    EXPECT_EQ(best("mi300x", 2, 8192), "");
  }
}

// With the other samples it holds every kind of node. Row N of it is for an lda of 5000 + N.
TEST(StoredLibraries, Version1OfAGemmLibraryKeepsOpeningWhole) {
  for (const char* name : {"gemm_v1.json", "gemm_v1.kernsel"}) {
    const auto library = must(read_library<GemmProblem>(samples + name));
    SelectOptions options;
    options.top_up = false;
    const Selector selector(library, must(named_device("mi350x")), options);
    const auto best = [&](std::int64_t row, std::int64_t size) {
      GemmProblem gemm;
      gemm.m = gemm.n = size;
      gemm.k = 64;
      gemm.lda = 5000 + row;
      return kernsel::testing::best_name(selector, {gemm});
    };
    for (const std::int64_t row : {0, 1, 3, 4, 5}) {
      EXPECT_EQ(best(row, 4) + " " + best(row, 4096), "small large") << name << ", row " << row;
    }
    EXPECT_EQ(best(2, 4), "small");
    EXPECT_EQ(best(6, 4), "queued");
    EXPECT_EQ(best(7, 4), "");
    EXPECT_EQ(must(library.solution_by_index(10))->kernel(), "small_kernel");
    const Solution& large = *must(library.solution_by_index(11));
    EXPECT_EQ(large.needs.lds_bytes, 32768U);
    EXPECT_EQ(gemm_kernel(large)->workspace_count, WorkspaceCount::whole_tiles);
    EXPECT_EQ(must(library.solution_by_index(12))->needs.stream_k, StreamK::dynamic_queue);
    EXPECT_EQ(must(library.solutions()).size(), 4U);
  }
}

TEST(JsonForm, AnEditorsMistakeIsNamed) {
  const TemporaryFolder folder;
  const auto error = [&](const std::string& from, const std::string& to) {
    std::string text = contents_of(samples + "library_v1.json");
    text.replace(text.find(from), from.size(), to);
    const auto library = read_library<Shape>(folder.write("edited.json", text));
    return library ? error_of(library->solutions()) : error_of(library);
  };
  EXPECT_EQ(error("{", "\xEF\xBB\xBF{ // a comment\r\n"), "(succeeded)");
  EXPECT_THAT(error("\"version\": 1,", "\"version\": 1"), mentions("edited.json", "line 4"));
  EXPECT_THAT(error("\"version\": 1", "\"version\": 2"), mentions("format version 2"));
  EXPECT_THAT(error("alignment", "aligment"), mentions("solutions[0]", "did you mean 'alignment'"));
  EXPECT_THAT(error("4096", "-1"), mentions("solutions[2]", "'workspace' is -1"));
  EXPECT_THAT(error("multiple_of", "multiple"), mentions("solutions[0].when", "'multiple'"));
  EXPECT_THAT(error("\"workspace\"", "\"workspace\": 1, \"workspace\""),
              mentions("'workspace' twice"));
  EXPECT_THAT(error("65536, \"block\"", "65536, \"blok\""),
              mentions("rows[2].node.entries[1]", "'blok'"));
  EXPECT_THAT(error("\"part\": \"others\"", "\"part\": \"other\""), mentions("'other' is missing"));
  EXPECT_THAT(error("\"part\": \"others\"", "\"part\": \"\""), mentions("leads back to itself"));
  EXPECT_THAT(error("{", std::string(100000, '[')), mentions("nests"));
}

static std::string repeated(std::size_t count, const std::string& item) {
  return detail::join(std::vector<std::string>(count, item), ",");
}

/// The error from reading every part of a JSON form with the solution `name`.
static std::string error_with(const std::string& root, const std::string& parts = "",
                              const std::string& name = "s") {
  const TemporaryFolder folder;
  const auto library = read_library<AnyProblem>(folder.write(
      "hostile.json",
      fmt::format(
          R"({{"format": "kernsel library", "version": 1, "solutions": [{{"name": "{}"}}],
           "problem": {{"name": "p", "fields": [{{"name": "m", "role": "size"}}]}},
           "root": {}, "parts": {{{}}}}})",
          name, root, parts)));
  return library ? error_of(library->solutions()) : error_of(library);
}

static std::string rows_of(std::size_t count, const std::string& node) {
  return R"({"type": "problem_rows", "rows": [)" + repeated(count, R"({"node": )" + node + "}") +
         "]}";
}

TEST(JsonForm, SmallFilesCannotAskForMuchWork) {
  const auto fan_out = [](std::size_t ways) {
    return error_with(
        rows_of(ways, R"({"type": "lazy", "part": "a"})"),
        fmt::format(R"("a": {{"solutions": [], "root": {}}}, "b": {{"solutions": [], "root": {}}})",
                    rows_of(ways, R"({"type": "lazy", "part": "b"})"),
                    rows_of(ways, R"({"type": "pool", "solutions": []})")));
  };
  EXPECT_EQ(fan_out(20), "(succeeded)");
  EXPECT_THAT(fan_out(100), mentions("hostile.json: part b", "so many ways"));
  EXPECT_THAT(error_with(rows_of(3000, R"({"type": "single", "solution": 0})"), "",
                         std::string(100000, 's')),
              mentions("hostile.json", "unpacks"));
  EXPECT_THAT(error_with(std::string(1300000, '\t')), mentions("hostile.json", "gap"));
}

}  // namespace kernsel::test
