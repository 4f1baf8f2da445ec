#pragma once

#include <optional>

#include <kernsel/knobs/engine_builder.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// A family of kernels, made by `kernsel::engine`. It is immutable, and cheap to copy.
/// Every `Setting` passed here is complete: it comes from `info()`.
template <class Problem, class Args>
class Engine {
 public:
  explicit Engine(detail::EngineParts<Problem, Args> parts)
      : parts_(std::make_shared<detail::EngineParts<Problem, Args>>(std::move(parts))) {}

  [[nodiscard]] const EngineInfo& info() const { return parts_->info; }
  [[nodiscard]] const std::string& name() const { return info().name; }

  /// What a solution needs for a problem, for `admit` to judge. Empty if the setting breaks a
  /// requirement between knobs, or does not apply to the problem or the device.
  [[nodiscard]] std::optional<Needs> needs(const Problem& problem, const Device& device,
                                           const Setting& setting) const {
    if (info().broken_requirement(setting) != nullptr) return std::nullopt;
    const Result<Needs> result = parts_->needs_of(problem, device, setting);
    return result ? std::optional(*result) : std::nullopt;
  }

  /// Does a solution's slow work, such as compiling it, once.
  [[nodiscard]] Result<Launcher<Problem, Args>> prepare(const Device& device,
                                                        const Setting& setting) const {
    KERNSEL_ASSIGN(const Setting valid, info().validate(setting));
    Result<Launcher<Problem, Args>> launcher = parts_->prepare(device, valid);
    if (launcher && !*launcher) {
      return fail(ErrorCode::invalid_value, "engine '{}' prepared an empty launcher", name());
    }
    return launcher;
  }

  operator AnyEngine() const { return detail::erase_engine(parts_); }

 private:
  std::shared_ptr<const detail::EngineParts<Problem, Args>> parts_;
};

/// Starts the description of an engine, which `launch` or `prepare` ends.
template <class Problem, class Args>
[[nodiscard]] auto engine(std::string_view name) {
  detail::EngineParts<Problem, Args> parts;
  parts.info.name = name;
  return detail::EngineBuilder<Problem, Args, detail::CompileAll>(std::move(parts), {});
}

KERNSEL_DETAIL_END_NAMESPACE
