#include "generated.hpp"

namespace kernsel::test {
namespace {

TEST(GenerateCommand, FromTimingsToBothLanguages) {
  const TemporaryFolder folder;
  folder.write("timings.csv",
               "dtype,m,n,variant,time_us\n"
               "f16,4096,512,tiled[tile=128;stages=4],1\nf16,4096,512,tiled[tile=64;stages=2],2\n"
               "f16,8,512,tiled[tile=128;stages=4],2\nf16,8,512,tiled[tile=64;stages=2],1\n"
               "f32,8,512,tiled[tile=64;stages=2],1\n");
  const std::string tool = shell_quoted(KERNSEL_TOOL);
  output_of(folder, tool + " learn timings.csv --device mi300x --model nearest -o matmul.kernsel");
  output_of(folder, tool + " generate matmul.kernsel --language c -o matmul.h");
  output_of(folder, tool + " generate matmul.kernsel --language python -o matmul.py");
  EXPECT_EQ(output_of(folder, strict_c + test_file("manual.c") + " -std=c99 -lm && ./a.out"),
            "tiled[tile=64,stages=2]\n");
  folder.write("use.py", R"(import matmul
names = matmul.rank(dtype="f16", m=4000, n=512)
best = matmul.pick(lambda name: matmul.KNOBS[name]["stages"] <= 3, dtype="f16", m=4000, n=512)
print(names, best, matmul.KNOBS[best])
for fields in ({"m": 1}, {"dtype": "f8", "m": 1, "n": 1}, {"dtype": "F16", "m": 1.5, "n": 1},
               {"dtype": 0, "m": 2**63, "n": 1}):
    try:
        matmul.rank(**fields)
    except (TypeError, ValueError) as error:
        print(error)
)");
  EXPECT_EQ(output_of(folder, python + "use.py"),
            "['tiled[tile=128,stages=4]', 'tiled[tile=64,stages=2]'] tiled[tile=64,stages=2] "
            "{'tile': 64, 'stages': 2}\n"
            "a problem has the fields ['dtype', 'm', 'n'], not ['m']\n"
            "dtype is 'f8', and must be an integer or one of ['f16', 'f32']\n"
            "m is 1.5, and must be an integer\n"
            "m is 9223372036854775808, which does not fit in 64 bits\n");

  // Two headers share a file of C++.
  output_of(folder, tool + " generate matmul.kernsel --language c --prefix other -d mi300a -o o.h");
  folder.write("both.cpp",
               "#include \"matmul.h\"\n#include \"o.h\"\n#include \"o.h\"\n"
               "int device = OTHER_DEVICE_GFX942_228;\n");
  output_of(folder, shell_quoted(CXX_COMPILER) + strict_warnings + "-std=c++11 -c both.cpp");

  const auto complaint = [&](const std::string& output, const std::string& flag,
                             const std::string& value) {
    const ToolRun run = run_tool({"generate", folder.path("matmul.kernsel"), "--language", "c",
                                  "-o", folder.path(output), flag, value});
    EXPECT_EQ(run.exit_code, 1);
    EXPECT_FALSE(std::filesystem::exists(folder.path(output)));
    return run.err;
  };
  EXPECT_THAT(complaint("x.h", "-d", "h100"), mentions("matmul.kernsel", "nothing for", "sm_90"));
  EXPECT_THAT(complaint("x.h", "--prefix", "a b"), mentions("prefix 'a b'"));
  EXPECT_THAT(complaint("8bit.h", "-d", "mi300x"), mentions("prefix '8bit'"));
  EXPECT_THAT(complaint("x.h", "--tokens", "1"), mentions("for --language moe"));
}

TEST(Generated, UsersNamesStayText) {
  const std::vector<std::string> texts{
      "quote\"s'\"\"\"", "back\\slash\\", "new\nline\r", "*/ end /*", "tri?\?/graph", "$ @ {0} %s",
      "größe",           "\xff\xfe",      "self",        "int",       "a b",          "a-b",
      "1\0011"};
  Schema schema;
  std::vector<SolutionSpec> solutions;
  std::vector<NodeSpec> singles;
  std::string lines;
  for (const std::string& text : texts) {
    schema.fields.push_back({text, Role::kind, texts});
    solutions.emplace_back(text);
    singles.push_back(nodes::single(text));
    lines += text + "\n";
  }
  solutions.emplace_back("k[a\"b=%22%0A%5C,f=0.5,i=-3,padded=007,big=inf]");
  const auto library = must(build_library(schema, solutions, nodes::in_order(singles)));
  expect_same_rankings(library, {{std::vector<std::int64_t>(texts.size())}}, {{}}, {});

  const TemporaryFolder folder;
  folder.write("selector.py", must(selector_source(library, Language::python)));
  folder.write("use.py", R"(import selector
print(*selector.FIELDS, *selector.FIELDS["self"], list(selector.KNOBS.values())[-1], sep="\n")
)");
  EXPECT_EQ(output_of(folder, python + "use.py"),
            lines + lines +
                R"({'a"b': '"\n\\', 'f': 0.5, 'i': -3, 'padded': '007', 'big': 'inf'})" + "\n");
}

TEST(Generated, WhatItCannotRankExactlyIsRefused) {
  const Schema schema{"", {{"n"}}};
  const auto refusal = [&](const SolutionSpec& solution, const NodeSpec& root) {
    return error_of(selector_source(must(build_library(schema, {solution}, root)), Language::c));
  };
  EXPECT_THAT(refusal("a", nodes::nearest({"n"}, {{{1}, "a"}}, Distance::ratio)),
              mentions("cannot rank exactly", "distance 'ratio'"));
  EXPECT_THAT(refusal("a", nodes::mlp({"n"}, {{0}, {1}, {}, {{1}, {0}}}, {"a"})),
              mentions("type 'mlp'"));
  SolutionSpec particular("a");
  particular.device = {"gfx942"};
  EXPECT_THAT(refusal(particular, nodes::single("a")), mentions("device condition", "'a'"));
  EXPECT_THAT(refusal("a", nodes::pool({"a"})), mentions("offers nothing"));
  const std::string zero("a\0b", 3);
  EXPECT_THAT(refusal(zero, nodes::single(zero)), mentions("zero byte"));

  const TemporaryFolder folder;
  const std::string rocblas = KERNSEL_SOURCE_DIR "/tests/samples/rocblas_v1.kernsel";
  EXPECT_THAT(
      run_tool({"generate", rocblas, "--language", "python", "-o", folder.path("x.py")}).err,
      mentions("rocblas_v1.kernsel", "rocBLAS's"));
}

}  // namespace
}  // namespace kernsel::test
