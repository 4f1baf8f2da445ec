#pragma once

#include <memory>
#include <vector>

#include <kernsel/dispatch/detail/catalog.hpp>
#include <kernsel/knobs/engine.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

template <class Problem, class Args>
class TypedEngines final : public AnyEngines {
 public:
  explicit TypedEngines(std::vector<Engine<Problem, Args>> engines)
      : engines_(std::move(engines)) {}

  [[nodiscard]] std::vector<const EngineInfo*> infos() const override {
    std::vector<const EngineInfo*> result;
    result.reserve(engines_.size());
    for (const auto& engine : engines_) result.push_back(&engine.info());
    return result;
  }

  [[nodiscard]] std::optional<Needs> needs(std::size_t engine, const void* problem,
                                           const Device& device,
                                           const Setting& setting) const override {
    return engines_[engine].needs(*static_cast<const Problem*>(problem), device, setting);
  }

  Result<std::shared_ptr<const void>> prepare(std::size_t engine, const Device& device,
                                              const Setting& setting) const override {
    KERNSEL_ASSIGN(auto launcher, engines_[engine].prepare(device, setting));
    return std::shared_ptr<const void>(
        std::make_shared<Launcher<Problem, Args>>(std::move(launcher)));
  }

 private:
  std::vector<Engine<Problem, Args>> engines_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
