#include <array>
#include <cstdint>

#include <kernsel/model/detail/derived_features.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernsel::detail;
  static const ProblemType type{{"", {{"m"}, {"n"}}}, key_layout<kernsel::AnyProblem>};
  const Feature feature{Feature::Form::formula, {reinterpret_cast<const char*>(data), size}};
  Arena arena;
  Reader in("", arena);
  const DerivedFeatures features(in, type, arena.map({{"f", stored({feature}, arena)}}), "f");
  if (!in.ok()) return 0;
  for (const std::array<std::uint64_t, 2>& key :
       {std::array<std::uint64_t, 2>{0, 0}, {4096, 3}, {~0ULL >> 1U, 1ULL << 63U}}) {
    std::int16_t value = 0;
    features.evaluate(key.data(), &value);
  }
  return 0;
}
