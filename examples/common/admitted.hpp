#pragma once

#include <vector>

#include <kernsel/knobs/engine.hpp>

namespace gpu {

struct Admitted {
  std::string name;
  std::size_t engine;
  kernsel::Setting setting;
  kernsel::Needs needs;
};

/// The engine's default and what it lists for the problem, or else every combination of values.
inline kernsel::Result<std::vector<kernsel::Setting>> settings_of(
    const kernsel::AnyEngine& engine, const kernsel::EngineQuery& query) {
  KERNSEL_ASSIGN(std::vector<kernsel::Setting> settings, engine.candidates(query));
  if (engine.lists_candidates()) {
    settings.push_back(engine.info().default_setting());
  } else {
    const kernsel::Space space = engine.info().space();
    for (std::uint64_t i = 0; i < space.size(); ++i) settings.push_back(space[i]);
  }
  return settings;
}

/// Every solution that may run a request.
template <class Problem, class Args>
kernsel::Result<std::vector<Admitted>> admitted(
    const std::vector<kernsel::Engine<Problem, Args>>& engines,
    const kernsel::Request<Problem>& request, const kernsel::Device& device) {
  std::vector<Admitted> all;
  for (std::size_t i = 0; i < engines.size(); ++i) {
    KERNSEL_ASSIGN(const auto settings,
                   settings_of(engines[i], {kernsel::to_any(request.problem), device}));
    for (const kernsel::Setting& setting : settings) {
      const auto needs = engines[i].needs(request.problem, device, setting);
      if (needs && kernsel::admit(*needs, request.limits, device) == kernsel::Refusal::none)
        all.push_back({engines[i].info().solution_name(setting), i, setting, *needs});
    }
  }
  return all;
}

}  // namespace gpu
