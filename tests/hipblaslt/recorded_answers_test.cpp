#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/workload/problem_list.hpp>

#include "made_up.hpp"

namespace kernsel::test {

static void unpack(const std::string& archive, const TemporaryFolder& folder) {
  ASSERT_EQ(
      std::system(fmt::format("tar -xf '{}' -C '{}'",
                              shared_path("data/tensile/" + archive + ".tar.xz"), folder.path())
                      .c_str()),
      0);
}

class RecordedAnswers : public ::testing::TestWithParam<std::string> {};

/// The answers of hipBLASLt 0.12.1 (ROCm 6.4), recorded without top-up.
TEST_P(RecordedAnswers, AreOursInEveryColumn) {
  const std::string answers = shared_path("data/tensile/answers.csv.gz");
  SKIP_WITHOUT(answers);
  const TemporaryFolder folder;
  unpack(GetParam(), folder);
  const auto library = read_library<GemmProblem>(folder.path());
  const auto requests = must(read_gemm_list(answers));
  auto table = must(detail::TableReader::open(
      answers, {"arch", "cus", "best", "kind", "top5", "all_count", "type_count"}));
  std::map<std::string, Selector<GemmProblem>> selectors;
  std::size_t row = 0;
  std::size_t compared = 0;
  must(table.for_each_row([&]() -> Status {
    const auto cell = [&](const char* name) { return std::string(table.text(*table.find(name))); };
    const Request<GemmProblem>& request = requests[row++].request;
    if (cell("arch") != GetParam()) return {};
    const std::string device = cell("arch") + ":" + cell("cus");
    if (selectors.count(device) == 0)
      selectors.emplace(device, selector_on(library, false, device.c_str()));
    const Selector<GemmProblem>& selector = selectors.at(device);

    const Result<Selection> best = selector.find_best_solution(request);
    EXPECT_EQ(std::to_string(best ? best->solution->index : -1), cell("best")) << row;
    EXPECT_EQ(best ? (best->fitness == 0 ? "exact" : "grid") : "none", cell("kind")) << row;
    EXPECT_TRUE(!best || !best->estimated || request.problem.amax_d) << row;
    if (request.problem.a_type == DataType::f8 && GetParam() == "gfx942") {
      Request<GemmProblem> fnuz = request;
      fnuz.problem.a_type = DataType::f8_fnuz;
      EXPECT_EQ(top(selector, fnuz, 5), top(selector, request, 5)) << row;
    }
    std::vector<std::string> five;
    for (const std::int64_t index : top(selector, request, 5))
      five.push_back(std::to_string(index));
    EXPECT_EQ(detail::join(five, " "), cell("top5")) << row;
    if (!cell("all_count").empty()) {
      EXPECT_EQ(std::to_string(must(selector.find_all_solutions(request)).size()),
                cell("all_count"))
          << row;
      EXPECT_EQ(
          std::to_string(must(selector.find_all_solutions(request, SearchType::kind_only)).size()),
          cell("type_count"))
          << row;
    }
    ++compared;
    return {};
  }));
  EXPECT_GT(compared, 1000U);
}

INSTANTIATE_TEST_SUITE_P(Architectures, RecordedAnswers,
                         ::testing::Values("gfx90a", "gfx942", "gfx1100", "gfx1201"),
                         [](const auto& each) { return each.param; });

TEST(ClassicTensile, OpensAndAnswers) {
  SKIP_WITHOUT(shared_path("data/tensile/tensile-classic.tar.xz"));
  const TemporaryFolder folder;
  unpack("tensile-classic", folder);
  const auto library =
      read_library<GemmProblem>(folder.path("tensile-classic/KernelsLiteMixed.dat"));
  const Selection best =
      must(selector_on(library, false, "gfx1030").find_best_solution(gemm(128, 128, 130)));
  EXPECT_EQ(best.solution->index, 138);
  EXPECT_EQ(best.fitness, 4);
}

}  // namespace kernsel::test
