#include <kernsel/tree/detail/file_format.hpp>

#include "helpers.hpp"

namespace kernsel::test {

static Library<Shape> two_device_library() {
  SolutionSpec large("large");
  large.kernel = "kernel_large";
  large.engine_version = 3;
  return must(
      testing::library(nodes::hardware({{{"gfx942", 304}, nodes::exact({"type"}, {{{1}, "large"}})},
                                        {{"gfx90a"}, nodes::single("small")}}),
                       {large}));
}

TEST(LibraryFile, KeepsSolutionsAndDescribesNodes) {
  const TemporaryFolder folder;
  must(save_library(two_device_library(), folder.path("a.kernsel")));
  const auto library = must(load_library<Shape>(folder.path("a.kernsel")));
  const Solution& large = *must(library.solution_by_name("large"));
  EXPECT_EQ(large.kernel(), "kernel_large");
  EXPECT_EQ(large.engine_version, 3U);
  const NodeInfo node = must(library.outline(any_gpu)).back();
  EXPECT_EQ(node.type + ": " + node.description, "exact: 1 entries over (type), 1 solutions");
  EXPECT_EQ(node.file, folder.path("a.kernsel"));
  EXPECT_EQ(library.devices().size(), 2U);
}

TEST(LibraryFile, KeepsEveryKernelName) {
  const std::string long_word(300, 'x');
  for (const std::string& name :
       {std::string("a_bb_GSU1_c_GSU_d_e"), fmt::format("{0}_a_{0}", long_word)}) {
    for (const std::string& kernel : {name, std::string("a_bb_c_GSU_d"), std::string("a_b"),
                                      std::string("bb_c"), long_word + "_a", std::string()}) {
      SolutionSpec solution(name);
      solution.kernel = kernel;
      EXPECT_EQ(must(must(testing::library(nodes::single(name), {solution})).solution_by_index(0))
                    ->kernel(),
                kernel);
    }
  }
}

TEST(LibraryFile, PackedForOneDeviceWarnsAnother) {
  const std::string bytes = must(library_bytes(two_device_library(), any_gpu));
  const auto library = must(load_library<Shape>(EmbeddedLibrary{bytes}));
  std::string warning;
  SelectOptions options;
  options.logger = [&](Severity, std::string_view message) { warning = message; };
  EXPECT_EQ(best_name(Selector<Shape>(library, any_gpu, options), {{1, 1, Shape::Type::f16}}),
            "large");
  EXPECT_EQ(warning, "");
  EXPECT_EQ(best_name(Selector<Shape>(library, testing::device("gfx90a", 104), options)), "");
  EXPECT_THAT(warning, mentions("packed for gfx942:304", "gfx90a:104"));
}

TEST(LibraryFile, NoticesEveryChangedByteAndEveryCut) {
  const std::string good = must(library_bytes(two_device_library()));
  for (std::size_t i = 0; i < good.size(); ++i) {
    std::string changed = good;
    changed[i] ^= 0x10;
    ASSERT_THAT(error_of(load_library<Shape>(EmbeddedLibrary{changed, "here"})), mentions("here: "))
        << i;
    ASSERT_THAT(error_of(load_library<Shape>(EmbeddedLibrary{good.substr(0, i), "here"})),
                mentions("here: "))
        << i;
  }
  std::string newer = good;
  newer[8] = 2;
  EXPECT_THAT(error_of(load_library<Shape>(EmbeddedLibrary{newer})), mentions("format version 2"));
  EXPECT_THAT(error_of(load_library<Shape>("no such file")),
              mentions("no such file", "cannot open"));
}

struct Reordered {
  std::uint8_t type = 0;
  std::int64_t added = 0;

  static constexpr auto describe() {
    return problem("shape", size("added", &Reordered::added),
                   kind("type", &Reordered::type, "f32", "f16"));
  }
};

struct Renumbered {
  std::uint8_t type = 0;

  static constexpr auto describe() {
    return problem("shape", kind("type", &Renumbered::type, "f16", "f32"));
  }
};

TEST(LibraryFile, MatchesFieldsByNameAndRefusesAnotherMeaning) {
  const auto library = two_device_library();
  EXPECT_EQ(best_name(Selector<Reordered>(must(library_as<Reordered>(library)), any_gpu), {{1}}),
            "large");
  EXPECT_THAT(error_of(library_as<Renumbered>(library)), mentions("'type' = 0", "'f32'", "'f16'"));
  EXPECT_THAT(error_of(library_as<GemmProblem>(library)), mentions("'shape'", "gemm"));
}

TEST(LibraryFile, PartsCannotShareTheirBytes) {
  std::string bytes = must(library_bytes(two_device_library()));
  detail::FileHeader header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  detail::Arena arena;
  const detail::Value directory =
      detail::Decoder(arena.text(bytes.substr(header.directory_start)), arena).decode().value_or(0);
  const detail::Value part = directory["parts"][""];
  std::string forged;
  detail::encode(
      arena.map({{"problem", directory["problem"]},
                 {"parts", arena.map({{"", part}, {"a", part}, {"b", part}, {"c", part}})}}),
      forged);
  header.directory_size = forged.size();
  header.directory_checksum = static_cast<std::uint64_t>(detail::checksum(forged));
  bytes = bytes.substr(0, header.directory_start) + forged;
  std::memcpy(bytes.data(), &header, sizeof header);
  EXPECT_THAT(error_of(load_library<Shape>(EmbeddedLibrary{bytes, "here"})),
              mentions("here: ", "add up to more"));
}

TEST(LibraryFile, AFailedSaveIsAnError) {
  EXPECT_THAT(error_of(save_library(two_device_library(), "/no/such/folder/a")),
              mentions("/no/such/folder/a", "cannot write"));
  EXPECT_THAT(error_of(save_library(two_device_library(), "/dev/full")), mentions("No space"));
}

}  // namespace kernsel::test
