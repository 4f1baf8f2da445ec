#include <kernsel/tree/selector.hpp>

#include "libraries.hpp"

namespace kernsel::test {
namespace {

enum class Element : std::uint8_t { f32, f16, i8 };

struct Sum {
  Element type = Element::f32;
  std::int64_t rows = 1;

  static constexpr auto describe() {
    return problem("sum", kind("type", &Sum::type, "f32", "F16", "i8"), size("rows", &Sum::rows));
  }
};

std::string learned_from(const TemporaryFolder& folder, const std::string& timings,
                         const char* model = "nearest") {
  const ToolRun run = run_tool(
      {"learn", folder.write("timings", timings), "--model", model, "-o", folder.path("learned")});
  if (run.exit_code != 0) throw std::runtime_error(run.err);
  return folder.path("learned");
}

TEST(Journey, ALibraryFromATableLoadsIntoAnEnumOfAnotherOrder) {
  std::string csv = "type,rows,variant,time_us\n";
  for (int rows = 10; rows <= 200; rows += 10) {
    csv += fmt::format("f32,{0},wide,1\nf32,{0},half,9\nf16,{0},wide,9\nf16,{0},half,1\n", rows);
  }
  const TemporaryFolder folder;
  for (const char* model : {"nearest", "forest"}) {
    const auto loaded = must(load_library<Sum>(learned_from(folder, csv, model)));
    EXPECT_EQ(loaded.schema(), schema_of<Sum>());
    must(save_library(loaded, folder.path("again")));
    for (const auto& library : {loaded, must(load_library<Sum>(folder.path("again")))}) {
      const Selector<Sum> selector(library, {});
      for (const std::int64_t rows : {10, 55, 10}) {
        EXPECT_EQ(must(selector.find_best_solution({{Element::f32, rows}})).solution->name, "wide");
        EXPECT_EQ(must(selector.find_best_solution({{Element::f16, rows}})).solution->name, "half");
      }
      EXPECT_NE(must(selector.find_best_solution({{Element::i8, 10}})).origin, Origin::exact);
    }
  }
  EXPECT_THAT(error_of(load_library<Sum>(
                  learned_from(folder, "type,rows,variant,time_us\nfp16,1,a,1\nf32,1,a,1\n"))),
              mentions("f32, fp16", "f32, F16, i8"));
}

TEST(Journey, ALibraryFromInductorsPrintsAnswersABenchLog) {
  const TemporaryFolder folder;
  const std::string library = learned_from(
      folder,
      "AUTOTUNE mm(48x1792, 1792x3584)\ndtypes: torch.bfloat16, torch.bfloat16\n"
      "  triton_mm_3 0.0210 ms 100.0% BLOCK_M=32, num_warps=4\n  mm 0.0280 ms 75.0%\n");
  const std::string log = folder.write("log", "hipblaslt-bench -m 3584 -n 48 -k 1792 -r bf16_r\n");
  const std::string answer = run_tool({"select", library, log, "--format", "csv"}).out;
  EXPECT_THAT(answer, mentions("trans_a,trans_b,a_type,m,n,k,batch,rank,index,origin,workspace_"
                               "needed,solution\nN,N,bf16,3584,48,1792,1,1,",
                               ",exact,0,\"triton_mm[BLOCK_M=32,num_warps=4]\"\n"));
  EXPECT_EQ(run_tool({"select", library, "-m", "3584", "-n", "48", "-k", "1792", "--type", "bf16",
                      "--format", "csv"})
                .out,
            answer);
}

TEST(Journey, TheCommandPoolsAFolderAndSaysWhatItInferred) {
  const TemporaryFolder folder;
  folder.write("a.csv", "n,who,t\n1,a,1\n1,b,2\n");
  folder.write("b.csv", "n,who,t\n2,a,2\n2,b,1\n");
  const std::vector<std::string> arguments{
      "report", folder.path(), "--solution-column", "who", "--time-column", "t", "--unit", "ms"};
  EXPECT_EQ(column_of(json_of(arguments)["problems"], "winner"), "a b ");
  EXPECT_THAT(run_tool(arguments).err, mentions("sizes: n; solution: who; time: t"));
}

TEST(Journey, ProblemsListsConvolutionsBesideGemms) {
  const TemporaryFolder folder;
  const std::string log = folder.write("log",
                                       "MIOpenDriver convfp16 -n 6 -c 48 -H 96 -W 96 -k 80 -y 3 -x "
                                       "3 -F 1\nhipblaslt-bench -m 8 -n 8 -k 8\n");
  EXPECT_THAT(run_tool({"problems", log}).out,
              mentions("NN 8x8x8", "forward f16 n=6 c=48 96x96 k=80 filter=3x3"));
  EXPECT_THAT(run_tool({"problems", log, "--format", "csv"}).err, mentions("--convolutions"));
  EXPECT_EQ(column_of(json_of({"problems", log, "--convolutions"}), "filter_h"), "3 ");
}

}  // namespace
}  // namespace kernsel::test
