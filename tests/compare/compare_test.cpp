#include <kernsel/runtime/host.hpp>

#include "planted.hpp"

namespace kernsel::test {
namespace {

TEST(Elements, EveryShortFloatDecodesAsItsFormatDefines) {
  for (const DataType type : {DataType::f16, DataType::bf16, DataType::f8, DataType::bf8,
                              DataType::f8_fnuz, DataType::bf8_fnuz, DataType::f32}) {
    const detail::ElementFormat format = detail::element_type(type)->format;
    const std::uint64_t step = format.bytes == 4 ? 1U << 17U : 1;
    for (std::uint64_t bits = 0; bits >> (8 * format.bytes) == 0; bits += step) {
      const double decoded = detail::decode_element(bits, format);
      const double defined = value_of(bits, format);
      ASSERT_TRUE(decoded == defined || (std::isnan(decoded) && std::isnan(defined))) << bits;
    }
  }
}

TEST(Compare, FindsWhatWasPlanted) {
  const SharedRuntime runtime = host_runtime(1);
  for (const Comparer& where : {compare_on_host(), compare_on_gpu()}) {
    detail::StreamComparer comparer(where, *runtime, nullptr,
                                    [](Severity, std::string_view text) { ADD_FAILURE() << text; });
    expect_planted_found(*runtime, comparer, 200, 500);
  }
}

TEST(Compare, ThreadsShareTheElementsWithNoneLeftOrRepeated) {
  const SharedRuntime runtime = host_runtime(1);
  detail::SplitMix random(1);
  for (int round = 0; round < 300; ++round) {
    const Planted planted(*runtime, random, 300);
    const std::uint64_t threads = 1 + random.next() % 70;
    detail::Differences total;
    for (std::uint64_t thread = 0; thread < threads; ++thread) {
      detail::add_differences(total, detail::compare_share(planted.comparison, thread, threads));
    }
    ASSERT_EQ(fields_of(total), fields_of(planted.truth)) << round;
  }
}

TEST(Compare, PlacesADifferenceInALaterPiece) {
  const SharedRuntime runtime = host_runtime(1);
  const std::vector<char> first(1'100'000, 1);
  std::vector<char> now = first;
  now[1'099'998] = 2;
  const std::vector list{detail::same_bytes(now.data(), first.data(), now.size())};
  const auto found = must(detail::StreamComparer(compare_on_host(), *runtime, {}).compare(list));
  EXPECT_EQ(fields_of(found[0]), fields_of({1, 1'099'998, 0, 0, now.size()}));
}

TEST(Compare, AComparerThatSkipsElementsIsAnError) {
  const Comparer idle = [](Runtime&, AnyStream, const Logger&) -> Result<detail::CompareList> {
    return detail::CompareList([](Span<detail::Comparison> list) {
      return std::vector<detail::Differences>(list.size());
    });
  };
  const SharedRuntime runtime = host_runtime(1);
  const std::vector list{detail::same_bytes("abc", "abc", 3)};
  EXPECT_THAT(error_of(detail::StreamComparer(idle, *runtime, {}).compare(list)),
              mentions("not compared", "0 of 3"));
}

}  // namespace
}  // namespace kernsel::test
