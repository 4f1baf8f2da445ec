#include <cstdlib>

#include <kernsel/formats/detail/override_rule_json.hpp>
#include <kernsel/formats/override_file.hpp>
#include <kernsel/policy/detail/config.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernsel;
  const auto overrides = parse_overrides({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (!overrides) return 0;

  // Whatever is read can be written and read again.
  for (const OverrideRule& rule : overrides->rules) {
    std::vector<std::string> warnings;
    if (!detail::OverrideRuleReader::read(detail::json_of(rule), rule.forbids,
                                          rule.tensors_by_position, "", warnings)) {
      std::abort();
    }
  }

  const Schema schema{"sum", {{"dtype", Role::kind, {"f32", "f16"}}, {"rows"}, {"columns"}}};
  const EngineInfo tiled{"tiled", 1, {{"block", 64, Choices{64, 8}}, {"scale", 1.0}}};
  const std::vector<const EngineInfo*> engines{&tiled};
  const Device device{"gfx90a", 104};
  const AnyProblem problem{{1, 8, 64}};
  detail::BoundOverrides<> bound;
  bound.add(*overrides, schema, engines, device, {});
  for (const Candidate& candidate :
       bound.advise({schema, problem, {}, device, engines, {}, 1, true}).candidates) {
    if (!tiled.parse_solution(candidate.solution)) std::abort();
  }
  static_cast<void>(bound.forbidden_by(schema, problem, 0, tiled.default_setting()));
  return 0;
}
