#include <random>

#include "made_up.hpp"

namespace kernsel::test {

/// Tensile's search, step by step. An entry is m, n, k, a speed and a solution.
static std::int64_t walked(std::vector<Indices> table, const Indices& sizes,
                           const std::vector<bool>& accepts) {
  std::sort(table.begin(), table.end(), [](const Indices& a, const Indices& b) {
    return std::tuple(a[0], a[1], a[2], b[3]) < std::tuple(b[0], b[1], b[2], a[3]);
  });
  const auto start = std::lower_bound(table.begin(), table.end(), sizes);
  const Indices* best = nullptr;
  std::int64_t least = 0;
  const auto ends_walk = [&](const Indices& entry) {
    const auto square = [&](std::size_t i) {
      return (entry[i] - sizes[i]) * (entry[i] - sizes[i]);
    };
    const std::int64_t distance = square(0) + square(1) + square(2);
    if (best != nullptr && square(0) >= least && distance != 0) return true;
    if (accepts[static_cast<std::size_t>(entry[4])] &&
        (best == nullptr || distance < least || (distance == least && entry[3] > (*best)[3]))) {
      best = &entry, least = distance;
    }
    return false;
  };
  (void)std::any_of(start, table.end(), ends_walk);
  (void)std::any_of(std::reverse_iterator(start), table.rend(), ends_walk);
  return best != nullptr ? (*best)[4] : -1;
}

TEST(Rocblas, SettlesTiesAsItsWalkDoes) {
  std::mt19937 random(2);
  const auto below = [&](unsigned bound) { return static_cast<std::int64_t>(random() % bound); };
  std::map<Indices, std::int64_t> distinct;
  while (distinct.size() < 400)
    distinct[{4 + 4 * below(9), 4 + 4 * below(5), 4 + 4 * below(5), below(4)}] = below(20);
  std::vector<Indices> entries;
  Json table = euclidean({});
  for (const auto& [key, index] : distinct) {
    entries.push_back({key[0], key[1], key[2], key[3], index});
    table["table"].push_back(
        {{"key", {key[0], key[1], key[2]}}, {"index", index}, {"speed", key[3]}});
  }
  std::vector<Json> held;
  held.reserve(20);
  for (int i = 0; i < 20; ++i)
    held.push_back(rocblas_solution(i, {test_of("Free0SizeMultiple", 1 + i % 4)}));
  const auto library = must(opened(dat(held, table)));
  const TemporaryFolder folder;
  const auto from_json =
      selector_on(read_library<GemmProblem>(folder.write("a.json", must(library_json(library)))));
  const auto selector = selector_on(library);
  for (int trial = 0; trial < 500; ++trial) {
    const Indices sizes{2 + 2 * below(22), 2 + 2 * below(12), 2 + 2 * below(12)};
    std::vector<bool> accepts(20);
    for (std::size_t i = 0; i < 20; ++i)
      accepts[i] = static_cast<std::size_t>(sizes[0]) % (1 + i % 4) == 0;
    const Request<GemmProblem> request = gemm(sizes[0], sizes[1], sizes[2]);
    ASSERT_THAT(top(selector, request), ElementsAre(walked(entries, sizes, accepts))) << trial;
    ASSERT_EQ(top(from_json, request), top(selector, request));
  }
}

TEST(Rocblas, HasTheDefaultsOfANewHandle) {
  const auto library = opened(dat({rocblas_solution(0, {test_of("DeterministicMode", false)}),
                                   rocblas_solution(1, {}, 16), rocblas_solution(2)},
                                  euclidean({{9, 9, 9, 0}, {8, 8, 8, 1}, {1, 1, 1, 2}})));
  const auto selector = selector_on(library, true);
  Request<GemmProblem> request = gemm(1000, 1000, 9, 2);
  const Selection best = must(selector.find_best_solution(request));
  EXPECT_EQ(best.solution->index, 1);
  EXPECT_EQ(best.workspace, 32'000'000U);
  EXPECT_FALSE(best.estimated);
  EXPECT_THAT(top(selector, {request.problem, {32'000'255}}), ElementsAre(1));
  request.problem.batch = 3;
  EXPECT_THAT(top(selector, request, 3), ElementsAre(2));
  EXPECT_THAT(error_of(selector.admit(*best.solution, request)), mentions("limit 33554432"));
  EXPECT_THAT(top(selector, {request.problem, {48'000'000}}), ElementsAre(1));
  EXPECT_THAT(top(selector_on(library, true, "mi300x"), request), ElementsAre(1));
  request.problem.atomics = true;
  EXPECT_THAT(top(selector, request), ElementsAre(0));
  request.limits.deterministic_only = true;
  EXPECT_THAT(top(selector, request), ElementsAre(2));
  request.problem.bias_type = DataType::f32;
  EXPECT_THAT(top(selector, request), IsEmpty());
}

TEST(Rocblas, TurnsACallIntoAQuery) {
  const Json by_k = euclidean({{8, 8, 1, 0}, {8, 8, 64, 1}});
  const Json tree =
      rows("Problem",
           {{test_of("ExperimentalDTree"), test_of("DecisionTree")},
            {test_of("Fp16AltImpl"), single(2)},
            {test_of("OperationIdentifierEqual", "Contraction_l_AlikC_Bljk_Cijk_Dijk"), single(3)},
            {test_of("F32XdlMathOp", "Float"), by_k}});
  Json complex = rocblas_solution(3);
  complex["problemPredicate"] = test_of("TruePred");
  const auto selector = selector_on(
      opened(dat({rocblas_solution(0), rocblas_solution(1), rocblas_solution(2), complex}, tree)));
  const auto best = [&](const auto& change) {
    Request<GemmProblem> request = gemm(8, 8, 64);
    change(request.problem);
    return must(selector.find_best_solution(request)).solution->index;
  };
  EXPECT_EQ(best([](GemmProblem&) {}), 1);
  EXPECT_EQ(best([](GemmProblem& p) { p.alpha = Scalar::zero; }), 0);
  EXPECT_EQ(best([](GemmProblem& p) { p.fp16_alt = true; }), 2);
  EXPECT_EQ(best([](GemmProblem& p) { p.xf32 = true; }), 1);
  EXPECT_EQ(best([](GemmProblem& p) { p.trans_a = p.conjugate_a = true; }), 1);
  EXPECT_EQ(
      best([](GemmProblem& p) { p.trans_a = p.conjugate_a = true, p.a_type = DataType::c32; }), 3);
}

TEST(Rocblas, KeepsSomeSolutionsForABetaOfOne) {
  const auto selector = selector_on(
      opened(dat({rocblas_solution(0, {test_of("BetaValue", "1")}), rocblas_solution(1)},
                 euclidean({{8, 8, 8, 0}, {8, 8, 64, 1}}))));
  for (const Scalar beta : {Scalar::zero, Scalar::one, Scalar::other}) {
    Request<GemmProblem> request = gemm(8, 8, 8);
    request.problem.beta = beta;
    const Selection best = must(selector.find_best_solution(request));
    EXPECT_EQ(best.solution->index, beta == Scalar::one ? 0 : 1);
    EXPECT_FALSE(best.estimated);
  }
}

TEST(Rocblas, TakesCForDWithArraysOfPointers) {
  Json in_place = rocblas_solution(0);
  in_place["problemPredicate"] = test_of("CEqualsD");
  const auto selector = selector_on(opened(dat({in_place}, single(0))));
  Request<GemmProblem> request = gemm(8, 8, 8);
  EXPECT_THAT(top(selector, request), IsEmpty());
  request.problem.strided_batched = false;
  EXPECT_THAT(top(selector, request), ElementsAre(0));
}

TEST(Rocblas, HasNoBansAndNorHasHipblaslt) {
  for (const Json& record : {rocblas_solution(0), whole_solution(0)})
    EXPECT_THAT(selector_on(opened(dat({record}, single(0)))).bans(), IsEmpty());
}

TEST(Rocblas, SaysWhenItWouldNotUseItsLibrary) {
  const auto library = opened(dat({rocblas_solution(0)}, single(0)));
  Request<GemmProblem> request = gemm(64, 1, 8);
  EXPECT_THAT(top(selector_on(library), request), ElementsAre(0));
  request.problem.c_is_d = true;
  EXPECT_THAT(top(selector_on(library), request), ElementsAre(0));
  request.problem.trans_a = true;
  EXPECT_THAT(top(selector_on(library), request), IsEmpty());
  EXPECT_THAT(must(selector_on(library).explain(request)).cause, mentions("matrix-vector"));
  EXPECT_THAT(top(selector_on(library, false, "mi300x"), request), ElementsAre(0));
  EXPECT_THAT(must(selector_on(library).explain(gemm(0, 8, 8))).cause, mentions("nothing to do"));
}

TEST(Rocblas, KeepsSomeTablesFromAnApu) {
  const TemporaryFolder folder;
  folder.write("part.dat", dat({rocblas_solution(0)}, single(0)));
  folder.write("any.dat", dat({rocblas_solution(1)}, single(1)));
  const Json discrete = test_of("And", {test_of("Processor", "gfx942"), test_of("IsAPU", 0)});
  const Json by_type =
      rows("Problem", {{test_of("TypesEqual", {"Float", "Float", "Float", "Float"}),
                        test_of("Placeholder", "any")}});
  folder.write(
      "TensileLibrary_lazy_gfx942.dat",
      dat({}, rows("Hardware", {{test_of("AMDGPU", discrete), test_of("Placeholder", "part")},
                                {test_of("TruePred"), by_type}})));
  const auto library = must(read_library<GemmProblem>(folder.path()));
  EXPECT_EQ(vendor_of(library), GemmVendor::rocblas);
  const auto best = [&](const char* device) {
    return must(selector_on(library, false, device).find_best_solution(gemm(8, 8, 8)));
  };
  EXPECT_EQ(best("mi300x").solution->index, 0);
  EXPECT_EQ(best("mi300a").solution->index, 1);
  EXPECT_EQ(best("gfx942:38:0x74a0").solution->index, 1);
  EXPECT_FALSE(best("gfx942:38:0x74a0").estimated);
  EXPECT_TRUE(best("gfx942:38").estimated);
}

}  // namespace kernsel::test
