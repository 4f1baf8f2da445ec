#include <kernsel/vendor/adapt.hpp>
#include <kernsel/vendor/make_gemm_args.hpp>

#include "members.hpp"

// The engines themselves are pinned in vendor/forms.cpp.

namespace user {

struct Cube {
  std::int64_t side = 0;
  static constexpr auto describe() { return problem("cube", size("side", &Cube::side)); }
};

TEST(Api, TheVendorsEnginesShareTheirArguments) {
  VendorOptions options;
  EXPECT_EQ(options.workspace, 32U << 20U);
  EXPECT_GT(options.candidates, 0U);
  EXPECT_FALSE(options.gpu);

  const GemmArgs args;
  EXPECT_THAT((std::vector<const void*>{args.a, args.b, args.c, args.d, args.bias, args.e,
                                        args.scale_a, args.scale_b, args.scale_c, args.scale_d,
                                        args.amax_d, args.alpha_vector}),
              ::testing::Each(nullptr));
  EXPECT_FALSE(args.stride_a || args.stride_b || args.stride_c || args.stride_d);
  EXPECT_EQ(args.lda | args.ldb | args.ldc | args.ldd, 0);
  EXPECT_THAT((std::vector<double>{args.alpha, args.beta, args.alpha_imaginary, args.beta_imaginary,
                                   args.clamp_min, args.clamp_max}),
              ::testing::ElementsAre(1, 0, 0, 0, 0, 0));
}

TEST(Api, AGemmEngineIsTunedAndAdapted) {
  const GemmEngine copier = engine<GemmProblem, GemmArgs>("copier").launch(
      [](const GemmProblem& gemm, const GemmArgs& args, AnyStream) {
        std::copy_n(static_cast<const float*>(args.c), gemm.m * gemm.n,
                    static_cast<float*>(args.d));
      });
  const auto gemm_of = [](const Cube& cube) {
    GemmProblem gemm;
    gemm.m = gemm.n = gemm.k = cube.side;
    return gemm;
  };
  Dispatcher gemms(host_runtime(), {copier});
  ResultsStore store = must(ResultsStore::in_memory());
  must(must(tune(gemms, {gemm_of({8})}, make_gemm_args, store)).status());

  const auto args_of = [](const Cube&, float* two) {
    return GemmArgs{nullptr, nullptr, two, two + 1};
  };
  const Dispatcher cubes(host_runtime(), {adapt<Cube, float*>(copier, gemm_of, args_of)});
  float values[2] = {7, 0};
  must(cubes({1}, values, nullptr));
  EXPECT_EQ(values[1], 7);
}

}  // namespace user
