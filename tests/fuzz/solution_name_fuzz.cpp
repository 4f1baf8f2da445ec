#include <cstdlib>

#include <kernsel/knobs/engine_info.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernsel;
  static const EngineInfo engine{"e",
                                 1,
                                 {{"tile", 64, Choices{64, 128}},
                                  {"n", 0, IntegerRange{INT64_MIN, INT64_MAX, 2}},
                                  {"ratio", 0.5},
                                  {"text", "", MaxLength{64}},
                                  {"global.benchmarking", 0}}};
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const Result<Setting> setting = engine.parse_solution(text, Strictness::lenient);
  if (!setting) return 0;

  // Whatever is read has one name, which reads as the same setting.
  const std::string name = engine.solution_name(*setting);
  const Result<Setting> again = engine.parse_solution(name);
  if (!again || *again != *setting || engine.solution_name(*again) != name) std::abort();
  return 0;
}
