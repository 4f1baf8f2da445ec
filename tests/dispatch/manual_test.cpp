// The code that docs/dispatch.md and docs/policies.md show.

#include "support/dispatch.hpp"

namespace kernsel::test {

TEST(Manual, APolicyFromALambda) {
  auto dispatcher = on_host({tiled(), split()});
  const Status added = dispatcher.use(kernsel::policy<Sum>("FewRows", [](const Sum& p) {
    return p.rows < 16 ? kernsel::prefer({"split", "tiled[block=8]"})
                       : kernsel::decline("there are enough rows");
  }));
  must(added);
  EXPECT_EQ(launched(dispatcher, {sum(8)}), "split");
  EXPECT_THAT(dispatcher.explain({Element::f32, 16, 64}), mentions("there are enough rows"));
}

}  // namespace kernsel::test
