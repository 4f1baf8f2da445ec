#pragma once

#include <functional>
#include <memory>

#include <kernsel/core/admission.hpp>
#include <kernsel/core/problem.hpp>
#include <kernsel/core/schema.hpp>
#include <kernsel/knobs/engine_info.hpp>
#include <kernsel/knobs/launcher.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE

/// The arguments of a launch with their type erased. For an `Engine<Problem, Args>`, an `Args*`.
using AnyArgs = const void*;

/// A solution made ready to run, for problems that are known only at run time.
class AnyLauncher {
 public:
  using Launch = std::function<Status(const AnyProblem&, AnyArgs, AnyStream, Workspace)>;

  AnyLauncher() = default;

  explicit AnyLauncher(Launch launch)
      : target_{[](const void* state, const void* problem, AnyArgs args, AnyStream stream,
                   Workspace workspace) {
                  return (*static_cast<const Launch*>(state))(
                      *static_cast<const AnyProblem*>(problem), args, stream, workspace);
                },
                std::make_shared<Launch>(std::move(launch))},
        convert_([](const detail::LaunchTarget& target, const AnyProblem& problem, AnyArgs args,
                    AnyStream stream,
                    Workspace workspace) { return target(&problem, args, stream, workspace); }) {}

  template <class Problem, class Args>
  AnyLauncher(const Launcher<Problem, Args>& launcher)
      : target_(launcher.target()),
        convert_([](const detail::LaunchTarget& target, const AnyProblem& problem, AnyArgs args,
                    AnyStream stream, Workspace workspace) {
          const Problem typed = from_any<Problem>(problem);
          return target(&typed, args, stream, workspace);
        }) {}

  explicit operator bool() const { return target_.call != nullptr; }

  /// `ErrorCode::refused` means that no work was queued.
  Status operator()(const AnyProblem& problem, AnyArgs args, AnyStream stream,
                    Workspace workspace) const {
    return convert_(target_, problem, args, stream, workspace);
  }

  [[nodiscard]] const detail::LaunchTarget& target() const { return target_; }

 private:
  detail::LaunchTarget target_;
  Status (*convert_)(const detail::LaunchTarget&, const AnyProblem&, AnyArgs, AnyStream,
                     Workspace) = nullptr;
};

namespace detail {
/// The caller's own problem object, if there is one, which spares a typed engine from remaking it.
using TypedProblem = const void*;
}  // namespace detail

/// What an engine is asked about.
struct EngineQuery {
  const AnyProblem& problem;
  const Device& device;
  detail::TypedProblem typed = nullptr;
};

/// An engine with its types erased: what dispatchers, tuners and the learner work with. An `Engine`
/// converts to one, and a binding to another language fills in the parts itself. It is immutable,
/// and cheap to copy. Its functions may be called from several threads at once.
class AnyEngine {
 public:
  struct Parts {
    Schema schema;
    EngineInfo info;
    /// Does a solution's slow work, such as compiling it.
    std::function<Result<AnyLauncher>(const Device&, const Setting&)> prepare;
    /// Fails if the solution does not apply, in words that follow its name. Unset, all apply.
    std::function<Result<Needs>(const EngineQuery&, const Setting&)> needs = {};
    /// The settings to try on a problem, best guess first, in place of every combination.
    std::function<std::vector<Setting>(const EngineQuery&)> candidates = {};
    /// A launcher for this one problem, given the prepared one.
    std::function<Result<AnyLauncher>(const EngineQuery&, const Setting&, const AnyLauncher&)>
        bind = {};
  };

  explicit AnyEngine(Parts parts) : parts_(std::make_shared<Parts>(std::move(parts))) {}

  [[nodiscard]] const Schema& schema() const { return parts_->schema; }
  [[nodiscard]] const EngineInfo& info() const { return parts_->info; }
  [[nodiscard]] const std::string& name() const { return info().name; }
  [[nodiscard]] bool lists_candidates() const { return static_cast<bool>(parts_->candidates); }
  [[nodiscard]] bool binds() const { return static_cast<bool>(parts_->bind); }

  /// What a complete setting needs for a problem, or why it does not apply.
  KERNSEL_DETAIL_DEFERRED
  Result<Needs> needs(const EngineQuery& query, const Setting& setting) const;

  /// What the engine lists, completed with the defaults. Empty if it has no list.
  KERNSEL_DETAIL_DEFERRED
  Result<std::vector<Setting>> candidates(const EngineQuery& query) const;

  KERNSEL_DETAIL_DEFERRED
  Result<AnyLauncher> prepare(const Device& device, const Setting& setting) const;

  /// `prepared` itself, unless the engine keeps state for each problem.
  KERNSEL_DETAIL_DEFERRED
  Result<AnyLauncher> bind(const EngineQuery& query, const Setting& setting,
                           const AnyLauncher& prepared) const;

 private:
  KERNSEL_DETAIL_DEFERRED
  Result<AnyLauncher> usable(Result<AnyLauncher> launcher) const;

  std::shared_ptr<const Parts> parts_;
};

KERNSEL_DETAIL_END_NAMESPACE

#ifndef KERNSEL_DETAIL_COMPILED
#include <kernsel/knobs/detail/any_engine_body.hpp>
#endif
