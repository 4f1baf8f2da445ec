#include "user.hpp"

namespace user {

inline Library<Rows> two_solutions() {
  const SolutionSpec wide("tiled[block=8,split=1,old=0]", field("columns") >= 8, Needs{16});
  const NodeSpec table =
      nodes::nearest({"rows"}, {{{64}, wide.name}, {{1}, "plain"}}, Distance::log);
  return must(build_library<Rows>(
      {wide, "plain"},
      nodes::hardware({{device_condition_of(mi210), table}}, nodes::RowOrder::as_given)));
}

TEST(Api, Nodes) {
  const NodeKind<Rows> own{
      "own", [](const Rows&, Offers& offers) {
        if (offers.done() || offers.device().cu_count == 0) return;
        offers.offer(offers.solutions().size() - static_cast<std::size_t>(offers.parameters()[0]));
      }};
  const FieldName columns = field("columns");
  const Condition when = (columns > 1 && columns < 9 && columns <= 8 && columns != 3) ||
                         !(columns.multiple_of(2) || field("type").one_of({FieldValue("f16")}));
  const NetworkWeights weights{{0}, {1}, {}, {{1}, {0}}};
  const nodes::Names names{"a", "b", "c", "d", "e", "f", "g", "h"};
  const NodeSpec root = nodes::in_order({
      nodes::problem_rows({{when && field("type") == "f32", nodes::single("a", Origin::exact)}}),
      nodes::problem_map({"type"}, {{{"f32"}, nodes::single("b")}}),
      nodes::exact({"rows"}, {{{4}, "c"}}),
      nodes::range({"rows"}, {{{1, -1}, "d"}}),
      nodes::nearest({"rows"}, {{{9}, "e"}}),
      nodes::mlp({"rows"}, weights, {"f"}),
      nodes::of_kind("own", {"g"}, {1}),
      nodes::pool({"h"}),
  });
  SelectOptions options;
  options.widest_simd = widest_simd();
  const Selector selector(must(build_library<Rows>({names.begin(), names.end()}, root, {own})),
                          mi210, options);
  EXPECT_THAT(kernsel::testing::top_names(selector, {{4, 8}}),
              ElementsAre("a", "b", "c", "d", "e", "f", "g"));
  EXPECT_THAT(must(selector.find_all_solutions({{4, 8}}, SearchType::device_only)), SizeIs(8));
}

TEST(Api, Queries) {
  const Selector<Rows> selector(two_solutions(), mi210);
  const Request<Rows> request{{64, 8}};
  const Selection best = must(selector.find_best_solution(request));
  EXPECT_EQ(best.origin, Origin::nearest);
  EXPECT_EQ(best.solution->id(), id_of("tiled[block=8,split=1,old=0]"));
  EXPECT_EQ(best.solution->kernel(), "");
  EXPECT_EQ(must(selector.admit(*best.solution, request)).workspace, 16U);
  EXPECT_EQ(must(selector.solution_by_index(request.problem, 0)), best.solution);

  const Ranking top = must(selector.find_top_solutions(request, 5));
  EXPECT_TRUE(top.size() == 2 && !top.empty() && top.end() - top.begin() == 2 && top.exhausted);
  EXPECT_EQ(top.front().solution, top[0].solution);
  const auto is_plain = [](const Solution& solution) { return solution.name == "plain"; };
  EXPECT_THAT(must(selector.find_top_solutions(request, 5, SolutionFilter(is_plain))), SizeIs(1));

  const std::vector<Rows> group(2, request.problem);
  EXPECT_EQ(must(selector.find_best_solution(group, Limits{})).workspace, 32U);
  EXPECT_THAT(must(selector.find_top_solutions(group, Limits{16}, 5)), SizeIs(1));
  EXPECT_THAT(must(selector.find_all_solutions(group, Limits{})), SizeIs(2));

  const Explanation why = must(selector.explain({{64, 4}}, 1));
  EXPECT_EQ(why.refused.at(0).refusal, Refusal::problem);
  EXPECT_EQ(fmt::format("{}", why), why.text);
  EXPECT_EQ(selector.device().cu_count, 104U);
  EXPECT_EQ(selector.library().schema().name, "rows");
}

TEST(Api, Libraries) {
  const TemporaryFolder folder;
  must(save_library(two_solutions(), folder.path("a.kernsel"), mi210));
  const Library<Rows> library = must(load_library<Rows>(folder.path("a.kernsel")));
  EXPECT_EQ(library.file(), folder.path("a.kernsel"));
  EXPECT_EQ(device_condition_of(library.devices().at(0)).text(), "gfx90a:104");
  EXPECT_EQ(must(library.solution_by_name("plain")), must(library.solution_by_index(1)));
  EXPECT_EQ(must(library.outline(mi210)).back().type, "nearest");

  const std::string bytes = must(library_bytes(library));
  const Library<AnyProblem> any = must(load_library<AnyProblem>(EmbeddedLibrary{bytes}));
  EXPECT_THAT(must(must(library_as<Rows>(any)).solutions()), SizeIs(2));
  EXPECT_TRUE(build_library(any.schema(), {"plain"}, nodes::single("plain")));
}

TEST(Api, TestingATree) {
  using kernsel::testing::Shape;
  const Selector selector(must(kernsel::testing::library(nodes::single("only"))),
                          kernsel::testing::device("gfx942", 304));
  EXPECT_EQ(kernsel::testing::best_name(selector, {Shape{8, 8}}), "only");
}

TEST(Api, Gemms) {
  GemmProblem gemm;
  gemm.m = gemm.n = gemm.k = 256;
  gemm.a_type = parse_data_type("Half").value();
  EXPECT_TRUE(!gemm.is_complete() && gemm.completed().is_complete());
  EXPECT_EQ(name_of(gemm.a_type), data_type_names[4]);
  EXPECT_EQ(bits_of(gemm.a_type), 16U);

  GemmKernel kernel;
  kernel.tile_m = kernel.tile_n = kernel.tile_k = 32;
  SolutionSpec solution("tile");
  solution.rule = gemm_rule(kernel);
  const Selector selector(must(build_library<GemmProblem>(
                              {solution}, nodes::analytical({"tile"}, nodes::Partition::tiles))),
                          must(named_device("mi210")));
  EXPECT_EQ(gemm_kernel(*must(selector.find_best_solution({gemm})).solution)->tile_m, 32U);
}

}  // namespace user
