#pragma once

#include <kernsel/knobs/any_engine.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

KERNSEL_DETAIL_DEFERRED_BODY
Result<Needs> AnyEngine::needs(const EngineQuery& query, const Setting& setting) const {
  if (const auto* broken = info().broken_requirement(setting)) {
    return fail(Error(ErrorCode::no_solution, "breaks a requirement: " + broken->description));
  }
  return parts_->needs ? parts_->needs(query, setting) : Needs{};
}

KERNSEL_DETAIL_DEFERRED_BODY
Result<std::vector<Setting>> AnyEngine::candidates(const EngineQuery& query) const {
  std::vector<Setting> settings;
  if (lists_candidates()) settings = parts_->candidates(query);
  for (Setting& setting : settings) {
    KERNSEL_ASSIGN(setting, info().validate(setting));
  }
  return settings;
}

KERNSEL_DETAIL_DEFERRED_BODY
Result<AnyLauncher> AnyEngine::prepare(const Device& device, const Setting& setting) const {
  KERNSEL_ASSIGN(const Setting valid, info().validate(setting));
  return usable(parts_->prepare ? parts_->prepare(device, valid) : AnyLauncher());
}

KERNSEL_DETAIL_DEFERRED_BODY
Result<AnyLauncher> AnyEngine::bind(const EngineQuery& query, const Setting& setting,
                                    const AnyLauncher& prepared) const {
  return binds() ? usable(parts_->bind(query, setting, prepared)) : prepared;
}

KERNSEL_DETAIL_DEFERRED_BODY
Result<AnyLauncher> AnyEngine::usable(Result<AnyLauncher> launcher) const {
  if (!launcher || *launcher) return launcher;
  return fail(
      Error(ErrorCode::invalid_value, "engine '" + name() + "' prepared an empty launcher"));
}

KERNSEL_DETAIL_END_NAMESPACE
