#include <kernsel/core/id.hpp>
#include <kernsel/core/problem.hpp>
#include <kernsel/core/request.hpp>

#include "support/results.hpp"

namespace kernsel::test {

enum class Precision : std::uint8_t { f32, f16 };

struct Norm {
  Precision precision = Precision::f32;
  int rows = 1;
  std::int64_t stride = 0;

  static constexpr auto describe() {
    return problem("norm", kind("precision", &Norm::precision, "f32", "f16"),
                   size("rows", &Norm::rows), extra("stride", &Norm::stride));
  }
};

TEST(Problem, GoesToValuesAndBack) {
  const AnyProblem any = to_any(Norm{Precision::f16, 8, -3});
  EXPECT_EQ(schema_of<Norm>().text(any), "precision=f16 rows=8 stride=-3");
  EXPECT_EQ(to_any(from_any<Norm>(any)), any);
  EXPECT_THAT(schema_of<Norm>().names(Role::size), ::testing::ElementsAre("rows"));
}

TEST(Problem, SuggestsAField) {
  EXPECT_THAT(error_of(schema_of<Norm>().position("row")), mentions("'row'", "'rows'"));
}

TEST(Id, IsHipDnnsHash) {
  EXPECT_EQ(id_of(""), 0);
  EXPECT_EQ(id_of("a"), -5808556873153909620);
  EXPECT_EQ(id_of("\xC3\xA9"), 775207407765167617);
  EXPECT_EQ(id_of("SelectionHeuristic::Config"), 8780545043193714113);
}

TEST(Request, FindsTheAlignmentOfPointers) {
  alignas(512) static const char bytes[512] = {};
  EXPECT_EQ(alignment_of({bytes, nullptr}), 256U);
  EXPECT_EQ(alignment_of({bytes, bytes + 48}), 16U);
  EXPECT_EQ(alignment_of({bytes + 1}), 1U);
}

}  // namespace kernsel::test
