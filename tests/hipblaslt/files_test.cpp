#include <kernsel/gemm/detail/grid_table.hpp>

#include "made_up.hpp"

namespace kernsel::test {

TEST(DatFiles, OnlyThePartsReachedAreRead) {
  const TemporaryFolder folder;
  const std::string master = write_master(folder);
  const std::string tuned = contents_of(folder.path("tuned.dat"));
  std::filesystem::remove(folder.path("tuned.dat"));
  for (const std::string& path : {master, folder.path()}) {
    EXPECT_THAT(top(selector_on(read_library<GemmProblem>(path), true), gemm(8, 8, 8), 5),
                ElementsAre(10, 11));
  }
  const auto mi210 = selector_on(read_library<GemmProblem>(master), false, "mi210");
  EXPECT_THAT(error_of(mi210.find_best_solution(gemm(8, 8, 8))),
              mentions("tuned.dat", "No such file"));
  folder.write("tuned.dat", tuned);
  folder.write("general.dat", "damaged");
  const Selection best = must(mi210.find_best_solution(gemm(8, 8, 8)));
  EXPECT_EQ(best.solution->kernel(), "s0");
  EXPECT_EQ(best.solution->part, "tuned");
}

TEST(DatFiles, BorrowOnlyWhenAsked) {
  const TemporaryFolder folder;
  const auto library = must(read_library<GemmProblem>(write_master(folder)));
  SelectOptions options;
  EXPECT_THAT(top({library, must(named_device("mi250x")), options}, gemm(9, 9, 9), 3),
              ElementsAre(10, 11));
  options.borrow = true;
  EXPECT_THAT(top({library, must(named_device("mi250x")), options}, gemm(9, 9, 9), 3),
              ElementsAre(10, 1, 0));
}

TEST(DatFiles, TheMappingLeadsToOnePart) {
  for (const char* name :
       {"TensileLiteLibrary_lazy_Mapping.dat", "TensileLiteLibrary_lazy_gfx90a_Mapping.dat"}) {
    const TemporaryFolder folder;
    const std::string master = write_master(folder);
    folder.write("tuned.dat", "damaged");
    EXPECT_THAT(error_of(must(read_library<GemmProblem>(master)).solution_by_index(11)),
                mentions("tuned.dat"));
    // One key is an integer and one is text.
    folder.write(name, "\x82" + packed(0) + packed("tuned") + packed("10") + packed("general"));
    for (const std::string& path : {master, folder.path()}) {
      EXPECT_EQ(must(must(read_library<GemmProblem>(path)).solution_by_index(11))->name, "s11_GSU7")
          << name;
    }
  }
}

TEST(DatFiles, ACompressedFileComesFirstUnlessItIsDamaged) {
  const TemporaryFolder folder;
  const std::string plain = folder.write("a.dat", dat(solutions(2), single(0)));
  const std::string compressed = deflated(dat(solutions(2), single(1)));
  folder.write("a.dat.zlib", compressed);
  EXPECT_THAT(top(selector_on(read_library<GemmProblem>(plain)), {}), ElementsAre(1));
  folder.write("a.dat.zlib", compressed.substr(0, 20));
  EXPECT_THAT(top(selector_on(read_library<GemmProblem>(plain)), {}), ElementsAre(0));
  std::filesystem::remove(plain);
  EXPECT_THAT(error_of(read_library<GemmProblem>(plain)), mentions("a.dat.zlib", "cut short"));
  folder.write("a.dat.zlib", deflated(std::string(129U << 20U, '\0')));
  EXPECT_THAT(error_of(read_library<GemmProblem>(plain)), mentions("a.dat.zlib", "limit"));
}

TEST(DatFiles, TheIndexedLayoutIsReadAndChecked) {
  const std::string first = packed(solution(4));
  const std::string blob = first + packed(solution(5));
  const auto size = static_cast<std::int64_t>(first.size());
  const auto indexed = [&](const Indices& triples, int version = 2) {
    return opened(packed({{"format_version", version},
                          {"solutions_index", triples},
                          {"solutions_blob", Json::binary({blob.begin(), blob.end()})},
                          {"library", single(5)}}));
  };
  EXPECT_THAT(top(selector_on(indexed({5, size, size, 4, 0, size})), {}), ElementsAre(5));
  EXPECT_THAT(error_of(indexed({5, size, size}, 3)), mentions("format_version"));
  EXPECT_THAT(error_of(indexed({5, size})), mentions("multiple of 3"));
  EXPECT_THAT(error_of(indexed({5, -1, size})), mentions("solutions_index", "-1"));
  EXPECT_THAT(error_of(indexed({5, size + 1, size})), mentions("outside"));
  EXPECT_THAT(error_of(indexed({5, size, size, 5, size, size})), mentions("two solutions", "5"));
  EXPECT_THAT(error_of(indexed({4, 0, size})), mentions("no solution has the index 5"));
}

TEST(DatFiles, ErrorsNameTheFileAndField) {
  const auto error = [](const std::string& bytes) { return error_of(opened(bytes)); };
  EXPECT_THAT(error(""), mentions("made_up.dat", "empty"));
  EXPECT_THAT(error("m,n,k\n"), mentions("made_up.dat", "not a Tensile library"));
  EXPECT_THAT(error(dat(solutions(1), single(0)).substr(0, 99)),
              mentions("made_up.dat", "cut short"));
  EXPECT_THAT(error(std::string(200000, '\x91')), mentions("made_up.dat", "nests"));
  EXPECT_THAT(error("\xdd\xff\xff\xff\xff"), mentions("made_up.dat", "claims 4294967295"));
  // Lists as keys, in memory that an earlier solution used.
  const std::string odd_keys = "\x83\x90\x01\x90\x01\x90\x01";
  EXPECT_THAT(error("\x81" + packed("solutions") + "\x92" + packed(solution(0)) + odd_keys),
              mentions("solutions[1]", "'index' is missing"));
  EXPECT_THAT(error(packed({{"solutions", Json::array()}})), mentions("'library' is missing"));
  EXPECT_THAT(error(dat({}, rows("Problem", {{test_of("TruePred"), test_of("Oracle")}}))),
              mentions("made_up.dat", "library.rows[0].library", "'Oracle'"));
  EXPECT_THAT(error(dat({solution(0), solution(1, {test_of("Lucky")})}, single(0))),
              mentions("solutions[1].problemPredicate", "'Lucky'"));
  EXPECT_THAT(
      error(dat({solution(0, {test_of("TypesEqual", {"Half", "Half", "Half", "Half", "Quarter"})})},
                single(0))),
      mentions("'Quarter'"));
  EXPECT_THAT(error(dat(solutions(1), matching("GridBased", {{1, 1, 1, 1, 7}}))),
              mentions("made_up.dat", "index 7"));
  EXPECT_THAT(error(dat(solutions(1), matching("Psychic", {}))), mentions("'Psychic'"));
  EXPECT_THAT(error(dat({}, test_of("Placeholder", "../secret"))),
              mentions("'../secret'", "folder"));
  EXPECT_THAT(error_of(read_library<GemmProblem>(TemporaryFolder().path())),
              mentions("TensileLibrary_lazy_"));
}

TEST(DatFiles, SmallFilesCannotAskForMuchWork) {
  const auto error = [](const std::string& bytes) { return error_of(opened(bytes)); };
  const std::string branch = packed("Contraction_l_Ailk_Bljk_Cijk_Dijk");
  const std::string repeated = "\x83" + packed("type") + packed("ProblemMap") + packed("property") +
                               packed(test_of("OperationIdentifier")) + packed("map") + "\x82" +
                               branch + packed(single(0)) + branch + packed(Json());
  EXPECT_THAT(
      error("\x82" + packed("solutions") + packed(solutions(1)) + packed("library") + repeated),
      mentions("made_up.dat", "occurs twice"));
  Json table = matching("Equality", {});
  table.erase("table");
  table["table_bin"] = Json::binary(std::vector<std::uint8_t>(300000 * sizeof(detail::GridEntry)));
  EXPECT_THAT(error(dat(solutions(1), table)), mentions("made_up.dat", "unpacks"));
  const std::string long_name = error(dat({}, test_of("Placeholder", std::string(100000, '\x1b'))));
  EXPECT_THAT(long_name, mentions("made_up.dat", "???...???", "more than 1024 bytes"));
  EXPECT_LT(long_name.size(), 2000U);
}

TEST(DatFiles, APartMustBeARegularFile) {
  const TemporaryFolder folder;
  ASSERT_EQ(mkfifo(folder.path("pipe.dat").c_str(), 0600), 0);
  std::filesystem::create_directory(folder.path("folder.dat"));
  std::filesystem::create_symlink("/dev/zero", folder.path("device.dat"));
  std::filesystem::create_symlink("loop.dat", folder.path("loop.dat"));
  for (const std::string name : {"pipe", "folder", "device", "loop"}) {
    const auto library = must(
        read_library<GemmProblem>(folder.write("a.dat", dat({}, test_of("Placeholder", name)))));
    EXPECT_THAT(error_of(library.solutions()),
                mentions(name + ".dat", name == "loop" ? "cannot open" : "not a regular file"));
  }
}

TEST(DatFiles, OneDamagedMappingHidesNoSolution) {
  const TemporaryFolder folder;
  write_master(folder);
  folder.write("TensileLiteLibrary_lazy_gfx908_Mapping.dat", packed({{"0", "tuned"}}));
  folder.write("TensileLiteLibrary_lazy_gfx90a_Mapping.dat", "damaged");
  EXPECT_EQ(must(must(read_library<GemmProblem>(folder.path())).solution_by_index(11))->index, 11);
}

TEST(DatFiles, ACycleOfPartsIsAnError) {
  const TemporaryFolder folder;
  folder.write("b.dat", dat({}, test_of("Placeholder", "a")));
  const auto selector = selector_on(
      read_library<GemmProblem>(folder.write("a.dat", dat({}, test_of("Placeholder", "b")))));
  EXPECT_THAT(error_of(selector.find_best_solution({})), mentions("a.dat", "leads back to itself"));
}

}  // namespace kernsel::test
